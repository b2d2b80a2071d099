"""Each loss of one row, with its slope and its curvature in the row's score.

The formulas have no branches, so that the same lines run on NumPy arrays and inside kernels. For
two classes, y is −1 or +1, and y·score is the margin.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.elementary import exp, log1p
from plainfit._runtime.intrinsics import choose
from plainfit._runtime.kernels import compiled_methods, inline, kernel
from plainfit._runtime.loops import keep_loop_plain

type Values = Any  # One number, or an array of them.
type Filler = int  # Numba cannot call the methods of a tuple that has no fields.
type Derivatives = tuple[Values, Values, Values]

# Where a loss is a sloping line, Newton's method is told of this share of the curvature of the
# parabola that touches it there. With none, its step could be infinite.
TRACE = 1e-6
_TINY = 1e-300
_TILE_ROWS = 64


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
def _huber(residual: Values, low: float, high: float, share: float) -> Derivatives:
    clipped = np.minimum(np.maximum(residual, low), high)
    trace = share * np.abs(clipped) / (np.abs(residual) + _TINY)
    curvature = np.maximum(1.0 * (clipped == residual), trace)
    return clipped * (residual - clipped / 2), clipped, curvature


@compiled_methods
class Huber(NamedTuple):
    """r² / 2 for a residual r = y − score from `low` to `high`, and the tangents beyond them."""

    low: float
    high: float
    trace: float = TRACE

    def derivatives(self, y: Values, score: Values) -> Derivatives:
        value, slope, curvature = _huber(y - score, self.low, self.high, self.trace)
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
        value, slope, curvature = _huber(sign * (y - score), 0.0, self.width, TRACE)
        return self.height * value, -self.height * sign * slope, self.height * curvature


class CrossEntropy(NamedTuple):
    """log Σ exp(scores) − scores[y], for a row of scores and the index y of its class."""

    n_classes: int

    def derivatives(self, y: Values, score: Values) -> Derivatives:
        """For y : (n, 1) and score : (n, n_classes). The probabilities stand for the curvature,
        which is the matrix diag(p) − p·pᵀ."""
        slopes, probabilities = np.array(score, np.float64, order="C"), np.empty(score.shape)
        values = cross_entropies(y.ravel(), np.ones(len(y)), slopes, probabilities)
        return values[:, None], slopes, probabilities


def cross_entropies(y: Values, weights: Values, scores: Values, masses: Values) -> Values:
    """Each row's weighted loss. Its scores become its weighted slopes, and `masses` is filled with
    its weighted probabilities."""
    values, tops = np.empty(len(y)), np.empty(_TILE_ROWS, np.intp)
    labels, flat = y.astype(np.intp), scores.reshape(-1)
    _fill_cross_entropies(labels, np.array(weights), scores, flat, masses, values, tops)
    return values


@inline
def cross_entropy_in_place(label: int, scores: NDArray[np.float64]) -> float:
    """Return one row's cross-entropy, and replace its scores by the slopes p − [class is label]."""
    top = _subtract_highest(scores)
    lead = -scores[label]
    _exponentiate(scores)
    return float(lead + log1p(_to_slopes(label, top, scores)))


@inline
def _top_class(scores: NDArray[np.float64]) -> int:
    """The first of those with the highest score."""
    top, highest = 0, scores[0]
    for c in range(len(scores)):
        keep_loop_plain()
        top, highest = choose(scores[c] > highest, c, top), max(highest, scores[c])
    return top


@inline
def _subtract_highest(scores: NDArray[np.float64]) -> int:
    top = _top_class(scores)
    highest = scores[top]
    for c in range(len(scores)):
        keep_loop_plain()
        scores[c] -= highest
    return top


@inline
def _exponentiate(values: NDArray[np.float64]) -> None:
    for at in range(len(values)):
        values[at] = exp(values[at])


@inline
def _to_slopes(label: int, top: int, odds: NDArray[np.float64]) -> float:
    """From each class's odds against the top one. Return the sum of the others'."""
    rest = 0.0
    for c in range(len(odds)):
        keep_loop_plain()
        rest += odds[c] * (c != top)
    share = 1 / (1 + rest)
    _multiply(odds, share)
    odds[label] = choose(label == top, -rest * share, odds[label] - 1)  # p − 1 would cancel.
    return rest


@inline
def _multiply(values: NDArray[np.float64], factor: float) -> None:
    for c in range(len(values)):
        keep_loop_plain()
        values[c] *= factor


@kernel
def _fill_cross_entropies(
    labels: NDArray[np.intp],
    weights: Values,
    scores: Values,
    flat: Values,
    masses: Values,
    values: Values,
    tops: NDArray[np.intp],
) -> None:
    """`cross_entropy_in_place` on a tile of rows at a time, since one row fills no vectors."""
    n_rows, n_classes = scores.shape
    for first in range(0, n_rows, len(tops)):
        last = min(first + len(tops), n_rows)
        for i in range(first, last):
            tops[i - first] = _subtract_highest(scores[i])
            values[i] = -scores[i, labels[i]]
        _exponentiate(flat[first * n_classes : last * n_classes])
        for i in range(first, last):
            rest, weight = _to_slopes(labels[i], tops[i - first], scores[i]), weights[i]
            values[i] = weight * (values[i] + log1p(rest))
            for c in range(n_classes):
                keep_loop_plain()
                masses[i, c] = weight * (scores[i, c] + (c == labels[i]))
                scores[i, c] *= weight
