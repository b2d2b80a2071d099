"""Poisson regression."""

from typing import Any, Self

import numpy as np

from plainfit._dask import is_dask
from plainfit._data.parameters import check_choice, check_number
from plainfit._data.precision import are_float32
from plainfit._data.targets import check_numbers, check_weights
from plainfit._linear.base import LinearRegressor
from plainfit._linear.fitting import (
    GLM_SOLVERS,
    check_regression,
    limits_of,
    warm_start,
    warn_unless_converged,
    weighted_rows,
)
from plainfit._runtime.arrays import Floats
from plainfit.linear_model.inference import Inference
from plainfit.losses.formulas import Poisson
from plainfit.optimize.minimise import minimise
from plainfit.penalties import Penalty


class PoissonRegressor(Inference, LinearRegressor):
    """Predict counts as exp(X @ coef + intercept), minimising mean deviance / 2 plus a penalty.

    The penalty is alpha·(l1_ratio·Σ|coef| + (1 − l1_ratio)·Σcoef² / 2).

    Parameters
    ----------
    alpha : float, default=1.0
    l1_ratio : float from 0 to 1, default=0.0
    fit_intercept : bool, default=True
    max_iter : int, default=200
    tol : float, default=1e-8
        How near the minimum to stop, relative to the objective.
    warm_start : bool, default=False
    verbose : int, default=0
    solver
        Has no effect: the route is chosen from the data.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
    n_iter_ : int
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> PoissonRegressor(alpha=0).fit([[0], [1], [2]], [1, 2, 4]).predict([[3]]).round(6)
    array([8.])
    """

    _likelihood = Poisson()

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        l1_ratio: float = 0.0,
        fit_intercept: bool = True,
        solver: str = "auto",
        max_iter: int = 200,
        tol: float = 1e-8,
        warm_start: bool = False,
        verbose: int = 0,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to X, dense or sparse, and counts or rates y that are not negative."""
        per_row = Penalty.mixed(
            check_number("alpha", self.alpha, at_least=0),
            check_number("l1_ratio", self.l1_ratio, at_least=0, at_most=1),
        )
        check_choice("solver", self.solver, GLM_SOLVERS)
        if is_dask(X):
            from plainfit.linear_model._dask import poisson_on_partitions

            fit = poisson_on_partitions(self, X, y, sample_weight, per_row)
        else:
            problem = check_regression(self, X, y, sample_weight)
            check_counts(problem.y)
            X, problem = problem.X, weighted_rows(problem)
            penalty = per_row.times(problem.total_weight)
            with limits_of(self) as limits:
                fit = minimise(problem, Poisson(), penalty, limits, start=warm_start(self, 1))

        warn_unless_converged(self, fit)
        self._keep(fit, to_float32=are_float32(X, y))
        self.n_iter_ = fit.n_iter
        return self

    def _means(self, scores: Floats) -> Floats:
        return np.asarray(np.exp(scores))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """D², the share of the deviance about the mean that the predictions explain."""
        if is_dask(X):
            from plainfit.linear_model._dask import d2_on_partitions

            return d2_on_partitions(self.predict(X), y, sample_weight)
        scores = self._scores(X)
        y, weights = (
            check_counts(check_numbers(y, len(scores))),
            check_weights(sample_weight, len(scores)),
        )
        constant = np.log(np.average(y, weights=weights) + 1e-300)
        left, total = (
            np.average(Poisson().derivatives(y, each)[0], weights=weights)
            for each in (scores, constant)
        )
        return float(1 - left / total) if y.min() < y.max() else float(left <= 1e-12 * (1 + y[0]))

    def _restraint(self) -> str | None:
        return "alpha=0" if self.alpha else None

    def _likelihood_target(self, y: Any, n_rows: int) -> Floats:
        return check_counts(check_numbers(y, n_rows))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


def check_counts(y: Floats) -> Floats:
    if y.min() < 0:
        row = np.argmax(y < 0)
        raise ValueError(
            f"Poisson regression needs y >= 0, but y[{row}] is {y[row]:g}. "
            "If that marks a missing value, drop those rows; if it is real, use Ridge."
        )
    return y
