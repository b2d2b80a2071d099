"""Trees in a model file: one array for each of their nodes' attributes, tree after tree."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.state import State, require, stored_array
from plainfit._runtime.cores import count_threads
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.threads import parallel_map
from plainfit.tree._nodes import (
    BIT_SET,
    LEAF,
    MEMBER_LIST,
    NODE,
    THRESHOLD,
    Node,
    TreeArrays,
    high_half,
    low_half,
    make_leaf,
    split_trees,
)


class StoredSplits(NamedTuple):
    """One entry a split. A child is given by how far after its parent it comes."""

    left_steps: NDArray[np.int32]
    right_steps: NDArray[np.int32]
    features: NDArray[np.int32]
    kinds: NDArray[np.uint8]
    missing_left: NDArray[np.bool_]
    thresholds: NDArray[np.float64]  # 0 for a subset
    subsets: NDArray[np.uint64]  # 0 for a threshold


_SPLIT_TYPES = np.int32, np.int32, np.int32, np.uint8, np.bool_, np.float64, np.uint64
_NODE_TYPES = {
    "values": np.float64,
    "weights": np.float64,
    "impurities": np.float64,
    "n_samples": np.int32,
}

_SOUND, _BAD_CHILD, _BAD_SHAPE, _BAD_FEATURE, _BAD_RULE = range(5)
_FAULTS = {
    _BAD_CHILD: "a node's child is outside its tree",
    _BAD_SHAPE: "the nodes do not form trees",
    _BAD_FEATURE: "a node tests no known column",
    _BAD_RULE: "a node's rule is impossible",
}


def export_trees(trees: list[TreeArrays]) -> State:
    node_counts = np.array([len(tree.nodes) for tree in trees], np.int64)
    n_nodes, node_starts = node_counts.sum(), _starts(node_counts)
    n_threads = count_threads(work=n_nodes)
    splits = StoredSplits(*(np.zeros((n_nodes - len(trees)) // 2, each) for each in _SPLIT_TYPES))
    is_split = np.empty(n_nodes, np.bool_)

    def export(index: int) -> None:
        start = node_starts[index]
        _export_splits(trees[index].nodes, is_split[start:], splits, (start - index) // 2)

    def join(name: str) -> NDArray[Any]:
        return np.concatenate([getattr(tree, name) for tree in trees])

    parallel_map(export, range(len(trees)), n_threads)
    names = [*_NODE_TYPES, "members"]
    return {
        "node_counts": node_counts,
        "member_counts": np.array([len(tree.members) for tree in trees], np.int64),
        "is_split": is_split,
        **dict(zip(names, parallel_map(join, names, n_threads), strict=True)),
        **splits._asdict(),
    }


def _starts(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.append(0, counts.cumsum())


@kernel
def _export_splits(
    nodes: NDArray[Any], is_split: NDArray[np.bool_], splits: StoredSplits, at: int
) -> None:
    for index in range(len(nodes)):
        node = nodes[index]
        is_split[index] = node.left != LEAF
        if is_split[index]:
            splits.left_steps[at], splits.right_steps[at] = node.left - index, node.right - index
            splits.features[at], splits.kinds[at] = node.feature, node.kind
            splits.missing_left[at] = node.missing_left != 0
            if node.kind == THRESHOLD:
                splits.thresholds[at] = np.uint64(node.rule).view(np.float64)
            else:
                splits.subsets[at] = node.rule
            at += 1


def import_trees(state: State, n_features: int, n_values: int) -> list[TreeArrays]:
    is_split = stored_array(state, "is_split", np.bool_, (None,))
    members = stored_array(state, "members", np.uint32, (None,))
    n_nodes = len(is_split)
    node_starts = _stored_starts(state, "node_counts", None, n_nodes, least=1)
    n_trees = len(node_starts) - 1
    member_starts = _stored_starts(state, "member_counts", n_trees, len(members), least=0)
    require((np.diff(node_starts) % 2).all(), _FAULTS[_BAD_SHAPE])

    shapes = dict.fromkeys(_NODE_TYPES, (n_nodes,)) | {"values": (n_nodes, n_values)}
    by_node = {name: stored_array(state, name, _NODE_TYPES[name], shapes[name]) for name in shapes}
    require(by_node["weights"].min() > 0, "a node has no weight")
    joined = TreeArrays(nodes=np.empty(n_nodes, NODE), members=members, **by_node)
    trees = split_trees(joined, np.column_stack([node_starts, member_starts]).tolist())
    stored = (
        stored_array(state, name, dtype, ((n_nodes - n_trees) // 2,), finite=False)
        for name, dtype in zip(StoredSplits._fields, _SPLIT_TYPES, strict=True)
    )
    splits = StoredSplits(*stored)

    def fill(index: int) -> None:
        tree, start = trees[index], node_starts[index]
        flags = is_split[start : node_starts[index + 1]]
        require(np.count_nonzero(flags) == len(flags) // 2, _FAULTS[_BAD_SHAPE])
        bounds = n_features, len(tree.members)
        has_parent = np.zeros(len(flags), np.bool_)
        if fault := _import_splits(
            tree.nodes, flags, splits, (start - index) // 2, bounds, has_parent
        ):
            raise ValueError(_FAULTS[fault])

    parallel_map(fill, range(n_trees), count_threads(work=n_nodes))
    return trees


def _stored_starts(
    state: State, name: str, n_trees: int | None, total: int, least: int
) -> NDArray[np.int64]:
    counts = stored_array(state, name, np.int64, (n_trees,))
    in_range = ((counts >= least) & (counts <= total)).all()
    require(len(counts) and in_range and counts.sum() == total, f"{name} do not add up")
    return _starts(counts)


@kernel
def _import_splits(
    nodes: NDArray[Any],
    is_split: NDArray[np.bool_],
    splits: StoredSplits,
    at: int,
    bounds: tuple[int, int],
    has_parent: NDArray[np.bool_],
) -> int:
    """Fill one tree's nodes, and return the first fault found.

    The splits have as many children as there are nodes below the root. So if no node has two
    parents, each has one.
    """
    for index in range(len(nodes)):
        node = nodes[index]
        make_leaf(node)
        if not is_split[index]:
            continue
        for step in (splits.left_steps[at], splits.right_steps[at]):
            if not 0 < step < len(nodes) - index:
                return _BAD_CHILD
            if has_parent[index + step]:
                return _BAD_SHAPE
            has_parent[index + step] = True
        node.left, node.right = index + splits.left_steps[at], index + splits.right_steps[at]
        node.feature, node.kind = splits.features[at], splits.kinds[at]
        node.missing_left = splits.missing_left[at] != 0
        threshold = np.float64(splits.thresholds[at]).view(np.uint64)
        node.rule = threshold if node.kind == THRESHOLD else splits.subsets[at]
        if not 0 <= node.feature < bounds[0]:
            return _BAD_FEATURE
        if not _has_sound_rule(node, bounds[1]):
            return _BAD_RULE
        at += 1
    return _SOUND


@inline
def _has_sound_rule(node: Node, n_members: int) -> Any:
    if node.kind == THRESHOLD:
        return not np.isnan(np.uint64(node.rule).view(np.float64))
    if node.kind == MEMBER_LIST:
        return high_half(node.rule) <= low_half(node.rule) <= n_members
    return node.kind == BIT_SET
