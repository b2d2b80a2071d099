"""`plainfit evaluate`."""

from pathlib import Path

import click

from plainfit.cli import options
from plainfit.cli.options import ReadOptions, column_option
from plainfit.cli.terminal import reporting_bad_input, say, say_json, say_notes, shows_progress


@click.command(no_args_is_help=True)
@options.model_argument
@options.table_argument
@options.report_option
@column_option("--target", help="The true values, if named otherwise.")
@options.weight_option
@column_option("--time", help="Each row's time, for the intervals.")
@column_option("--group", help="Each row's group, for the intervals.")
@options.json_option
@options.reading_options
def evaluate(
    model: Path,
    table: Path,
    report: Path | None,
    json: bool,
    reading: ReadOptions,
    **roles: str | None,
) -> None:
    """Score a saved model on a table that holds the true values."""
    from plainfit.cli.scores import say_evaluation
    from plainfit.workflow.evaluate import run_evaluation
    from plainfit.workflow.output import check_outputs, report_output

    with reporting_bad_input():
        check_outputs([report_output(report)], model, table)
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
