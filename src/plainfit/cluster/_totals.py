"""Each cluster's running totals: its weighted sum of rows about an origin, and three more."""

from typing import Any, NamedTuple

from plainfit._distance.sparse import SparseLines
from plainfit._distance.terms import CANCELLED, Array, quick_squared_distance
from plainfit._runtime.kernels import compiled_methods, kernel, vector_sums

NO_LABEL = -1
WEIGHT, COUNT, MAGNITUDE = -3, -2, -1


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
    for row in range(len(new)):
        if old[row] != new[row] and weights[row] > 0:
            n_moved += 1
            for cluster, sign in ((new[row], 1.0), (old[row], -1.0)):
                if cluster != NO_LABEL:
                    total, weight = change[cluster], sign * weights[row]
                    total[MAGNITUDE] += weight * addends.add_to_cluster(row, weight, total)
                    total[WEIGHT] += weight
                    total[COUNT] += sign
    return n_moved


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
