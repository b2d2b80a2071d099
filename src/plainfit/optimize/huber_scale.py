"""Huber regression that finds the residuals' scale too (Owen, 2007).

It minimises Σ weight·(scale + 2·huber(residual) / scale) + penalty, where Huber's loss turns at
epsilon·scale. For one scale that is a smooth problem. Its minimum is convex in the scale, with the
slope Σ weight·(1 − min(|residual| / scale, epsilon)²), whose root a secant search finds.
"""

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit.losses.formulas import Huber
from plainfit.optimize.kinks import typical_deviation
from plainfit.optimize.minimise import solve_smooth, spread_rows
from plainfit.optimize.newton import Limits
from plainfit.optimize.objective import Objective, Solution

_MAX_LOG_STEP = np.log(8)
_MAX_ROUNDS = 100


class ScaleSearch:
    """A `Method` for `minimise` that leaves the scale that it found in `scale`."""

    def __init__(self, epsilon: float, scale: float = 0.0) -> None:
        """Start from `scale`, or from the spread of y if it is 0."""
        self.epsilon, self.scale = epsilon, scale

    def __call__(self, objective: Objective, theta: Floats | None, limits: Limits) -> Solution:
        design = objective.design
        n_sample = max(4000, 60 * (design.rows.n_columns + 1))
        if theta is None and design.rows.n_rows >= 8 * n_sample:
            sample = design.sample(spread_rows(design.rows.n_rows, n_sample))
            if np.isfinite(sample.rows.X.sum()):
                theta = self(objective._replace(design=sample), None, Limits(1e-4, 20)).theta
        return self._search(objective, theta, limits)

    def _search(self, objective: Objective, theta: Floats | None, limits: Limits) -> Solution:
        design, spread = objective.design, typical_deviation(objective)
        total, y = design.weights.sum(), design.y
        lowest = np.log(2e-15 * max(spread, abs(y).max()))
        here, low, high = max(np.log(self.scale or spread), lowest), -np.inf, np.inf
        before: tuple[float, float, float, Floats] | None = None
        n_iter = 0
        for _ in range(_MAX_ROUNDS):
            self.scale = scale = float(np.exp(here))
            loss = Huber(-self.epsilon * scale, self.epsilon * scale)
            smooth = Objective(design, loss, objective.penalty.times(scale / 2))
            found = solve_smooth(smooth, theta, limits)
            theta, n_iter = found.theta, n_iter + found.n_iter
            values, slopes, curvatures = loss.derivatives(y, design.scores(theta)[:, 0])
            value = total * scale + 2 * (design.weights @ values) / scale
            value += objective.penalty.value(theta[:, :-1])
            squares = design.weights * np.square(slopes / scale)
            slope = 1 - squares.sum() / total
            low, high = (low, here) if slope > 0 else (here, high)
            bend = 2 * (squares @ curvatures) / total  # If the coefficients stood still.
            if before is not None:
                bend = (slope - before[1]) / (here - before[0])
            step = np.clip(-slope / max(bend, 1e-12), -_MAX_LOG_STEP, _MAX_LOG_STEP)
            gap = total * scale * abs(slope * np.expm1(step))
            if gap <= limits.tol * value or high <= lowest or high - low < 1e-10:
                return Solution(theta, n_iter, found.converged)
            goal = max(here + step if low < here + step < high else (low + high) / 2, lowest)
            last, before = before, (here, slope, scale, theta)
            if last is not None:  # The coefficients change almost linearly with the scale.
                theta = theta + (theta - last[3]) * ((np.exp(goal) - scale) / (scale - last[2]))
            here = goal
        assert theta is not None
        return Solution(theta, n_iter, False)
