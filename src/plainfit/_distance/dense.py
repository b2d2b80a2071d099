"""Sums of terms between every row of one dense matrix and every row of another."""

import numpy as np
from numpy.typing import DTypeLike

from plainfit._data.blocks import read_only
from plainfit._distance.terms import CANCELLED, Array, PlainProducts, Term, quick_squared_distance
from plainfit._distance.tiles import (
    TILE_ROWS,
    Six,
    blank_panels,
    fill_panels,
    six_from,
    store_tile,
    tile,
    tile_over,
)
from plainfit._runtime.intrinsics import lowest_bit
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.simd.across import mask_bits
from plainfit._runtime.simd.decay import decay
from plainfit._runtime.simd.lanewise import minimum
from plainfit._runtime.simd.products import lane_count, wide_zeros
from plainfit._runtime.simd.vector import load, store

_TERMS_AT_ONCE = 256  # A longer running sum would round more than BLAS's do.


class DenseSums:
    """Call it with rows X for their sums with the rows of Y. Spare columns follow the last.

    Each sum depends on its two rows alone, to the last bit, wherever they are in their matrices.
    """

    def __init__(self, term: Term, Y: Array, dtype: DTypeLike = np.float64) -> None:
        self.term, self.panels = term, blank_panels(Y.shape, dtype)
        fill_panels(read_only(Y), np.arange(len(Y)), self.panels)
        self.width = len(self.panels) * self.panels.shape[2]

    def __call__(self, X: Array) -> Array:
        self.fill(X, sums := np.empty((len(X), self.width), self.panels.dtype))
        return sums

    def fill(self, X: Array, sums: Array) -> None:
        _fill_sums(self.term, read_only(X, sums.dtype), self.panels, sums)


class DenseChords(DenseSums):
    """The same for 2 − 2 cos θ between unit rows, in their own precision."""

    def __init__(self, Y: Array) -> None:
        super().__init__(PlainProducts(), Y, Y.dtype)
        self.Y = read_only(Y)

    def fill(self, X: Array, sums: Array) -> None:
        _fill_chords(self.term, read_only(X, sums.dtype), self.Y, self.panels, sums)


@kernel
def _fill_sums(term: Term, X: Array, panels: Array, sums: Array) -> None:
    for panel in range(len(panels)):
        for first in range(0, len(X), TILE_ROWS):
            picks = six_from(first, len(X))
            six = tile(term, X, picks, panels, panel, wide_zeros(panels))
            store_tile(sums, picks, panel * panels.shape[2], six)


@kernel
def take_roots(sums: Array) -> None:
    """NumPy's own square root does not use the wider registers."""
    for at in range(len(sums)):
        sums[at] = np.sqrt(sums[at])


@kernel
def take_decays(sums: Array, rate: float) -> None:
    """Replace each sum s by exp(−rate × s)."""
    lanes = lane_count(wide_zeros(sums))
    for at in range(0, len(sums) - lanes + 1, lanes):
        store(sums, at, decay(rate * load(sums, at, lanes)))
    for at in range(len(sums) - len(sums) % lanes, len(sums)):
        store(sums, at, decay(rate * load(sums, at, 1)))


@kernel
def _fill_chords(term: Term, X: Array, Y: Array, panels: Array, chords: Array) -> None:
    zeros = wide_zeros(panels)
    for panel in range(len(panels)):
        left = panel * lane_count(zeros)
        for first in range(0, len(X), TILE_ROWS):
            picks = six_from(first, len(X))
            for at, products in enumerate(_short_sums(term, X, picks, panels, panel)):
                i, some = picks[at], minimum(2 - 2 * products, 4)
                store(chords, i * chords.shape[1] + left, some)
                lost = mask_bits(some <= CANCELLED)
                while lost:
                    j, lost = left + lowest_bit(lost), lost & (lost - 1)
                    chords[i, j] = quick_squared_distance(X, i, Y, min(j, len(Y) - 1))


@inline
def _short_sums(term: Term, X: Array, picks: Six, panels: Array, panel: int) -> Six:
    """As `tile`, by adding up the sums of a few columns at a time."""
    a = b = c = d = e = f = zeros = wide_zeros(panels)
    for first in range(0, X.shape[1], _TERMS_AT_ONCE):
        columns = range(first, min(first + _TERMS_AT_ONCE, X.shape[1]))
        six = tile_over(columns, term, X, picks, panels, panel, zeros)
        a, b, c, d, e, f = a + six[0], b + six[1], c + six[2], d + six[3], e + six[4], f + six[5]
    return a, b, c, d, e, f
