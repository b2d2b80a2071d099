"""Arguments and options that several commands share."""

import functools
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import click

from plainfit.tables.options import DATE_ORDERS, DECIMAL_MARKS
from plainfit.tables.options import ReadOptions as ReadOptions

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

TABLE_HELP = "A CSV, TSV, Excel or Parquet file, which may be gzipped."
# The commands check their paths themselves, and say more.
PATH = click.Path(path_type=Path, readable=False)


def file_option(flag: str, help: str, **settings: Any) -> Decorator:
    return click.option(flag, type=PATH, metavar="FILE", help=help, **settings)


def column_option(*flags: str, help: str, **settings: Any) -> Decorator:
    return click.option(*flags, metavar="COL", help=help, **settings)


def columns_option(flag: str, help: str) -> Decorator:
    """Its values go through `split_names`."""
    return click.option(flag, multiple=True, metavar="COL,...", help=help)


def count_option(*flags: str, help: str, default: int | None = None) -> Decorator:
    return click.option(*flags, type=click.IntRange(2), default=default, metavar="N", help=help)


table_argument = click.argument("table", type=PATH, help=TABLE_HELP)
model_argument = click.argument("model", type=PATH, help="A .plainfit file, as `train` saves.")
json_option = click.option("--json", is_flag=True, help="Print the result as one JSON object.")
report_option = file_option("--report", "Write a report here, as in report.html.")
drop_option = columns_option("--drop", "Leave these out.")
categorical_option = columns_option("--categorical", "Read these as categories.")
weight_option = column_option("--weight", help="How much each row counts.")
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Fixes every random choice.",
)
scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Read TABLE, a folder of Parquet files, on this Dask cluster; or on a new one: local.",
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """The flags for reading tables, which reach the command as one `reading: ReadOptions`."""

    @click.option("--encoding", metavar="NAME", help="Such as cp1251, if the file is not UTF-8.")
    @click.option("--sheet", metavar="NAME", help="A workbook's sheet: its name, or 1, 2, …")
    @click.option(
        "--decimal",
        type=click.Choice(DECIMAL_MARKS),
        help="The decimal mark, if the numbers leave it open.",
    )
    @click.option(
        "--date-order",
        type=click.Choice(DATE_ORDERS),
        help="How to read dates such as 01/02/2024.",
    )
    @functools.wraps(command)
    def with_reading(
        encoding: str | None,
        sheet: str | None,
        decimal: str | None,
        date_order: str | None,
        **others: Any,
    ) -> None:
        command(**others, reading=ReadOptions(encoding, decimal, date_order, sheet=sheet))

    return with_reading


def split_names(values: Collection[str], columns: Collection[str]) -> list[str]:
    """Names from an option that may be repeated, or list several. A name may hold a comma."""
    parts = ([value] if value in columns else value.split(",") for value in values)
    return list(dict.fromkeys(name for names in parts for name in names))
