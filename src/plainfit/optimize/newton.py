"""Newton's method: step to the minimum of a quadratic model until that promises too little."""

import math
from functools import singledispatch
from typing import NamedTuple, Protocol

import numpy as np

from plainfit._data.moments import require_finite
from plainfit._data.vectors import summed
from plainfit._runtime.arrays import Floats
from plainfit._runtime.progress import Advance, no_progress
from plainfit.optimize.line_search import lowest_along
from plainfit.optimize.objective import Objective, Point, Solution

_ENOUGH_OF_THE_GAIN = 1e-3
_SAME_CURVATURE, _MAX_DOUBTS = 2e-4, 3
_ROUNDING = 1e-7  # A gain below this share of the objective may be lost in the scores' rounding.


class Limits(NamedTuple):
    """Stop when a step promises less than `tol` times the objective, or less than `floor`.

    With `is_rough` the first such promise is believed, since the result is only another's start.
    """

    tol: float
    max_iter: int
    advance: Advance = no_progress
    floor: float = 0.0
    is_rough: bool = False

    def enough(self, value: float) -> float:
        return max(self.tol * value, self.floor)

    def quiet(self) -> "Limits":
        """For a solver whose iterations are not what the progress bar counts."""
        return self._replace(advance=no_progress)


def first_point(objective: Objective, theta: Floats) -> Point:
    """The objective at the start. NaN or infinity in X shows here, so X needs no other check."""
    point = objective.at(theta)
    if not math.isfinite(point.value) and theta.any():
        point = objective.at(np.zeros_like(theta))
    require_finite(point.value + point.gradient, objective.design.rows.X)
    return point


class Steps(Protocol):
    """A way to find steps.

    is_exact : whether the last step came from the true Hessian.
    is_on_course : whether it is so sure to help that checking it is not worth a pass.
    """

    is_exact: bool
    is_on_course: bool

    def propose(self, point: Point, enough: float) -> tuple[Floats, float]:
        """A step, and the gain that it promises: near the optimum, the gap to it."""

    def learn(self, before: Point, after: Point, length: float) -> None:
        """Hear what share of the step was taken."""


def newton(objective: Objective, point: Point, limits: Limits, steps: Steps) -> Solution:
    doubts = 0
    for n_iter in range(1, limits.max_iter + 1):
        enough = limits.enough(point.value)
        step, gain = steps.propose(point, enough)
        limits.advance()
        if gain <= enough and steps.is_on_course:
            return Solution(point.theta + step, n_iter, True)
        after = objective.at(point.theta + step)
        doubts = doubts + 1 if gain <= enough else 0
        if doubts > (0 if limits.is_rough else _MAX_DOUBTS) or (
            doubts and _bends_alike(objective, point, after)
        ):
            is_better = after.value <= point.value + 1e-3 * enough
            return Solution((after if is_better else point).theta, n_iter, True)
        length = 1.0
        if not after.value <= point.value - _ENOUGH_OF_THE_GAIN * gain:
            length = lowest_along(objective, point.theta, step)
            after = after if length == 1 else objective.at(point.theta + length * step)
        if after.value < point.value:
            steps.learn(point, after, length)
            point = after
        elif steps.is_exact:
            is_rounding = gain <= max(_ROUNDING * point.value, 1e6 * limits.floor)
            return Solution(point.theta, n_iter, is_rounding)
        else:
            steps.learn(point, point, 0.0)
    return Solution(point.theta, limits.max_iter, False)


def _bends_alike(objective: Objective, before: Point, after: Point) -> bool:
    """A small promise proves nothing if the step took rows across a kink in their loss."""
    return curvature_change(objective, before, after) <= _SAME_CURVATURE * before.total_curvature


@singledispatch
def curvature_change(objective: Objective, before: Point, after: Point) -> float:
    n_jobs = objective.design.rows.n_jobs
    return float(summed(total_change, before.curvatures, after.curvatures, n_jobs=n_jobs))


def total_change(before: Floats, after: Floats) -> float:
    change = after - before
    return float(np.abs(change, out=change).sum())
