"""The Parquet files of a folder as one table, in parts that fit a worker's memory."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from plainfit._data.blocks import row_slices
from plainfit.tables.options import ReadOptions
from plainfit.tables.raw import RawTable, TableError, quoted
from plainfit.tables.sources import open_table

PART_CELLS = 1 << 24
_SUFFIXES = (".parquet", ".parq", ".pq")
_INDEX = re.compile(r"__null_dask_index__|__index_level_\d+__")


class Part(NamedTuple):
    """Some rows of a file. `start` counts the rows before them in the whole folder."""

    path: Path
    rows: slice
    start: int
    schema: pl.Schema
    options: ReadOptions

    def open(self) -> RawTable:
        with _explaining_damage(self.path):
            lazy = _scan(self.path)[self.rows].select(self.schema.names())
            cells = lazy.cast(self.schema).collect()
        place = f", counting from row {self.rows.start + 1:,}" * (self.rows.start > 0)
        return as_table(cells, f"{self.path}{place}", self.options)


class Folder:
    """Files lie in the order of their names. Folders such as year=2024 give a column each."""

    def __init__(self, source: Any, options: ReadOptions) -> None:
        if not isinstance(source, str | os.PathLike):
            raise TypeError("With a scheduler, the table is the path of a folder of Parquet files.")
        self.name, self.options = str(source), options
        self.path = Path(source).expanduser().resolve(strict=True)
        self.lengths, schemas = {}, {}
        for path in _parquet_files(self.path):
            with _explaining_damage(path):
                if length := _scan(path).select(pl.len()).collect().item():
                    self.lengths[path], schemas[path] = length, _schema_of(path)
        if not schemas:
            cure = "With --scheduler, pass a folder of files that end in .parquet"
            raise TableError(f"{source}: it holds no Parquet file with rows. {cure}.")
        self.n_rows, self.schema = sum(self.lengths.values()), _common_schema(schemas)

    def parts(self, width: int = 0) -> list[Part]:
        """`width` is the number of cells that each row will grow to."""
        most, parts, start = PART_CELLS // max(width, len(self.schema)), [], 0
        for path, length in self.lengths.items():
            for rows in row_slices(length, -(-length // -(-length // max(most, 1)))):
                parts.append(Part(path, rows, start + rows.start, self.schema, self.options))
            start += length
        return parts


def as_table(cells: pl.DataFrame, name: str, options: ReadOptions) -> RawTable:
    table = open_table(cells, options)
    return replace(table, name=name, origin=replace(table.origin, format="Parquet"))


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, hive_partitioning=True, glob=False)


def _schema_of(path: Path) -> pl.Schema:
    """Without an unnamed index, which pandas and Dask store as a column."""
    columns = _scan(path).collect_schema().items()
    return pl.Schema((name, dtype) for name, dtype in columns if not _INDEX.fullmatch(name))


def _parquet_files(folder: Path) -> list[Path]:
    def is_data(path: Path) -> bool:  # Spark and Delta Lake keep their records under _names.
        is_hidden = any(part[0] in "._" for part in path.relative_to(folder).parts)
        return path.suffix.lower() in _SUFFIXES and path.is_file() and not is_hidden

    def by_number(path: Path) -> list[Any]:  # So that part.2 comes before part.10.
        pieces = re.split(r"([0-9]+)", str(path))
        return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]

    return sorted(filter(is_data, [folder, *folder.rglob("*")]), key=by_number)


def _common_schema(schemas: dict[Path, pl.Schema]) -> pl.Schema:
    """Each column's type is one that holds its values in every file."""
    (first, common), *others = schemas.items()
    for path, schema in others:
        if odd := sorted(set(schema).symmetric_difference(common)):
            found = f"only one of it and {first} has the column {quoted(odd[0])}"
            raise TableError(f"{path}: {found}. Every file needs the same columns.")
        for name, dtype in schema.items():
            if dtype != common[name]:
                common[name] = _common_type(path, name, common[name], dtype)
    return common


def _common_type(path: Path, name: str, usual: Any, own: Any) -> Any:
    if pl.Null in (usual, own):
        return own if usual == pl.Null else usual
    if all(each in (pl.String, pl.Categorical, pl.Enum) for each in (usual, own)):
        return pl.String
    if not (usual.is_numeric() and own.is_numeric()) and usual.base_type() != own.base_type():
        found = f"column {quoted(name)} holds {own} here but {usual} in earlier files"
        raise TableError(f"{path}: {found}. Write it with one type.")
    empty = [pl.DataFrame(schema={name: each}) for each in (usual, own)]
    return pl.concat(empty, how="vertical_relaxed").schema[name]


@contextmanager
def _explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise TableError(f"{path}: a worker cannot see it. Use a path that all share.") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise TableError(f"{path}: this Parquet file cannot be read ({error}).") from None
