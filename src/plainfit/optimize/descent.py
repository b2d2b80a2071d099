"""Gradient descent on any function whose gradient is known."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from plainfit._data.finite import check_finite
from plainfit._data.parameters import check_number
from plainfit._runtime.arrays import Floats
from plainfit._runtime.progress import progress_bar
from plainfit.optimize.schedules import named_schedule
from plainfit.optimize.stopping import (
    Descent,
    DivergenceError,
    check_stopping,
    descend,
    is_running_away,
)
from plainfit.penalties import Penalty, soft_threshold

_RUNAWAY_GROWTH = 1e3


def descent_step(theta: Floats, gradient: Floats, rate: float, penalty: Penalty) -> Floats:
    """A step down the loss and the L2 penalty, and then the proximal step of L1."""
    kept = np.maximum(1 - rate * penalty.l2, 0)
    return np.asarray(soft_threshold(kept * theta - rate * gradient, rate * penalty.l1))


def gradient_descent(
    gradient: Callable[[Floats], ArrayLike],
    start: ArrayLike,
    *,
    loss: Callable[[Floats], float] | None = None,
    validation_loss: Callable[[Floats], float] | None = None,
    learning_rate: str = "constant",
    eta0: float = 0.01,
    decay: float = 0.01,
    power_t: float = 0.25,
    l1: float = 0.0,
    l2: float = 0.0,
    max_iter: int = 1000,
    update_tol: float | None = 1e-6,
    tol: float | None = 0.0,
    n_iter_no_change: int = 5,
    verbose: int = 0,
) -> Descent:
    """Repeat `theta -= rate * gradient(theta)`.

    Parameters
    ----------
    gradient : function from parameters to an array of their shape
    start : array-like of any shape
    loss, validation_loss : functions from parameters to a number, optional
        Their values are kept as curves. With `validation_loss`, the best parameters are returned.
    learning_rate : "constant", "inverse_time", "invscaling" or "adaptive", default="constant"
        After t steps: eta0; eta0 / (1 + decay·t); eta0 / (t + 1)**power_t; or eta0, divided by 5
        whenever the loss stalls.
    eta0, decay, power_t : float, defaults 0.01, 0.01 and 0.25
    l1, l2 : float, default=0
        Add l1·Σ|theta| + l2·Σtheta² / 2 to the loss. L1 gives exact zeros.
    max_iter : int, default=1000
    update_tol : float or None, default=1e-6
        Stop when no parameter moves by this much.
    tol : float or None, default=0
    n_iter_no_change : int, default=5
        Stop after this many steps that improve the best `validation_loss` by less than `tol`. With
        `update_tol=None` and no `validation_loss`, the rule watches `loss`.
    verbose : int, default=0

    Returns
    -------
    Descent, with `theta`, `n_iter`, `loss_curve`, `validation_curve` and `converged`.

    Raises
    ------
    DivergenceError
        If the rate is too large.

    Examples
    --------
    >>> gradient_descent(lambda theta: 2 * (theta - 3), [0.0], eta0=0.1).theta.round(4)
    array([3.])
    """
    schedule = named_schedule(learning_rate, eta0, decay, power_t)
    stopping = check_stopping(max_iter, tol, n_iter_no_change, update_tol, learning_rate)
    penalty = Penalty(check_number("l1", l1, at_least=0), check_number("l2", l2, at_least=0))
    theta = np.array(start, np.float64)
    check_finite(theta.ravel(), "start")
    steepness: list[float] = []

    def epoch(share: float) -> tuple[Floats, float | None]:
        nonlocal theta
        value = None if loss is None else loss(theta) + penalty.value(theta)
        slopes = _checked(gradient(theta), theta, is_first=not steepness)
        theta = descent_step(theta, slopes, share * schedule.rate_after(len(steepness)), penalty)
        steepness.append(float(abs(slopes).max()))
        return theta, value

    with progress_bar("Descending", stopping.max_iter, show=verbose) as advance:
        found = descend(epoch, theta, stopping, validation_loss, advance)
    is_steeper = steepness[-1] > _RUNAWAY_GROWTH * steepness[0] and is_running_away(steepness)
    if is_running_away(found.loss_curve) or (is_steeper and loss is None):
        raise DivergenceError(found.n_iter)
    has_rule = update_tol is not None or (tol is not None and (loss or validation_loss))
    if has_rule and not found.converged:
        message = f"The descent was still moving after {max_iter} steps. Raise max_iter or eta0."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return found


def _checked(slopes: Any, theta: Floats, is_first: bool) -> Floats:
    slopes = np.asarray(slopes, np.float64)
    if slopes.shape != theta.shape:
        raise ValueError(
            f"The gradient has shape {slopes.shape}, but needs the shape of start, {theta.shape}."
        )
    if is_first:
        check_finite(slopes.ravel(), "gradient(start)")
    return np.asarray(slopes)
