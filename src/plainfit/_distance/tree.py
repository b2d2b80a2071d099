"""A k-d tree whose leaves are whole panels. Node 1 is the root; node i has 2i and 2i + 1."""

from typing import NamedTuple

import numpy as np

from plainfit._distance.terms import Array
from plainfit._distance.tiles import cell, unsigned
from plainfit._runtime.intrinsics import bit_length
from plainfit._runtime.kernels import inline, kernel, subroutine
from plainfit._runtime.random import RandomStream, random_below, random_stream
from plainfit._runtime.threads import parallel_map

_ROWS_PER_TASK = 1 << 16


class KdTree(NamedTuple):
    order: Array  # The rows, leaf by leaf.
    starts: Array  # Where each leaf begins in `order`, and where the last ends.
    axes: Array  # The axis and value at which each inner node is cut.
    cuts: Array
    lows: Array  # (2 × n_leaves, n_axes): the corners of the box round each node's rows.
    highs: Array


def build_tree(points: Array, lanes: int, leaf_rows: int, n_threads: int) -> KdTree:
    """Halve the rows along their widest axis until leaves have `leaf_rows` to twice as many."""
    n_rows, n_axes = points.shape
    depth = max(n_rows // max(leaf_rows, lanes), 1).bit_length() - 1
    n_leaves, n_panels = 1 << depth, -(-n_rows // lanes)
    starts = np.minimum((np.arange(n_leaves + 1) * n_panels >> depth) * lanes, n_rows)
    cutting = np.zeros(n_leaves, np.intp), np.zeros(n_leaves)
    tree = KdTree(np.arange(n_rows), starts, *cutting, *np.empty((2, 2 * n_leaves, n_axes)))
    keys = np.empty(n_rows)

    def grow(level: int, last_level: int) -> None:
        def task(node: int) -> None:
            _grow(points, tree, keys, node, last_level, random_stream(node))

        parallel_map(task, range(1 << level, 2 << level), n_threads)

    shared_levels = min(depth, (n_rows // _ROWS_PER_TASK).bit_length())
    for level in range(shared_levels):
        grow(level, level)
    grow(shared_levels, depth)
    _enclose_children(tree)
    return tree


@kernel
def _grow(
    points: Array, tree: KdTree, keys: Array, root: int, last_level: int, stream: RandomStream
) -> None:
    """Cut `root` and the nodes below it, as far as `last_level`, and box the leaves among them."""
    n_leaves, node = len(tree.cuts), root
    while True:
        if node >= n_leaves:
            first, last = _span(tree, node)
            _enclose(points, tree, node, first, last, 1)
        else:
            _cut(points, tree, keys, node, stream)
        if bit_length(node) <= last_level:
            node *= 2
            continue
        while node != root and node % 2:
            node //= 2
        if node == root:
            return
        node += 1


@inline
def _span(tree: KdTree, node: int) -> tuple[int, int]:
    n_leaves = len(tree.cuts)
    height = bit_length(n_leaves) - bit_length(node)
    return tree.starts[(node << height) - n_leaves], tree.starts[(node + 1 << height) - n_leaves]


@subroutine
def _enclose(points: Array, tree: KdTree, node: int, first: int, last: int, step: int) -> None:
    n_axes = points.shape[1]
    for axis in range(n_axes):
        low, high = np.inf, -np.inf
        for at in range(first, last, step):
            value = np.float64(cell(points, cell(tree.order, at) * n_axes + axis))
            low, high = min(low, value), max(high, value)
        tree.lows[node, axis], tree.highs[node, axis] = low, high


@inline
def _cut(points: Array, tree: KdTree, keys: Array, node: int, stream: RandomStream) -> None:
    first, last = _span(tree, node)
    _enclose(points, tree, node, first, last, max(1, (last - first) // 16))  # From a sample.
    widest, widest_range = 0, 0.0
    for axis in range(points.shape[1]):
        if tree.highs[node, axis] - tree.lows[node, axis] > widest_range:
            widest, widest_range = axis, tree.highs[node, axis] - tree.lows[node, axis]
    for at in range(first, last):
        keys[unsigned(at)] = cell(points, cell(tree.order, at) * points.shape[1] + widest)
    middle = _span(tree, 2 * node)[1]
    tree.axes[node] = widest
    tree.cuts[node] = _select(keys, tree.order, first, middle, last, stream)


@inline
def _select(
    keys: Array, order: Array, first: int, rank: int, last: int, stream: RandomStream
) -> float:
    """Quickselect: move the smaller keys before `rank`, and return a key that parts the sides."""
    while True:
        a = keys[first + random_below(stream, last - first)]
        b, c = keys[rank], keys[last - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        split = _partition(keys, order, first, last, pivot, False)
        if split == first:  # The pivot is the smallest key, so set its copies aside.
            split = _partition(keys, order, first, last, pivot, True)
            if (
                split > rank or split == first
            ):  # The latter only if X was given NaN after its check.
                return pivot
        if split == rank:
            return pivot
        first, last = (first, split) if split > rank else (split, last)


@inline
def _partition(keys: Array, order: Array, first: int, last: int, pivot: float, ties: bool) -> int:
    split = unsigned(first)
    for at in range(unsigned(first), unsigned(last)):  # Swapping always avoids a branch.
        key = keys[at]
        keys[at], keys[split] = keys[split], key
        order[at], order[split] = order[split], order[at]
        split += unsigned(key <= pivot if ties else key < pivot)
    return np.intp(split)  # type: ignore[return-value]


def _enclose_children(tree: KdTree) -> None:
    first = len(tree.cuts)
    while first > 1:
        for corners, outer in ((tree.lows, np.minimum), (tree.highs, np.maximum)):
            children = corners[first : 2 * first]
            outer(children[::2], children[1::2], out=corners[first // 2 : first])
        first //= 2


@kernel
def descend(tree: KdTree, points: Array, level: int, nodes: Array) -> None:
    """Find the node that each point falls in, `level` cuts below the root."""
    for i in range(len(points)):
        nodes[i] = 1
    for _ in range(level):  # A level at a time, so that no load waits for the one before.
        for i in range(len(points)):
            node = nodes[i]
            value = cell(points, i * points.shape[1] + cell(tree.axes, node))
            nodes[i] = 2 * node + (value >= cell(tree.cuts, node))
