"""Sums of a node's rows by bucket, and their running totals from the left."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.kernels import compiled_methods
from plainfit._runtime.simd.across import running_sum
from plainfit._runtime.simd.vector import Vector, aligned_zeros, load, splat, store

BUCKETS = 256
LANES = 8  # Cuts judged at once. Fixed, so that every processor adds in the same order.

# Every histogram has a channel for each class or output, and then these two.
WEIGHT, COUNT, FIRST_CHANNEL = 0, 1, 2

_STRIDE = BUCKETS + LANES  # A power of two would put all channels in the same cache sets.


@compiled_methods
class Histogram(NamedTuple):
    """`sums` is all zeros between uses: sweeping it clears it."""

    sums: NDArray[np.float64]  # (n_channels × _STRIDE,)
    lefts: NDArray[np.float64]  # (n_channels, LANES)

    def add_to_bucket(self, channel: Any, bucket: Any, amount: float) -> None:
        self.sums[np.uint64(channel) * np.uint64(_STRIDE) + np.uint64(bucket)] += amount

    def sweep(self, channel: int, first_bucket: int, restart: bool) -> Vector:
        """Advance by LANES buckets, and return the channel's total up to and including each."""
        offset = channel * _STRIDE + first_bucket
        before = 0.0 if restart else self.lefts[np.uint64(channel), LANES - 1]
        left = running_sum(load(self.sums, offset, LANES)) + before
        store(self.sums, offset, splat(0.0, LANES))
        store(self.lefts, channel * LANES, left)
        return left

    def swept(self, channel: int) -> Vector:
        """What the last `sweep` of this channel returned."""
        return load(self.lefts, channel * LANES, LANES)


def new_histogram(n_channels: int) -> Histogram:
    n_channels += FIRST_CHANNEL
    return Histogram(aligned_zeros(n_channels * _STRIDE), aligned_zeros((n_channels, LANES)))
