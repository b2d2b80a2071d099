"""An interior point method for a loss with a kink (Mehrotra, 1992; Portnoy and Koenker, 1997).

A row's loss is the largest of multiplier·residual for a multiplier from `low` to `high`. Split the
residual as above − below, both positive. At the optimum, above·(high − multiplier) and
below·(multiplier − low) are both 0. Newton's method shrinks these products together, in a few dozen
steps however many rows cross the kink on the way.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit.optimize.hessian import Solve, factor, weighted_gram
from plainfit.optimize.newton import Limits
from plainfit.optimize.objective import Objective

_SHARE_OF_THE_WAY = 0.9995  # To the boundary.
_MAX_STEPS = 100
_SIDES = np.array([[1.0], [-1.0]])


class Interior(NamedTuple):
    """Parameters and each row's multiplier, both near the optimum."""

    theta: Floats
    multipliers: Floats
    n_iter: int


class _Terms:
    """The terms that have a kink: each row's loss and then, with L1, each coefficient's size."""

    def __init__(self, objective: Objective, low: Any, high: Any) -> None:
        self.design, (l1, l2) = objective.design, objective.penalty
        self.n_rows, width = self.design.rows.X.shape
        self.n_sized = count = width if l1 else 0
        weight = self.design.weights.sum() / (10 * width)  # Any serves: the bounds make up for it.
        self.y = np.append(self.design.y, np.zeros(count))
        self.weights = np.append(self.design.weights, np.full(count, weight))
        self.low, self.high = (
            np.append(np.broadcast_to(bound, self.n_rows), np.full(count, sign * l1 / weight))
            for bound, sign in ((low, -1), (high, 1))
        )
        self.l2 = np.append(np.full(width, l2), 0.0)

    def scores(self, theta: Floats) -> Floats:
        return np.concatenate([self.design.scores(theta[None])[:, 0], theta[: self.n_sized]])

    def pull(self, multipliers: Floats, theta: Floats) -> Floats:
        """The objective's downhill direction, if these were the terms' slopes."""
        weighted = self.weights * multipliers
        total = self.design.pulls(weighted[: self.n_rows, None])[0] - self.l2 * theta
        total[: self.n_sized] += weighted[self.n_rows :]
        return np.asarray(total)

    def inverse_hessian(self, curvatures: Floats) -> Solve:
        weighted, diagonal = self.weights * curvatures, self.l2.copy()
        diagonal[: self.n_sized] += weighted[self.n_rows :]
        matrix = weighted_gram(self.design, weighted[: self.n_rows])
        matrix.flat[:: len(matrix) + 1] += diagonal
        return factor(matrix)


class _State(NamedTuple):
    """A point, or a step from one.

    parts : (2, n_terms), each residual's parts above and below 0.
    rooms : (2, n_terms), each multiplier's distances from `high` and from `low`.
    """

    theta: Floats
    parts: Floats
    rooms: Floats

    def moved(self, step: "_State", share: float) -> "_State":
        """Take the whole step, or go this share of the way to where a part or a room is 0."""
        fastest = -min((step.parts / self.parts).min(), (step.rooms / self.rooms).min())
        length = share / max(fastest, share)
        return _State(*(now + length * change for now, change in zip(self, step, strict=True)))

    def gap(self, weights: Floats) -> float:
        return float((self.parts * self.rooms @ weights).sum())


def interior_point(
    objective: Objective, theta: Floats, low: Any, high: Any, spread: float, limits: Limits
) -> Interior:
    """Step from `theta` until the duality gap is small. `spread` is a typical residual there."""
    terms = _Terms(objective, low, high)
    rooms = np.tile((terms.high - terms.low) / 2, (2, 1))
    parts = (_SIDES * (terms.y - terms.scores(theta[0]))).clip(0) + spread / 2 / rooms
    state, total, n_iter = _State(theta[0], parts, rooms), 2 * terms.weights.sum(), 0
    while n_iter < min(limits.max_iter, _MAX_STEPS):
        gap, multipliers = state.gap(terms.weights), terms.low + state.rooms[1]
        value = terms.weights @ (terms.high * state.parts[0] - terms.low * state.parts[1])
        if gap <= limits.enough(value + terms.l2 @ state.theta**2 / 2):
            break
        curvatures = 1 / (state.parts / state.rooms).sum(axis=0)
        system = terms, state, multipliers, curvatures, terms.inverse_hessian(curvatures)
        # How well a step straight for the optimum does says how boldly to aim the real one.
        bold = _newton_step(*system, 0.0)
        aim = gap / total * (state.moved(bold, 1.0).gap(terms.weights) / gap) ** 3
        step = _newton_step(*system, aim - bold.parts * bold.rooms)
        state, n_iter = state.moved(step, _SHARE_OF_THE_WAY), n_iter + 1
        limits.advance()
    return Interior(state.theta[None], (terms.low + state.rooms[1])[: terms.n_rows], n_iter)


def _newton_step(
    terms: _Terms, state: _State, multipliers: Floats, curvatures: Floats, solve: Solve, aim: Any
) -> _State:
    """The step that, to first order, makes parts·rooms equal `aim` and the gradient 0."""
    wanted = aim / state.rooms - state.parts
    excess = wanted[1] - wanted[0]
    turn = solve(terms.pull(multipliers + curvatures * excess, state.theta))
    rooms = _SIDES * (curvatures * (terms.scores(turn) - excess))
    return _State(turn, wanted - state.parts / state.rooms * rooms, rooms)
