"""Sums of terms between sparse rows, in time that follows the columns they share.

A sum is what each row adds alone, plus a correction for each shared column. Where those cancel, as
they do between near rows, the two rows are merged and measured directly.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._data.blocks import read_only
from plainfit._distance.terms import CANCELLED, Array, Term
from plainfit._distance.tiles import unsigned
from plainfit._runtime.kernels import inline, kernel, subroutine
from plainfit._runtime.simd.vector import lane, splat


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
