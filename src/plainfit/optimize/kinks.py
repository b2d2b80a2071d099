"""The hinge and the pinball loss, whose kinks Newton's method cannot see.

Each is the largest of multiplier·residual over a range of multipliers. The method of multipliers
(Rockafellar, 1976) solves a short series of problems with the kink rounded off into Huber's loss.
Shifting y by the last multipliers removes the bias of the rounding, so the optimum is exact.
From where the interior point method ends, one round is usually enough.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit.losses.formulas import Huber, HuberHinge, Loss
from plainfit.optimize.interior_point import Interior, interior_point
from plainfit.optimize.minimise import solve_smooth
from plainfit.optimize.newton import Limits
from plainfit.optimize.objective import Objective, Solution

_MAX_INTERIOR_COLUMNS = 512
_FEW_ROWS, _ROWS_A_COLUMN = 20_000, 2000
_FIRST_WIDTH = 1e-3  # After the interior point method, as a share of the spread.
_NARROWING = 0.2
_NARROWEST = 1e-9
_MAX_ROUNDS = 200


def solve_hinge(objective: Objective, theta: Floats | None, limits: Limits) -> Solution:
    """Minimise Σ weight·max(0, 1 − y·score) + penalty."""
    y = objective.design.y
    return _multipliers(
        objective, theta, limits, np.minimum(y, 0), np.maximum(y, 0), 1.0, HuberHinge
    )


def solve_pinball(
    quantile: float, objective: Objective, theta: Floats | None, limits: Limits
) -> Solution:
    """Minimise Σ weight·max(quantile·r, (quantile − 1)·r) + penalty, for residuals r."""

    def rounded(width: float) -> Loss:
        return Huber(width * (quantile - 1), width * quantile)

    spread = typical_deviation(objective)
    return _multipliers(objective, theta, limits, quantile - 1, quantile, spread, rounded)


def typical_deviation(objective: Objective) -> float:
    """The mean distance of y from the best constant, or 1 if there is none."""
    y, weights = objective.design.y, objective.design.weights
    deviations = y - y[0] * objective.design.ones
    deviations -= np.average(deviations, weights=weights) * objective.design.ones
    return float(np.average(abs(deviations), weights=weights)) or 1.0


def _come_near(
    objective: Objective, low: Any, high: Any, spread: float, limits: Limits
) -> Interior | None:
    """A start by the interior point method, if its Hessians are quick to factor."""
    design = objective.design
    n_rows, n_columns = design.rows.X.shape
    # Very tall data is smooth enough for the method of multipliers, which samples its Hessians.
    if n_columns >= _MAX_INTERIOR_COLUMNS or n_rows > max(_FEW_ROWS, _ROWS_A_COLUMN * n_columns):
        return None
    if not design.y.any():
        return None  # Zeros fit exactly, and a path through the interior would only approach them.
    theta = np.zeros((1, n_columns + 1))
    theta[0, -1] = np.average(design.y, weights=design.weights) * design.ones
    with np.errstate(all="ignore"):
        near = interior_point(objective, theta, low, high, spread, limits)
    is_finite = np.isfinite(near.theta).all() and np.isfinite(near.multipliers).all()
    return near if is_finite else None  # The method of multipliers will say what is wrong.


def _multipliers(
    objective: Objective,
    theta: Floats | None,
    limits: Limits,
    low: Any,
    high: Any,
    spread: float,
    rounded: Callable[[float], Loss],
) -> Solution:
    design, penalty = objective.design, objective.penalty
    y, weights = design.y, design.weights
    multipliers, width, n_iter, tol = np.zeros(len(y)), spread, 0, 1e-4
    noise = 1e-15 * (weights @ abs(y))
    if near := _come_near(objective, low, high, spread, limits._replace(floor=noise)):
        (theta, multipliers, n_iter), width, tol = near, _FIRST_WIDTH * spread, 1e-3 * limits.tol
    for _ in range(_MAX_ROUNDS):
        shifted = design.with_target(y + width * multipliers)
        smooth = Objective(shifted, rounded(width), penalty.times(width))
        found = solve_smooth(smooth, theta, limits._replace(tol=tol, floor=1e-3 * width * noise))
        theta, n_iter = found.theta, n_iter + found.n_iter
        residuals = y - design.scores(theta)[:, 0]
        multipliers = np.clip(multipliers + residuals / width, low, high)
        losses = np.maximum(low * residuals, high * residuals)
        value = weights @ losses + penalty.value(theta[:, :-1])
        gap = weights @ (losses - multipliers * residuals)  # To the dual, if `found` is exact.
        enough = max(limits.tol * value, noise)
        if gap <= enough and tol <= 1e-3 * limits.tol:
            return Solution(theta, n_iter, found.converged)
        tol = 1e-3 * limits.tol if gap <= 1e3 * enough else min(tol, 1e-3 * gap / value)
        if gap > enough:
            width = max(width * _NARROWING, _NARROWEST * min(spread, value / weights.sum()))
    assert theta is not None
    return Solution(theta, n_iter, False)
