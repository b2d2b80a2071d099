"""Arguments and options that several commands share."""

import functools
import math
from collections.abc import Callable, Collection
from decimal import Decimal
from pathlib import Path
from typing import Any

import click

from plainfit.tables.options import DATE_ORDERS, DECIMAL_MARKS
from plainfit.tables.options import ReadOptions as ReadOptions
from plainfit.workflow.wording import joined

type Decorator = Callable[[Callable[..., None]], Callable[..., None]]

TABLE_HELP = "A CSV, TSV, Excel or Parquet file, which may be gzipped."
# The commands check their paths themselves, and say more.
PATH = click.Path(path_type=Path, readable=False)


def number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a number such as 0.25 or 1000.") from None


def amount(text: str) -> float:
    """A number, or a percentage."""
    try:
        return float(Decimal(text[:-1]) / 100) if str(text).endswith("%") else float(text)
    except (ArithmeticError, ValueError):
        raise click.BadParameter(f"{text!r} is not a number such as 0.1 or 10%.") from None


def _whole_number(least: int, most: float = math.inf) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if str(text).isdecimal() and least <= int(text) <= most:
            return int(text)
        bounds = f"of {least} or more" if most == math.inf else f"from {least} to {most}"
        raise click.BadParameter(f"{text!r} is not a whole number {bounds}.")

    return parse


def _only_one(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> str | None:
    """Click would keep the last, so that `--group a --group b` split by b alone, unannounced."""
    if len(set(names)) > 1:
        given = joined([repr(name) for name in names])
        raise click.BadParameter(f"it takes one column, but was given {given}.")
    return names[0] if names else None


def file_option(flag: str, help: str, **settings: Any) -> Decorator:
    return click.option(flag, type=PATH, metavar="FILE", help=help, **settings)


def column_option(*flags: str, help: str, **settings: Any) -> Decorator:
    return click.option(
        *flags, multiple=True, callback=_only_one, metavar="COL", help=help, **settings
    )


def columns_option(flag: str, help: str) -> Decorator:
    """Its values go through `split_names`."""
    return click.option(flag, multiple=True, metavar="COL,...", help=help)


def count_option(*flags: str, help: str, default: int | None = None) -> Decorator:
    return click.option(*flags, type=_whole_number(2), default=default, metavar="N", help=help)


table_argument = click.argument("table", type=PATH, help=TABLE_HELP)
model_argument = click.argument("model", type=PATH, help="A .plainfit file, as `train` saves.")
json_option = click.option("--json", is_flag=True, help="Print the result as one JSON object.")
report_option = file_option("--report", "Write a report here, as in report.html.")
drop_option = columns_option("--drop", "Leave these out.")
categorical_option = columns_option("--categorical", "Read these as categories.")
weight_option = column_option("--weight", help="How much each row counts.")
seed_option = click.option(
    "--seed",
    type=_whole_number(0, 2**32 - 1),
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
    parts = ([value] if value in columns else value.strip(", ").split(",") for value in values)
    return list(dict.fromkeys(name for names in parts for name in names))
