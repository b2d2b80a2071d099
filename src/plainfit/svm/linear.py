"""The linear support vector classifier."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from plainfit._data.limits import MAX_SEPARATE_CLASSES
from plainfit._data.parameters import check_choice, check_number, refuse
from plainfit._data.targets import class_weights
from plainfit._linear.base import LinearClassifier
from plainfit._linear.fitting import (
    check_classification,
    limits_of,
    require_two_classes,
    warn_unless_converged,
    weighted_classes,
    weighted_rows,
    with_signs,
)
from plainfit.losses.formulas import Hinge, Loss, SquaredHinge
from plainfit.optimize.dual import solve_svm
from plainfit.optimize.minimise import Problem, joined, minimise, minimise_each
from plainfit.penalties import Penalty

_LOSSES: dict[str, Loss] = {"squared_hinge": SquaredHinge(), "hinge": Hinge()}


class LinearSVC(LinearClassifier):
    """Minimise C·Σ weight·max(0, 1 − y·score)² + Σcoef² / 2, for y = ±1.

    With more than two classes, each is fitted against the rest. The intercept is not penalised.

    Parameters
    ----------
    penalty : "l2" or "l1", default="l2"
        "l1" replaces Σcoef² / 2 by Σ|coef|.
    loss : "squared_hinge" or "hinge", default="squared_hinge"
    tol : float, default=1e-8
        How near the minimum to stop, relative to the objective.
    C : float, default=1.0
    multi_class : "ovr"
    fit_intercept : bool, default=True
    class_weight : "balanced" or dict, optional
        With more than two classes, a class's weight applies only in its own fit.
    verbose : int, default=0
    max_iter : int, default=1000
    dual, intercept_scaling, random_state
        Have no effect: the route is chosen from the data.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
    intercept_ : ndarray of shape (1,) or (n_classes,)
    n_iter_ : int
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> LinearSVC().fit([[99], [100], [101], [102]], [0, 0, 1, 1]).predict([[100.4], [100.6]])
    array([0, 1])
    """

    _max_classes = MAX_SEPARATE_CLASSES

    def __init__(
        self,
        penalty: str = "l2",
        loss: str = "squared_hinge",
        *,
        dual: Any = "auto",
        tol: float = 1e-8,
        C: float = 1.0,
        multi_class: str = "ovr",
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: Any = None,
        verbose: int = 0,
        random_state: Any = None,
        max_iter: int = 1000,
    ) -> None:
        self.penalty = penalty
        self.loss = loss
        self.dual = dual
        self.tol = tol
        self.C = C
        self.multi_class = multi_class
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to X, dense or sparse, and labels y of any type."""
        loss = _LOSSES[check_choice("loss", self.loss, _LOSSES)]
        l1_ratio = float(check_choice("penalty", self.penalty, ("l1", "l2")) == "l1")
        penalty = Penalty.mixed(1 / check_number("C", self.C, above=0), l1_ratio)
        if self.multi_class != "ovr":
            wanted = "'ovr' (for one joint fit of all classes, use LogisticRegression)"
            raise refuse("multi_class", self.multi_class, wanted)
        problem, classes = check_classification(self, X, y, sample_weight)

        is_binary = len(classes) <= 2
        problem = weighted_classes(problem, classes, self.class_weight) if is_binary else problem
        problem = weighted_rows(problem)
        require_two_classes(problem, classes)
        with limits_of(self) as limits:
            task = loss, penalty, limits
            if is_binary:
                fit = minimise(with_signs(problem), *task, method=solve_svm)
            elif self.class_weight is None:
                signs = (with_signs(problem, index).y for index in range(len(classes)))
                fit = joined(list(minimise_each(problem, signs, *task, method=solve_svm)))
            else:
                parts = self._one_against_the_rest(problem, classes)
                fit = joined([minimise(each, *task, method=solve_svm) for each in parts])

        warn_unless_converged(self, fit)
        self._keep(fit, classes)
        self.n_iter_ = fit.n_iter
        return self

    def _one_against_the_rest(self, problem: Problem, classes: Any) -> Iterator[Problem]:
        codes: Any = problem.y
        weights = 1.0 if problem.weights is None else problem.weights
        factors = class_weights(self.class_weight, classes, codes, problem.weights)
        for index, factor in enumerate(factors):
            own = weights * np.where(codes == index, factor, 1.0)
            yield weighted_rows(with_signs(problem, index)._replace(weights=own))
