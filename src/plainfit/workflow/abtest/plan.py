"""`plan_abtest`."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from plainfit._data.parameters import check_integer, check_number
from plainfit.stats.planning import ab_sample_size
from plainfit.tables.raw import Note, counted, log_notes
from plainfit.workflow.call import Call
from plainfit.workflow.finding import Finding
from plainfit.workflow.wording import number, percent

_OTHER_EFFECTS = (0.5, 0.75, 1, 1.5, 2)
_FEW_EVENTS = 10
_DAYS_A_WEEK = 7


@dataclass(kw_only=True, repr=False)
class ABPlan(Finding):
    """The size of an A/B test.

    Attributes
    ----------
    kind : "rate" or "mean"
    control, treatment, total : int
        The users in the control arm, in each other arm, and in all.
    baseline, effect, lift : float
        The control's level, and the change to find: as a difference, and as a share of that level.
    alpha, power, arms
    days : int or None
    rule_of_thumb : int
        16σ²/δ² an arm, for comparison.
    by_effect : dict from smaller and larger effects to the total that each would need
    by_power : dict from other powers to the total that each would need
    """

    kind: str
    control: int
    treatment: int
    total: int
    baseline: float | None
    effect: float
    lift: float | None
    alpha: float
    power: float
    arms: int
    days: int | None
    rule_of_thumb: int
    by_effect: dict[float, int]
    by_power: dict[float, int]

    def as_json(self) -> dict[str, Any]:
        names = (
            "kind control treatment total baseline effect lift alpha power arms days rule_of_thumb"
        )
        return {name: getattr(self, name) for name in names.split()} | super().as_json()


def plan_abtest(
    *,
    baseline: float | None = None,
    effect: float | None = None,
    lift: float | None = None,
    std: float | None = None,
    arms: int = 2,
    ratio: float = 1.0,
    alpha: float = 0.05,
    power: float = 0.8,
    daily: float | None = None,
) -> ABPlan:
    """How many users a two-sided A/B test needs.

    Parameters
    ----------
    baseline : float
        The control's rate, from 0 to 1; or with `std`, its mean, which only `lift` needs.
    effect, lift : float
        Give one: the smallest change worth finding. 10% to 12% is effect=0.02, or lift=0.2.
    std : float, optional
        For a mean, the standard deviation of one user's outcome.
    arms : int, default=2
        The control included. Each other arm is tested against it at alpha / (arms − 1).
    ratio : float, default=1.0
        The size of each other arm over the control's.
    alpha, power : float, default=0.05 and 0.8
    daily : float, optional
        How many new users enter the test each day.

    Returns
    -------
    ABPlan

    Examples
    --------
    >>> plan_abtest(baseline=0.10, lift=0.2).control
    3841
    """
    plan = size_test(baseline, effect, lift, std, arms, ratio, alpha, power, daily)
    log_notes(plan.warnings)
    return plan


def size_test(
    baseline: float | None,
    effect: float | None,
    lift: float | None,
    std: float | None,
    arms: int,
    ratio: float,
    alpha: float,
    power: float,
    daily: float | None,
) -> ABPlan:
    call = Call.of(plan_abtest, **locals())
    others = check_integer("arms", arms, at_least=2) - 1
    level = check_number("alpha", alpha, above=0, below=0.5) / others
    effect = _difference(baseline, effect, lift, std)
    spread: Any = {"baseline": baseline} if std is None else {"std": std}

    def size(effect: float, power: float) -> Any:
        return ab_sample_size(effect=effect, alpha=level, power=power, ratio=ratio, **spread)

    def total(effect: float, power: float) -> int:
        found = size(effect, power)
        return int(found.control + others * found.treatment)

    needed, users = size(effect, power), total(effect, power)
    effects = [effect * factor for factor in _OTHER_EFFECTS]
    powers = sorted({power, *np.linspace(0.2, 0.98, 27).round(2).tolist()})
    plan = ABPlan(
        kind="rate" if std is None else "mean",
        control=needed.control,
        treatment=needed.treatment,
        total=users,
        baseline=baseline,
        effect=effect,
        lift=effect / abs(baseline) if baseline else None,
        alpha=alpha,
        power=power,
        arms=arms,
        days=None if daily is None else math.ceil(users / check_number("daily", daily, above=0)),
        rule_of_thumb=needed.rule_of_thumb,
        by_effect={
            each: total(each, power)
            for each in effects
            if std is not None or 0 <= (baseline or 0) + each <= 1
        },
        by_power={each: total(effect, each) for each in powers if each > level},
        summary=[],
        warnings=[],
        accounts=[],
        call=call,
    )
    plan.summary, plan.warnings = _summarise(plan), _warnings(plan)
    return plan


def _difference(
    baseline: float | None, effect: float | None, lift: float | None, std: float | None
) -> float:
    if (effect is None) == (lift is None):
        raise ValueError(
            "Give the smallest change worth finding as either --effect, a difference, or --lift, a "
            "share of the baseline. From 10% to 12% is --effect 0.02, or --lift 0.2."
        )
    if baseline is None and (std is None or lift is not None):
        raise ValueError(
            "Give --baseline: the control's rate, such as 0.1, or with --std its mean."
        )
    if baseline is not None:
        check_number("baseline", baseline)
        if std is None and not 0 < baseline < 1:
            raise ValueError(
                f"A rate lies between 0 and 1, but --baseline is {baseline:g}. Write 10% as 0.1; "
                "or if this is a mean, add --std."
            )
    if effect is None:
        return check_number("lift", lift) * abs(baseline or 0)
    if std is None and abs(check_number("effect", effect)) >= 1:
        raise ValueError(f"--effect is {effect:g}. Write {effect:g} points as {effect / 100:g}.")
    return effect


def other_sizes(plan: ABPlan) -> list[list[str]]:
    """A heading, and a row for each smaller or larger change."""
    return [
        ["to find a change", "users in all"],
        *([_change(plan, effect), f"{total:,}"] for effect, total in plan.by_effect.items()),
    ]


def _change(plan: ABPlan, effect: float) -> str:
    if plan.baseline is None:
        return f"of {number(effect, signed=True)} in the mean"
    spell = percent if plan.kind == "rate" else number
    lift = f" (a lift of {percent(effect / abs(plan.baseline), signed=True)})" if plan.lift else ""
    return f"from {spell(plan.baseline, 4)} to {spell(plan.baseline + effect, 4)}{lift}"


def _summarise(plan: ABPlan) -> list[str]:
    if plan.control == plan.treatment:
        need = f"{plan.control:,} users in each of {plan.arms} arms"
    else:
        other = "the other" if plan.arms == 2 else "each other arm"
        need = f"{plan.control:,} users in the control arm and {plan.treatment:,} in {other}"
    time = "" if plan.days is None else f" That takes {counted(plan.days, 'day')}."
    shared = f", shared among the {plan.arms - 1} comparisons (Bonferroni)" * (plan.arms > 2)
    return [
        f"You need {need}, {plan.total:,} in all.{time}",
        f"The chance of finding a change {_change(plan, plan.effect)} is then "
        f"{percent(plan.power)}. "
        f"If nothing changes, the chance of a false finding is {percent(plan.alpha)}{shared}.",
        "Read the result once, at this size: stopping when it first looks good makes false "
        "findings far likelier.",
    ]


def _warnings(plan: ABPlan) -> list[Note]:
    notes = []
    rate = plan.baseline or 0
    if plan.kind == "rate" and min(rate, 1 - rate) * plan.control < _FEW_EVENTS:
        message = (
            f"The control arm would have under {_FEW_EVENTS} successes or failures, so this size "
            "is rough. Take more users if you can."
        )
        notes.append(Note("few_events", [], message))
    if plan.days is not None and plan.days < _DAYS_A_WEEK:
        notes.append(Note("short", [], "Run for a whole week all the same: weekdays differ."))
    return notes
