"""Regression by gradient descent."""

from typing import Any, Self

from plainfit._data.finite import check_finite
from plainfit._data.parameters import check_choice, check_number
from plainfit._linear.base import LinearRegressor
from plainfit._linear.fitting import check_regression, weighted_rows
from plainfit.linear_model.sgd import GradientDescent, wants_validation
from plainfit.linear_model.sgd_plan import Choice, regression_losses


class SGDRegressor(LinearRegressor, GradientDescent):
    """Minimise the mean loss plus a penalty, by stochastic, mini-batch or batch gradient descent.

    A rate that makes the steps grow raises `plainfit.optimize.DivergenceError`.

    Parameters
    ----------
    loss : str, default="squared_error"
        Half the squared error, or "absolute_error", "huber", "epsilon_insensitive" or
        "squared_epsilon_insensitive".
    penalty : "l2", "l1", "elasticnet" or None, default="l2"
    alpha : float, default=1e-4
    l1_ratio : float from 0 to 1, default=0.15
        The penalty is alpha·(l1_ratio·Σ|coef| + (1 − l1_ratio)·Σcoef² / 2), in the user's units.
    batch_size : int or None, default=1
        The rows in each step. None means all of them.
    learning_rate : str, default="invscaling"
        After t steps: "constant" is eta0; "inverse_time" is eta0 / (1 + decay·t); "invscaling" is
        eta0 / (t + 1)**power_t; "optimal" is 1 / (alpha·(t + t0)); "adaptive" is eta0, divided by
        5 whenever the loss stalls; "pa1" and "pa2" are the passive-aggressive rules.
    eta0, decay, power_t : float, defaults 0.01, 0.01 and 0.25
    standardize : bool, default=True
        Descend on centred and scaled columns, or on their principal axes if some are nearly
        dependent. `coef_` is in the user's units either way.
    max_iter : int, default=1000
        The most epochs.
    tol : float, None or "auto", default="auto"
    n_iter_no_change : int, default=5
        Stop after this many epochs that improve the best loss by less than `tol`. With
        `standardize`, a regression's `tol` is relative to the spread of y. "auto" is 1e-3, or
        1e-4 with `batch_size=None`.
    update_tol : float, optional
        Instead of watching the training loss, stop when an epoch moves no parameter by this much.
    early_stopping : bool, default=False
    validation_fraction : float, default=0.1
        Watch the loss on this share of the rows, held out, and keep the best epoch.
    epsilon : float, default=0.1
        Where Huber's loss turns, and the error that the insensitive losses ignore.
    average : bool or int, default=False
        Return the mean of the coefficients after every step, or from this step on.
    shuffle : bool, default=True
    random_state : int or NumPy generator, optional
    fit_intercept : bool, default=True
    warm_start : bool, default=False
    verbose : int, default=0

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : ndarray of shape (1,)
    loss_curve_ : list of float
        For each epoch, the mean of each row's loss before its step, plus the penalty.
    validation_curve_ : list of float
        The mean held-out loss after each epoch; empty without held-out rows.
    n_iter_ : int
    t_ : float
        The number of steps, plus 1.
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> descent = SGDRegressor(batch_size=None, learning_rate="constant", eta0=0.5, penalty=None)
    >>> descent.fit([[1000], [2000], [3000]], [2, 4, 6]).predict([[4000]]).round(1)
    array([8.])
    """

    def __init__(
        self,
        loss: str = "squared_error",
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
        random_state: Any = None,
        learning_rate: str = "invscaling",
        eta0: float = 0.01,
        power_t: float = 0.25,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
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
        self.random_state = random_state
        self.learning_rate = learning_rate
        self.eta0 = eta0
        self.power_t = power_t
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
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
        problem, validation = weighted_rows(check_regression(self, X, y, sample_weight)), None
        if wants_validation(X_val, y_val):
            validation = check_regression(self, X_val, y_val, None, reset=False)
            check_finite(validation.X, "X_val")
        self._fit(problem, validation, self._choice(), 1, (coef_init, intercept_init))
        self._round_for(problem.X, y)
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Run one epoch on these rows. The first call's centre and scale serve every later one."""
        self._check_streaming()
        problem = check_regression(self, X, y, sample_weight, reset=not hasattr(self, "coef_"))
        self._partial_fit(weighted_rows(problem), self._choice(), 1)
        self._round_for(problem.X, y)
        return self

    def _choice(self) -> Choice:
        choices = regression_losses(check_number("epsilon", self.epsilon, at_least=0))
        return choices[check_choice("loss", self.loss, choices)]
