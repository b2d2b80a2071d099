"""Sums of a node's rows by bucket, and their running totals from the left."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import compiled_methods, inline
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.simd.across import running_sum
from plainfit._runtime.simd.vector import Vector, aligned_zeros, load, splat, store
from plainfit.tree._builder.keys import KEY_LANES, KEY_PLACES, Keys
from plainfit.tree._nodes import high_half, low_half

BUCKETS = 256
LANES = 8  # Cuts judged at once. Fixed, so that every processor adds in the same order.
LANE_NUMBERS = np.arange(LANES, dtype=np.uint32)

# A histogram has these two channels, and then one for each class or output.
COUNT, WEIGHT, FIRST_CHANNEL = 0, 1, 2

# Adding to one place twice in a row must wait for the first addition. So where rows far outnumber
# the sums, they take turns among several copies of them.
COPIES = 4

_STRIDE = COPIES * BUCKETS + LANES  # A power of two would put all channels in the same cache sets.
_PLACES_AT_ONCE = 512


@inline
def spread_for(n_rows: int, n_sums: int) -> int:
    """A mask that turns a row's number into that of its copy."""
    return COPIES - 1 if n_rows > 4 * n_sums + 32 else 0


class Copies(NamedTuple):
    """Copies of a channel's buckets, side by side, each `width` long."""

    spread: int
    width: int


@inline
def copies_for(n_rows: int, n_buckets: int, n_channels: int) -> Copies:
    """These merge a vector at a time, so they pay sooner, and narrow ones can be twice as many."""
    width = n_buckets + -n_buckets % LANES
    if n_rows > 4 * width * n_channels and 2 * width <= BUCKETS:
        return Copies(2 * COPIES - 1, width)
    return Copies(COPIES - 1 if n_rows > n_buckets * n_channels else 0, width)


@compiled_methods
class Histogram(NamedTuple):
    """`sums` is all zeros between uses: sweeping it clears it."""

    sums: NDArray[np.float64]  # (n_channels × _STRIDE,)
    lefts: NDArray[np.float64]  # (n_channels, LANES): the totals left of the cuts at hand
    places: Keys  # Scratch

    def add_to_bucket(self, channel: Any, bucket: Any, amount: float) -> None:
        self.sums[np.uint64(channel) * np.uint64(_STRIDE) + np.uint64(bucket)] += amount

    def merge_copies(self, channel: int, copies: Copies) -> None:
        spread, width = copies
        for first in range(channel * _STRIDE, channel * _STRIDE + width, LANES):
            total = load(self.sums, first, LANES)
            for copy in range(1, spread + 1):
                keep_loop_plain()
                total += load(self.sums, first + copy * width, LANES)
                store(self.sums, first + copy * width, splat(0.0, LANES))
            store(self.sums, first, total)

    def sweep(self, channel: int, first_bucket: int, restart: bool) -> Vector:
        """Advance by LANES buckets, and return the channel's total up to and including each."""
        offset = channel * _STRIDE + first_bucket
        before = 0.0 if restart else self.lefts[np.uint64(channel), LANES - 1]
        left = running_sum(load(self.sums, offset, LANES)) + before
        store(self.sums, offset, splat(0.0, LANES))
        self.set_left(channel, left)
        return left

    def set_left(self, channel: int, left: Vector) -> None:
        store(self.lefts, channel * LANES, left)

    def get_left(self, channel: int) -> Vector:
        return load(self.lefts, channel * LANES, LANES)


def new_histogram(n_channels: int) -> Histogram:
    n_channels += FIRST_CHANNEL
    sums, lefts = aligned_zeros(n_channels * _STRIDE), aligned_zeros((n_channels, LANES))
    return Histogram(sums, lefts, np.empty(_PLACES_AT_ONCE, np.uint32))


@compiled_methods
class Bucketed(NamedTuple):
    """All of a node's rows, each with its bucket."""

    buckets: Keys
    size: int

    def place(self, step: int) -> tuple[Any, Any]:
        """A row, and its bucket."""
        return step, self.buckets[step]

    def add_by_channel(self, histogram: Histogram, channels: Keys, amounts: Floats) -> None:
        """Add each row's amount to its own channel. Finding places first halves the time."""
        places = histogram.places
        for first in range(0, self.size, len(places)):
            some = amounts[first : min(first + len(places), self.size)]
            for at in range(0, len(some), KEY_LANES):
                keep_loop_plain()
                starts = (load(channels, first + at, KEY_LANES) + FIRST_CHANNEL) * _STRIDE
                store(places, at, starts + load(self.buckets, first + at, KEY_LANES))
            for i in range(len(some)):
                keep_loop_plain()
                histogram.sums[places[i]] += some[i]


@inline
def shift_keys(
    keys: Keys, n_keys: int, low: int, shift: int, copies: Copies, buckets: Keys
) -> Bucketed:
    """Each key's bucket is (key − low) >> shift, in the copy whose turn it is."""
    starts = (load(KEY_PLACES, 0, KEY_LANES) & copies.spread) * copies.width
    for first in range(0, n_keys, KEY_LANES):
        keep_loop_plain()
        store(buckets, first, ((load(keys, first, KEY_LANES) - low) >> shift) + starts)
    return Bucketed(buckets, n_keys)


@compiled_methods
class ByList(NamedTuple):
    """Some of a node's rows, as `pack(bucket, row)`."""

    pairs: NDArray[np.uint64]
    size: int

    def place(self, step: int) -> tuple[Any, Any]:
        return low_half(self.pairs[step]), high_half(self.pairs[step])

    def add_by_channel(self, histogram: Histogram, channels: Keys, amounts: Floats) -> None:
        for step in range(self.size):
            keep_loop_plain()
            i, bucket = self.place(step)
            histogram.add_to_bucket(FIRST_CHANNEL + channels[i], bucket, amounts[i])


type Placing = Bucketed | ByList
