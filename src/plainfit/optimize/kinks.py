"""The hinge and the pinball loss, whose kinks Newton's method cannot see.

Each is the largest of multiplier·residual over a range of multipliers. The method of multipliers
(Rockafellar, 1976) solves a short series of problems with the kink rounded off into Huber's loss.
Shifting y by the last multipliers removes the bias of the rounding, so the optimum is exact.
From where the interior point method ends one round is usually enough, and with L2 often none.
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
    design = objective.design
    total, mean = design.average
    deviations = design.summed(lambda y, weights: weights @ abs(y - mean * design.ones))
    return float(deviations / total) or 1.0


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
    theta[0, -1] = design.average.mean * design.ones
    with np.errstate(all="ignore"):
        near = interior_point(objective, theta, low, high, spread, limits)
    is_finite = np.isfinite(near.theta).all() and np.isfinite(near.multipliers).all()
    return near if is_finite else None  # The method of multipliers will say what is wrong.


def _value_and_gap(
    objective: Objective, theta: Floats, residuals: Floats, multipliers: Floats, low: Any, high: Any
) -> tuple[float, float]:
    """The objective, and its gap to the dual if the multipliers balance the penalty exactly."""
    weights, losses = objective.design.weights, np.maximum(low * residuals, high * residuals)
    value = weights @ losses + objective.penalty.value(theta[:, :-1])
    return float(value), float(weights @ (losses - multipliers * residuals))


def _is_proven(objective: Objective, near: Interior, low: Any, high: Any, tol: float) -> bool:
    """Under L2, what the multipliers leave unbalanced adds a known amount to the gap."""
    design, l2, (theta, multipliers, _) = objective.design, objective.penalty.l2, near
    residuals = design.y - design.scores(theta)[:, 0]
    value, gap = _value_and_gap(objective, theta, residuals, multipliers, low, high)
    pulls = design.pulls((design.weights * multipliers)[:, None])[0]
    left = pulls[:-1] - l2 * theta[0, :-1]
    gap += left @ left / (2 * l2) + abs(pulls[-1]) * (1 + abs(theta[0, -1]))
    return bool(gap <= 0.01 * tol * value)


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
    can_prove = penalty.l2 > 0 and not penalty.l1
    inner = limits._replace(
        tol=max(1e-3 * limits.tol, 1e-14) if can_prove else limits.tol, floor=noise
    )
    if near := _come_near(objective, low, high, spread, inner):
        if can_prove and _is_proven(objective, near, low, high, limits.tol):
            return Solution(near.theta, near.n_iter, True)
        (theta, multipliers, n_iter), width, tol = near, _FIRST_WIDTH * spread, 1e-3 * limits.tol
    for _ in range(_MAX_ROUNDS):
        shifted = design.with_target(y + width * multipliers)
        smooth = Objective(shifted, rounded(width), penalty.times(width))
        found = solve_smooth(smooth, theta, limits._replace(tol=tol, floor=1e-3 * width * noise))
        theta, n_iter = found.theta, n_iter + found.n_iter
        residuals = y - design.scores(theta)[:, 0]
        multipliers = np.clip(multipliers + residuals / width, low, high)
        value, gap = _value_and_gap(objective, theta, residuals, multipliers, low, high)
        enough = max(limits.tol * value, noise)
        if gap <= enough and tol <= 1e-3 * limits.tol:
            return Solution(theta, n_iter, found.converged)
        tol = 1e-3 * limits.tol if gap <= 1e3 * enough else min(tol, 1e-3 * gap / value)
        if gap > enough:
            width = max(width * _NARROWING, _NARROWEST * min(spread, value / weights.sum()))
    assert theta is not None
    return Solution(theta, n_iter, False)
