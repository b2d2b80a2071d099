"""Coordinate descent on the dual of a linear SVM, for sparse rows (Hsieh et al., 2008).

With more columns than rows, as with text, it needs a few cheap sweeps where Newton's method needs
many. The free intercept is the multiplier of Σ dual·y = 0, and is updated along with the duals.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.compressed import Compressed, compressed
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import kernel
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.random import RandomStream, random_stream
from plainfit.losses.formulas import SquaredHinge
from plainfit.optimize.kinks import solve_hinge
from plainfit.optimize.minimise import solve_smooth
from plainfit.optimize.newton import Limits
from plainfit.optimize.objective import Objective, Solution
from plainfit.optimize.stochastic_kernel import shuffle

_SWEEPS_A_CHECK = 6
_MAX_CHECKS = {True: 10, False: 150}  # By whether the loss is squared, which Newton's method suits.
_MIN_COLUMNS = 512


class _Duals(NamedTuple):
    """For each row: its dual, the dual's upper bound, what the squared hinge adds to its curvature,
    and its whole curvature."""

    values: Floats
    highest: Floats
    softness: Floats
    curvatures: Floats


def solve_svm(objective: Objective, theta: Floats | None, limits: Limits) -> Solution:
    """Minimise a hinge or squared hinge loss: by the dual while that is quick, else by Newton."""
    rows, is_squared = objective.design.rows, isinstance(objective.loss, SquaredHinge)
    if rows.is_sparse and rows.n_columns > _MIN_COLUMNS and not objective.penalty.l1:
        found = _descend_dual(objective, limits, is_squared)
        if found.converged:
            return found
        theta = found.theta if np.isfinite(found.theta).all() else None
    return (solve_smooth if is_squared else solve_hinge)(objective, theta, limits)


def _descend_dual(objective: Objective, limits: Limits, is_squared: bool) -> Solution:
    design, X = objective.design, objective.design.rows.X
    y, costs = design.y, design.weights / objective.penalty.l2
    softness = is_squared / (2 * costs)
    with np.errstate(over="ignore", invalid="ignore"):
        lengths = X.power(2) @ np.ones(X.shape[1])
    theta, stream, rows = np.zeros((1, X.shape[1] + 1)), random_stream(0), np.arange(len(y))
    if not np.isfinite(lengths).all():
        return Solution(theta, 0, False)
    stiffness = design.ones * (0.1 * lengths.mean() or 1.0)
    highest = np.full(len(y), np.inf) if is_squared else costs
    duals = _Duals(np.zeros(len(y)), highest, softness, lengths + softness + stiffness)
    for n_iter in range(1, min(limits.max_iter, _MAX_CHECKS[is_squared]) + 1):
        balance = _sweep(
            compressed(X), y, duals, rows, stream, stiffness, y @ duals.values, theta[0]
        )
        scores, half_norm = design.scores(theta)[:, 0], theta[0, :-1] @ theta[0, :-1] / 2
        value = costs @ objective.loss.derivatives(y, scores)[0] + half_norm
        bound = duals.values @ (1 - softness * duals.values / 2) - half_norm
        limits.advance()
        if (
            value - bound + design.ones * abs(balance) * (1 + abs(theta[0, -1]))
            <= limits.tol * value
        ):
            return Solution(theta, n_iter, True)
        # Skip the rows that rest on a bound and are well clear of leaving it.
        slopes = y * scores - 1 + softness * duals.values
        inward = np.where(
            duals.values == 0, -slopes, np.where(duals.values == highest, slopes, abs(slopes))
        )
        rows = np.flatnonzero(inward >= -inward.max())
    return Solution(theta, limits.max_iter, False)


@kernel
def _sweep(
    X: Compressed,
    y: Floats,
    duals: _Duals,
    rows: NDArray[np.intp],
    stream: RandomStream,
    stiffness: float,
    balance: float,
    theta: Floats,
) -> float:
    """Sweep over `rows` a few times. `balance` is Σ dual·y, and the new one is returned."""
    for _ in range(_SWEEPS_A_CHECK):
        shuffle(rows, stream)
        for i in rows:
            score, old = theta[-1] + stiffness * balance, duals.values[i]
            for at in range(X.starts[i], X.starts[i + 1]):
                keep_loop_plain()
                score += X.values[at] * theta[X.places[at]]
            slope = y[i] * score - 1 + duals.softness[i] * old
            duals.values[i] = min(max(old - slope / duals.curvatures[i], 0.0), duals.highest[i])
            change = y[i] * (duals.values[i] - old)
            if change != 0:
                balance += change
                for at in range(X.starts[i], X.starts[i + 1]):
                    keep_loop_plain()
                    theta[X.places[at]] += change * X.values[at]
        theta[-1] += stiffness * balance
    return balance
