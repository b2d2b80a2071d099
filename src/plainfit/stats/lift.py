"""Intervals for the treatment's change as a share of the control."""

import math

import scipy  # Loads `optimize` at its first use.
from scipy.special import ndtri

from plainfit._runtime.arrays import Floats
from plainfit.stats.experiments import ABResult

_UNKNOWN = math.nan, math.nan
_WIDEST_LOG_RATIO = 50.0


def lift_interval(control: Floats, treatment: Floats, result: ABResult) -> tuple[float, float]:
    """Fieller's interval for means, at the level of the two-sided `result` for these arms.

    It is NaN if the control's mean could be 0, since the lift could then be anything.
    """
    variances = [float(arm.var(ddof=1)) / len(arm) for arm in (control, treatment)]
    t_squared = (result.interval[1] - result.difference) ** 2 / sum(variances)
    before, after = result.control, result.treatment
    # The ratios r with (after − r·before)² ≤ t²·(variance of after + r²·variance of before).
    curve = before**2 - t_squared * variances[0]
    if curve <= 0:
        return _UNKNOWN
    reach = math.sqrt(t_squared * (after**2 * variances[0] + curve * variances[1]))
    ratios = (before * after - reach) / curve, (before * after + reach) / curve
    low, high = sorted(math.copysign(1, before) * (ratio - 1) for ratio in ratios)
    return low, high


def rate_lift_interval(
    successes: tuple[int, int], trials: tuple[int, int], alpha: float
) -> tuple[float, float]:
    """The lifts that the score test does not reject. It is NaN if the control has no success."""
    if not successes[0]:
        return _UNKNOWN
    limit = -float(ndtri(alpha / 2))

    def end(side: int) -> float:
        def excess(log_ratio: float) -> float:
            return _z(successes, trials, math.exp(log_ratio)) + side * limit

        if side < 0 and not successes[1]:
            return -1.0
        return math.expm1(scipy.optimize.brentq(excess, -_WIDEST_LOG_RATIO, _WIDEST_LOG_RATIO))

    return end(-1), end(1)


def _z(successes: tuple[int, int], trials: tuple[int, int], ratio: float) -> float:
    """The statistic for the hypothesis that the treatment's rate is `ratio` times the control's."""
    (k0, k1), (n0, n1) = successes, trials
    # The control's likeliest rate under the hypothesis is the lower root of a·p² − b·p + c.
    a, b, c = (n0 + n1) * ratio, (n1 + k0) * ratio + k1 + n0, k0 + k1
    p = 2 * c / (b + math.sqrt(max(0.0, b * b - 4 * a * c)))
    variance = ratio * p * (1 - ratio * p) / n1 + ratio**2 * p * (1 - p) / n0
    return (k1 / n1 - ratio * k0 / n0) / math.sqrt(max(variance, 1e-300))
