"""Deciding from a column's cells how it is to be read."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from plainfit.tables.dates import looks_like_date
from plainfit.tables.numbers import find_code, find_unit, plain_numbers, to_numbers
from plainfit.tables.options import DECIMAL_MARKS
from plainfit.tables.raw import RawTable, listed, quoted
from plainfit.tables.readings import (
    MISSING_LABELS,
    MISSING_VALUES,
    Reading,
    are_markers,
    as_text,
    date_order,
    read_column,
)
from plainfit.tables.spelling import find_columns, merge_spellings

_SAMPLE_CELLS = 500
# With this share of numbers or dates, the other cells are mistakes rather than labels...
_NEARLY_ALL = 0.9
# ...unless the numbers are so few that they may be labels too, as in 1, 2, 3+.
_FEW_LEVELS = 10
_WORDS_OF_PROSE = 6


class _Numbers(NamedTuple):
    """A column of mostly numbers, and its values under each decimal mark that reads the most."""

    cells: pl.Series
    unit: str
    by_mark: dict[str, pl.Series]

    @property
    def needed_mark(self) -> str:
        """The decimal mark without which the column is not all numbers, or ""."""
        (mark, numbers), *others = self.by_mark.items()
        return "" if others or numbers.count() < _NEARLY_ALL * len(self.cells) else mark


def read_columns(table: RawTable, names: Sequence[str]) -> tuple[pl.DataFrame, dict[str, Reading]]:
    """Read these columns as their cells suggest, and say how."""
    categorical = find_columns(table, table.options.categorical, "to read as categories")
    columns = _read_plain_numbers(table, [name for name in names if name not in categorical])
    table.read_as |= {
        name: (Reading("number"), each.null_count()) for name, each in columns.items()
    }
    readings = _infer_readings(table, [name for name in names if name not in columns], categorical)
    for name, reading in readings.items():
        column = read_column(table, name, reading)
        columns[name] = merge_spellings(table, column) if reading.kind == "category" else column
    frame = pl.DataFrame([columns[name] for name in names])
    return frame, {name: readings.get(name, Reading("number")) for name in names}


def _read_plain_numbers(table: RawTable, names: list[str]) -> dict[str, pl.Series]:
    """Most columns need no inference, unless another's commas may make their dots thousands."""
    if table.lines is None or table.options.decimal == "," or not names:
        return {}
    columns = plain_numbers(table.cells[names])
    others = (table.cells[name] for name in names if name not in columns)
    with_commas = (cells.filter(cells.str.contains(",", literal=True)) for cells in others)
    return {} if any(cells.str.contains(r",\d|\d,").any() for cells in with_commas) else columns


def _infer_readings(
    table: RawTable, names: Sequence[str], categorical: Sequence[str]
) -> dict[str, Reading]:
    present = {}
    for name in names:
        if table.cells[name].dtype == pl.String:
            cells = as_text(table, table.cells[name]).drop_nulls()
            present[name] = cells.filter(~are_markers(cells, MISSING_VALUES))
    numeric = _find_numbers(
        table, [cells for name, cells in present.items() if name not in categorical]
    )
    marks = {found.needed_mark for found in numeric.values()} - {""}

    def infer(name: str) -> Reading:
        if name in categorical:
            return _labels(table, name)
        if name in numeric:
            return _number_reading(table, numeric[name], marks) or _labels(table, name)
        return _dates_or_words(table, present[name]) if name in present else _from_type(table, name)

    readings = {name: infer(name) for name in names}
    with_commas = [
        name
        for name, reading in readings.items()
        if reading.decimal == "," and present[name].str.contains("[.,]").any()
    ]
    if with_commas and not table.options.decimal:
        message = (
            f"Read a comma as the decimal mark, and a dot as thousands, in {listed(with_commas)}."
        )
        table.note("decimal", message, *with_commas)
    return readings


def _dates_or_words(table: RawTable, cells: pl.Series) -> Reading:
    sample = _sample(cells)
    others = sample.filter(~looks_like_date(sample))
    if len(sample) - len(others) >= _NEARLY_ALL * len(sample) > 0:
        return Reading("date", date_order=date_order(table, cells))
    if len(others) < len(sample):
        _note_labels(table, cells.name, f"beside dates it holds {quoted(others[0])}")
    return _labels(table, cells.name)._replace(kind="text" if _is_prose(cells) else "category")


