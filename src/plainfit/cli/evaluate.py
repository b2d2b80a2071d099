"""`plainfit evaluate`."""

from typing import Annotated

from plainfit.cli.options import Json, ReadOptions, Table, column_option, reads_tables
from plainfit.cli.predict import Model
from plainfit.cli.startup import import_sklearn
from plainfit.cli.terminal import (
    Report,
    reporting_bad_input,
    say,
    say_json,
    say_notes,
    shows_progress,
)


@reads_tables
def evaluate(
    model: Model,
    table: Table,
    report: Report = None,
    target: Annotated[str | None, column_option("The true values, if named otherwise.")] = None,
    weight: Annotated[str | None, column_option("How much each row counts.")] = None,
    time: Annotated[str | None, column_option("Each row's time, for the intervals.")] = None,
    group: Annotated[str | None, column_option("Each row's group, for the intervals.")] = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score a saved model on a table that holds the true values."""
    import_sklearn()
    from plainfit.cli.scores import say_evaluation
    from plainfit.workflow.evaluate import run_evaluation
    from plainfit.workflow.output import check_outputs

    roles = {"target": target, "weight": weight, "time": time, "group": group}
    with reporting_bad_input():
        check_outputs({"--report": report}, model, table)
        result = run_evaluation(model, table, reading, roles, bool(report), shows_progress())
        if report:
            from plainfit.report import write_report

            write_report(result, report)

    say_notes(note.message for note in result.warnings)
    if json:
        say_json(result.as_json() | {"report": report and str(report)})
        return
    say_evaluation(result)
    if report:
        say()
        say(f"Wrote the report to {report}")
