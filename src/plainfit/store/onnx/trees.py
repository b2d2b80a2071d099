"""Trees and forests.

ONNX's tree operator compares in float64 but answers in float32. So it is asked only which leaf a
row reaches in each tree, and the leaves' float64 values are looked up and added in order.
"""

from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit.store.onnx.features import Features, has_strings, refuse_column
from plainfit.store.onnx.graph import DOUBLE, INT64, ML, Outputs, Value, as_tensor, labels_at

_MODES = np.array([b"LEAF", b"BRANCH_LEQ", b"BRANCH_EQ"], object)
_LEAF, _AT_MOST, _EQUALS = range(3)
_NO_CODE, _MISSING, _UNSEEN, _FIRST_CATEGORY = range(4)
_MAX_NODES = 30_000_000  # Each takes up to 70 bytes of a file that may have 2 GB.
_MAX_LEAVES = 1 << 24  # In one tree, so that float32 holds their numbers exactly.


class _Nodes(NamedTuple):
    """A tree as the operator takes it. The fields are its attributes, less "nodes_"."""

    nodeids: NDArray[Any]
    modes: NDArray[Any]
    featureids: NDArray[Any]
    values: NDArray[Any]
    truenodeids: NDArray[Any]
    falsenodeids: NDArray[Any]
    missing_value_tracks_true: NDArray[Any]


def tree_regressor(model: Any, X: Features) -> Outputs:
    values = _mean_values(model, X)
    return {"prediction": values.column(0) if model.n_outputs_ == 1 else values}


def tree_classifier(model: Any, X: Features) -> Outputs:
    if model.n_outputs_ > 1:
        name = type(model).__name__
        raise ValueError(f"A {name} of several outputs cannot be exported. Fit one for each.")
    shares = _mean_values(model, X)
    return {"prediction": labels_at(shares.argmax(), model.classes_), "probabilities": shares}


def takes_strings(model: Any) -> bool:
    return any(map(has_strings, model.categories_))


def _mean_values(model: Any, X: Features) -> Value:
    trees = [each.tree_ for each in getattr(model, "estimators_", [model])]
    _check_size(sum(tree.node_count for tree in trees), max(tree.n_leaves for tree in trees))
    leaves = _leaves(trees, _coded(model, X))
    values = (
        leaves.column(index).pick(tree.value[tree.children_left < 0].reshape(tree.n_leaves, -1))
        for index, tree in enumerate(trees)
    )
    return reduce(add, values) / len(trees)


def _coded(model: Any, X: Features) -> Value:
    """Categories as codes, with one of its own for a missing cell."""
    if model._time_columns:
        raise refuse_column(model, model._time_columns[0], "dates or durations")
    if model.is_categorical_ is None:
        return X.matrix()
    columns = [
        X.numbers(j)
        if each is None
        else X.codes(j, each, _FIRST_CATEGORY + np.arange(len(each)), _UNSEEN, _MISSING).cast(
            DOUBLE
        )
        for j, each in enumerate(model.categories_)
    ]
    return X.graph.side_by_side([column.as_column() for column in columns])


def _leaves(trees: list[Any], X: Value) -> Value:
    """Of shape (rows, trees): the leaf's place among its tree's leaves."""
    by_tree = [_nodes_of(tree) for tree in trees]
    nodes = _Nodes(*map(np.concatenate, zip(*by_tree, strict=True)))
    _check_size(len(nodes.modes), 0)
    owners = np.arange(len(trees)).repeat([len(each.modes) for each in by_tree])
    is_leaf = nodes.modes == _LEAF
    places = np.concatenate([np.arange(tree.n_leaves, dtype=float) for tree in trees])
    lists = nodes._asdict() | {"treeids": owners, "modes": _MODES[nodes.modes]}
    return X.apply(
        "TreeEnsembleRegressor",
        domain=ML,
        n_targets=len(trees),
        nodes_values_as_tensor=as_tensor(lists.pop("values")),
        **{f"nodes_{name}": each for name, each in lists.items()},
        target_treeids=owners[is_leaf],
        target_ids=owners[is_leaf],
        target_nodeids=nodes.nodeids[is_leaf],
        target_weights=places,
    ).cast(INT64)


def _nodes_of(tree: Any) -> _Nodes:
    """A test of a set of categories becomes a chain of equalities, which share their left child."""
    thresholds, is_leaf = tree.threshold, tree.children_left < 0
    missing_left = tree.missing_go_to_left != 0
    is_set = np.isnan(thresholds)
    sets = [_left_codes(tree, node, missing_left[node]) for node in np.flatnonzero(is_set).tolist()]
    lengths = np.ones(tree.node_count, np.int64)
    lengths[is_set] = list(map(len, sets))
    starts, origin = lengths.cumsum() - lengths, np.arange(tree.node_count).repeat(lengths)
    ids, values = np.arange(len(origin)), thresholds[origin]
    values[is_set[origin]] = [code for codes in sets for code in codes]
    is_last = ids == (starts + lengths - 1)[origin]
    is_split = ~is_leaf[origin]
    return _Nodes(
        nodeids=ids,
        modes=np.select([is_leaf, is_set], [_LEAF, _EQUALS], _AT_MOST)[origin],
        featureids=tree.feature[origin] * is_split,
        values=values,
        truenodeids=starts[tree.children_left][origin] * is_split,
        falsenodeids=np.where(is_last, starts[tree.children_right][origin], ids + 1) * is_split,
        missing_value_tracks_true=(missing_left & ~is_set)[origin].astype(np.int64),
    )


def _left_codes(tree: Any, node: int, missing_left: bool) -> list[int]:
    codes = (_FIRST_CATEGORY + tree.left_categories(node)).tolist()
    return [_MISSING, *codes] if missing_left else codes or [_NO_CODE]


def _check_size(n_nodes: int, most_leaves: int) -> None:
    if n_nodes > _MAX_NODES or most_leaves > _MAX_LEAVES:
        raise ValueError(
            f"The trees need {n_nodes:,} nodes, too many for an ONNX file, which may have 2 GB. "
            "Fit fewer trees, or raise min_samples_leaf."
        )
