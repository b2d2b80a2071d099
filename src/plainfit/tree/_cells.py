"""Dense and sparse matrices, as kernels read them: one cell at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import read_only
from plainfit._data.features import Matrix
from plainfit._runtime.intrinsics import choose, lowest_bit
from plainfit._runtime.kernels import compiled_methods, inline
from plainfit._runtime.simd.across import mask_bits
from plainfit._runtime.simd.vector import REGISTER_BYTES, load

_LANES = REGISTER_BYTES // 2  # Two registers of 32-bit numbers.


@inline
def find(ordered: NDArray[Any], start: Any, stop: Any, wanted: Any) -> Any:
    """The index of `wanted` within the sorted `ordered[start:stop]`, or -1."""
    start, size = np.int64(start), np.int64(stop) - np.int64(start)
    while size > _LANES:
        half = size >> 1
        start = choose(ordered[np.uint64(start + half)] <= wanted, start + half, start)
        size -= half
    if start + _LANES <= len(ordered):
        place = lowest_bit(mask_bits(load(ordered, start, _LANES) == wanted))
    else:
        place = 0
        while place < size and ordered[start + place] != wanted:
            place += 1
    return choose(place < size, start + place, -1)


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


type Cells = DenseCells | SparseCells


def _frozen(X: NDArray[Any]) -> NDArray[Any]:
    """A read-only view in the same layout. Numba would compile writable arrays separately."""
    view = X.view()
    view.flags.writeable = False
    return view


def cells_of(X: Matrix) -> Cells:
    """Wrap a checked array or CSR matrix."""
    if isinstance(X, np.ndarray):
        return DenseCells(_frozen(X))
    parts = (X.indptr, np.int64), (X.indices, np.int32), (X.data, np.float64)
    return SparseCells(*(read_only(*part) for part in parts))
