"""The best cut of a node's rows in one order, for the criteria that depend on sums.

A cut is judged by each channel's total on its left. There are three ways to get those totals:

- In a tiny node, compare every row with every other. That is exact.
- In a larger one, add each row to the bucket (key − least key) >> shift of a histogram, and sweep
  it. That is exact if the node's keys lie close together. If not, the buckets still narrow as the
  tree deepens, which bins fixed once for the whole forest do not.
- Where that would be inexact and the tree must be exact, sort the rows, and pass them through the
  histogram a few hundred distinct keys at a time.

Categories that one channel has put in order need none of these: their sums are known already.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import bit_length, lowest_bit
from plainfit._runtime.kernels import compiled_methods, inline, subroutine
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.simd.across import lane_max, lane_min, mask_bits
from plainfit._runtime.simd.lanewise import fma, maximum, minimum, where
from plainfit._runtime.simd.vector import Vector, aligned_zeros, load, splat, store, to_float64
from plainfit._runtime.threads import StopFlag
from plainfit.tree._builder.categories import N_ROWS, ROWS_TOTAL, ROWS_WEIGHT, Categories
from plainfit.tree._builder.criteria import NO_GAIN, Criterion
from plainfit.tree._builder.histogram import (
    BUCKETS,
    COUNT,
    FIRST_CHANNEL,
    LANE_NUMBERS,
    LANES,
    WEIGHT,
    ByList,
    Histogram,
    Placing,
    copies_for,
    new_histogram,
    shift_keys,
)
from plainfit.tree._builder.keys import NO_KEY, Keys, new_keys
from plainfit.tree._builder.limits import Limits, leaves_enough
from plainfit.tree._builder.sorting import Sorter, sort_keys
from plainfit.tree._builder.targets import Summary, Targets
from plainfit.tree._builder.trends import NoTrends, Trends
from plainfit.tree._nodes import high_half, low_half, pack

_TINY_NODE = 16
_SUMS_PER_ROW, _FEWEST_BUCKETS = 6, 31


class Search(NamedTuple):
    """One order of one node's rows, to be cut in two."""

    node: Summary
    keys: Keys  # Row i goes left of a cut if keys[i] <= cut.
    low: int
    high: int
    to_beat: float
    tolerance: float  # Gains this close are tied, and the lowest cut stands.
    stop: StopFlag
    is_tallied: bool  # The histogram holds each key's sums already, and `keys` is not set.


class Cut(NamedTuple):
    """The key means something only if the gain beats the search's."""

    gain: float
    key: int


@compiled_methods
class Tallies(NamedTuple):
    criterion: Criterion
    trends: NoTrends | Trends
    histogram: Histogram
    gains: Floats  # of the cuts last judged
    bucket_keys: Keys
    buckets: Keys  # of the rows

    def measure(
        self, targets: Any, rows: Keys, node: Summary, sorter: Sorter, value: Floats
    ) -> float:
        """Return the loss of the node just loaded."""
        return self.criterion.node_loss(targets, node)

    def greatest_gain(self, targets: Any, node: Summary, loss: float) -> Any:
        """No cut gains more, so one that gains this much ends the node's search."""
        return self.criterion.greatest_gain(targets, node, loss)

    def tally_categories(
        self, targets: Any, categories: Categories, node: Summary, limits: Limits
    ) -> bool:
        """Fill the histogram from the sums that ordered the categories, if those tell all."""
        if targets.count_free_channels(node) > 1 or categories.n_present[0] > BUCKETS:
            return False
        for j in range(categories.n_present[0]):
            keep_loop_plain()
            sums, bucket = categories.present_sums[j], categories.places[j]
            targets.add_sums(self.histogram, bucket, sums[ROWS_WEIGHT], sums[ROWS_TOTAL])
            if limits.min_samples_leaf > 1:
                self.histogram.add_to_bucket(COUNT, bucket, sums[N_ROWS])
        return True

    def best_cut(self, targets: Any, search: Search, limits: Limits, sorter: Sorter) -> Cut:
        shift = 0
        if not search.is_tallied:
            if search.node.n_rows <= _TINY_NODE:
                return _cut_by_comparing(self, targets, search, limits)
            if limits.exact and search.high - search.low >= BUCKETS:
                return _cut_by_sorting(self, targets, search, limits, sorter)
            shift = _fill_by_shifting(self, targets, search, limits)
        return _cut_between_buckets(self, targets, search, limits, shift)

    def may_beat(self, targets: Any, search: Search, limits: Limits, pairs: Any) -> bool:
        """Whether a cut can win among the first of the node's rows, as `pack(key, position)`."""
        return _cut_sorted(self, targets, search, limits, pairs).gain > search.to_beat


