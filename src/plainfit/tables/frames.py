"""Another library's data frame, or a dict of columns, as a Polars frame."""

from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import polars as pl

from plainfit._data.lazy import refuse_dask


def to_polars(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source if isinstance(source, pl.DataFrame) else source.collect()
    if isinstance(source, Mapping):
        try:
            return pl.DataFrame(source, strict=False)
        except pl.exceptions.ShapeError:
            raise ValueError("The table's columns differ in length. Pad them with None.") from None
    refuse_dask(source, "table")
    frame = nw.from_native(source, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(
            "A table is a path, a pandas, Polars or Arrow data frame, or a dict of columns, "
            f"not {type(source).__name__}."
        )
    return pl.DataFrame({str(each.name): _column_to_polars(each) for each in frame.iter_columns()})


def declared_categories(source: Any) -> list[str]:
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
