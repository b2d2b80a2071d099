"""The linear models' problems, posed on Dask's partitions."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._dask.inputs import (
    Inputs,
    check_inputs,
    class_codes,
    class_totals,
    with_class_weights,
)
from plainfit._dask.partitions import Partitions, as_rows, weights_in
from plainfit._data.blocks import Block
from plainfit._data.gram import Scatter
from plainfit._data.moments import Moments, column_moments
from plainfit._data.parameters import check_flag
from plainfit._linear.fitting import check_target, limits_of, warm_start
from plainfit._runtime.arrays import Floats
from plainfit.linear_model.logistic import separates, with_log_loss
from plainfit.linear_model.poisson import check_counts
from plainfit.losses.formulas import Loss, Poisson, Squared
from plainfit.optimize._dask import minimise_on_partitions
from plainfit.optimize.lasso import LassoPath
from plainfit.optimize.least_squares import LeastSquares, Ridges, solve_tall
from plainfit.optimize.minimise import Fit, Model, Problem, joined
from plainfit.optimize.newton import Limits
from plainfit.penalties import Penalty


class Scattered(NamedTuple):
    """A least squares problem after its one pass. `y` has the target's shape, but no rows."""

    X: Partitions
    y: Floats
    sums: Scatter
    fit_intercept: bool

    @property
    def total_weight(self) -> float:
        return self.sums.weight

    def least_squares(self, alphas: Floats, limits: Limits, positive: bool) -> LeastSquares:
        if not positive:
            rows: Any = self.X
            return solve_tall(Ridges(rows, self.fit_intercept, self.sums), alphas)
        paths = (self.lasso_path(target, positive) for target in range(len(alphas)))
        fits = [path.solve(Penalty(l2=l2), limits) for path, l2 in zip(paths, alphas, strict=True)]
        return LeastSquares(joined(fits))

    def lasso_path(self, target: int, positive: bool, start: Floats | None = None) -> LassoPath:
        weight, mean, products = self.sums
        kept = np.append(np.arange(self.X.n_columns), self.X.n_columns + target)
        sums = Scatter(weight, mean[kept], products[np.ix_(kept, kept)])

        def on_rows(penalty: Penalty, limits: Limits, start: Model) -> Fit:
            rows = self.X.with_y(partial(_column, target))
            return minimise_on_partitions(
                rows, self.fit_intercept, Squared(), penalty, limits, start, positive
            )

        problem = Problem(self.X.X, self.y, None, self.fit_intercept)
        return LassoPath(problem, positive, start, sums, on_rows)


def _column(target: int, y: Floats) -> Floats:
    return np.ascontiguousarray(y[:, target]) if y.ndim > 1 else y


def scattered(model: Any, X: Any, y: Any, sample_weight: Any) -> Scattered:
    fit_intercept = check_flag("fit_intercept", model.fit_intercept)
    inputs = check_inputs(model, X, y, sample_weight)
    rows = inputs.partitions(partial(check_target, several_outputs=True))
    sums = rows.scatter(centred=fit_intercept)
    outputs = [len(sums.mean) - rows.n_columns] * (np.ndim(y) - 1)
    return Scattered(rows, np.empty((0, *outputs)), sums, fit_intercept)


def poisson_on_partitions(model: Any, X: Any, y: Any, sample_weight: Any, per_row: Penalty) -> Fit:
    rows = check_inputs(model, X, y, sample_weight).partitions(_counts)
    return _minimise(model, rows, Poisson(), per_row.times(rows.total_weight))


def d2_on_partitions(predictions: Any, y: Any, sample_weight: Any) -> float:
    rows = Inputs(predictions, y, sample_weight, read=np.asarray).partitions(_counts)
    _, (mean,), (variance,) = rows.total(_moments_of_y, combine=Moments.merged)
    left, total = rows.total(_deviances, mean) / rows.total_weight
    return float(1 - left / total) if variance else float(left <= 1e-12 * (1 + mean))


def logistic_on_partitions(
    model: Any, X: Any, y: Any, sample_weight: Any, penalty: Penalty
) -> tuple[Fit, NDArray[Any], bool]:
    """The fit, the classes, and whether no penalty holds back a fit that separates them."""
    inputs = check_inputs(model, X, y, sample_weight)
    classes = inputs.classes(model)
    rows = inputs.partitions(partial(class_codes, classes))
    rows = with_class_weights(rows, classes, model.class_weight)
    is_weighted = rows.parts[0].weights is not None
    totals = (
        rows.without_X().total(class_totals, len(classes)) if is_weighted else np.ones(len(classes))
    )
    _, loss = with_log_loss(
        Problem(rows.X, np.flatnonzero(totals).astype(np.float64), None, True), classes
    )
    fit = _minimise(model, rows, loss, penalty)
    return fit, classes, penalty == (0, 0) and all(rows.each(_is_separated, fit))


def _minimise(model: Any, rows: Partitions, loss: Loss, penalty: Penalty) -> Fit:
    fit_intercept = check_flag("fit_intercept", model.fit_intercept)
    start = warm_start(model, getattr(loss, "n_classes", 1))
    with limits_of(model) as limits:
        return minimise_on_partitions(rows, fit_intercept, loss, penalty, limits, start)


def _counts(y: Any, n_rows: int) -> Floats:
    return check_counts(check_target(y, n_rows))


def _moments_of_y(block: Block) -> Moments:
    return column_moments(as_rows(block._replace(X=block.y[:, None])))


def _deviances(block: Block, mean: float) -> Floats:
    """Of the predictions, which are the block's X, and of the mean."""
    scores = np.log(np.array([block.X, np.full(len(block.X), mean)]) + 1e-300)
    return np.asarray((Poisson().derivatives(block.y, scores)[0] * weights_in(block)).sum(axis=1))


def _is_separated(block: Block, fit: Fit) -> bool:
    return separates(fit, Problem(block.X, block.y, None, True))
