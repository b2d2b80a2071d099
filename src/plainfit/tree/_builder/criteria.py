"""The criteria that depend only on sums.

A node's loss is its impurity times its weight, summed over outputs. A cut's gain is the node's loss
less that of its two sides. Each gain is written as the departure of the sides' sums from what their
weights alone would lead one to expect, which is the same number without the cancellation.

A criterion holds the `totals` of its thread's targets: the sum of each channel in the node at hand.
"""

import math
from typing import Any, NamedTuple

from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import compiled_methods, inline
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.simd.across import lane_max
from plainfit._runtime.simd.lanewise import minimum, where
from plainfit._runtime.simd.logarithm import log
from plainfit._runtime.simd.partial import load_first
from plainfit._runtime.simd.vector import Vector, splat
from plainfit.impurity import entropy, gini
from plainfit.tree._builder.histogram import FIRST_CHANNEL, LANES, Histogram
from plainfit.tree._builder.limits import ROUNDING
from plainfit.tree._builder.targets import Classes, Numbers, Summary

# The gain of a cut that is not allowed. No tolerance for ties reaches it, in any unit of y.
NO_GAIN = -1e300


@inline
def _squared_gain(histogram: Histogram, totals: Floats, node: Summary, left: Vector) -> Vector:
    """Σ (left sum − expected)² × weight / (left weight × right weight)."""
    squares = splat(0.0, LANES)
    share = left * (1 / node.weight)
    for channel in range(node.n_channels):
        keep_loop_plain()
        excess = histogram.get_left(FIRST_CHANNEL + channel) - share * totals[channel]
        squares += excess * excess
    return squares / (share * (node.weight - left))


@inline
def _divergence(observed: Vector, expected: Vector) -> Vector:
    return observed * log(where(observed > 0, observed / expected, 1.0))


@inline
def _log_gain(histogram: Histogram, totals: Floats, node: Summary, left: Vector) -> Vector:
    """Σ sum × ln(sum / expected), over both sides."""
    gain = splat(0.0, LANES)
    for channel in range(node.n_channels):
        keep_loop_plain()
        on_left, mean = histogram.get_left(FIRST_CHANNEL + channel), totals[channel] / node.weight
        gain += _divergence(on_left, left * mean)
        gain += _divergence(totals[channel] - on_left, (node.weight - left) * mean)
    return gain


@compiled_methods
class Gini(NamedTuple):
    """Gini impurity, which is the squared error of the classes' indicators."""

    totals: Floats

    def node_loss(self, targets: Classes, node: Summary) -> float:
        return node.weight * gini(self.totals[: node.n_channels], node.weight)

    def greatest_gain(self, targets: Any, node: Summary, loss: float) -> float:
        return loss

    def cut_gains(self, histogram: Histogram, node: Summary, left: Vector) -> Vector:
        """The gains of the cuts at hand, which have the weight `left` on their left."""
        return _squared_gain(histogram, self.totals, node, left)


@compiled_methods
class Entropy(NamedTuple):
    """Entropy in bits, so that the gain is the information gain."""

    totals: Floats

    def node_loss(self, targets: Classes, node: Summary) -> float:
        return node.weight * entropy(self.totals[: node.n_channels], node.weight)

    def greatest_gain(self, targets: Any, node: Summary, loss: float) -> float:
        return loss

    def cut_gains(self, histogram: Histogram, node: Summary, left: Vector) -> Vector:
        return _log_gain(histogram, self.totals, node, left) * (1 / math.log(2))


@compiled_methods
class SquaredError(NamedTuple):
    """The mean of (y − mean)²."""

    totals: Floats

    def node_loss(self, targets: Numbers, node: Summary) -> float:
        loss = 0.0
        for output in range(node.n_channels):
            keep_loop_plain()
            loss += targets.squares[output] - self.totals[output] ** 2 / node.weight
        return max(loss, 0.0)

    def greatest_gain(self, targets: Numbers, node: Summary, loss: float) -> Any:
        """That of the best cut in the targets' own order. In a tiny node a column soon has it."""
        if node.n_rows > LANES or node.n_channels > 1:
            return loss
        cuts = load_first(targets.offsets, 0, node.n_rows, LANES)
        left = right = left_total = right_total = splat(0.0, LANES)
        for i in range(node.n_rows):
            keep_loop_plain()
            offset, weight = targets.offsets[0, i], splat(targets.weights[i], LANES)
            on_left = where(cuts >= offset, weight, 0.0)
            on_right = weight - on_left
            left, left_total = left + on_left, left_total + on_left * offset
            right, right_total = right + on_right, right_total + on_right * offset
        gap = left_total / left - right_total / right
        return lane_max(where(right > 0, left * right * gap * gap, 0.0)) / node.weight

    def cut_gains(self, histogram: Histogram, node: Summary, left: Vector) -> Vector:
        return _squared_gain(histogram, self.totals, node, left)


@compiled_methods
class PoissonDeviance(NamedTuple):
    """Half the mean Poisson deviance, the mean of y ln(y / mean), on targets left uncentred."""

    totals: Floats

    def node_loss(self, targets: Numbers, node: Summary) -> float:
        loss = 0.0
        for output in range(node.n_channels):
            keep_loop_plain()
            mean = self.totals[output] / node.weight
            for i in range(node.n_rows):
                y = targets.offsets[output, i]
                if y > 0:
                    loss += targets.weights[i] * y * math.log(y / mean)
        return max(loss, 0.0)

    def greatest_gain(self, targets: Any, node: Summary, loss: float) -> float:
        return loss

    def cut_gains(self, histogram: Histogram, node: Summary, left: Vector) -> Vector:
        gains = _log_gain(histogram, self.totals, node, left)
        # A side that predicted zero would make any later count impossible.
        for channel in range(node.n_channels):
            keep_loop_plain()
            on_left = histogram.get_left(FIRST_CHANNEL + channel)
            smaller = minimum(on_left, self.totals[channel] - on_left)
            gains = where(smaller >= ROUNDING * self.totals[channel], gains, NO_GAIN)
        return gains


type Criterion = Gini | Entropy | SquaredError | PoissonDeviance
