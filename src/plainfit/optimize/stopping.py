"""The loop over epochs that every descent shares: when to stop, what to keep, when to give up."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from plainfit._data.parameters import check_integer, check_number
from plainfit._runtime.arrays import Floats
from plainfit._runtime.progress import Advance, no_progress

# Runs one epoch at a share of the scheduled rate. Returns the parameters, and the loss if known.
type Epoch = Callable[[float], tuple[Floats, float | None]]

_SLOWDOWN, _LOWEST_SHARE = 5.0, 1e-4


class DivergenceError(ValueError):
    """The steps grew without bound: the learning rate is too large for the data."""

    def __init__(self, epoch: int | str) -> None:
        super().__init__(
            epoch
            if isinstance(epoch, str)  # Unpickling passes the message back.
            else f"Gradient descent diverged by epoch {epoch}: the learning rate is too large. "
            "Lower eta0, or standardise the columns."
        )


class Stopping(NamedTuple):
    """Stop after `patience` epochs that each improve the best loss by less than `tol`, or after one
    that moves no parameter by `update_tol`. If `adaptive`, slow down six times first."""

    max_iter: int
    tol: float | None = None
    patience: int = 5
    update_tol: float | None = None
    adaptive: bool = False


def check_stopping(
    max_iter: Any, tol: Any, n_iter_no_change: Any, update_tol: Any, learning_rate: Any
) -> Stopping:
    return Stopping(
        check_integer("max_iter", max_iter, at_least=1),
        None if tol is None else check_number("tol", tol, at_least=0),
        check_integer("n_iter_no_change", n_iter_no_change, at_least=1),
        None if update_tol is None else check_number("update_tol", update_tol, at_least=0),
        learning_rate == "adaptive",
    )


class Descent(NamedTuple):
    """The result of a descent.

    theta : the last parameters or, with a validation loss, the best.
    loss_curve, validation_curve : a loss for each epoch, or nothing where none was given.
    converged : whether a stopping rule ended it, rather than `max_iter`.
    """

    theta: Floats
    n_iter: int
    loss_curve: list[float]
    validation_curve: list[float]
    converged: bool


@np.errstate(over="ignore", invalid="ignore")
def descend(
    epoch: Epoch,
    theta: Floats,
    stopping: Stopping,
    validate: Callable[[Floats], float] | None = None,
    advance: Advance = no_progress,
) -> Descent:
    losses: list[float] = []
    validations: list[float] = []
    watched = validations if validate else losses
    # A rule for updates replaces the one for the training loss, which would end it early.
    is_patient = validate or stopping.update_tol is None or stopping.adaptive
    best, best_loss, stalled, share, converged = theta, np.inf, 0, 1.0, False
    for n_iter in range(1, stopping.max_iter + 1):
        before, (theta, loss) = theta, epoch(share)
        if not math.isfinite(theta.sum() + (loss or 0)):
            raise DivergenceError(n_iter)
        if loss is not None:
            losses.append(float(loss))
        if validate:
            validations.append(float(validate(theta)))
        advance()
        if watched:
            stalled = stalled + 1 if watched[-1] > best_loss - (stopping.tol or 0) else 0
            if watched[-1] < best_loss:
                best, best_loss = theta, watched[-1]
        if stopping.update_tol is not None:
            converged = bool(abs(theta - before).max() < stopping.update_tol)
        if stalled >= stopping.patience and stopping.tol is not None and is_patient:
            converged |= not stopping.adaptive or share < _LOWEST_SHARE
            share, stalled = share / _SLOWDOWN, 0
        if converged:
            break
    return Descent(best if validate else theta, n_iter, losses, validations, converged)


def is_running_away(curve: list[float]) -> bool:
    """Whether a curve ends by rising faster and faster, as no stable batch descent's does."""
    rises = np.diff(curve[-5:])
    return len(rises) == 4 and rises[0] > 1e-9 * abs(curve[-1]) and bool(all(np.diff(rises) > 0))
