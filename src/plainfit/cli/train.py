"""`plainfit train`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from plainfit.cli import options
from plainfit.cli.options import PATH, Decorator, ReadOptions, column_option, split_names
from plainfit.cli.terminal import reporting_bad_input, say, say_json, say_notes, shows_progress
from plainfit.workflow.choices import CRITERIA, MODELS, TASKS


def _cost_option(flag: str, mistake: str) -> Decorator:
    help = f"The cost of a {mistake}; tunes the threshold."
    return click.option(flag, type=options.number, metavar="COST", help=help)


@click.command(no_args_is_help=True)
@options.table_argument
@column_option("--target", required=True, help="The column to predict.")
@options.file_option("--out", "Save the model here, as in m.plainfit.")
@options.report_option
@click.option(
    "--model", type=click.Choice(MODELS), help="Only this family; by default, compare all."
)
@click.option(
    "--task",
    type=click.Choice(TASKS),
    help="By default, inferred from the target.",
)
@options.columns_option("--features", "Learn from exactly these.")
@options.drop_option
@options.categorical_option
@options.columns_option("--text", "Learn from the words of these, however short their cells.")
@options.weight_option
@click.option("--test", type=PATH, metavar="TABLE", help="Score on this table; hold no rows out.")
@column_option("--time", help="Judge models on later rows than their own.")
@column_option("--group", help="Judge models on other groups than their own.")
@click.option(
    "--metric", type=click.Choice(CRITERIA), help="Compare by this, in place of log loss or RMSE."
)
@click.option("--positive", metavar="CLASS", help="Which of two classes counts as yes.")
@_cost_option("--cost-fp", "false positive")
@_cost_option("--cost-fn", "false negative")
@click.option("--log-target", is_flag=True, help="Learn the target's logarithm.")
@options.seed_option
@options.scheduler_option
@options.json_option
@options.reading_options
def train(
    table: Path,
    out: Path | None,
    report: Path | None,
    test: Path | None,
    features: Sequence[str],
    drop: Sequence[str],
    categorical: Sequence[str],
    text: Sequence[str],
    json: bool,
    reading: ReadOptions,
    **settings: Any,
) -> None:
    """Compare models, score the best on held-out rows, then fit it to all rows and save it."""
    from plainfit.cli.scores import say_training
    from plainfit.store import save
    from plainfit.tables.sources import open_table
    from plainfit.workflow.folder import opened_for_training
    from plainfit.workflow.output import Output, check_outputs, report_output
    from plainfit.workflow.train import call_to_train
    from plainfit.workflow.training.request import Request
    from plainfit.workflow.training.run import run_training
    from plainfit.workflow.warmup import compiling_beside_training

    with reporting_bad_input(), ExitStack() as stack:
        check_outputs([Output("--out", out, ".plainfit"), report_output(report)], table, test)
        request = Request(**settings, features=features, explain=bool(report))
        stack.enter_context(compiling_beside_training(request.model))
        raw, whole = stack.enter_context(opened_for_training(table, reading, request))
        # Only the header can tell a list of names from one name with a comma in it.
        features, drop, categorical, text = (
            split_names(names, raw.cells.columns) for names in (features, drop, categorical, text)
        )
        request = replace(request, features=features, drop=drop)
        raw.options = replace(raw.options, categorical=categorical, text=text)
        call = call_to_train(
            table, test, request, replace(reading, categorical=categorical, text=text)
        )
        test_table = None if test is None else open_table(test, reading)
        result, fitted = run_training(
            raw, whole, test_table, request, call, shows_progress(), refit=bool(out)
        )
        if out:
            save(fitted, out)
        if report:
            from plainfit.report import write_report

            write_report(result, report)

    say_notes(note.message for note in result.warnings)
    if json:
        say_json(result.as_json() | {"out": out and str(out), "report": report and str(report)})
        return
    say_training(result)
    say()
    rows = f"all rows{' of the training table' * bool(test)}"
    say(f"Fitted to {rows} and saved to {out}" if out else "Not saved: pass --out FILE for that.")
    if report:
        say(f"Wrote the report to {report}")