def new_tallies(
    criterion: Criterion, trends: NoTrends | Trends, n_channels: int, n_rows: int
) -> Tallies:
    gains, bucket_keys = aligned_zeros(BUCKETS), np.empty(BUCKETS, np.uint32)
    return Tallies(
        criterion, trends, new_histogram(n_channels), gains, bucket_keys, new_keys(n_rows)
    )


@inline
def _judge(
    tallies: Tallies, node: Summary, limits: Limits, left: Vector, is_cut: Vector, first: int
) -> Vector:
    """Write and return the gains of the LANES cuts at hand, given the weight on their left."""
    allowed = is_cut & leaves_enough(left, node.weight, limits.min_weight_leaf)
    if limits.min_samples_leaf > 1:
        n_left = tallies.histogram.get_left(COUNT)
        allowed &= leaves_enough(n_left, node.n_rows, limits.min_samples_leaf)
    on_left, total = tallies.histogram.get_left(FIRST_CHANNEL), tallies.criterion.totals[0]
    allowed = tallies.trends.narrow(
        allowed, on_left / left, (total - on_left) / (node.weight - left)
    )
    gains = where(allowed, tallies.criterion.cut_gains(tallies.histogram, node, left), NO_GAIN)
    store(tallies.gains, first, gains)
    return gains


@inline
def _cut_by_comparing(tallies: Tallies, targets: Targets, search: Search, limits: Limits) -> Cut:
    node, keys, best = search.node, search.keys, splat(NO_GAIN, LANES)
    for first in range(0, node.n_rows, LANES):
        keep_loop_plain()
        cuts = load(keys, first, LANES)
        _total_up_to(cuts, tallies.histogram, targets, search)
        is_cut = (load(LANE_NUMBERS, 0, LANES) < node.n_rows - first) & (cuts < search.high)
        left = tallies.histogram.get_left(WEIGHT)
        best = maximum(_judge(tallies, node, limits, left, is_cut, first), best)
    gain = lane_max(best)
    if gain <= search.to_beat:
        return Cut(gain, 0)
    lowest = splat(np.uint32(NO_KEY), LANES)
    for first in range(0, node.n_rows, LANES):
        keep_loop_plain()
        is_tied = load(tallies.gains, first, LANES) >= gain - search.tolerance
        lowest = minimum(where(is_tied, load(keys, first, LANES), NO_KEY), lowest)
    return Cut(gain, int(np.int64(lane_min(lowest))))


@inline
def _total_up_to(cuts: Vector, histogram: Histogram, targets: Targets, search: Search) -> None:
    limits = to_float64(cuts)  # So that each comparison's lanes are as wide as the sums'.
    for channel in range(search.node.n_channels):
        count = weight = total = splat(0.0, LANES)
        for i in range(search.node.n_rows):
            keep_loop_plain()
            on_left = where(limits >= search.keys[i], splat(1.0, LANES), 0.0)
            row_weight = targets.weights[i]
            count, weight = count + on_left, fma(on_left, row_weight, weight)
            total = fma(on_left, row_weight * targets.response(channel, i), total)
        histogram.set_left(COUNT, count)
        histogram.set_left(WEIGHT, weight)
        histogram.set_left(FIRST_CHANNEL + channel, total)


@inline
def _fill_by_shifting(tallies: Tallies, targets: Targets, search: Search, limits: Limits) -> int:
    """Put each row in the bucket (key − low) >> shift, and return that shift."""
    node, span = search.node, search.high - search.low
    enough = BUCKETS - 1 if limits.all_buckets else min(_buckets_worth_sweeping(node), BUCKETS - 1)
    shift = max(bit_length(span) - bit_length(enough), 0)
    copies = copies_for(node.n_rows, (span >> shift) + 1, node.n_channels)
    placing = shift_keys(search.keys, node.n_rows, search.low, shift, copies, tallies.buckets)
    _fill_histogram(tallies, targets, limits, placing)
    if copies.spread:
        first = COUNT if limits.min_samples_leaf > 1 else targets.first_channel()
        for channel in range(first, FIRST_CHANNEL + node.n_channels):
            keep_loop_plain()
            tallies.histogram.merge_copies(channel, copies)
    return int(shift)


