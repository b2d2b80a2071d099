"""Where a table comes from: a file, known by its first bytes, or a data frame."""

import gzip
import io
import mmap
import os
import zlib
from pathlib import Path
from typing import Any

from plainfit.tables import limits
from plainfit.tables.decoding import Content, MappedFile, as_utf8
from plainfit.tables.delimited import split_cells
from plainfit.tables.layout import find_table
from plainfit.tables.options import ReadOptions
from plainfit.tables.parquet import read_parquet
from plainfit.tables.raw import RawTable, quoted

_PARQUET, _GZIP, _ZIP = b"PAR1", b"\x1f\x8b", b"PK\x03\x04"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as a plain .xlsx",
    b"%PDF-": "a PDF document. Export the table as CSV",
    b"SQLite format 3": "an SQLite database. Export a table as CSV",
    b"ARROW1\0": "an Arrow file. Convert it to Parquet",
    b"BZh91AY": "compressed with bzip2. Unpack it",
    b"\xfd7zXZ": "compressed with xz. Unpack it",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it",
    **dict.fromkeys(
        [b"<html", b"<HTML", b"<!DOCTYPE", b"<!doctype", b"<table", b"<?xml"],
        "HTML or XML. Open it in a spreadsheet, and save it as CSV or .xlsx",
    ),
    **dict.fromkeys([b'{"', b'[{"', b"{\n", b"[\n"], "JSON. Convert it to CSV or Parquet"),
    _GZIP: "compressed twice. Unpack it",
}
_USUAL_EXPANSION = 30
_SMALLEST_MAPPED = 1 << 23
_START_BYTES = 1 << 12


def open_table(source: Any, options: ReadOptions) -> RawTable:
    """Find the cells of a file, a data frame, or a dict of columns."""
    if isinstance(source, str | os.PathLike):
        table = RawTable(str(source), options)
        _read_file(table, Path(source).expanduser())
    else:
        from plainfit.tables.frames import declared_categories, to_polars

        table = RawTable("The table", options, to_polars(source))
        declared = declared_categories(source)
        table.coded = [name for name in declared if table.cells[name].dtype.is_numeric()]
    if table.cells.is_empty():
        raise table.error("it has no rows of data.")
    for place, name in enumerate(table.cells.columns, 1):
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            raise table.error(f"Polars takes the name {quoted(name)} for a pattern. Rename it.")
        if not name:
            table.cells = table.cells.rename({name: f"unnamed_{place}"})
    return table


def _read_file(table: RawTable, path: Path) -> None:
    if path.is_dir():
        cure = (
            "Name a file; or for `train` or `predict` on its Parquet files, add --scheduler local"
        )
        raise table.error(f"it is a folder. {cure}.")
    content = _read_bytes(table, path)
    if is_packed := content[:_START_BYTES].startswith(_GZIP):
        content = _unpack(table, content[:])
    start = content[:_START_BYTES]
    for signature, what in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise table.error(f"it is {what}.")

    if start.startswith(_PARQUET) and (b"\0" in start or content[-len(_PARQUET) :] == _PARQUET):
        table.origin.format = "Parquet"
        table.cells = read_parquet(table, content[:])
        limits.check_cell_lengths(table)
    elif start.startswith(_ZIP):
        from plainfit.tables.workbook import read_sheet

        table.origin.format = "Excel workbook"
        find_table(table, read_sheet(table, content[:]))
        limits.check_cell_lengths(table)
    else:
        table.origin.format = "text"
        find_table(table, split_cells(table, as_utf8(table, content)))
    table.origin.format += ", gzipped" * is_packed


def _read_bytes(table: RawTable, path: Path) -> Content:
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if not file.peek(len(_PARQUET)).startswith(_PARQUET):
            limits.check_file_size(table, size)
        if size >= _SMALLEST_MAPPED:
            mapped = MappedFile(file.fileno(), 0, access=mmap.ACCESS_READ)
            mapped.path = path.resolve()
            return mapped
        # In pieces, as a pipe or a device does not tell its size.
        pieces, n_bytes = [], 0
        while piece := file.read(_SMALLEST_MAPPED):
            pieces.append(piece)
            limits.check_file_size(table, n_bytes := n_bytes + len(piece))
        return b"".join(pieces)


def _unpack(table: RawTable, packed: bytes) -> bytes:
    """A file that expands unusually is measured before it is given any more memory."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as file:
            start = file.read(min(_USUAL_EXPANSION * len(packed), limits.MAX_FILE_BYTES))
            size = file.seek(limits.MAX_FILE_BYTES + 1)
            limits.check_file_size(table, size)
        return start if size == len(start) else gzip.decompress(packed)
    except (OSError, EOFError, zlib.error) as error:
        raise table.error(f"this gzip file is damaged ({error}). Copy it again.") from None