def _sample(cells: pl.Series) -> pl.Series:
    return cells.gather_every(len(cells) // _SAMPLE_CELLS + 1)


def _from_type(table: RawTable, name: str) -> Reading:
    dtype = table.cells[name].dtype
    if dtype in (pl.Date, pl.Datetime):
        return Reading("date")
    is_number = (dtype.is_numeric() or dtype.is_temporal()) and name not in table.coded
    return Reading("number") if is_number else _labels(table, name)


def _labels(table: RawTable, name: str) -> Reading:
    """Among codes such as DE or APAC, NA is Namibia or North America."""
    column = table.cells[name]
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        labels = column.drop_nulls().unique().cast(pl.String)
        others = labels.filter(~labels.is_in(MISSING_LABELS))
        are_codes = others.str.contains("^[A-Z]{2,5}$").all() and not others.is_in(["YES"]).any()
        if are_codes and (others.str.len_chars() == 2).any():
            return Reading("category", tuple(each for each in MISSING_LABELS if each != "NA"))
    return Reading("category", MISSING_LABELS)


def _is_prose(cells: pl.Series) -> bool:
    sample = _sample(cells)
    is_wordy = sample.str.count_matches(r"\S+").sum() > _WORDS_OF_PROSE * len(sample)
    return is_wordy and 2 * cells.n_unique() > max(len(cells), 2 * _FEW_LEVELS)


def _find_numbers(table: RawTable, columns: list[pl.Series]) -> dict[str, _Numbers]:
    """The columns in which most cells are numbers, or many different ones are."""
    candidates = [
        (cells, unit) for cells in columns if (unit := _unit_if_numeric(cells)) is not None
    ]
    has_commas = any(cells.str.contains(",", literal=True).any() for cells, _ in candidates)
    marks = [table.options.decimal] if table.options.decimal else DECIMAL_MARKS[: 1 + has_commas]
    found = {}
    for cells, unit in candidates:
        by_mark = {mark: to_numbers(cells, mark, unit) for mark in marks}
        most = max(numbers.count() for numbers in by_mark.values())
        best = {mark: numbers for mark, numbers in by_mark.items() if numbers.count() == most}
        if 2 * most > len(cells) or next(iter(best.values())).n_unique() > _FEW_LEVELS:
            found[cells.name] = _Numbers(cells, unit, best)
    return found


def _unit_if_numeric(cells: pl.Series) -> str | None:
    """A quick look at a sample, which spares parsing columns of words."""
    sample = _sample(cells)
    if len(sample) and sample.cast(pl.Float64, strict=False).count() == len(sample):
        return ""
    sample = sample.unique(maintain_order=True)
    unit = find_unit(sample)
    could_be = any(
        3 * to_numbers(sample, mark, unit).count() > len(sample) for mark in DECIMAL_MARKS
    )
    return unit if could_be else None


def _number_reading(table: RawTable, found: _Numbers, marks: set[str]) -> Reading | None:
    """None if the cells are labels after all."""
    cells, name = found.cells, found.cells.name
    numbers = next(iter(found.by_mark.values()))
    if table.lines is None and table.cells[name].str.contains(r"^\d+$").all():
        _note_labels(table, name, "its digits are stored as strings")
        return None
    if code := find_code(cells, numbers):
        _note_labels(table, name, f"{quoted(code)} would lose digits as a number")
        return None
    if numbers.has_nulls() or found.unit.isalpha():
        few_levels = numbers.drop_nulls().n_unique() <= _FEW_LEVELS
        words = cells.filter(numbers.is_null()).unique(maintain_order=True)
        if len(words) and (few_levels or numbers.count() < _NEARLY_ALL * len(cells)):
            _note_labels(table, name, f"beside numbers it holds {listed(words, 2)}")
            return None
        if few_levels:
            return None  # Such as 4G and 5G.
    if found.unit:
        message = f"Read column {quoted(name)} as numbers, without their {quoted(found.unit)}."
        table.note("unit", message, name)
    return Reading("number", decimal=_decimal_mark(table, found, marks), unit=found.unit)


def _note_labels(table: RawTable, name: str, reason: str) -> None:
    table.note("category", f"Read column {quoted(name)} as categories: {reason}.", name)


def _decimal_mark(table: RawTable, found: _Numbers, marks: set[str]) -> str:
    """The column's own mark or, where 1,234 or 1.234 leaves it open, that of the other columns."""
    for settled in (found.by_mark, marks):
        if len(settled) == 1:
            return next(iter(settled))
    with_commas = found.cells.filter(found.cells.str.contains(",", literal=True))
    if with_commas.is_empty():
        return "."
    raise table.error(
        f"in column {quoted(found.cells.name)}, the comma of {quoted(with_commas[0])} could mark "
        "thousands or decimals. Pass --decimal . for thousands, or --decimal , for decimals."
    )
