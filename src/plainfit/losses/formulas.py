"""Each loss of one row, with its slope and its curvature in the row's score.

The formulas have no branches, so that the same lines run on NumPy arrays and inside kernels. For
two classes, y is −1 or +1, and y·score is the margin.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.elementary import exp, log1p
from plainfit._runtime.kernels import compiled_methods, inline, kernel

Values = Any  # One number, or an array of them.
Filler = int  # Numba cannot call the methods of a tuple that has no fields.
Derivatives = tuple[Values, Values, Values]

# Where a loss is a sloping line, Newton's method is told of this share of the curvature of the
# parabola that touches it there. With none, its step could be infinite.
_TRACE = 1e-6
_TINY = 1e-300


class Loss(Protocol):
    def derivatives(self, y: Values, score: Values) -> Derivatives:
        """The loss, its slope and its curvature."""


@compiled_methods
class Squared(NamedTuple):
    """(score − y)² / 2"""

    filler: Filler = 0

    def derivatives(self, y: Values, score: Values) -> Derivatives:
        error = score - y
        return error * error / 2, error, 1.0


@compiled_methods
class Absolute(NamedTuple):
    """max(0, |score − y| − epsilon)"""

    epsilon: float = 0.0

    def derivatives(self, y: Values, score: Values) -> Derivatives:
        excess = np.maximum(np.abs(score - y) - self.epsilon, 0.0)
        return excess, np.sign(score - y) * (excess > 0), 0.0


@compiled_methods
class SquaredExcess(NamedTuple):
    """max(0, |score − y| − epsilon)²"""

    epsilon: float

    def derivatives(self, y: Values, score: Values) -> Derivatives:
        excess = np.maximum(np.abs(score - y) - self.epsilon, 0.0)
        return excess * excess, 2 * excess * np.sign(score - y), 2.0 * (excess > 0)


@inline
def _huber(residual: Values, low: float, high: float) -> Derivatives:
    clipped = np.minimum(np.maximum(residual, low), high)
    trace = _TRACE * np.abs(clipped) / (np.abs(residual) + _TINY)
    curvature = np.maximum(1.0 * (clipped == residual), trace)
    return clipped * (residual - clipped / 2), clipped, curvature


@compiled_methods
class Huber(NamedTuple):
    """r² / 2 for a residual r = y − score from `low` to `high`, and the tangents beyond them."""

    low: float
    high: float

    def derivatives(self, y: Values, score: Values) -> Derivatives:
        value, slope, curvature = _huber(y - score, self.low, self.high)
        return value, -slope, curvature


@compiled_methods
class Poisson(NamedTuple):
    """Half the deviance of a count y from the mean m = exp(score): m − y − y·log(m / y)"""

    filler: Filler = 0

    def derivatives(self, y: Values, score: Values) -> Derivatives:
        mean = exp(score)
        return mean - y - y * (score - np.log(y + _TINY)), mean - y, mean


@compiled_methods
class Logistic(NamedTuple):
    """log(1 + exp(−margin))"""

    filler: Filler = 0

    def derivatives(self, y: Values, score: Values) -> Derivatives:
        margin = y * score
        odds = exp(-np.abs(margin))  # Of the less likely class, so it cannot overflow.
        likelier = 1 / (1 + odds)
        wrong = np.maximum(odds, 1.0 * (margin < 0)) * likelier
        return np.maximum(-margin, 0.0) + log1p(odds), -y * wrong, odds * likelier * likelier


@compiled_methods
class Hinge(NamedTuple):
    """max(0, wanted − margin). A wanted margin of 0 gives the perceptron."""

    wanted: float = 1.0

    def derivatives(self, y: Values, score: Values) -> Derivatives:
        shortfall = self.wanted - y * score
        return np.maximum(shortfall, 0.0), -y * (shortfall >= 0), 0.0


@compiled_methods
class SquaredHinge(NamedTuple):
    """max(0, 1 − margin)²"""

    filler: Filler = 0

    def derivatives(self, y: Values, score: Values) -> Derivatives:
        shortfall = np.maximum(1 - y * score, 0.0)
        return shortfall * shortfall, -2 * y * shortfall, 2.0 * (shortfall > 0)


@compiled_methods
class HuberHinge(NamedTuple):
    """`height` times Huber's loss of the shortfall from a margin of |y|: linear past `width`."""

    width: float
    height: float = 1.0

    def derivatives(self, y: Values, score: Values) -> Derivatives:
        sign = np.sign(y)
        value, slope, curvature = _huber(sign * (y - score), 0.0, self.width)
        return self.height * value, -self.height * sign * slope, self.height * curvature


class CrossEntropy(NamedTuple):
    """log Σ exp(scores) − scores[y], for a row of scores and the index y of its class."""

    n_classes: int

    def derivatives(self, y: Values, score: Values) -> Derivatives:
        """For y : (n, 1) and score : (n, n_classes). The probabilities stand for the curvature,
        which is the matrix diag(p) − p·pᵀ."""
        values, slopes = np.empty(y.shape), np.array(score, np.float64, order="C")
        probabilities = np.empty_like(slopes)
        _fill_cross_entropies(y.ravel().astype(np.intp), values, slopes, probabilities)
        return values, slopes, probabilities


@inline
def cross_entropy_in_place(label: int, scores: NDArray[np.float64]) -> float:
    """Return one row's cross-entropy, and replace its scores by the slopes p − [class is label]."""
    top = 0
    for c in range(len(scores)):
        top = c if scores[c] > scores[top] else top
    highest, lead, rest = scores[top], scores[top] - scores[label], 0.0
    for c in range(len(scores)):
        scores[c] = exp(scores[c] - highest)
    for c in range(len(scores)):
        rest += scores[c] * (c != top)
    share = 1 / (1 + rest)
    for c in range(len(scores)):
        scores[c] *= share
    scores[label] = -rest * share if label == top else scores[label] - 1  # p − 1 would cancel.
    return lead + log1p(rest)


@kernel
def _fill_cross_entropies(
    labels: NDArray[np.intp], values: Values, scores: Values, probabilities: Values
) -> None:
    for i in range(len(labels)):
        values[i, 0] = cross_entropy_in_place(labels[i], scores[i])
        for c in range(scores.shape[1]):
            probabilities[i, c] = scores[i, c] + (c == labels[i])
