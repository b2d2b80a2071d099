"""The hinge and the pinball loss, whose kinks Newton's method cannot see.

Each is the largest of multiplier·residual over a range of multipliers. The method of multipliers
(Rockafellar, 1976) solves a short series of problems with the kink rounded off into Huber's loss.
Shifting y by the last multipliers removes the bias of the rounding, so the optimum is exact.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit.losses.formulas import Huber, HuberHinge, Loss
from plainfit.optimize.minimise import solve_smooth
from plainfit.optimize.newton import Limits
from plainfit.optimize.objective import Objective, Solution

Floats = NDArray[np.float64]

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
