"""The solvers' passes, on Dask's partitions.

An objective is a sum over rows, and so are its derivatives. Each partition poses the objective of
its own rows in memory, and the results add up. The first partition also counts the penalty.
"""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._dask.inputs import class_totals
from plainfit._dask.partitions import Partitions, weights_in
from plainfit._dask.tasks import combined, computed, later
from plainfit._data.blocks import Block
from plainfit._data.finite import check_finite
from plainfit._data.moments import rough_centre
from plainfit._runtime.arrays import Floats
from plainfit.losses.formulas import CrossEntropy, Logistic, Loss
from plainfit.optimize.column_coordinates import by_column
from plainfit.optimize.design import Average, Design
from plainfit.optimize.hessian import class_hessians, curvature_sums, hessian
from plainfit.optimize.line_search import loss_slope
from plainfit.optimize.minimise import SIGNS, Fit, Model, condensed, constant_value, solve_smooth
from plainfit.optimize.newton import Limits, curvature_change, total_change
from plainfit.optimize.objective import Objective, Point, Sums
from plainfit.optimize.steps import MAX_FACTORED
from plainfit.penalties import Penalty

_FIRST_LOOK = 1000  # Rows.


def minimise_on_partitions(
    rows: Partitions,
    fit_intercept: bool,
    loss: Loss,
    penalty: Penalty,
    limits: Limits,
    start: Model | None,
    positive: bool = False,
) -> Fit:
    """As `minimise`. For classes, the rows' y is each one's index."""
    size = getattr(loss, "n_classes", 1) * (rows.n_columns + 1)
    if penalty.l1 and size > MAX_FACTORED:
        raise ValueError(
            f"On Dask's partitions an L1 penalty takes at most {MAX_FACTORED:,} coefficients, but "
            f"this model has {size:,}. Use l1_ratio=0, or fewer columns."
        )
    design: Any = PartitionedDesign(rows, fit_intercept, loss)
    theta = None if start is None else design.of_few.to_theta(*start)
    objective = PartitionedObjective(design, loss, penalty, positive)
    theta, n_iter, converged = solve_smooth(objective, theta, limits)
    coef, intercept = design.of_few.to_model(theta)
    return Fit(coef, intercept - objective.is_softmax * intercept.mean(), n_iter, converged)


class _Layout(NamedTuple):
    """What turns any rows into a `Design` in the same coordinates."""

    fit_intercept: bool
    origin: Floats
    columns: NDArray[np.intp] | None = None

    def design(self, block: Block, n_jobs: int | None = 1) -> Design:
        design = Design(
            block.X, block.y, weights_in(block), self.fit_intercept, n_jobs, origin=self.origin
        )
        return design if self.columns is None else design.on_columns(self.columns)


class PartitionedDesign:
    """Stands for a `Design`. Its `y` and `weights` are a few values with the same totals."""

    is_wide_and_even = False

    def __init__(self, rows: Partitions, fit_intercept: bool, loss: Loss) -> None:
        self.rows, self.ones = rows, float(fit_intercept)
        self._few: Block | None = None
        if isinstance(loss, CrossEntropy | Logistic):
            self.weights = rows.without_X().total(class_totals, getattr(loss, "n_classes", 2))
            self.y = SIGNS if isinstance(loss, Logistic) else np.arange(float(len(self.weights)))
            self.rows = rows.with_y(self.y.take)  # Once, and not in every pass.
        else:
            self.weights = np.array([part.weight for part in rows.parts], np.float64)
            self.y = np.array(rows.without_X().each(_mean_of_y))
        weight = float(self.weights.sum())
        self.average = Average(weight, float(self.weights @ self.y) / weight)

    @cached_property
    def layout(self) -> _Layout:
        self._few = few = self._few or self.rows.spread(_FIRST_LOOK)
        return _Layout(bool(self.ones), rough_centre(few.X, few.weights) * self.ones)

    @cached_property
    def of_few(self) -> Design:
        """A few rows in memory. They share the coordinates of all."""
        layout = self.layout
        assert self._few is not None
        return layout.design(self._few)

    @property
    def rare_columns(self) -> NDArray[np.bool_]:
        return self.of_few.rare_columns

    def sample(self, indices: NDArray[np.intp]) -> Design:
        """Some of the rows, in memory, weighted to stand for all."""
        block = self.rows.take(indices)
        self._few = self._few or block  # This spares `layout` a pass.
        weights = weights_in(block)
        weights = weights * (self.rows.total_weight / weights.sum())
        return self.layout.design(block._replace(weights=weights), n_jobs=None)

    def on_columns(self, columns: NDArray[np.intp]) -> "PartitionedDesign":
        other = copy(self)
        other.layout = self.layout._replace(columns=columns)
        return other


