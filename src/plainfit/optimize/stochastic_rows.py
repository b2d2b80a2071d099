"""What stochastic descent does to the coefficients, for dense rows and for sparse ones.

L1 is cumulative (Tsuruoka, Tsujii and Ananiadou, 2009): a coefficient pays all the shrinking that
it has been spared while at 0. A plain proximal step would let each noisy row push it off 0 again.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.compressed import Compressed
from plainfit._runtime.arrays import Floats
from plainfit._runtime.elementary import exp, log1p
from plainfit._runtime.intrinsics import prefetch
from plainfit._runtime.kernels import compiled_methods, inline, subroutine
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.simd.across import lane_sum
from plainfit._runtime.simd.lanewise import fma, maximum
from plainfit._runtime.simd.partial import load_first
from plainfit._runtime.simd.vector import load, splat, store, to_float64
from plainfit.optimize.sparse_rows import add_row, fetch_row, row_dot
from plainfit.penalties import soft_threshold

# The clock: the share of the coefficients that L2 has left; the steps averaged; the rates' sum.
KEPT, AVERAGED, RATES = range(3)
_LEAST_KEPT, _SHORT_SERIES = 1e-9, 1e-4
LANES = _LINE_CELLS = 8
_CELLS_AHEAD = 256  # The rest of a longer row is fetched as it is scored.


class Weights(NamedTuple):
    """coef, paid, sums : (n_outputs, n_columns). `paid` is the signed shrinking by L1 so far, and
    `sums` adds up the coefficients after each averaged step. l1, l2 : (n_columns,)"""

    coef: Floats
    paid: Floats
    sums: Floats
    l1: Floats
    l2: Floats
    has_l1: bool
    usual_l2: float
    clock: Floats


@inline
def _pay_l1(weights: Weights, c: int, j: int, rates: float, kept: float) -> None:
    old = kept * weights.coef[c, j]
    due = max(rates * weights.l1[j] + np.sign(old) * weights.paid[c, j], 0.0)
    new = soft_threshold(old, due)
    weights.coef[c, j] = new / kept
    weights.paid[c, j] += new - old


@compiled_methods
class DenseDescent(NamedTuple):
    """`batch` holds the current rows, standardised.

    All but X are padded with zeros to whole vectors, since a loop's odd end would take as long as
    the rest of a short row.
    """

    X: NDArray[Any]
    centre: Floats
    inverse_scale: Floats
    batch: Floats
    weights: Weights

    def fetch_row(self, i: int) -> None:
        width = self.X.shape[1]
        for j in range(0, min(width, _CELLS_AHEAD) + _LINE_CELLS - 1, _LINE_CELLS):
            keep_loop_plain()
            prefetch(self.X, i * width + j)

    def score_row(self, i: int, place: int, scores: Floats) -> float:
        """Add the row's dot products to `scores`, and return its squared length."""
        row, width = self.batch[place], self.X.shape[1]
        squares = products = splat(0.0, LANES)
        for j in range(0, width, LANES):  # A long row leaves the cache, so one pass does all.
            keep_loop_plain()
            if j + _CELLS_AHEAD < width:
                prefetch(self.X, i * width + j + _CELLS_AHEAD)
            cells = to_float64(load_first(self.X, i * width + j, width - j, LANES))
            cells = (cells - load(self.centre, j, LANES)) * load(self.inverse_scale, j, LANES)
            store(row, j, cells)
            squares = fma(cells, cells, squares)
            products = fma(cells, load(self.weights.coef, j, LANES), products)
        scores[0] += lane_sum(products)
        for c in range(1, len(scores)):
            scores[c] += _dot(row, self.weights.coef[c])
        return float(lane_sum(squares))

    def decay_all(self, rate: float) -> None:
        l2 = self.weights.l2
        for c in range(len(self.weights.coef)):
            coef = self.weights.coef[c]
            for j in range(0, len(l2), LANES):
                keep_loop_plain()
                kept = maximum(1.0 - rate * load(l2, j, LANES), 0.0)
                store(coef, j, load(coef, j, LANES) * kept)

    def add_row(self, i: int, place: int, c: int, factor: float) -> None:
        _add_multiple(self.weights.coef[c], factor, self.batch[place])

    def end_step(self, is_averaged: bool) -> None:
        weights, rates = self.weights, self.weights.clock[RATES]
        for c in range(len(weights.coef)):
            if weights.has_l1:
                for j in range(len(weights.l1)):
                    _pay_l1(weights, c, j, rates, 1.0)
            if is_averaged:
                _add_multiple(weights.sums[c], 1.0, weights.coef[c])

    def end_epoch(self) -> None:
        return


