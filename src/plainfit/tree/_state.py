"""Trees in a model file: one array for each of their nodes' attributes, tree after tree."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.state import State, require, stored_array
from plainfit._runtime.intrinsics import float_bits
from plainfit._runtime.kernels import inline, kernel
from plainfit.tree._nodes import (
    BIT_SET,
    LEAF,
    MEMBER_LIST,
    NODE,
    THRESHOLD,
    Node,
    high_half,
    low_half,
    make_leaf,
)
from plainfit.tree._packed import (
    MAX_FEATURES,
    MEMBERS,
    NODES,
    NOT_POOLED,
    POOLED_ENTROPY,
    RECORDS,
    Packed,
    map_batches,
    new_nodes,
    span,
    starts_of,
)
from plainfit.tree._packing import Nodes, lay_out, read_nodes


class StoredNodes(NamedTuple):
    """A child is given by how far after its parent it comes."""

    is_split: NDArray[np.bool_]  # (n_nodes,)
    leaf_records: NDArray[np.uint32]  # For each leaf of the trees that are pooled.
    left_steps: NDArray[np.int32]  # This and the rest have one entry a split.
    right_steps: NDArray[np.int32]
    features: NDArray[np.int32]
    kinds: NDArray[np.uint8]
    missing_left: NDArray[np.bool_]
    thresholds: NDArray[np.float64]  # 0 for a subset
    subsets: NDArray[np.uint64]  # 0 for a threshold


_TYPES = np.bool_, np.uint32, np.int32, np.int32, np.int32, np.uint8, np.bool_, float, np.uint64
_COUNTS = "node_counts", "record_counts", "member_counts"
_AS_PACKED = "values", "weights", "impurities", "n_samples", "members", "poolings"

_SOUND, _BAD_CHILD, _BAD_SHAPE, _BAD_FEATURE, _BAD_RULE, _BAD_RECORD = range(6)
_FAULTS = {
    _BAD_CHILD: "a node's child is outside its tree",
    _BAD_SHAPE: "the nodes do not form trees",
    _BAD_FEATURE: "a node tests no known column",
    _BAD_RULE: "a node's rule is impossible",
    _BAD_RECORD: "a node has no record",
}


def _plan(packed: Packed) -> tuple[NDArray[np.int64], list[int]]:
    """Where each tree starts among the splits and the `leaf_records`; and the arrays' lengths."""
    n_splits = np.diff(packed.starts[:, NODES]) // 2
    counts = np.column_stack([n_splits, (n_splits + 1) * (packed.poolings != NOT_POOLED)])
    starts = starts_of(counts)
    all_splits, all_leaves = starts[-1].tolist()
    return starts, [packed.starts[-1, NODES], all_leaves] + [all_splits] * (len(_TYPES) - 2)


def export_trees(packed: Packed) -> State:
    starts, lengths = _plan(packed)
    stored = StoredNodes(*map(np.zeros, lengths, _TYPES))

    def export(first: int, stop: int, most_nodes: int) -> None:
        _export_trees(packed, first, stop, np.empty(most_nodes, NODE), stored, starts)

    map_batches(export, packed)
    counts = dict(zip(_COUNTS, np.diff(packed.starts, axis=0).T, strict=True))
    return counts | stored._asdict() | {name: getattr(packed, name) for name in _AS_PACKED}


@kernel
def _export_trees(
    packed: Packed, first: int, stop: int, nodes: Nodes, stored: StoredNodes, starts: NDArray[Any]
) -> None:
    for tree in range(first, stop):
        read_nodes(packed, tree, nodes)
        is_split = stored.is_split[span(packed, tree, NODES)]
        split, leaf = starts[tree, 0], starts[tree, 1]
        for index in range(len(is_split)):
            is_split[index] = nodes[index].left != LEAF
            if is_split[index]:
                _export_split(nodes[index], index, stored, split)
                split += 1
            elif packed.poolings[tree] != NOT_POOLED:
                stored.leaf_records[leaf] = nodes[index].rule
                leaf += 1


@inline
def _export_split(node: Node, index: int, stored: StoredNodes, at: int) -> None:
    stored.left_steps[at], stored.right_steps[at] = node.left - index, node.right - index
    stored.features[at], stored.kinds[at] = node.feature, node.kind
    stored.missing_left[at] = node.missing_left != 0
    if node.kind == THRESHOLD:
        stored.thresholds[at] = np.uint64(node.rule).view(np.float64)
    else:
        stored.subsets[at] = node.rule


def import_trees(state: State, n_features: int, n_values: int) -> Packed:
    state = state if "poolings" in state else _from_format_1(state)
    packed = _import_records(state, n_values)
    starts, lengths = _plan(packed)
    arrays = zip(StoredNodes._fields, _TYPES, lengths, strict=True)
    stored = StoredNodes(*(stored_array(state, a, t, (n,), finite=False) for a, t, n in arrays))

    def fill(first: int, stop: int, most_nodes: int) -> None:
        scratch = np.empty(most_nodes, NODE), np.empty(most_nodes, np.uint32)
        n_known = min(n_features, MAX_FEATURES)
        if fault := _import_trees(packed, first, stop, *scratch, stored, starts, n_known):
            raise ValueError(_FAULTS[fault])

    map_batches(fill, packed)
    return packed


