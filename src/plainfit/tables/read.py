"""`read_table`."""

import os
from collections.abc import Collection

import polars as pl

from plainfit.tables.inference import read_columns
from plainfit.tables.raw import ReadOptions, log_notes
from plainfit.tables.sources import open_table
from plainfit.tables.spelling import as_names, find_columns


def read_table(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    categorical: Collection[str] = (),
) -> pl.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file as numbers, dates and strings, with null if missing.

    The file may be gzipped. What was guessed or skipped is logged as a warning to the "plainfit"
    logger. A Parquet file's columns keep their types.

    Parameters
    ----------
    path : str or path-like
    encoding : str, optional
        By default UTF-8; UTF-16, UTF-32 and Windows-1252 are recognised.
    sheet : str or int, optional
        A workbook's sheet, by name or counted from 1. By default, the first with a large table.
    decimal : "." or ",", optional
        The decimal mark, for a file whose numbers leave it open.
    date_order : "dmy", "mdy" or "ymd", optional
        For a file whose dates all read both ways, as 01/02/2024 does.
    categorical : list of str, optional
        Columns to keep as strings, whatever they look like.

    Raises
    ------
    ValueError
        If the file cannot be read without a blind guess. It names the line or column.
    """
    options = ReadOptions(encoding, decimal, date_order, as_names(categorical), sheet)
    table = open_table(path, options)
    if table.lines is None:
        names = find_columns(table, options.categorical, "to read as categories")
        frame = table.cells.with_columns(read_columns(table, names)[0].get_columns())
    else:
        frame = read_columns(table, table.cells.columns)[0]
    log_notes(table.notes)
    return frame