@inline
def _dot(a: Floats, b: Floats) -> float:
    even = odd = splat(0.0, LANES)
    for j in range(0, len(a), LANES):
        keep_loop_plain()
        even, odd = odd, fma(load(a, j, LANES), load(b, j, LANES), even)
    return float(lane_sum(even + odd))


@inline
def _add_multiple(total: Floats, factor: float, part: Floats) -> None:
    for j in range(0, len(total), LANES):
        keep_loop_plain()
        store(total, j, fma(load(part, j, LANES), factor, load(total, j, LANES)))


@compiled_methods
class SparseDescent(NamedTuple):
    """X is standardised already, and a step costs no more than its rows' cells.

    Within an epoch the coefficients are clock[KEPT]·coef, so L2 shrinks them all by one product.
    The cells in `lazy` are those of columns that also owe L1, averaging or an unusual L2, and catch
    up when a row uses them. `seen` : (n_columns, 2) holds clock[KEPT] and clock[AVERAGED] as of
    then, or is empty.
    """

    X: Compressed
    squared_lengths: Floats
    seen: Floats
    lazy: Compressed
    weights: Weights

    def fetch_row(self, i: int) -> None:
        fetch_row(self.X, i)
        prefetch(self.squared_lengths, i)
        prefetch(self.lazy.places, self.lazy.starts[i])

    def score_row(self, i: int, place: int, scores: Floats) -> float:
        (_, places, starts), weights = self.lazy, self.weights
        if len(self.seen):
            for at in range(starts[i], starts[i + 1]):
                keep_loop_plain()
                _catch_up(weights, self.seen, places[at])
        for c in range(len(scores)):
            scores[c] += weights.clock[KEPT] * row_dot(self.X, i, weights.coef[c])
        return float(self.squared_lengths[i])

    def decay_all(self, rate: float) -> None:
        self.weights.clock[KEPT] *= max(1 - rate * self.weights.usual_l2, _LEAST_KEPT)
        if self.weights.clock[KEPT] < _LEAST_KEPT:
            _settle(self)

    def add_row(self, i: int, place: int, c: int, factor: float) -> None:
        add_row(self.X, i, factor / self.weights.clock[KEPT], self.weights.coef[c])

    def end_step(self, is_averaged: bool) -> None:
        return

    def end_epoch(self) -> None:
        _settle(self)


@subroutine
def _settle(rows: SparseDescent) -> None:
    """Bring every column up to date, and multiply clock[KEPT] in."""
    coef, clock = rows.weights.coef, rows.weights.clock
    for j in range(len(rows.seen)):
        _catch_up(rows.weights, rows.seen, j)
        rows.seen[j, KEPT] = 1
    for c in range(len(coef)):
        for j in range(coef.shape[1]):
            coef[c, j] *= clock[KEPT]
    clock[KEPT] = 1


@inline
def _power(excess: float, exponent: float) -> float:
    """(1 + excess) ** exponent. A common column has missed so little that three terms do."""
    if excess * max(abs(exponent), 1.0) < _SHORT_SERIES:
        return 1 + exponent * excess * (1 + (exponent - 1) * excess / 2)
    return float(exp(exponent * log1p(excess)))


@inline
def _catch_up(weights: Weights, seen: Floats, j: int) -> None:
    kept, rates, then = weights.clock[KEPT], weights.clock[RATES], seen[j, KEPT]
    missed, spared = weights.clock[AVERAGED] - seen[j, AVERAGED], 1.0
    if weights.l2[j] != weights.usual_l2:
        spared = _power(then / kept - 1, 1 - weights.l2[j] / weights.usual_l2)
    for c in range(len(weights.coef)):
        before = then * weights.coef[c, j]
        weights.coef[c, j] *= spared
        if weights.has_l1:
            _pay_l1(weights, c, j, rates, kept)
        if missed:  # By the trapezoid rule.
            weights.sums[c, j] += missed * (before + kept * weights.coef[c, j]) / 2
    seen[j, KEPT], seen[j, AVERAGED] = kept, weights.clock[AVERAGED]
