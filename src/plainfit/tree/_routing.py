"""Sending rows down a tree."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.intrinsics import choose, prefetch
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.loops import keep_loop_plain
from plainfit.tree._cells import Cells, find
from plainfit.tree._nodes import (
    BIT_SET,
    BIT_SET_SIZE,
    LEAF,
    MEMBER_LIST,
    NODE,
    THRESHOLD,
    Node,
    TreeArrays,
    high_half,
    low_half,
)

Indices = NDArray[np.uint32]
Floats = NDArray[np.float64]

# Rows descend together, a level at a time. Their loads overlap, where one row alone would wait
# for each node in turn and mispredict every other branch.
CONVOY = 256

_MIXED = -1
_LOOK_AHEAD = 32
_SPLITS_PER_CACHE_LINE = 2


class Routes(NamedTuple):
    """A tree laid out for prediction, so that as little as possible must be fetched."""

    splits: NDArray[np.void]  # A child is an index among these, or ~node if it is a leaf.
    members: Indices
    is_numeric: bool  # No split tests a category.
    sole_class: NDArray[np.int32]  # By node: where its values hold a lone 1, or else _MIXED.


def plan_routes(tree: TreeArrays) -> Routes:
    splits = np.empty(len(tree.nodes) // 2, NODE)
    sole_class = np.empty(len(tree.nodes), np.int32)
    is_numeric = _list_splits(tree.nodes, sole_class, splits)  # Borrowed as working space.
    _find_sole_classes(tree.values, sole_class)
    return Routes(splits, tree.members, is_numeric, sole_class)


def new_convoy() -> NDArray[np.int32]:
    """Room for the rows under way, and the split that each has reached."""
    return np.empty((2, CONVOY), np.int32)


@kernel
def _list_splits(nodes: NDArray[Any], addresses: NDArray[np.int32], splits: NDArray[Any]) -> bool:
    n_unlisted, is_numeric = len(splits), True
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        addresses[index] = ~index
        if node.left != LEAF:
            addresses[index] = n_unlisted = n_unlisted - 1
            splits[n_unlisted] = node
            split = splits[n_unlisted]
            split.left, split.right = addresses[node.left], addresses[node.right]
            is_numeric &= node.kind == THRESHOLD
    return is_numeric


@kernel
def _find_sole_classes(values: Floats, sole_class: NDArray[np.int32]) -> None:
    for node in range(len(values)):
        n_nonzero, last_one = 0, _MIXED
        for j in range(values.shape[1]):
            keep_loop_plain()
            n_nonzero += values[node, j] != 0
            last_one = choose(values[node, j] == 1, j, last_one)
        sole_class[node] = choose(n_nonzero == 1, last_one, _MIXED)


@inline
def _is_below(split: Node, value: float) -> Any:
    return value <= np.uint64(split.rule).view(np.float64)


@inline
def _goes_left(split: Node, members: Indices, value: float) -> Any:
    code = np.uint32(min(value if value > 0 else 0.0, 2.0**31))
    if split.kind == MEMBER_LIST:
        left = find(members, high_half(split.rule), low_half(split.rule), code) >= 0
    else:
        bit = (split.rule >> np.uint64(code % BIT_SET_SIZE)) & np.uint64(1)
        in_set = (code < BIT_SET_SIZE) & (bit != 0)
        left = choose(split.kind == BIT_SET, in_set, _is_below(split, value))
    return choose(np.isnan(value), split.missing_left != 0, left)


@inline
def _step(routes: Routes, X: Cells, rows: Any, places: Any, is_numeric: bool) -> None:
    """Move each row down by one level."""
    for i in range(len(rows)):
        split = routes.splits[np.uint32(places[i])]
        value = X.cell(np.uint32(rows[i]), np.uint32(split.feature))
        if is_numeric and not np.isnan(value):
            left = _is_below(split, value)
        else:
            left = _goes_left(split, routes.members, value)
        places[i] = place = choose(left, split.left, split.right)
        prefetch(routes.splits, max(place, 0))


@inline
def _drop_arrived(rows: Any, places: Any, leaves: Indices) -> int:
    """Record the leaves reached, close ranks, and return how many rows are still under way."""
    n_moving = np.uint64(0)
    for i in range(len(rows)):
        row, place = rows[i], places[i]
        rows[n_moving], places[n_moving], leaves[np.uint32(row)] = row, place, ~place
        n_moving += np.uint64(place >= 0)
    return int(np.int64(n_moving))


@kernel
def find_leaves(
    routes: Routes, X: Cells, rows: Indices, convoy: NDArray[np.int32], leaves: Indices
) -> None:
    """Set `leaves[rows]` to the nodes that those rows end in."""
    if len(rows) * 4 > len(routes.splits):  # Most will be needed, and come fastest in order.
        for index in range(0, len(routes.splits), _SPLITS_PER_CACHE_LINE):
            prefetch(routes.splits, index)
    moving, places, root = convoy[0], convoy[1], 0 if len(routes.splits) else ~0
    for first in range(0, len(rows), CONVOY):
        n_moving = min(CONVOY, len(rows) - first)
        for i in range(n_moving):
            moving[i], places[i] = rows[np.uint64(first + i)], root
        while True:
            n_moving = _drop_arrived(moving[:n_moving], places, leaves)
            if not n_moving:
                break
            if routes.is_numeric:  # Two calls, so that each is compiled for its own case.
                _step(routes, X, moving[:n_moving], places, True)
            else:
                _step(routes, X, moving[:n_moving], places, False)


@kernel
def add_values(
    values: Floats, sole_class: NDArray[np.int32], rows: Indices, leaves: Indices, sums: Floats
) -> None:
    """`sums[rows] += values[leaves[rows]]`."""
    width = sums.shape[1]
    for i in range(len(rows)):
        if i + _LOOK_AHEAD < len(rows) and width <= 2:
            prefetch(values, leaves[rows[i + _LOOK_AHEAD]] * width)
        row = rows[i]
        leaf = leaves[row]
        if width > 2 and sole_class[leaf] != _MIXED:
            sums[row, np.uint32(sole_class[leaf])] += 1.0
            continue
        for j in range(width):
            keep_loop_plain()
            sums[row, j] += values[leaf, j]
