"""A sparse problem without the columns that have one cell or none, which in text are most of them.

An empty column's coefficient is 0. The columns that only one row uses act as a single column: under
L2 or the least norm, their coefficients are in proportion to that row's cells.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.compressed import Compressed, compressed
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import kernel
from plainfit._runtime.loops import keep_loop_plain

_CELLS_A_COLUMN = 8  # With more, a pass spends little of its time on the rare columns.


class FewerColumns(NamedTuple):
    """As `RowSpace`. Column j of X is `shares[j]` times column `places[j]` of `coordinates`."""

    places: NDArray[np.intp]
    shares: Floats
    coordinates: Any

    def to_model(self, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        return coef.take(self.places, axis=1) * self.shares + 0.0, intercept  # Never −0.

    def from_model(self, X: Any, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        width = self.coordinates.shape[1]
        return np.array([np.bincount(self.places, self.shares * c, width) for c in coef]), intercept


def fewer_columns(X: Any, *, merge: bool) -> FewerColumns | None:
    """None unless a third of the columns would go. Without `merge`, only the empty ones do."""
    if isinstance(X, np.ndarray) or not 0 < X.nnz < _CELLS_A_COLUMN * X.shape[1]:
        return None
    is_kept = np.bincount(X.indices, minlength=X.shape[1]) >= (2 if merge else 1)
    kept = np.flatnonzero(is_kept)
    if 3 * (len(kept) + merge * X.shape[0]) > 2 * X.shape[1] or X.nnz >= 2**31:
        return None
    places, shares = np.zeros(X.shape[1], np.intp), np.zeros(X.shape[1])
    places[kept], shares[kept] = np.arange(len(kept)), 1
    cells = np.empty(X.nnz + 1), np.empty(X.nnz + 1, np.int32), np.zeros(X.shape[0] + 1, np.int32)
    width = _copy_merged(compressed(X), is_kept, len(kept), places, shares, *cells)
    values, columns, starts = cells
    if not np.isfinite(values[: starts[-1]]).all():
        return None  # The solver will say what is wrong with X, and where.
    shape = X.shape[0], max(width, 1)  # Stored zeros alone would leave no column.
    narrow = type(X)((values[: starts[-1]], columns[: starts[-1]], starts), shape)
    return FewerColumns(places, shares, narrow)


@kernel
def _copy_merged(
    X: Compressed,
    is_kept: NDArray[np.bool_],
    width: int,
    places: NDArray[np.intp],
    shares: Floats,
    values: Floats,
    columns: NDArray[np.int32],
    starts: NDArray[np.int32],
) -> int:
    """Copy each row's kept cells, then the norm of its others in a new column. Return the width."""
    end = 0
    for i in range(len(starts) - 1):
        squares = 0.0
        for at in range(X.starts[i], X.starts[i + 1]):
            keep_loop_plain()
            j, value = X.places[at], X.values[at]
            values[end], columns[end] = value, places[j]
            end += is_kept[j]
            squares += value * value * (not is_kept[j])
        if squares != 0:
            norm = np.sqrt(squares)
            for at in range(X.starts[i], X.starts[i + 1]):
                keep_loop_plain()
                j = X.places[at]
                if not is_kept[j]:
                    places[j], shares[j] = width, X.values[at] / norm
            values[end], columns[end] = norm, width
            end, width = end + 1, width + 1
        starts[i + 1] = end
    return width
