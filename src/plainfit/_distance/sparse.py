"""Sums of terms between sparse rows, in time that follows the columns they share.

A sum is what each row adds alone, plus a correction for each shared column. Where those cancel, as
they do between near rows, the two rows are merged and measured directly.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._data.blocks import read_only
from plainfit._distance.terms import CANCELLED, Array, Term
from plainfit._distance.tiles import unsigned
from plainfit._runtime.intrinsics import lowest_bit
from plainfit._runtime.kernels import inline, kernel, subroutine
from plainfit._runtime.simd.across import mask_bits
from plainfit._runtime.simd.lanewise import fma
from plainfit._runtime.simd.vector import lane, load, splat, store

_LANES = 8


class SparseLines(NamedTuple):
    """The rows of a CSR matrix, or the columns of a CSC one."""

    starts: Array
    places: Array
    values: Array


def sparse_lines(X: Any) -> SparseLines:
    places = read_only(X.indices, np.int32 if max(X.shape) < 2**31 else np.int64)
    return SparseLines(read_only(X.indptr, np.int64), places, read_only(X.data, np.float64))


class SparseSums:
    """Call it with CSR rows X for their sums with the rows of Y.

    With `unit`, each row adds exactly 1 alone: rows that share no column are then all equally far.
    """

    def __init__(self, term: Term, Y: Any, *, unit: bool = False) -> None:
        self.term, self.unit = term, unit
        self.rows, self.columns = sparse_lines(Y), sparse_lines(Y.tocsc())
        self.alone = self._alone(self.rows)

    def _alone(self, rows: SparseLines) -> Array:
        return np.ones(len(rows.starts) - 1) if self.unit else sums_alone(self.term, rows)

    def __call__(self, X: Any) -> Array:
        rows, sums = sparse_lines(X), np.zeros((X.shape[0], len(self.alone)))
        _fill_sums(self.term, rows, self._alone(rows), self.rows, self.columns, self.alone, sums)
        return sums


def sums_alone(term: Term, rows: SparseLines) -> Array:
    """Each row's sum of terms with a row of zeros."""
    sums = np.zeros(len(rows.starts) - 1)
    _fill_alone(term, rows, sums)
    return sums


@inline
def _term(term: Term, a: float, b: float) -> float:
    return lane(term.add_term(splat(0.0, 1), splat(a, 1), b), 0)


@kernel
def _fill_alone(term: Term, X: SparseLines, sums: Array) -> None:
    for i in range(len(sums)):
        for at in range(X.starts[i], X.starts[i + 1]):
            sums[i] += _term(term, X.values[at], 0.0)


@kernel
def _fill_sums(
    term: Term,
    X: SparseLines,
    x_alone: Array,
    Y: SparseLines,
    columns: SparseLines,
    y_alone: Array,
    sums: Array,
) -> None:
    for i in range(len(sums)):
        for at in range(X.starts[i], X.starts[i + 1]):
            column, a = X.places[at], X.values[at]
            for entry in range(
                unsigned(columns.starts[column]), unsigned(columns.starts[column + 1])
            ):
                b = columns.values[entry]
                correction = _term(term, a, b) - (_term(term, a, 0.0) + _term(term, b, 0.0))
                sums[i, unsigned(columns.places[entry])] += correction
        own, n_lost = x_alone[i], 0
        for j in range(len(y_alone)):
            sums[i, j] += own + y_alone[j]
            n_lost += _is_lost(sums[i, j], own + y_alone[j])
        for j in range(len(y_alone) if n_lost else 0):  # Apart, so that the loop above vectorises.
            if _is_lost(sums[i, j], own + y_alone[j]):
                sums[i, j] = _merged_sum(term, X, i, Y, j)


@inline
def _is_lost(total: float, alone: float) -> bool:
    return not abs(total) >= CANCELLED * alone


@subroutine
def _merged_sum(term: Term, X: SparseLines, i: int, Y: SparseLines, j: int) -> float:
    total, x, y = 0.0, X.starts[i], Y.starts[j]
    while x < X.starts[i + 1] or y < Y.starts[j + 1]:
        x_place = X.places[x] if x < X.starts[i + 1] else 2**62
        y_place = Y.places[y] if y < Y.starts[j + 1] else 2**62
        a = X.values[x] if x_place <= y_place else 0.0
        b = Y.values[y] if y_place <= x_place else 0.0
        total += _term(term, a, b)
        x, y = x + (x_place <= y_place), y + (y_place <= x_place)
    return total


class DenseCentres(NamedTuple):
    """Centres as sparse rows meet them."""

    exact: Array
    columns: Array  # (n_columns, n_centres and a few spare)
    norms: Array


def dense_centres(centres: Array) -> DenseCentres:
    centres = read_only(centres, np.float64)
    n_centres, n_columns = centres.shape
    columns = np.zeros((n_columns, n_centres + -n_centres % _LANES))
    columns[:, :n_centres] = centres.T
    return DenseCentres(centres, columns, np.einsum("ij,ij->j", columns, columns))


@kernel
def fill_squares_to_centres(X: SparseLines, centres: DenseCentres, squares: Array) -> None:
    """The squared distance from each sparse row to each dense centre."""
    width = len(centres.norms)
    for i in range(len(squares)):
        for first in range(0, width, _LANES):
            products, norm = splat(0.0, _LANES), 0.0
            for at in range(unsigned(X.starts[i]), unsigned(X.starts[i + 1])):
                column = load(centres.columns, X.places[at] * width + first, _LANES)
                products, norm = fma(column, X.values[at], products), norm + X.values[at] ** 2
            alone = norm + load(centres.norms, first, _LANES)
            store(squares, i * width + first, alone - 2 * products)
            lost = mask_bits(alone - 2 * products < CANCELLED * alone)
            while lost:  # A spare centre is all zeros, and so cancels nothing.
                centre, lost = first + lowest_bit(lost), lost & (lost - 1)
                squares[i, centre] = _merged_square(X, i, centres.exact, centre)


@subroutine
def _merged_square(X: SparseLines, i: int, centres: Array, centre: int) -> float:
    total, at = 0.0, X.starts[i]
    for column in range(centres.shape[1]):
        is_stored = at < X.starts[i + 1] and X.places[at] == column
        total += ((X.values[at] if is_stored else 0.0) - centres[centre, column]) ** 2
        at += is_stored
    return total
