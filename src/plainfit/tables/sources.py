"""Where a table comes from: a text file, a Parquet file, or another library's data frame."""

import os
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import polars as pl

from plainfit.tables.decoding import decode
from plainfit.tables.delimited import split_cells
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
        table.coded = [name for name in _categories(source) if table.cells[name].dtype.is_numeric()]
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
        table.origin.format = "Parquet"
        try:
            table.cells = pl.read_parquet(content)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise table.error(f"this Parquet file is damaged ({error}). Copy it again.") from None
        return
    for start, what in _OTHER_FORMATS.items():
        if content.startswith(start):
            raise table.error(f"it is {what}. Save or unpack it as CSV, TSV or Parquet.")
    table.origin.format = "text"
    find_table(table, split_cells(table, decode(table, content)))


def _to_polars(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source if isinstance(source, pl.DataFrame) else source.collect()
    if isinstance(source, Mapping):
        try:
            return pl.DataFrame(source, strict=False)
        except pl.exceptions.ShapeError:
            raise ValueError("The table's columns differ in length. Pad them with None.") from None
    frame = nw.from_native(source, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(
            "A table is a path, a pandas, Polars or Arrow data frame, or a dict of columns, "
            f"not {type(source).__name__}."
        )
    return pl.DataFrame({str(each.name): _column_to_polars(each) for each in frame.iter_columns()})


def _categories(source: Any) -> list[str]:
    frame = nw.from_native(source, eager_only=True, pass_through=True)
    dtypes = frame.schema if isinstance(frame, nw.DataFrame) else {}
    return [str(name) for name, dtype in dtypes.items() if dtype in (nw.Categorical, nw.Enum)]


def _column_to_polars(column: Any) -> pl.Series:
    if column.implementation.is_pandas() and column.dtype in (nw.Categorical, nw.Enum):
        native = column.to_native()
        if native.cat.categories.inferred_type == "interval":  # The bands of `pandas.cut`.
            column = nw.from_native(native.cat.rename_categories(str), series_only=True)
    try:
        return pl.Series(column.to_polars())
    except (ImportError, NotImplementedError, TypeError, ValueError):
        # PyArrow is absent, or the cells mix types.
        cells = zip(column.to_list(), column.is_null().to_list(), strict=True)
        return _from_objects([None if missing else cell for cell, missing in cells])


def _from_objects(cells: list[Any]) -> pl.Series:
    """Polars alone would turn a date among numbers into a number."""
    kinds = {Real if isinstance(cell, Real | Decimal) else type(cell) for cell in cells}
    if len(kinds - {type(None)}) > 1:
        cells = [None if cell is None else str(cell) for cell in cells]
    return pl.Series(cells, strict=False)
