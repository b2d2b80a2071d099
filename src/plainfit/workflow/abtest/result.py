"""What `read_abtest` returns."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from plainfit.tables.raw import counted, listed, quoted
from plainfit.workflow.abtest.checks import MISMATCH_LEVEL
from plainfit.workflow.finding import Finding, records
from plainfit.workflow.wording import number, percent

_DESCRIBED = 4
_PER_UNIT = {"mean": "mean", "sum": "sum", "max": "highest value"}


class Arm(NamedTuple):
    """An arm's users with an outcome, their rate or mean, and its real and planned share of all."""

    name: str
    users: int
    value: float
    share: float
    planned_share: float


class Effect(NamedTuple):
    """An arm against the control: as a difference, and as a share of the control.

    The intervals and `adjusted_p_value` allow for the number of arms. The lift's interval is NaN if
    the control's value could be 0.
    """

    arm: str
    difference: float
    interval: tuple[float, float]
    lift: float
    lift_interval: tuple[float, float]
    p_value: float
    adjusted_p_value: float
    significant: bool


@dataclass(kw_only=True, repr=False)
class ABReading(Finding):
    """The result of an A/B test.

    Attributes
    ----------
    outcome : str
    kind : "rate" or "mean"
    arms : list of Arm
        The control first.
    effects : list of Effect
        One for each other arm.
    test : "z" or "Welch"
    unit, per_unit : str or None
        The column that names each user, and how a user's rows were combined.
    alpha : float
    sample_ratio_p, is_mismatched
        How likely arms of these sizes are under the plan, and whether that is under 0.001.
    """

    outcome: str
    kind: str
    arms: list[Arm]
    effects: list[Effect]
    test: str
    unit: str | None
    per_unit: str | None
    alpha: float
    sample_ratio_p: float

    @property
    def is_mismatched(self) -> bool:
        return self.sample_ratio_p < MISMATCH_LEVEL

    @property
    def confidence(self) -> str:
        return percent(1 - self.alpha)

    def spell(self, value: float) -> str:
        return f"{value:.{self._decimals}%}" if self.kind == "rate" else number(value)

    @property
    def _decimals(self) -> int:
        """For percentages: two, or more if the rates are under 1%."""
        highest = max(arm.value for arm in self.arms) or 1
        return max(2, -math.floor(math.log10(abs(highest))))

    def spell_change(self, *changes: float) -> str:
        """A difference, or the ends of an interval. Rates differ by percentage points."""
        if self.kind == "rate":
            return " to ".join(f"{100 * each:+z.{self._decimals}f}" for each in changes) + " points"
        return " to ".join(number(each, 3, signed=True) for each in changes)

    def as_json(self) -> dict[str, Any]:
        names = "outcome", "kind", "test", "unit", "per_unit", "alpha"
        return (
            {name: getattr(self, name) for name in names}
            | {
                "control": self.arms[0].name,
                "arms": records(self.arms),
                "effects": records(self.effects),
                "sample_ratio": {"p_value": self.sample_ratio_p, "mismatch": self.is_mismatched},
            }
            | super().as_json()
        )


def spell_lift(*lifts: float) -> str:
    if any(map(math.isnan, lifts)):
        return percent(math.nan)
    return " to ".join(f"{each:+z,.1%}" for each in lifts)


def summarise(reading: ABReading) -> list[str]:
    pairs = list(zip(reading.arms[1:], reading.effects, strict=True))
    described = sorted(pairs, key=lambda pair: pair[1].p_value)[:_DESCRIBED]
    details = [_in_words(reading, arm, effect) for arm, effect in described]
    if not any(effect.significant for effect in reading.effects):
        details[-1] += " That is no proof of no effect: any change in the interval is plausible."
    return [_answer(reading), *details, _method(reading)]


def _answer(reading: ABReading) -> str:
    name, outcome = reading.arms[0].name, f"The {reading.kind} of {quoted(reading.outcome)}"
    control = "the control" + f", {quoted(name)}" * (name.lower() != "control")
    found = [effect for effect in reading.effects if effect.significant]
    by_side = {
        "higher": [each.arm for each in found if each.difference > 0],
        "lower": [each.arm for each in found if each.difference < 0],
    }
    sides = " and ".join(f"{side} in {listed(arms)}" for side, arms in by_side.items() if arms)
    if sides:
        answer = f"{outcome} is significantly {sides} than in {control}."
    else:
        answer = f"{outcome} does not differ significantly from that of {control}."
    return (
        "Do not act on this result until the arms' sizes are explained. " * reading.is_mismatched
        + answer
    )


def _in_words(reading: ABReading, arm: Arm, effect: Effect) -> str:
    lift = "" if math.isnan(effect.lift) else f", a lift of {spell_lift(effect.lift)}"
    return (
        f"{quoted(arm.name)} has {reading.spell(arm.value)} against "
        f"{reading.spell(reading.arms[0].value)}: {reading.spell_change(effect.difference)} "
        f"({reading.confidence} interval {reading.spell_change(*effect.interval)}){lift}."
    )


def _method(reading: ABReading) -> str:
    users = counted(sum(arm.users for arm in reading.arms), "user")
    test = "a z test of rates" if reading.test == "z" else "Welch's t test"
    text = f"This is {test} on {users}."
    if reading.unit and reading.per_unit:
        text += (
            f" Each {quoted(reading.unit)} counts once, by the {_PER_UNIT[reading.per_unit]} of "
            "its rows."
        )
    if len(reading.effects) > 1:
        text += (
            f" Intervals and verdicts allow for {len(reading.effects)} comparisons (Bonferroni)."
        )
    return text
