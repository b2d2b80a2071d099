"""Minimise any loss with any penalty: the choice of solver, and where it starts."""

from collections.abc import Callable, Iterable, Iterator
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Rows
from plainfit._data.copies import chosen_rows
from plainfit._data.gram import Scatter, scatter
from plainfit._runtime.arrays import Floats
from plainfit.losses.formulas import CrossEntropy, Logistic, Loss, Poisson
from plainfit.optimize.design import EVEN_SPREADS, Design, typical_spreads
from plainfit.optimize.fewer_columns import FewerColumns, fewer_columns
from plainfit.optimize.newton import Limits, first_point, newton
from plainfit.optimize.objective import Objective, Point, Solution
from plainfit.optimize.proximal_newton import proximal_newton
from plainfit.optimize.row_space import RowSpace, row_space
from plainfit.optimize.steps import smooth_steps
from plainfit.penalties import Penalty

type Model = tuple[Floats, Floats]  # coef : (n_outputs, n_columns); intercept : (n_outputs,)
type Space = RowSpace | FewerColumns
type Method = Callable[[Objective, Floats | None, Limits], Solution]

SIGNS = np.array([-1.0, 1.0])
_ROWS_A_PARAMETER = 60
_MIN_SAMPLE = 4000
_MAX_SQUARE_ROWS = 500
_MAX_DENSE_CELLS = 1 << 25


class Problem(NamedTuple):
    """Checked data. X is dense or CSR, and may hold NaN, which solvers refuse as they meet it."""

    X: Any
    y: Floats
    weights: Floats | None
    fit_intercept: bool
    n_jobs: int | None = None

    @property
    def total_weight(self) -> float:
        return len(self.y) if self.weights is None else float(self.weights.sum())

    def as_rows(self) -> Rows:
        return Rows(self.X, self.y, self.weights, n_jobs=self.n_jobs)

    def scatter(self) -> Scatter:
        """That of [X, y], about the means if there is an intercept."""
        return scatter(self.as_rows(), centred=self.fit_intercept)

    def take(self, rows: NDArray[np.intp] | slice) -> "Problem":
        weights = None if self.weights is None else self.weights[rows]
        X = self.X[rows] if isinstance(rows, slice) else chosen_rows(self.X, rows, self.n_jobs)
        return self._replace(X=X, y=self.y[rows], weights=weights)


class Fit(NamedTuple):
    coef: Floats
    intercept: Floats
    n_iter: int = 1
    converged: bool = True


def joined(fits: list[Fit]) -> Fit:
    """Fits of one output each, as one."""
    coefs, intercepts, n_iters, converged = zip(*fits, strict=True)
    return Fit(np.vstack(coefs), np.concatenate(intercepts), max(n_iters), all(converged))


def solve_smooth(objective: Objective, theta: Floats | None, limits: Limits) -> Solution:
    """Minimise an objective whose loss has a slope everywhere, from `theta` or a good guess."""
    design = objective.design
    intercepts = best_intercepts(objective.loss, *condensed(design, objective.loss))
    constant = np.zeros((len(intercepts), design.rows.n_columns + 1))
    constant[:, -1] = intercepts * design.ones
    n_sample = max(_MIN_SAMPLE, _ROWS_A_PARAMETER * constant.size)
    if theta is None and design.rows.n_rows >= 8 * n_sample:
        sample = Objective(design.sample(spread_rows(design.rows.n_rows, n_sample)), *objective[1:])
        theta = _from_sample(sample, constant, objective)
    point = first_point(objective, constant if theta is None else theta)
    baseline = point.value if theta is None else constant_value(objective, constant)
    if point.value > baseline:
        plain = objective.at(constant)
        point, baseline = point if point.value <= plain.value else plain, plain.value
    limits = limits._replace(floor=max(limits.floor, _negligible(objective, baseline)))
    return _from_point(objective, point, limits)


def minimise(
    problem: Problem,
    loss: Loss,
    penalty: Penalty,
    limits: Limits,
    *,
    start: Model | None = None,
    positive: bool = False,
    method: Method = solve_smooth,
) -> Fit:
    """Minimise Σ weight·loss + penalty over the coefficients and the unpenalised intercepts."""
    options: Any = {"start": start, "positive": positive, "method": method}
    return next(minimise_path(problem, loss, [penalty], limits, **options))


def minimise_path(
    problem: Problem,
    loss: Loss,
    penalties: list[Penalty],
    limits: Limits,
    *,
    start: Model | None = None,
    positive: bool = False,
    method: Method = solve_smooth,
) -> Iterator[Fit]:
    """`minimise` for each penalty in turn, each starting from the last solution."""
    space, design = _pose(problem, not (positive or any(each.l1 for each in penalties)))
    if space and start is not None:
        start = space.from_model(problem.X, *start)
    theta = None if start is None else design.to_theta(*start)
    for penalty in penalties:
        objective = Objective(design, loss, penalty, positive)
        found = method(objective, theta, limits)
        theta = found.theta
        yield _as_fit(found, objective, space)


def minimise_each(
    problem: Problem,
    targets: Iterable[Floats],
    loss: Loss,
    penalty: Penalty,
    limits: Limits,
    *,
    method: Method = solve_smooth,
) -> Iterator[Fit]:
    """`minimise` with each target as y, preparing X only once."""
    space, design = _pose(problem, not penalty.l1)
    for y in targets:
        objective = Objective(design := design.with_target(y), loss, penalty)
        yield _as_fit(method(objective, None, limits), objective, space)