@inline
def _cut_between_buckets(
    tallies: Tallies, targets: Targets, search: Search, limits: Limits, shift: int
) -> Cut:
    last = (search.high - search.low) >> shift
    gain = _sweep_histogram(tallies, targets, search.node, limits, last + 1, last, True)
    if gain <= search.to_beat:
        return Cut(gain, 0)
    bucket = _first_to_reach(tallies.gains, gain - search.tolerance)
    return Cut(gain, search.low + ((bucket + 1) << shift) - 1)


@inline
def _buckets_worth_sweeping(node: Summary) -> int:
    """No more than there are rows, and fewer if each has the sums of many classes."""
    if node.n_channels <= _SUMS_PER_ROW:
        return node.n_rows
    return min(max(node.n_rows * _SUMS_PER_ROW // node.n_channels, _FEWEST_BUCKETS), node.n_rows)


@subroutine
def _cut_by_sorting(
    tallies: Tallies, targets: Targets, search: Search, limits: Limits, sorter: Sorter
) -> Cut:
    n_rows = search.node.n_rows
    sort_keys(sorter, search.keys[:n_rows], search.low, search.high)
    return _cut_sorted(tallies, targets, search, limits, sorter.pairs[0, :n_rows])


@inline
def _cut_sorted(
    tallies: Tallies, targets: Targets, search: Search, limits: Limits, all_pairs: Any
) -> Cut:
    node, best, to_beat, done = search.node, Cut(NO_GAIN, 0), search.to_beat, 0
    while done < len(all_pairs):
        pairs = all_pairs[done:]
        size, last = _number_buckets(pairs, tallies.bucket_keys)
        _fill_histogram(tallies, targets, limits, ByList(pairs, size))
        n_cuts = last + (done + size < node.n_rows)
        gain = _sweep_histogram(tallies, targets, node, limits, last + 1, n_cuts, done == 0)
        if gain > to_beat:
            key = tallies.bucket_keys[_first_to_reach(tallies.gains, gain - search.tolerance)]
            best, to_beat = Cut(gain, int(np.int64(key))), gain + search.tolerance
        done += size
    return best


@inline
def _number_buckets(pairs: Any, bucket_keys: Keys) -> tuple[int, int]:
    """Replace the first BUCKETS distinct keys by 0, 1, …; return how many rows and the last."""
    bucket, previous = 0, high_half(pairs[0])
    for step in range(len(pairs)):
        key = high_half(pairs[step])
        bucket += key != previous
        if bucket == BUCKETS:
            return step, BUCKETS - 1
        bucket_keys[np.uint64(bucket)] = previous = key
        pairs[step] = pack(bucket, low_half(pairs[step]))
    return len(pairs), bucket


@inline
def _fill_histogram(tallies: Tallies, targets: Targets, limits: Limits, placing: Placing) -> None:
    targets.add_rows(tallies.histogram, placing)
    if limits.min_samples_leaf > 1:
        for step in range(placing.size):
            keep_loop_plain()
            tallies.histogram.add_to_bucket(COUNT, placing.place(step)[1], 1.0)


@inline
def _sweep_histogram(
    tallies: Tallies,
    targets: Targets,
    node: Summary,
    limits: Limits,
    n_buckets: int,
    n_cuts: int,
    restart: bool,
) -> Any:
    """Judge the cut after each of the first `n_cuts` buckets, and return the best gain."""
    best = splat(NO_GAIN, LANES)
    for first in range(0, n_buckets, LANES):
        keep_loop_plain()
        left = targets.sweep_channels(tallies.histogram, node.n_channels, first, restart)
        if limits.min_samples_leaf > 1:
            tallies.histogram.sweep(COUNT, first, restart)
        is_cut = load(LANE_NUMBERS, 0, LANES) < n_cuts - first
        best, restart = maximum(_judge(tallies, node, limits, left, is_cut, first), best), False
    return lane_max(best)


@inline
def _first_to_reach(gains: Floats, gain: float) -> Any:
    first = 0
    while True:
        reached = mask_bits(load(gains, first, LANES) >= gain)
        if reached:
            return first + lowest_bit(reached)
        first += LANES
