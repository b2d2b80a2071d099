"""The largest table that is read. docs/limits.md lists these."""

import polars as pl

from plainfit.tables.raw import RawTable, quoted

MAX_FILE_BYTES = 2**31  # Of text, or of a workbook's XML, once unpacked.
MAX_TEXT_BYTES = 2**33  # In all cells together: a workbook or Parquet file stores repeats once.
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000
MAX_CELL_BYTES = 1_000_000
_MAX_UNUSED_CELLS = 10_000_000


def check_file_size(table: RawTable, n_bytes: int) -> None:
    if n_bytes > MAX_FILE_BYTES:
        raise table.error(
            f"it holds over {MAX_FILE_BYTES / 2**30:g} GiB of text. Split it, or convert it to "
            "Parquet."
        )


def check_shape(table: RawTable, n_rows: int, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise table.error(f"it has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}. Drop some.")
    if n_rows * n_columns > MAX_CELLS:
        shape = f"{n_rows:,} rows of {n_columns:,} columns"
        raise table.error(f"it has {shape}; the limit is {MAX_CELLS:,} cells. Take a sample.")


def is_mostly_unused(n_cells: int, n_used: int) -> bool:
    """Whether a stray cell far from the others would make a small file a huge grid."""
    return n_cells > 10 * n_used + _MAX_UNUSED_CELLS


def check_text_size(table: RawTable, n_bytes: int) -> None:
    if n_bytes > MAX_TEXT_BYTES:
        limit = f"{MAX_TEXT_BYTES / 2**30:g} GiB"
        raise table.error(f"its cells hold over {limit} of text. Take a sample.")


def check_cell_lengths(table: RawTable) -> None:
    n_bytes = 0
    for column in (column for column in table.cells if column.dtype == pl.String):
        lengths = column.str.len_bytes()
        if len(rows := (lengths > MAX_CELL_BYTES).arg_true()):
            found = f"a cell of column {quoted(column.name)} has {lengths[rows[0]]:,} bytes"
            raise table.error(f"{found}; the limit is {MAX_CELL_BYTES:,}. Shorten it.", rows[0])
        n_bytes += int(lengths.cast(pl.UInt64).sum())
    check_text_size(table, n_bytes)
