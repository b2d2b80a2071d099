"""The lasso and the elastic net, with their strength chosen by cross-validation."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from plainfit._data.blocks import Block
from plainfit._data.gram import Scatter
from plainfit._data.parameters import (
    check_choice,
    check_flag,
    is_integer,
)
from plainfit._data.precision import are_float32
from plainfit._linear.base import LinearRegressor
from plainfit._linear.fitting import (
    check_regression,
    limits_of,
    warn_unless_converged,
    weighted_rows,
)
from plainfit._runtime.arrays import Floats
from plainfit.linear_model.coefficient_paths import alpha_grid, enet_path, lasso_path
from plainfit.linear_model.folds import Fold, SplitsRows, make_folds, map_fold_scatters, map_folds
from plainfit.linear_model.least_squares import check_strengths
from plainfit.optimize.lasso import LassoPath, NeedsRowsError
from plainfit.optimize.minimise import Fit, Problem, joined
from plainfit.optimize.newton import Limits
from plainfit.penalties import Penalty


class _Search(NamedTuple):
    """What is the same in every fold. `grid` has a row of alphas for each ratio."""

    grid: Floats
    ratios: Floats
    limits: Limits

    def run(
        self, path: LassoPath, weight: float, errors_of: Callable[[Fit], Floats]
    ) -> tuple[Floats, Fit]:
        """The errors over the grid, and the last fit of each of its rows, joined."""
        errors, rows = [], []
        for alphas, ratio in zip(self.grid, self.ratios, strict=True):
            path.restart()
            fits = []
            for alpha in alphas:
                fits.append(path.solve(Penalty.mixed(alpha * weight, ratio), self.limits.quiet()))
                self.limits.advance()
            errors.append(errors_of(fit := joined(fits)))
            rows.append(fit._replace(coef=fit.coef[-1:], intercept=fit.intercept[-1:]))
        return np.array(errors), joined(rows)


def _errors_from_rows(test: Problem, fit: Fit) -> Floats:
    """The mean squared error of each row of coefficients."""
    coef = np.ascontiguousarray(fit.coef.T)

    def sums_of(block: Block) -> Floats:
        squares = np.square(block.X @ coef + (fit.intercept - block.y[:, None]))
        return np.asarray(squares.sum(axis=0) if block.weights is None else block.weights @ squares)

    return np.asarray(test.as_rows().reduce(sums_of, cost=len(fit.coef) / 8) / test.total_weight)


def _errors_from_sums(test: Scatter, fit: Fit) -> Floats:
    """The same, as the residuals' variance plus their mean squared."""
    to_residuals = np.column_stack([fit.coef, -np.ones(len(fit.coef))])
    variances = np.vecdot(to_residuals @ test.products, to_residuals).clip(0) / test.weight
    return np.asarray(variances + (to_residuals @ test.mean + fit.intercept) ** 2)


