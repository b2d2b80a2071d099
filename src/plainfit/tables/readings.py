"""How a column is read. A model keeps its columns' readings, so new files are read alike."""

from typing import NamedTuple, Self

import polars as pl

from plainfit._data.state import State, require
from plainfit.tables.date_order import date_order
from plainfit.tables.dates import from_day_numbers, from_one_spelling, in_the_past, to_dates
from plainfit.tables.markers import MISSING_VALUES, are_markers, note_markers
from plainfit.tables.marks import decimal_mark
from plainfit.tables.numbers import find_unit, is_currency, to_numbers
from plainfit.tables.options import DATE_ORDERS, DECIMAL_MARKS
from plainfit.tables.raw import (
    RawTable,
    TableError,
    counted,
    has_plain_cells,
    listed,
    quoted,
    sample_of,
)

KINDS = ("number", "category", "date", "text")
TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)

# Up to this share of a column, unreadable cells are slips. More of them mean something.
_MOST_SLIPS = 0.01
_LONGEST_UNIT = 100


class Reading(NamedTuple):
    """A column's kind, the cells that mean "missing", and how its numbers or dates are written.

    is_past : its dates are births, so the year 45 is 1945.
    """

    kind: str
    missing: tuple[str, ...] = MISSING_VALUES
    decimal: str = "."
    unit: str = ""
    date_order: str = ""
    is_past: bool = False

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The reading that `_asdict` exported to a model file."""
        reading = cls(**state)
        require(
            all(isinstance(text, str) for text in (reading.unit, *reading.missing)),
            "a column's reading is not text",
        )
        is_known = reading.decimal in DECIMAL_MARKS and reading.date_order in ("", *DATE_ORDERS)
        is_known = is_known and reading.kind in KINDS and len(reading.unit) <= _LONGEST_UNIT
        require(is_known, "a column's reading is unknown")
        return reading._replace(missing=tuple(reading.missing))


def read_column(table: RawTable, name: str, reading: Reading) -> pl.Series:
    """The column as numbers, dates or strings, with null for what is missing.

    The table's options, and what its own cells prove, come before the reading's decimal mark.
    """
    column = plain_column(table, name)
    if reading.kind in ("category", "text"):
        column = read_labels(table, column, reading, column.unique())
    elif reading.kind == "date":
        column = _read_dates(table, column, reading)
    else:
        column = _read_numbers(table, column, reading)
    table.read_as[name] = reading, column.null_count()
    return column


def plain_column(table: RawTable, name: str) -> pl.Series:
    """The column with null for NaN, and with trimmed strings, as those of a file are already."""
    column = table.cells[name]
    if not has_plain_cells(column):
        found = f"column {quoted(name)} holds {quoted(column.dtype)} values"
        raise table.error(f"{found}. Convert them to numbers, dates or strings, or --drop it.")
    if table.lines is None and (column.dtype in TEXT_TYPES or not column.count()):
        return column.cast(pl.String).str.strip_chars()
    return column.fill_nan(None) if column.dtype.is_float() else column


def read_labels(
    table: RawTable, column: pl.Series, reading: Reading, distinct: pl.Series
) -> pl.Series:
    """Strings with their accents composed and plain spaces. `distinct` are the column's values."""
    labels, distinct = column.cast(pl.String), distinct.drop_nulls().cast(pl.String)
    foreign = distinct.filter(distinct.str.len_bytes() > distinct.str.len_chars())
    tidy = foreign.str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)
    if (is_changed := tidy != foreign).any():
        labels = labels.replace(foreign.filter(is_changed), tidy.filter(is_changed))
    if not are_markers(distinct, reading.missing).any():
        return labels
    is_marker = are_markers(labels, reading.missing)
    note_markers(table, labels.filter(is_marker))
    return labels.set(is_marker, None)


def _read_numbers(table: RawTable, cells: pl.Series, reading: Reading) -> pl.Series:
    if cells.dtype != pl.String:
        numbers = as_numbers(table, cells)
        if reading.unit == "%" and _may_be_shares(numbers):
            _note_percentages(table, cells.name)
        return numbers
    unit = find_unit(sample_of(cells.drop_nulls(), 50))
    if is_currency(unit) and not reading.unit:
        note_unit(table, [cells.name], unit)
        reading = reading._replace(unit=unit)
    mark = decimal_mark(table, cells, reading.unit, trained=reading.decimal)
    numbers = to_numbers(cells, mark, reading.unit)
    if reading.unit == "%" != unit and numbers.count():
        if _may_be_shares(numbers):
            value = numbers.filter(numbers % 1 != 0)[0]
            raise table.error(
                f"column {quoted(cells.name)} had percent signs in training, so {value:g} could be "
                f"{value:g}% or {100 * value:g}%. Write its cells with their %."
            )
        _note_percentages(table, cells.name)
    return as_numbers(table, checked(table, cells, numbers, reading))


