"""The loss and its gradient over a block of rows, reading each row from memory once."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from plainfit._data.compressed import Compressed
from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import prefetch
from plainfit._runtime.kernels import compiled_methods, inline, kernel, vector_sums
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.simd.across import lane_max, lane_sum
from plainfit._runtime.simd.lanewise import fma, maximum
from plainfit._runtime.simd.partial import load_first
from plainfit._runtime.simd.vector import load, splat, store, to_float64
from plainfit.losses.formulas import Loss
from plainfit.optimize.sparse_rows import add_row, row_dot

TILE_ROWS = 32  # Few enough to stay in the cache between being scored and being added up.
LANES = 8
SPARE = LANES + TILE_ROWS  # After a gradient: room for a whole last vector, and for a tile.


@compiled_methods
class DenseRows(NamedTuple):
    """Each method prefetches half of the next tile, so that memory is never idle."""

    X: NDArray[Any]

    def fill_dots(self, first: int, coef: Floats, dots: Floats) -> None:
        """dots = X[first:] @ coef, for as many rows as `dots` has."""
        X, width = self.X, len(coef)
        whole, ahead = (width - 1) // LANES * LANES, (first + TILE_ROWS) * width
        last = load_first(coef, whole, width - whole, LANES)
        for r in range(len(dots)):
            start = (first + r) * width
            even, odd = _cells(X, start + whole, width - whole) * last, splat(0.0, LANES)
            for j in range(0, whole, LANES):
                keep_loop_plain()
                prefetch(X, ahead + (r * width + j) // 2)
                even, odd = odd, fma(_cells(X, start + j, LANES), load(coef, j, LANES), even)
            dots[r] = lane_sum(even + odd)

    def add_rows(self, first: int, factors: Floats, total: Floats) -> None:
        """total += factors @ X[first:]. `total` has room for a whole last vector."""
        X, width = self.X, self.X.shape[1]
        ahead = (first + TILE_ROWS * 3 // 2) * width
        for j in range(0, width, LANES):
            even = odd = splat(0.0, LANES)
            for r in range(len(factors)):
                prefetch(X, ahead + (j * TILE_ROWS + r * LANES) // 2)
                cells = _cells(X, (first + r) * width + j, width - j)
                even, odd = odd, fma(cells, factors[r], even)
            store(total, j, load(total, j, LANES) + even + odd)


@inline
def _cells(X: NDArray[Any], start: int, count: int) -> Any:
    return to_float64(load_first(X, start, count, LANES))


@compiled_methods
class SparseRows(NamedTuple):
    X: Compressed

    def fill_dots(self, first: int, coef: Floats, dots: Floats) -> None:
        for r in range(len(dots)):
            dots[r] = row_dot(self.X, first + r, coef)

    def add_rows(self, first: int, factors: Floats, total: Floats) -> None:
        for r in range(len(factors)):
            if factors[r] != 0:
                add_row(self.X, first + r, factors[r], total)


@kernel
def add_loss_and_gradient(
    rows: DenseRows | SparseRows,
    y: Floats,
    weights: Floats,
    loss: Loss,
    theta: Floats,
    gradient: Floats,
    curvatures: Floats,
) -> tuple[float, float, float]:
    """Add the gradient of Σ weight·loss to `gradient`, and fill in each row's curvature.

    Return that sum, and the curvatures' total and largest.
    theta : (n_columns + 1,), with the intercept last; gradient : the same, and SPARE more.
    """
    value = slope = bend = 0.0
    for first in range(0, len(y), TILE_ROWS):
        tile = gradient[-TILE_ROWS:][: len(y) - first]
        rows.fill_dots(first, theta[:-1], tile)
        sums = _to_slopes(tile, theta[-1], y[first:], weights[first:], loss, curvatures[first:])
        rows.add_rows(first, tile, gradient)
        value, slope, bend = value + sums[0], slope + sums[1], bend + sums[2]
    gradient[len(theta) - 1] = slope
    return value, bend, _largest(curvatures)


@inline
def _largest(values: Floats) -> float:
    largest = splat(0.0, LANES)
    for at in range(0, len(values), LANES):
        keep_loop_plain()
        largest = maximum(load_first(values, at, len(values) - at, LANES), largest)
    return float(lane_max(largest))


@kernel
def fill_scores(
    rows: DenseRows | SparseRows, coef: Floats, intercept: float, scores: Floats
) -> None:
    """scores = coef @ X.T + intercept"""
    for first in range(0, scores.shape[1], TILE_ROWS):
        for c in range(len(coef)):
            tile = scores[c, first : first + TILE_ROWS]
            rows.fill_dots(first, coef[c], tile)
            for r in range(len(tile)):
                tile[r] += intercept


@vector_sums
def _to_slopes(
    dots: Floats, intercept: float, y: Floats, weights: Floats, loss: Loss, curvatures: Floats
) -> tuple[float, float, float]:
    total_value = total_slope = total_curvature = 0.0
    for r in range(len(dots)):
        value, slope, curvature = loss.derivatives(y[r], dots[r] + intercept)
        weight = weights[r]
        dots[r], curvatures[r] = weight * slope, weight * curvature
        total_value += weight * value
        total_slope += weight * slope
        total_curvature += weight * curvature
    return total_value, total_slope, total_curvature
