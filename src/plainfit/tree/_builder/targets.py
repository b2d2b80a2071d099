"""A node's targets, as amounts that add up in channels.

A class is a channel, to which each of its rows adds its weight. A numeric output is a channel, to
which each row adds weight × target. Gini, entropy, squared error and Poisson deviance need no more
of a cut than each channel's total on its left.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import compiled_methods, inline
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.simd.lanewise import fma
from plainfit._runtime.simd.partial import load_first, store_first
from plainfit._runtime.simd.vector import Vector, aligned_zeros, load, splat, store
from plainfit.tree._builder.histogram import (
    COPIES,
    FIRST_CHANNEL,
    LANES,
    WEIGHT,
    Histogram,
    Placing,
    spread_for,
)
from plainfit.tree._builder.keys import Keys, new_keys

_ONE_HOT = np.eye(LANES)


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
    channels: Keys  # (n_outputs, n_rows and a vector's room), of the node's rows
    totals: Floats  # (n_values,), by channel
    label_weights: Floats  # (COPIES, n_values); all zeros between uses
    channel_of_label: Keys  # (n_values,)
    output_of_label: Keys  # (n_values,)
    output_of_channel: Keys  # (n_values,)

    def load_node(self, rows: Keys, row_weights: Floats, value: Floats) -> Summary:
        """Take in a node's rows, and write what it predicts to `value`."""
        n_outputs = len(self.labels)
        if len(value) <= LANES:
            _load_few_labels(self, rows, row_weights, value)
        else:
            _load_many_labels(self, rows, row_weights, value)

        n_channels, weight = _number_channels(self, value)
        weight /= n_outputs
        for first in range(0, len(value), LANES):
            keep_loop_plain()
            shares = load_first(value, first, len(value) - first, LANES) / weight
            store_first(value, first, len(value) - first, shares)
        if n_outputs < n_channels < len(value):
            for channels in self.channels:
                for i in range(len(rows)):
                    keep_loop_plain()
                    channels[i] = self.channel_of_label[channels[i]]
        return Summary(len(rows), weight, n_channels, n_channels == n_outputs)

    def count_outputs(self) -> int:
        return len(self.labels)

    def first_channel(self) -> int:
        """The first of those that `add_rows` fills. The classes' weights add up to the whole."""
        return FIRST_CHANNEL

    def origin(self, rows: Keys) -> float:
        """What the first channel's responses are measured from."""
        return 0.0

    def count_free_channels(self, node: Summary) -> int:
        """How many channels are worth ordering by: of two classes, one mirrors the other."""
        return 1 if node.n_channels == 2 else node.n_channels

    def response(self, channel: int, i: int) -> float:
        """A row's part in a channel, before weighting."""
        output = self.output_of_channel[np.uint64(channel)]
        return float(np.float64(self.channels[output, i] == channel))

    def add_rows(self, histogram: Histogram, placing: Placing) -> None:
        for output in range(len(self.channels)):
            placing.add_by_channel(histogram, self.channels[output], self.weights)

    def add_sums(self, histogram: Histogram, bucket: int, weight: float, total: float) -> None:
        """Add some rows of a node with one free channel, given their total in it."""
        histogram.add_to_bucket(FIRST_CHANNEL, bucket, total)
        histogram.add_to_bucket(FIRST_CHANNEL + 1, bucket, weight - total)

    def sweep_channels(
        self, histogram: Histogram, n_channels: int, first_bucket: int, restart: bool
    ) -> Vector:
        """Sweep every channel over LANES buckets, and return the weight left of each cut."""
        weight = splat(0.0, LANES)
        for channel in range(n_channels):
            keep_loop_plain()
            weight += histogram.sweep(FIRST_CHANNEL + channel, first_bucket, restart)
        return weight * (1 / len(self.labels))


@inline
def _load_row(classes: Classes, output: Any, i: int, row: Any, row_weights: Floats) -> Any:
    """Copy a row's weight and label to place i of the node, and return them."""
    weight, label = row_weights[row], classes.labels[output, row]
    classes.weights[i], classes.channels[output, i] = weight, label
    return weight, label


@inline
def _load_few_labels(classes: Classes, rows: Keys, row_weights: Floats, sums: Floats) -> None:
    """Each label's sum is a lane, so that no addition waits for memory."""
    even = odd = splat(0.0, LANES)
    for output in range(len(classes.labels)):
        for i in range(len(rows)):
            keep_loop_plain()
            weight, label = _load_row(classes, np.uint64(output), i, rows[i], row_weights)
            even, odd = odd, fma(load(_ONE_HOT, label * LANES, LANES), weight, even)
    store_first(sums, 0, len(sums), even + odd)


