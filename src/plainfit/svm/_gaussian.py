"""The Gaussian kernel on dense rows, in compiled passes: rows of its matrix, and margins.

Each new row has a lane of a vector, so a margin never depends on the rows beside it.
"""

from typing import NamedTuple

import numpy as np

from plainfit._data.blocks import read_only
from plainfit._distance.terms import Array, FusedSquaredGaps
from plainfit._distance.tiles import (
    TILE_ROWS,
    blank_panels,
    cell,
    fill_panels,
    six_from,
    tile,
)
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.simd.decay import decay
from plainfit._runtime.simd.lanewise import fma
from plainfit._runtime.simd.products import lane_count, wide_zeros
from plainfit._runtime.simd.vector import load, store, to_float64
from plainfit.svm._pairs import pair_number

_GAPS = FusedSquaredGaps()
_VECTORS_AT_ONCE = 8 * TILE_ROWS  # Their kernel values stay in the nearest cache.
_CELLS_AT_ONCE = 1 << 15  # Of panels, which stay in the second.


@kernel
def fill_gaussian_rows(
    X: Array, panels: Array, gamma: float, slots: Array, column: int, K: Array
) -> None:
    """Write the values of X[i] with the panels' points into K[slots[i]], from `column` on."""
    zeros = wide_zeros(panels)
    lanes, n_at_once = lane_count(zeros), 1 + _CELLS_AT_ONCE // panels[0].size
    for first_panel in range(0, len(panels), n_at_once):
        for first in range(0, len(X), TILE_ROWS):
            picks = six_from(first, len(X))
            for panel in range(first_panel, min(first_panel + n_at_once, len(panels))):
                for at, squares in enumerate(tile(_GAPS, X, picks, panels, panel, zeros)):
                    start = slots[picks[at]] * K.shape[1] + column + panel * lanes
                    store(K, start, decay(gamma * squares))


class GaussianMachines(NamedTuple):
    """Kernel values are taken in the precision of `vectors`, and summed in float64."""

    vectors: Array
    coefs: Array
    starts: Array  # Of each class among the vectors, and then the end.
    gamma: float

    def margins(self, X: Array) -> Array:
        """Without the intercepts, shaped (n_rows, n_pairs)."""
        panels = blank_panels(X.shape, self.vectors.dtype)
        fill_panels(read_only(X), np.arange(len(X)), panels)
        n_panels, _, lanes = panels.shape
        margins = np.zeros((len(self.coefs) * (len(self.coefs) + 1) // 2, n_panels * lanes))
        _add_margins(self, panels, np.empty(_VECTORS_AT_ONCE * lanes), margins)
        return margins[:, : len(X)].T


@kernel
def _add_margins(machines: GaussianMachines, panels: Array, values: Array, margins: Array) -> None:
    starts, lanes = machines.starts, lane_count(wide_zeros(panels))
    for own in range(len(starts) - 1):
        for first in range(starts[own], starts[own + 1], _VECTORS_AT_ONCE):
            count = min(_VECTORS_AT_ONCE, starts[own + 1] - first)
            for panel in range(len(panels)):
                _fill_values(machines, first, count, panels, panel, values)
                for rival in range(len(starts) - 2):
                    pair = pair_number(own, rival + (rival >= own), len(starts) - 1)
                    coefs, total = machines.coefs[rival], load(margins[pair], panel * lanes, lanes)
                    for i in range(count):
                        total = fma(load(values, i * lanes, lanes), cell(coefs, first + i), total)
                    store(margins[pair], panel * lanes, total)


@inline
def _fill_values(
    machines: GaussianMachines, first: int, count: int, panels: Array, panel: int, values: Array
) -> None:
    zeros = wide_zeros(panels)
    for at in range(0, count, TILE_ROWS):
        picks = six_from(first + at, first + count)
        for slot, squares in enumerate(tile(_GAPS, machines.vectors, picks, panels, panel, zeros)):
            store(
                values, (at + slot) * lane_count(zeros), to_float64(decay(machines.gamma * squares))
            )
