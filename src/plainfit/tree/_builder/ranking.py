"""Replacing each dense column by the ranks of its values, so that trees work on small integers."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import row_slices
from plainfit._runtime.intrinsics import prefetch
from plainfit._runtime.kernels import kernel
from plainfit._runtime.locks import exclusive
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.threads import parallel_map
from plainfit.tree._builder.columns import LAYOUT, DenseRanks
from plainfit.tree._builder.distinct import rank_by_hashing, rank_by_sorting
from plainfit.tree._builder.keys import NO_KEY
from plainfit.tree._nodes import high_half, low_half

_WORD_BYTES = 4
_CACHE_LINE_COLUMNS = 16  # Of float32.
_SMALL_TILE_CELLS = 1 << 16
_PREFETCH_ROWS = 16
_TREE_BYTES_PER_ROW = 16  # A full tree takes 4 to 60.
_WORKING_BYTES_PER_ROW = 96
_CACHE_BYTES, _CACHE_LINE_BYTES = 1 << 20, 64
_TRANSPOSED_BYTES, _TRANSPOSED_ROWS = 1 << 21, 64


def _bytes_for(highest_rank: Any) -> Any:
    return 1 + np.searchsorted([1 << 8, 1 << 16, 1 << 24], highest_rank, side="right")


class _Store:
    """Room for the widest ranks twice over. Pages never touched cost nothing."""

    def __init__(self, X: NDArray[Any]) -> None:
        n_rows, n_features = X.shape
        size = 2 * X.size * min(int(_bytes_for(n_rows - 1)), X.itemsize) + _WORD_BYTES
        self.bytes, self.layouts = np.empty(size, np.uint8), np.empty(n_features, LAYOUT)
        self.n_rows, self.n_used, self.lock = n_rows, 0, threading.RLock()

    def reserve(self, features: NDArray[np.intp], widths: Any) -> NDArray[np.uint8]:
        """Lay out some columns one after another, and return their bytes."""
        self.layouts["width"][features] = widths
        sizes = self.layouts["width"][features] * self.n_rows
        start, stop = self._claim(int(sizes.sum()))
        self.layouts["by_column"][features] = start + sizes.cumsum() - sizes
        return self.bytes[start:stop]

    @exclusive
    def _claim(self, size: int) -> tuple[int, int]:
        self.n_used += size
        return self.n_used - size, self.n_used


def rank_dense(X: NDArray[Any], n_trees: float, n_threads: int) -> DenseRanks:
    """`n_trees` counts a tree that is cut short as its share of a full one."""
    n_rows, n_features = X.shape
    store, missing_ranks = _Store(X), np.empty(n_features, np.int64)

    def rank_tile(part: slice) -> None:
        features = np.arange(part.start, part.stop)
        tile = np.empty((len(features), n_rows), np.result_type(X, np.float32))
        _copy_columns(X, part.start, tile)
        ranks, highest = rank_by_hashing(tile)
        is_narrow, wide = highest >= 0, np.flatnonzero(highest < 0)
        store.reserve(features[is_narrow], 1)[:] = ranks[is_narrow].ravel()
        for few in row_slices(len(wide), _SMALL_TILE_CELLS // n_rows):
            pairs, highest[wide[few]] = rank_by_sorting(tile, wide[few])
            widths = _bytes_for(highest[wide[few]])
            _write_ranks(pairs, widths, store.reserve(features[wide[few]], widths))
        missing_ranks[part] = np.where(tile.max(axis=1) == np.inf, highest, NO_KEY)

    parallel_map(rank_tile, row_slices(n_features, _count_tile_columns(X, n_threads)), n_threads)

    row_bytes, small_node = store.n_used // n_rows, 0
    # With the second copy, a fit may not outgrow both the table, as floats, and the trees.
    table_bytes = n_features * max(X.itemsize, 4) - _WORKING_BYTES_PER_ROW
    affordable = max(table_bytes, n_trees * _TREE_BYTES_PER_ROW)
    if store.n_used > _CACHE_BYTES and 2 * row_bytes <= affordable:
        _copy_by_row(store, row_bytes, n_threads)
        small_node = max(_CACHE_BYTES // row_bytes, n_rows // _CACHE_LINE_BYTES)
    return DenseRanks(store.bytes, store.layouts, missing_ranks, row_bytes, small_node)


def _count_tile_columns(X: NDArray[Any], n_threads: int) -> int:
    n_rows, n_features = X.shape
    worth_a_call = min(_SMALL_TILE_CELLS // n_rows, -(-n_features // n_threads))
    return int(max(worth_a_call, min(_CACHE_LINE_COLUMNS, n_features // (4 * n_threads))))


@kernel
def _copy_columns(X: NDArray[Any], first: int, tile: NDArray[Any]) -> None:
    """`tile = X[:, first:].T`, with NaN as infinity so that it sorts last, and -0 as 0."""
    row_step, column_step = X.strides[0] // X.itemsize, X.strides[1] // X.itemsize
    for row in range(len(X)):
        prefetch(X, (row + _PREFETCH_ROWS) * row_step + (first + len(tile) - 1) * column_step)
        for j in range(len(tile)):
            keep_loop_plain()
            value = X[row, np.uint64(first + j)]
            tile[j, row] = np.inf if np.isnan(value) else value + 0.0


@kernel
def _write_ranks(pairs: NDArray[np.uint64], widths: NDArray[np.intp], room: NDArray[Any]) -> None:
    """Write each `pack(rank, row)` to its row, low byte first, column after column."""
    for j, width in enumerate(widths):
        for pair in pairs[j]:
            for byte in range(width):
                keep_loop_plain()
                room[np.uint64(np.int64(low_half(pair)) * width + byte)] = (
                    high_half(pair) >> 8 * byte
                )
        room = room[width * pairs.shape[1] :]


def _copy_by_row(store: _Store, row_bytes: int, n_threads: int) -> None:
    widths = store.layouts["width"]
    store.layouts["by_row"] = store.n_used + widths.cumsum() - widths

    def transpose(rows: slice) -> None:
        _transpose(store.bytes, store.layouts, row_bytes, rows.start, rows.stop)

    parallel_map(transpose, row_slices(store.n_rows, _TRANSPOSED_BYTES // row_bytes), n_threads)


@kernel
def _transpose(
    store: NDArray[np.uint8], layouts: NDArray[Any], row_bytes: int, start: int, stop: int
) -> None:
    for first in range(start, stop, _TRANSPOSED_ROWS):
        for layout in layouts:
            source, target, width = layout.by_column, layout.by_row, layout.width
            for byte in range(width):
                for row in range(first, min(first + _TRANSPOSED_ROWS, stop)):
                    keep_loop_plain()
                    store[np.uint64(target + byte + row * row_bytes)] = store[
                        np.uint64(source + byte + row * width)
                    ]
