"""Dense and sparse matrices, as kernels read them: one cell at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import read_only
from plainfit._data.features import Matrix
from plainfit._runtime.intrinsics import choose, lowest_bit
from plainfit._runtime.kernels import compiled_methods, inline, kernel
from plainfit._runtime.simd.across import mask_bits
from plainfit._runtime.simd.vector import REGISTER_BYTES, load

_HINT_BYTES = 64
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
    hints: NDArray[np.uint8]  # (n_rows, _HINT_BYTES): a clear bit spares the search for a zero.

    def cell(self, row: Any, feature: Any) -> Any:
        byte, bit = _hint_place(feature)
        if not self.hints[np.uint64(row), byte] & bit:
            return 0.0
        entry = find(self.features, self.row_starts[row], self.row_starts[row + 1], feature)
        return self.values[entry] if entry >= 0 else 0.0


@inline
def _hint_place(feature: Any) -> tuple[Any, Any]:
    return np.uint64((feature >> 3) % _HINT_BYTES), 1 << (feature & 7)


@kernel
def _fill_hints(X: SparseCells) -> None:
    for row in range(len(X.hints)):
        for feature in X.features[X.row_starts[row] : X.row_starts[row + 1]]:
            byte, bit = _hint_place(feature)
            X.hints[row, byte] |= bit


Cells = DenseCells | SparseCells


def fixed_layout(X: NDArray[Any]) -> NDArray[Any]:
    """X in one of the two layouts that kernels are compiled for; a copy only if it is strided."""
    return read_only(X.T).T if X.flags.f_contiguous else read_only(X)


def cells_of(X: Matrix) -> Cells:
    """Wrap a checked array or CSR matrix."""
    if isinstance(X, np.ndarray):
        return DenseCells(fixed_layout(X))
    parts = (X.indptr, np.int64), (X.indices, np.int32), (X.data, np.float64)
    starts, features, values = (read_only(*part) for part in parts)
    cells = SparseCells(starts, features, values, np.zeros((X.shape[0], _HINT_BYTES), np.uint8))
    _fill_hints(cells)
    return cells
