"""The largest table that is read. docs/limits.md lists these."""

import polars as pl

from plainfit.tables.raw import RawTable, quoted

MAX_FILE_BYTES = 2**31  # Of text, or of a workbook's XML, once unpacked.
MAX_DATA_BYTES = 2**33  # Of a Parquet file's pages, or of all cells' text with its repeats.
MAX_ROWS = 100_000_000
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
    if n_rows > MAX_ROWS:
        raise table.error(f"it has over {MAX_ROWS:,} rows, which is the limit. Take a sample.")
    check_cell_count(table, n_rows * n_columns)


def check_cell_count(table: RawTable, n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise table.error(f"it has {n_cells:,} cells; the limit is {MAX_CELLS:,}. Take a sample.")


def is_mostly_unused(n_cells: int, n_used: int) -> bool:
    """Whether a stray cell far from the others would make a small file a huge grid."""
    return n_cells > 10 * n_used + _MAX_UNUSED_CELLS


def check_data_size(table: RawTable, n_bytes: int) -> None:
    if n_bytes > MAX_DATA_BYTES:
        limit = f"{MAX_DATA_BYTES / 2**30:g} GiB"
        raise table.error(f"its cells unpack to over {limit}. Take a sample.")


def check_cell_lengths(table: RawTable) -> None:
    n_bytes = 0
    for column in (column for column in table.cells if column.dtype == pl.String):
        lengths = column.str.len_bytes()
        if len(rows := (lengths > MAX_CELL_BYTES).arg_true()):
            found = f"a cell of column {quoted(column.name)} has {lengths[rows[0]]:,} bytes"
            raise table.error(f"{found}; the limit is {MAX_CELL_BYTES:,}. Shorten it.", rows[0])
        n_bytes += int(lengths.cast(pl.UInt64).sum())
    check_data_size(table, n_bytes)
