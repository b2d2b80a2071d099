"""`plainfit train`."""

import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from plainfit.cli.options import DateOrder, Decimal, Encoding, Json, columns_option, split_names
from plainfit.cli.startup import import_sklearn
from plainfit.cli.terminal import reporting_bad_input, say, say_json, say_notes, say_table
from plainfit.workflow.families import CLASSIFICATION, DEFAULT_FAMILY, FAMILIES

Family = StrEnum("Family", list(FAMILIES))  # type: ignore[misc]

_SCORE_LABELS = {
    "accuracy": "accuracy",
    "log_loss": "log loss",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
}


def train(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV, TSV or Parquet file.")],
    target: Annotated[str, typer.Option(metavar="COL", help="The column to predict.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the model here, as in m.plainfit.")
    ] = None,
    model: Annotated[Family, typer.Option(help="The kind of model.")] = Family[DEFAULT_FAMILY],
    task: Annotated[
        Literal["classification", "regression"] | None,
        typer.Option(help="By default, inferred from the target."),
    ] = None,
    features: Annotated[list[str] | None, columns_option("Learn from exactly these.")] = None,
    drop: Annotated[list[str] | None, columns_option("Leave these out.")] = None,
    categorical: Annotated[list[str] | None, columns_option("Read these as categories.")] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Fixes every random choice.")
    ] = 0,
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    json: Json = False,
) -> None:
    """Score a model on held-out rows, then fit it to all rows and save it."""
    import_sklearn()
    from plainfit.store import save
    from plainfit.tables.raw import ReadOptions
    from plainfit.tables.sources import open_table
    from plainfit.workflow.output import check_output
    from plainfit.workflow.train import assess, fit_all_rows, pose_problem

    verbose = int(sys.stderr.isatty())
    with reporting_bad_input():
        if out:
            check_output(out, table)
        raw = open_table(table, ReadOptions(encoding, decimal, date_order))
        names = raw.cells.columns
        raw.options = replace(raw.options, categorical=split_names(categorical, names))
        problem = pose_problem(
            raw, target, task, split_names(features, names), split_names(drop, names)
        )
        result = assess(problem, model.value, seed, verbose)
        if out:
            save(fit_all_rows(problem, result, verbose), out)

    say_notes(note.message for note in raw.notes)
    if json:
        say_json(result | {"out": out and str(out)})
    else:
        _say_result(result, out)


def _say_result(result: dict[str, Any], out: Path | None) -> None:
    n_columns = len(result["features"])
    columns = f"{n_columns:,} column{'s' * (n_columns != 1)}"
    say(f"{result['task'].capitalize()} of {result['target']} from {columns}")
    say(f"Scores on {result['held_out_rows']:,} held-out rows of {result['rows']:,}:")
    say()
    baseline = "commonest class" if result["task"] == CLASSIFICATION else "mean"
    scored = {
        result["model"]: result["scores"],
        f"baseline ({baseline})": result["baseline_scores"],
    }
    header = ["", *(_SCORE_LABELS[name] for name in result["scores"])]
    say_table(
        [
            header,
            *(
                [who, *map(_spell, *zip(*scores.items(), strict=True))]
                for who, scores in scored.items()
            ),
        ]
    )
    say()
    say(
        f"Refitted on all rows and saved to {out}"
        if out
        else "Not saved: pass --out FILE for that."
    )


def _spell(name: str, score: float) -> str:
    if name not in ("rmse", "mae"):
        return f"{score:z.3f}"
    return f"{score:,.0f}" if 1000 <= score < 1e12 else f"{score:#.4g}"
