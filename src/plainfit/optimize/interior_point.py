"""An interior point method for a loss with a kink (Mehrotra, 1992; Portnoy and Koenker, 1997).

A row's loss is the largest of multiplier·residual for a multiplier from `low` to `high`. Split the
residual as above − below, both positive. At the optimum, above·(high − multiplier) and
below·(multiplier − low) are both 0. Newton's method shrinks these products together, in a few dozen
steps however many rows cross the kink on the way.

A state, or a step from one, has four rows with a number for each term: the two parts of its
residual, and its multiplier's room below `high` and above `low`.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit._runtime.dot import dot
from plainfit._runtime.kernels import kernel
from plainfit.optimize.hessian import factor, weighted_gram
from plainfit.optimize.newton import Limits
from plainfit.optimize.objective import Objective

ABOVE, BELOW, HEADROOM, LEGROOM = range(4)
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
        n_rows, width = self.design.rows.X.shape
        self.n_rows, self.n_sized = n_rows, width if l1 else 0
        weight = self.design.average.weight / (10 * width)  # Any serves: the bounds make up for it.
        table = np.empty((4, n_rows + self.n_sized))
        self.y, self.weights, self.low, self.high = table
        for row, values in zip(table, (self.design.y, self.design.weights, low, high), strict=True):
            row[:n_rows] = values
        table[:, n_rows:].T[:] = 0, weight, -l1 / weight, l1 / weight
        self.l2 = np.append(np.full(width, l2), 0.0)

    def scores(self, theta: Floats) -> Floats:
        scores = self.design.scores(theta[None]).ravel()
        return np.concatenate([scores, theta[:-1]]) if self.n_sized else scores

    def pull(self, slopes: Floats) -> Floats:
        """The loss's downhill direction, if these were the terms' weighted slopes."""
        total = self.design.pulls(slopes[: self.n_rows, None]).ravel()
        if self.n_sized:
            total[:-1] += slopes[self.n_rows :]
        return total

    def hessian(self, curvatures: Floats) -> Floats:
        weighted = self.weights * curvatures
        matrix = weighted_gram(self.design, weighted[: self.n_rows])
        diagonal = matrix.ravel()[:: len(matrix) + 1]
        diagonal += self.l2
        if self.n_sized:
            diagonal[:-1] += weighted[self.n_rows :]
        return matrix


def interior_point(
    objective: Objective, theta: Floats, low: Any, high: Any, spread: float, limits: Limits
) -> Interior:
    """Step from `theta` until the duality gap is small. `spread` is a typical residual there."""
    terms, theta = _Terms(objective, low, high), theta[0].copy()
    weights, total = terms.weights, 2 * terms.weights.sum()
    state, step = np.zeros((2, 4, len(weights)))
    state[HEADROOM:] = (terms.high - terms.low) / 2
    state[:HEADROOM] = np.maximum(_SIDES * (terms.y - terms.scores(theta)), 0)
    state[:HEADROOM] += spread / 2 / state[HEADROOM]
    curvatures, slopes = np.empty((2, len(weights)))
    prices = (_SIDES * weights * [terms.high, terms.low]).ravel()

    def newton_step(aim: float) -> tuple[Floats, float]:
        """The step that, to first order, makes each product `aim` and the gradient 0.

        Return its change in `theta`, and how many times over it would reach the boundary.
        """
        _begin_step(state, step, aim, curvatures, weights, terms.low, slopes)
        turn = solve(terms.pull(slopes) - shrinking)
        return turn, _finish_step(state, step, curvatures, terms.scores(turn))

    for n_iter in range(min(limits.max_iter, _MAX_STEPS) + 1):
        gap, shrinking = _gap(state, step, 0.0, weights, slopes), terms.l2 * theta
        value = prices @ state[:HEADROOM].ravel() + shrinking @ theta / 2
        if not gap > limits.enough(value) or n_iter == min(limits.max_iter, _MAX_STEPS):
            break
        _fill_curvatures(state, curvatures)
        solve = factor(terms.hessian(curvatures))
        # How well a step straight for the optimum does says how boldly to aim the real one.
        step[:] = 0
        bold_gap = _gap(state, step, 1 / max(newton_step(0.0)[1], 1), weights, slopes)
        turn, reach = newton_step(gap / total * min(bold_gap / gap, 1) ** 3)
        length = _SHARE_OF_THE_WAY / max(reach, _SHARE_OF_THE_WAY)
        theta += length * turn
        state += length * step
        limits.advance()
    return Interior(theta[None], (terms.low + state[LEGROOM])[: terms.n_rows], n_iter)


@kernel
def _fill_curvatures(state: Floats, curvatures: Floats) -> None:
    for i in range(len(curvatures)):
        curvatures[i] = 1 / (
            state[ABOVE, i] / state[HEADROOM, i] + state[BELOW, i] / state[LEGROOM, i]
        )


@kernel
def _begin_step(
    state: Floats,
    step: Floats,
    aim: float,
    curvatures: Floats,
    weights: Floats,
    low: Floats,
    slopes: Floats,
) -> None:
    """Replace `step` by how the parts would change if the multipliers stood still, allowing for
    the products that it leaves out itself. Fill in the weighted slopes that `theta` then meets."""
    for part in range(HEADROOM):
        values, rooms = state[part], state[part + HEADROOM]
        changes, room_changes = step[part], step[part + HEADROOM]
        for i in range(len(slopes)):
            changes[i] = (aim - changes[i] * room_changes[i]) / rooms[i] - values[i]
    for i in range(len(slopes)):
        excess = step[BELOW, i] - step[ABOVE, i]
        slopes[i] = weights[i] * (low[i] + state[LEGROOM, i] + curvatures[i] * excess)


@kernel
def _finish_step(state: Floats, step: Floats, curvatures: Floats, moves: Floats) -> float:
    """Let the multipliers follow the scores' `moves`. Return the fastest relative fall."""
    for i in range(len(moves)):
        change = curvatures[i] * (moves[i] - step[BELOW, i] + step[ABOVE, i])
        step[HEADROOM, i], step[LEGROOM, i] = change, -change
    fastest = 0.0
    for part in range(HEADROOM):
        values, rooms = state[part], state[part + HEADROOM]
        changes, room_changes = step[part], step[part + HEADROOM]
        for i in range(len(moves)):
            changes[i] -= values[i] / rooms[i] * room_changes[i]
    for row in range(len(state)):
        for i in range(len(moves)):
            if -step[row, i] > fastest * state[row, i]:
                fastest = -step[row, i] / state[row, i]
    return fastest


@kernel
def _gap(state: Floats, step: Floats, length: float, weights: Floats, scratch: Floats) -> float:
    """The weighted sum of the products, after this share of a step."""
    total = 0.0
    for part in range(HEADROOM):
        for i in range(len(weights)):
            room = state[part + HEADROOM, i] + length * step[part + HEADROOM, i]
            scratch[i] = room * (state[part, i] + length * step[part, i])
        total += dot(weights, scratch)
    return total
