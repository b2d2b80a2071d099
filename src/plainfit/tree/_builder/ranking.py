"""Replacing each column by the ranks of its values, so that trees work on small integers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import row_slices
from plainfit._data.features import Matrix
from plainfit._runtime.intrinsics import float_bits, prefetch
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.threads import parallel_map
from plainfit.tree._builder.columns import DenseRanks, Ranks, SparseRanks
from plainfit.tree._builder.keys import NO_KEY, Keys

_BYTE_VALUES = 256
_HASH_BITS = 12
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MAX_TILE_COLUMNS = 16  # A cache line of float32.
_PREFETCH_ROWS = 16
_CACHE_BYTES, _CACHE_LINE_BYTES = 1 << 20, 64
_TRANSPOSED_CELLS = 1 << 18


def rank_columns(X: Matrix, n_threads: int) -> Ranks:
    """Rank each column of a checked array or sparse matrix."""
    return _rank_dense(X, n_threads) if isinstance(X, np.ndarray) else _rank_sparse(X.tocsc())


def _rank_dense(X: NDArray[Any], n_threads: int) -> DenseRanks:
    n_rows, n_features = X.shape
    narrow, wide = np.empty(X.T.shape, np.uint8), np.empty(X.T.shape, np.uint32)
    is_narrow, missing_ranks = np.empty(n_features, np.bool_), np.empty(n_features, np.int64)

    def rank_tile(part: slice) -> None:
        tile = np.empty(narrow[part].shape, np.result_type(X, np.float32))
        _copy_columns(X, part.start, tile)
        slots, seen = np.empty(1 << _HASH_BITS, np.int16), np.empty(_BYTE_VALUES)
        _rank_by_hashing(tile, slots, seen, narrow[part], is_narrow[part], missing_ranks[part])
        for j in np.flatnonzero(~is_narrow[part]):
            missing_ranks[part][j] = _rank_in_order(tile[j], tile[j].argsort(), wide[part][j])

    tile_columns = min(_MAX_TILE_COLUMNS, n_features // (4 * n_threads))
    parallel_map(rank_tile, row_slices(n_features, tile_columns), n_threads)

    row_bytes = 4 * n_features - 3 * int(is_narrow.sum())
    small_node = max(_CACHE_BYTES // row_bytes, n_rows // _CACHE_LINE_BYTES)
    if n_rows * row_bytes <= _CACHE_BYTES:
        small_node = n_rows = 0
    return DenseRanks(
        narrow=narrow,
        wide=wide,
        is_narrow=is_narrow,
        missing_ranks=missing_ranks,
        narrow_by_row=_by_row(narrow, np.flatnonzero(is_narrow), n_rows, n_threads),
        wide_by_row=_by_row(wide, np.flatnonzero(~is_narrow), n_rows, n_threads),
        places_in_row=np.where(is_narrow, is_narrow.cumsum(), (~is_narrow).cumsum()).astype(
            np.uint32
        )
        - 1,
        small_node=small_node,
    )


def _by_row(ranks: NDArray[Any], features: NDArray[np.intp], n_rows: int, n_threads: int) -> Any:
    by_row = np.empty((n_rows, len(features)), ranks.dtype)

    def transpose(rows: slice) -> None:
        by_row[rows] = ranks[features, rows].T

    parallel_map(
        transpose, row_slices(n_rows, _TRANSPOSED_CELLS // max(len(features), 1)), n_threads
    )
    return by_row


@kernel
def _copy_columns(X: NDArray[Any], first: int, tile: NDArray[Any]) -> None:
    """`tile = X[:, first:].T`, with NaN as infinity so that it sorts last, and -0 as 0."""
    row_step, column_step = X.strides[0] // X.itemsize, X.strides[1] // X.itemsize
    for row in range(len(X)):
        prefetch(X, (row + _PREFETCH_ROWS) * row_step + (first + len(tile) - 1) * column_step)
        for j in range(len(tile)):
            value = X[row, np.uint64(first + j)]
            tile[j, row] = np.inf if np.isnan(value) else value + 0.0


@inline
def _number_values(
    column: NDArray[Any], slots: NDArray[np.int16], seen: NDArray[Any], numbers: NDArray[np.uint8]
) -> int:
    """Number the distinct values as they appear. Return their count, or 0 if a byte is too few."""
    slots.fill(-1)
    n_seen = 0
    for row in range(len(column)):
        value = np.float64(column[row])
        bits = float_bits(value)
        slot = ((bits ^ (bits >> np.uint64(32))) * _HASH_MULTIPLIER) >> np.uint64(64 - _HASH_BITS)
        while slots[slot] >= 0 and seen[np.uint16(slots[slot])] != value:
            slot = (slot + np.uint64(1)) % np.uint64(1 << _HASH_BITS)
        if slots[slot] < 0:
            if n_seen == _BYTE_VALUES:
                return 0
            slots[slot], seen[n_seen] = n_seen, value
            n_seen += 1
        numbers[row] = slots[slot]
    return n_seen


@kernel
def _rank_by_hashing(
    tile: NDArray[Any],
    slots: NDArray[np.int16],
    seen: NDArray[np.float64],
    narrow: NDArray[np.uint8],
    is_narrow: NDArray[np.bool_],
    missing_ranks: NDArray[np.int64],
) -> None:
    """Rank the columns that have few values, which need no sort."""
    for j in range(len(tile)):
        n_values = _number_values(tile[j], slots, seen, narrow[j])
        is_narrow[j], missing_ranks[j] = n_values > 0, NO_KEY
        rank_of_number = slots
        for number in range(n_values):
            n_smaller = 0
            for other in range(n_values):
                n_smaller += seen[other] < seen[number]
            rank_of_number[number] = n_smaller
            if seen[number] == np.inf:
                missing_ranks[j] = n_smaller
        for row in range(narrow.shape[1] if n_values else 0):
            narrow[j, row] = rank_of_number[narrow[j, row]]


@kernel
def _rank_in_order(column: NDArray[Any], order: NDArray[np.intp], ranks: Keys) -> int:
    """Rank a column, given the order that sorts it, and return its missing rank."""
    rank, previous = 0, column[order[0]]
    for row in order:
        value = column[np.uint64(row)]
        rank += value != previous
        ranks[np.uint64(row)], previous = rank, value
    return rank if previous == np.inf else NO_KEY


def _rank_sparse(X: Matrix) -> SparseRanks:
    n_features = X.shape[1]
    # One zero joins each column's stored values, so that it is ranked among them.
    features = np.arange(n_features)
    owners = np.concatenate([features, np.repeat(features, np.diff(X.indptr))])
    values = np.concatenate([np.zeros(n_features), np.nan_to_num(X.data, nan=np.inf)])
    order = np.lexsort((values, owners))
    values, owners = values[order], owners[order]

    ascending = np.cumsum(np.append(False, values[1:] != values[:-1]))
    ascending -= ascending[X.indptr[:-1] + features][owners]
    ranks, missing_ranks = np.empty(len(order), np.uint32), np.full(n_features, NO_KEY, np.int64)
    ranks[order] = ascending
    missing_ranks[owners[values == np.inf]] = ascending[values == np.inf]
    return SparseRanks(
        column_starts=X.indptr.astype(np.int64),
        stored_rows=X.indices.astype(np.uint32),
        stored_ranks=ranks[n_features:],
        zero_ranks=ranks[:n_features].astype(np.int64),
        missing_ranks=missing_ranks,
    )
