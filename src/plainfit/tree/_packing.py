"""Packing trees once they are grown, and spelling one out again for those who read it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import choose
from plainfit._runtime.kernels import inline, kernel, subroutine
from plainfit.impurity import entropy
from plainfit.tree._nodes import (
    BIT_SET,
    LEAF,
    MEMBER_LIST,
    NODE,
    THRESHOLD,
    UNDEFINED,
    Node,
    TreeArrays,
    hash_float,
    low_half,
    pack,
)
from plainfit.tree._packed import (
    ABOVE_THRESHOLD,
    IS_MISSING,
    NODES,
    NOT_POOLED,
    OUTSIDE_BIT_SET,
    OUTSIDE_LIST,
    POOLED_SQUARES,
    RECORDS,
    SHORT_VALUES,
    TEST_BITS,
    Packed,
    new_packed,
    places_of,
    span,
)

type Nodes = NDArray[Any]  # NODE records, in which a leaf's rule is the index of its record.

_HASH_BITS = 12


def pack_trees(
    grown: TreeArrays, starts: NDArray[np.int64], pooling: int, weight_unit: float
) -> Packed:
    """Pack trees that lie end to end, each with a record for every node. `grown` is used up."""
    if pooling != NOT_POOLED:
        _keep_distinct_leaves(grown, starts, np.full(1 << _HASH_BITS, -1, np.int64))
    packed = new_packed(starts, grown.values.shape[1])
    for name in ("values", "weights", "impurities", "n_samples", "members"):
        target = getattr(packed, name)
        target[:] = getattr(grown, name)[: len(target)]
    packed.weights[:] *= weight_unit
    packed.poolings[:] = pooling
    _lay_out_trees(grown.nodes, packed, np.empty(len(packed.nodes), np.uint32))
    return packed


@kernel
def _keep_distinct_leaves(
    grown: TreeArrays, starts: NDArray[np.int64], recent: NDArray[np.int64]
) -> None:
    """Move the leaves' records to the front, but not those that `recent` shows are there."""
    n_kept = 0
    for tree in range(len(starts) - 1):
        first = n_kept
        for index in range(starts[tree, NODES], starts[tree + 1, NODES]):
            if grown.nodes[index].left == LEAF:
                slot = _hash_record(grown, index)
                if recent[slot] < first or not _is_same_record(grown, recent[slot], index):
                    _copy_record(grown, index, grown, n_kept)
                    recent[slot], n_kept = n_kept, n_kept + 1
                grown.nodes[index].rule = recent[slot] - first
        starts[tree + 1, RECORDS] = n_kept


@inline
def _hash_record(trees: TreeArrays, index: int) -> Any:
    digest = trees.weights[index] + np.e * trees.n_samples[index]
    for j in range(trees.values.shape[1]):
        digest += trees.values[index, j] * (np.pi * (j + 1))
    return hash_float(digest, _HASH_BITS)


@inline
def _is_same_record(trees: TreeArrays, one: int, other: int) -> Any:
    is_same = trees.weights[one] == trees.weights[other]
    is_same &= trees.impurities[one] == trees.impurities[other]
    is_same &= trees.n_samples[one] == trees.n_samples[other]
    for j in range(trees.values.shape[1]):
        is_same &= trees.values[one, j] == trees.values[other, j]
    return is_same


@inline
def _copy_record(source: Any, record: Any, target: TreeArrays, index: int) -> None:
    target.weights[index] = source.weights[record]
    target.impurities[index] = source.impurities[record]
    target.n_samples[index] = source.n_samples[record]
    for j in range(target.values.shape[1]):
        target.values[index, j] = source.values[record, j]


@kernel
def _lay_out_trees(nodes: Nodes, packed: Packed, places: NDArray[np.uint32]) -> None:
    for tree in range(len(packed.poolings)):
        lay_out(nodes[span(packed, tree, NODES)], packed, tree, places)


@subroutine
def lay_out(nodes: Nodes, packed: Packed, tree: int, places: NDArray[np.uint32]) -> None:
    """Write a tree's nodes to `packed`, which has its records already."""
    own, values = places_of(packed, tree), packed.values[span(packed, tree, RECORDS)]
    targets, numbers = packed.nodes[own], packed.numbers[own]
    places[0], n_placed = 0, 1
    for index in range(len(nodes)):
        node, place = nodes[index], places[index]
        target, numbers[place] = targets[place], index
        if node.left == LEAF:
            record = index if packed.poolings[tree] == NOT_POOLED else np.int64(node.rule)
            target.rule = pack(1 + _sole_class(values[record]), record)
            target.step = target.test = 0
        else:
            places[node.left], places[node.right] = n_placed, n_placed + 1
            target.rule, target.step, target.test = node.rule, n_placed - place, _test_of(node)
            n_placed += 2


