"""Regression that outlying targets cannot drag far: Huber's loss, and quantiles."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from plainfit._data.parameters import check_choice, check_number
from plainfit._data.vectors import extremes, mapped
from plainfit._linear.base import LinearRegressor
from plainfit._linear.fitting import (
    MEDIAN_ROWS,
    check_regression,
    limits_of,
    warm_start,
    warn_unless_converged,
    weighted_median,
    weighted_rows,
)
from plainfit.losses.formulas import Absolute, Huber
from plainfit.optimize.huber_scale import ScaleSearch
from plainfit.optimize.kinks import solve_pinball
from plainfit.optimize.minimise import Fit, Problem, minimise
from plainfit.penalties import Penalty

_FAR_SPREADS = 1e3
_QUANTILE_SOLVERS = ("highs", "highs-ds", "highs-ipm", "interior-point", "revised simplex")


class HuberRegressor(LinearRegressor):
    """Minimise Σ weight·scale·(1 + H(residual / scale)) + alpha·Σcoef², over the scale too.

    H(z) is z² up to `epsilon`, and 2·epsilon·|z| − epsilon² beyond. Owen, "A robust hybrid of lasso
    and ridge regression", 2007.

    Parameters
    ----------
    epsilon : float of at least 1, default=1.35
    max_iter : int, default=200
        The most Newton steps for each scale that is tried.
    alpha : float, default=1e-4
    warm_start : bool, default=False
    fit_intercept : bool, default=True
    tol : float, default=1e-8
        How near the minimum to stop, relative to the objective.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_, scale_ : float
    outliers_ : ndarray of bool, of shape (n_samples,)
        Whether each residual is beyond epsilon·scale.
    n_iter_ : int
        The most steps that any one scale took.
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> model = HuberRegressor().fit([[0], [1], [2], [3], [4], [5]], [0, 1.1, 1.9, 90, 4.1, 4.9])
    >>> model.coef_.round(1), int(model.outliers_.argmax())
    (array([1.]), 3)
    """

    _records = ("n_iter_", "scale_", "outliers_")

    def __init__(
        self,
        *,
        epsilon: float = 1.35,
        max_iter: int = 200,
        alpha: float = 0.0001,
        warm_start: bool = False,
        fit_intercept: bool = True,
        tol: float = 1e-8,
    ) -> None:
        self.epsilon = epsilon
        self.max_iter = max_iter
        self.alpha = alpha
        self.warm_start = warm_start
        self.fit_intercept = fit_intercept
        self.tol = tol

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to X, dense or sparse, and y of shape (n_samples,)."""
        epsilon = check_number("epsilon", self.epsilon, at_least=1)
        penalty = Penalty(l2=2 * check_number("alpha", self.alpha, at_least=0))
        problem, start = check_regression(self, X, y, sample_weight), warm_start(self, 1)
        search = ScaleSearch(epsilon, getattr(self, "scale_", 0.0) if start else 0.0)

        with limits_of(self) as limits:
            options: Any = {"limits": limits, "start": start, "method": search}
            solve = partial(minimise, loss=Huber(-epsilon, epsilon), penalty=penalty, **options)
            fit = _with_outliers_near(solve, weighted_rows(problem), lambda: epsilon * search.scale)

        warn_unless_converged(self, fit)
        self._keep(fit)
        self.scale_ = search.scale
        self.n_iter_ = fit.n_iter
        fitted, turn = self._checked_scores(problem.X), epsilon * self.scale_
        self.outliers_ = mapped(lambda y, s: abs(y - s) > turn, problem.y, fitted, dtype=bool)
        return self


class QuantileRegressor(LinearRegressor):
    """Minimise mean(max(quantile·r, (quantile − 1)·r)) + alpha·Σ|coef|, for residuals r.

    At the median this is half the mean absolute error. Koenker and Bassett, "Regression quantiles",
    1978.

    Parameters
    ----------
    quantile : float between 0 and 1, default=0.5
    alpha : float, default=1.0
    fit_intercept : bool, default=True
    solver, solver_options
        Have no effect: there is one route to the optimum.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
    n_iter_ : int
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> QuantileRegressor(alpha=0).fit([[0], [1], [2], [3], [4]], [0, 1, 90, 3, 4]).coef_.round(6)
    array([1.])
    """

    def __init__(
        self,
        *,
        quantile: float = 0.5,
        alpha: float = 1.0,
        fit_intercept: bool = True,
        solver: str = "highs",
        solver_options: Any = None,
    ) -> None:
        self.quantile = quantile
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.solver_options = solver_options

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to X, dense or sparse, and y of shape (n_samples,)."""
        method = partial(solve_pinball, check_number("quantile", self.quantile, above=0, below=1))
        alpha = check_number("alpha", self.alpha, at_least=0)
        check_choice("solver", self.solver, _QUANTILE_SOLVERS)
        problem = weighted_rows(check_regression(self, X, y, sample_weight))

        penalty = Penalty(l1=alpha * problem.total_weight)
        with limits_of(self) as limits:
            solve = partial(
                minimise, loss=Absolute(), penalty=penalty, limits=limits, method=method
            )
            fit = _with_outliers_near(solve, problem, lambda: 0.0)

        warn_unless_converged(self, fit)
        self._keep(fit)
        self.n_iter_ = fit.n_iter
        return self


def _with_outliers_near(
    solve: Callable[[Problem], Fit], problem: Problem, linear_from: Callable[[], float]
) -> Fit:
    """Solve with absurd targets moved closer, lest they swell the objective that `tol` refers to.

    The optimum is the same, provided that they stay where the loss is linear, on the same side.
    """
    centre = weighted_median(problem.y, problem.weights)
    some = slice(None, None, max(1, len(problem.y) // MEDIAN_ROWS))
    weights = None if problem.weights is None else problem.weights[some]
    reach = _FAR_SPREADS * weighted_median(abs(problem.y[some] - centre), weights)
    lowest, highest = extremes(problem.y)
    if reach and (lowest < centre - reach or highest > centre + reach):
        near = problem.y.clip(centre - reach, centre + reach)
        moved = np.flatnonzero(near != problem.y)
        fit = solve(problem._replace(y=near))
        residuals = near[moved] - problem.X[moved] @ fit.coef[0] - fit.intercept
        if (residuals * np.sign(problem.y - near)[moved]).min() > linear_from() + reach / 10:
            return fit
    return solve(problem)
