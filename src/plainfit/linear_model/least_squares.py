"""Ordinary least squares and ridge regression."""

import math
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils import check_scalar

from plainfit._dask import is_dask
from plainfit._data.parameters import check_choice, check_flag, refuse
from plainfit._data.precision import are_float32
from plainfit._linear.base import LinearRegressor, SeveralOutputs
from plainfit._linear.fitting import (
    check_regression,
    limits_of,
    warn_unless_converged,
    weighted_rows,
)
from plainfit._runtime.arrays import Floats
from plainfit.linear_model.inference import Inference
from plainfit.losses.formulas import Squared
from plainfit.optimize.least_squares import LeastSquares, least_squares
from plainfit.optimize.minimise import Problem

if TYPE_CHECKING:
    from plainfit.linear_model._dask import Scattered

_RIDGE_SOLVERS = ("auto", "svd", "cholesky", "lsqr", "sparse_cg", "sag", "saga", "lbfgs")
_MAX_SVD_COLUMNS = 256


class LinearRegression(Inference, LinearRegressor, SeveralOutputs):
    """Minimise Σ weight·(y − X @ coef − intercept)².

    Where many coefficients fit equally well, the result is the one with the least norm. No column
    is dropped for being in small units.

    Parameters
    ----------
    fit_intercept : bool, default=True
    copy_X : bool, default=True
        Has no effect: X is never modified.
    tol : float, default=1e-10
        Only for large sparse X and for `positive`: how near the minimum to stop, relatively.
    n_jobs : int, optional
        The number of threads. By default, every core.
    positive : bool, default=False
        Allow no negative coefficient.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    intercept_ : float or ndarray of shape (n_targets,)
    rank_ : int
    singular_ : ndarray of shape (min(n_samples, n_features),)
        The rank and singular values of the centred X. Absent after an iterative solution.
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> model = LinearRegression().fit([[0], [1], [2]], [1, 3, 5])
    >>> model.coef_.round(9), float(model.intercept_.round(9))
    (array([2.]), 1.0)
    """

    _records = ("rank_", "singular_")
    _flattens_one_column = False
    _likelihood = Squared()

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        tol: float = 1e-10,
        n_jobs: int | None = None,
        positive: bool = False,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.tol = tol
        self.n_jobs = n_jobs
        self.positive = positive

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to X, dense or sparse, and y of shape (n_samples,) or (n_samples, n_targets)."""
        problem = check_least_squares(self, X, y, sample_weight)
        fit, root = solve_ridge(self, problem, 0.0, self.positive)
        warn_unless_converged(self, fit)
        self._keep(fit, problem.y.ndim == 1, to_float32=are_float32(problem.X, y))
        for name in (*self._records, "_spectrum"):
            self.__dict__.pop(name, None)
        if root is not None:
            self.rank_, self._spectrum = len(root), _Spectrum(root, min(problem.X.shape))
        return self

    @cached_property
    def singular_(self) -> Floats:
        if not hasattr(self, "_spectrum"):
            raise AttributeError("singular_ exists only after a fit that factorised X.")
        return self._spectrum.values

    def _restraint(self) -> str | None:
        return "positive=False" if self.positive else None


class Ridge(Inference, LinearRegressor, SeveralOutputs):
    """Minimise Σ weight·(y − X @ coef − intercept)² + alpha·Σcoef².

    Parameters
    ----------
    alpha : float or array of shape (n_targets,), default=1.0
    fit_intercept : bool, default=True
    max_iter : int, optional
    tol : float, default=1e-10
        Only for large sparse X and for `positive`: how near the minimum to stop, relatively.
    positive : bool, default=False
        Allow no negative coefficient.
    copy_X, solver, random_state
        Have no effect: X is never modified, and the route is chosen from the data.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    intercept_ : float or ndarray of shape (n_targets,)
    n_iter_ : ndarray of shape (n_targets,)
    solver_ : str
        The `solver` that was named. For "auto", the route: "cholesky" for a direct solution, or
        else "sparse_cg" or "coordinate_descent".
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> Ridge(alpha=2.0).fit([[0], [1], [2]], [1, 3, 5]).coef_.round(9)
    array([1.])
    """

    _records = ("n_iter_", "solver_")
    _likelihood = Squared()

    def __init__(
        self,
        alpha: Any = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = 1e-10,
        solver: str = "auto",
        positive: bool = False,
        random_state: Any = None,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.max_iter = max_iter
        self.tol = tol
        self.solver = solver
        self.positive = positive
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to X, dense or sparse, and y of shape (n_samples,) or (n_samples, n_targets)."""
        check_choice("solver", self.solver, _RIDGE_SOLVERS)
        problem = check_least_squares(self, X, y, sample_weight)
        fit, _ = solve_ridge(self, problem, self.alpha, self.positive)
        warn_unless_converged(self, fit)
        self._keep(fit, problem.y.ndim == 1, to_float32=are_float32(problem.X, y))
        self.n_iter_ = np.full(len(fit.coef), fit.n_iter)
        iterative = "coordinate_descent" if self.positive else "sparse_cg"
        route = iterative if self.positive or fit.n_iter > 1 else "cholesky"
        self.solver_ = route if self.solver == "auto" else self.solver
        return self

    def _restraint(self) -> str | None:
        return "LinearRegression" if self.positive or np.any(self.alpha) else None


