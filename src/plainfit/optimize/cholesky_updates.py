"""A Cholesky factor that follows a changing set of coordinates, at O(size²) a change."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.dot import dot
from plainfit._runtime.kernels import inline, subroutine, vector_sums

# Added to the diagonal, in proportion to rounding. A step on dependent columns is then long, not
# infinite, and ends where one of them reaches 0.
_LIFT = 1e-15


class Factor(NamedTuple):
    """L, with L·Lᵀ = H[members][:, members] for the first `size[0]` members.

    Row `lower[members[i]]` holds row i of L, so that removing a member moves no rows.
    """

    lower: Floats
    members: NDArray[np.intp]
    is_member: NDArray[np.bool_]
    size: NDArray[np.intp]


def empty_factor(capacity: int) -> Factor:
    members, is_member = np.zeros(capacity, np.intp), np.zeros(capacity, np.bool_)
    return Factor(np.empty((capacity, capacity)), members, is_member, np.zeros(1, np.intp))


@vector_sums
def add_multiple(total: Floats, factor: float, part: Floats, count: int) -> None:
    for i in range(count):
        total[i] += factor * part[i]


@subroutine
def solve_lower(factor: Factor, vector: Floats) -> None:
    """vector = L⁻¹·vector"""
    for i in range(factor.size[0]):
        row = factor.lower[factor.members[i]]
        vector[i] = (vector[i] - dot(row[:i], vector)) / row[i]


@subroutine
def solve_upper(factor: Factor, vector: Floats) -> None:
    """vector = L⁻ᵀ·vector"""
    for i in range(factor.size[0] - 1, -1, -1):
        row = factor.lower[factor.members[i]]
        vector[i] /= row[i]
        add_multiple(vector, -vector[i], row, i)


@subroutine
def append(factor: Factor, H: Floats, j: int, ridge: float) -> None:
    """Make coordinate j the last member. Its diagonal entry is H[j, j] + ridge."""
    size, row, diagonal = factor.size[0], factor.lower[j], H[j, j] + ridge
    for i in range(size):
        row[i] = H[j, factor.members[i]]
    solve_lower(factor, row)
    row[size] = np.sqrt(max(diagonal - dot(row[:size], row), 0.0) + _LIFT * (size + 10) * diagonal)
    factor.members[size], factor.is_member[j] = j, True
    factor.size[0] = size + 1


@subroutine
def remove(factor: Factor, place: int, cosines: Floats, sines: Floats) -> None:
    """Remove the member at `place`. Rotations clear the extra entry of each later row."""
    members, size = factor.members, factor.size[0] - 1
    factor.is_member[members[place]] = False
    factor.size[0] = size
    for i in range(place, size):
        members[i] = members[i + 1]
        row = factor.lower[members[i]]
        carried = _rotate(row[place : i + 1], cosines, sines)
        length = np.sqrt(carried * carried + row[i + 1] * row[i + 1])
        cosines[i - place], sines[i - place] = carried / length, row[i + 1] / length
        row[i] = length


@inline
def _rotate(row: Floats, cosines: Floats, sines: Floats) -> float:
    """Rotate entries 0 and 1, then 1 and 2, and so on. Return the last entry."""
    carried = row[0]
    for k in range(len(row) - 1):
        following = row[k + 1]
        row[k] = cosines[k] * carried + sines[k] * following
        carried = cosines[k] * following - sines[k] * carried
    return float(carried)
