"""`read_abtest`."""

from typing import Any

import numpy as np

from plainfit._data.parameters import check_choice, check_number
from plainfit.stats.experiments import ab_test
from plainfit.stats.lift import lift_interval, rate_lift_interval
from plainfit.stats.multiple_tests import bonferroni
from plainfit.tables.account import how_read
from plainfit.tables.raw import RawTable, ReadOptions, log_notes
from plainfit.tables.sources import open_table
from plainfit.workflow.abtest.arms import Design, Sample, Split, find_arms, planned_shares
from plainfit.workflow.abtest.checks import check_outcomes, check_sample_ratio
from plainfit.workflow.abtest.result import ABReading, Arm, Effect, summarise
from plainfit.workflow.abtest.units import PER_UNIT
from plainfit.workflow.call import Call
from plainfit.workflow.finding import table_arguments


def read_abtest(
    table: Any,
    *,
    arm: str,
    outcome: str,
    control: Any = None,
    success: Any = None,
    trials: str | None = None,
    unit: str | None = None,
    per_unit: str = "mean",
    split: Split = None,
    alpha: float = 0.05,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> ABReading:
    """Compare each arm of an A/B test with the control, and check that the test was sound.

    Parameters
    ----------
    table : a path, a pandas, Polars or Arrow frame, or a dict of columns
    arm, outcome : str
        The column that names each row's arm, and the one with a number or a yes or no.
    control : optional
        The control arm. It may be left out if one arm has a name such as "control" or "A".
    success : optional
        The outcome that counts, if its labels are not a plain yes and no.
    trials : str, optional
        For rows of totals: the column with the number of users. `outcome` then counts successes.
        One such as "visitors" is found.
    unit : str, optional
        The column that names each user, if users have several rows. One such as "user_id" is found.
    per_unit : "mean", "sum" or "max", default="mean"
        How a user's rows become one outcome. Of yes and no, "max" is whether any is yes.
    split : dict or list, optional
        The planned sizes, if unequal: by arm, or the control's first and then in sorted order.
    alpha : float, default=0.05
        The chance of any false finding, over all the arms.
    encoding, sheet, decimal, date_order
        As for `read_table`.

    Returns
    -------
    ABReading

    Examples
    --------
    >>> totals = {"page": ["control", "new"], "bought": [400, 480], "users": [4000, 4000]}
    >>> result = read_abtest(totals, arm="page", outcome="bought", trials="users")
    >>> result.effects[0].significant, round(result.effects[0].lift, 2)
    (True, 0.2)
    """
    raw = open_table(table, ReadOptions(encoding, decimal, date_order, sheet=sheet))
    design = Design(arm, outcome, control, success, trials, unit, per_unit, split, alpha)
    result = judge(raw, design)
    log_notes(result.warnings)
    return result


def judge(table: RawTable, design: Design) -> ABReading:
    call = Call.of(read_abtest, **(table_arguments(table=table) | vars(design)))
    check_choice("per_unit", design.per_unit, PER_UNIT)
    alpha = check_number("alpha", design.alpha, above=0, below=0.5)
    experiment = find_arms(table, design)
    samples = experiment.samples
    shares = planned_shares(design.split, [sample.name for sample in samples])
    are_counts = all(
        isinstance(each.outcomes, int) or np.isin(each.outcomes, (0, 1)).all() for each in samples
    )
    ratio_p = check_sample_ratio(table, samples, shares, design.split is not None)
    check_outcomes(table, experiment, are_counts)
    total = sum(sample.assigned for sample in samples)
    reading = ABReading(
        outcome=experiment.outcome,
        kind="rate" if experiment.is_rate else "mean",
        arms=[
            Arm(
                each.name,
                each.users,
                float(np.sum(each.outcomes)) / each.users,
                each.assigned / total,
                share,
            )
            for each, share in zip(samples, shares, strict=True)
        ],
        effects=_effects(samples, alpha, are_counts),
        test="z" if are_counts else "Welch",
        unit=experiment.unit,
        per_unit=design.per_unit if experiment.unit else None,
        alpha=alpha,
        sample_ratio_p=ratio_p,
        summary=[],
        warnings=sorted(table.notes, key=lambda note: note.kind != "sample_ratio"),
        accounts=[how_read(table)],
        call=call,
    )
    reading.summary = summarise(reading)
    return reading


def _effects(samples: list[Sample], alpha: float, are_counts: bool) -> list[Effect]:
    control, *others = samples
    tests = [_test(control, other, alpha / len(others), are_counts) for other in others]
    adjusted = bonferroni([test.p_value for test, _ in tests], alpha).adjusted.tolist()
    return [
        Effect(other.name, t.difference, t.interval, t.lift, lifts, t.p_value, p, t.significant)
        for other, (t, lifts), p in zip(others, tests, adjusted, strict=True)
    ]


def _test(control: Sample, other: Sample, level: float, are_counts: bool) -> tuple[Any, Any]:
    """The test of the difference, and the interval of the lift."""
    before, after = np.asarray(control.outcomes), np.asarray(other.outcomes)
    if are_counts or np.isin(np.append(before, after), (0, 1)).all():
        successes, users = (int(before.sum()), int(after.sum())), (control.users, other.users)
        test = ab_test(*successes, trials=users, alpha=level)
        return test, rate_lift_interval(successes, users, level)
    test = ab_test(before, after, alpha=level)
    return test, lift_interval(before, after, test)
