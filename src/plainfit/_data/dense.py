"""A dense matrix as kernels see it, and as NumPy works on it fastest."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from plainfit._data.blocks import read_only

_LONG_ROW = 512


class Dense(NamedTuple):
    """X[i, j] is `cells[i * down + j * across]`, so every layout shares one compiled kernel."""

    cells: NDArray[Any]
    down: int
    across: int
    width: int


def dense(X: NDArray[Any]) -> Dense:
    n_rows, width = X.shape
    (down, odd_down), (across, odd_across) = (divmod(each, X.itemsize) for each in X.strides)
    if X.flags.c_contiguous or odd_down or odd_across or min(down, across) < 0:
        return Dense(read_only(X).ravel(), width, 1, width)
    size = (n_rows - 1) * down + (width - 1) * across + 1
    return Dense(as_strided(X, [size], [X.itemsize], writeable=False), down, across, width)


def add_to_rows(matrix: NDArray[Any], row: NDArray[Any]) -> NDArray[Any]:
    """`matrix += row` for a C-ordered matrix. NumPy pays for each row, so join short ones first."""
    joined = _LONG_ROW // max(1, len(row))
    whole = len(matrix) // joined * joined if len(matrix) > _LONG_ROW and joined > 1 else 0
    if whole:
        matrix[:whole].reshape(whole // joined, -1)[:] += np.tile(row, joined)
    matrix[whole:] += row
    return matrix
