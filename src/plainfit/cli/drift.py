"""`plainfit drift`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from plainfit.cli.findings import Shown, deliver
from plainfit.cli.options import (
    TABLE_HELP,
    Json,
    ReadOptions,
    column_option,
    columns_option,
    reads_tables,
    split_names,
)
from plainfit.cli.startup import import_sklearn
from plainfit.cli.terminal import Report, reporting_bad_input, say, shows_progress

if TYPE_CHECKING:
    from plainfit.workflow.drift.result import DriftResult

DRIFTED = 1
_MOST_LINES = 40


@reads_tables
def drift(
    reference: Annotated[Path, typer.Argument(metavar="REFERENCE", help=TABLE_HELP)],
    current: Annotated[
        Path | None, typer.Argument(metavar="[CURRENT]", help="The table to compare with it.")
    ] = None,
    by: Annotated[
        str | None,
        column_option("Cut one table into periods by these dates or labels."),
    ] = None,
    period: Annotated[
        Literal["hour", "day", "week", "month", "quarter", "year"] | None,
        typer.Option(help="For dates. By default months, unless very few or many."),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="The period to compare with; by default the first."),
    ] = None,
    fail_above: Annotated[
        float | None,
        typer.Option(
            metavar="PSI", help="Exit with status 1 if a column passes this, or has disappeared."
        ),
    ] = None,
    report: Report = None,
    features: Annotated[list[str] | None, columns_option("Compare exactly these.")] = None,
    drop: Annotated[list[str] | None, columns_option("Leave these out.")] = None,
    categorical: Annotated[list[str] | None, columns_option("Read these as categories.")] = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Measure how far each column has moved: between two tables, or over time."""
    import_sklearn()
    from plainfit._data.parameters import check_number
    from plainfit.tables.raw import listed
    from plainfit.tables.sources import open_table
    from plainfit.workflow.drift.measure import check_comparison, drift_of
    from plainfit.workflow.output import check_outputs

    with reporting_bad_input():
        check_comparison(current, by, period, baseline)
        check_number("--fail-above", fail_above or 0, at_least=0)
        check_outputs({"--report": report}, reference, current)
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
        raise typer.Exit(DRIFTED)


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
