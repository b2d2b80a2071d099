"""Logistic regression, with its penalty chosen by cross-validation."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Rows
from plainfit._data.parameters import check_choice, check_flag, check_integer, is_integer
from plainfit._linear.fitting import (
    check_classification,
    limits_of,
    require_two_classes,
    warn_unless_converged,
    weighted_classes,
    weighted_rows,
)
from plainfit._runtime.arrays import Floats
from plainfit.linear_model.folds import SplitsRows, make_folds, map_folds
from plainfit.linear_model.least_squares import check_strengths
from plainfit.linear_model.logistic import SOLVERS, LogisticModel, LogisticRegression, with_log_loss
from plainfit.linear_model.scoring import Scorer, find_scorer
from plainfit.optimize.minimise import Fit, Problem, minimise, minimise_path
from plainfit.optimize.newton import Limits
from plainfit.optimize.scores import pass_cost
from plainfit.penalties import Penalty


class _Search(NamedTuple):
    """What is the same in every fold."""

    classes: NDArray[Any]
    alphas: Floats
    ratios: Floats
    score: Scorer
    limits: Limits

    def run(self, training: Problem, test: Problem) -> tuple[list[Fit], list[float]]:
        """A fit and a score for each ratio and alpha."""
        model, fits, scores = LogisticRegression(), [], []
        model.n_features_in_, labels = test.X.shape[1], self.classes[test.y.astype(np.intp)]
        for ratio in self.ratios:
            penalties = [Penalty.mixed(alpha, ratio) for alpha in self.alphas]
            for fit in self._path(training, penalties):
                model._keep(fit, self.classes)
                fits.append(fit)
                scores.append(self.score(model, test.X, labels, test.weights))
                self.limits.advance()
        return fits, scores

    def _path(self, training: Problem, penalties: list[Penalty]) -> Iterable[Fit]:
        if training.y.min() < training.y.max():
            posed, loss = with_log_loss(training, self.classes)
            return minimise_path(posed, loss, penalties, self.limits.quiet())
        # One class, as an early fold of a time series may have, has no finite optimum. Laplace's
        # rule of succession stands in, and favours no penalty over another.
        logs = np.log1p(np.bincount(training.y.astype(np.intp), minlength=len(self.classes)))
        intercept = np.diff(logs) if len(logs) == 2 else logs - logs.mean()
        coef = np.zeros((len(intercept), training.X.shape[1]))
        return [Fit(coef, intercept * training.fit_intercept)] * len(penalties)


class LogisticRegressionCV(SplitsRows, LogisticModel):
    """A `LogisticRegression` whose alpha and l1_ratio score best on held-out rows.

    Parameters
    ----------
    alphas : int or list of floats, default=10
        The values to try, or how many to space evenly in the logarithm from 1e4 down to 1e-4.
    Cs : int or list of floats, default=10
        Another way to set `alphas`, as their inverses. One of the two must stay at 10.
    l1_ratios : list of floats from 0 to 1, optional
        By default only 0, which is an L2 penalty.
    cv : int, splitter or list of (train, test), optional
        By default, 5 stratified folds.
    scoring : str or scorer, default="neg_log_loss"
        Also what `score` returns. None means accuracy.
    refit : bool, default=True
        Fit the best on average to every row. Otherwise, average each fold's best: their alphas
        if `alphas` was set, or else their Cs.
    use_legacy_attributes : bool, default=False
        True gives scikit-learn's older shapes: `alpha_`, `C_` and `l1_ratio_` have an entry for
        each row of `coef_`, `scores_` and `coefs_paths_` are dicts by class, and alphas come before
        l1_ratios, which have an axis only if they are given.
    fit_intercept, tol, max_iter, class_weight, n_jobs, verbose, solver, dual, intercept_scaling, \
