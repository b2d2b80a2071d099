"""Reading a Parquet file, once its footer shows that it will fit."""

import io
from typing import Any

import polars as pl

from plainfit.tables import limits
from plainfit.tables.raw import RawTable, TableError

# The numbers of the fields of the footer and of a page's header, then of Thrift's types.
_ROW_GROUPS, _CHUNKS, _CHUNK_FACTS, _N_VALUES, _UNPACKED_BYTES = 4, 1, 3, 5, 6
_N_ROWS, _PACKED_BYTES, _DATA_START, _DICTIONARY_START = 3, 7, 9, 11
_PAGE_UNPACKED, _PAGE_PACKED, _PAGE_VALUES, _DICTIONARY = 2, 3, 1, 7
_PAGE_KINDS = (5, _DICTIONARY, 8)
_TRUE, _FALSE, _BYTE, _INT16, _INT32, _INT64, _DOUBLE, _BINARY, _LIST, _SET = range(1, 11)
_STRUCT = 12
_DAMAGED = (
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError),
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError),
)


def read_parquet(table: RawTable, content: bytes) -> pl.DataFrame:
    try:
        _check_size(table, content)
        plan = pl.scan_parquet(content)
        limits.check_shape(table, 1, len(plan.collect_schema()))
        return plan.collect()
    except TableError:
        raise
    except _DAMAGED as error:
        raise table.error("this Parquet file is damaged or cut short. Copy it again.") from error


def _check_size(table: RawTable, content: bytes) -> None:
    """Polars does not tell how large the pages are once unpacked, or how many values lists hold."""
    length = int.from_bytes(content[-8:-4], "little")
    footer = _read_struct(io.BytesIO(content[-8 - length : -8]))
    limits.check_shape(table, footer[_N_ROWS], 1)
    chunks = [chunk[_CHUNK_FACTS] for group in footer[_ROW_GROUPS] for chunk in group[_CHUNKS]]
    limits.check_cell_count(table, sum(abs(chunk[_N_VALUES]) for chunk in chunks))
    limits.check_data_size(table, sum(abs(chunk[_UNPACKED_BYTES]) for chunk in chunks))
    file = io.BytesIO(content)
    limits.check_data_size(
        table, sum(_measure_pages(file, each) for each in chunks if each[_N_VALUES])
    )


def _measure_pages(file: io.BytesIO, chunk: dict[int, Any]) -> int:
    """A column chunk's unpacked bytes. Polars aborts at a page with a wild count."""
    start = file.seek(chunk.get(_DICTIONARY_START) or chunk[_DATA_START])
    n_bytes = 0
    while file.tell() < start + chunk[_PACKED_BYTES]:
        page = _read_struct(file)
        counts = [page[kind][_PAGE_VALUES] for kind in _PAGE_KINDS if kind in page]
        most = chunk[_N_VALUES] + page[_PAGE_UNPACKED] * (_DICTIONARY in page)
        if min(page[_PAGE_UNPACKED], page[_PAGE_PACKED], *counts) < 0 or sum(counts) > most:
            raise ValueError("a page has an impossible size")
        n_bytes += page[_PAGE_UNPACKED]
        file.seek(page[_PAGE_PACKED], io.SEEK_CUR)
    return n_bytes


def _read_struct(file: io.BytesIO) -> dict[int, Any]:
    fields, number = {}, 0
    while head := file.read(1)[0]:
        step, kind = divmod(head, 16)
        number = number + step if step else _read_value(file, _INT16)
        fields[number] = kind == _TRUE if kind in (_TRUE, _FALSE) else _read_value(file, kind)
    return fields


def _read_value(file: io.BytesIO, kind: int) -> Any:
    if kind in (_INT16, _INT32, _INT64):
        zigzag = _read_varint(file)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == _STRUCT:
        return _read_struct(file)
    if kind in (_LIST, _SET):
        count, kind = divmod(file.read(1)[0], 16)
        return [
            _read_value(file, kind) for _ in range(_read_varint(file) if count == 15 else count)
        ]
    length = (
        _read_varint(file) if kind == _BINARY else {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}[kind]
    )
    if len(value := file.read(min(length, 2**31))) < length:
        raise ValueError("its footer is cut short")
    return value


def _read_varint(file: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = file.read(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise ValueError("its footer holds an endless number")
