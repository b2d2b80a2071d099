"""The best cut of a node's rows in one order, for the criteria that depend on sums.

Rows go into the buckets of a histogram, and one sweep judges the cut after each bucket. Only the
way to choose a row's bucket varies:

- In a small node, it is the number of smaller keys. That is exact.
- In a large one, it is (key − least key) >> shift. That is exact if the node's keys lie close
  together. If not, the buckets still narrow as the tree deepens, which bins fixed once for the
  whole forest do not.
- Where that would be inexact and the tree must be exact, the rows are sorted, and pass through the
  histogram a few hundred distinct keys at a time.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._runtime.intrinsics import bit_length, choose, lowest_bit
from plainfit._runtime.kernels import compiled_methods, inline, subroutine
from plainfit._runtime.simd.across import lane_max, mask_bits
from plainfit._runtime.simd.lanewise import maximum, where
from plainfit._runtime.simd.vector import aligned_zeros, load, splat, store
from plainfit.tree._builder.criteria import NO_GAIN, Criterion
from plainfit.tree._builder.histogram import BUCKETS, COUNT, LANES, Histogram, new_histogram
from plainfit.tree._builder.limits import Limits, leaves_enough
from plainfit.tree._builder.ranks import Keys
from plainfit.tree._builder.sorting import Sorter, count_smaller, new_keys, sort_keys
from plainfit.tree._builder.targets import Floats, Summary, Targets
from plainfit.tree._nodes import high_half, low_half

_SMALL_NODE = 32
_LANE_NUMBERS = np.arange(LANES, dtype=np.float64)


class Search(NamedTuple):
    """One order of one node's rows, to be cut in two."""

    node: Summary
    keys: Keys  # Row i goes left of a cut if keys[i] <= cut.
    low: int
    high: int
    to_beat: float
    tolerance: float  # Gains this close are tied, and the earlier stands.


class Cut(NamedTuple):
    """The key means something only if the gain beats the search's."""

    gain: float
    key: int


@compiled_methods
class Tallies(NamedTuple):
    criterion: Criterion
    histogram: Histogram
    buckets: Keys
    gains: Floats

    def measure(
        self, targets: Any, rows: Keys, node: Summary, sorter: Sorter, value: Floats
    ) -> float:
        """Return the loss of the node just loaded."""
        return self.criterion.node_loss(targets, node)

    def best_cut(self, targets: Targets, search: Search, limits: Limits, sorter: Sorter) -> Cut:
        n_rows, span = search.node.n_rows, search.high - search.low
        if limits.exact and span >= BUCKETS and n_rows > BUCKETS:
            return _cut_by_sorting(self, targets, search, limits, sorter)

        counting = n_rows <= _SMALL_NODE or (limits.exact and span >= BUCKETS)
        if counting:
            count_smaller(search.keys, n_rows, self.buckets)
            keys, low, shift, last = self.buckets, 0, 0, 0
            for i in range(n_rows):
                last = max(last, np.int64(keys[i]))
        else:
            # Many more buckets than rows would only be slower to sweep.
            most = BUCKETS - 1 if limits.exact else min(n_rows, BUCKETS - 1)
            keys, low = search.keys, search.low
            shift = max(bit_length(span) - bit_length(most), 0)
            last = span >> shift
        for i in range(n_rows):
            _add_row(self, targets, limits, i, (keys[i] - low) >> shift)

        gain = _judge_cuts(self, targets, search.node, limits, last + 1, last, True)
        if gain <= search.to_beat:
            return Cut(gain, 0)
        bucket = _first_to_reach(self.gains, gain - search.tolerance)
        if counting:
            return Cut(gain, _greatest_key_up_to(bucket, self.buckets, search.keys, n_rows))
        return Cut(gain, low + ((bucket + 1) << shift) - 1)


def new_tallies(criterion: Criterion, n_channels: int) -> Tallies:
    return Tallies(criterion, new_histogram(n_channels), new_keys(BUCKETS), aligned_zeros(BUCKETS))


@inline
def _add_row(tallies: Tallies, targets: Targets, limits: Limits, i: Any, bucket: Any) -> None:
    targets.add_row(tallies.histogram, i, bucket)
    if limits.min_samples_leaf > 1:
        tallies.histogram.add_to_bucket(COUNT, bucket, 1.0)


@inline
def _judge_cuts(
    tallies: Tallies,
    targets: Targets,
    node: Summary,
    limits: Limits,
    n_buckets: int,
    n_cuts: int,
    restart: bool,
) -> Any:
    """Sweep the histogram, write the gain of the cut after each bucket, and return the best."""
    histogram, best = tallies.histogram, splat(NO_GAIN, LANES)
    for first in range(0, n_buckets, LANES):
        left = targets.sweep_channels(histogram, node.n_channels, first, restart)
        allowed = load(_LANE_NUMBERS, 0, LANES) < n_cuts - first
        allowed &= leaves_enough(left, node.weight, limits.min_weight_leaf)
        if limits.min_samples_leaf > 1:
            n_left = histogram.sweep(COUNT, first, restart)
            allowed &= leaves_enough(n_left, node.n_rows, limits.min_samples_leaf)
        gains = tallies.criterion.cut_gains(histogram, node, left)
        gains = where(allowed, gains, NO_GAIN)
        store(tallies.gains, first, gains)
        best, restart = maximum(gains, best), False
    return lane_max(best)


@inline
def _first_to_reach(gains: Floats, gain: float) -> Any:
    first = 0
    while True:
        reached = mask_bits(load(gains, first, LANES) >= gain)
        if reached:
            return first + lowest_bit(reached)
        first += LANES


@inline
def _greatest_key_up_to(bucket: int, buckets: Keys, keys: Keys, n_rows: int) -> int:
    greatest = 0
    for i in range(n_rows):
        greatest = max(greatest, choose(buckets[i] <= bucket, np.int64(keys[i]), 0))
    return greatest


@subroutine
def _cut_by_sorting(
    tallies: Tallies, targets: Targets, search: Search, limits: Limits, sorter: Sorter
) -> Cut:
    n_rows = search.node.n_rows
    sort_keys(sorter, search.keys[:n_rows], search.low, search.high)
    pairs, bucket_keys = sorter.pairs[0], tallies.buckets
    best, to_beat, done = Cut(NO_GAIN, 0), search.to_beat, 0
    while done < n_rows:
        restart, bucket, previous = done == 0, 0, high_half(pairs[done])
        while done < n_rows:
            pair = pairs[np.uint64(done)]
            if bucket + (high_half(pair) != previous) == BUCKETS:
                break
            bucket += high_half(pair) != previous
            bucket_keys[np.uint64(bucket)] = previous = high_half(pair)
            _add_row(tallies, targets, limits, low_half(pair), bucket)
            done += 1
        n_cuts = bucket + (done < n_rows)
        gain = _judge_cuts(tallies, targets, search.node, limits, bucket + 1, n_cuts, restart)
        if gain > to_beat:
            key = bucket_keys[_first_to_reach(tallies.gains, gain - search.tolerance)]
            best, to_beat = Cut(gain, int(np.int64(key))), gain + search.tolerance
    return best