class _Posed(NamedTuple):
    """An objective without its rows, for sending to them."""

    layout: _Layout
    loss: Loss
    penalty: Penalty

    def on(self, block: Block) -> Objective:
        penalty = self.penalty if block.rows.start == 0 else Penalty()
        return Objective(self.layout.design(block), self.loss, penalty)


class PartitionedObjective(Objective):
    """Its points' `curvatures` are a list of pieces, which stay beside their rows."""

    design: Any

    def at(self, theta: Floats) -> Point:
        pairs, results = self.design.rows.keeping(_evaluate, self._posed(), theta)
        value, gradient, *bends = combined(results, Sums.plus)
        return Point(theta, value, gradient, pairs, *bends)

    def hessian_times(self, point: Point, vector: Floats) -> Floats:
        return np.asarray(self.total_at(point, _hessian_times, vector))

    def total(self, task: Callable[..., Any], *arguments: Any) -> Any:
        """Add up `task(objective, *arguments)` over the partitions' own objectives."""
        return self.design.rows.total(_on_objective, self._posed(), task, arguments)

    def total_at(self, point: Point, task: Callable[..., Any], *arguments: Any) -> Any:
        """The same for `task(objective, point, *arguments)`."""
        shared = self._posed(), point.theta, task, arguments
        return self.design.rows.total(_at_point, *shared, along=[point.curvatures])

    def _posed(self) -> _Posed:
        return _Posed(self.design.layout, self.loss, self.penalty)


@hessian.register(PartitionedObjective)
def _hessian(objective: Any, point: Point, n_sample: int | None = None) -> Any:
    return objective.total_at(point, _sampled, hessian, n_sample, point.total_curvature)


@class_hessians.register(PartitionedObjective)
def _class_hessians(objective: Any, point: Point, n_sample: int) -> Iterator[Floats]:
    total = point.total_curvature
    return iter(objective.total_at(point, _sampled, _all_class_hessians, n_sample, total))


@curvature_sums.register(PartitionedObjective)
def _curvature_sums(objective: Any, point: Point) -> Any:
    return objective.total_at(point, curvature_sums)


@condensed.register(PartitionedDesign)
def _condensed(design: Any, loss: Loss) -> Any:  # type: ignore[misc]
    return design.y, design.weights


@constant_value.register(PartitionedObjective)
def _constant_value(objective: Any, constant: Floats) -> Any:
    if isinstance(objective.loss, CrossEntropy | Logistic):  # The classes' totals are enough.
        return constant_value(Objective(*objective), constant)
    return objective.total(constant_value, constant)


@loss_slope.register(PartitionedObjective)
def _loss_slope(objective: Any, theta: Floats, step: Floats) -> Callable[[float], float]:
    return lambda length: float(objective.total(_slope_at, theta, step, length))


@curvature_change.register(PartitionedObjective)
def _curvature_change(objective: Any, before: Point, after: Point) -> float:
    pairs = zip(before.curvatures, after.curvatures, strict=True)
    return float(sum(computed([later(_change_between, *each) for each in pairs])))


@by_column.register(PartitionedDesign)
def _by_column(design: Any) -> None:  # type: ignore[misc]
    """No process holds a whole column, so the Hessian is always formed."""


def _mean_of_y(block: Block) -> float:
    return float(np.average(block.y, weights=block.weights))


def _evaluate(block: Block, posed: _Posed, theta: Floats) -> tuple[Floats, Sums]:
    _, value, gradient, curvatures, *bends = posed.on(block).at(theta)
    if not np.isfinite(value + gradient).all():
        check_finite(block.X)
    return curvatures, Sums(value, gradient, *bends)


def _on_objective(block: Block, posed: _Posed, task: Any, arguments: Any) -> Any:
    return task(posed.on(block), *arguments)


def _at_point(
    block: Block, pair: Any, posed: _Posed, theta: Floats, task: Any, arguments: Any
) -> Any:
    curvatures, (value, gradient, *bends) = pair
    point = Point(theta, value, gradient, curvatures.view(), *bends)
    return task(posed.on(block), point, *arguments)


def _hessian_times(objective: Objective, point: Point, vector: Floats) -> Floats:
    return objective.hessian_times(point, vector)


def _all_class_hessians(objective: Objective, point: Point, n_sample: int) -> Floats:
    return np.array(list(class_hessians(objective, point, n_sample)))


def _sampled(objective: Objective, point: Point, task: Any, n_sample: Any, total: float) -> Any:
    """A partition's share of the sample is its share of the curvature."""
    share = point.total_curvature / total if total else 0.0
    return task(objective, point, n_sample and int(n_sample * share) + 1)


def _slope_at(objective: Objective, theta: Floats, step: Floats, length: float) -> float:
    with np.errstate(over="ignore", invalid="ignore"):
        return loss_slope(objective, theta, step)(length)


def _change_between(before: Any, after: Any) -> float:
    return total_change(before[0], after[0])