@inline
def _test_of(split: Node) -> Any:
    by_subset = choose(split.kind == BIT_SET, OUTSIDE_BIT_SET, OUTSIDE_LIST)
    by_rule = choose(split.kind == THRESHOLD, ABOVE_THRESHOLD, by_subset)
    return split.feature << TEST_BITS | by_rule | choose(split.missing_left != 0, 0, IS_MISSING)


@inline
def _sole_class(value: Floats) -> Any:
    """Where a long row of values holds a lone 1, or else -1."""
    if len(value) <= SHORT_VALUES:
        return -1
    n_nonzero, last_one = 0, -1
    for j in range(len(value)):
        n_nonzero += value[j] != 0
        last_one = max(last_one, j if value[j] == 1 else -1)
    return last_one if n_nonzero == 1 else -1


def unpack_tree(own: Packed, n_outputs: int) -> TreeArrays:
    """A lone tree, with a record for every node."""
    n_nodes = own.starts[1, NODES]
    nodes = np.empty(n_nodes, NODE)
    read_nodes(own, 0, nodes)
    if own.poolings[0] == NOT_POOLED:
        return TreeArrays(
            nodes, own.values, own.weights, own.impurities, own.n_samples, own.members
        )
    arrays = TreeArrays(
        nodes=nodes,
        values=np.empty((n_nodes, own.values.shape[1])),
        weights=np.empty(n_nodes),
        impurities=np.empty(n_nodes),
        n_samples=np.empty(n_nodes, np.int32),
        members=own.members,
    )
    _fill_records(own, n_outputs, arrays)
    return arrays


@kernel
def read_nodes(packed: Packed, tree: int, nodes: Nodes) -> None:
    """Undo `lay_out`."""
    own = places_of(packed, tree)
    sources, numbers = packed.nodes[own], packed.numbers[own]
    for place in range(len(sources)):
        source, node = sources[place], nodes[numbers[place]]
        is_leaf, child = source.step == 0, place + source.step
        node.left = choose(is_leaf, LEAF, numbers[child])
        node.right = choose(is_leaf, LEAF, numbers[child + (not is_leaf)])
        node.feature = choose(is_leaf, UNDEFINED, source.test >> TEST_BITS)
        node.rule = choose(is_leaf, low_half(source.rule), source.rule)
        node.missing_left = (not is_leaf) & (source.test & IS_MISSING == 0)
        kind = choose(source.test & OUTSIDE_LIST != 0, MEMBER_LIST, THRESHOLD)
        node.kind = choose(source.test & OUTSIDE_BIT_SET != 0, BIT_SET, kind)


@kernel
def _fill_records(packed: Packed, n_outputs: int, arrays: TreeArrays) -> None:
    """Copy the leaves' records, and work upwards from them."""
    for index in range(len(arrays.nodes) - 1, -1, -1):
        node = arrays.nodes[index]
        if node.left == LEAF:
            _copy_record(packed, node.rule, arrays, index)
            continue
        within, between = _pool(arrays, node.left, node.right, index)
        if packed.poolings[0] == POOLED_SQUARES:
            arrays.impurities[index] = within + between / n_outputs
        else:
            arrays.impurities[index] = entropy(arrays.values[index], 1.0) / n_outputs


@inline
def _pool(tree: TreeArrays, left: int, right: int, parent: int) -> tuple[float, float]:
    """Give a parent its children's rows. Return their variance within and between the children."""
    tree.n_samples[parent] = tree.n_samples[left] + tree.n_samples[right]
    tree.weights[parent] = weight = tree.weights[left] + tree.weights[right]
    on_left, on_right, squares = tree.weights[left] / weight, tree.weights[right] / weight, 0.0
    for j in range(tree.values.shape[1]):
        gap = tree.values[right, j] - tree.values[left, j]
        tree.values[parent, j] = tree.values[left, j] + on_right * gap
        squares += gap * gap
    within = on_left * tree.impurities[left] + on_right * tree.impurities[right]
    return within, on_left * on_right * squares
