"""The best cut of a node's rows in one order, for absolute error.

Each side predicts its weighted median, which no sum can give. So rows join one side in turn, and a
Fenwick tree over the order of their targets yields that side's median and error in log time.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import bit_length, stop_requested
from plainfit._runtime.kernels import compiled_methods, inline, subroutine
from plainfit.tree._builder.criteria import NO_GAIN
from plainfit.tree._builder.keys import Keys
from plainfit.tree._builder.limits import ROUNDING, Limits, leaves_enough
from plainfit.tree._builder.sorting import Sorter, sort_keys
from plainfit.tree._builder.tallies import Cut, Search
from plainfit.tree._builder.targets import Numbers, Summary
from plainfit.tree._builder.trends import NoTrends, Trends
from plainfit.tree._nodes import high_half, low_half


@compiled_methods
class Medians(NamedTuple):
    """The first three are (n_outputs, n_rows)."""

    target_ranks: Keys
    places: Keys  # Where each of the node's rows stands in the order of their targets.
    ascending: Floats  # The node's offsets in that order.
    fenwick: Floats  # (n_rows + 1, 2): partial sums of weight, and of weight × offset
    losses: Floats  # (n_rows + 1,): the loss of both sides, if so many rows go left
    sides: Floats  # (2, n_rows + 1): likewise, the left and the right median
    trends: NoTrends | Trends

    def measure(
        self, targets: Any, rows: Keys, node: Summary, sorter: Sorter, value: Floats
    ) -> float:
        """Return the loss of the node just loaded, and correct its value to the median."""
        loss = 0.0
        for output in range(len(value)):
            _order_targets(self, targets, output, rows, sorter)
            lower, upper = _middle_rows(targets.weights, node, sorter)
            value[output] = targets.y[output, rows[lower]] / 2 + targets.y[output, rows[upper]] / 2
            for i in range(node.n_rows):
                distance = abs(targets.offsets[output, i] - targets.offsets[output, lower])
                loss += targets.weights[i] * distance
        return loss

    def greatest_gain(self, targets: Any, node: Summary, loss: float) -> float:
        return loss

    def tally_categories(self, targets: Any, categories: Any, node: Summary, limits: Any) -> bool:
        return False  # Sums say nothing of medians.

    def best_cut(self, targets: Any, search: Search, limits: Limits, sorter: Sorter) -> Cut:
        node = search.node
        sort_keys(sorter, search.keys[: node.n_rows], search.low, search.high)
        pairs = sorter.pairs[0]
        self.losses[: node.n_rows + 1].fill(0.0)
        for output in range(node.n_channels):
            for from_left in (True, False):
                _add_side_losses(self, targets, output, search, sorter, from_left)

        best, to_beat, left = Cut(NO_GAIN, 0), search.to_beat, 0.0
        for n_left in range(1, node.n_rows):
            key = high_half(pairs[n_left - 1])
            left += targets.weights[low_half(pairs[n_left - 1])]
            gain = self.losses[node.n_rows] - self.losses[n_left]
            if (
                key != high_half(pairs[n_left])
                and gain > to_beat
                and leaves_enough(left, node.weight, limits.min_weight_leaf)
                and leaves_enough(n_left, node.n_rows, limits.min_samples_leaf)
                and self.trends.narrow(True, self.sides[0, n_left], self.sides[1, n_left])
            ):
                best, to_beat = Cut(gain, int(np.int64(key))), gain + search.tolerance
        return best

    def may_beat(self, targets: Any, search: Search, limits: Limits, pairs: Any) -> bool:
        return True  # A median needs all the rows.


def rank_targets(y: Floats) -> Keys:
    """Each output's ranks, with ties broken by position."""
    return y.argsort(kind="stable").argsort().astype(np.uint32)


def new_medians(target_ranks: Keys, trends: NoTrends | Trends) -> Medians:
    shape, size = target_ranks.shape, target_ranks.shape[1] + 1
    return Medians(
        target_ranks=target_ranks,
        places=np.empty(shape, np.uint32),
        ascending=np.empty(shape),
        fenwick=np.empty((size, 2)),
        losses=np.empty(size),
        sides=np.empty((2, size)),
        trends=trends,
    )


@inline
def _order_targets(
    medians: Medians, targets: Numbers, output: int, rows: Keys, sorter: Sorter
) -> None:
    places = medians.places[output, : len(rows)]
    for i in range(len(rows)):
        places[i] = medians.target_ranks[output, rows[i]]
    sort_keys(sorter, places, 0, medians.target_ranks.shape[1])
    for place in range(len(rows)):
        i = low_half(sorter.pairs[0, place])
        places[i], medians.ascending[output, place] = place, targets.offsets[output, i]


@inline
def _middle_rows(weights: Floats, node: Summary, sorter: Sorter) -> tuple[int, int]:
    """The row in the middle of the weight, twice; or the two that the middle falls between."""
    half, place = node.weight / 2, 0
    reached = weights[low_half(sorter.pairs[0, 0])]
    while reached < half * (1 - ROUNDING):
        place += 1
        reached += weights[low_half(sorter.pairs[0, place])]
    between = reached <= half * (1 + ROUNDING)
    return low_half(sorter.pairs[0, place]), low_half(sorter.pairs[0, place + between])


@subroutine
def _add_side_losses(
    medians: Medians, targets: Numbers, output: int, search: Search, sorter: Sorter, from_left: bool
) -> None:
    """Grow one side row by row, and add its absolute error at each size to `losses`."""
    n_rows = search.node.n_rows
    fenwick = medians.fenwick[: n_rows + 1]
    fenwick.fill(0.0)
    weight = total = 0.0
    for size in range(1, n_rows + 1):
        if stop_requested(search.stop):  # One column of a large node can take seconds.
            return
        i = low_half(sorter.pairs[0, size - 1 if from_left else n_rows - size])
        row_weight = targets.weights[i]
        amount = row_weight * targets.offsets[output, i]
        _insert(fenwick, np.int64(medians.places[output, i]), row_weight, amount)
        weight, total = weight + row_weight, total + amount

        place, weight_below, total_below = _lighter_prefix(fenwick, weight / 2)
        median = medians.ascending[output, min(place, n_rows - 1)]
        loss = (total - 2 * total_below) - median * (weight - 2 * weight_below)
        side, n_left = (0, size) if from_left else (1, n_rows - size)
        medians.losses[n_left] += loss
        medians.sides[side, n_left] = median


@inline
def _insert(fenwick: Floats, place: np.int64, weight: float, amount: float) -> None:
    index = place + 1
    while index < len(fenwick):
        fenwick[index, 0] += weight
        fenwick[index, 1] += amount
        index += index & -index


@inline
def _lighter_prefix(fenwick: Floats, limit: float) -> tuple[int, float, float]:
    """The length, weight and total of the longest prefix that weighs less than `limit`."""
    length, weight, total = 0, 0.0, 0.0
    step = 1 << bit_length(len(fenwick))
    while step > 1:
        step >>= 1
        index = length + step
        if index < len(fenwick) and weight + fenwick[index, 0] < limit:
            length, weight, total = index, weight + fenwick[index, 0], total + fenwick[index, 1]
    return length, weight, total
