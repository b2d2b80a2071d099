"""How many users an A/B test needs."""

import math
from bisect import bisect_left
from typing import NamedTuple

from scipy.special import nctdtr, ndtr, ndtri, stdtrit

from plainfit._data.parameters import check_choice, check_number
from plainfit.stats._printing import brief_repr

ALTERNATIVES = ("two-sided", "greater", "less")
_MAX_SIZE = 10**15


class SampleSize(NamedTuple):
    """The size of each arm, the power that they reach, and 16σ²/δ² for comparison."""

    control: int
    treatment: int
    power: float
    rule_of_thumb: int

    def __repr__(self) -> str:
        return brief_repr(self)


def ab_sample_size(
    *,
    effect: float,
    baseline: float | None = None,
    std: float | None = None,
    alpha: float = 0.05,
    power: float = 0.8,
    ratio: float = 1.0,
    alternative: str = "two-sided",
) -> SampleSize:
    """The smallest arms with which `ab_test` finds an effect with the wanted power.

    Parameters
    ----------
    effect : float
        The difference to detect, treatment less control: 0.02 for 10% against 12%.
    baseline : float, optional
        For a rate, the control's.
    std : float, optional
        For a mean, the standard deviation of one user's outcome. Give this or `baseline`.
    alpha : float, default=0.05
        The chance of finding an effect where there is none.
    power : float, default=0.8
        The chance of finding this one.
    ratio : float, default=1.0
        The treatment's size over the control's.
    alternative : "two-sided", "greater" or "less", default="two-sided"

    Examples
    --------
    >>> ab_sample_size(baseline=0.10, effect=0.02)
    SampleSize(control=3841, treatment=3841, power=0.800017, rule_of_thumb=3600)
    """
    alpha = check_number("alpha", alpha, above=0, below=0.5)
    wanted = check_number("power", power, above=alpha, below=1)
    ratio = check_number("ratio", ratio, at_least=1e-6, at_most=1e6)
    effect = _check_effect(effect, check_choice("alternative", alternative, ALTERNATIVES))
    if (baseline is None) == (std is None):
        raise ValueError("Pass either baseline, for a rate, or std, for a mean.")
    if baseline is None:
        deviation = check_number("std", std, above=0)
    else:
        baseline = check_number("baseline", baseline, above=0, below=1)
        if not 0 <= baseline + effect <= 1:
            raise ValueError(f"baseline + effect is {baseline + effect:g}, which is not a rate.")
        deviation = math.sqrt(baseline * (1 - baseline))
    signs = (1, -1) if alternative == "two-sided" else (1,)

    def arms(control: int) -> tuple[int, int]:
        return control, max(2, _rounded_up(control * ratio))

    def power_at(control: int) -> float:
        level, sizes = alpha / len(signs), arms(control)
        if baseline is None:
            return sum(_t_power(sign * abs(effect) / deviation, *sizes, level) for sign in signs)
        return sum(_z_power(baseline, effect, sign, *sizes, level) for sign in signs)

    enough = 2
    while power_at(enough) < wanted:
        if (enough := 2 * enough) > _MAX_SIZE:
            raise ValueError(f"An effect of {effect:g} is too small for any test to find.")
    control = bisect_left(range(enough), wanted, lo=max(2, enough // 2), key=power_at)
    return SampleSize(
        *arms(control), power_at(control), _rounded_up(16 * (deviation / effect) ** 2)
    )


def _check_effect(effect: float, alternative: str) -> float:
    effect = check_number("effect", effect)
    if effect == 0 or alternative == ("less" if effect > 0 else "greater"):
        raise ValueError(f"No {alternative} test can find an effect of {effect:g}.")
    return effect


def _z_power(
    baseline: float, effect: float, sign: int, n_control: int, n_treatment: int, level: float
) -> float:
    """The chance that the pooled z test rejects on the effect's side (sign 1) or the other (−1)."""
    rate = baseline + effect
    pooled = baseline + effect * n_treatment / (n_control + n_treatment)
    error_if_equal = math.sqrt(pooled * (1 - pooled) * (1 / n_control + 1 / n_treatment))
    error = math.sqrt(baseline * (1 - baseline) / n_control + rate * (1 - rate) / n_treatment)
    return float(ndtr((sign * abs(effect) + ndtri(level) * error_if_equal) / error))


def _t_power(effect_size: float, n_control: int, n_treatment: int, level: float) -> float:
    """The chance that the t test rejects on the upper side, from the noncentral t."""
    freedom = n_control + n_treatment - 2
    shift = effect_size / math.sqrt(1 / n_control + 1 / n_treatment)
    chance = float(nctdtr(freedom, -shift, stdtrit(freedom, level)))
    return float(shift > 0) if math.isnan(chance) else chance  # SciPy gives up far in the tails.


def _rounded_up(size: float) -> int:
    return math.ceil(size * (1 - 1e-14))  # 3600.0000000000005 is 3600.
