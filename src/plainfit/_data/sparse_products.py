"""A sparse matrix times a dense one of few columns, which SciPy takes one cell at a time."""

from typing import Any

import numpy as np

from plainfit._data.blocks import read_only
from plainfit._data.compressed import Compressed, compressed
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import kernel
from plainfit._runtime.simd.lanewise import fma
from plainfit._runtime.simd.partial import load_first
from plainfit._runtime.simd.vector import splat, store

_LANES = 8
_MOST_COLUMNS = 4 * _LANES


def sparse_product(X: Any, matrix: Floats) -> Floats:
    """X @ matrix, for a CSR X."""
    n_rows, width = X.shape[0], matrix.shape[1]
    if width > _MOST_COLUMNS or matrix.dtype != np.float64:
        return np.asarray(X @ matrix)
    product = np.empty(n_rows * width + _LANES)
    _fill_product(compressed(X), read_only(matrix), product)
    return product[:-_LANES].reshape(n_rows, width)


@kernel
def _fill_product(X: Compressed, matrix: Floats, product: Floats) -> None:
    """A row's last vector spills into the next row, which is written later."""
    width = matrix.shape[1]
    for i in range(len(X.starts) - 1):
        for first in range(0, width, _LANES):
            total = splat(0.0, _LANES)
            for at in range(X.starts[i], X.starts[i + 1]):
                cells = load_first(matrix, X.places[at] * width + first, width - first, _LANES)
                total = fma(cells, X.values[at], total)
            store(product, i * width + first, total)