@inline
def _load_many_labels(classes: Classes, rows: Keys, row_weights: Floats, sums: Floats) -> None:
    spread = spread_for(len(rows), 0)
    for output in range(len(classes.labels)):
        for i in range(len(rows)):
            keep_loop_plain()
            weight, label = _load_row(classes, np.uint64(output), i, rows[i], row_weights)
            classes.label_weights[np.uint64(i & spread), label] += weight
    _collect(classes.label_weights, spread, sums)


@inline
def _collect(copies: Floats, spread: int, sums: Floats) -> None:
    """Add up the copies in use, and clear them."""
    for first in range(0, len(sums), LANES):
        total = splat(0.0, LANES)
        for copy in range(spread + 1):
            keep_loop_plain()
            total += load(copies[copy], first, LANES)
            store(copies[copy], first, splat(0.0, LANES))
        store_first(sums, first, len(sums) - first, total)


@inline
def _number_channels(classes: Classes, label_weights: Floats) -> tuple[int, float]:
    """Give a channel only to the labels present: deep nodes hold two or three."""
    n_channels, weight = 0, 0.0
    for label in range(len(label_weights)):
        keep_loop_plain()
        classes.channel_of_label[label] = n_channels
        classes.totals[np.uint64(n_channels)] = label_weights[label]
        classes.output_of_channel[np.uint64(n_channels)] = classes.output_of_label[label]
        n_channels += label_weights[label] > 0
        weight += label_weights[label]
    return n_channels, weight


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
            y, offsets = self.y[output], self.offsets[output]
            first = y[rows[0]]
            centre = first if self.centred else 0.0
            weight = total = squares = 0.0
            for i in range(len(rows)):
                keep_loop_plain()
                target, row_weight = y[rows[i]], row_weights[rows[i]]
                offset = target - centre
                self.weights[i], offsets[i] = row_weight, offset
                weight += row_weight
                total += row_weight * offset
                squares += row_weight * offset * offset
                is_pure &= target == first
            self.totals[output], self.squares[output] = total, squares
            value[output] = centre + total / weight
        return Summary(len(rows), weight, len(self.y), is_pure)

    def count_outputs(self) -> int:
        return len(self.y)

    def first_channel(self) -> int:
        return WEIGHT

    def origin(self, rows: Keys) -> Any:
        return self.y[0, rows[0]] if self.centred else 0.0

    def count_free_channels(self, node: Summary) -> int:
        return node.n_channels

    def response(self, channel: int, i: int) -> float:
        return float(self.offsets[np.uint64(channel), i])

    def add_rows(self, histogram: Histogram, placing: Placing) -> None:
        for step in range(placing.size):
            keep_loop_plain()
            i, bucket = placing.place(step)
            weight, offset = self.weights[i], self.offsets[0, i]
            histogram.add_to_bucket(WEIGHT, bucket, weight)
            histogram.add_to_bucket(FIRST_CHANNEL, bucket, weight * offset)
        for output in range(1, len(self.y)):
            for step in range(placing.size):
                keep_loop_plain()
                i, bucket = placing.place(step)
                amount = self.weights[i] * self.offsets[output, i]
                histogram.add_to_bucket(FIRST_CHANNEL + output, bucket, amount)

    def add_sums(self, histogram: Histogram, bucket: int, weight: float, total: float) -> None:
        histogram.add_to_bucket(WEIGHT, bucket, weight)
        histogram.add_to_bucket(FIRST_CHANNEL, bucket, total)

    def sweep_channels(
        self, histogram: Histogram, n_channels: int, first_bucket: int, restart: bool
    ) -> Vector:
        for channel in range(n_channels):
            keep_loop_plain()
            histogram.sweep(FIRST_CHANNEL + channel, first_bucket, restart)
        return histogram.sweep(WEIGHT, first_bucket, restart)


type Targets = Classes | Numbers


def new_classes(labels: Keys, n_values: int) -> Classes:
    return Classes(
        labels=labels,
        weights=np.empty(labels.shape[1]),
        channels=new_keys(labels.shape[1], len(labels)),
        totals=np.empty(n_values),
        label_weights=aligned_zeros((COPIES, n_values + -n_values % LANES)),
        channel_of_label=np.empty(n_values, np.uint32),
        output_of_label=np.arange(n_values, dtype=np.uint32) // (n_values // len(labels)),
        output_of_channel=np.empty(n_values, np.uint32),
    )


def new_numbers(y: Floats, centred: bool) -> Numbers:
    totals, squares = np.empty(len(y)), np.empty(len(y))
    return Numbers(y, np.empty(y.shape[1]), np.empty_like(y), totals, squares, centred)
