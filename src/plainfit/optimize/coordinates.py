"""Coordinate descent on a quadratic with an L1 penalty, whose Hessian is a dense matrix.

Sweeps find which coefficients are 0, but crawl when columns are correlated. So once they have cost
as much as one would, a Newton step solves for the others exactly (Osborne, Presnell and Turlach,
"A new approach to variable selection in least squares problems", 2000).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import inline, kernel, subroutine
from plainfit.optimize.cholesky_updates import (
    Factor,
    add_multiple,
    append,
    remove,
    solve_lower,
    solve_upper,
)
from plainfit.penalties import soft_threshold

_ALWAYS_FACTORED = 200
_WORK_A_CALL = 5e8  # Then Python has a turn, to see Ctrl-C.
_MAX_SWEEPS = 100_000


class Coordinates(NamedTuple):
    """For each coordinate: its value, the smooth part's slope there, its L1 strength, and the
    lowest value that it may take, which is 0 or −inf."""

    values: Floats
    slopes: Floats
    l1: Floats
    lowest: Floats


@inline
def best_move(at: Coordinates, j: int, slope: float, curvature: float) -> tuple[float, float]:
    """The best value of coordinate j alone, and at least how much moving there gains."""
    old = at.values[j]
    if curvature <= 0:
        return (0.0 if abs(slope) < at.l1[j] else old), 0.0
    new = max(soft_threshold(old * curvature - slope, at.l1[j]) / curvature, at.lowest[j])
    return new, curvature * (new - old) ** 2 / 2


def descend_coordinates(
    H: Floats, ridge: float, at: Coordinates, factor: Factor, enough: float, max_sweeps: int
) -> tuple[int, bool]:
    """Minimise in place, for the Hessian H + ridge·I, until a sweep gains no more than `enough`.

    `factor` is empty, or left by an earlier call with the same ridge. H may have spare rows and
    columns. Return the number of sweeps, and whether that point was reached.
    """
    scratch, credit, total = np.empty((4, len(at.values))), 0.0, 0
    while total < (limit := min(max_sweeps, _MAX_SWEEPS)):
        sweeps, credit, done = _descend(
            H, ridge, at, factor, enough, limit - total, credit, scratch
        )
        total += sweeps
        if done:
            return total, True
    return total, False


@kernel
def _descend(
    H: Floats,
    ridge: float,
    at: Coordinates,
    factor: Factor,
    enough: float,
    max_sweeps: int,
    credit: float,
    scratch: Floats,
) -> tuple[int, float, bool]:
    width, work, is_solved = len(at.values), 0.0, False
    for sweeps in range(1, max_sweeps + 1):
        gain = _sweep(H, ridge, at)
        size = changes = 0
        for j in range(width):
            size += at.values[j] != 0
            changes += (at.values[j] != 0) != factor.is_member[j]
        if gain <= enough and (is_solved or size > _ALWAYS_FACTORED):
            return sweeps, credit, True
        credit += size * width
        work += (size + 1) * width
        cost = (changes / 3 + 2) * size * size
        is_solved = credit >= cost or gain <= enough
        if is_solved:
            _solve_nonzeros(H, ridge, at, factor, scratch)
            credit, work = 0.0, work + cost
        if work > _WORK_A_CALL:
            return sweeps, credit, False
    return max_sweeps, credit, False


@subroutine
def _move(H: Floats, ridge: float, at: Coordinates, j: int, value: float) -> None:
    change = value - at.values[j]
    if change != 0:
        at.values[j] = value
        at.slopes[j] += ridge * change
        add_multiple(at.slopes, change, H[j], len(at.slopes))


@inline
def _sweep(H: Floats, ridge: float, at: Coordinates) -> float:
    total = 0.0
    for j in range(len(at.values)):
        value, gain = best_move(at, j, at.slopes[j], H[j, j] + ridge)
        _move(H, ridge, at, j, value)
        total += gain
    return total


@inline
def _solve_nonzeros(
    H: Floats, ridge: float, at: Coordinates, factor: Factor, scratch: Floats
) -> None:
    """Go to the minimum over the nonzero coordinates, dropping each that reaches 0 on the way."""
    values, pulls, step = scratch[0], scratch[1], scratch[2]
    members = factor.members
    for j in range(len(values)):
        values[j] = at.values[j]
        pulls[j] = -at.slopes[j] - at.l1[j] * np.sign(values[j])
        if values[j] != 0 and not factor.is_member[j] and H[j, j] + ridge > 0:
            append(factor, H, j, ridge)
    left = 1.0  # A share of Newton's step leaves the rest of every pull.
    while left > 0:
        for place in range(factor.size[0] - 1, -1, -1):
            if values[members[place]] == 0:
                remove(factor, place, step, scratch[3])
        for place in range(factor.size[0]):
            step[place] = left * pulls[members[place]]
        solve_lower(factor, step)
        solve_upper(factor, step)
        length, first = _first_zero(at, values, step, members[: factor.size[0]])
        for place in range(factor.size[0]):
            j = members[place]
            values[j] = 0.0 if j == first else values[j] + length * step[place]
        left *= 1 - length
    _move_if_better(H, ridge, at, values, pulls, step)


@inline
def _move_if_better(
    H: Floats, ridge: float, at: Coordinates, values: Floats, old: Floats, old_slopes: Floats
) -> None:
    """Rounding can spoil a step on columns that are all but dependent. Then sweeps go on alone."""
    for j in range(len(values)):
        old[j], old_slopes[j] = at.values[j], at.slopes[j]
    for j in range(len(values)):
        _move(H, ridge, at, j, max(values[j], at.lowest[j]))
    rise = 0.0
    for j in range(len(values)):
        rise += (at.values[j] - old[j]) * (at.slopes[j] + old_slopes[j]) / 2
        rise += at.l1[j] * (abs(at.values[j]) - abs(old[j]))
    if not rise <= 0:
        for j in range(len(values)):
            at.values[j], at.slopes[j] = old[j], old_slopes[j]


@inline
def _first_zero(
    at: Coordinates, values: Floats, step: Floats, members: NDArray[np.intp]
) -> tuple[float, int]:
    """The share of the step at which a coordinate first meets its kink or bound, and which."""
    length, first = 1.0, -1
    for place in range(len(members)):
        j = members[place]
        if (at.l1[j] > 0 or at.lowest[j] == 0) and 0 < -values[j] / step[place] < length:
            length, first = -values[j] / step[place], j
    return length, first
