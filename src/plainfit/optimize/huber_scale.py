"""Huber regression that finds the residuals' scale too (Owen, 2007).

It minimises Σ weight·(scale + 2·huber(residual) / scale) + penalty, where Huber's loss turns at
epsilon·scale. For one scale that is a smooth problem. Its minimum is convex in the scale, with the
slope Σ weight·(1 − min(|residual| / scale, epsilon)²), whose root a secant search finds.
"""

import numpy as np

from plainfit._data.blocks import Block
from plainfit._runtime.arrays import Floats
from plainfit.losses.formulas import Huber
from plainfit.optimize.design import block_scores
from plainfit.optimize.kinks import typical_deviation
from plainfit.optimize.minimise import solve_smooth, spread_rows
from plainfit.optimize.newton import Limits
from plainfit.optimize.objective import Objective, Solution

_MAX_LOG_STEP = np.log(8)
_MAX_ROUNDS = 100
_SCALE_SAMPLE = 4096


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
        if theta is None and design.rows.n_rows > 4 * design.rows.n_columns:
            theta = self._from_least_squares(objective)
        return self._search(objective, theta, limits)

    def _from_least_squares(self, objective: Objective) -> Floats:
        """One step with no row an outlier, and the scale that suits its residuals."""
        design, spread = objective.design, typical_deviation(objective)
        squared = Objective(design, Huber(-np.inf, np.inf), objective.penalty.times(spread / 2))
        theta = solve_smooth(squared, None, Limits(0.1, 1)).theta
        residuals = design.y - design.scores(theta)[:, 0]
        self.scale = max(_best_scale(residuals, design.weights, self.epsilon), 1e-3 * spread)
        return theta

    def _search(self, objective: Objective, theta: Floats | None, limits: Limits) -> Solution:
        design, spread = objective.design, typical_deviation(objective)
        total, y = design.weights.sum(), design.y
        lowest = np.log(2e-15 * max(spread, y.max(), -y.min()))
        here, low, high = max(np.log(self.scale or spread), lowest), -np.inf, np.inf
        before: tuple[float, float, float, Floats] | None = None
        n_iter, was_near = 0, False
        for _ in range(_MAX_ROUNDS):
            self.scale = scale = float(np.exp(here))
            loss = Huber(-self.epsilon * scale, self.epsilon * scale)
            smooth = Objective(design, loss, objective.penalty.times(scale / 2))
            found = solve_smooth(smooth, theta, limits)
            theta, n_iter = found.theta, n_iter + found.n_iter
            at_fit = design.uncentred(theta), loss, scale
            losses, squares, inside = design.rows.reduce(_residual_sums, *at_fit, cost=1)
            value = total * scale + 2 * losses / scale + objective.penalty.value(theta[:, :-1])
            slope = 1 - squares / total
            low, high = (low, here) if slope > 0 else (here, high)
            bend = 2 * inside / total  # If the coefficients stood still.
            if before is not None:
                bend = (slope - before[1]) / (here - before[0])
            step = np.clip(-slope / max(bend, 1e-12), -_MAX_LOG_STEP, _MAX_LOG_STEP)
            gap = total * scale * abs(slope * np.expm1(step))
            # Far outliers swell the value, so a scale that is still moving gets one more round.
            is_near = gap <= limits.tol * (value if was_near else min(value, 10 * total * scale))
            if is_near or high <= lowest or high - low < 1e-10:
                return Solution(theta, n_iter, found.converged)
            was_near = gap <= limits.tol * value
            goal = max(here + step if low < here + step < high else (low + high) / 2, lowest)
            last, before = before, (here, slope, scale, theta)
            if last is not None:  # The coefficients change almost linearly with the scale.
                theta = theta + (theta - last[3]) * ((np.exp(goal) - scale) / (scale - last[2]))
            here = goal
        assert theta is not None
        return Solution(theta, n_iter, False)


def _residual_sums(block: Block, uncentred: Floats, loss: Huber, scale: float) -> Floats:
    """Weighted sums of the loss, of min(|residual| / scale, epsilon)², and of that over inliers."""
    values, slopes, curvatures = loss.derivatives(block.y, block_scores(block, uncentred)[:, 0])
    squares = block.weights * np.square(slopes / scale)
    return np.array([block.weights @ values, squares.sum(), squares @ curvatures])


def _best_scale(residuals: Floats, weights: Floats, epsilon: float) -> float:
    """Where the slope in the scale is 0, to the nearest residual among a few thousand."""
    some = slice(None, None, len(residuals) // _SCALE_SAMPLE + 1)
    order = np.argsort(abs(residuals[some]))
    squares, shares = residuals[some][order] ** 2, weights[some][order] / weights[some].sum()
    # The mean of min(|residual| / scale, epsilon)², if each row in turn were the last inlier.
    means = epsilon**2 * (np.cumsum(shares * squares) / (squares + 1e-300) + 1 - shares.cumsum())
    return float(np.sqrt(squares[max(int((means > 1).sum()) - 1, 0)]) / epsilon)
