"""How a column is read. A model keeps its columns' readings, so new files are read alike."""

from functools import cache
from typing import NamedTuple, Self

import polars as pl

from plainfit._data.state import State, require
from plainfit.tables.dates import find_date_order, to_dates
from plainfit.tables.numbers import to_numbers
from plainfit.tables.options import DATE_ORDERS, DECIMAL_MARKS
from plainfit.tables.raw import (
    RawTable,
    TableError,
    counted,
    has_plain_cells,
    listed,
    quoted,
)

KINDS = ("number", "category", "date", "text")

# What no real label is likely to be, and what else may stand for a missing number or date.
MISSING_LABELS = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?")
MISSING_VALUES = (
    *MISSING_LABELS,
    *("na", "N.A.", "n.a.", "NAN", "NaT", "Null", "None", "none", "missing", r"\N"),
    *("-", "--", "–", "—", ".", ".."),
    *("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"),
)


class Reading(NamedTuple):
    """A column's kind, the cells that mean "missing", and how its numbers or dates are written."""

    kind: str
    missing: tuple[str, ...] = MISSING_VALUES
    decimal: str = "."
    unit: str = ""
    date_order: str = ""

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The reading that `_asdict` exported to a model file."""
        reading = cls(**state)
        require(
            all(isinstance(text, str) for text in (reading.unit, *reading.missing)),
            "a column's reading is not text",
        )
        is_known = reading.decimal in DECIMAL_MARKS and reading.date_order in ("", *DATE_ORDERS)
        require(is_known and reading.kind in KINDS, "a column's reading is unknown")
        return reading


def read_column(table: RawTable, name: str, reading: Reading) -> pl.Series:
    """The column as numbers, dates or strings, with null for what is missing.

    The table's options come before the reading's decimal mark and order of dates.
    """
    column = _read_cells(table, name, reading)
    table.read_as[name] = reading, column.null_count()
    return column


def _read_cells(table: RawTable, name: str, reading: Reading) -> pl.Series:
    column = table.cells[name]
    if not has_plain_cells(column):
        found = f"column {quoted(name)} holds {quoted(column.dtype)} values"
        raise table.error(f"{found}. Convert them to numbers, dates or strings, or --drop it.")
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if reading.kind in ("category", "text"):
        return _read_labels(table, column.cast(pl.String), reading)
    if column.dtype in (pl.String, pl.Categorical, pl.Enum) or not column.count():
        cells = _without_markers(table, as_text(table, column), reading.missing)
        column = _parse(table, cells, reading)
    return _as_dates(table, column) if reading.kind == "date" else _as_numbers(table, column)


def as_text(table: RawTable, column: pl.Series) -> pl.Series:
    """Trimmed strings. The cells of a text file are so already."""
    return column.cast(pl.String).str.strip_chars() if table.lines is None else column


def _read_labels(table: RawTable, labels: pl.Series, reading: Reading) -> pl.Series:
    distinct = labels.drop_nulls().unique()
    tidy = distinct.str.strip_chars().str.normalize("NFC")
    if (tidy != distinct).any():
        labels = labels.replace(distinct, tidy)
    has_markers = tidy.is_in(reading.missing).any()
    return _without_markers(table, labels, reading.missing) if has_markers else labels


def are_markers(cells: pl.Series, markers: tuple[str, ...]) -> pl.Series:
    return cells.is_in(_as_list_value(markers)).fill_null(False)


@cache
def _as_list_value(markers: tuple[str, ...]) -> pl.Series:
    """Built once: on a wide table, building it takes longer than searching a column."""
    return pl.Series(markers, dtype=pl.String).implode()


def _without_markers(table: RawTable, cells: pl.Series, markers: tuple[str, ...]) -> pl.Series:
    is_marker = are_markers(cells, markers)
    if not is_marker.any():
        return cells
    found = cells.filter(is_marker & (cells != ""))
    if len(found):
        what = f"{listed(found.unique().sort())} as missing in {counted(len(found), 'cell')}"
        table.note("missing", f"Read {what} of column {quoted(cells.name)}.", cells.name)
    return cells.set(is_marker, None)


def _parse(table: RawTable, cells: pl.Series, reading: Reading) -> pl.Series:
    if reading.kind == "number":
        values = to_numbers(cells, table.options.decimal or reading.decimal, reading.unit)
    else:
        values = to_dates(
            cells, table.options.date_order or reading.date_order or date_order(table, cells)
        )
    if values.count() < cells.count():
        raise _unreadable(
            table, cells, reading, (values.is_null() & cells.is_not_null()).arg_true()[0]
        )
    return values


def date_order(table: RawTable, cells: pl.Series) -> str:
    """Whether the day or the month comes first, or "" if no date needs to know."""
    order = table.options.date_order or find_date_order(cells)
    if order is None:
        raise table.error(
            f"the dates in column {quoted(cells.name)}, such as {quoted(cells.drop_nulls()[0])}, "
            "could have the day or the month first. Pass --date-order dmy or --date-order mdy."
        )
    return order


def _unreadable(table: RawTable, cells: pl.Series, reading: Reading, row: int) -> TableError:
    cure = "Correct or empty the cell"
    mark = table.options.decimal or reading.decimal
    other_mark, cell = "," if mark == "." else ".", cells[row : row + 1]
    if reading.kind == "date":
        cure = "Write it as YYYY-MM-DD, or empty the cell"
    elif to_numbers(cell, mark, reading.unit).count():
        cure = f"Write it with {quoted(reading.unit)}, like the other cells"
    elif to_numbers(cell, other_mark, reading.unit).count():
        cure = f"If {other_mark!r} marks the decimals, pass --decimal {other_mark!r}"
    found = f"{quoted(cells[row])} in column {quoted(cells.name)} is not a readable {reading.kind}"
    return table.error(f"{found}. {cure}. For a column of labels, train with --categorical.", row)


def _as_dates(table: RawTable, column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.Date, pl.Datetime):
        raise table.error(f"column {quoted(column.name)} holds {column.dtype} values, not dates.")
    if getattr(column.dtype, "time_zone", None):
        return column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return column


def _as_numbers(table: RawTable, column: pl.Series) -> pl.Series:
    name = quoted(column.name)
    if column.dtype in (pl.Date, pl.Datetime):
        raise table.error(f"column {name} holds dates, not numbers.")
    if column.dtype in (pl.Time, pl.Duration):
        return column.cast(pl.Duration("us")).cast(pl.Int64) / 1e6
    if column.dtype.is_integer():
        return column
    numbers = column.cast(pl.Float64)
    if (is_odd := ~numbers.is_finite().fill_null(True)).any():
        message = (
            f"Read {counted(int(is_odd.sum()), 'infinite value')} of column {name} as missing."
        )
        table.note("missing", message, column.name)
        return numbers.set(is_odd, None)
    return numbers
