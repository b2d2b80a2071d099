"""Dense and sparse matrices, as kernels read them: one cell at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.features import Matrix
from plainfit._runtime.intrinsics import choose
from plainfit._runtime.kernels import compiled_methods, inline


@inline
def find(ordered: NDArray[Any], start: Any, stop: Any, wanted: Any) -> Any:
    """The index of `wanted` within the sorted `ordered[start:stop]`, or -1."""
    start, size = np.int64(start), np.int64(stop) - np.int64(start)
    while size > 1:
        half = size >> 1
        start = choose(ordered[np.uint64(start + half)] <= wanted, start + half, start)
        size -= half
    return start if size > 0 and ordered[np.uint64(start)] == wanted else -1


@compiled_methods
class DenseCells(NamedTuple):
    X: NDArray[Any]

    def cell(self, row: Any, feature: Any) -> Any:
        return np.float64(self.X[np.uint64(row), np.uint64(feature)])


@compiled_methods
class SparseCells(NamedTuple):
    row_starts: NDArray[np.int64]
    features: NDArray[np.int32]
    values: NDArray[np.float64]

    def cell(self, row: Any, feature: Any) -> Any:
        entry = find(self.features, self.row_starts[row], self.row_starts[row + 1], feature)
        return self.values[entry] if entry >= 0 else 0.0


Cells = DenseCells | SparseCells


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that cannot be written to. To Numba that is another type, so this halves them."""
    view = array.view()
    view.flags.writeable = False
    return view


def cells_of(X: Matrix) -> Cells:
    """Wrap a checked array or CSR matrix."""
    if isinstance(X, np.ndarray):
        return DenseCells(read_only(X if X.flags.forc else np.ascontiguousarray(X)))
    parts = (X.indptr, np.int64), (X.indices, np.int32), (X.data, np.float64)
    return SparseCells(*(read_only(np.ascontiguousarray(part, dtype)) for part, dtype in parts))
