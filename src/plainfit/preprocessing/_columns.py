"""The columns of any library's table, as numbers, parts of dates, or labels."""

import datetime
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from plainfit._data.labels import factorize
from plainfit._data.lazy import refuse_dask
from plainfit._runtime.arrays import Floats

type Column = Any  # A Narwhals series or a 1-D array.

DATE_PARTS = ("days", "month", "day", "weekday", "hour")
_DAY, _HOUR = np.timedelta64(1, "D"), np.timedelta64(1, "h")
_WEEKDAY_OF_EPOCH = 3  # 1 January 1970 was a Thursday, and Monday is 0.
_ARRAY_KINDS = {"number": "fiubm", "date": "M", "category": "UST"}


def as_table(X: Any) -> tuple[Any, list[Column]]:
    """X as a frame or a 2-D array, and its columns."""
    refuse_dask(X, "X")
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        if 0 in frame.shape:
            raise ValueError(f"X needs at least one row and column, but has shape {frame.shape}.")
        return X, list(frame.iter_columns())
    from sklearn.utils import check_array  # The statistics start sooner without it.

    dtype = object if isinstance(X, list | tuple) else None  # Or numbers would turn into strings.
    array = check_array(X, dtype=dtype, ensure_all_finite=False)
    return array, list(array.T)


def kind_of(column: Column) -> str | None:
    """ "number", "date" or "category"; None if every cell is missing."""
    if isinstance(column, nw.Series):
        dtype = column.dtype
        if column.null_count() == len(column):
            return None
        if dtype.is_numeric() or dtype in (nw.Boolean, nw.Duration):
            return "number"
        if dtype in (nw.Date, nw.Datetime):
            return "date"
        if dtype in (nw.String, nw.Categorical, nw.Enum):
            return "category"
        column = column.to_numpy()
    for kind, array_kinds in _ARRAY_KINDS.items():
        if column.dtype.kind in array_kinds:
            return kind
    values = factorize(column)[0]
    if not len(values):
        return None
    if isinstance(values[0], Real | Decimal | np.bool_):
        return "number"
    return "date" if isinstance(values[0], datetime.date) else "category"


def native(column: Column) -> Any:
    return column.to_native() if isinstance(column, nw.Series) else column


def as_numbers(column: Column) -> Floats:
    """Float64 with NaN for missing cells. A duration is its seconds."""
    if isinstance(column, nw.Series):
        is_plain = column.dtype.is_numeric() or column.dtype == nw.Boolean
        column = (column.cast(nw.Float64) if is_plain else column).to_numpy()
    if column.dtype.kind == "m":
        return np.asarray(column / np.timedelta64(1, "s"))
    return _convert(column, np.array(np.nan))


def as_numbers_or_days(column: Column) -> Floats:
    """A column that is not of categories, with NaN for missing cells, and dates as days."""
    if (kind := kind_of(column)) is None:
        return np.full(len(column), np.nan)
    return date_part(as_dates(column), "days") if kind == "date" else as_numbers(column)


def without_infinity(numbers: Floats, name: Any) -> Floats:
    if (is_infinite := np.isinf(numbers)).any():
        where = f"row {is_infinite.argmax()} of column {name!r}"
        raise ValueError(f"Input X contains infinity, first at {where}. Make it missing.")
    return numbers


def changed_kind_error(name: Any, then: str, now: str) -> ValueError:
    return ValueError(f"Column {name!r} was a {then} in fit, but is a {now}. Convert it.")


def as_dates(column: Column) -> NDArray[np.datetime64]:
    """Microseconds with NaT for missing cells; in UTC, if the column has a time zone."""
    if isinstance(column, nw.Series):
        if getattr(column.dtype, "time_zone", None):
            column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        column = column.to_numpy()
    return _convert(column, np.array("NaT", "M8[us]"))


def _convert(cells: NDArray[Any], missing: NDArray[Any]) -> NDArray[Any]:
    if cells.dtype.kind != "O":
        return cells.astype(missing.dtype, copy=False)
    values, codes = factorize(cells)
    return np.append(values.astype(missing.dtype), missing)[codes]


def date_part(dates: NDArray[np.datetime64], part: str) -> Floats:
    """One of DATE_PARTS, with NaN for missing dates. "days" counts from the start of 1970."""
    midnight = dates.astype("M8[D]")
    epoch = np.datetime64(0, "D")
    match part:
        case "days":
            return np.asarray((dates - epoch) / _DAY)
        case "month":
            return np.asarray(
                (dates.astype("M8[M]") - dates.astype("M8[Y]")) / np.timedelta64(1, "M") + 1
            )
        case "day":
            return np.asarray((midnight - dates.astype("M8[M]")) / _DAY + 1)
        case "weekday":
            return np.asarray(((midnight - epoch) / _DAY + _WEEKDAY_OF_EPOCH) % 7)
    return np.asarray(np.floor((dates - midnight) / _HOUR))
