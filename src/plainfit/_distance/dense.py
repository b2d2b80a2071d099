"""Sums of terms between every row of one dense matrix and every row of another."""

import numpy as np
from numpy.typing import DTypeLike

from plainfit._data.blocks import read_only
from plainfit._distance.terms import Array, PlainProducts, Term, squared_chord
from plainfit._distance.tiles import (
    TILE_ROWS,
    blank_panels,
    fill_panels,
    six_from,
    store_tile,
    tile,
)
from plainfit._runtime.kernels import kernel
from plainfit._runtime.simd.decay import decay
from plainfit._runtime.simd.products import lane_count, wide_zeros
from plainfit._runtime.simd.vector import load, store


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
    """The same for `squared_chord`, between unit rows."""

    def __init__(self, Y: Array) -> None:
        super().__init__(PlainProducts(), Y)
        self.Y = read_only(Y)

    def __call__(self, X: Array) -> Array:
        sums = super().__call__(X)
        _products_to_chords(sums, read_only(X), self.Y)
        return sums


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
def _products_to_chords(sums: Array, X: Array, Y: Array) -> None:
    for i in range(len(X)):
        for j in range(len(Y)):
            sums[i, j] = squared_chord(sums[i, j], X, i, Y, j)
