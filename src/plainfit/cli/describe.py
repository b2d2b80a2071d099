"""`plainfit describe`."""

from dataclasses import replace
from typing import Annotated

from plainfit.cli.options import Json, ReadOptions, Table, columns_option, reads_tables, split_names
from plainfit.cli.terminal import reporting_bad_input, say, say_json, say_notes, say_table


@reads_tables
def describe(
    table: Table,
    categorical: Annotated[list[str] | None, columns_option("Read these as categories.")] = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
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
