"""Whether the two arms of an A/B test differ."""

import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import scipy  # Loads `optimize` at its first use.
from scipy.special import ndtr, stdtr, stdtrit

from plainfit._data.parameters import check_choice, check_integer, check_number, is_integer, refuse
from plainfit._runtime.arrays import Floats
from plainfit.stats._inputs import as_sample
from plainfit.stats._printing import brief_repr
from plainfit.stats.planning import ALTERNATIVES

_HALVINGS = 80


class ABResult(NamedTuple):
    """The outcome of an A/B test.

    kind : "proportions" or "means".
    control, treatment : each arm's rate or mean.
    difference, interval : treatment less control, and its confidence interval at 1 − alpha.
    lift : the difference as a share of the control; NaN if that is 0.
    significant : whether `p_value` is below alpha. The interval then leaves out 0.
    """

    kind: str
    control: float
    treatment: float
    difference: float
    interval: tuple[float, float]
    lift: float
    p_value: float
    significant: bool

    def __repr__(self) -> str:
        return brief_repr(self)


def ab_test(
    control: Any,
    treatment: Any,
    *,
    trials: tuple[int, int] | None = None,
    alpha: float = 0.05,
    alternative: str = "two-sided",
) -> ABResult:
    """Compare two arms: rates by the pooled z test, and other outcomes by Welch's t test.

    Parameters
    ----------
    control, treatment : array-like of shape (n_users,), or int
        Each user's outcome; these are rates if all are 0 or 1. With `trials`, the successes.
    trials : (int, int), optional
        The sizes of the two arms.
    alpha : float, default=0.05
    alternative : "two-sided", "greater" or "less", default="two-sided"
        "greater" asks only whether the treatment is higher.

    Examples
    --------
    >>> result = ab_test(400, 480, trials=(4000, 4000))
    >>> round(result.p_value, 4), [round(end, 4) for end in result.interval]
    (0.0043, [0.0063, 0.0337])
    """
    alpha = check_number("alpha", alpha, above=0, below=0.5)
    check_choice("alternative", alternative, ALTERNATIVES)
    test = _choose_test(control, treatment, trials)
    is_two_sided = alternative == "two-sided"
    low, high = test.interval(alpha / 2 if is_two_sided else alpha)
    if_less, if_greater = test.tails()
    if is_two_sided:
        p_value = min(1.0, 2 * min(if_less, if_greater))
    elif alternative == "greater":
        p_value, high = if_greater, test.widest
    else:
        p_value, low = if_less, -test.widest
    before, after = test.control, test.treatment
    lift = (after - before) / abs(before) if before else math.nan
    return ABResult(
        test.kind, before, after, after - before, (low, high), lift, p_value, p_value < alpha
    )


class _Proportions:
    """The score test, and the interval of the differences that it does not reject (Mee, 1984)."""

    kind, widest = "proportions", 1.0

    def __init__(self, successes: Any, sizes: Any) -> None:
        self.sizes = [_check_count("trials", size, at_least=1) for size in sizes]
        counts = [_check_count("successes", count, at_least=0) for count in successes]
        self.control, self.treatment = (k / n for k, n in zip(counts, self.sizes, strict=True))
        if max(self.control, self.treatment) > 1:
            raise ValueError(f"The successes, {counts}, cannot exceed the trials, {self.sizes}.")

    def tails(self) -> tuple[float, float]:
        z = self._z(0.0)
        return float(ndtr(z)), float(ndtr(-z))

    def interval(self, tail: float) -> tuple[float, float]:
        found = self.treatment - self.control

        def end(limit: float) -> float:
            def excess(difference: float) -> float:
                return float(ndtr(math.copysign(1, limit) * self._z(difference)) - tail)

            if found == limit:
                return found
            return float(scipy.optimize.brentq(excess, found, limit, xtol=1e-15))

        return end(-1.0), end(1.0)

    def _z(self, difference: float) -> float:
        """The statistic for the hypothesis that the rates differ by this much."""
        surprise = self.treatment - self.control - difference
        rates = (rate := self._likeliest_control(difference)), rate + difference
        variance = sum(p * (1 - p) / n for p, n in zip(rates, self.sizes, strict=True))
        if variance <= 0:
            return math.copysign(math.inf, surprise) if surprise else 0.0
        return surprise / math.sqrt(variance)

    def _likeliest_control(self, difference: float) -> float:
        """The control's rate at which the slope of the log likelihood is 0, found by halving."""
        low, high = max(0.0, -difference), min(1.0, 1 - difference)
        for _ in range(_HALVINGS):
            p = (low + high) / 2
            q = p + difference
            # The slope, times the two variances so that nothing is divided by 0.
            of_control = self.sizes[0] * (self.control - p) * q * (1 - q)
            of_treatment = self.sizes[1] * (self.treatment - q) * p * (1 - p)
            low, high = (p, high) if of_control + of_treatment > 0 else (low, p)
        return low


class _Means:
    """Welch's t test, which lets the arms' variances differ."""

    kind, widest = "means", math.inf

    def __init__(self, arms: list[Floats]) -> None:
        if min(map(len, arms)) < 2:
            raise ValueError("Each arm needs at least two outcomes, to measure their spread.")
        if all(arm.min() == arm.max() for arm in arms):
            raise ValueError("Neither arm's outcomes vary, so there is no error to test against.")
        self.control, self.treatment = (float(arm.mean()) for arm in arms)
        variances = [float(arm.var(ddof=1)) / len(arm) for arm in arms]
        self.error = math.sqrt(sum(variances))
        shares = [variance / sum(variances) for variance in variances]
        self.freedom = 1 / sum(s * s / (len(arm) - 1) for s, arm in zip(shares, arms, strict=True))

    def tails(self) -> tuple[float, float]:
        t = (self.treatment - self.control) / self.error
        return float(stdtr(self.freedom, t)), float(stdtr(self.freedom, -t))

    def interval(self, tail: float) -> tuple[float, float]:
        found, margin = self.treatment - self.control, -stdtrit(self.freedom, tail) * self.error
        return float(found - margin), float(found + margin)


def _check_count(name: str, count: Any, at_least: int) -> int:
    """A whole float counts too, as a column's sum may be one."""
    is_whole = isinstance(count, float | np.floating) and count % 1 == 0
    return check_integer(name, int(count) if is_whole else count, at_least=at_least)


def _looks_like_totals(arm: Any) -> bool:
    """Whether this is a number of successes, or a tuple of them and of trials."""
    is_pair = isinstance(arm, tuple) and len(arm) == 2 and all(map(is_integer, arm))
    return isinstance(arm, Real) or is_pair


def _choose_test(control: Any, treatment: Any, trials: Any) -> _Proportions | _Means:
    if trials is not None:
        if np.shape(trials) != (2,):
            raise refuse("trials", trials, "the two arms' sizes, such as (4000, 4000)")
        return _Proportions((control, treatment), trials)
    if _looks_like_totals(control) and _looks_like_totals(treatment):
        raise ValueError(
            "Pass a list of each user's outcome for each arm; or the successes, with the arms' "
            "sizes as `trials`: ab_test(400, 480, trials=(4000, 4000))."
        )
    arms = [as_sample(control, "control"), as_sample(treatment, "treatment")]
    if all(((arm == 0) | (arm == 1)).all() for arm in arms):
        return _Proportions([int(arm.sum()) for arm in arms], [len(arm) for arm in arms])
    return _Means(arms)
