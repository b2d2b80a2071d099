"""`plainfit abtest plan` and `plainfit abtest read`."""

from decimal import Decimal
from typing import Annotated, Any, Literal

import typer

from plainfit.cli.findings import deliver
from plainfit.cli.options import Json, ReadOptions, Table, column_option, reads_tables
from plainfit.cli.startup import import_sklearn
from plainfit.cli.terminal import Report, reporting_bad_input
from plainfit.workflow.wording import p_value

abtest = typer.Typer(no_args_is_help=True, help="Size an A/B test, or read its result.")


def _amount(text: str) -> float:
    """A number, or a percentage."""
    try:
        return float(Decimal(text[:-1]) / 100) if str(text).endswith("%") else float(text)
    except (ArithmeticError, ValueError):
        raise typer.BadParameter(f"{text!r} is not a number such as 0.1 or 10%.") from None


def _lift(text: str) -> float:
    if abs(lift := _amount(text)) > 1 and not text.endswith("%"):
        raise typer.BadParameter(f"write {lift:g}% or {100 * lift:g}%, whichever you mean.")
    return lift


def _amount_option(help: str, parser: Any = _amount) -> Any:
    return typer.Option(parser=parser, metavar="X", help=help)


Alpha = Annotated[float, _amount_option("The chance of any false finding.")]


@abtest.command(no_args_is_help=True)
def plan(
    baseline: Annotated[
        float | None, _amount_option("The control's rate, such as 0.1 or 10%; or its mean.")
    ] = None,
    effect: Annotated[
        str | None, _amount_option("The change to find, as a difference: 0.02 for 10% to 12%.", str)
    ] = None,
    lift: Annotated[
        float | None, _amount_option("Or as a share of the baseline: 20% for 10% to 12%.", _lift)
    ] = None,
    std: Annotated[
        float | None, _amount_option("For a mean: the standard deviation of a user's outcome.")
    ] = None,
    arms: Annotated[int, typer.Option(min=2, metavar="N", help="The control included.")] = 2,
    ratio: Annotated[float, _amount_option("Each other arm's size over the control's.")] = 1.0,
    alpha: Alpha = 0.05,
    power: Annotated[float, _amount_option("The chance of finding the change.")] = 0.8,
    daily: Annotated[
        float | None, typer.Option(metavar="N", help="New users a day, to give the test's length.")
    ] = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Say how many users a test needs."""
    import_sklearn()
    from plainfit.workflow.abtest.plan import other_sizes, size_test
    from plainfit.workflow.output import check_outputs

    with reporting_bad_input():
        check_outputs({"--report": report})
        if effect and effect.endswith("%") and std is not None:
            raise ValueError(f"--effect is in the mean's own units. For {effect}, use --lift.")
        difference = None if effect is None else _amount(effect)
        planned = size_test(baseline, difference, lift, std, arms, ratio, alpha, power, daily)
    deliver(planned, [(other_sizes(planned), (0,))], report, json)


@abtest.command(no_args_is_help=True)
@reads_tables
def read(
    table: Table,
    arm: Annotated[
        str, typer.Option("--arm", "--group", metavar="COL", help="Names each row's arm.")
    ],
    outcome: Annotated[
        str, typer.Option("--outcome", "--target", metavar="COL", help="A number, or yes or no.")
    ],
    control: Annotated[
        str | None, typer.Option(metavar="ARM", help="The control, unless its name says so.")
    ] = None,
    success: Annotated[
        str | None, typer.Option(metavar="LABEL", help="The outcome that counts, if not a yes.")
    ] = None,
    trials: Annotated[str | None, column_option("For rows of totals: the number of users.")] = None,
    unit: Annotated[str | None, column_option("Names each user, if users repeat.")] = None,
    per_unit: Annotated[
        Literal["mean", "sum", "max"], typer.Option(help="How a user's rows become one outcome.")
    ] = "mean",
    split: Annotated[
        str | None,
        typer.Option(metavar="SHARES", help="Planned sizes, if unequal: 90,10 or old=90,new=10."),
    ] = None,
    alpha: Alpha = 0.05,
    report: Report = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Compare each arm with the control, and check that the test was sound."""
    import_sklearn()
    from plainfit.tables.sources import open_table
    from plainfit.workflow.abtest.arms import Design
    from plainfit.workflow.abtest.read import judge
    from plainfit.workflow.abtest.result import spell_lift
    from plainfit.workflow.output import check_outputs

    with reporting_bad_input():
        shares = None if split is None else _shares(split)
        check_outputs({"--report": report}, table)
        design = Design(arm, outcome, control, success, trials, unit, per_unit, shares, alpha)
        result = judge(open_table(table, reading), design)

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
