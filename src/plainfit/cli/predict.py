"""`plainfit predict`."""

from pathlib import Path

import click

from plainfit.cli import options
from plainfit.cli.options import ReadOptions
from plainfit.cli.terminal import reporting_bad_input, say, say_json, say_notes


@click.command(no_args_is_help=True)
@options.model_argument
@options.table_argument
@options.file_option("--out", "Where to write: a .csv, .tsv or .parquet file.", required=True)
@click.option(
    "--interval",
    type=options.amount,
    metavar="LEVEL",
    help="For numbers: add an interval, such as 0.9.",
)
@options.scheduler_option
@options.json_option
@options.reading_options
def predict(
    model: Path,
    table: Path,
    out: Path,
    interval: float | None,
    scheduler: str | None,
    json: bool,
    reading: ReadOptions,
) -> None:
    """Write every row of a table with a model's prediction beside it."""
    from plainfit.tables.raw import counted
    from plainfit.tables.sources import open_table
    from plainfit.workflow.folder import predict_folder
    from plainfit.workflow.output import Output, check_outputs, check_table_format, write_table
    from plainfit.workflow.predict import load_table_model, predict_rows

    with reporting_bad_input():
        check_outputs([Output("--out", out)], model, table)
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
