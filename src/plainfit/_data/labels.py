"""Labels and categories of any type, as small integer codes."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

type Codes = NDArray[np.int32]

MISSING = -1
_MAX_COUNTED_RANGE = 1 << 16
_SHORT_SERIES = 8000  # Python is done with these before Polars has started.


def factorize(column: Any) -> tuple[NDArray[Any], Codes]:
    """Return a column's distinct values in order, and each cell's index among them, or MISSING.

    The column is a 1-D array, or a series from any library. Values keep their type: nullable
    integers stay integers.
    """
    if type(column) is not np.ndarray:
        series = nw.from_native(column, series_only=True, pass_through=True)
        if isinstance(series, nw.Series):
            return _factorize_series(series)
        column = np.asarray(column)
    if column.dtype.kind == "O":
        return _factorize_objects(column.tolist())
    if column.dtype.kind in "iub" and column.size:
        low, high = int(column.min()), int(column.max())
        if high - low < min(_MAX_COUNTED_RANGE, 16 * column.size) and high < 2**63:
            return _factorize_small_integers(column, low, high)
    values = np.unique(column)
    values = values[values == values]  # NaN and NaT differ from themselves.
    codes = np.searchsorted(values, column).astype(np.int32)
    codes[codes == len(values)] = MISSING
    return values, codes


def look_up(column: Any, categories: NDArray[Any], name: str = "A column") -> Codes:
    """Each cell's index among sorted categories: one past the last for a new value, or MISSING."""
    values, codes = factorize(column)
    places = np.zeros(len(values), np.intp)
    if len(values) and len(categories):
        values, categories = _comparable(values, categories)
        try:
            places = np.searchsorted(categories, values)
        except TypeError:
            then, now = (f"values such as {each.item(0)!r}" for each in (categories, values))
            raise changed_type_error(name, then, now) from None
        places[categories.take(places, mode="clip") != values] = len(categories)
    return np.append(places, MISSING).astype(np.int32).take(codes)


def changed_type_error(name: str, then: str, now: str) -> ValueError:
    return ValueError(
        f"{name} held {then} in training, but now holds {now}. Give it the same type."
    )


def _comparable(*arrays: NDArray[Any]) -> list[NDArray[Any]]:
    if all(each.dtype.kind == "f" for each in arrays):  # 0.1 differs between precisions.
        return [each.astype(min(each.dtype for each in arrays)) for each in arrays]
    # NumPy would spell out numbers to compare them with strings.
    return [each.astype(object) if each.dtype.kind in "US" else each for each in arrays]


def _factorize_small_integers(
    column: NDArray[Any], low: int, high: int
) -> tuple[NDArray[Any], Codes]:
    offsets = column.astype(np.int64) - low if low else column
    # The lowest and the highest occur, so two classes need no count.
    present = np.bincount(offsets.astype(np.intp, copy=False)) > 0 if high - low > 1 else None
    if present is None or present.all():
        return (np.arange(high - low + 1) + low).astype(column.dtype), offsets.astype(np.int32)
    code_of_offset = np.cumsum(present, dtype=np.int32) - 1
    return (np.flatnonzero(present) + low).astype(column.dtype), code_of_offset[offsets]


def _is_missing(value: Any) -> bool:
    same = value == value  # pandas' NA answers NA, which is neither true nor false.
    return value is None or not (isinstance(same, bool | np.bool_) and same)


def _factorize_objects(cells: list[Any]) -> tuple[NDArray[Any], Codes]:
    code_of = dict.fromkeys(cells, MISSING)
    present = [value for value in code_of if not _is_missing(value)]
    try:
        present.sort()
    except TypeError:
        kinds = " and ".join(sorted({type(value).__name__ for value in present}))
        raise TypeError(f"A column of labels mixes {kinds}. Convert them to one type.") from None
    code_of.update((value, code) for code, value in enumerate(present))
    codes = np.fromiter(map(code_of.__getitem__, cells), np.int32, len(cells))
    return np.fromiter(present, object, len(present)), codes


def _factorize_series(series: nw.Series[Any]) -> tuple[NDArray[Any], Codes]:
    native = series.to_native()
    if series.implementation.is_pandas():
        first_seen, uniques = native.factorize()
        values, order = factorize(np.asarray(uniques))
        return values, np.append(order, np.int32(MISSING))[first_seen]
    if series.dtype in (nw.String, nw.Categorical, nw.Enum):
        if not series.implementation.is_polars() or len(series) < _SHORT_SERIES:
            return _factorize_objects(series.to_list())
        polars = nw.get_native_namespace(series)
        names = native.unique().drop_nulls().cast(polars.String).sort()
        coded = native.cast(polars.Enum(names)).to_physical().cast(polars.Int32)
        return np.array(names.to_list(), object), coded.fill_null(MISSING).to_numpy(writable=True)
    if not series.null_count():
        return factorize(series.to_numpy())
    codes = np.full(len(series), MISSING, np.int32)
    values, codes[~series.is_null().to_numpy()] = factorize(series.drop_nulls().to_numpy())
    return values, codes
