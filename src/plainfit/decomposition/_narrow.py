"""The scatter of tall data in narrower arithmetic than float64, where the data itself is narrow."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows
from plainfit._data.gram import Scatter, float_products, scatter_about, sum_over_blocks
from plainfit._data.moments import rough_centre
from plainfit._data.panels import STRIP, TILE_ROWS, PairPanels, add_strip, workspace
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.simd.products import lane_count, wide_zeros
from plainfit._runtime.simd.vector import load, store

type Pairs = NDArray[np.int32]

_LARGEST_WHOLE = int((2**31 / (2 * TILE_ROWS)) ** 0.5)  # A tile of its squares fits in an int32.


def whole_scatter(rows: Rows) -> Scatter | None:
    """Exact, in int16, if every cell is near its column's centre by a whole number; else None.

    Pixels, counts and dummies are, and a processor multiplies four times as many of them at once.
    """
    centre = rough_centre(rows.X)
    first_rows = rows.X[:16] - centre
    if rows.weights is not None or (first_rows != np.rint(first_rows)).any():
        return None
    lower = sum_over_blocks(rows, partial(_whole_products, centre=centre))
    return _if_finite(scatter_about(centre, lower))


def single_scatter(rows: Rows) -> Scatter | None:
    """For float32 data: products in float32, added in float64. None on overflow."""
    centre = rough_centre(rows.X, rows.weights)
    return _if_finite(scatter_about(centre, float_products(rows, centre, np.float32)))


def _if_finite(found: Scatter) -> Scatter | None:
    return found if np.isfinite(found.products.diagonal()).all() else None


def _whole_products(block: Block, centre: Floats) -> Floats:
    """As `float_products`, or NaN if int16 cannot hold the block."""
    width, X = len(centre) + 1, block.X.view()
    X.flags.writeable = False
    cells, lower = workspace(width, np.int32)
    if not _add_products(X, centre, np.zeros(len(lower), np.int32), PairPanels(cells), lower):
        lower[:] = np.nan
    return lower[:width, :width]


@kernel
def _add_products(
    X: NDArray[Any], centre: Floats, line: Pairs, panels: PairPanels, lower: Floats
) -> bool:
    """Pack pairs of rows into the panels; add their products to `lower`; repeat."""
    cells, lanes = panels.cells, lane_count(wide_zeros(panels.cells))
    for first in range(0, len(X), 2 * TILE_ROWS):
        depth = min(TILE_ROWS, (len(X) - first + 1) // 2)
        for pair in range(depth):
            if not _pack_pair(X, first + 2 * pair, centre, line):
                return False
            for panel in range(len(cells)):
                store(cells[panel], pair * lanes, load(line, panel * lanes, lanes))
        for panel in range(len(cells)):
            for top in range(panel * lanes, len(centre) + 1, STRIP):
                add_strip(panels, depth, panel, top, lower)
    return True


@inline
def _pack_pair(X: NDArray[Any], i: int, centre: Floats, line: Pairs) -> bool:
    """Write rows i and i + 1 of [X − centre, 1] into `line`, and say whether that was exact."""
    has_second, is_exact = i + 1 < len(X), True
    first, second = X[i], X[i + has_second]
    for j in range(len(centre)):
        low, high = first[j] - centre[j], (second[j] - centre[j]) * has_second
        is_exact &= _is_small_and_whole(low) & _is_small_and_whole(high)
        line[j] = np.int32(low) & 0xFFFF | np.int32(high) << 16
    line[len(centre)] = 1 | has_second << 16
    return is_exact


@inline
def _is_small_and_whole(value: float) -> bool:
    return bool((abs(value) <= _LARGEST_WHOLE) & (np.rint(value) == value))
