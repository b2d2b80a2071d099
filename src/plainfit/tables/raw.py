"""A table whose cells are found but not yet understood, and what is said about it."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from plainfit.tables.options import ReadOptions as ReadOptions

if TYPE_CHECKING:
    from plainfit.tables.readings import Reading

_QUOTED_CHARACTERS = 60
_LISTED = 5
_PADDING = " \t\n\r\0\xa0\u2007\u2009\u202f\u200b\u200e\u200f\u3000\ufeff"
_GOLDEN_RATIO = (1 + 5**0.5) / 2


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
    marks : the decimal marks that its cells prove, once they have been searched for.
    read_as : for each column that has been read, its reading and its number of missing cells.
    """

    name: str
    options: ReadOptions
    cells: pl.DataFrame = field(default_factory=pl.DataFrame)
    lines: pl.Series | None = None
    notes: list[Note] = field(default_factory=list)
    coded: list[str] = field(default_factory=list)
    origin: Origin = field(default_factory=Origin)
    skipped: dict[str, pl.Series] = field(default_factory=dict)
    marks: set[str] | None = None
    read_as: dict[str, tuple["Reading", int]] = field(default_factory=dict)

    def note(self, kind: str, message: str, *columns: str) -> None:
        self.notes.append(Note(kind, list(columns), message))

    def skip(self, kind: str, what: str, lines: pl.Series, example: str = "") -> None:
        """Say that these lines are not data, and what they are."""
        if len(lines):
            self.skipped[what] = lines
            start = example and f", starting with {quoted(example)}"
            self.note(kind, f"Skipped {self.places(lines)}: {what}{start}.")

    def places(self, numbers: Sequence[int] | pl.Series) -> str:
        """Such as "lines 3, 9"; a sheet or a frame has rows."""
        noun = "line" if self.origin.separator else "row"
        return f"{noun}{'s' * (len(numbers) > 1)} {listed(numbers)}"

    def place_of(self, rows: Sequence[int] | pl.Series) -> str:
        """Where in the file these rows of `cells` are."""
        rows = pl.Series(rows)
        return self.places(rows + 1 if self.lines is None else self.lines[rows])

    def error(self, message: str, row: int | None = None) -> TableError:
        sheet = "" if self.origin.sheet is None else f", sheet {quoted(self.origin.sheet)}"
        place = "" if row is None else f", {self.place_of([row])}"
        return TableError(f"{self.name}{sheet}{place}: {message}")

    def keep_rows(self, keep: pl.Series) -> None:
        self.cells = self.cells.filter(keep)
        self.lines = None if self.lines is None else self.lines.filter(keep)


class Grid(NamedTuple):
    """Every record of a file: its trimmed cells (null if empty), first line and number of cells.

    starts_with_prose : only the first line has a space after its commas, as `Sales, May` does.
    """

    cells: pl.DataFrame
    lines: pl.Series
    widths: pl.Series
    starts_with_prose: bool = False


def trimmed(cells: pl.DataFrame) -> pl.DataFrame:
    """Cells without their padding, and null where nothing else is left."""
    stripped = cells.select(pl.all().str.strip_chars(_PADDING))
    has_empty = stripped.select((pl.all() == "").any()).row(0)
    return pl.DataFrame(
        column.replace("", None) if any_empty else column
        for column, any_empty in zip(stripped, has_empty, strict=True)
    )


def sample_of[Rows: (pl.Series, pl.DataFrame)](cells: Rows, n_rows: int = 500) -> Rows:
    """Rows spread over the whole, at uneven steps so as not to follow a period of the table."""
    if len(cells) <= n_rows:
        return cells
    return cells[np.sort(np.arange(n_rows) * _GOLDEN_RATIO % 1 * len(cells)).astype(np.int64)]


def text_columns(cells: pl.DataFrame) -> pl.DataFrame:
    """A selector would copy each chunk of a wide frame."""
    return pl.DataFrame([column for column in cells if column.dtype == pl.String])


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
    items = items if isinstance(items, pl.Series) else list(items)
    shown = ", ".join(quoted(item) if isinstance(item, str) else str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
