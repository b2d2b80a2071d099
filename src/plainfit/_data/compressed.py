"""A sparse matrix as kernels see it."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from plainfit._data.blocks import read_only, row_slices

_CELLS_AT_ONCE = 1 << 16


class Compressed(NamedTuple):
    """The rows of a CSR matrix, or the columns of a CSC one, in one set of types.

    Line i is `values[starts[i]:starts[i + 1]]`, at the same slice of `places`. Indices are unsigned
    so that Numba does not test each for counting from the end.
    """

    values: NDArray[np.float64]
    places: NDArray[np.uint32]
    starts: NDArray[np.uint64]


def compressed(X: Any) -> Compressed:
    if max(X.shape) >= 2**31:
        raise ValueError(f"A sparse X may have up to 2**31 rows and columns, but is {X.shape}.")
    return Compressed(
        read_only(X.data, np.float64),
        read_only(X.indices, np.int32).view(np.uint32),
        read_only(X.indptr, np.uint64),
    )


def shifted(X: Any, centre: NDArray[np.float64]) -> Any:
    """X − centre in float64, for a CSR matrix. Only the columns whose centre is not 0 fill in."""
    if not centre.any():
        return X
    ones = scipy.sparse.csr_array(np.ones((X.shape[0], 1)))
    return (
        scipy.sparse.csr_array(X) - (ones @ scipy.sparse.csr_array(centre[None])).sorted_indices()
    )


def scale_cells(X: Any, factors: NDArray[np.float64]) -> None:
    """Multiply the columns of a CSR matrix, or the rows of a CSC one, in place."""
    for cells in row_slices(X.nnz, _CELLS_AT_ONCE):
        X.data[cells] *= factors[X.indices[cells]]
