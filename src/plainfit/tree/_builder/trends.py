"""Monotonic constraints: predictions that only rise, or only fall, with some columns.

A split on such a column must have its sides' values in that order. The value midway between them
then bounds everything below: from above on one side, and from below on the other.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import compiled_methods, inline
from plainfit.tree._builder.keys import Keys

NO_COLUMN = -1


@compiled_methods
class NoTrends(NamedTuple):
    """It compiles to nothing."""

    unused: int = 0

    def enter_node(self, task: Any, origin: float, value: Floats) -> None:
        pass

    def try_column(self, feature: int) -> None:
        pass

    def narrow(self, allowed: Any, left: Any, right: Any) -> Any:
        return allowed

    def split_node(
        self, splitter: Any, feature: int, offer: Any, rows: Keys, row_weights: Floats
    ) -> None:
        pass


@compiled_methods
class Trends(NamedTuple):
    """They hold for a node's first value: the number, or the share of the first of two classes."""

    signs: NDArray[np.int8]  # (n_features + 1,), the last for no column
    bounds: Floats  # (n_rows, 2): for the node whose rows start there
    node_bounds: Floats  # (2,): for the node at hand, from the origin of its targets
    sign: Floats  # (1,): for the column at hand
    side_value: Floats  # (n_values,)

    def enter_node(self, task: Any, origin: float, value: Floats) -> None:
        """Hold the node's value to its bounds."""
        bounds = self.bounds[task.start]
        if task.depth == 0:
            bounds[0], bounds[1] = -np.inf, np.inf
        self.node_bounds[0], self.node_bounds[1] = bounds[0] - origin, bounds[1] - origin
        value[0] = _clip(value[0], bounds)
        if len(value) == 2:
            value[1] = 1 - value[0]

    def try_column(self, feature: int) -> None:
        self.sign[0] = self.signs[feature]

    def narrow(self, allowed: Any, left: Any, right: Any) -> Any:
        """Which allowed cuts may give their sides these values; for one cut, or a vector."""
        if self.sign[0] == 0:
            return allowed
        low, high = (left, right) if self.sign[0] > 0 else (right, left)
        return (
            allowed & (low >= self.node_bounds[0]) & (low <= high) & (high <= self.node_bounds[1])
        )

    def split_node(
        self, splitter: Any, feature: int, offer: Any, rows: Keys, row_weights: Floats
    ) -> None:
        """Pass the bounds down to both sides, given all the tree's rows."""
        left, right = self.bounds[offer.start], self.bounds[offer.middle]
        right[0], right[1] = left[0], left[1]
        if self.signs[feature]:
            middle = 0.0
            for side in (rows[offer.start : offer.middle], rows[offer.middle : offer.stop]):
                middle += (
                    _clip(_first_value(splitter, side, row_weights, self.side_value), left) / 2
                )
            low, high = (left, right) if self.signs[feature] > 0 else (right, left)
            low[1] = high[0] = middle


@inline
def _clip(value: float, bounds: Floats) -> Any:
    return min(max(value, bounds[0]), bounds[1])


@inline
def _first_value(splitter: Any, rows: Keys, row_weights: Floats, value: Floats) -> Any:
    node = splitter.targets.load_node(rows, row_weights, value)
    splitter.cutter.measure(splitter.targets, rows, node, splitter.sorter, value)
    return value[0]


def new_trends(signs: NDArray[np.int8] | None, n_rows: int, n_values: int) -> NoTrends | Trends:
    if signs is None:
        return NoTrends()
    signs = np.append(signs, np.int8(0))
    return Trends(signs, np.empty((n_rows, 2)), np.empty(2), np.zeros(1), np.empty(n_values))
