"""The products of every pair of columns, at the speed of the processor's multipliers.

A tile of rows is copied into panels: `panels[p, r]` is a vector of row r's cells, from column
p·lanes on. One panel then meets a strip of columns at a time, with the sums in registers (Goto and
van de Geijn, "Anatomy of high-performance matrix multiplication", 2008).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import prefetch
from plainfit._runtime.kernels import compiled_methods, inline, kernel
from plainfit._runtime.simd.lanewise import fma
from plainfit._runtime.simd.products import add_pair_products, lane_count, wide_zeros
from plainfit._runtime.simd.vector import (
    REGISTER_BYTES,
    Vector,
    aligned_zeros,
    load,
    store,
    to_float64,
)

TILE_ROWS = 128
LINE_CELLS = 8
STRIP = 8 if REGISTER_BYTES == 64 else 4  # AVX-512 has twice as many registers.


@compiled_methods
class FloatPanels(NamedTuple):
    cells: NDArray[Any]

    def add_product(self, a: Vector, b: Any, total: Vector) -> Vector:
        return fma(a, b, total)


@compiled_methods
class PairPanels(NamedTuple):
    """Each int32 holds two int16: one column's cells in two rows."""

    cells: NDArray[np.int32]

    def add_product(self, a: Vector, b: Any, total: Vector) -> Vector:
        return add_pair_products(a, b, total)


def workspace(width: int, dtype: DTypeLike) -> tuple[NDArray[Any], Floats]:
    """Zeros for the panels' cells, and for the lower triangle of their products."""
    lanes = 2 * REGISTER_BYTES // np.dtype(dtype).itemsize
    n_panels = -(-width // lanes)
    padded = n_panels * lanes
    stride = padded + LINE_CELLS * (
        padded % 64 == 0
    )  # Or rows would crowd a few of a cache's sets.
    return aligned_zeros((n_panels, TILE_ROWS, lanes), dtype), aligned_zeros((padded, stride))


@inline
def add_strip(
    panels: FloatPanels | PairPanels, depth: int, panel: int, top: int, lower: Floats
) -> None:
    """Add to `lower` the products of a panel with the STRIP columns from `top` on."""
    zeros = wide_zeros(panels.cells)
    lanes, stride = lane_count(zeros), lower.shape[1]
    own, other, column = panels.cells[panel], panels.cells[top // lanes], top % lanes
    corner = top * stride + panel * lanes
    for row in range(STRIP):
        for cell in range(0, lanes, LINE_CELLS):
            prefetch(lower, corner + row * stride + cell)

    first = second = zeros, zeros, zeros, zeros
    for r in range(depth):
        cells, strip = load(own, r * lanes, lanes), other[r, column:]
        first = _add_four(panels, cells, strip, first)
        if STRIP == 8:
            second = _add_four(panels, cells, strip[4:], second)

    _store_four(first, lower, corner)
    if STRIP == 8:
        _store_four(second, lower, corner + 4 * stride)


@inline
def _add_four(panels: Any, cells: Vector, four: NDArray[Any], sums: Any) -> Any:
    return (
        panels.add_product(cells, four[0], sums[0]),
        panels.add_product(cells, four[1], sums[1]),
        panels.add_product(cells, four[2], sums[2]),
        panels.add_product(cells, four[3], sums[3]),
    )


@inline
def _store_four(sums: Any, lower: Floats, at: int) -> None:
    for each in sums:
        store(lower, at, load(lower, at, lane_count(each)) + to_float64(each))
        at += lower.shape[1]


def mirrored(lower: Floats) -> Floats:
    """The symmetric matrix that has this lower triangle."""
    whole = np.ascontiguousarray(lower)
    _mirror(whole)
    return whole


@kernel
def _mirror(matrix: Floats) -> None:
    for i in range(len(matrix)):
        for j in range(i):
            matrix[j, i] = matrix[i, j]
