"""What a user may say about a file. The command line imports this, so it loads no Polars."""

from collections.abc import Sequence
from dataclasses import dataclass

DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class ReadOptions:
    """What a file cannot always settle by itself. `read_table` and `train` describe each."""

    encoding: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    categorical: Sequence[str] = ()
    sheet: str | int | None = None
    text: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, choices in (("decimal", DECIMAL_MARKS), ("date_order", DATE_ORDERS)):
            if (value := getattr(self, name)) not in (None, *choices):
                raise ValueError(f"{name} must be None or one of {choices}, not {value!r}.")
