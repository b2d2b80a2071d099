"""For each pair of classes, the sigmoid that turns its margins into probabilities.

Platt, "Probabilistic outputs for support vector machines", 1999.
"""

import numpy as np

from plainfit._distance.terms import Array
from plainfit._runtime.kernels import inline, kernel, vector_sums
from plainfit._runtime.threads import parallel_map
from plainfit.losses.formulas import Logistic
from plainfit.svm._pairs import ClassRows, pair_number

_CERTAIN = 40.0  # As a slope.
_LOSS = Logistic()
_MOST_STEPS, _LEAST_GAIN, _RIDGE = 100, 1e-14, 1e-12


def fit_sigmoids(held_out: Array, classes: ClassRows, costs: Array, n_threads: int) -> Array:
    """Each pair's slope ≥ 0 and offset, in P(first class) = sigmoid(slope × margin + offset)."""
    n_rivals, room = len(held_out), 2 * np.diff(classes.starts).max()
    sigmoids = np.empty((n_rivals * (n_rivals + 1) // 2, 2))

    def task(first: int) -> None:
        _fit_against_later(held_out, classes, costs, first, np.empty((3, room)), sigmoids)

    parallel_map(task, range(n_rivals), n_threads)
    return sigmoids


@kernel
def _fit_against_later(
    held_out: Array, classes: ClassRows, costs: Array, first: int, scratch: Array, sigmoids: Array
) -> None:
    rows, starts, n_classes = classes.rows, classes.starts, len(held_out) + 1
    margins, targets, shares = scratch[0], scratch[1], scratch[2]
    for second in range(first + 1, n_classes):
        n_rows, has_both = 0, True
        for own, rival in ((first, second - 1), (second, first)):
            members = rows[starts[own] : starts[own + 1]]
            # Targets a little inside 0 and 1 keep the slope finite when the classes are apart.
            doubt, has_both = 1 / (len(members) + 2), has_both and len(members) > 0
            for row in members:
                margins[n_rows], shares[n_rows] = held_out[rival, row], costs[row]
                targets[n_rows], n_rows = 1 - doubt if own == first else doubt, n_rows + 1
        sigmoid = sigmoids[pair_number(first, second, n_classes)]
        sigmoid[0], sigmoid[1] = _CERTAIN, 0.0  # A class of no weight loses to any other.
        if has_both:
            centre, spread, mean_target = _standardise(margins[:n_rows], targets, shares)
            slope, offset = _best_line(margins[:n_rows], targets, shares, mean_target)
            sigmoid[0], sigmoid[1] = slope / spread, offset - slope * centre / spread


@inline
def _standardise(margins: Array, targets: Array, shares: Array) -> tuple[float, float, float]:
    """Make the shares sum to 1, and the margins standard. Return their old mean and deviation."""
    total = centre = variance = mean_target = 0.0
    for i in range(len(margins)):
        total += shares[i]
    for i in range(len(margins)):
        shares[i] /= total
        centre, mean_target = centre + shares[i] * margins[i], mean_target + shares[i] * targets[i]
    for i in range(len(margins)):
        variance += shares[i] * (margins[i] - centre) ** 2
    spread = np.sqrt(variance) if variance > (_RIDGE * centre) ** 2 else np.inf
    for i in range(len(margins)):
        margins[i] = (margins[i] - centre) / spread
    return centre, spread, mean_target


@inline
def _best_line(x: Array, targets: Array, shares: Array, mean_target: float) -> tuple[float, float]:
    """Newton's method from the best flat line, which is also the answer if the slope would fall."""
    slope, offset, least = 0.0, np.log(mean_target / (1 - mean_target)), np.inf
    slope_step = offset_step = 0.0
    for _ in range(_MOST_STEPS):
        loss, g1, g0, h11, h10, h00 = _cross_entropy(x, targets, shares, slope, offset)
        if not loss <= least:  # Take back half of the step.
            slope_step, offset_step = slope_step / 2, offset_step / 2
            slope, offset = slope + slope_step, offset + offset_step
            continue
        if least == np.inf and g1 >= 0:
            break
        least, determinant = loss, h11 * h00 - h10 * h10
        slope_step = (h00 * g1 - h10 * g0) / determinant
        offset_step = (h11 * g0 - h10 * g1) / determinant
        if not g1 * slope_step + g0 * offset_step > _LEAST_GAIN:
            break
        slope, offset = slope - slope_step, offset - offset_step
    return max(slope, 0.0), offset


@vector_sums
def _cross_entropy(
    x: Array, targets: Array, shares: Array, slope: float, offset: float
) -> tuple[float, ...]:
    """Its value, gradient and Hessian. The index 1 stands for the slope, and 0 for the offset."""
    loss = g1 = g0 = h10 = 0.0
    h11 = h00 = _RIDGE
    for i in range(len(x)):
        logit = slope * x[i] + offset
        value, rate, curvature = _LOSS.derivatives(1.0, logit)
        rate, curvature = shares[i] * (rate + 1 - targets[i]), shares[i] * curvature
        loss += shares[i] * (value + (1 - targets[i]) * logit)
        g1, g0 = g1 + rate * x[i], g0 + rate
        h11, h10, h00 = h11 + curvature * x[i] * x[i], h10 + curvature * x[i], h00 + curvature
    return loss, g1, g0, h11, h10, h00
