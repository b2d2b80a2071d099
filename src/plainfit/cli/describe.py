"""`plainfit describe`."""

from dataclasses import replace
from pathlib import Path

import click

from plainfit.cli import options
from plainfit.cli.options import ReadOptions, split_names
from plainfit.cli.terminal import reporting_bad_input, say, say_json, say_notes, say_table


@click.command(no_args_is_help=True)
@options.table_argument
@options.categorical_option
@options.json_option
@options.reading_options
def describe(table: Path, categorical: tuple[str, ...], json: bool, reading: ReadOptions) -> None:
    """Show how a table is read, and what each column holds."""
    from plainfit.tables.sources import open_table
    from plainfit.workflow.describe import describe_table

    with reporting_bad_input():
        raw = open_table(table, reading)
        raw.options = replace(reading, categorical=split_names(categorical, raw.cells.columns))
        description = describe_table(raw)

    say_notes(note.message for note in raw.notes)
    if json:
        say_json(description.as_json())
    else:
        say_table(description.account.facts(), left=(0, 1))
        say()
        say_table(description.as_rows(), left=(0, 1, 3))
