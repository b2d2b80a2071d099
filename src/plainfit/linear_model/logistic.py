"""Logistic regression, for two classes or more."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from plainfit._base import check_classes
from plainfit._dask import by_partition, is_dask
from plainfit._data.parameters import check_choice, check_number
from plainfit._data.precision import are_float32
from plainfit._linear.base import LinearClassifier
from plainfit._linear.fitting import (
    GLM_SOLVERS,
    check_classification,
    limits_of,
    require_two_classes,
    warm_start,
    warn_unless_converged,
    weighted_classes,
    weighted_rows,
    with_signs,
)
from plainfit._linear.probabilities import fill_log_probabilities, fill_probabilities
from plainfit._runtime.arrays import Floats
from plainfit.linear_model.inference import Inference
from plainfit.losses.formulas import CrossEntropy, Logistic, Loss
from plainfit.optimize.minimise import Fit, Problem, minimise
from plainfit.penalties import Penalty

SOLVERS = (*GLM_SOLVERS, "liblinear", "sag", "saga")
_L1_RATIOS: dict[str | None, float] = {"l2": 0.0, "l1": 1.0}
_UNSET = "deprecated"  # scikit-learn's word for a `penalty` that was not given.


class LogisticModel(LinearClassifier):
    @by_partition
    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each of `classes_`."""
        return self._from_scores(X, fill_probabilities)

    @by_partition
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`, finite even where that rounds to 0."""
        return self._from_scores(X, fill_log_probabilities)

    def _shows_float32(self, X: Any) -> bool:
        """Programs that name liblinear have always had float64."""
        return are_float32(X) and self.solver != "liblinear"


def with_log_loss(problem: Problem, classes: NDArray[Any]) -> tuple[Problem, Loss]:
    require_two_classes(problem, classes)
    if len(classes) == 2:
        return with_signs(problem), Logistic()
    return problem, CrossEntropy(len(classes))


class LogisticRegression(Inference, LogisticModel):
    """Minimise Σ weight·log loss + alpha·(l1_ratio·Σ|coef| + (1 − l1_ratio)·Σcoef² / 2).

    Two classes share one score, whose sigmoid is the probability of the second. More classes have
    a score each, and their softmax.

    Parameters
    ----------
    penalty : "l2", "l1", "elasticnet" or None, optional
        Another way to set `l1_ratio` to 0 or 1, or `alpha` to 0.
    alpha : float, default=1.0
        The penalty's strength. 0 means no penalty.
    C : float, default=1.0
        Another way to set `alpha`, to 1 / C. One of the two must stay at 1.
    l1_ratio : float from 0 to 1, default=0.0
    tol : float, default=1e-8
        How near the minimum to stop, relative to the objective.
    fit_intercept : bool, default=True
    class_weight : "balanced" or dict, optional
    max_iter : int, default=200
    verbose : int, default=0
    warm_start : bool, default=False
    n_jobs : int, optional
        The number of threads. By default, every core.
    solver, dual, intercept_scaling, random_state
        Have no effect: the route is chosen from the data, and the intercept is never penalised.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
    intercept_ : ndarray of shape (1,) or (n_classes,)
    n_iter_ : ndarray of shape (1,)
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> model = LogisticRegression().fit([[0], [1], [2], [3]], ["no", "no", "yes", "yes"])
    >>> model.predict_proba([[1.5], [3]]).round(2)
    array([[0.5 , 0.5 ],
           [0.19, 0.81]])
    """

    _likelihood = Logistic()

    def __init__(
        self,
        penalty: str | None = _UNSET,
        *,
        alpha: float = 1.0,
        C: float = 1.0,
        l1_ratio: float | None = 0.0,
        dual: bool = False,
        tol: float = 1e-8,
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: Any = None,
        random_state: Any = None,
        solver: str = "auto",
        max_iter: int = 200,
        verbose: int = 0,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.alpha = alpha
        self.C = C
        self.l1_ratio = l1_ratio
        self.dual = dual
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.random_state = random_state
        self.solver = solver
        self.max_iter = max_iter
        self.verbose = verbose
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to X, dense or sparse, and labels y of any type."""
        penalty = self._penalty()
        self._warn_if_overruled()
        check_choice("solver", self.solver, SOLVERS)
        if is_dask(X):
            from plainfit.linear_model._dask import logistic_on_partitions

            fit, classes, is_unbounded = logistic_on_partitions(self, X, y, sample_weight, penalty)
        else:
            problem, classes = check_classification(self, X, y, sample_weight)
            X = problem.X
            problem = weighted_rows(weighted_classes(problem, classes, self.class_weight))
            posed, loss = with_log_loss(problem, classes)
            start = warm_start(self, 1 if len(classes) == 2 else len(classes))
            with limits_of(self) as limits:
                fit = minimise(posed, loss, penalty, limits, start=start)
            is_unbounded = penalty == (0, 0) and separates(fit, problem)

        if is_unbounded:
            message = (
                "The classes are perfectly separated, so without a penalty the coefficients have "
                "no finite optimum and the probabilities are 0 or 1. Use a finite C."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        else:
            warn_unless_converged(self, fit)
        self._keep(fit, classes, to_float32=self._shows_float32(X))
        self.n_iter_ = np.array([fit.n_iter], np.int32)
        return self

    def _penalty(self) -> Penalty:
        named = check_choice("penalty", self.penalty, (_UNSET, "l2", "l1", "elasticnet", None))
        strength = self._strength()
        is_unset = self.l1_ratio is None and named != "elasticnet"
        ratio = 0.0 if is_unset else check_number("l1_ratio", self.l1_ratio, at_least=0, at_most=1)
        return Penalty.mixed(0.0 if named is None else strength, _L1_RATIOS.get(named, ratio))

    def _strength(self) -> float:
        alpha = check_number("alpha", self.alpha, at_least=0)
        C = check_number("C", self.C, above=0, below=None)
        if alpha != 1 and C != 1:
            raise ValueError(f"Set either alpha={alpha:g} or C={C:g}, not both: C is 1 / alpha.")
        return alpha / C

    def _warn_if_overruled(self) -> None:
        """No error, since a search over `penalty` often sets the others for all its values."""
        if self.penalty is None and self._strength() not in (0, 1):
            message = "Setting penalty=None will ignore the C or alpha. Leave `penalty` out."
        elif self.l1_ratio and self.l1_ratio != _L1_RATIOS.get(self.penalty, self.l1_ratio):
            message = (
                f"Inconsistent values: penalty={self.penalty} with l1_ratio={self.l1_ratio}. "
                "`penalty` decides; leave it out to use l1_ratio."
            )
        else:
            return
        warnings.warn(message, UserWarning, stacklevel=3)

    def _restraint(self) -> str | None:
        if self.class_weight is not None:
            return "class_weight=None"
        return None if self._penalty() == (0, 0) else "C=np.inf"

    def _likelihood_target(self, y: Any, n_rows: int) -> Floats:
        return 2.0 * check_classes(self, y, n_rows, self.classes_)[1] - 1


def separates(fit: Fit, problem: Problem) -> bool:
    for part in (problem.take(np.arange(min(len(problem.y), 500))), problem):
        scores = part.X @ fit.coef.T + fit.intercept
        if not np.array_equal(scores.argmax(1) if len(fit.coef) > 1 else scores[:, 0] > 0, part.y):
            return False
    return True
