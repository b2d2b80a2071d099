"""Newton's method with an L1 penalty or positive coefficients, on a working set of columns.

Each step minimises the loss's quadratic model plus the exact penalty (Lee, Sun and Saunders, 2014).
Most coefficients stay 0, so only the columns that could leave 0 are copied and worked on.
"""

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.optimize.cholesky_updates import empty_factor
from plainfit.optimize.column_coordinates import by_column, descend_columns
from plainfit.optimize.coordinates import Coordinates, descend_coordinates
from plainfit.optimize.hessian import hessian, passes_for_hessian
from plainfit.optimize.newton import Limits, newton
from plainfit.optimize.objective import Objective, Point, Solution
from plainfit.optimize.steps import MAX_FACTORED

FIRST_COLUMNS = 128
SWEEP_SHARE = 1e-6  # A sweep may gain as little as this share of what is left to gain.
_ALWAYS_FORMED, _MAX_PASSES_A_HESSIAN = 400, 40


def proximal_newton(objective: Objective, point: Point, limits: Limits) -> Solution:
    n_columns, n_iter, is_tight = objective.design.rows.n_columns, 0, False
    if n_columns <= 2 * FIRST_COLUMNS:
        return _on_every_column(objective, point, limits)
    columns = np.empty(0, np.intp)
    while n_iter < limits.max_iter:
        in_use = point.theta[:, :-1].any(axis=0)
        pulls = excess_pulls(point.gradient[:, :-1], objective.penalty.l1, objective.positive)
        pulls = np.where(in_use, np.inf, pulls.max(axis=0))
        outside = int(np.count_nonzero(np.delete(pulls, columns) > 0))
        if (is_tight and not outside) or point.value <= limits.floor:
            return Solution(point.theta, n_iter, True)
        is_tight = n_iter > 0 and outside <= 0.02 * len(columns)
        size = max(FIRST_COLUMNS, 2 * int(in_use.sum()), len(columns) + min(outside, 16))
        columns = strongest(pulls, min(size, int(np.sum(pulls > -objective.penalty.l1 / 5))))
        narrow = objective._replace(design=objective.design.on_columns(columns))
        kept = np.append(columns, n_columns)
        start = point._replace(
            theta=point.theta.take(kept, 1), gradient=point.gradient.take(kept, 1)
        )
        tol = limits.tol if is_tight else max(limits.tol, 1e-2)
        found = _on_every_column(narrow, start, limits._replace(tol=tol))
        theta = np.zeros_like(point.theta)
        theta[:, kept] = found.theta
        if is_tight and not found.converged:
            return found._replace(theta=theta)
        before, point, n_iter = point.value, objective.at(theta), n_iter + 1
        # What still pulls may be rounding, as with a copy of a column that is in use.
        had_all = np.count_nonzero(pulls > 0) <= len(columns)
        if is_tight and had_all and before - point.value <= 1e-3 * limits.enough(before):
            return Solution(theta, n_iter, True)
    return Solution(point.theta, n_iter, False)


def excess_pulls(gradient: Floats, l1: float, positive: bool) -> Floats:
    """How much harder the loss pulls a coefficient from 0 than the penalty holds it there."""
    return np.asarray((-gradient if positive else abs(gradient)) - l1)


def strongest(pulls: Floats, count: int) -> NDArray[np.intp]:
    """The indices of the `count` largest, and of one at least, in order."""
    count = min(max(count, 1), len(pulls))
    return np.sort(np.argpartition(-pulls, count - 1)[:count])


def _on_every_column(objective: Objective, point: Point, limits: Limits) -> Solution:
    return newton(objective, point, limits, ProximalSteps(objective, point.theta.shape))


class ProximalSteps:
    """Steps to the minimum of the loss's quadratic model plus the exact penalty."""

    is_exact, is_on_course = True, False

    def __init__(self, objective: Objective, shape: tuple[int, ...]) -> None:
        self.objective, design, size = objective, objective.design, shape[0] * shape[1]
        is_coef = np.tile(np.arange(shape[1]) < shape[1] - 1, shape[0])
        self.l1 = objective.penalty.l1 * is_coef
        self.lowest = np.where(is_coef & objective.positive, 0, -np.inf)
        cost = passes_for_hessian(design, shape[0], design.rows.n_rows)
        is_quick = size <= MAX_FACTORED and cost < _MAX_PASSES_A_HESSIAN
        self.columns = None if is_quick or size <= _ALWAYS_FORMED else by_column(design)

    def propose(self, point: Point, enough: float) -> tuple[Floats, float]:
        start = point.theta.ravel()
        at = Coordinates(start.copy(), point.gradient.flatten(), self.l1, self.lowest)
        if self.columns is None:
            H, factor = hessian(self.objective, point), empty_factor(len(start))
            descend_coordinates(H, 0.0, at, factor, SWEEP_SHARE * enough, 1000)
        else:
            descend_columns(self.objective, point, at, self.columns, 1e-3 * enough)
        step = (at.values - start).reshape(point.theta.shape)
        return step, float(self.l1 @ (abs(start) - abs(at.values)) - np.vdot(point.gradient, step))

    def learn(self, before: Point, after: Point, length: float) -> None:
        """Each step starts afresh."""
