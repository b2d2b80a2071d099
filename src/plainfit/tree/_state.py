"""Trees in a model file: one array for each of their nodes' attributes, tree after tree."""

import numpy as np
from numpy.typing import NDArray

from plainfit._data.state import State, require, stored_array
from plainfit.tree._nodes import (
    BIT_SET,
    LEAF,
    MEMBER_LIST,
    NODE,
    THRESHOLD,
    UNDEFINED,
    TreeArrays,
    high_half,
    low_half,
)


def export_trees(trees: list[TreeArrays]) -> State:
    nodes, values, weights, impurities, n_samples, members = map(
        np.concatenate, zip(*trees, strict=True)
    )
    node_counts = np.array([len(tree.nodes) for tree in trees], np.int64)
    is_split = nodes["left"] != LEAF
    splits, places = nodes[is_split], _places(node_counts)[is_split]
    is_threshold = splits["kind"] == THRESHOLD
    return {
        "node_counts": node_counts,
        "is_split": is_split,
        "values": values,
        "weights": weights,
        "impurities": impurities,
        "n_samples": n_samples,
        # For splits only. A child is given by how far after its parent it comes.
        "left_steps": splits["left"] - places,
        "right_steps": splits["right"] - places,
        "features": splits["feature"].copy(),
        "kinds": splits["kind"].copy(),
        "missing_left": splits["missing_left"] != 0,
        "thresholds": splits["rule"][is_threshold].view(np.float64),
        "subsets": splits["rule"][~is_threshold],
        "member_counts": np.array([len(tree.members) for tree in trees], np.int64),
        "members": members,
    }


def import_trees(state: State, n_features: int, n_values: int) -> list[TreeArrays]:
    is_split = stored_array(state, "is_split", np.bool_, (None,))
    members = stored_array(state, "members", np.uint32, (None,))
    node_counts = _stored_counts(state, "node_counts", None, len(is_split), least=1)
    member_counts = _stored_counts(state, "member_counts", len(node_counts), len(members), least=0)

    nodes = np.zeros(len(is_split), NODE)
    nodes["left"], nodes["right"], nodes["feature"] = LEAF, LEAF, UNDEFINED
    splits = np.flatnonzero(is_split)
    owners = np.repeat(np.arange(len(node_counts)), node_counts)[splits]
    _import_links(state, nodes, splits, node_counts, owners)
    _import_rules(state, nodes, splits, n_features, member_counts[owners])

    weights = stored_array(state, "weights", np.float64, nodes.shape)
    require((weights > 0).all(), "a node has no weight")
    by_node = [
        nodes,
        stored_array(state, "values", np.float64, (len(nodes), n_values)),
        weights,
        stored_array(state, "impurities", np.float64, nodes.shape),
        stored_array(state, "n_samples", np.int32, nodes.shape),
    ]
    parts = [np.split(array, node_counts.cumsum()[:-1]) for array in by_node]
    parts.append(np.split(members, member_counts.cumsum()[:-1]))
    return [TreeArrays(*arrays) for arrays in zip(*parts, strict=True)]


def _places(node_counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each node's index within its own tree."""
    starts = node_counts.cumsum() - node_counts
    return np.arange(node_counts.sum()) - np.repeat(starts, node_counts)


def _stored_counts(
    state: State, name: str, n_trees: int | None, total: int, least: int
) -> NDArray[np.int64]:
    counts = stored_array(state, name, np.int64, (n_trees,))
    in_range = ((counts >= least) & (counts <= total)).all()
    require(len(counts) and in_range and counts.sum() == total, f"{name} do not add up")
    return counts


def _import_links(
    state: State,
    nodes: NDArray[np.void],
    splits: NDArray[np.intp],
    node_counts: NDArray[np.int64],
    owners: NDArray[np.intp],
) -> None:
    all_places = _places(node_counts)
    places, n_parents = all_places[splits], np.zeros(len(nodes), np.intp)
    for side in ("left", "right"):
        steps = stored_array(state, f"{side}_steps", np.int64, splits.shape)
        is_inside = (steps > 0) & (steps < node_counts[owners] - places)
        require(is_inside.all(), "a node's child is outside its tree")
        nodes[side][splits] = places + steps
        n_parents += np.bincount(splits + steps, minlength=len(nodes))
    require(np.array_equal(n_parents, all_places > 0), "the nodes do not form trees")


def _import_rules(
    state: State,
    nodes: NDArray[np.void],
    splits: NDArray[np.intp],
    n_features: int,
    n_members: NDArray[np.int64],
) -> None:
    features = stored_array(state, "features", np.int32, splits.shape)
    require(((features >= 0) & (features < n_features)).all(), "a node tests no known column")
    kinds = stored_array(state, "kinds", np.int16, splits.shape)
    require(np.isin(kinds, (THRESHOLD, BIT_SET, MEMBER_LIST)).all(), "a node is of no known kind")

    rules, is_threshold = np.empty(len(splits), np.uint64), kinds == THRESHOLD
    n_thresholds = np.count_nonzero(is_threshold)
    thresholds = stored_array(state, "thresholds", np.float64, (n_thresholds,), finite=False)
    require(not np.isnan(thresholds).any(), "a threshold is not a number")
    rules[is_threshold] = thresholds.view(np.uint64)
    rules[~is_threshold] = stored_array(state, "subsets", np.uint64, (len(splits) - n_thresholds,))
    is_list = kinds == MEMBER_LIST
    starts, stops = high_half(rules[is_list]), low_half(rules[is_list])
    require(((starts <= stops) & (stops <= n_members[is_list])).all(), "a subset is out of range")

    nodes["rule"][splits], nodes["feature"][splits], nodes["kind"][splits] = rules, features, kinds
    nodes["missing_left"][splits] = stored_array(state, "missing_left", np.bool_, splits.shape)
