"""What solvers do with one sparse row.

The loops take four cells at a time, which halves their time. Use a row's dot product and add its
multiple back to back where you can: the processor then guesses the second loop's length.
"""

import numpy as np

from plainfit._data.compressed import Compressed
from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import prefetch
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.loops import keep_loop_plain

_LINE_CELLS = 8
_ONE, _TWO, _THREE, _FOUR = map(np.uint64, (1, 2, 3, 4))  # Signed numbers would make floats.


@inline
def fetch_row(X: Compressed, i: int) -> None:
    """Start to fetch the first cells of a row that will soon be needed."""
    start = np.intp(X.starts[i])
    for at in range(start, start + 5 * _LINE_CELLS, _LINE_CELLS):
        prefetch(X.values, at)
        prefetch(X.places, at)


@inline
def row_dot(X: Compressed, i: int, coef: Floats) -> float:
    """X[i] @ coef"""
    values, places, starts = X
    at, end, total = starts[i], starts[i + 1], 0.0
    while at + _THREE < end:
        keep_loop_plain()
        a, b, c, d = at, at + _ONE, at + _TWO, at + _THREE
        first = values[a] * coef[places[a]] + values[b] * coef[places[b]]
        total += first + (values[c] * coef[places[c]] + values[d] * coef[places[d]])
        at += _FOUR
    while at < end:
        keep_loop_plain()
        total += values[at] * coef[places[at]]
        at += _ONE
    return total


@inline
def add_row(X: Compressed, i: int, factor: float, total: Floats) -> None:
    """total += factor·X[i]"""
    values, places, starts = X
    at, end = starts[i], starts[i + 1]
    while at + _THREE < end:
        keep_loop_plain()
        total[places[at]] += factor * values[at]
        total[places[at + _ONE]] += factor * values[at + _ONE]
        total[places[at + _TWO]] += factor * values[at + _TWO]
        total[places[at + _THREE]] += factor * values[at + _THREE]
        at += _FOUR
    while at < end:
        keep_loop_plain()
        total[places[at]] += factor * values[at]
        at += _ONE


@kernel
def add_curved_product(X: Compressed, curvatures: Floats, vector: Floats, product: Floats) -> None:
    """product += Zᵀ·diag(curvatures)·Z·vector, for Z = [X, 1]."""
    total = 0.0
    for i in range(len(curvatures)):
        if curvatures[i] != 0:
            factor = curvatures[i] * (row_dot(X, i, vector) + vector[-1])
            add_row(X, i, factor, product)
            total += factor
    product[-1] += total


def squared_lengths(X: Compressed) -> Floats:
    lengths = np.empty(len(X.starts) - 1)
    _fill_squared_lengths(X, lengths)
    return lengths


@kernel
def _fill_squared_lengths(X: Compressed, lengths: Floats) -> None:
    for i in range(len(lengths)):
        total = 0.0
        for at in range(X.starts[i], X.starts[i + 1]):
            keep_loop_plain()
            total += X.values[at] * X.values[at]
        lengths[i] = total
