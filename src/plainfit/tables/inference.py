"""Deciding from a column's cells how it is to be read, and reading it so."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from plainfit._data.prose import is_prose
from plainfit._runtime.threads import parallel_map
from plainfit.tables import dates, readings
from plainfit.tables.markers import MISSING_LABELS, MISSING_VALUES, are_markers, label_markers
from plainfit.tables.marks import are_choices, decimal_mark, marks_in_file
from plainfit.tables.numbers import find_code, find_unit, to_numbers
from plainfit.tables.plain import read_plain_numbers
from plainfit.tables.raw import RawTable, TableError, listed, quoted, sample_of
from plainfit.tables.readings import Reading
from plainfit.tables.sentinels import find_sentinels, note_sentinels
from plainfit.tables.spelling import find_columns, merge_spellings, words_of

# With this share of numbers or dates, the other cells are mistakes rather than labels...
_NEARLY_ALL = 0.9
# ...unless the numbers are so few that they may be labels too, as in 1, 2, 3+.
_FEW_LEVELS = 10
_FEW_ROWS = 10_000  # With so few, threads would only wait for Python.
_PARTS_OF_TIME = {"day", "month", "week", "hour", "minute", "second"}
_DATE_WORDS = {"date", "datum", "fecha", "dob", "datetime", "timestamp", "birthday"}
_MOMENT_WORDS = {"day", "time", "at", "on", "when", "since", "until", "start", "end", "due", "born"}
_AMOUNT = re.compile(r"\b(to|per|a|by) date\b|\bdate (?!of\b)")
_BIRTH = re.compile(r"(?i)birth|geburt|naissance|nacimiento|(\b|_)(dob|born)(\b|_)")


class Column(NamedTuple):
    values: pl.Series
    reading: Reading


def read_columns(table: RawTable, names: Sequence[str]) -> tuple[pl.DataFrame, dict[str, Reading]]:
    """Read these columns as their cells suggest, and say how."""
    kinds = _given_kinds(table)
    in_file = marks_in_file(table)  # Before the threads start, so that it is searched once.
    mark = table.options.decimal or ("," if in_file == {","} else ".")
    plain = read_plain_numbers(table, [name for name in names if name not in kinds])
    columns = {
        name: Column(values, Reading("number", decimal=mark)) for name, values in plain.items()
    }
    columns |= _read_side_by_side(table, [name for name in names if name not in plain], kinds)

    with_commas, with_unit, sentinels = [], defaultdict(list), []
    for name in names:
        if columns[name].reading.kind == "number":
            columns[name] = _dates_if_day_numbers(table, columns[name])
        values, reading = columns[name]
        table.read_as[name] = reading, values.null_count()
        if reading.kind == "number":
            sentinels += find_sentinels(values)
        if name not in plain and reading.decimal == "," and not table.options.decimal:
            with_commas.append(name)
        if reading.unit:
            with_unit[reading.unit].append(name)
    for unit, marked in with_unit.items():
        readings.note_unit(table, marked, unit)
    if with_commas:
        how = "Read a comma as the decimal mark, and a dot as thousands"
        table.note("decimal", f"{how}, in {listed(with_commas)}.", *with_commas)
    note_sentinels(table, sentinels)
    frame = pl.DataFrame([columns[name].values for name in names])
    return frame, {name: columns[name].reading for name in names}


def _given_kinds(table: RawTable) -> dict[str, str]:
    """The columns that the user has said are categories or text."""
    labels = find_columns(table, table.options.categorical, "to read as categories")
    texts = find_columns(table, table.options.text, "to read as text")
    if both := [name for name in texts if name in labels]:
        raise table.error(f"{listed(both)} cannot be both categories and free text. Choose one.")
    return dict.fromkeys(labels, "category") | dict.fromkeys(texts, "text")


def _read_side_by_side(
    table: RawTable, names: list[str], kinds: dict[str, str]
) -> dict[str, Column]:
    """On several threads, but with the notes, and any error, in the order of the columns."""

    def read(name: str) -> tuple[Column | TableError, RawTable]:
        own = replace(table, notes=[])
        try:
            return _read(own, readings.plain_column(own, name), kinds.get(name)), own
        except TableError as error:
            return error, own

    columns = {}
    n_threads = pl.thread_pool_size() if len(table.cells) > _FEW_ROWS else 1
    for name, (column, own) in zip(names, parallel_map(read, names, n_threads), strict=True):
        if isinstance(column, TableError):
            raise column
        columns[name] = column
        table.notes += own.notes
    return columns


def _read(table: RawTable, cells: pl.Series, given_kind: str | None) -> Column:
    if given_kind == "text":
        return _as_text(table, cells, _distinct(cells))
    if given_kind == "category" or cells.name in table.coded:
        return _as_labels(table, cells)
    if cells.dtype in (pl.Date, pl.Datetime):
        return Column(readings.as_dates(table, cells), Reading("date"))
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        return Column(readings.as_numbers(table, cells), Reading("number"))
    if table.cells[cells.name].dtype != pl.String:
        return _as_labels(table, cells)

    sample = _present(sample_of(cells))
    if len(sample) < _FEW_LEVELS**2 < len(cells):
        sample = sample_of(_present(cells))
    found = len(sample) and (_as_dates(table, cells, sample) or _as_numbers(table, cells, sample))
    return found or _as_labels(table, cells, sample)


def _present(cells: pl.Series) -> pl.Series:
    return cells.filter(cells.is_not_null() & ~are_markers(cells, MISSING_VALUES))


def _as_dates(table: RawTable, cells: pl.Series, sample: pl.Series) -> Column | None:
    others = sample.filter(~sample.str.contains(dates.LOOKS_LIKE_DATE))
    are_months = len(others) == len(sample) and sample.str.contains(dates.ONLY_A_MONTH).all()
    if len(others) > (1 - _NEARLY_ALL) * len(sample) and not are_months:
        if 4 * len(others) < 3 * len(sample):
            _note_labels(table, cells.name, f"beside dates it holds {quoted(others[0])}")
        return None
    has_short_years = dates.has_short_years(sample)
    is_past = has_short_years and bool(_BIRTH.search(cells.name))
    values, reading = readings.parse_dates(table, cells, Reading("date", is_past=is_past))
    values = readings.checked(table, cells, values, reading)
    if has_short_years:
        years = "the last hundred years" if is_past else "1950 to 2049"
        message = f"Read the two-digit years of column {quoted(cells.name)} as {years}."
        table.note("century", message, cells.name)
    return Column(values, reading)


def _as_numbers(table: RawTable, cells: pl.Series, sample: pl.Series) -> Column | None:
    """None if the cells are labels."""
    name, distinct = cells.name, sample.unique(maintain_order=True)
    if 3 * distinct.str.contains(r"\d|(?i)inf").sum() <= len(distinct):
        return None
    if are_choices(table, distinct) and are_choices(table, _present(cells.unique())):
        example = distinct.filter(distinct.str.contains(",", literal=True))[0]
        _note_labels(table, name, f"{quoted(example)} looks like a list (--decimal , says not)")
        return None
    unit = find_unit(distinct)
    if 3 * to_numbers(distinct, ".", unit).count() <= len(distinct):
        return None
    numbers = to_numbers(cells, ".", unit) if marks_in_file(table) != {","} else None
    numbers, mark = (to_numbers(cells, ",", unit), ",") if numbers is None else (numbers, ".")
    if not _are_numbers(table, cells, numbers, unit):
        return None
    if (settled := decimal_mark(table, cells, unit)) != mark:
        numbers = to_numbers(cells, settled, unit)
    reading = Reading("number", decimal=settled, unit=unit)
    return Column(
        readings.as_numbers(table, readings.checked(table, cells, numbers, reading)), reading
    )


def _are_numbers(table: RawTable, cells: pl.Series, numbers: pl.Series, unit: str) -> bool:
    name = cells.name
    if table.lines is None and cells.str.contains(r"^\d+$").all():
        return _note_labels(table, name, "its digits are stored as strings")
    code = find_code(cells, numbers)
    if code and not (len(code) == 2 and _PARTS_OF_TIME.issuperset(words_of(name) or [""])):
        return _note_labels(table, name, f"{quoted(code)} would lose digits as a number")
    words = _present(cells.filter(numbers.is_null()))
    if words.is_empty() and not unit.isalpha():
        return True
    few_levels = numbers.drop_nulls().n_unique() <= _FEW_LEVELS
    if few_levels and len(words) >= numbers.count():
        return False
    if len(words) and (
        few_levels or numbers.count() < _NEARLY_ALL * (numbers.count() + len(words))
    ):
        found = listed(words.unique(maintain_order=True), 2)
        return _note_labels(table, name, f"beside numbers it holds {found}")
    return not few_levels or len(unit) > 1  # 4G and 5G are labels.


def _note_labels(table: RawTable, name: str, reason: str) -> bool:
    table.note("category", f"Read column {quoted(name)} as categories: {reason}.", name)
    return False


def _dates_if_day_numbers(table: RawTable, column: Column) -> Column:
    """A spreadsheet counts days from 1900. Only the name can tell such a count from an amount."""
    name = column.values.name
    words = words_of(name)
    is_named = any(word in _DATE_WORDS or word.endswith("datum") for word in words)
    is_named |= words == ["day"]
    is_hinted = bool(words) and (words[-1] in _MOMENT_WORDS or words[-1].endswith("ed"))
    if table.lines is None or column.reading.unit or not (is_named or is_hinted):
        return column
    if (days := dates.from_day_numbers(column.values)) is None:
        return column
    row = days.is_not_null().arg_max() or 0
    example = f"{table.cells[name][row]} is {days[row]}"
    if is_named and not _AMOUNT.search(" ".join(words)):
        table.note("serial_dates", f"Read column {quoted(name)} as dates: {example}.", name)
        return Column(days, Reading("date"))
    found = f"Read column {quoted(name)} as numbers, but they could be dates ({example})"
    table.note("serial_dates", f"{found}. If so, format them as dates and save again.", name)
    return column


def _as_text(table: RawTable, cells: pl.Series, distinct: pl.Series) -> Column:
    reading = Reading("text", MISSING_LABELS)
    return Column(readings.read_labels(table, cells, reading, distinct), reading)


def _distinct(cells: pl.Series) -> pl.Series:
    return cells.unique().drop_nulls().cast(pl.String)


def _as_labels(table: RawTable, cells: pl.Series, sample: pl.Series | None = None) -> Column:
    """Or as free text, if given a `sample` of the cells to judge that by."""

    def tally() -> Any:
        return cells.drop_nulls().rename("cell").value_counts().iter_rows()

    distinct = _distinct(cells)
    if sample is not None and is_prose(sample.unique().to_list(), len(distinct), tally):
        return _as_text(table, cells, distinct)
    reading = Reading("category", label_markers(distinct))
    labels = readings.read_labels(table, cells, reading, distinct)
    return Column(merge_spellings(table, labels, distinct), reading)
