"""The Gram matrix: the weighted products of every pair of columns, in one pass."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows, read_only
from plainfit._data.compressed import Compressed, compressed, shifted
from plainfit._data.moments import require_finite, rough_centre
from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import prefetch
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.simd.lanewise import fma
from plainfit._runtime.simd.vector import REGISTER_BYTES, aligned_zeros, load, splat, store

_LANES = 2 * REGISTER_BYTES // 8
_STRIP = 4
_TILE_ROWS = 96
_CACHE_LINE_CELLS = 8
# On tall blocks of up to this many columns, our kernel is faster than centring and calling BLAS.
_MAX_KERNEL_COLUMNS = 1024
_MIN_KERNEL_CELLS = 1 << 14
_DENSIFY_FROM = 0.2


class Scatter(NamedTuple):
    """The total weight, the means, and Σ w·(a − mean)(a − mean)ᵀ of the rows a = [X, y]."""

    weight: float
    mean: Floats
    products: Floats


def scatter(rows: Rows, *, centred: bool = True) -> Scatter:
    """The scatter of X, with the columns of `rows.y`, if any, after those of X.

    X is float32 or float64, dense in any layout or CSR. The pass also refuses NaN and infinity.
    Unless `centred`, the means are taken to be 0.
    """
    centre = rough_centre(rows.X, rows.weights)
    y_centre = np.empty(0) if rows.y is None else rough_centre(rows.y, rows.weights).ravel()
    if not centred:
        centre, y_centre = np.zeros_like(centre), np.zeros_like(y_centre)
    sums = rows.reduce(_products_with_y, centre, y_centre, cost=1 + rows.n_cells / rows.n_rows / 16)
    require_finite(sums.diagonal(), rows.X)
    weight = sums[-1, -1]
    offset = sums[-1, :-1] / weight * centred
    products = sums[:-1, :-1] - weight * np.outer(offset, offset)
    return Scatter(weight, np.concatenate([centre, y_centre]) + offset, products)


def _products_with_y(block: Block, centre: Floats, y_centre: Floats) -> Floats:
    extra = np.ones((block.X.shape[0], len(y_centre) + 1))
    if block.y is not None:
        extra[:, :-1] = block.y.reshape(len(extra), -1) - y_centre
    return weighted_products(block.X, centre, extra, block.weights)


def weighted_products(X: Any, centre: Floats, extra: Floats, weights: Floats | None) -> Floats:
    """Aᵀ·diag(weights)·A for one block, where A = [X − centre, extra]."""
    n_rows, n_columns = X.shape
    width = n_columns + extra.shape[1]
    roots = np.ones(n_rows) if weights is None else np.sqrt(weights)
    if not isinstance(X, np.ndarray):
        if X.size < _DENSIFY_FROM * n_rows * n_columns:
            lower = np.zeros((width, width))
            _add_sparse_products(compressed(shifted(X, centre)), read_only(extra), roots, lower)
            return _mirrored(lower, width)
        X = X.toarray()
    if X.size < _MIN_KERNEL_CELLS or width > _MAX_KERNEL_COLUMNS:
        with np.errstate(invalid="ignore", over="ignore"):
            A = np.concatenate([X - centre, extra], axis=1)
            A *= roots[:, None]
            return A.T @ A
    padded = -(-width // _LANES) * _LANES
    padded += _LANES * (padded % 64 == 0)  # Such a stride would crowd a few of the cache's sets.
    tile, lower = aligned_zeros((_TILE_ROWS, padded)), aligned_zeros((padded, padded))
    X = X.view()
    X.flags.writeable = False
    _add_dense_products(X, read_only(centre), read_only(extra), roots, tile, lower)
    return _mirrored(lower, width)


def _mirrored(lower: Floats, width: int) -> Floats:
    whole = np.empty((width, width))
    _fill_mirrored(lower, whole)
    return whole


@kernel
def _fill_mirrored(lower: Floats, whole: Floats) -> None:
    for i in range(len(whole)):
        for j in range(i + 1):
            whole[i, j] = whole[j, i] = lower[i, j]


@kernel
def _add_dense_products(
    X: NDArray[Any], centre: Floats, extra: Floats, roots: Floats, tile: Floats, lower: Floats
) -> None:
    """Copy rows of A, times their roots, into `tile`; add its products to `lower`; repeat."""
    n_rows, n_columns = X.shape
    width = n_columns + extra.shape[1]
    for first in range(0, n_rows, _TILE_ROWS):
        count = min(_TILE_ROWS, n_rows - first)
        for r in range(count):
            i, root = first + r, roots[first + r]
            for j in range(n_columns):
                tile[r, j] = (X[i, j] - centre[j]) * root
            for j in range(extra.shape[1]):
                tile[r, n_columns + j] = extra[i, j] * root

        # The next rows arrive from memory, a few between strips, while these are multiplied.
        fetched, share = 0, _TILE_ROWS * _STRIP * _LANES * 2 // (width * _CACHE_LINE_CELLS) + 1
        for left in range(0, width, _LANES):
            for top in range(left, width, _STRIP):
                _fetch_lines(X, first + _TILE_ROWS, fetched, share)
                fetched += share
                _add_strip(tile, count, top, left, lower)


@inline
def _fetch_lines(X: NDArray[Any], first_row: int, done: int, count: int) -> None:
    """Prefetch some cache lines of the tile that starts at `first_row`, in either layout."""
    down, across = X.strides[0] // X.itemsize, X.strides[1] // X.itemsize
    lines_a_column = _TILE_ROWS // _CACHE_LINE_CELLS
    for line in range(done, min(done + count, lines_a_column * X.shape[1])):
        if across == 1:
            offset = line * _CACHE_LINE_CELLS
        else:
            offset = line // lines_a_column * across + line % lines_a_column * _CACHE_LINE_CELLS
        prefetch(X, first_row * down + offset)


@inline
def _add_strip(tile: Floats, count: int, top: int, left: int, lower: Floats) -> None:
    """Add the products of 4 columns from `top` with _LANES columns from `left`."""
    stride = tile.shape[1]
    a = b = c = d = splat(0.0, _LANES)
    for r in range(count):
        cells, four = load(tile, r * stride + left, _LANES), tile[r, top:]
        a = fma(four[0], cells, a)
        b = fma(four[1], cells, b)
        c = fma(four[2], cells, c)
        d = fma(four[3], cells, d)
    at = top * stride + left
    for sums in (a, b, c, d):
        store(lower, at, load(lower, at, _LANES) + sums)
        at += stride


@kernel
def _add_sparse_products(X: Compressed, extra: Floats, roots: Floats, lower: Floats) -> None:
    n_extra = extra.shape[1]
    n_columns = len(lower) - n_extra
    for i in range(len(roots)):
        weight = roots[i] * roots[i]
        for at in range(X.starts[i], X.starts[i + 1]):
            j, weighted = X.places[at], weight * X.values[at]
            for before in range(X.starts[i], at + np.uint64(1)):
                lower[j, X.places[before]] += weighted * X.values[before]
            for e in range(n_extra):
                lower[n_columns + e, j] += weighted * extra[i, e]
        for e in range(n_extra):
            for f in range(e + 1):
                lower[n_columns + e, n_columns + f] += weight * extra[i, e] * extra[i, f]
