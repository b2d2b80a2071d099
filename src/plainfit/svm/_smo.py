"""Sequential minimal optimisation of a small SVM dual whose kernel matrix is at hand.

With β = y·α, the dual is: minimise ½ βᵀKβ − yᵀβ, where Σβ = 0 and low ≤ β ≤ high. Its residuals
are r = y − Kβ. A step raises one β and lowers another by as much, and the optimum is reached when
no β that can rise has a larger residual than one that can fall.

Fan, Chen and Lin, "Working set selection using second order information", 2005.
"""

from typing import NamedTuple

import numpy as np

from plainfit._distance.terms import Array
from plainfit._distance.tiles import FLOAT_LANES as LANES
from plainfit._runtime.intrinsics import choose
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.simd.across import lane_max, lane_min
from plainfit._runtime.simd.lanewise import fma, maximum, minimum, where
from plainfit._runtime.simd.vector import Vector, load, splat, store, to_float64

_LEAST_CURVATURE = 1e-12  # For equal rows, and for kernels that are not positive definite.


class Dual(NamedTuple):
    """One entry a row. For `take_steps`, the length is a multiple of LANES."""

    coefs: Array
    residuals: Array
    lows: Array
    highs: Array


@kernel
def take_steps(
    K: Array, diagonal: Array, positions: Array, dual: Dual, gap: float, limit: int
) -> int:
    """Step until the residuals are within `gap`, at most `limit` times. Return how many."""
    up, down, step = len(K) - 1, len(K) - 1, 0.0
    for n_steps in range(limit + 1):
        up, spread = _apply_and_pick_riser(K, positions, dual, up, down, step)
        if not spread > gap or n_steps == limit:
            return n_steps
        down = _pick_faller(K, diagonal, positions, dual, up)
        curvature = max(diagonal[up] + diagonal[down] - 2 * K[up, down], _LEAST_CURVATURE)
        room_up, room_down = dual.highs[up] - dual.coefs[up], dual.coefs[down] - dual.lows[down]
        step = min((dual.residuals[up] - dual.residuals[down]) / curvature, room_up, room_down)
        dual.coefs[up] = dual.highs[up] if step == room_up else dual.coefs[up] + step
        dual.coefs[down] = dual.lows[down] if step == room_down else dual.coefs[down] - step
    return limit


@kernel
def survey(dual: Dual) -> tuple[float, float, float]:
    """The gap between the residuals, the largest of them in size, and the intercept.

    Rows strictly between their bounds lie on the margin. Without any, the intercept is midway.
    """
    highest, lowest, largest, on_margin, n_free = -np.inf, np.inf, 0.0, 0.0, 0
    for row in range(len(dual.coefs)):
        residual = dual.residuals[row]
        can_rise, can_fall = dual.coefs[row] < dual.highs[row], dual.coefs[row] > dual.lows[row]
        highest = max(highest, choose(can_rise, residual, -np.inf))
        lowest = min(lowest, choose(can_fall, residual, np.inf))
        largest = max(largest, abs(residual) if residual == residual else np.inf)
        on_margin += choose(can_rise & can_fall, residual, 0.0)
        n_free += can_rise & can_fall
    if n_free:
        return highest - lowest, largest, on_margin / n_free
    if highest == -np.inf or lowest == np.inf:  # No row of one class, or of either, has a cost.
        return 0.0, largest, lowest if lowest < np.inf else max(highest, 0.0)
    return highest - lowest, largest, (highest + lowest) / 2


@inline
def _kernel_values(K: Array, row: int, at: int) -> Vector:
    return to_float64(load(K, row * len(K) + at, LANES))


@inline
def _last_best(scores: Vector, places: Vector) -> int:
    return int(lane_max(where(scores == lane_max(scores), places, 0.0)))


@inline
def _apply_and_pick_riser(
    K: Array, positions: Array, dual: Dual, up: int, down: int, step: float
) -> tuple[int, float]:
    """Update the residuals for the last step. Return the riser with the largest, and the spread."""
    size = len(K)
    highest, lowest, places = splat(-np.inf, LANES), splat(np.inf, LANES), splat(0.0, LANES)
    for at in range(0, size, LANES):
        change = _kernel_values(K, down, at) - _kernel_values(K, up, at)
        residuals = fma(change, step, load(dual.residuals, at, LANES))
        store(dual.residuals, at, residuals)
        coefs = load(dual.coefs, at, LANES)
        rising = where(coefs < load(dual.highs, at, LANES), residuals, -np.inf)
        places = where(rising >= highest, load(positions, at, LANES), places)
        highest = maximum(rising, highest)
        lowest = minimum(where(coefs > load(dual.lows, at, LANES), residuals, np.inf), lowest)
    return _last_best(highest, places), lane_max(highest) - lane_min(lowest)


@inline
def _pick_faller(K: Array, diagonal: Array, positions: Array, dual: Dual, up: int) -> int:
    """The partner with which a full step would lower the objective most."""
    size, best, places = len(K), splat(-1.0, LANES), splat(0.0, LANES)
    for at in range(0, size, LANES):
        slopes = dual.residuals[up] - load(dual.residuals, at, LANES)
        curvatures = diagonal[up] + load(diagonal, at, LANES) - 2 * _kernel_values(K, up, at)
        can_fall = (load(dual.coefs, at, LANES) > load(dual.lows, at, LANES)) & (slopes > 0)
        gains = where(can_fall, slopes * slopes / maximum(curvatures, _LEAST_CURVATURE), -1.0)
        places = where(gains >= best, load(positions, at, LANES), places)
        best = maximum(gains, best)
    return _last_best(best, places)
