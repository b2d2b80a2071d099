"""Ridge regression, with its strength chosen by cross-validation."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from plainfit._data.parameters import check_choice, check_flag
from plainfit._data.precision import are_float32
from plainfit._linear.base import LinearRegressor, SeveralOutputs
from plainfit._linear.fitting import check_regression, warn_unless_converged, weighted_rows
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import single_threaded_blas
from plainfit.linear_model.folds import SplitsRows, make_folds, map_folds
from plainfit.linear_model.least_squares import Ridge, check_strengths, solve_ridge
from plainfit.linear_model.scoring import find_scorer
from plainfit.optimize.least_squares import ridge_path
from plainfit.optimize.leave_one_out import (
    check_size,
    leave_one_out_errors,
    left_out_by_duals,
    suits_duals,
)
from plainfit.optimize.minimise import Fit, Problem
from plainfit.optimize.row_space import row_space

# From the index of the best alpha, or of each target's.
type Solve = Callable[[NDArray[np.intp]], Fit]


class RidgeCV(SplitsRows, LinearRegressor, SeveralOutputs):
    """A `Ridge` whose alpha scores best on held-out rows.

    Parameters
    ----------
    alphas : list of floats, default=(0.1, 1.0, 10.0)
    fit_intercept : bool, default=True
    scoring : str or scorer, optional
        By default, the negative squared error with leave-one-out, and R² with folds.
    cv : int, splitter or list of (train, test), optional
        By default, exact leave-one-out, which costs about as much as two fits.
    store_cv_results : bool, default=False
    alpha_per_target : bool, default=False
        These two need leave-one-out.
    gcv_mode
        Has no effect: the route is chosen from the data.

    Attributes
    ----------
    alpha_, best_score_ : float, or ndarray of shape (n_targets,)
    cv_results_ : ndarray of shape (n_samples, n_alphas) or (n_samples, n_targets, n_alphas)
        The weighted squared errors or, with `scoring`, the predictions, of the rows with weight.
    coef_, intercept_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> RidgeCV().fit([[0], [1], [2], [3]], [1, 3, 5, 7]).alpha_
    0.1
    """

    _records = ("alpha_", "best_score_", "cv_results_")

    def __init__(
        self,
        alphas: Any = (0.1, 1.0, 10.0),
        *,
        fit_intercept: bool = True,
        scoring: Any = None,
        cv: Any = None,
        gcv_mode: str | None = None,
        store_cv_results: bool = False,
        alpha_per_target: bool = False,
    ) -> None:
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.scoring = scoring
        self.cv = cv
        self.gcv_mode = gcv_mode
        self.store_cv_results = store_cv_results
        self.alpha_per_target = alpha_per_target

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to X, dense or sparse, and one or more targets y. `groups` go to the splitter."""
        alphas = check_strengths("alphas", self.alphas, zero=self.cv is not None)
        check_choice("gcv_mode", self.gcv_mode, (None, "auto", "svd", "eigen"))
        for name in ("store_cv_results", "alpha_per_target"):
            if check_flag(name, getattr(self, name)) and self.cv is not None:
                raise ValueError(f"cv!=None and {name}=True are incompatible. Leave one out.")
        problem = check_regression(self, X, y, sample_weight, several_outputs=True)

        with single_threaded_blas():
            if self.cv is None:
                scores, solve = self._leave_one_out(weighted_rows(problem), alphas)
            else:
                folds = make_folds(self.cv, problem, groups)
                by_fold = map_folds(partial(self._score_fold, alphas=alphas), problem, folds, 1)
                scores, solve = np.mean(by_fold, axis=0)[None], partial(_refit, problem, alphas)
            chosen = np.nan_to_num(scores, nan=-np.inf).argmax(axis=1)
            fit, best, top = solve(chosen), alphas[chosen], scores.max(axis=1)

        warn_unless_converged(self, fit)
        self._keep(fit, problem.y.ndim == 1, to_float32=are_float32(problem.X, y))
        self.alpha_, self.best_score_ = (
            each if len(each) > 1 else each.item() for each in (best, top)
        )
        return self

    def _leave_one_out(self, problem: Problem, alphas: Floats) -> tuple[Floats, Solve]:
        check_size(problem.X)
        posed, space = problem._replace(y=problem.y.reshape(len(problem.y), -1)), None
        n_rows, n_columns = problem.X.shape
        if suits_duals(n_rows, n_columns) and (duals := left_out_by_duals(posed, alphas)):
            return self._score_left_out(problem, duals.errors), duals.fit
        if n_columns > n_rows:
            space = row_space(problem.X, problem.fit_intercept)
            posed = posed._replace(X=space.coordinates)

        def solve(chosen: NDArray[np.intp]) -> Fit:
            fit = _refit(posed, alphas, chosen)
            return Fit(*space.to_model(fit.coef, fit.intercept)) if space else fit

        return self._score_left_out(problem, leave_one_out_errors(posed, alphas)), solve

    def _score_left_out(self, problem: Problem, errors: Floats) -> Floats:
        """A row of scores for each target, or one for all. `errors` is used up."""
        y, weights = problem.y.reshape(len(problem.y), -1), problem.weights
        groups = np.arange(y.shape[1]).reshape((-1, 1) if self.alpha_per_target else (1, -1))
        if self.scoring is None:
            results = np.square(errors, out=errors)
            if weights is not None:
                results *= weights[:, None, None]
            scores: Any = -results.mean(axis=0)[groups].mean(axis=1)
        else:
            results, score = y[:, :, None] - errors, find_scorer(self.scoring, is_classifier=False)
            echo = _with_model(np.eye(groups.shape[1]), np.zeros(groups.shape[1]))
            scores = [
                [
                    score(echo, each[:, group], _flat(y[:, group]), weights)
                    for each in np.moveaxis(results, 2, 0)
                ]
                for group in groups
            ]
        if self.store_cv_results:
            self.cv_results_ = results.reshape(*problem.y.shape, -1)
        return np.asarray(scores)

    def _score_fold(self, training: Problem, test: Problem, alphas: Floats) -> list[float]:
        score = find_scorer(self.scoring, is_classifier=False)
        models = ridge_path(training._replace(y=training.y.reshape(len(training.y), -1)), alphas)
        return [score(_with_model(*each), test.X, _flat(test.y), test.weights) for each in models]


def _refit(problem: Problem, alphas: Floats, chosen: NDArray[np.intp]) -> Fit:
    return solve_ridge(Ridge(), problem, alphas[chosen]).fit


def _with_model(coef: Floats, intercept: Floats) -> Ridge:
    model = Ridge()
    model.coef_, model.intercept_ = _flat(coef.T).T, intercept
    model.n_features_in_ = coef.shape[1]
    return model


def _flat(y: Floats) -> Floats:
    return y[:, 0] if y.shape[1:] == (1,) else y
