"""`plainfit predict`."""

from pathlib import Path
from typing import Annotated

import typer

from plainfit.cli.options import DateOrder, Decimal, Encoding, Json
from plainfit.cli.startup import import_sklearn
from plainfit.cli.terminal import reporting_bad_input, say, say_json, say_notes


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `plainfit train`.")],
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV, TSV or Parquet file.")],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="Where to write: a .csv, .tsv or .parquet file.")
    ],
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    json: Json = False,
) -> None:
    """Write every row of a table with a model's prediction beside it."""
    import_sklearn()
    from plainfit.tables.raw import ReadOptions, counted
    from plainfit.tables.sources import open_table
    from plainfit.workflow.output import check_output, check_table_format, write_table
    from plainfit.workflow.predict import load_table_model, predict_rows

    with reporting_bad_input():
        check_output(out, model, table)
        check_table_format(out)
        fitted = load_table_model(model)
        raw = open_table(table, ReadOptions(encoding, decimal, date_order))
        rows, added = predict_rows(fitted, raw)
        write_table(rows, out)

    say_notes(note.message for note in raw.notes)
    if json:
        warnings = [note._asdict() for note in raw.notes]
        say_json({"rows": len(rows), "columns": added, "out": str(out), "warnings": warnings})
    else:
        say(f"Wrote {counted(len(rows), 'prediction')} to {out}")
