"""Sums over rows, in blocks that stay in cache and add up in a fixed order."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import row_slices
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map

_CELLS_PER_BLOCK = 1 << 16


def sum_over_rows(
    terms: Callable[..., NDArray[Any]], *arrays: NDArray[Any], weights: Floats | None
) -> Any:
    """Σᵢ weights[i] · terms(*arrays)[i], where `terms` works row by row.

    Input that is not finite gives a sum that is not finite, without a warning.
    """

    def sum_block(rows: slice) -> Any:
        with np.errstate(all="ignore"):
            block = terms(*(array[rows] for array in arrays))
            if weights is not None:
                return np.einsum("i,i...->...", weights[rows], block)
            return np.count_nonzero(block) if block.dtype == bool else np.einsum("i...->...", block)

    n_rows, n_cells = len(arrays[0]), max(array.size for array in arrays)
    if n_cells <= _CELLS_PER_BLOCK:
        return sum_block(slice(None))
    blocks = row_slices(n_rows, _CELLS_PER_BLOCK * n_rows // n_cells)
    return np.sum(parallel_map(sum_block, blocks, count_threads(work=n_cells / 2)), axis=0)


def total_weight(weights: Floats | None, n_rows: int) -> float:
    return float(n_rows if weights is None else weights.sum())
