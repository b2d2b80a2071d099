"""What one column adds to a sum over columns. `a` is a vector; `b` is a vector or a scalar.

Every term has a field, used or not, since Numba cannot call a method of an empty tuple.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.kernels import compiled_methods, inline
from plainfit._runtime.simd.across import lane_sum
from plainfit._runtime.simd.lanewise import fma, maximum
from plainfit._runtime.simd.partial import load_first
from plainfit._runtime.simd.products import absolute, add_pair_products, power
from plainfit._runtime.simd.vector import Vector, load, splat, to_float64

type Array = NDArray[Any]
type Term = Any  # One of the classes below.

# A difference of sums that is below this share of them has lost ten bits, and is measured afresh.
CANCELLED = 2.0**-10
# A factor larger than any that the order of a sum, a root or `pow` can bring about.
ROUNDING = 1 + 1e-9
UNDERFLOW = 1e-300  # Near 0, rounding is by an amount rather than a factor.
_LANES = 16


@compiled_methods
class SquaredGaps(NamedTuple):
    """(a − b)², rounded as a plain loop rounds it, so that ties fall alike on any processor."""

    p: float = 2.0

    def add_term(self, total: Vector, a: Vector, b: Vector) -> Vector:
        gap = a - b
        return total + gap * gap


@compiled_methods
class FusedSquaredGaps(NamedTuple):
    """(a − b)², in one instruction fewer."""

    p: float = 2.0

    def add_term(self, total: Vector, a: Vector, b: Vector) -> Vector:
        gap = a - b
        return fma(gap, gap, total)


@compiled_methods
class AbsoluteGaps(NamedTuple):
    p: float = 1.0

    def add_term(self, total: Vector, a: Vector, b: Vector) -> Vector:
        return total + absolute(a - b)


@compiled_methods
class LargestGap(NamedTuple):
    p: float = np.inf

    def add_term(self, total: Vector, a: Vector, b: Vector) -> Vector:
        return maximum(total, absolute(a - b))


@compiled_methods
class PoweredGaps(NamedTuple):
    p: float

    def add_term(self, total: Vector, a: Vector, b: Vector) -> Vector:
        return total + power(absolute(a - b), self.p)


@compiled_methods
class WholePoweredGaps(NamedTuple):
    """A few multiplications are many times quicker than `power`."""

    p: int

    def add_term(self, total: Vector, a: Vector, b: Vector) -> Vector:
        product = gap = absolute(a - b)
        for _ in range(self.p - 1):
            product = product * gap
        return total + product


@compiled_methods
class PlainProducts(NamedTuple):
    columns_at_once: int = 1

    def add_term(self, total: Vector, a: Vector, b: Vector) -> Vector:
        return fma(a, b, total)


@compiled_methods
class PairedProducts(NamedTuple):
    """Products of two int16 columns at once."""

    columns_at_once: int = 2

    def add_term(self, total: Vector, a: Vector, b: Vector) -> Vector:
        return add_pair_products(a, b, total)


@inline
def squared_distance(A: Array, i: int, B: Array, j: int) -> float:
    """‖A[i] − B[j]‖², to the same bits as `SquaredGaps` gives."""
    total = 0.0
    for column in range(A.shape[1]):
        gap = np.float64(A[i, column]) - np.float64(B[j, column])
        total += gap * gap
    return total


@inline
def quick_squared_distance(A: Array, i: Any, B: Array, j: Any) -> float:
    """As `squared_distance`, but summed in another order, so that the last bits may differ."""
    width, total = A.shape[1], splat(0.0, _LANES)
    a, b, n_left = np.intp(i) * width, np.intp(j) * width, width
    while n_left > _LANES:
        gap = to_float64(load(A, a, _LANES)) - to_float64(load(B, b, _LANES))
        total, a, b, n_left = fma(gap, gap, total), a + _LANES, b + _LANES, n_left - _LANES
    gap = to_float64(load_first(A, a, n_left, _LANES)) - to_float64(
        load_first(B, b, n_left, _LANES)
    )
    return lane_sum(fma(gap, gap, total))


@inline
def squared_chord(product: float, A: Array, i: int, B: Array, j: int) -> float:
    """2 − 2 cos θ, from the product of two unit rows: exactly 2 at a right angle, and 0 at none."""
    chord = 2 - 2 * product
    return min(chord, 4.0) if chord > CANCELLED else quick_squared_distance(A, i, B, j)