def _pose(problem: Problem, can_turn: bool) -> tuple[Space | None, Design]:
    """The problem in the coordinates that suit it. Only L2 stays the same when the axes turn."""
    space: Space | None
    if can_turn and _is_better_square(problem.X):
        space = row_space(problem.X, problem.fit_intercept)
    else:
        space = fewer_columns(problem.X, merge=can_turn)
    return space, Design(*(problem._replace(X=space.coordinates) if space else problem))


def _as_fit(found: Solution, objective: Objective, space: Space | None) -> Fit:
    model = objective.design.to_model(found.theta)
    coef, intercept = space.to_model(*model) if space else model
    if objective.is_softmax:
        intercept -= intercept.mean()  # Only their differences matter.
    return Fit(coef, intercept, found.n_iter, found.converged)


def best_intercepts(loss: Loss, y: Floats, weights: Floats | None) -> Floats:
    """The best constant scores where a formula gives them, and otherwise the mean of y."""
    if isinstance(loss, CrossEntropy):
        totals = np.bincount(y.astype(np.intp), weights, loss.n_classes)
        logs = np.log(np.maximum(totals, 1e-12 * totals.sum()))
        return np.asarray(logs - logs.mean())
    mean = np.atleast_1d(y.mean(axis=0) if weights is None else weights @ y / weights.sum())
    if isinstance(loss, Logistic):
        return np.asarray(2 * np.arctanh(mean.clip(-1 + 1e-12, 1 - 1e-12)))
    return np.asarray(np.log(mean + 1e-100) if isinstance(loss, Poisson) else mean)


def spread_rows(n_rows: int, count: int) -> NDArray[np.intp]:
    """One random row from each of `count` stretches, which is fair to sorted or periodic data."""
    starts = np.arange(count) + np.random.default_rng(0).random(count)
    return (starts * (n_rows / count)).astype(np.intp).clip(max=n_rows - 1)


def _negligible(objective: Objective, baseline: float) -> float:
    """A gain too small to chase even when the objective itself is nearly 0."""
    if isinstance(objective.loss, Poisson):  # Its terms are as large as y, and cancel.
        weight, mean = objective.design.average
        return 1e-15 * weight * (mean + 1)
    if objective.penalty != (0, 0):
        return baseline * 1e-26
    # Classes that can be separated drive the loss toward 0 for ever.
    return baseline * (1e-12 if isinstance(objective.loss, Logistic | CrossEntropy) else 1e-20)


def _from_sample(sample: Objective, constant: Floats, whole: Objective) -> Floats | None:
    point = sample.at(constant)
    if not np.isfinite(point.value + point.gradient).all():
        return None  # The pass over every row will say where.
    l1, l2 = whole.penalty
    stronger = sample._replace(
        penalty=Penalty(l1, l2 * whole.design.rows.n_rows / sample.design.rows.n_rows)
    )
    theta = _from_point(stronger, point, Limits(3e-3, 10, floor=1e-4 * point.value)).theta
    theta[:, :-1] *= ~whole.design.rare_columns  # The sample knows too little of these.
    return theta


def _from_point(objective: Objective, point: Point, limits: Limits) -> Solution:
    if objective.penalty.l1 > 0 or objective.positive:
        return proximal_newton(objective, point, limits)
    return newton(objective, point, limits, smooth_steps(objective, point.theta, limits.is_rough))


@singledispatch
def condensed(design: Design, loss: Loss) -> tuple[Floats, Floats]:
    """A few values of y, and weights that give them the rows' totals: the classes, or the mean."""
    if isinstance(loss, CrossEntropy):
        n = loss.n_classes
        totals = design.summed(lambda y, weights: np.bincount(y.astype(np.intp), weights, n))
        return np.arange(float(n)), totals
    weight, mean = design.average
    if isinstance(loss, Logistic):
        return SIGNS, weight * (1 + SIGNS * mean) / 2
    return np.array([mean]), np.array([weight])


@singledispatch
def constant_value(objective: Objective, constant: Floats) -> float:
    """Exact for classes, and otherwise from some of the rows: it only sets a scale."""
    design, loss = objective.design, objective.loss
    if isinstance(loss, CrossEntropy | Logistic):
        y, weights = condensed(design, loss)
    else:
        step = len(design.y) // _MIN_SAMPLE + 1
        y, weights = design.y[::step], design.weights[::step] * step
    scores = constant[None, :, -1].repeat(len(y), axis=0)
    return float((weights @ loss.derivatives(y[:, None], scores)[0]).sum())


def _is_better_square(X: Any) -> bool:
    """Conjugate gradients crawl on wide data whose columns have unlike units."""
    n_rows, n_columns = X.shape
    if n_columns <= max(2 * n_rows, 64) and (n_columns <= n_rows or n_columns < 512):
        return False
    if not isinstance(X, np.ndarray):
        if n_rows * min(n_columns, X.nnz) > _MAX_DENSE_CELLS or not X.nnz:
            return False
        if n_rows <= _MAX_SQUARE_ROWS and X.nnz > 0.02 * n_rows * n_columns:
            return True
        sizes = np.sort(abs(X.data[:: X.nnz // 1000 + 1]))
        return bool(sizes[len(sizes) * 9 // 10] > EVEN_SPREADS**2 * sizes[len(sizes) // 10] > 0)
    spreads = typical_spreads(X, X[0])
    return bool(n_rows <= _MAX_SQUARE_ROWS or spreads.max() > EVEN_SPREADS * np.median(spreads))
