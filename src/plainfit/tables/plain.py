"""Columns of ordinary numbers, which need no inference, parsed many in one step."""

from typing import cast

import polars as pl

from plainfit.tables.markers import MISSING_VALUES, are_markers, note_markers
from plainfit.tables.marks import marks_in_file
from plainfit.tables.numbers import LARGEST_EXACT
from plainfit.tables.raw import RawTable, sample_of

_ROWS_TRIED, _CELLS_SEARCHED = 100, 50_000


def read_plain_numbers(table: RawTable, names: list[str]) -> dict[str, pl.Series]:
    """Those of the columns in which each cell is missing, or a number as a program writes it."""
    if table.lines is None or not names:
        return {}
    dots_are_plain = (
        {table.options.decimal} if table.options.decimal else marks_in_file(table)
    ) == {"."}
    cells, found = table.cells[names], dict[str, pl.Series]()
    top = pl.concat([column.head(_ROWS_TRIED) for column in cells], rechunk=True)
    is_marker = top.is_null() | are_markers(top, MISSING_VALUES)
    for dtype in (pl.Int64, pl.Float64) if dots_are_plain else (pl.Int64,):
        is_number = top.cast(dtype, strict=False).is_not_null()
        fits = (is_number | is_marker).to_numpy().reshape(len(names), -1).min(axis=1)
        if likely := [
            name for name, does in zip(names, fits, strict=True) if does and name not in found
        ]:
            found |= _parse(table, cells[likely], dtype)
    return found


def _parse(table: RawTable, cells: pl.DataFrame, dtype: type[pl.DataType]) -> dict[str, pl.Series]:
    # One 007 makes whole numbers codes. Among fractions, codes such as 038 are common or absent.
    n_rows = max(_ROWS_TRIED, _CELLS_SEARCHED // cells.width)
    searched = cells if dtype == pl.Int64 else sample_of(cells, min(n_rows, 500))
    has_zeros = searched.select(((pl.all() >= "00") & (pl.all() < "0:")).any()).row(0)
    found = {}
    parsed = cells.lazy().cast(dtype, strict=False).collect(engine="in-memory")
    for text, numbers, is_code in zip(cells, parsed, has_zeros, strict=True):
        if is_code or not numbers.count() or (dtype == pl.Float64 and not _is_exact(numbers)):
            continue
        if numbers.count() < text.count():
            unread = text.filter(numbers.is_null()).drop_nulls()
            if not are_markers(unread, MISSING_VALUES).all():
                continue
            note_markers(table, unread)
        found[text.name] = numbers
    return found


def _is_exact(numbers: pl.Series) -> bool:
    """Whether all are surely small enough, in one pass. False too if any is NaN or infinite."""
    return cast(float, numbers.dot(numbers)) < LARGEST_EXACT**2
