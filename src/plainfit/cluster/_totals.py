"""Each cluster's running totals: its weighted sum of rows about an origin, and three more."""

from typing import Any, NamedTuple

from plainfit._distance.sparse import SparseLines
from plainfit._distance.terms import Array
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
