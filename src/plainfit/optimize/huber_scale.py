"""Huber regression that finds the residuals' scale too (Owen, 2007).

It minimises Σ weight·(scale + 2·huber(residual) / scale) + penalty, where Huber's loss turns at
epsilon·scale. For one scale that is a smooth problem. Its minimum is convex in the scale, with the
slope Σ weight·(1 − min(|residual| / scale, epsilon)²), whose root a secant search finds.

While the scale is far from that root, each problem is solved only roughly, and outliers keep much
of the curvature that reweighted least squares would give them. Without it, a rare column whose rows
are all outliers would take a huge step.
"""

import math
from typing import NamedTuple

import numpy as np

from plainfit._data.blocks import Block
from plainfit._data.vectors import extremes
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import kernel, vector_sums
from plainfit.losses.formulas import TRACE, Huber
from plainfit.optimize.kinks import typical_deviation
from plainfit.optimize.minimise import solve_smooth, spread_rows
from plainfit.optimize.newton import Limits
from plainfit.optimize.objective import Objective, Solution
from plainfit.optimize.scores import block_scores, pass_cost

_MAX_LOG_STEP = math.log(8)
_MAX_ROUNDS = 100
_SCALE_SAMPLE = 4096
_ROUGHNESS = 0.01  # A round's tolerance, as a share of the distance that is left.
_ROUGH_SCALE = 1e-3  # As a share of y's spread.
_FROM_LEAST_SQUARES = 0.01  # The distance that it usually leaves.


class _Round(NamedTuple):
    """The best fit for one scale, the objective there, and its derivatives in the scale.

    slope : for each unit of weight. bend : that slope's rise with log(scale), at fixed `theta`.
    """

    log_scale: float
    theta: Floats
    value: float
    slope: float
    bend: float


class ScaleSearch:
    """A `Method` for `minimise` that leaves the scale that it found in `scale`."""

    def __init__(self, epsilon: float, scale: float = 0.0) -> None:
        """Start from `scale`, or from the spread of y if it is 0."""
        self.epsilon, self.scale = epsilon, scale

    def __call__(self, objective: Objective, theta: Floats | None, limits: Limits) -> Solution:
        design, spread = objective.design, typical_deviation(objective)
        n_sample = max(4000, 60 * (design.rows.n_columns + 1))
        if theta is None and design.rows.n_rows >= 8 * n_sample:
            sample = design.sample(spread_rows(design.rows.n_rows, n_sample))
            if np.isfinite(sample.rows.X.sum()):
                theta = self(objective._replace(design=sample), None, Limits(1e-4, 20)).theta
        distance = 1.0 if theta is None else 0.0
        if theta is None and design.rows.n_rows > 4 * design.rows.n_columns:
            theta, distance = self._from_least_squares(objective, spread), _FROM_LEAST_SQUARES
        return self._search(objective, theta, limits, spread, distance)

    def _from_least_squares(self, objective: Objective, spread: float) -> Floats:
        """One step with no row an outlier, and the scale that suits its residuals."""
        design = objective.design
        squared = Objective(design, Huber(-np.inf, np.inf), objective.penalty.times(spread / 2))
        theta = solve_smooth(squared, None, Limits(0.1, 1, is_rough=True)).theta
        residuals = design.y - design.scores(theta)[:, 0]
        self.scale = max(_best_scale(residuals, design.weights, self.epsilon), 1e-3 * spread)
        return theta

    def _search(
        self,
        objective: Objective,
        theta: Floats | None,
        limits: Limits,
        spread: float,
        distance: float,
    ) -> Solution:
        """`distance` is about how far the objective is above its minimum, relatively."""
        design, total = objective.design, objective.design.average.weight
        lowest = math.log(2e-15 * max(spread, *map(abs, extremes(design.y, design.rows.n_jobs))))
        here, low, high = max(math.log(self.scale or spread), lowest), -math.inf, math.inf
        # Rough steps on scaled columns stray from the rows' span. Only the penalty leads back, and
        # it fades with the scale, so exact rounds must begin while it can still be felt.
        faint = max(math.log(_ROUGH_SCALE * spread), lowest)
        rough_from = lowest if design.is_wide_and_even else faint
        before: _Round | None = None
        n_iter, was_near, is_bracketed = 0, False, True
        for _ in range(_MAX_ROUNDS):
            self.scale = scale = math.exp(here)
            tol = max(limits.tol, _ROUGHNESS * distance)
            is_rough = tol > limits.tol
            trace = max(TRACE, math.sqrt(distance) * is_rough)
            loss = Huber(-self.epsilon * scale, self.epsilon * scale, trace)
            smooth = Objective(design, loss, objective.penalty.times(scale / 2))
            found = solve_smooth(smooth, theta, limits._replace(tol=tol, is_rough=is_rough))
            now, n_iter = _measure(objective, found.theta, loss, here), max(n_iter, found.n_iter)

            step = _secant_step(now, before)
            gap = total * scale * abs(now.slope * math.expm1(step))
            if not is_rough:  # Only then is the slope's sign certain.
                low, high = (low, here) if now.slope > 0 else (here, high)
                is_bracketed &= found.converged  # A fit cut short may have the wrong sign.
                # Far outliers swell the value, so a scale that is still moving gets one more round.
                size = now.value if was_near else min(now.value, 10 * total * scale)
                if gap <= limits.tol * size:
                    return Solution(now.theta, n_iter, found.converged)
                if high <= lowest or high - low < 1e-10:
                    return Solution(now.theta, n_iter, is_bracketed)
                was_near = gap <= limits.tol * now.value
            here = max(here + step if low < here + step < high else (low + high) / 2, lowest)
            theta, before = _extrapolated(now, before, here), now
            # A rough fit understates the gap, so the distance falls no faster than Newton's would.
            distance = min(distance, max(gap / now.value, distance**2 / 10)) * (here > rough_from)
        assert theta is not None
        return Solution(theta, n_iter, False)


