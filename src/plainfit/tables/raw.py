"""A table whose cells are found but not yet understood, and what is said about it."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from plainfit.tables.options import ReadOptions as ReadOptions

if TYPE_CHECKING:
    from plainfit.tables.readings import Reading

_QUOTED_CHARACTERS = 60
_LISTED = 5


class TableError(ValueError):
    """A table cannot be used as it is. The message names the place, the cause and the cure."""


class Note(NamedTuple):
    """Something that was decided for the user. `kind` is for programs, `message` for people."""

    kind: str
    columns: list[str]
    message: str


@dataclass
class Origin:
    """The kind of file that held a table, and where in it the table was."""

    format: str = "data frame"
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_line: int | None = None


@dataclass
class RawTable:
    """Named columns, all of text if they come from a text file.

    lines : the line on which each row starts; None for a frame or a Parquet file.
    coded : columns of numbers that their frame declared to be categories.
    skipped : the lines that are not data, under the reason for it.
    read_as : for each column that has been read, its reading and its number of missing cells.
    """

    name: str
    options: ReadOptions
    cells: pl.DataFrame = field(default_factory=pl.DataFrame)
    lines: pl.Series | None = None
    notes: list[Note] = field(default_factory=list)
    coded: list[str] = field(default_factory=list)
    origin: Origin = field(default_factory=Origin)
    skipped: dict[str, list[int]] = field(default_factory=dict)
    read_as: dict[str, tuple["Reading", int]] = field(default_factory=dict)

    def note(self, kind: str, message: str, *columns: str) -> None:
        self.notes.append(Note(kind, list(columns), message))

    def error(self, message: str, row: int | None = None) -> TableError:
        if row is None:
            return TableError(f"{self.name}: {message}")
        place = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        return TableError(f"{self.name}, {place}: {message}")

    def keep_rows(self, keep: pl.Series) -> None:
        self.cells = self.cells.filter(keep)
        self.lines = None if self.lines is None else self.lines.filter(keep)


def has_plain_cells(column: pl.Series) -> bool:
    """Whether each cell is one number, moment or string, rather than, say, a list or a period."""
    dtype = column.dtype
    return not (dtype.is_nested() or dtype in (pl.Object, pl.Binary) or dtype.is_extension())


def log_notes(notes: Iterable[Note]) -> None:
    """Tell a Python caller. Unless logging is configured, the notes go to standard error."""
    for note in notes:
        logging.getLogger("plainfit").warning("plainfit: %s", note.message)


def quoted(value: object) -> str:
    """A cell or a name for a message: short, in quotes, and with control codes spelled out."""
    text = str(value)
    return repr(text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…")


def listed(items: Iterable[object], most: int = _LISTED) -> str:
    """The first few items for a message; strings are quoted."""
    items = list(items)
    shown = ", ".join(quoted(item) if isinstance(item, str) else str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
