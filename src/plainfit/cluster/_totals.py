"""Each cluster's running totals: its weighted sum of rows about an origin, and three more."""

from typing import Any, NamedTuple

from plainfit._distance.sparse import SparseLines
from plainfit._distance.terms import CANCELLED, Array, quick_squared_distance
from plainfit._runtime.intrinsics import lowest_bit
from plainfit._runtime.kernels import compiled_methods, inline, kernel, vector_sums
from plainfit._runtime.simd.across import mask_bits
from plainfit._runtime.simd.partial import load_first

NO_LABEL = -1
WEIGHT, COUNT, MAGNITUDE = -3, -2, -1
_LANES = 32


@vector_sums
def _add_dense_row(X: Array, row: int, origin: Array, weight: float, total: Array) -> float:
    magnitude = 0.0
    for column in range(X.shape[1]):
        value = X[row, column] - origin[0, column]
        total[column] += weight * value
        magnitude += abs(value)
    return magnitude


@compiled_methods
class DenseAddends(NamedTuple):
    X: Array
    origin: Array

    def add_to_cluster(self, row: int, weight: float, total: Array) -> float:
        """Add the weighted row to `total`, and return the sum of its absolute values."""
        return _add_dense_row(self.X, row, self.origin, weight, total)


@compiled_methods
class SparseAddends(NamedTuple):
    X: SparseLines

    def add_to_cluster(self, row: int, weight: float, total: Array) -> float:
        magnitude = 0.0
        for at in range(self.X.starts[row], self.X.starts[row + 1]):
            total[self.X.places[at]] += weight * self.X.values[at]
            magnitude += abs(self.X.values[at])
        return magnitude


@kernel
def move_rows(addends: Any, weights: Array, old: Array, new: Array, change: Array) -> int:
    """Record in `change` the rows whose label has changed, and count those that have weight."""
    n_moved = 0
    for first in range(0, len(new), _LANES):
        n_left = len(new) - first
        stays = load_first(old, first, n_left, _LANES) == load_first(new, first, n_left, _LANES)
        moved = mask_bits(stays) ^ ((1 << _LANES) - 1)
        while moved:
            row, moved = first + lowest_bit(moved), moved & (moved - 1)
            if weights[row] > 0:
                n_moved += 1
                _add_row(addends, row, weights[row], change[new[row]])
                if old[row] != NO_LABEL:
                    _add_row(addends, row, -weights[row], change[old[row]])
    return n_moved


@inline
def _add_row(addends: Any, row: int, weight: float, total: Array) -> None:
    """A negative weight takes the row out."""
    total[MAGNITUDE] += weight * addends.add_to_cluster(row, weight, total)
    total[WEIGHT] += weight
    total[COUNT] += 1 if weight > 0 else -1


@kernel
def add_change(totals: Array, change: Array, peaks: Array) -> bool:
    """Return False if a huge row has left a total, but its rounding has not."""
    is_sound = True
    for cluster in range(len(totals)):
        for column in range(totals.shape[1]):
            totals[cluster, column] += change[cluster, column]
        for kind, column in enumerate((WEIGHT, MAGNITUDE)):
            peaks[cluster, kind] = max(peaks[cluster, kind], totals[cluster, column])
            is_sound &= not totals[cluster, column] < CANCELLED * peaks[cluster, kind]
    return is_sound


@kernel
def fill_means(totals: Array, origin: Array, means: Array) -> None:
    for cluster in range(len(means)):
        weight = totals[cluster, WEIGHT]
        for column in range(means.shape[1]):
            means[cluster, column] = totals[cluster, column] / weight + origin[0, column]


@kernel
def squared_shift(old: Array, new: Array) -> float:
    total = 0.0
    for cluster in range(len(old)):
        total += quick_squared_distance(old, cluster, new, cluster)
    return total
