"""The kernel support vector classifier."""

import sys
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.metaestimators import available_if

from plainfit._base import Classifier, check_classes
from plainfit._data.features import Matrix, check_fitted
from plainfit._data.parameters import (
    check_choice,
    check_flag,
    check_integer,
    check_number,
    random_generator,
)
from plainfit._data.state import State
from plainfit._data.targets import check_weights, class_weights
from plainfit._distance.choice import stored_for
from plainfit._distance.inputs import check_points_for, is_sparse, sparse_result
from plainfit._distance.terms import Array
from plainfit.svm._fitted import FittedSvc, fit_svc, stored_svc
from plainfit.svm._kernel_choice import check_kernel, choose_gamma
from plainfit.svm._machines import NO_WINNER
from plainfit.svm._pairs import Training, stratified_folds
from plainfit.svm._probability import class_probabilities, with_winner_first

_HARD_MARGIN = 1e100  # Stands for an infinite C, and is still 0 at a weight of 0.


class SVC(Classifier):
    """A support vector machine: minimise ½‖w‖² + C Σ weight × hinge loss, in a kernel's space.

    With more than two classes, one machine is fitted for each pair, and they vote.

    Parameters
    ----------
    C : float, default=1.0
        Infinity gives a hard margin.
    kernel : "rbf", "linear", "poly", "sigmoid", "precomputed" or callable, default="rbf"
        A function takes two matrices and returns the kernel between their rows.
    degree : int, default=3
    gamma : "scale", "auto" or float, default="scale"
        "scale" is 1 / (n_features × the weighted variance of X); "auto" is 1 / n_features.
    coef0 : float, default=0.0
    shrinking : bool, default=True
        Accepted for scikit-learn's sake; it does not change the optimum.
    probability : bool, default=False
        Whether to fit `predict_proba` too, by five-fold cross-validation.
    tol : float, default=1e-3
        How far the optimality conditions may be violated.
    cache_size : float, default=200
        Megabytes for rows of the kernel matrix, among all threads.
    class_weight : dict or "balanced", optional
    verbose : int, default=0
        1 shows a progress bar.
    max_iter : int, default=-1
        The most steps for each pair; -1 is no limit.
    decision_function_shape : "ovr" or "ovo", default="ovr"
        One column a class, or one a pair.
    break_ties : bool, default=False
        Whether margins break a tied vote. Otherwise the first of the classes wins.
    random_state : int or NumPy generator, optional
        It draws the folds for `probability`.
    n_jobs : int, optional
        The number of threads; by default all cores.

    Attributes
    ----------
    classes_, class_weight_, n_support_ : ndarray of shape (n_classes,)
    support_ : ndarray of shape (n_SV,)
    support_vectors_ : array of shape (n_SV, n_features)
    dual_coef_ : array of shape (n_classes − 1, n_SV)
    intercept_, n_iter_ : ndarray of shape (n_pairs,)
    coef_ : array of shape (n_pairs, n_features), for the linear kernel only

    References
    ----------
    Cortes and Vapnik, "Support-vector networks", 1995.

    Examples
    --------
    >>> model = SVC(kernel="linear", C=10).fit([[0], [1], [3], [4]], ["a", "a", "b", "b"])
    >>> model.support_, model.coef_, model.intercept_
    (array([1, 2], dtype=int32), array([[1.]]), array([-2.]))
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: Any = None,
        verbose: int = 0,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the rows of X; or with a precomputed kernel, to their square kernel matrix."""
        C = min(check_number("C", self.C, above=0, below=None), _HARD_MARGIN)
        tol = check_number("tol", self.tol, above=0)
        max_iter = check_integer("max_iter", self.max_iter, at_least=-1)
        cache_bytes = 2**20 * check_number("cache_size", self.cache_size, above=0)
        check_flag("shrinking", self.shrinking)
        self._check_decision_parameters()
        X = check_points_for(self, X, reset=True)
        weights = check_weights(sample_weight, X.shape[0])
        classes, codes = _weighted_classes(*check_classes(self, y, X.shape[0]), weights)
        class_weight = class_weights(self.class_weight, classes, codes, weights)
        kernel = check_kernel(
            self.kernel, choose_gamma(self.gamma, X, weights), self.coef0, self.degree
        )
        if kernel.name == "precomputed" and is_sparse(X):
            raise TypeError("Sparse precomputed kernels cannot be used. Pass X.toarray().")
        if kernel.name == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel must be square, but has the shape {X.shape}.")

        costs = class_weight[codes] * (1.0 if weights is None else weights) * C
        folds = None
        if check_flag("probability", self.probability):
            folds = stratified_folds(codes, weights, random_generator(self.random_state))
        measure, max_steps = kernel.measure(), sys.maxsize if max_iter < 0 else max_iter
        training = Training(measure, X, codes, costs, folds, tol, max_steps, cache_bytes)
        self._keep(fit_svc(training, kernel, classes, class_weight, self.n_jobs, self.verbose))
        if self.fit_status_:
            message = (
                "The SVC stopped short of its optimum. Scale the columns, lower C or raise "
                "max_iter."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _check_decision_parameters(self) -> None:
        check_choice("decision_function_shape", self.decision_function_shape, ("ovr", "ovo"))
        check_flag("break_ties", self.break_ties)

    def _keep(self, fitted: FittedSvc) -> None:
        self._fitted, self._machines = fitted, fitted.machines()
        self.classes_, self.class_weight_ = fitted.classes, fitted.class_weight
        self.support_, self.n_support_ = fitted.support, fitted.n_support
        self.support_vectors_, self.n_iter_ = fitted.vectors, fitted.n_iter
        self.dual_coef_ = self._as_published(fitted.dual_coef)
        self.intercept_ = self._sign() * fitted.intercept
        self.shape_fit_, self.fit_status_ = (
            (fitted.n_rows, self.n_features_in_),
            int(not fitted.converged),
        )
        self._gamma = fitted.kernel.gamma

    def _sign(self) -> int:
        return -1 if len(self.classes_) == 2 else 1  # With two classes, positive is the second.

    def _as_published(self, coefs: Array) -> Matrix:
        coefs = self._sign() * coefs
        return sparse_result(coefs) if is_sparse(self.support_vectors_) else coefs

    @property
    def coef_(self) -> Matrix:
        check_fitted(self, "_fitted")
        if self._fitted.kernel.name != "linear":
            raise AttributeError("Only an SVC with kernel='linear' has coef_.")
        coef = self._as_published(self._machines.normals)
        (coef.data if is_sparse(coef) else coef).flags.writeable = False  # It is only a copy.
        return coef

    def _check_new_rows(self, X: Any) -> Matrix:
        check_fitted(self, "_fitted")
        self._check_decision_parameters()
        return stored_for(self._machines.measure, check_points_for(self, X, reset=False))

    def _decide(self, X: Any, decision: Callable[[Array], Array]) -> Array:
        X = self._check_new_rows(X)
        return self._machines.decide(X, decision, self.n_jobs, self.verbose)

    def decision_function(self, X: Any) -> Array:
        """One margin a row for two classes; otherwise as `decision_function_shape` says."""
        return self._decide(X, self._decision_values)

    def _decision_values(self, margins: Array) -> Array:
        if len(self.classes_) == 2:
            return -margins[:, 0]
        return margins if self.decision_function_shape == "ovo" else self._machines.scores(margins)

    def predict(self, X: Any) -> Array:
        """The class that wins the most pairs."""
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False, or else decision_function_shape 'ovr'.")
        X = self._check_new_rows(X)
        winners = self._machines.clear_winners(X, self.n_jobs, self.verbose)
        if (doubts := winners == NO_WINNER).any():
            rows = X if doubts.all() else X[doubts]
            winners[doubts] = self._machines.decide(rows, self._winners, self.n_jobs, self.verbose)
        return self.classes_[winners]

    def _winners(self, margins: Array) -> Array:
        count = self._machines.scores if self.break_ties else self._machines.votes
        return count(margins).argmax(axis=1)

    def _has_probabilities(self) -> bool:
        if not self.probability:
            raise AttributeError("Only an SVC with probability=True has predict_proba.")
        return True

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> Array:
        """Each class's probability. The likeliest is always the class that `predict` gives."""
        return self._decide(X, self._probabilities)

    @available_if(_has_probabilities)
    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))

    def _probabilities(self, margins: Array) -> Array:
        if self._fitted.sigmoids is None:
            raise NotFittedError("This SVC was fitted with probability=False. Fit it again.")
        shares = class_probabilities(margins, self._fitted.sigmoids, len(self.classes_))
        return with_winner_first(shares, self._winners(margins), np.abs(margins).mean(axis=1))

    def _export_state(self) -> State:
        return self._fitted.state()

    def _import_state(self, state: State) -> None:
        self._keep(stored_svc(state, self.n_features_in_))


def _weighted_classes(classes: Array, codes: Array, weights: Array | None) -> tuple[Array, Array]:
    """Leave out any class that has no weight. Its rows get some other code, which is never used."""
    is_kept = np.bincount(codes, weights) > 0
    if is_kept.sum() < 2:
        raise ValueError(
            "An SVC needs two classes or more, but y has only 1 class with any weight."
        )
    return classes[is_kept], np.maximum(np.cumsum(is_kept) - 1, 0)[codes]
