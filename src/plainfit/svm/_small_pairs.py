"""Pairs of small classes, solved in compiled code: Python's share would be most of the time.

This is the first round of `solve_dual`, which nearly always suffices. Other pairs are left to it.
Consecutive classes form a band, and the kernel is computed between two bands at a time.
"""

from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np

from plainfit._data.blocks import read_only
from plainfit._distance.inputs import cells_per_row
from plainfit._distance.matrix import run_parts
from plainfit._distance.measures import Sums
from plainfit._distance.terms import Array
from plainfit._distance.tiles import FLOAT_LANES
from plainfit._runtime.kernels import inline, kernel, subroutine
from plainfit.svm._dual import STEPS_PER_ROW
from plainfit.svm._gram import Gram, check_kernel_values
from plainfit.svm._pairs import N_FOLDS, ClassRows, PairFits, Training, pair_number
from plainfit.svm._smo import Dual, survey, take_steps

_BAND_ROWS, _BAND_CELLS = 256, 1 << 18
_NO_FOLD = -1


class _Problem(NamedTuple):
    classes: ClassRows
    costs: Array
    folds: Array  # Empty if there are none.
    tol: float
    max_steps: int


class _Band(NamedTuple):
    first: int  # Its classes, as a range.
    stop: int
    K: Array  # Among its own rows.


class _Scratch(NamedTuple):
    rows: Array
    block: Array
    entries: Array  # The four arrays of a `Dual`, the block's diagonal, and 0, 1, 2, …


def fit_small_pairs(
    training: Training, classes: ClassRows, fits: PairFits, n_threads: int, progress: str
) -> None:
    """Fill in `fits` for each pair that converges."""
    gram, starts = Gram(training.measure, training.X, classes.rows), classes.starts
    folds = classes.rows[:0] if training.folds is None else training.folds
    problem = _Problem(classes, training.costs, folds, float(training.tol), training.max_steps)
    room = 2 * int((starts[1:] - starts[:-1]).max()) + FLOAT_LANES

    def between(span: range, sums_with: Sums) -> Array:
        return read_only(
            gram.values(slice(starts[span.start], starts[span.stop]), sums_with), float
        )

    def lay_out(span: range) -> tuple[_Band, Sums]:
        sums_with = gram.against(slice(starts[span.start], starts[span.stop]))
        band = _Band(span.start, span.stop, between(span, sums_with))
        check_kernel_values(band.K.diagonal())
        return band, sums_with

    def fit(two: tuple[tuple[_Band, Sums], ...]) -> None:
        (low, _), (high, sums_with) = two
        across = low.K if low is high else between(range(low.first, low.stop), sums_with)
        scratch = _Scratch(np.empty(room, np.intp), np.empty(room * room), np.empty((6, room)))
        scratch.entries[-1] = np.arange(room)
        _fit_between(problem, low, high, across, scratch, fits)

    band_rows = min(_BAND_ROWS, 1 + _BAND_CELLS // cells_per_row(training.X))
    bands = run_parts(lay_out, _spans(starts.tolist(), band_rows), n_threads)
    run_parts(fit, list(combinations_with_replacement(bands, 2)), n_threads, progress)


def _spans(starts: list[int], band_rows: int) -> list[range]:
    """Runs of classes that begin within the same `band_rows` rows, unless they have no rows."""
    homes = [start // band_rows for start in starts[:-1]]
    cuts = [0, *(at for at in range(1, len(homes)) if homes[at] != homes[at - 1]), len(homes)]
    return [range(first, stop) for first, stop in pairwise(cuts) if starts[first] < starts[stop]]


@kernel
def _fit_between(
    problem: _Problem, low: _Band, high: _Band, across: Array, scratch: _Scratch, fits: PairFits
) -> None:
    starts = problem.classes.starts
    for first in range(low.first, low.stop):
        for second in range(max(high.first, first + 1), high.stop):
            n_first, n_second = (
                starts[first + 1] - starts[first],
                starts[second + 1] - starts[second],
            )
            if not (n_first and n_second):
                continue
            n_rows = n_first + n_second
            size = n_rows + -n_rows % FLOAT_LANES
            K = scratch.block[: size * size].reshape(size, size)
            i, j = starts[first] - starts[low.first], starts[second] - starts[high.first]
            _join(low.K[i:, i:], across[i:, j:], high.K[j:, j:], n_first, n_rows, K)
            for at in range(n_rows):
                place = starts[first] + at if at < n_first else starts[second] + at - n_first
                scratch.rows[at] = problem.classes.rows[place]
            _fit_pair(problem, first, second, K, n_first, scratch.rows[:n_rows], scratch, fits)


@inline
def _join(low: Array, across: Array, high: Array, n_first: int, n_rows: int, K: Array) -> None:
    """K = [[low, across], [acrossᵀ, high]], cut to two classes and padded with zeros."""
    for i in range(len(K)):
        n_filled, row = n_rows if i < n_rows else 0, K[i]
        if i < n_first:
            _copy(low[i], row[:n_first])
            _copy(across[i], row[n_first:n_rows])
        elif i < n_rows:
            _copy(across[:, i - n_first], row[:n_first])
            _copy(high[i - n_first], row[n_first:n_rows])
        for j in range(n_filled, len(K)):
            row[j] = 0.0


@inline
def _copy(source: Array, target: Array) -> None:
    for at in range(len(target)):
        target[at] = source[at]


@subroutine
def _fit_pair(
    problem: _Problem,
    first: int,
    second: int,
    K: Array,
    n_first: int,
    rows: Array,
    scratch: _Scratch,
    fits: PairFits,
) -> None:
    """Solve each fold, if there are any, and last the whole."""
    diagonal, positions = scratch.entries[4], scratch.entries[5]
    dual, pair = _dual(scratch.entries, len(K)), pair_number(first, second, len(fits.coefs) + 1)
    limit = min(problem.max_steps, STEPS_PER_ROW * len(K))
    for fold in range((N_FOLDS if len(problem.folds) else 0) - 1, _NO_FOLD - 1, -1):
        for i in range(len(K)):  # The padding, and a held-out row, can neither rise nor fall.
            sign = 1.0 if i < n_first else -1.0 if i < len(rows) else 0.0
            takes_part = sign != 0 and (fold == _NO_FOLD or problem.folds[rows[i]] != fold)
            bound = sign * problem.costs[rows[i]] if takes_part else 0.0
            dual.coefs[i], dual.residuals[i], diagonal[i] = 0.0, sign, K[i, i]
            dual.lows[i], dual.highs[i] = min(bound, 0.0), max(bound, 0.0)
        n_steps = take_steps(K, diagonal, positions, dual, problem.tol, limit)
        gap, largest, intercept = survey(_dual(scratch.entries, len(rows)))
        if not (n_steps < limit and gap <= problem.tol and largest < np.inf):
            return
        for i, row in enumerate(rows):
            rival, sign = (second - 1, 1.0) if i < n_first else (first, -1.0)
            if fold == _NO_FOLD:
                fits.coefs[rival, row] = dual.coefs[i]
            elif problem.folds[row] == fold:
                fits.held_out[rival, row] = sign - dual.residuals[i] + intercept
    fits.intercepts[pair], fits.n_steps[pair], fits.converged[pair] = intercept, n_steps, True


@inline
def _dual(entries: Array, size: int) -> Dual:
    return Dual(entries[0][:size], entries[1][:size], entries[2][:size], entries[3][:size])
