"""A quicker way to put short sparse rows in order: each cell counts the cells that follow it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import read_only
from plainfit._data.ordering import with_ordered_rows
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.simd.lanewise import where
from plainfit._runtime.simd.partial import load_first
from plainfit._runtime.simd.vector import splat, store

_LANES = 16
_MAX_COMPARISONS = 400  # For each cell. Beyond this, sorting is quicker.
_MIN_CELLS = 1 << 14  # Fewer are sorted before the kernel could be loaded.


def with_ranked_cells(X: Any) -> Any:
    """As `with_ordered_rows`, for a dense X or a CSR matrix whose format has been checked."""
    if isinstance(X, np.ndarray) or X.has_canonical_format:
        return X
    lengths = np.diff(X.indptr).astype(np.float64)
    has_long_rows = np.square(lengths).sum() > _MAX_COMPARISONS * X.nnz
    if has_long_rows or X.nnz < _MIN_CELLS or X.shape[1] >= 2**31:
        return with_ordered_rows(X)
    order, ranks = np.empty(X.nnz, np.intp), np.empty(int(lengths.max()) + _LANES, np.int32)
    if not _fill_order(read_only(X.indices, np.int32), read_only(X.indptr, np.intp), ranks, order):
        return with_ordered_rows(X)
    ordered = type(X)((X.data.take(order), X.indices.take(order), X.indptr), X.shape)
    ordered.has_canonical_format = True
    return ordered


@kernel
def _fill_order(
    places: NDArray[np.int32],
    starts: NDArray[np.intp],
    ranks: NDArray[np.int32],
    order: NDArray[np.intp],
) -> bool:
    """Fill in the permutation that sorts each row. False if a row has a place twice."""
    for i in range(len(starts) - 1):
        start, count, total = starts[i], starts[i + 1] - starts[i], 0
        _count_greater(places[start : start + count], ranks)
        for k in range(count):
            keep_loop_plain()
            order[start + count - 1 - ranks[k]] = start + k
            total += ranks[k]
        if total != count * (count - 1) // 2:
            return False
    return True


@inline
def _count_greater(row: NDArray[np.int32], counts: NDArray[np.int32]) -> None:
    for first in range(0, len(row), _LANES):
        some, greater = load_first(row, first, len(row) - first, _LANES), splat(np.int32(0), _LANES)
        for other in row:
            keep_loop_plain()
            greater = where(some < other, greater + 1, greater)
        store(counts, first, greater)
