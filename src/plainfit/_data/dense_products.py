"""The products of a dense block's columns: centring and weighting rows on the way to the panels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.dense import Dense
from plainfit._data.panels import LINE_CELLS, STRIP, TILE_ROWS, FloatPanels, add_strip
from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import prefetch
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.simd.across import lane_sum
from plainfit._runtime.simd.lanewise import fma
from plainfit._runtime.simd.partial import load_first, narrowed
from plainfit._runtime.simd.products import lane_count, wide_zeros
from plainfit._runtime.simd.vector import load, splat, store, to_float64

type Places = NDArray[np.intp]


@kernel
def add_dense_products(
    X: Dense,
    y: Floats,
    shift: Floats,
    rows: Places,
    roots: Floats,
    panels: FloatPanels,
    lower: Floats,
) -> None:
    """Copy a tile of roots·([X, y, 0] − shift) into the panels; add their products; repeat."""
    width, lanes = X.width + y.shape[1] + 1, panels.cells.shape[2]
    n_strips = (width // lanes + 1) * (width // STRIP + 1) // 2
    for first in range(0, len(rows), TILE_ROWS):
        tile, ahead = rows[first : first + TILE_ROWS], rows[first + TILE_ROWS :][:TILE_ROWS]
        _pack(X, y, shift, tile, roots[first:], panels.cells)
        done = 0
        for panel in range(len(panels.cells)):
            for top in range(panel * lanes, width, STRIP):
                done = _fetch_share(X, ahead, done, n_strips)
                add_strip(panels, len(tile), panel, top, lower)


@kernel
def add_narrow_products(
    X: Dense, y: Floats, shift: Floats, rows: Places, roots: Floats, columns: Floats, lower: Floats
) -> None:
    """The same for too few columns to fill a panel: a tile is copied by column instead."""
    for first in range(0, len(rows), TILE_ROWS):
        tile, sizes = rows[first : first + TILE_ROWS], roots[first:]
        for j in range(X.width):
            _pack_column(X.cells[j * X.across :], X.down, tile, shift[j], sizes, columns[j])
        for j in range(X.width, len(columns) - 1):
            _pack_column(y[:, j - X.width], 1, tile, shift[j], sizes, columns[j])
        for r in range(len(tile)):
            columns[-1, r] = -shift[-1] * sizes[r]
        for i in range(len(columns)):
            for j in range(i + 1):
                lower[i, j] += _dot(columns[i], columns[j], len(tile))


@inline
def _dot(a: Floats, b: Floats, count: int) -> float:
    even = odd = splat(0.0, LINE_CELLS)
    for at in range(0, count, LINE_CELLS):
        keep_loop_plain()
        cells = load_first(a, at, count - at, LINE_CELLS), load_first(b, at, count - at, LINE_CELLS)
        even, odd = odd, fma(cells[0], cells[1], even)
    return float(lane_sum(even + odd))


@inline
def _pack(
    X: Dense, y: Floats, shift: Floats, rows: Places, roots: Floats, panels: NDArray[Any]
) -> None:
    lanes = lane_count(wide_zeros(panels))
    n_whole = X.width * (X.across == 1)  # The columns that can be read as vectors.
    for r in range(len(rows)):
        start = rows[r] * X.down
        for p in range(len(panels)):
            left = p * lanes
            cells = to_float64(load_first(X.cells, start + left, n_whole - left, lanes))
            cells = (cells - load(shift, left, lanes)) * roots[r]
            store(panels[p], r * lanes, narrowed(cells, panels))
    for j in range(n_whole, X.width - 3, 4):
        _pack_four_columns(X, j, rows, shift, roots, panels[j // lanes], j % lanes)
    for j in range(max(n_whole, X.width // 4 * 4), X.width):
        column = panels[j // lanes, :, j % lanes]
        _pack_column(X.cells[j * X.across :], X.down, rows, shift[j], roots, column)
    for j in range(X.width, X.width + y.shape[1]):
        column = panels[j // lanes, :, j % lanes]
        _pack_column(y[:, j - X.width], 1, rows, shift[j], roots, column)


@inline
def _pack_four_columns(
    X: Dense, j: int, rows: Places, shift: Floats, roots: Floats, panel: NDArray[Any], lane: int
) -> None:
    """Four at once share each row's place and root, which would cost more than its cell."""
    cells, step = X.cells[j * X.across :], X.across
    a, b, c, d = cells, cells[step:], cells[2 * step :], cells[3 * step :]
    shifts = shift[j], shift[j + 1], shift[j + 2], shift[j + 3]
    for r in range(len(rows)):
        keep_loop_plain()
        at, root, four = np.uintp(rows[r] * X.down), roots[r], panel[r, lane:]
        values = a[at], b[at], c[at], d[at]
        for k in range(4):
            four[k] = (values[k] - shifts[k]) * root


@inline
def _pack_column(
    cells: NDArray[Any], step: int, rows: Places, shift: float, roots: Floats, column: NDArray[Any]
) -> None:
    for r in range(len(rows)):
        keep_loop_plain()
        column[r] = (cells[np.uintp(rows[r] * step)] - shift) * roots[r]


@inline
def _fetch_share(X: Dense, rows: Places, done: int, n_shares: int) -> int:
    """Prefetch some more rows of the next tile, or columns, while this one is multiplied."""
    by_row = X.across == 1 or X.down > X.across
    n_lines = len(rows) if by_row else X.width * (len(rows) > 0)
    until = min(done + n_lines // n_shares + 1, n_lines)
    for line in range(done, until):
        start = rows[line] * X.down if by_row else rows[0] * X.down + line * X.across
        for at in range(0, X.width * X.across if by_row else len(rows), LINE_CELLS):
            keep_loop_plain()
            prefetch(X.cells, start + at)
    return until
