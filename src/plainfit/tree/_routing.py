"""Sending rows down a tree."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import choose, prefetch
from plainfit._runtime.kernels import inline, kernel, subroutine
from plainfit.tree._cells import Cells, find
from plainfit.tree._nodes import (
    BIT_SET,
    BIT_SET_SIZE,
    MEMBER_LIST,
    Node,
    high_half,
    low_half,
)
from plainfit.tree._routes import SHORT_VALUES, Routes

Indices = NDArray[np.uint32]

# Rows descend together, a level at a time. Their loads overlap, where one row alone would wait
# for each node in turn and mispredict every other branch.
CONVOY = 256

_SPLITS_PER_CACHE_LINE = 2


class Convoy(NamedTuple):
    """Working space for CONVOY rows."""

    moving: Indices  # Which of them are still under way,
    places: NDArray[np.int32]  # and the split that each of those has reached.
    leaves: Indices


def new_convoy() -> Convoy:
    return Convoy(
        np.empty(CONVOY, np.uint32), np.empty(CONVOY, np.int32), np.empty(CONVOY, np.uint32)
    )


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
def _step(
    splits: NDArray[Any],
    members: Indices,
    X: Cells,
    rows: Indices,
    convoy: Convoy,
    n_moving: int,
    is_numeric: bool,
) -> None:
    """Move each row that is under way down by one level."""
    for i in range(n_moving):
        split = splits[np.uint32(convoy.places[i])]
        value = X.cell(rows[convoy.moving[i]], np.uint32(split.feature))
        if is_numeric and not np.isnan(value):
            left = _is_below(split, value)
        else:
            left = _goes_left(split, members, value)
        convoy.places[i] = choose(left, split.left, split.right)


@inline
def _drop_arrived(convoy: Convoy, n_moving: int) -> int:
    """Record the leaves reached, close ranks, and return how many rows are still under way."""
    kept = np.uint64(0)
    for i in range(n_moving):
        row, place = convoy.moving[i], convoy.places[i]
        convoy.moving[kept], convoy.places[kept], convoy.leaves[row] = row, place, ~place
        kept += np.uint64(place >= 0)
    return int(np.int64(kept))


@subroutine
def _descend(routes: Routes, tree: int, X: Cells, rows: Indices, convoy: Convoy) -> None:
    """Write the leaves of up to CONVOY rows to `convoy.leaves`."""
    splits = routes.splits[routes.split_starts[tree] : routes.split_starts[tree + 1]]
    members = routes.members[routes.member_starts[tree] :]
    for i in range(len(rows)):
        convoy.moving[i], convoy.places[i], convoy.leaves[i] = i, 0, 0
    n_moving = len(rows) if len(splits) else 0
    while n_moving:
        if routes.is_numeric[tree]:  # Two calls, so that each is compiled for its own case.
            _step(splits, members, X, rows, convoy, n_moving, True)
        else:
            _step(splits, members, X, rows, convoy, n_moving, False)
        n_moving = _drop_arrived(convoy, n_moving)


@inline
def _fetch_tree(routes: Routes, tree: int, n_rows: int) -> None:
    """If most of a tree will be needed, it comes from memory fastest in order."""
    start, stop = routes.split_starts[tree], routes.split_starts[tree + 1]
    if 4 * n_rows > stop - start:
        for index in range(start, stop, _SPLITS_PER_CACHE_LINE):
            prefetch(routes.splits, index)


@kernel
def find_leaves(
    routes: Routes, first_tree: int, X: Cells, rows: Indices, convoy: Convoy, nodes: Indices
) -> None:
    """Set `nodes[t, rows]` to where those rows end in the t-th tree from `first_tree`."""
    for tree in range(first_tree, first_tree + len(nodes)):
        _fetch_tree(routes, tree, len(rows))
        leaf_nodes = routes.leaf_nodes[routes.first_leaf(tree) :]
        for first in range(0, len(rows), CONVOY):
            some = rows[first : first + CONVOY]
            _descend(routes, tree, X, some, convoy)
            for i in range(len(some)):
                nodes[tree - first_tree, some[i]] = leaf_nodes[convoy.leaves[i]]


@kernel
def add_values(
    routes: Routes,
    first_tree: int,
    stop_tree: int,
    X: Cells,
    rows: Indices,
    convoy: Convoy,
    sums: Floats,
) -> None:
    """Add to `sums[rows]` the values of the leaves that those rows reach in a range of trees."""
    for tree in range(first_tree, stop_tree):
        _fetch_tree(routes, tree, len(rows))
        for first in range(0, len(rows), CONVOY):
            some = rows[first : first + CONVOY]
            _descend(routes, tree, X, some, convoy)
            _add_leaves(routes, routes.first_leaf(tree), some, convoy.leaves, sums)


@inline
def _add_leaves(routes: Routes, first: int, rows: Indices, leaves: Indices, sums: Floats) -> None:
    values, value_rows = routes.values[first:], routes.value_rows[first:]
    if sums.shape[1] <= SHORT_VALUES:  # Then every leaf has a row of its own.
        for j in range(sums.shape[1]):
            for i in range(len(rows)):
                sums[rows[i], j] += values[leaves[i], j]
        return
    for i in range(len(rows)):
        value_row = value_rows[leaves[i]]
        if value_row < 0:
            sums[rows[i], np.uint32(~value_row)] += 1.0
        else:
            for j in range(sums.shape[1]):
                sums[rows[i], j] += values[np.uint32(value_row), j]
