"""The scatter of tall data in narrower arithmetic than float64, where the data itself is narrow."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows
from plainfit._data.gram import Scatter
from plainfit._data.moments import rough_centre
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.simd.products import add_pair_products
from plainfit._runtime.simd.vector import REGISTER_BYTES, aligned_zeros, load, store

Pairs = NDArray[np.int32]  # Each holds two int16: one column's cells in two rows.

_BLOCK_ROWS = 4096  # At most.
_LARGEST_WHOLE = 724  # A block of its squares still fits in an int32.
_LANES = 2 * REGISTER_BYTES // 4
_TILE_PAIRS = 128
_STRIP = 4


def whole_scatter(rows: Rows) -> Scatter | None:
    """Exact, in int16, if every cell is near its column's centre by a whole number; else None.

    Pixels, counts and dummies are, and a processor multiplies four times as many of them at once.
    """
    centre = rough_centre(rows.X)
    first_rows = rows.X[:16] - centre
    if rows.weights is not None or (first_rows != np.rint(first_rows)).any():
        return None
    return _scatter(rows, centre, _whole_products)


def single_scatter(rows: Rows) -> Scatter | None:
    """For float32 data: each block's products in float32, added in float64. None on overflow."""
    return _scatter(rows, rough_centre(rows.X, rows.weights), _single_products)


def _scatter(rows: Rows, centre: Floats, products: Any) -> Scatter | None:
    """`products` gives the lower triangle of AᵀA for a block, where A = √w·[X − centre, 1];
    or NaN, if its arithmetic cannot hold the block.
    """
    n_blocks = 4 * math.ceil(rows.n_rows / (4 * _BLOCK_ROWS))  # So that threads finish together.
    blocks = Rows(rows.X, weights=rows.weights, block_rows=math.ceil(rows.n_rows / n_blocks))
    lower = blocks.reduce(products, centre, cost=rows.n_columns / 64)
    if not np.isfinite(lower.diagonal()).all():
        return None
    weight, cells = lower[-1, -1], lower[:-1, :-1]
    offset = lower[-1, :-1] / weight
    centred = np.where(np.tri(len(cells), dtype=bool), cells, cells.T)
    centred -= np.outer(weight * offset, offset)
    return Scatter(weight, centre + offset, centred)


def _single_products(block: Block, centre: Floats) -> Floats:
    A = np.empty_like(block.X, shape=(len(block.X), len(centre) + 1))
    with np.errstate(all="ignore"):
        np.subtract(block.X, centre.astype(np.float32), out=A[:, :-1])
        A[:, -1] = 1
        if block.weights is not None:
            A *= np.sqrt(block.weights).astype(np.float32)[:, None]
        products = np.asarray(A.T @ A, np.float64)
    return products if np.isfinite(products.trace()) else np.full_like(products, np.nan)


def _whole_products(block: Block, centre: Floats) -> Floats:
    width = len(centre) + 1
    n_panels = -(-width // _LANES)
    panels = aligned_zeros((n_panels, _TILE_PAIRS, _LANES), np.int32)
    lower = aligned_zeros((n_panels, n_panels * _LANES, _LANES), np.int32)
    X = block.X.view()
    X.flags.writeable = False
    if not _add_products(X, centre, np.zeros(n_panels * _LANES, np.int32), panels, lower):
        return np.full((width, width), np.nan)
    return np.concatenate(lower, axis=1, dtype=np.float64)[:width, :width]


@kernel
def _add_products(
    X: NDArray[Any], centre: Floats, line: Pairs, panels: Pairs, lower: Pairs
) -> bool:
    """Pack rows into `panels` of _LANES columns each; add their products to `lower`; repeat."""
    for first in range(0, len(X), 2 * _TILE_PAIRS):
        depth = min(_TILE_PAIRS, (len(X) - first + 1) // 2)
        for pair in range(depth):
            if not _pack_pair(X, first + 2 * pair, centre, line):
                return False
            for panel in range(len(panels)):
                store(panels[panel], pair * _LANES, load(line, panel * _LANES, _LANES))
        for panel in range(len(panels)):
            for top in range(panel * _LANES, len(centre) + 1, _STRIP):
                other, column = panels[top // _LANES], top % _LANES
                _add_strip(panels[panel], other, column, depth, lower[panel][top:])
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


@inline
def _add_strip(panel: Pairs, other: Pairs, column: int, depth: int, sums: Pairs) -> None:
    """Add the products of a panel with four columns of another to four rows of `sums`."""
    a, b = load(sums, 0, _LANES), load(sums, _LANES, _LANES)
    c, d = load(sums, 2 * _LANES, _LANES), load(sums, 3 * _LANES, _LANES)
    for pair in range(depth):
        cells, four = load(panel, pair * _LANES, _LANES), other[pair, column:]
        a = add_pair_products(cells, four[0], a)
        b = add_pair_products(cells, four[1], b)
        c = add_pair_products(cells, four[2], c)
        d = add_pair_products(cells, four[3], d)
    at = 0
    for total in (a, b, c, d):
        store(sums, at, total)
        at += _LANES
