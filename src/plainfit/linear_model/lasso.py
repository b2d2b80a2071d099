"""The lasso and the elastic net."""

import math
from typing import Any, Self, cast

import numpy as np
import scipy.sparse

from plainfit._data.parameters import check_choice, check_flag, check_number
from plainfit._data.precision import are_float32
from plainfit._linear.base import LinearRegressor, SeveralOutputs
from plainfit._linear.fitting import (
    limits_of,
    warm_start,
    warn_unless_converged,
    weighted_rows,
)
from plainfit.linear_model.coefficient_paths import enet_path, lasso_path
from plainfit.linear_model.least_squares import check_least_squares
from plainfit.optimize.lasso import LassoPath
from plainfit.optimize.minimise import Problem, joined
from plainfit.penalties import Penalty


class ElasticNet(LinearRegressor, SeveralOutputs):
    """Minimise mean(residual²) / 2 + alpha·(l1_ratio·Σ|coef| + (1 − l1_ratio)·Σcoef² / 2).

    The mean is weighted. Zou and Hastie, "Regularization and variable selection via the elastic
    net", 2005.

    Parameters
    ----------
    alpha : float, default=1.0
    l1_ratio : float from 0 to 1, default=0.5
    fit_intercept : bool, default=True
    max_iter : int, default=1000
        The most rounds. Each solves for a working set of columns and then checks the others.
    tol : float, default=1e-9
        How near the minimum to stop, relative to the objective.
    warm_start : bool, default=False
        Start from the last fit.
    positive : bool, default=False
        Allow no negative coefficient.
    precompute, copy_X, random_state, selection
        Have no effect: X is never modified, and the route is chosen from the data.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    sparse_coef_ : the same as a sparse matrix
    intercept_ : float or ndarray of shape (n_targets,)
    dual_gap_ : float or ndarray of shape (n_targets,)
        A bound on how far the objective is above its minimum.
    n_iter_ : int, or a list of one for each target
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> ElasticNet(alpha=0.5).fit([[0, 1], [1, 0], [2, 1]], [1, 3, 5]).coef_.round(3)
    array([1.182, 0.   ])
    """

    _records = ("n_iter_", "dual_gap_")
    path: Any = staticmethod(enet_path)

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        precompute: Any = False,
        max_iter: int = 1000,
        copy_X: bool = True,
        tol: float = 1e-9,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.max_iter = max_iter
        self.copy_X = copy_X
        self.tol = tol
        self.warm_start = warm_start
        self.positive = positive
        self.random_state = random_state
        self.selection = selection

    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True) -> Self:
        """Fit to X, dense or sparse, and y of shape (n_samples,) or (n_samples, n_targets).

        The input is checked whatever `check_input` says.
        """
        alpha = check_number("alpha", self.alpha, at_least=0)
        l1_ratio = check_number("l1_ratio", self.l1_ratio, at_least=0, at_most=1)
        positive = check_flag("positive", self.positive)
        check_choice("selection", self.selection, ("cyclic", "random"))
        problem = check_least_squares(self, X, y, sample_weight)
        n_targets = math.prod(problem.y.shape[1:])
        penalty = Penalty.mixed(alpha * problem.total_weight, l1_ratio)
        start, fits, gaps = warm_start(self, n_targets), [], []

        with limits_of(self) as limits:
            for index in range(n_targets):
                coef = None if start is None else start[0][index]
                path = _path_of(problem, index, positive, coef)
                fits.append(path.solve(penalty, limits))
                gaps.append(path.duality_gap(penalty) / problem.total_weight)

        fit, is_single = joined(fits), len(fits) == 1
        warn_unless_converged(self, fit)
        self._keep(fit, problem.y.ndim == 1, to_float32=are_float32(problem.X, y))
        self.n_iter_ = fit.n_iter if is_single else [each.n_iter for each in fits]
        self.dual_gap_ = gaps[0] if is_single else np.array(gaps)
        return self

    @property
    def sparse_coef_(self) -> Any:
        return scipy.sparse.csr_array(np.atleast_2d(self.coef_))


def _path_of(problem: Any, target: int, positive: bool, start: Any) -> LassoPath:
    if not isinstance(problem, Problem):
        return cast(LassoPath, problem.lasso_path(target, positive, start))
    y = problem.y.reshape(len(problem.y), -1)[:, target]
    return LassoPath(weighted_rows(problem._replace(y=y)), positive, start)


class Lasso(ElasticNet):
    """Minimise mean(residual²) / 2 + alpha·Σ|coef|: `ElasticNet` with `l1_ratio=1`.

    Its other parameters and its attributes are those of `ElasticNet`. Tibshirani, "Regression
    shrinkage and selection via the lasso", 1996.

    Examples
    --------
    >>> Lasso(alpha=0.5).fit([[0, 1], [1, 0], [2, 1]], [1, 3, 5]).coef_.round(3)
    array([1.25, 0.  ])
    """

    l1_ratio = 1.0
    path = staticmethod(lasso_path)

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        precompute: Any = False,
        copy_X: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-9,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.copy_X = copy_X
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.positive = positive
        self.random_state = random_state
        self.selection = selection
