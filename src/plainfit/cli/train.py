"""`plainfit train`."""

from contextlib import ExitStack
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from plainfit.cli.options import (
    Json,
    ReadOptions,
    Scheduler,
    Table,
    column_option,
    columns_option,
    reads_tables,
    split_names,
)
from plainfit.cli.startup import import_sklearn
from plainfit.cli.terminal import (
    Report,
    reporting_bad_input,
    say,
    say_json,
    say_notes,
    shows_progress,
)
from plainfit.workflow.choices import CRITERIA, MODELS

Family = StrEnum("Family", MODELS)  # type: ignore[misc]
Criterion = StrEnum("Criterion", CRITERIA)  # type: ignore[misc]


def _cost_option(mistake: str) -> Any:
    return typer.Option(metavar="COST", help=f"The cost of a {mistake}; tunes the threshold.")


@reads_tables
def train(
    table: Table,
    target: Annotated[str, column_option("The column to predict.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the model here, as in m.plainfit.")
    ] = None,
    report: Report = None,
    model: Annotated[
        Family | None, typer.Option(help="Only this family; by default, compare all.")
    ] = None,
    task: Annotated[
        Literal["classification", "regression"] | None,
        typer.Option(help="By default, inferred from the target."),
    ] = None,
    features: Annotated[list[str] | None, columns_option("Learn from exactly these.")] = None,
    drop: Annotated[list[str] | None, columns_option("Leave these out.")] = None,
    categorical: Annotated[list[str] | None, columns_option("Read these as categories.")] = None,
    weight: Annotated[str | None, column_option("How much each row counts.")] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Score on this table; hold no rows out.")
    ] = None,
    time: Annotated[str | None, column_option("Judge models on later rows than their own.")] = None,
    group: Annotated[
        str | None, column_option("Judge models on other groups than their own.")
    ] = None,
    metric: Annotated[
        Criterion | None, typer.Option(help="Compare by this, in place of log loss or RMSE.")
    ] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="CLASS", help="Which of two classes counts as yes.")
    ] = None,
    cost_fp: Annotated[float | None, _cost_option("false positive")] = None,
    cost_fn: Annotated[float | None, _cost_option("false negative")] = None,
    log_target: Annotated[
        bool, typer.Option("--log-target", help="Learn the target's logarithm.")
    ] = False,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Fixes every random choice.")
    ] = 0,
    scheduler: Scheduler = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Compare models, score the best on held-out rows, then fit it to all rows and save it."""
    import_sklearn()
    from plainfit.cli.scores import say_training
    from plainfit.store import save
    from plainfit.tables.sources import open_table
    from plainfit.workflow.folder import opened_for_training
    from plainfit.workflow.output import check_outputs
    from plainfit.workflow.train import call_to_train
    from plainfit.workflow.training.request import Request
    from plainfit.workflow.training.run import run_training
    from plainfit.workflow.warmup import compiling_beside_training

    with reporting_bad_input(), ExitStack() as stack:
        check_outputs({"--out": out, "--report": report}, table, test)
        request = Request(
            target=target,
            model=model and model.value,
            task=task,
            features=features or (),
            weight=weight,
            time=time,
            group=group,
            metric=metric and metric.value,
            positive=positive,
            cost_fp=cost_fp,
            cost_fn=cost_fn,
            log_target=log_target,
            seed=seed,
            explain=bool(report),
            scheduler=scheduler,
        )
        stack.enter_context(compiling_beside_training(request.model))
        raw, whole = stack.enter_context(opened_for_training(table, reading, request))
        # Only the header can tell a list of names from one name with a comma in it.
        features, drop, categorical = (
            split_names(names, raw.cells.columns) for names in (features, drop, categorical)
        )
        request = replace(request, features=features, drop=drop)
        raw.options = replace(raw.options, categorical=categorical)
        call = call_to_train(table, test, request, replace(reading, categorical=categorical))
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
