"""Sending rows down a tree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.intrinsics import choose
from plainfit._runtime.kernels import inline, kernel
from plainfit.tree._cells import Cells, find
from plainfit.tree._nodes import (
    BIT_SET,
    BIT_SET_SIZE,
    LEAF,
    MEMBER_LIST,
    Node,
    high_half,
    low_half,
)

Indices = NDArray[np.uint32]

# Rows descend together, a level at a time. Their loads overlap, where one row alone would wait
# for each node in turn and mispredict every other branch.
CONVOY = 1024


@inline
def _is_below(node: Node, value: float) -> Any:
    return value <= np.uint64(node.rule).view(np.float64)


@inline
def _goes_left(node: Node, members: Indices, value: float) -> Any:
    code = np.uint32(choose(value >= 0, min(value, 2.0**31), 0.0))
    if node.kind == MEMBER_LIST:
        start, stop = np.int64(high_half(node.rule)), np.int64(low_half(node.rule))
        left = find(members, start, stop, code) >= 0
    else:
        bit = (node.rule >> np.uint64(code % BIT_SET_SIZE)) & np.uint64(1)
        in_set = (code < BIT_SET_SIZE) & (bit != 0)
        left = choose(node.kind == BIT_SET, in_set, _is_below(node, value))
    return choose(np.isnan(value), node.missing_left != 0, left)


@inline
def _descend(
    nodes: NDArray[Any],
    members: Indices,
    plain: bool,
    X: Cells,
    rows: Indices,
    moving: Indices,
    reached: Indices,
) -> None:
    for i in range(len(rows)):
        moving[i], reached[i] = i, 0
    n_moving = len(rows) if nodes[0].left != LEAF else 0
    while n_moving:
        still_moving = np.uint64(0)
        for place in range(n_moving):
            i = moving[place]
            node = nodes[reached[i]]
            value = X.cell(rows[i], node.feature)
            if plain and not np.isnan(value):
                left = _is_below(node, value)
            else:
                left = _goes_left(node, members, value)
            child = np.uint32(choose(left, node.left, node.right))
            reached[i], moving[still_moving] = child, i
            still_moving += np.uint64(nodes[child].left != LEAF)
        n_moving = int(np.int64(still_moving))


@kernel
def find_leaves(
    nodes: NDArray[Any],
    members: Indices,
    plain: bool,
    X: Cells,
    rows: Indices,
    moving: Indices,
    leaves: Indices,
) -> None:
    """Write the leaf of `rows[i]` to `leaves[i]`.

    `plain` promises that no node splits categories, and `moving` is room for one convoy.
    """
    for first in range(0, len(rows), CONVOY):
        convoy = slice(first, first + CONVOY)
        _descend(nodes, members, plain, X, rows[convoy], moving, leaves[convoy])


@kernel
def add_values(values: NDArray[np.float64], leaves: Indices, sums: NDArray[np.float64]) -> None:
    """`sums += values[leaves]`."""
    for i in range(len(leaves)):
        for j in range(sums.shape[1]):
            sums[i, j] += values[leaves[i], j]