class ElasticNetCV(SplitsRows, LinearRegressor):
    """An `ElasticNet` whose alpha and l1_ratio give the least held-out squared error.

    Parameters
    ----------
    l1_ratio : float or list of floats from 0 to 1, default=0.5
    alphas : int or list of floats, default=100
        The values to try, or how many to space evenly in the logarithm, from the smallest that
        makes every coefficient 0 down to `eps` times that.
    eps : float, default=1e-3
    cv : int, splitter or list of (train, test), default=None
        By default, 5 consecutive folds.
    n_jobs : int, optional
        The number of threads. By default, every core.
    verbose : int, default=0
    fit_intercept, max_iter, tol, positive, precompute, copy_X, random_state, selection
        As for `ElasticNet`.

    Attributes
    ----------
    alpha_, l1_ratio_ : float
    alphas_ : ndarray of shape (n_alphas,) or (n_l1_ratios, n_alphas)
    mse_path_ : ndarray of shape (n_alphas, n_folds) or (n_l1_ratios, n_alphas, n_folds)
    coef_, intercept_, dual_gap_, n_iter_, n_features_in_, feature_names_in_
        Of the final fit to every row.
    """

    _records = ("alpha_", "l1_ratio_", "alphas_", "mse_path_", "dual_gap_", "n_iter_")
    path: Any = staticmethod(enet_path)

    def __init__(
        self,
        *,
        l1_ratio: Any = 0.5,
        eps: float = 1e-3,
        alphas: Any = 100,
        fit_intercept: bool = True,
        precompute: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-9,
        cv: Any = None,
        copy_X: bool = True,
        verbose: int = 0,
        n_jobs: int | None = None,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        self.l1_ratio = l1_ratio
        self.eps = eps
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.max_iter = max_iter
        self.tol = tol
        self.cv = cv
        self.copy_X = copy_X
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.positive = positive
        self.random_state = random_state
        self.selection = selection

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to X, dense or sparse, and y of shape (n_samples,). `groups` go to the splitter."""
        ratios = check_strengths("l1_ratio", self.l1_ratio, at_most=1)
        check_choice("selection", self.selection, ("cyclic", "random"))
        problem = check_regression(self, X, y, sample_weight)
        folds, whole = make_folds(self.cv, problem, groups), weighted_rows(problem)
        path = LassoPath(whole, check_flag("positive", self.positive))
        grid = alpha_grid(path, ratios, self.alphas, self.eps)

        with limits_of(self, total=grid.size * len(folds)) as limits:
            found = self._by_fold(_Search(grid, ratios, limits), problem, folds, path.is_whole)
            errors = np.stack([each for each, _ in found], axis=-1)
            row, best = np.unravel_index(errors.mean(axis=-1).argmin(), grid.shape)
            # Coming down the path in a few strides is faster than starting at its end.
            for alpha in grid[row, best::-8][::-1]:
                penalty = Penalty.mixed(alpha * whole.total_weight, float(ratios[row]))
                fit = path.solve(penalty, limits.quiet())

        warn_unless_converged(self, next((each for _, each in found if not each.converged), fit))
        self._keep(fit, to_float32=are_float32(problem.X, y))
        self.alpha_, self.l1_ratio_, self.n_iter_ = grid[row, best], ratios[row], fit.n_iter
        self.dual_gap_ = path.duality_gap(penalty) / whole.total_weight
        self.alphas_ = grid if len(ratios) > 1 and is_integer(self.alphas) else grid[0]
        self.mse_path_ = np.squeeze(errors)
        return self

    def _by_fold(
        self, search: _Search, problem: Problem, folds: Sequence[Fold], is_whole: bool
    ) -> list[tuple[Floats, Fit]]:
        """If X is narrow enough for a whole Gram matrix, the folds' sums are tried first."""

        def on_sums(training: Scatter, test: Scatter) -> tuple[Floats, Fit]:
            path = LassoPath(problem, self.positive, sums=training)
            return search.run(path, training.weight, partial(_errors_from_sums, test))

        def on_rows(training: Problem, test: Problem) -> tuple[Floats, Fit]:
            path = LassoPath(training, self.positive)
            return search.run(path, training.total_weight, partial(_errors_from_rows, test))

        if is_whole:
            with suppress(NeedsRowsError):
                return map_fold_scatters(on_sums, problem, folds)
        return map_folds(on_rows, problem, folds, min(problem.X.shape[1] / 50, 20))


class LassoCV(ElasticNetCV):
    """A `Lasso` whose alpha gives the least held-out squared error.

    Its parameters and attributes are those of `ElasticNetCV`, with `l1_ratio=1`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> LassoCV().fit(X, 2 * X[:, 0]).coef_.round(2)
    array([2., 0., 0.])
    """

    l1_ratio = 1.0
    path = staticmethod(lasso_path)

    def __init__(
        self,
        *,
        eps: float = 1e-3,
        alphas: Any = 100,
        fit_intercept: bool = True,
        precompute: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-9,
        copy_X: bool = True,
        cv: Any = None,
        verbose: int = False,
        n_jobs: int | None = None,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        self.eps = eps
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.max_iter = max_iter
        self.tol = tol
        self.copy_X = copy_X
        self.cv = cv
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.positive = positive
        self.random_state = random_state
        self.selection = selection
