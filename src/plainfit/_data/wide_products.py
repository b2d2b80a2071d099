"""The products of very many dense columns, where one result is already as large as a table.

So threads share out the tiles of one result, where elsewhere each block of rows has its own.
"""

from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from plainfit._data.blocks import Rows, row_slices
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import count_threads, single_threaded_blas
from plainfit._runtime.threads import parallel_map

_SLAB_ROWS, _TILE_COLUMNS = 768, 384


def wide_products(rows: Rows, centre: Floats, dtype: DTypeLike) -> Floats:
    """The lower triangle of AᵀA, for the A of `write_rows`."""
    width, n_threads = len(centre) + 1, count_threads(rows.n_jobs)
    y = np.empty((rows.n_rows, 0)) if rows.y is None else rows.y.reshape(rows.n_rows, -1)
    lower, room = np.zeros((width, width)), np.empty((min(_SLAB_ROWS, rows.n_rows), width), dtype)
    tiles = list(combinations_with_replacement(row_slices(width, _TILE_COLUMNS), 2))

    def fill(slab: slice, share: slice) -> None:
        roots = None if rows.weights is None else np.sqrt(rows.weights[slab][share])
        write_rows(rows.X[slab][share], y[slab][share], centre, 1.0, roots, room[share])

    with single_threaded_blas():
        for slab in row_slices(rows.n_rows, _SLAB_ROWS):
            depth = slab.stop - slab.start
            parallel_map(partial(fill, slab), row_slices(depth, -(-depth // n_threads)), n_threads)
            parallel_map(partial(_add_tile, room[:depth], lower), tiles, n_threads)
    return lower


@np.errstate(invalid="ignore", over="ignore")
def write_rows(
    X: NDArray[Any], y: Floats, centre: Floats, ones: float, roots: Floats | None, A: NDArray[Any]
) -> NDArray[Any]:
    """Set A to diag(roots)·[[X, y] − centre, ones], and return it."""
    n_columns = X.shape[1]
    np.subtract(X, centre[:n_columns], out=A[:, :n_columns])
    if y.size:
        A[:, n_columns:-1] = y - centre[n_columns:]
    A[:, -1] = ones
    if roots is not None:
        A *= roots[:, None]
    return A


@np.errstate(invalid="ignore", over="ignore")
def _add_tile(A: NDArray[Any], lower: Floats, tile: tuple[slice, slice]) -> None:
    across, down = tile
    lower[down, across] += A[:, down].T @ A[:, across]