def _from_format_1(state: State) -> State:
    """There, every node had a record."""
    counts = stored_array(state, "node_counts", np.int64, (None,))
    poolings, no_leaves = np.full(len(counts), NOT_POOLED, np.uint8), np.empty(0, np.uint32)
    return state | {"record_counts": counts, "poolings": poolings, "leaf_records": no_leaves}


def _import_records(state: State, n_values: int) -> Packed:
    """All but the nodes, which are left to be filled."""
    poolings = stored_array(state, "poolings", np.uint8, (None,))
    weights = stored_array(state, "weights", np.float64, (None,))
    members = stored_array(state, "members", np.uint32, (None,))
    n_nodes = len(stored_array(state, "is_split", np.bool_, (None,)))
    totals = n_nodes, len(weights), len(members)
    counts = np.column_stack([stored_array(state, n, np.int64, poolings.shape) for n in _COUNTS])
    in_range = ((counts >= [1, 1, 0]) & (counts <= totals)).all()
    require(len(counts) and in_range and (counts.sum(0) == totals).all(), "counts do not add up")
    require((counts[:, NODES] % 2).all() and counts.max() < 2**31, _FAULTS[_BAD_SHAPE])
    has_all = counts[:, RECORDS] == counts[:, NODES]
    require(poolings.max() <= POOLED_ENTROPY, _FAULTS[_BAD_RECORD])
    require(has_all[poolings == NOT_POOLED].all(), _FAULTS[_BAD_RECORD])
    require(weights.min() > 0, "a node has no weight")
    starts = starts_of(counts)
    return Packed(
        *new_nodes(starts),
        values=stored_array(state, "values", np.float64, (len(weights), n_values)),
        weights=weights,
        impurities=stored_array(state, "impurities", np.float64, weights.shape),
        n_samples=stored_array(state, "n_samples", np.int32, weights.shape),
        members=members,
        poolings=poolings,
        starts=starts,
    )


@kernel
def _import_trees(
    packed: Packed,
    first: int,
    stop: int,
    room: Nodes,
    places: NDArray[np.uint32],
    stored: StoredNodes,
    starts: NDArray[np.int64],
    n_features: int,
) -> int:
    """Check and pack some trees' nodes, and return the first fault found.

    A tree's splits have as many children as there are nodes below the root. So if no node has two
    parents, each has one.
    """
    for tree in range(first, stop):
        is_split = stored.is_split[span(packed, tree, NODES)]
        nodes, has_parent = room[: len(is_split)], places[: len(is_split)]
        if _count(is_split) != len(nodes) // 2:
            return _BAD_SHAPE
        has_parent.fill(False)
        n_records = packed.starts[tree + 1, RECORDS] - packed.starts[tree, RECORDS]
        n_members = packed.starts[tree + 1, MEMBERS] - packed.starts[tree, MEMBERS]
        split, leaf = starts[tree, 0], starts[tree, 1]
        for index in range(len(nodes)):
            node, fault = nodes[index], _SOUND
            make_leaf(node)
            if is_split[index]:
                fault = _import_children(stored, split, node, index, has_parent)
                fault = fault or _import_test(stored, split, node, n_features, n_members)
                split += 1
            elif packed.poolings[tree] != NOT_POOLED:
                node.rule, leaf = stored.leaf_records[leaf], leaf + 1
                fault = _SOUND if np.int64(node.rule) < n_records else _BAD_RECORD
            if fault:
                return fault
        lay_out(nodes, packed, tree, places)
    return _SOUND


@inline
def _count(flags: NDArray[np.bool_]) -> int:
    count = 0
    for index in range(len(flags)):
        count += flags[index]
    return count


@inline
def _import_children(
    stored: StoredNodes, at: int, node: Node, index: int, has_parent: NDArray[np.uint32]
) -> int:
    for step in (stored.left_steps[at], stored.right_steps[at]):
        if not 0 < step < len(has_parent) - index:
            return _BAD_CHILD
        if has_parent[index + step]:
            return _BAD_SHAPE
        has_parent[index + step] = True
    node.left, node.right = index + stored.left_steps[at], index + stored.right_steps[at]
    return _SOUND


@inline
def _import_test(stored: StoredNodes, at: int, node: Node, n_features: int, n_members: int) -> int:
    node.feature, node.kind = stored.features[at], stored.kinds[at]
    node.missing_left = stored.missing_left[at] != 0
    if not 0 <= node.feature < n_features:
        return _BAD_FEATURE
    if node.kind == THRESHOLD:
        node.rule = float_bits(stored.thresholds[at])
        return _BAD_RULE if np.isnan(stored.thresholds[at]) else _SOUND
    node.rule = stored.subsets[at]
    is_list = node.kind == MEMBER_LIST and high_half(node.rule) <= low_half(node.rule) <= n_members
    return _SOUND if is_list or node.kind == BIT_SET else _BAD_RULE
