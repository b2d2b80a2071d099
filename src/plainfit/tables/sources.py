"""Where a table comes from: a text file, a Parquet file, or another library's data frame."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import polars as pl

from plainfit.tables.delimited import decode, split_cells
from plainfit.tables.layout import find_table
from plainfit.tables.raw import RawTable, ReadOptions, quoted

_MAX_TEXT_BYTES = 2**31
_PARQUET = b"PAR1"
_OTHER_FORMATS = {
    b"PK\x03\x04": "a spreadsheet or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF-": "a PDF document",
}


def open_table(source: Any, options: ReadOptions) -> RawTable:
    """Find the cells of a file, a data frame, or a dict of columns."""
    if isinstance(source, str | os.PathLike):
        table = RawTable(str(source), options)
        _read_file(table, Path(source).expanduser())
    else:
        table = RawTable("The table", options, _to_polars(source))
    if table.cells.is_empty():
        raise table.error("it has no rows of data.")
    for place, name in enumerate(table.cells.columns, 1):
        if name.startswith("^") and name.endswith("$"):
            raise table.error(f"Polars takes the name {quoted(name)} for a pattern. Rename it.")
        if not name:
            table.cells = table.cells.rename({name: f"unnamed_{place}"})
    return table


def _read_file(table: RawTable, path: Path) -> None:
    if path.stat().st_size > _MAX_TEXT_BYTES and path.suffix.lower() != ".parquet":
        raise table.error("a text file may have up to 2 GiB. Convert it to Parquet.")
    content = path.read_bytes()
    if content.startswith(_PARQUET) and (b"\0" in content or content.endswith(_PARQUET)):
        try:
            table.cells = pl.read_parquet(content)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise table.error(f"this Parquet file is damaged ({error}). Copy it again.") from None
        return
    for start, what in _OTHER_FORMATS.items():
        if content.startswith(start):
            raise table.error(f"it is {what}. Save or unpack it as CSV, TSV or Parquet.")
    find_table(table, split_cells(table, decode(table, content)))


def _to_polars(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source if isinstance(source, pl.DataFrame) else source.collect()
    if isinstance(source, Mapping):
        return pl.DataFrame(source, strict=False)
    frame = nw.from_native(source, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(
            "A table is a path, a pandas, Polars or Arrow data frame, or a dict of columns, "
            f"not {type(source).__name__}."
        )
    return pl.DataFrame({str(each.name): _column_to_polars(each) for each in frame.iter_columns()})


def _column_to_polars(column: Any) -> pl.Series:
    try:
        return pl.Series(column.to_polars())
    except (ImportError, TypeError, ValueError):  # PyArrow is absent, or the cells mix types.
        cells = zip(column.to_list(), column.is_null().to_list(), strict=True)
        return pl.Series([None if missing else cell for cell, missing in cells], strict=False)
