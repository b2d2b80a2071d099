"""`plainfit abtest plan` and `plainfit abtest read`."""

from pathlib import Path
from typing import Any

import click

from plainfit.cli import options
from plainfit.cli.findings import deliver
from plainfit.cli.group import Group
from plainfit.cli.options import Decorator, ReadOptions, amount, column_option
from plainfit.cli.terminal import reporting_bad_input
from plainfit.workflow.wording import p_value


@click.group(cls=Group)
def abtest() -> None:
    """Size an A/B test, or read its result."""


def _effect(text: str) -> str:
    """Kept as text, since a percentage suits a rate but not a mean."""
    amount(text)
    return text


def _lift(text: str) -> float:
    if abs(lift := amount(text)) > 1 and not text.endswith("%"):
        raise click.BadParameter(f"write {lift:g}% or {100 * lift:g}%, whichever you mean.")
    return lift


def _amount_option(flag: str, help: str, default: float | None = None) -> Decorator:
    return click.option(flag, type=amount, default=default, metavar="X", help=help)


_alpha_option = _amount_option("--alpha", "The chance of any false finding.", 0.05)


@abtest.command(no_args_is_help=True)
@_amount_option("--baseline", "The control's rate, such as 0.1 or 10%; or its mean.")
@click.option(
    "--effect",
    type=_effect,
    metavar="X",
    help="The change to find, as a difference: 0.02 for 10% to 12%.",
)
@click.option(
    "--lift", type=_lift, metavar="X", help="Or as a share of the baseline: 20% for 10% to 12%."
)
@_amount_option("--std", "For a mean: the standard deviation of a user's outcome.")
@options.count_option("--arms", default=2, help="The control included.")
@_amount_option("--ratio", "Each other arm's size over the control's.", 1.0)
@_alpha_option
@_amount_option("--power", "The chance of finding the change.", 0.8)
@click.option(
    "--daily", type=options.number, metavar="N", help="New users a day, to give the test's length."
)
@options.report_option
@options.json_option
def plan(
    effect: str | None, std: float | None, report: Path | None, json: bool, **settings: Any
) -> None:
    """Say how many users a test needs."""
    from plainfit.workflow.abtest.plan import other_sizes, size_test
    from plainfit.workflow.output import check_outputs, report_output

    with reporting_bad_input():
        check_outputs([report_output(report)])
        if effect and effect.endswith("%") and std is not None:
            raise ValueError(f"--effect is in the mean's own units. For {effect}, use --lift.")
        difference = None if effect is None else amount(effect)
        planned = size_test(effect=difference, std=std, **settings)
    deliver(planned, [(other_sizes(planned), (0,))], report, json)


@abtest.command(no_args_is_help=True)
@options.table_argument
@column_option("--arm", "--group", required=True, help="Names each row's arm.")
@column_option("--outcome", "--target", required=True, help="A number, or yes or no.")
@click.option("--control", metavar="ARM", help="The control, unless its name says so.")
@click.option("--success", metavar="LABEL", help="The outcome that counts, if not a yes.")
@column_option("--trials", help="For rows of totals: the number of users.")
@column_option("--unit", help="Names each user, if users repeat.")
@click.option(
    "--per-unit",
    type=click.Choice(["mean", "sum", "max"]),
    default="mean",
    help="How a user's rows become one outcome.",
)
@click.option(
    "--split", metavar="SHARES", help="Planned sizes, if unequal: 90,10 or old=90,new=10."
)
@_alpha_option
@options.report_option
@options.json_option
@options.reading_options
def read(
    table: Path,
    split: str | None,
    report: Path | None,
    json: bool,
    reading: ReadOptions,
    **settings: Any,
) -> None:
    """Compare each arm with the control, and check that the test was sound."""
    from plainfit.tables.sources import open_table
    from plainfit.workflow.abtest.arms import Design
    from plainfit.workflow.abtest.read import judge
    from plainfit.workflow.abtest.result import spell_lift
    from plainfit.workflow.output import check_outputs, report_output

    with reporting_bad_input():
        shares = None if split is None else _shares(split)
        check_outputs([report_output(report)], table)
        result = judge(open_table(table, reading), Design(split=shares, **settings))

    rows = [
        ["arm", "users", result.kind, "difference", f"{result.confidence} interval", "lift", "p"]
    ]
    rows += [[each.name, f"{each.users:,}", result.spell(each.value)] for each in result.arms]
    rows[1] += ["control", "", "", ""]
    for row, effect in zip(rows[2:], result.effects, strict=True):
        row += [result.spell_change(effect.difference), result.spell_change(*effect.interval)]
        row += [spell_lift(effect.lift), p_value(effect.adjusted_p_value)]
    deliver(result, [(rows, (0,))], report, json)


def _shares(text: str) -> dict[str, float] | list[float]:
    parts = text.split(",") if "=" in text else text.replace("/", ",").replace(":", ",").split(",")
    pairs = [part.rpartition("=") for part in parts]
    try:
        shares = [float(share.strip().removesuffix("%")) for _, _, share in pairs]
    except ValueError:
        raise ValueError(f"--split is {text!r}. Write it as 90,10 or as old=90,new=10.") from None
    return dict(zip((name for name, *_ in pairs), shares, strict=True)) if "=" in text else shares
