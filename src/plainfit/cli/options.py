"""Options that several commands share."""

from collections.abc import Collection
from typing import Annotated, Literal

import typer

Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The file's encoding, such as cp1251, if not UTF-8."),
]
Decimal = Annotated[
    Literal[".", ","] | None, typer.Option(help="The decimal mark, if the numbers leave it open.")
]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None, typer.Option(help="How to read dates such as 01/02/2024.")
]


def columns_option(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="COL,...", help=help)
    return option


def split_names(values: list[str] | None, columns: Collection[str]) -> list[str]:
    """Names from an option that may be repeated, or list several. A name may hold a comma."""
    parts = ([value] if value in columns else value.split(",") for value in values or [])
    return list(dict.fromkeys(name for names in parts for name in names))
