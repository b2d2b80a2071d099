"""Neighbours on a sorted line."""

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import choose
from plainfit._runtime.kernels import inline, kernel


@inline
def count_within(line: Floats, at: int, radius: float, closed: bool) -> int:
    """How many other points are nearer to `line[at]` than `radius`, or as near if `closed`."""
    return _reach(line, at, -1, radius, closed) + _reach(line, at, 1, radius, closed)


@inline
def _reach(line: Floats, at: int, direction: int, radius: float, closed: bool) -> int:
    """The count on one side: double the step until it lands outside, then halve it."""
    room = len(line) - 1 - at if direction > 0 else at
    step = 1
    while step <= room and _is_within(line[at + direction * step] - line[at], radius, closed):
        step *= 2
    inside = step // 2
    step = inside // 2
    while step:
        tried = min(inside + step, room)
        is_inside = _is_within(line[at + direction * tried] - line[at], radius, closed)
        inside, step = choose(is_inside, tried, inside), step // 2
    return inside


@inline
def _is_within(gap: float, radius: float, closed: bool) -> bool:
    # Gaps are compared, not line[at] ± radius, which would round across the neighbour that set it.
    return (abs(gap) < radius) | (closed & (abs(gap) == radius))


@inline
def kth_gap(line: Floats, at: int, k: int) -> float:
    """The distance from `line[at]` to its k-th nearest neighbour, of which there are enough."""
    gap = np.inf
    for first in range(max(0, at - k), min(at, len(line) - 1 - k) + 1):
        gap = min(gap, max(line[at] - line[first], line[first + k] - line[at]))
    return gap


@kernel
def fill_counts_within(line: Floats, radii: Floats, counts: NDArray[np.intp]) -> None:
    """For each point, how many others are nearer than its radius."""
    for at in range(len(line)):
        counts[at] = count_within(line, at, radii[at], False)