def _may_be_shares(numbers: pl.Series) -> bool:
    """A sheet holds 58% as 0.58, and other programs save it so."""
    return numbers.is_between(-1, 1).all() and (numbers % 1 != 0).any()


def _note_percentages(table: RawTable, name: str) -> None:
    message = f"Read column {quoted(name)} as percentages, as in training: 58 is 58%."
    table.note("unit", message, name)


def note_unit(table: RawTable, names: list[str], unit: str) -> None:
    table.note("unit", f"Read {listed(names)} as numbers, without their {quoted(unit)}.", *names)


def _read_dates(table: RawTable, cells: pl.Series, reading: Reading) -> pl.Series:
    if cells.dtype != pl.String:
        counted_days = from_day_numbers(cells) if cells.dtype.is_numeric() else None
        return as_dates(table, cells if counted_days is None else counted_days)
    dates, reading = parse_dates(table, cells, reading)
    if not dates.count() and (days := from_day_numbers(to_numbers(cells, "."))) is not None:
        dates = days
    return checked(table, cells, dates, reading)


def parse_dates(table: RawTable, cells: pl.Series, reading: Reading) -> tuple[pl.Series, Reading]:
    """The dates, and the reading with their order: "" if each starts with its whole year."""
    if not (order := table.options.date_order or reading.date_order):
        dates = from_one_spelling(cells, "")
        if dates is not None and dates.count() == cells.count():
            return dates, reading
        order = date_order(table, cells)
    dates = to_dates(cells, order)
    return in_the_past(dates) if reading.is_past else dates, reading._replace(date_order=order)


def checked(table: RawTable, cells: pl.Series, values: pl.Series, reading: Reading) -> pl.Series:
    """`values`, once each cell that gave none is a marker or a rare slip, and has its note."""
    if values.count() == cells.count():
        return values
    rows = (values.is_null() & cells.is_not_null()).arg_true()
    is_marker = are_markers(cells[rows], (*reading.missing, *MISSING_VALUES))
    note_markers(table, cells[rows].filter(is_marker))
    if (rows := rows.filter(~is_marker)).is_empty():
        return values
    slips = cells[rows]
    if reading.kind == "date" and reading.date_order in ("dmy", "mdy"):
        other = "mdy" if reading.date_order == "dmy" else "dmy"
        if (fits_other := to_dates(slips, other).is_not_null()).any():
            row = rows.filter(fits_other)[0]
            found = (
                f"{quoted(cells[row])} in column {quoted(cells.name)} is not {reading.date_order}"
            )
            cure = f"Pass --date-order {other} if all its dates are so, or else write YYYY-MM-DD"
            raise table.error(f"{found}. {cure}.", row)
    if len(rows) > _MOST_SLIPS * cells.count():
        raise _unreadable(table, cells, reading, rows[0])
    what = f"{listed(slips.unique(maintain_order=True), 3)} in column {quoted(cells.name)}"
    message = f"Read {what} as missing: not a {reading.kind} ({table.place_of(rows)})."
    table.note("unreadable", message, cells.name)
    return values


def _unreadable(table: RawTable, cells: pl.Series, reading: Reading, row: int) -> TableError:
    cure, cell = "Correct or empty the cell", cells[row : row + 1]
    unit = find_unit(cell)
    if reading.kind == "date":
        cure = "Write it as YYYY-MM-DD, or empty the cell"
    elif unit != reading.unit and to_numbers(cell, reading.decimal, unit).count():
        usual = f"with {quoted(reading.unit)}" if reading.unit else f"without {quoted(unit)}"
        cure = f"Write it {usual}, on the scale of the column's other values"
    found = f"{quoted(cells[row])} in column {quoted(cells.name)} is not a readable {reading.kind}"
    return table.error(f"{found}. {cure}. For a column of labels, pass --categorical.", row)


def as_dates(table: RawTable, column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.Date, pl.Datetime):
        raise table.error(f"column {quoted(column.name)} holds {column.dtype} values, not dates.")
    if getattr(column.dtype, "time_zone", None):
        return column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return column


def as_numbers(table: RawTable, column: pl.Series) -> pl.Series:
    name = quoted(column.name)
    if column.dtype in (pl.Date, pl.Datetime):
        raise table.error(f"column {name} holds dates, not numbers.")
    if column.dtype in (pl.Time, pl.Duration):
        return column.cast(pl.Duration("us")).cast(pl.Int64) / 1e6
    if column.dtype.is_integer():
        return column
    numbers = column.cast(pl.Float64)
    if n_infinite := int((is_infinite := numbers.is_infinite()).sum()):
        message = f"Read {counted(n_infinite, 'infinite value')} of column {name} as missing."
        table.note("missing", message, column.name)
        return numbers.set(is_infinite.fill_null(False), None)
    return numbers