random_state
        As for `LogisticRegression`. Class weights count in the held-out scores too.

    Attributes
    ----------
    alpha_, C_, l1_ratio_ : float
    alphas_, Cs_, l1_ratios_ : ndarray
    scores_, n_iter_ : ndarray of shape (n_folds, n_l1_ratios, n_alphas)
    coefs_paths_ : ndarray of shape (n_folds, n_l1_ratios, n_alphas, n_scores, n_features + 1)
        The intercept is last, and absent if none is fitted.
    classes_, coef_, intercept_, n_features_in_, feature_names_in_
    """

    _records = (
        *("alpha_", "C_", "l1_ratio_", "alphas_", "Cs_", "l1_ratios_"),
        *("scores_", "coefs_paths_", "n_iter_"),
    )

    def __init__(
        self,
        *,
        alphas: Any = 10,
        Cs: Any = 10,
        l1_ratios: Any = None,
        fit_intercept: bool = True,
        cv: Any = None,
        dual: bool = False,
        scoring: Any = "neg_log_loss",
        solver: str = "auto",
        tol: float = 1e-8,
        max_iter: int = 200,
        class_weight: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        refit: bool = True,
        intercept_scaling: float = 1.0,
        random_state: Any = None,
        use_legacy_attributes: bool = False,
    ) -> None:
        self.alphas = alphas
        self.Cs = Cs
        self.l1_ratios = l1_ratios
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.dual = dual
        self.scoring = scoring
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.refit = refit
        self.intercept_scaling = intercept_scaling
        self.random_state = random_state
        self.use_legacy_attributes = use_legacy_attributes

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to X, dense or sparse, and labels y. `groups` go to the splitter."""
        alphas, Cs, ratios = self._grid()
        score = find_scorer(self.scoring, is_classifier=True)
        problem, classes = check_classification(self, X, y, sample_weight)
        require_two_classes(problem, classes)
        problem = weighted_classes(problem, classes, self.class_weight)
        folds = make_folds(self.cv, problem, groups, stratified=True)

        with limits_of(self, total=len(folds) * len(ratios) * len(Cs)) as limits:
            search = _Search(classes, alphas, ratios, score, limits)
            cost = (len(classes) - 1) * pass_cost(Rows(problem.X))
            by_fold, scores = zip(*map_folds(search.run, problem, folds, cost), strict=True)
            fits, shape = (
                [fit for each in by_fold for fit in each],
                (len(folds), len(ratios), len(Cs)),
            )
            self.alphas_, self.Cs_, self.l1_ratios_ = alphas, Cs, ratios
            self.scores_ = np.reshape(scores, shape)
            fit = self._choose(by_fold)
            if self.refit:
                whole = weighted_rows(problem)
                penalty = Penalty.mixed(self.alpha_, self.l1_ratio_)
                fit = minimise(
                    *with_log_loss(whole, classes), penalty, limits.quiet(), start=fit[:2]
                )

        warn_unless_converged(self, next((each for each in fits if not each.converged), fit))
        self._keep(fit, classes, to_float32=self._shows_float32(problem.X))
        paths = np.array([np.column_stack(each[: 1 + problem.fit_intercept]) for each in fits])
        self.coefs_paths_ = paths.reshape(*shape, *paths.shape[1:])
        self.n_iter_ = np.reshape([each.n_iter for each in fits], shape)
        if self.use_legacy_attributes:
            self._reshape_by_class()
        return self

    def _reshape_by_class(self: Any) -> None:
        labels = self.classes_[-len(self.coef_) :].tolist()
        chosen = self.alpha_, self.C_, self.l1_ratio_
        self.alpha_, self.C_, self.l1_ratio_ = np.outer(chosen, np.ones(len(labels)))
        ratios: Any = 0 if self.l1_ratios is None else slice(None)
        scores, n_iter, paths = (
            each.swapaxes(1, 2)[:, :, ratios]
            for each in (self.scores_, self.n_iter_, self.coefs_paths_)
        )
        self.scores_, self.n_iter_ = {label: scores.copy() for label in labels}, n_iter[None]
        self.coefs_paths_ = dict(zip(labels, np.moveaxis(paths, -2, 0), strict=True))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The score that `scoring` names, which by default is the negative log loss."""
        scoring = "accuracy" if self.scoring is None else self.scoring
        return find_scorer(scoring, is_classifier=True)(self, X, y, sample_weight)

    def _grid(self) -> tuple[Floats, Floats, Floats]:
        """The alphas, their inverses and the ratios."""
        check_choice("solver", self.solver, SOLVERS)
        check_flag("refit", self.refit)
        check_flag("use_legacy_attributes", self.use_legacy_attributes)
        ratios = check_strengths(
            "l1_ratios", 0 if self.l1_ratios is None else self.l1_ratios, at_most=1
        )
        if _is_set(self.alphas) and _is_set(self.Cs):
            raise ValueError("Set either alphas or Cs, not both: each C is 1 / alpha.")
        name, given = ("alphas", self.alphas) if _is_set(self.alphas) else ("Cs", self.Cs)
        if is_integer(given):
            Cs = np.logspace(-4, 4, check_integer(name, given, at_least=1))
        elif name == "Cs":
            Cs = check_strengths(name, given, zero=False, finite=False)
        else:
            alphas = check_strengths(name, given)
            return alphas, _inverse(alphas), ratios
        return 1 / Cs, Cs, ratios

    def _choose(self, by_fold: tuple[list[Fit], ...]) -> Fit:
        """Set alpha_, C_ and l1_ratio_, and return the mean of the folds' fits for them."""
        scores = np.nan_to_num(self.scores_.reshape(len(by_fold), -1), nan=-np.inf)
        best = np.full(len(scores), scores.sum(axis=0).argmax()) if self.refit else scores.argmax(1)
        rows, columns = np.divmod(np.unique(best) if self.refit else best, len(self.Cs_))
        self.l1_ratio_ = float(self.l1_ratios_[rows].mean())
        if _is_set(self.alphas):
            self.alpha_ = float(self.alphas_[columns].mean())
            self.C_ = float(_inverse(self.alpha_))
        else:
            self.C_ = float(self.Cs_[columns].mean())
            self.alpha_ = 1 / self.C_
        chosen = [fits[index] for fits, index in zip(by_fold, best, strict=True)]
        coef, intercept = (np.mean([fit[part] for fit in chosen], axis=0) for part in (0, 1))
        return Fit(coef, intercept)


def _is_set(grid: Any) -> bool:
    return not (is_integer(grid) and grid == 10)


def _inverse(alpha: Any) -> Any:
    with np.errstate(divide="ignore"):  # No penalty is an infinite C.
        return np.divide(1, alpha)
