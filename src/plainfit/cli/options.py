"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from plainfit.tables.options import ReadOptions as ReadOptions

TABLE_HELP = "A CSV, TSV, Excel or Parquet file, which may be gzipped."

Table = Annotated[Path, typer.Argument(metavar="TABLE", help=TABLE_HELP)]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The file's encoding, such as cp1251, if not UTF-8."),
]
Decimal = Annotated[
    Literal[".", ","] | None, typer.Option(help="The decimal mark, if the numbers leave it open.")
]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How to read dates such as 01/02/2024.")
]
Sheet = Annotated[
    str | None, typer.Option(metavar="NAME", help="A workbook's sheet: its name, or 1, 2, …")
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Read TABLE, a folder of Parquet files, on this Dask cluster; or on a new one: local.",
    ),
]
_READ_FLAGS = {"encoding": Encoding, "sheet": Sheet, "decimal": Decimal, "date_order": DateOrder}


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags for reading tables, in place of its `reading: ReadOptions`."""

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        reading = ReadOptions(**{name: arguments.pop(name) for name in _READ_FLAGS})
        command(**arguments, reading=reading)

    own = [
        each for each in inspect.signature(command).parameters.values() if each.name != "reading"
    ]
    flags = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
        for name, flag in _READ_FLAGS.items()
    ]
    with_flags.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    with_flags.__annotations__ = {each.name: each.annotation for each in (*own, *flags)}
    return with_flags


def column_option(help: str) -> Any:
    return typer.Option(metavar="COL", help=help)


def columns_option(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="COL,...", help=help)
    return option


def split_names(values: list[str] | None, columns: Collection[str]) -> list[str]:
    """Names from an option that may be repeated, or list several. A name may hold a comma."""
    parts = ([value] if value in columns else value.split(",") for value in values or [])
    return list(dict.fromkeys(name for names in parts for name in names))
