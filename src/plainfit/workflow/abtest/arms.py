"""The arms of an A/B test, from its table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import polars as pl

from plainfit._data.parameters import check_number
from plainfit._runtime.arrays import Floats
from plainfit.tables.inference import read_columns
from plainfit.tables.raw import RawTable, counted, listed, quoted
from plainfit.tables.spelling import find_columns, find_label
from plainfit.workflow.abtest.outcomes import as_outcomes, check_counts, find_trials
from plainfit.workflow.abtest.units import find_unit, one_row_a_unit, read_units

MOST_ARMS = 100
_SAYS_CONTROL = re.compile(r"(group)?(control|ctrl|baseline|holdout|placebo|original)(group)?")
_USUALLY_CONTROL = re.compile(r"(group|variant|arm)?(a|0)|false")

type Split = Mapping[Any, float] | Sequence[float] | None


@dataclass(frozen=True)
class Design:
    """What the caller says of the test and its table, as `read_abtest` explains."""

    arm: str
    outcome: str
    control: Any
    success: Any
    trials: str | None
    unit: str | None
    per_unit: str
    split: Split
    alpha: float


class Sample(NamedTuple):
    """An arm: the users assigned to it, those with an outcome, and their outcomes or successes."""

    name: str
    assigned: int
    users: int
    outcomes: Floats | int


class Experiment(NamedTuple):
    """The control's sample comes first. `is_rate` tells that the outcomes are shares."""

    samples: list[Sample]
    outcome: str
    unit: str | None
    is_rate: bool


def find_arms(table: RawTable, design: Design) -> Experiment:
    trials, unit, success, per_unit = design.trials, design.unit, design.success, design.per_unit
    if trials is not None and (unit is not None or success is not None):
        raise ValueError("--trials is for rows of totals, which take no --unit or --success.")
    wanted = [str(name) for name in (design.arm, design.outcome, trials, unit) if name is not None]
    arm, outcome, *other = names = [find_columns(table, [name], "to read")[0] for name in wanted]
    if len(set(names)) < len(names):
        raise table.error(f"{listed(names)} name one column twice. Give each option its own.")
    table.options = replace(table.options, categorical=[arm])
    frame = read_columns(table, names if trials else [arm, outcome])[0]
    _check_arms(table, frame[arm])
    users = frame[other[0]] if trials else None
    if not other and success is None:
        users = find_trials(table, frame[outcome], names)
    if users is not None:
        samples, is_rate = _from_totals(table, frame[arm], frame[outcome], users), True
    else:
        rows = pl.DataFrame(
            {"arm": frame[arm], "outcome": as_outcomes(table, frame[outcome], success)}
        )
        is_rate = bool(rows["outcome"].is_in([0.0, 1.0]).all()) and per_unit != "sum"
        if unit := other[0] if other else find_unit(table, frame[arm], names):
            rows = rows.with_columns(unit=read_units(table, unit)).drop_nulls("arm")
            rows = one_row_a_unit(table, rows, unit, per_unit)
        elif per_unit != "mean":
            raise ValueError("--per-unit needs --unit, the column that names each user.")
        samples = _from_users(rows.drop_nulls("arm"))
    _check_sizes(table, samples, frame[arm])
    first = _find_control(table, [sample.name for sample in samples], design.control)
    samples.sort(key=lambda sample: (sample.name != first, sample.name))
    return Experiment(samples, outcome, unit, is_rate)


def _check_arms(table: RawTable, arms: pl.Series) -> None:
    names = arms.drop_nulls().unique(maintain_order=True)
    if not 2 <= len(names) <= MOST_ARMS:
        found = (
            f"column {quoted(arms.name)} has {counted(len(names), 'value')} ({listed(names, 3)})"
        )
        raise table.error(f"{found}, but a test has 2 to {MOST_ARMS} arms. Check --arm.")
    if arms.has_nulls():
        message = f"Left out {counted(arms.null_count(), 'row')} with no {quoted(arms.name)}."
        table.note("missing_arm", message, arms.name)


def _from_totals(
    table: RawTable, arms: pl.Series, successes: pl.Series, trials: pl.Series
) -> list[Sample]:
    check_counts(table, successes, trials)
    rows = pl.DataFrame({"arm": arms, "successes": successes, "trials": trials}).drop_nulls()
    totals = rows.group_by("arm").agg(pl.all().cast(pl.Int64).sum())
    return [Sample(name, users, users, count) for name, count, users in totals.iter_rows()]


def _from_users(rows: pl.DataFrame) -> list[Sample]:
    samples = []
    for (name,), part in rows.group_by("arm"):
        outcomes = part["outcome"].drop_nulls().to_numpy()
        samples.append(Sample(name, len(part), len(outcomes), outcomes))
    return samples


def _check_sizes(table: RawTable, samples: list[Sample], arms: pl.Series) -> None:
    users = {sample.name: sample.users for sample in samples}
    for name in arms.drop_nulls().unique().sort():
        if users.get(name, 0) < 2:
            raise table.error(
                f"arm {quoted(name)} has under 2 users with an outcome and no other arm. Correct "
                "the label, or check --unit; if rows hold totals, pass --trials."
            )


def _find_control(table: RawTable, names: list[str], control: Any) -> str:
    """A guess would flip the sign of every result, so only a telling name is taken unasked."""
    names = sorted(names)
    if control is not None:
        return find_label(control, names, "--control")
    for pattern in (_SAYS_CONTROL, _USUALLY_CONTROL):
        found = [name for name in names if pattern.fullmatch(re.sub(r"[\W_]", "", name.lower()))]
        if len(found) == 1:
            if pattern is _USUALLY_CONTROL:
                message = f"Took {quoted(found[0])} as the control. If it is not, pass --control."
                table.note("control", message)
            return found[0]
    raise table.error(f"which arm is the control: {listed(names, 12)}? Name it with --control.")


def planned_shares(split: Split, names: list[str]) -> list[float]:
    """The share of the users that each arm was to get."""
    if split is None:
        weights: list[Any] = [1] * len(names)
    elif isinstance(split, Mapping):
        by_name = {find_label(name, names, "An arm in --split"): w for name, w in split.items()}
        weights = [by_name[name] for name in names if name in by_name]
    else:
        weights = list(split)
    if len(weights) != len(names):
        raise ValueError(f"--split needs a share for each arm, in this order: {listed(names, 12)}.")
    weights = [check_number("split", weight, above=0) for weight in weights]
    return [weight / sum(weights) for weight in weights]