def check_least_squares(model: Any, X: Any, y: Any, sample_weight: Any) -> "Problem | Scattered":
    if is_dask(X):
        from plainfit.linear_model._dask import scattered

        return scattered(model, X, y, sample_weight)
    return check_regression(model, X, y, sample_weight, several_outputs=True)


def solve_ridge(
    model: Any, problem: "Problem | Scattered", alpha: Any, positive: Any = False
) -> LeastSquares:
    alphas, n_targets = check_strengths("alpha", alpha), math.prod(problem.y.shape[1:])
    if len(alphas) not in (1, n_targets):
        raise ValueError(
            f"There are {len(alphas)} alphas for {n_targets} targets. "
            "Give one alpha, or one for each target."
        )
    alphas, positive = np.resize(alphas, n_targets), check_flag("positive", positive)
    with limits_of(model) as limits:
        if not isinstance(problem, Problem):
            return problem.least_squares(alphas, limits, positive)
        problem = weighted_rows(problem._replace(y=problem.y.reshape(-1, n_targets)))
        return least_squares(problem, alphas, limits, positive)


def check_strengths(
    name: str, values: Any, *, zero: bool = True, at_most: float = np.inf, finite: bool = True
) -> Floats:
    """One or several numbers that are not negative, as a vector."""
    array = np.atleast_1d(values)
    if array.dtype.kind in "fiu" and array.ndim == 1 and array.size:
        low, high = array.min(), array.max()
        if (low >= 0 if zero else low > 0) and high <= at_most and (high < np.inf or not finite):
            return array.astype(np.float64)
    if isinstance(values, list | tuple | np.ndarray) and array.ndim == 1:
        ends = {
            "min_val": 0.0,
            "max_val": at_most,
            "include_boundaries": "both" if zero else "right",
        }
        for index, value in enumerate(values):  # To name the one at fault.
            check_scalar(value, f"{name}[{index}]", Real, **ends)
    limit = f" and at most {at_most:g}" * (at_most < np.inf)
    raise refuse(name, values, f"one or more numbers {'of at least' if zero else 'above'} 0{limit}")


class _Spectrum:
    """A root's singular values. They can take longer than the fit, so they wait to be read."""

    def __init__(self, root: Floats, count: int) -> None:
        self.root, self.count = root, count

    @cached_property
    def values(self) -> Floats:
        return np.pad(_singular_values(self.root), (0, self.count - len(self.root)))

    def __getstate__(self) -> dict[str, Any]:
        return {"values": self.values}


def _singular_values(root: Floats) -> Floats:
    if len(root) <= _MAX_SVD_COLUMNS:
        return np.asarray(np.linalg.svdvals(root), np.float64)
    return np.asarray(np.sqrt(np.linalg.eigvalsh(root @ root.T)[::-1].clip(0)))