def _secant_step(now: _Round, before: _Round | None) -> float:
    """Toward the root of the slope, in log(scale)."""
    bend = now.bend
    if before is not None and before.log_scale != now.log_scale:
        secant = (now.slope - before.slope) / (now.log_scale - before.log_scale)
        bend = secant if secant >= 0 else bend  # Rough fits can hide that the slope rises.
    return min(max(-now.slope / max(bend, 1e-12), -_MAX_LOG_STEP), _MAX_LOG_STEP)


def _extrapolated(now: _Round, before: _Round | None, log_scale: float) -> Floats:
    """The coefficients change almost linearly with the scale."""
    if before is None or before.log_scale == now.log_scale:
        return now.theta
    ahead = -math.expm1(log_scale - now.log_scale) / math.expm1(before.log_scale - now.log_scale)
    return now.theta + ahead * (now.theta - before.theta)


def _measure(objective: Objective, theta: Floats, loss: Huber, log_scale: float) -> _Round:
    design, scale = objective.design, math.exp(log_scale)
    uncentred, total = design.uncentred(theta), design.average.weight

    def sums(block: Block) -> tuple[float, float, float]:
        scores = block_scores(block, uncentred)[:, 0]
        return _residual_sums(block.y, scores, block.weights, loss, scale)

    losses, inside, outside = design.rows.reduce(sums, cost=pass_cost(design.rows))
    value = total * scale + 2 * losses / scale + objective.penalty.value(theta[:, :-1])
    slope = 1 - (inside + outside) / total
    return _Round(log_scale, theta, value, slope, 2 * inside / total)


@kernel
def _residual_sums(
    y: Floats, scores: Floats, weights: Floats, loss: Huber, scale: float
) -> tuple[float, float, float]:
    """Weighted sums: the loss, and min(|residual| / scale, epsilon)² of inliers and of outliers."""
    return _add_residuals(y, scores, weights, loss, 1 / scale)


@vector_sums
def _add_residuals(
    y: Floats, scores: Floats, weights: Floats, loss: Huber, inverse_scale: float
) -> tuple[float, float, float]:
    losses = inside = outside = 0.0
    for i in range(len(y)):
        value, slope, _ = loss.derivatives(y[i], scores[i])
        square, is_outlier = weights[i] * (slope * inverse_scale) ** 2, abs(slope) >= loss.high
        losses += weights[i] * value
        inside += square * (not is_outlier)
        outside += square * is_outlier
    return losses, inside, outside


def _best_scale(residuals: Floats, weights: Floats, epsilon: float) -> float:
    """Where the slope in the scale is 0, to the nearest residual among a few thousand."""
    some = slice(None, None, len(residuals) // _SCALE_SAMPLE + 1)
    order = np.argsort(abs(residuals[some]))
    squares, shares = residuals[some][order] ** 2, weights[some][order] / weights[some].sum()
    # The mean of min(|residual| / scale, epsilon)², if each row in turn were the last inlier.
    means = epsilon**2 * (np.cumsum(shares * squares) / (squares + 1e-300) + 1 - shares.cumsum())
    return float(np.sqrt(squares[max(int((means > 1).sum()) - 1, 0)]) / epsilon)
