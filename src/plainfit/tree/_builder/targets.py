"""A node's targets, as amounts that add up in channels.

A class is a channel, to which each of its rows adds its weight. A numeric output is a channel, to
which each row adds weight × target. Gini, entropy, squared error and Poisson deviance need no more
of a cut than each channel's total on its left.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.kernels import compiled_methods
from plainfit._runtime.simd.vector import Vector, splat
from plainfit.tree._builder.histogram import FIRST_CHANNEL, LANES, WEIGHT, Histogram
from plainfit.tree._builder.ranks import Keys

Floats = NDArray[np.float64]


class Summary(NamedTuple):
    """What `load_node` learns of a node's rows."""

    n_rows: int
    weight: float
    n_channels: int
    is_pure: bool


@compiled_methods
class Classes(NamedTuple):
    """Labels, and one thread's copy of those of the node at hand."""

    labels: Keys  # (n_outputs, n_rows), as indices into a node's values
    weights: Floats  # (n_rows,), of the node's rows
    channels: Keys  # (n_outputs, n_rows), of the node's rows
    totals: Floats  # (n_values,), by channel
    channel_of_label: Keys  # (n_values,)

    def load_node(self, rows: Keys, row_weights: Floats, value: Floats) -> Summary:
        """Take in a node's rows, and write what it predicts to `value`."""
        n_outputs = len(self.labels)
        value.fill(0.0)
        for output in range(n_outputs):
            for i in range(len(rows)):
                self.weights[i] = weight = row_weights[rows[i]]
                self.channels[output, i] = label = self.labels[output, rows[i]]
                value[label] += weight
        # Only the classes present get a channel: deep nodes hold two or three.
        n_channels, weight = 0, 0.0
        for label in range(len(value)):
            self.channel_of_label[label] = n_channels
            self.totals[np.uint64(n_channels)] = value[label]
            n_channels += value[label] > 0
            weight += value[label]
        weight /= n_outputs
        for label in range(len(value)):
            value[label] /= weight
        if n_outputs < n_channels < len(value):
            for output in range(n_outputs):
                for i in range(len(rows)):
                    self.channels[output, i] = self.channel_of_label[self.channels[output, i]]
        return Summary(len(rows), weight, n_channels, n_channels == n_outputs)

    def count_outputs(self) -> int:
        return len(self.labels)

    def count_free_channels(self, node: Summary) -> int:
        """How many channels are worth ordering by: of two classes, one mirrors the other."""
        return 1 if node.n_channels == 2 else node.n_channels

    def add_row(self, histogram: Histogram, i: Any, bucket: Any) -> None:
        histogram.add_to_bucket(FIRST_CHANNEL + self.channels[0, i], bucket, self.weights[i])
        for output in range(1, len(self.labels)):
            channel = FIRST_CHANNEL + self.channels[output, i]
            histogram.add_to_bucket(channel, bucket, self.weights[i])

    def sweep_channels(
        self, histogram: Histogram, n_channels: int, first_bucket: int, restart: bool
    ) -> Vector:
        """Sweep every channel over LANES buckets, and return the weight left of each cut."""
        weight = splat(0.0, LANES)
        for channel in range(n_channels):
            weight += histogram.sweep(FIRST_CHANNEL + channel, first_bucket, restart)
        return weight if len(self.labels) == 1 else weight / len(self.labels)

    def response(self, channel: int, i: int) -> float:
        """A row's part in a channel, before weighting."""
        found = self.channels[0, i] == channel
        for output in range(1, len(self.labels)):
            found |= self.channels[output, i] == channel
        return float(np.float64(found))


@compiled_methods
class Numbers(NamedTuple):
    """Numeric targets, and one thread's copy of those of the node at hand."""

    y: Floats  # (n_outputs, n_rows)
    weights: Floats  # (n_rows,), of the node's rows
    offsets: Floats  # (n_outputs, n_rows): the node's targets less a centre
    totals: Floats  # (n_outputs,): Σ weight × offset
    squares: Floats  # (n_outputs,): Σ weight × offset²
    centred: bool  # The centre is one of the node's targets, so that sums do not cancel; or zero.

    def load_node(self, rows: Keys, row_weights: Floats, value: Floats) -> Summary:
        weight, is_pure = 0.0, True
        for output in range(len(self.y)):
            first = self.y[output, rows[0]]
            centre = first if self.centred else 0.0
            weight = total = squares = 0.0
            for i in range(len(rows)):
                target = self.y[output, rows[i]]
                self.weights[i] = row_weight = row_weights[rows[i]]
                self.offsets[output, i] = offset = target - centre
                weight += row_weight
                total += row_weight * offset
                squares += row_weight * offset * offset
                is_pure &= target == first
            self.totals[output], self.squares[output] = total, squares
            value[output] = centre + total / weight
        return Summary(len(rows), weight, len(self.y), is_pure)

    def count_outputs(self) -> int:
        return len(self.y)

    def count_free_channels(self, node: Summary) -> int:
        return node.n_channels

    def add_row(self, histogram: Histogram, i: Any, bucket: Any) -> None:
        weight = self.weights[i]
        histogram.add_to_bucket(WEIGHT, bucket, weight)
        histogram.add_to_bucket(FIRST_CHANNEL, bucket, weight * self.offsets[0, i])
        for output in range(1, len(self.y)):
            histogram.add_to_bucket(
                FIRST_CHANNEL + output, bucket, weight * self.offsets[output, i]
            )

    def sweep_channels(
        self, histogram: Histogram, n_channels: int, first_bucket: int, restart: bool
    ) -> Vector:
        for channel in range(n_channels):
            histogram.sweep(FIRST_CHANNEL + channel, first_bucket, restart)
        return histogram.sweep(WEIGHT, first_bucket, restart)

    def response(self, channel: int, i: int) -> float:
        return float(self.offsets[channel, i])


Targets = Classes | Numbers


def new_classes(labels: Keys, n_values: int) -> Classes:
    weights, channels = np.empty(labels.shape[1]), np.empty_like(labels)
    return Classes(labels, weights, channels, np.empty(n_values), np.empty(n_values, np.uint32))


def new_numbers(y: Floats, centred: bool) -> Numbers:
    totals, squares = np.empty(len(y)), np.empty(len(y))
    return Numbers(y, np.empty(y.shape[1]), np.empty_like(y), totals, squares, centred)
