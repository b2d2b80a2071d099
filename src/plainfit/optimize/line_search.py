"""How far to go along a step."""

from collections.abc import Callable
from functools import singledispatch

import numpy as np
from scipy.optimize import brentq

from plainfit._runtime.arrays import Floats
from plainfit.optimize.design import Design
from plainfit.optimize.objective import Objective
from plainfit.penalties import Penalty

_FLAT_ENOUGH = 0.02
_SHRINK, _SHORTEST = 8.0, 1e-30


def lowest_along(objective: Objective, theta: Floats, step: Floats) -> float:
    """Find where the slope along the step turns. Scores are linear in it, so one pass serves."""
    along, coef, turn = loss_slope(objective, theta, step), theta[:, :-1], step[:, :-1]

    def slope(length: float) -> float:
        with np.errstate(invalid="ignore", over="ignore"):
            total = along(length) + np.vdot(objective.penalty.gradient(coef + length * turn), turn)
        return float(total) if np.isfinite(total) else np.finfo(float).max

    at_start, low, high = slope(_SHORTEST), 1.0, 1.0
    if at_start >= 0:
        return 0.0
    while (at_low := slope(low)) > 0 and low > _SHORTEST:
        low, high = low / _SHRINK, low
    if low == high or at_low >= _FLAT_ENOUGH * at_start:
        return low

    def unless_flat(length: float) -> float:
        found = min(slope(length), -1e3 * at_start)
        return 0.0 if _FLAT_ENOUGH * at_start <= found <= 0 else found

    return float(brentq(unless_flat, low, high, xtol=_SHORTEST, rtol=1e-10, disp=False))


@singledispatch
def loss_slope(objective: Objective, theta: Floats, step: Floats) -> Callable[[float], float]:
    design, loss = objective.design, objective.loss
    both = design.scores(np.vstack([theta, step]))
    if not objective.is_softmax:  # A model of two columns: the scores, and how they move.
        line = Objective(Design(both, design.y, design.weights, False), loss, Penalty())
        return lambda length: float(line.at(np.array([[1, length, 0.0]])).gradient[0, 1])
    scores, moves = np.hsplit(both, 2)
    y, weighted = design.y[:, None], design.weights[:, None] * moves
    return lambda length: float(np.vdot(loss.derivatives(y, scores + length * moves)[1], weighted))
