"""Classification by gradient descent."""

from typing import Any, Self

import numpy as np
import scipy.special
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from plainfit._base import classes_of_stream
from plainfit._dask import by_partition
from plainfit._data.features import check_fitted
from plainfit._data.finite import check_finite
from plainfit._data.parameters import check_choice, check_number, refuse
from plainfit._linear.base import LinearClassifier
from plainfit._linear.fitting import (
    check_classification,
    require_two_classes,
    weighted_classes,
    weighted_rows,
    with_signs,
)
from plainfit._linear.probabilities import (
    Finish,
    fill_log_probabilities,
    fill_probabilities,
    from_scores,
)
from plainfit._runtime.arrays import Floats
from plainfit.linear_model.sgd import GradientDescent, wants_validation
from plainfit.linear_model.sgd_plan import Choice, classification_losses
from plainfit.optimize.minimise import Problem


def _has_probabilities(model: "SGDClassifier") -> bool:
    if model.loss not in ("log_loss", "multinomial", "modified_huber"):
        raise AttributeError(f"loss={model.loss!r} gives no probabilities. Use 'log_loss'.")
    return True


class SGDClassifier(LinearClassifier, GradientDescent):
    """Minimise the mean loss plus a penalty, by stochastic, mini-batch or batch gradient descent.

    Parameters
    ----------
    loss : str, default="hinge"
        Or "log_loss", "multinomial", "modified_huber", "squared_hinge", "perceptron", or a loss of
        `SGDRegressor`. "multinomial" is the cross-entropy of the softmax; the others fit each class
        against the rest.
    learning_rate : str, default="optimal"
    power_t : float, default=0.5
    class_weight : "balanced" or dict, optional
    n_jobs : int, optional
        The number of threads for `batch_size=None`. By default, every core.

    The other parameters are those of `SGDRegressor`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
    intercept_ : ndarray of shape (1,) or (n_classes,)
    loss_curve_, validation_curve_, n_iter_, t_, n_features_in_, feature_names_in_
        As for `SGDRegressor`.

    Examples
    --------
    >>> SGDClassifier(random_state=0).fit([[10], [20], [80], [90]], list("aabb")).predict([[75]])
    array(['b'], dtype='<U1')
    """

    _is_regression = False

    def __init__(
        self,
        loss: str = "hinge",
        *,
        penalty: str | None = "l2",
        alpha: float = 0.0001,
        l1_ratio: float | None = 0.15,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | str | None = "auto",
        shuffle: bool = True,
        verbose: int = 0,
        epsilon: float = 0.1,
        n_jobs: int | None = None,
        random_state: Any = None,
        learning_rate: str = "optimal",
        eta0: float = 0.01,
        power_t: float = 0.5,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        class_weight: Any = None,
        warm_start: bool = False,
        average: bool | int = False,
        batch_size: int | None = 1,
        decay: float = 0.01,
        update_tol: float | None = None,
        standardize: bool = True,
    ) -> None:
        self.loss = loss
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.verbose = verbose
        self.epsilon = epsilon
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.learning_rate = learning_rate
        self.eta0 = eta0
        self.power_t = power_t
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.average = average
        self.batch_size = batch_size
        self.decay = decay
        self.update_tol = update_tol
        self.standardize = standardize

    def fit(
        self,
        X: Any,
        y: Any,
        coef_init: Any = None,
        intercept_init: Any = None,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
    ) -> Self:
        """Fit to X, dense or sparse, and y. With `X_val` and `y_val`, stop early on their loss."""
        problem, classes = check_classification(self, X, y, sample_weight)
        problem, validation = (
            weighted_rows(weighted_classes(problem, classes, self.class_weight)),
            None,
        )
        require_two_classes(problem, classes)
        if wants_validation(X_val, y_val):
            validation, _ = check_classification(
                self, X_val, y_val, None, known=classes, reset=False
            )
            check_finite(validation.X, "X_val")
        posed, choice, n_outputs = self._pose(problem, classes)
        validation = validation and self._pose(validation, classes)[0]
        self._fit(posed, validation, choice, n_outputs, (coef_init, intercept_init))
        self._round_for(problem.X)
        self.classes_ = classes
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Run one epoch on these rows. The first call's centre and scale serve every later one.

        The first call must list in `classes` every label that the stream will hold.
        """
        self._check_streaming()
        is_first = not hasattr(self, "classes_")
        known = classes_of_stream(self, classes)
        if len(known) < 2:
            raise ValueError(f"classes must list at least 2 classes, but has one class: {known}.")
        if isinstance(self.class_weight, str):
            raise refuse("class_weight", self.class_weight, "None or a dict with partial_fit")
        problem, _ = check_classification(self, X, y, sample_weight, known=known, reset=is_first)
        problem = weighted_rows(weighted_classes(problem, known, self.class_weight))
        self._partial_fit(*self._pose(problem, known))
        self._round_for(problem.X)
        self.classes_ = known
        return self

    @available_if(_has_probabilities)
    @by_partition
    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each of `classes_`."""
        if self.loss != "modified_huber":
            return self._from_logits(X, fill_probabilities)
        scores = self.decision_function(X)
        by_class = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        shares = by_class.clip(-1, 1) + 1
        shares[~shares.any(axis=1)] = 1
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    @available_if(_has_probabilities)
    @by_partition
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        if self.loss != "modified_huber":
            return self._from_logits(X, fill_log_probabilities)
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))

    def _from_logits(self, X: Any, finish: Finish) -> Floats:
        """Against the rest, the classes' sigmoids are scaled to add up to 1."""
        check_fitted(self, "coef_")
        if len(self.classes_) == 2 or self.loss == "multinomial":
            return self._from_scores(X, finish)
        scores, zeros = self._scores(X), np.zeros(len(self.classes_))
        found = from_scores(scores, lambda part: scipy.special.log_expit(part.T), zeros, finish, 20)
        return found.values

    def _pose(self, problem: Problem, classes: NDArray[Any]) -> tuple[Problem, Choice, int]:
        epsilon = check_number("epsilon", self.epsilon, at_least=0)
        choices = classification_losses(epsilon, len(classes))
        choice = choices[check_choice("loss", self.loss, choices)]
        return (
            (with_signs(problem), choice, 1)
            if len(classes) == 2
            else (problem, choice, len(classes))
        )
