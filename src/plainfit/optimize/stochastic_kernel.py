"""One epoch of stochastic or mini-batch descent, for any loss and either kind of rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import prefetch
from plainfit._runtime.kernels import compiled_methods, kernel
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.random import RandomStream, random_below
from plainfit.losses.formulas import Filler, Loss, cross_entropy_in_place
from plainfit.optimize.schedules import Schedule
from plainfit.optimize.stochastic_rows import AVERAGED, RATES, DenseDescent, SparseDescent

ROWS_AHEAD = 6


@compiled_methods
class EachScore(NamedTuple):
    """A loss of one score. With several, each is its own class against the rest.

    For the passive-aggressive rules (Crammer et al., 2006), `reach` is 1 / rate, and a step ends
    where the row's loss reaches 0: at most the rate, or shortened by `softness`.
    """

    loss: Loss
    reach: float = 0.0
    softness: float = 0.0

    def to_slopes(self, y: float, scores: Floats, squared_length: float) -> float:
        total = 0.0
        for c in range(len(scores)):
            keep_loop_plain()
            target = y if len(scores) == 1 else 2.0 * (y == c) - 1
            value, slope, _ = self.loss.derivatives(target, scores[c])
            if self.reach:
                share = self.reach * value / (squared_length + self.softness + 1e-300)
                slope *= share if self.softness else min(share, 1.0)
            scores[c] = slope
            total += value
        return total


@compiled_methods
class AllScores(NamedTuple):
    """The cross-entropy of the softmax."""

    filler: Filler = 0

    def to_slopes(self, y: float, scores: Floats, squared_length: float) -> float:
        return cross_entropy_in_place(int(y), scores)


class Steps(NamedTuple):
    """stiffness : no row's step exceeds 1 / (stiffness·its squared length), which would overshoot.
    ones : 1.0 with an intercept, or 0.0. average_from : the first update to be averaged."""

    schedule: Schedule
    stiffness: float
    ones: float
    average_from: float


@kernel
def run_epoch(
    rows: DenseDescent | SparseDescent,
    order: NDArray[np.intp],
    targets: Floats,
    loss: EachScore | AllScores,
    steps: Steps,
    t: int,
    intercepts: Floats,
    moves: Floats,
) -> float:
    """Step through the batches of `order`, after t updates. Return the weighted sum of losses.

    targets : (n_rows, 2), y and the weight; intercepts : (2, n_outputs), the current ones and the
    sum of the averaged ones; moves : (batch_size, n_outputs), scratch.
    """
    total, clock = 0.0, rows.weights.clock
    batch_size, n_outputs = moves.shape
    for first in range(0, len(order), batch_size):
        count, rate = min(batch_size, len(order) - first), steps.schedule.rate_after(t)
        for place in range(count):
            ahead = order[min(first + place + ROWS_AHEAD, len(order) - 1)]
            rows.fetch_row(ahead)
            prefetch(targets, 2 * ahead)
            i, scores = order[first + place], moves[place]
            for c in range(n_outputs):
                keep_loop_plain()
                scores[c] = intercepts[0, c]
            squared_length, weight = rows.score_row(i, place, scores), targets[i, 1]
            total += weight * loss.to_slopes(targets[i, 0], scores, squared_length)
            step = min(rate * weight / count, 1 / (steps.stiffness * (squared_length + 1)))
            for c in range(n_outputs):
                keep_loop_plain()
                scores[c] *= -step

        rows.decay_all(rate)
        for place in range(count):
            for c in range(n_outputs):
                keep_loop_plain()
                if moves[place, c] != 0:
                    rows.add_row(order[first + place], place, c, moves[place, c])
                    intercepts[0, c] += steps.ones * moves[place, c]

        t += 1
        clock[RATES] += rate
        rows.end_step(t >= steps.average_from)
        if t >= steps.average_from:
            clock[AVERAGED] += 1
            for c in range(n_outputs):
                keep_loop_plain()
                intercepts[1, c] += intercepts[0, c]
    rows.end_epoch()
    return total


@kernel
def shuffle(order: NDArray[np.intp], stream: RandomStream) -> None:
    for last in range(len(order) - 1, 0, -1):
        other = random_below(stream, last + 1)
        order[last], order[other] = order[other], order[last]
