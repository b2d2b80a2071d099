"""`plainfit predict`."""

from pathlib import Path
from typing import Annotated

import typer

from plainfit.cli.options import Json, ReadOptions, Scheduler, Table, reads_tables
from plainfit.cli.startup import import_sklearn
from plainfit.cli.terminal import reporting_bad_input, say, say_json, say_notes

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `plainfit train`.")]


@reads_tables
def predict(
    model: Model,
    table: Table,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="Where to write: a .csv, .tsv or .parquet file.")
    ],
    interval: Annotated[
        float | None,
        typer.Option(metavar="LEVEL", help="For numbers: add an interval, such as 0.9."),
    ] = None,
    scheduler: Scheduler = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Write every row of a table with a model's prediction beside it."""
    import_sklearn()
    from plainfit.tables.raw import counted
    from plainfit.tables.sources import open_table
    from plainfit.workflow.folder import predict_folder
    from plainfit.workflow.output import check_outputs, check_table_format, write_table
    from plainfit.workflow.predict import load_table_model, predict_rows

    with reporting_bad_input():
        check_outputs({"--out": out}, model, table)
        check_table_format(out)
        fitted = load_table_model(model)
        if scheduler is None:
            raw = open_table(table, reading)
            rows, added = predict_rows(fitted, raw, interval)
            write_table(rows, out)
            n_rows, notes = len(rows), raw.notes
        else:
            n_rows, added, notes = predict_folder(fitted, table, reading, out, scheduler, interval)

    say_notes(note.message for note in notes)
    if json:
        warnings = [note._asdict() for note in notes]
        say_json({"rows": n_rows, "columns": added, "out": str(out), "warnings": warnings})
    else:
        say(f"Wrote {counted(n_rows, 'prediction')} to {out}")
