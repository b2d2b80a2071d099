"""`plainfit drift`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from plainfit.cli import options
from plainfit.cli.findings import Shown, deliver
from plainfit.cli.options import PATH, TABLE_HELP, ReadOptions, split_names
from plainfit.cli.terminal import reporting_bad_input, say, shows_progress

if TYPE_CHECKING:
    from plainfit.workflow.drift.result import DriftResult

DRIFTED = 1
_MOST_LINES = 40


@click.command(no_args_is_help=True)
@click.argument("reference", type=PATH, help=TABLE_HELP)
@click.argument("current", type=PATH, required=False, help="The table to compare with it.")
@options.column_option("--by", help="Cut one table into periods by these dates or labels.")
@click.option(
    "--period",
    type=click.Choice(["hour", "day", "week", "month", "quarter", "year"]),
    help="For dates. By default months, unless very few or many.",
)
@click.option(
    "--baseline", metavar="LABEL", help="The period to compare with; by default the first."
)
@click.option(
    "--fail-above",
    type=options.number,
    metavar="PSI",
    help="Exit with status 1 if a column passes this, or has disappeared.",
)
@options.report_option
@options.columns_option("--features", "Compare exactly these.")
@options.drop_option
@options.categorical_option
@options.json_option
@options.reading_options
def drift(
    reference: Path,
    current: Path | None,
    by: str | None,
    period: str | None,
    baseline: str | None,
    fail_above: float | None,
    report: Path | None,
    features: tuple[str, ...],
    drop: tuple[str, ...],
    categorical: tuple[str, ...],
    json: bool,
    reading: ReadOptions,
) -> None:
    """Measure how far each column has moved: between two tables, or over time."""
    from plainfit._data.parameters import check_number
    from plainfit.tables.raw import listed
    from plainfit.tables.sources import open_table
    from plainfit.workflow.drift.measure import check_comparison, drift_of
    from plainfit.workflow.output import check_outputs, report_output

    with reporting_bad_input():
        check_comparison(current, by, period, baseline)
        check_number("fail_above", fail_above or 0, at_least=0)
        check_outputs([report_output(report)], reference, current)
        tables = [open_table(path, reading) for path in (reference, current) if path]
        names = {name for table in tables for name in table.cells.columns}
        for table in tables:
            table.options = replace(reading, categorical=split_names(categorical, names))
        chosen, dropped = split_names(features, names), split_names(drop, names)
        result = drift_of(tables, by, period, baseline, chosen, dropped, shows_progress())

    failed = [] if fail_above is None else result.above(fail_above)
    deliver(result, [_table(result)], report, json, failed=failed)
    if failed:
        cause = f"above a PSI of {fail_above:g}{', or gone' * bool(result.gone)}"
        say(f"failed: {listed(failed)}: {cause}. To excuse a column, --drop it.", sys.stderr)
        sys.exit(DRIFTED)


def _table(result: "DriftResult") -> Shown:
    rows = [["column", "PSI", "verdict", *["worst in"] * bool(result.by), "change"]]
    for column in result.columns[:_MOST_LINES]:
        verdict = column.verdict + " (chance)" * column.is_chance
        when = [column.worst] * bool(result.by)
        change = column.change * (column.verdict != "stable")
        rows.append([column.name, f"{column.psi:.3f}", verdict, *when, change])
    if n_more := len(result.columns[_MOST_LINES:]):
        rows.append([f"{n_more:,} more in --json", *[""] * (len(rows[0]) - 1)])
    return rows, (0, 2, 3, 4)
