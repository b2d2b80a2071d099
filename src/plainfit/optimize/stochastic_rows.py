"""What stochastic descent does to the coefficients, for dense rows and for sparse ones.

L1 is cumulative (Tsuruoka, Tsujii and Ananiadou, 2009): a coefficient pays all the shrinking that
it has been spared while at 0. A plain proximal step would let each noisy row push it off 0 again.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.compressed import Compressed
from plainfit._runtime.elementary import exp, log1p
from plainfit._runtime.intrinsics import prefetch
from plainfit._runtime.kernels import compiled_methods, inline, vector_sums
from plainfit.optimize.cholesky_updates import add_multiple, dot

Floats = NDArray[np.float64]

# The clock: the rates so far; the steps averaged; and −log of the share that L2 has left.
RATES, AVERAGED, DECAY = range(3)
_LINE_CELLS = 8


class Weights(NamedTuple):
    """coef, paid, sums : (n_outputs, n_columns). `paid` is the signed shrinking by L1 so far, and
    `sums` adds up the coefficients after each averaged step. l1, l2 : (n_columns,)"""

    coef: Floats
    paid: Floats
    sums: Floats
    l1: Floats
    l2: Floats
    has_l1: bool
    highest_l2: float
    clock: Floats


@inline
def _pay_l1(weights: Weights, c: int, j: int, rates: float) -> None:
    old, owed = weights.coef[c, j], rates * weights.l1[j]
    due = max(owed + np.sign(old) * weights.paid[c, j], 0.0)
    new = old - min(max(old, -due), due)
    weights.coef[c, j] = new
    weights.paid[c, j] += new - old


@compiled_methods
class DenseDescent(NamedTuple):
    """`batch` holds the current rows, standardised."""

    X: NDArray[Any]
    centre: Floats
    inverse_scale: Floats
    batch: Floats
    weights: Weights

    def fetch_row(self, i: int) -> None:
        width = self.X.shape[1]
        for j in range(0, width + _LINE_CELLS - 1, _LINE_CELLS):
            prefetch(self.X, i * width + j)

    def score_row(self, i: int, place: int, scores: Floats) -> float:
        """Add the row's dot products to `scores`, and return its squared length."""
        row = self.batch[place]
        squared_length = _standardise(self.X[i], self.centre, self.inverse_scale, row)
        for c in range(len(scores)):
            scores[c] += dot(row, self.weights.coef[c], len(row))
        return squared_length

    def decay_all(self, rate: float) -> None:
        coef, l2 = self.weights.coef, self.weights.l2
        for c in range(len(coef)):
            for j in range(len(l2)):
                coef[c, j] *= max(1 - rate * l2[j], 0.0)

    def add_row(self, i: int, place: int, c: int, factor: float) -> None:
        add_multiple(self.weights.coef[c], factor, self.batch[place], len(self.centre))

    def end_step(self, is_averaged: bool) -> None:
        weights, rates = self.weights, self.weights.clock[RATES]
        for c in range(len(weights.coef)):
            if weights.has_l1:
                for j in range(len(weights.l1)):
                    _pay_l1(weights, c, j, rates)
            if is_averaged:
                add_multiple(weights.sums[c], 1.0, weights.coef[c], len(weights.l1))

    def end_epoch(self) -> None:
        return


@vector_sums
def _standardise(cells: NDArray[Any], centre: Floats, inverse_scale: Floats, row: Floats) -> float:
    total = 0.0
    for j in range(len(row)):
        row[j] = cell = (cells[j] - centre[j]) * inverse_scale[j]
        total += cell * cell
    return total


@compiled_methods
class SparseDescent(NamedTuple):
    """X is standardised already. A column catches up with the clock only when a row uses it, so a
    step costs no more than its rows' cells. `seen` : (n_columns, 3) is the clock when each did."""

    X: Compressed
    seen: Floats
    weights: Weights

    def fetch_row(self, i: int) -> None:
        start = np.intp(self.X.starts[i])
        for at in range(start, start + 4 * _LINE_CELLS, _LINE_CELLS):
            prefetch(self.X.values, at)
            prefetch(self.X.places, at)

    def score_row(self, i: int, place: int, scores: Floats) -> float:
        values, places, starts = self.X
        squared_length, clock = 0.0, _read(self.weights.clock)
        for at in range(starts[i], starts[i + 1]):
            _catch_up(self.weights, self.seen, places[at], clock)
            squared_length += values[at] * values[at]
        for c in range(len(scores)):
            total = scores[c]
            for at in range(starts[i], starts[i + 1]):
                total += values[at] * self.weights.coef[c, places[at]]
            scores[c] = total
        return squared_length

    def decay_all(self, rate: float) -> None:
        lost = min(rate * self.weights.highest_l2, 1 - 1e-9)
        self.weights.clock[DECAY] += log1p(lost / (1 - lost))

    def add_row(self, i: int, place: int, c: int, factor: float) -> None:
        values, places, starts = self.X
        weights = self.weights
        for at in range(starts[i], starts[i + 1]):
            j = places[at]
            _decay(weights, self.seen, j, weights.clock[DECAY])
            weights.coef[c, j] += factor * values[at]

    def end_step(self, is_averaged: bool) -> None:
        return

    def end_epoch(self) -> None:
        for j in range(len(self.seen)):
            _catch_up(self.weights, self.seen, j, _read(self.weights.clock))


@inline
def _read(clock: Floats) -> tuple[float, float, float]:
    return clock[RATES], clock[AVERAGED], clock[DECAY]


@inline
def _decay(weights: Weights, seen: Floats, j: int, now: float) -> float:
    """Apply the L2 steps that column j has missed, and return the share that they left."""
    if now == seen[j, DECAY]:
        return 1.0
    kept = exp((seen[j, DECAY] - now) * weights.l2[j] / weights.highest_l2)
    seen[j, DECAY] = now
    for c in range(len(weights.coef)):
        weights.coef[c, j] *= kept
    return float(kept)


@inline
def _catch_up(weights: Weights, seen: Floats, j: int, clock: tuple[float, float, float]) -> None:
    missed = clock[AVERAGED] - seen[j, AVERAGED]
    if missed:  # By the trapezoid rule: half before the shrinking, and half after.
        _add_to_sums(weights, j, missed / 2)
    _decay(weights, seen, j, clock[DECAY])
    if weights.has_l1:
        for c in range(len(weights.coef)):
            _pay_l1(weights, c, j, clock[RATES])
    if missed:
        _add_to_sums(weights, j, missed / 2)
        seen[j, AVERAGED] = clock[AVERAGED]


@inline
def _add_to_sums(weights: Weights, j: int, steps: float) -> None:
    for c in range(len(weights.coef)):
        weights.sums[c, j] += steps * weights.coef[c, j]
