"""The micro-kernel: six rows against a panel of points, summed over columns in registers.

A panel holds one point in each lane of a vector, and one such vector for each column. A vector is
two registers wide: twelve sums, two loads and one broadcast then fill AVX2's sixteen registers.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from plainfit._distance.terms import Array, Term
from plainfit._runtime.intrinsics import prefetch
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.simd.products import lane_count
from plainfit._runtime.simd.vector import REGISTER_BYTES, Vector, aligned, lane, load, store

TILE_ROWS = 6
FLOAT_LANES = 2 * REGISTER_BYTES // 8
INTEGER_LANES = 2 * REGISTER_BYTES // 4
_LINE_BYTES = 64
_FEW_CELLS = 1 << 10  # Aligning so small an array takes longer than it saves.
_COLUMNS_AT_ONCE = 64  # So that the part of a panel being written stays in the nearest cache.

# An index of this type needs no test for being negative.
unsigned: Any = np.uintp

type Six = tuple[Vector, ...]


@inline
def tile(term: Term, rows: Array, picks: Six, panels: Array, panel: int, start: Vector) -> Six:
    """For each of six picked rows, `start` plus its terms with every point of the panel.

    rows : (n_rows, depth); panels : (n_panels, depth, lanes)
    """
    return tile_over(range(rows.shape[1]), term, rows, picks, panels, panel, start)


@inline
def tile_over(
    columns: range, term: Term, rows: Array, picks: Six, panels: Array, panel: int, start: Vector
) -> Six:
    depth, lanes = rows.shape[1], lane_count(start)
    a = b = c = d = e = f = start
    for j in columns:
        column = load(panels, (panel * depth + j) * lanes, lanes)
        a = term.add_term(a, column, cell(rows, picks[0] * depth + j))
        b = term.add_term(b, column, cell(rows, picks[1] * depth + j))
        c = term.add_term(c, column, cell(rows, picks[2] * depth + j))
        d = term.add_term(d, column, cell(rows, picks[3] * depth + j))
        e = term.add_term(e, column, cell(rows, picks[4] * depth + j))
        f = term.add_term(f, column, cell(rows, picks[5] * depth + j))
    return a, b, c, d, e, f


@inline
def cell(array: Array, offset: int) -> Any:
    """`array.flat[offset]`, without Numba's test for a negative index."""
    return lane(load(array, offset, 1), 0)


@inline
def fetch(array: Array, offset: int, count: int) -> None:
    """Start to bring these cells into the cache."""
    for at in range(offset, offset + count, _LINE_BYTES // array.itemsize):
        keep_loop_plain()
        prefetch(array, at)
    prefetch(array, offset + count - 1)


@inline
def six_from(first: int, n_rows: int) -> Six:
    """Six consecutive row numbers. Past the end, the last is repeated."""
    last = n_rows - 1
    return (
        first,
        min(first + 1, last),
        min(first + 2, last),
        min(first + 3, last),
        min(first + 4, last),
        min(first + 5, last),
    )


@inline
def store_tile(out: Array, picks: Six, column: int, sums: Six) -> None:
    """Write each vector into its picked row of `out`, from `column` on."""
    width = out.shape[1]
    store(out, picks[0] * width + column, sums[0])
    store(out, picks[1] * width + column, sums[1])
    store(out, picks[2] * width + column, sums[2])
    store(out, picks[3] * width + column, sums[3])
    store(out, picks[4] * width + column, sums[4])
    store(out, picks[5] * width + column, sums[5])


def blank_panels(shape: tuple[int, ...], dtype: DTypeLike, lanes: int | None = None) -> Array:
    n_points, depth = shape
    lanes = lanes or 2 * REGISTER_BYTES // np.dtype(dtype).itemsize
    shape = -(-n_points // lanes), depth, lanes
    is_small = n_points * depth <= _FEW_CELLS
    return np.empty(shape, dtype) if is_small else aligned(np.empty, shape, dtype)


@kernel
def fill_panels(points: Array, order: Array, panels: Array) -> None:
    """Put `points[order]` into panels. The last point also fills any spare lanes."""
    n_panels, depth, lanes = panels.shape
    for panel in range(n_panels):
        for first in range(0, depth, _COLUMNS_AT_ONCE):
            for slot in range(lanes):
                point = cell(order, min(panel * lanes + slot, len(order) - 1))
                for j in range(first, min(first + _COLUMNS_AT_ONCE, depth)):
                    panels[panel, unsigned(j), slot] = cell(points, point * depth + j)
