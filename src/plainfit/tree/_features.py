"""X as trees read it: numbers as they are, categories as codes, and missing cells as NaN."""

import datetime
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from plainfit._data.features import (
    FLOATS,
    Matrix,
    Values,
    check_columns,
    check_features,
    check_finite,
    check_matrix,
)
from plainfit._data.labels import MISSING, changed_type_error, factorize, look_up
from plainfit._data.lazy import refuse_dask
from plainfit._data.parameters import refuse
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map
from plainfit.tree._few_rows import read_few_rows
from plainfit.tree._packed import MAX_FEATURES

MAX_ROWS = 10**9  # Nodes are numbered with 32 bits.

_SECOND = np.timedelta64(1, "s")
_OTHER_NUMBERS = frozenset(map(np.dtype, "?bBhHiIlLqQ"))  # Kernels read these as they are.
_LABEL_TYPES = (nw.String, nw.Categorical, nw.Enum)
_CURE = "Name the columns that hold categories in categorical_features."
_WANTED = "'from_dtype', None, or a list of column indices, of names or of one boolean a column"


def read_features(estimator: Any, X: Any, *, reset: bool) -> Matrix:
    """Check X as `check_features` does. With `reset`, also learn the estimator's `categories_`.

    Without, infinities may be left for the trees to refuse.
    """
    frame = None
    if type(X) is not np.ndarray:
        if not reset and (numbers := read_few_rows(estimator, X)) is not None:
            return numbers
        refuse_dask(X, "X", type(estimator).__name__)
        frame = _as_frame(X)
    chosen = estimator.categorical_features
    if reset:
        is_special = chosen is not None and not _is_from_dtype(chosen)
    else:
        is_special = estimator.is_categorical_ is not None or bool(estimator._time_columns)
    if frame is not None:
        is_special |= not _is_numeric(frame)
    elif isinstance(X, np.ndarray):
        is_special |= X.dtype.kind in "mM"

    X = (
        _read_by_column(estimator, X, frame, reset)
        if is_special
        else _read_numbers(estimator, X, reset)
    )
    if X.shape[0] > MAX_ROWS:
        raise ValueError(f"X has {X.shape[0]:,} rows, but a tree takes at most {MAX_ROWS:,}.")
    return X


def _as_frame(X: Any) -> nw.DataFrame[Any] | None:
    if not (hasattr(X, "shape") and hasattr(X, "columns")):
        return None  # Narwhals takes longer to say so than a tree takes to predict a row.
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame) else None


def _is_from_dtype(chosen: Any) -> bool:
    return isinstance(chosen, str) and chosen == "from_dtype"


def _is_numeric(frame: nw.DataFrame[Any]) -> bool:
    return all(dtype.is_numeric() or dtype == nw.Unknown for dtype in frame.schema.values())


def _read_numbers(estimator: Any, X: Any, reset: bool) -> Matrix:
    dtypes: tuple[Any, ...] = FLOATS
    if (isinstance(X, np.ndarray) or scipy.sparse.issparse(X)) and X.dtype in _OTHER_NUMBERS:
        dtypes = (X.dtype,)
    # Prediction notices infinities itself, as it reads the cells.
    values: Values = "finite or NaN" if reset else "unchecked"
    try:
        X = check_features(estimator, X, reset=reset, dtypes=dtypes, sparse="csr", values=values)
    except ValueError as error:
        if "convert string" not in str(error):
            raise
        raise ValueError(f"X is not numeric ({error}). {_CURE}") from None
    if (n_features := X.shape[1]) > MAX_FEATURES:
        raise ValueError(
            f"X has {n_features:,} columns, but a tree takes at most {MAX_FEATURES:,}."
        )
    if reset:
        estimator.is_categorical_, estimator.categories_ = None, [None] * X.shape[1]
        estimator._time_columns = []
    return X


def _read_by_column(estimator: Any, X: Any, frame: nw.DataFrame[Any] | None, reset: bool) -> Matrix:
    if scipy.sparse.issparse(X):
        raise ValueError("A sparse X cannot have categorical columns. Pass X.toarray().")
    if frame is None:
        X = X if isinstance(X, np.ndarray) else np.array(X, object)
    shape = X.shape if frame is None else frame.shape
    if len(shape) != 2 or 0 in shape:
        check_matrix(np.zeros(shape))  # Raises the usual error.
    check_columns(estimator, X, reset=reset)
    columns = list(np.asarray(X).T if frame is None else frame.iter_columns())
    names = list(range(shape[1])) if frame is None else frame.columns

    if reset:
        mask = _categorical_mask(estimator.categorical_features, frame, shape[1])
        estimator.is_categorical_ = mask if mask.any() else None
        estimator.categories_, estimator._time_columns = [None] * shape[1], []
    numbers = np.empty(shape, order="F")

    def read(j: int) -> None:
        is_categorical = estimator.is_categorical_ is not None and estimator.is_categorical_[j]
        reader = _read_categories if is_categorical else _read_quantities
        numbers[:, j] = reader(estimator, j, f"Column {names[j]!r} of X", columns[j], reset)

    parallel_map(read, range(shape[1]), count_threads(estimator.n_jobs, work=4 * numbers.size))
    if reset:
        estimator._time_columns.sort()
    check_finite(numbers, allow_nan=True)
    return numbers


def _read_categories(estimator: Any, j: int, name: str, column: Any, reset: bool) -> NDArray[Any]:
    if reset:
        values, codes = factorize(column)
        estimator.categories_[j] = values.astype(object) if values.dtype.kind in "US" else values
    else:
        codes = look_up(column, estimator.categories_[j], name)
    return np.where(codes == MISSING, np.nan, codes)


def _read_quantities(estimator: Any, j: int, name: str, column: Any, reset: bool) -> NDArray[Any]:
    """Dates and durations count in seconds."""
    cells = _as_array(column, name)
    is_time = cells.dtype.kind in "mM"
    if is_time:
        cells = (cells if cells.dtype.kind == "m" else cells - np.datetime64(0, "s")) / _SECOND
    if reset:
        estimator._time_columns.extend([j] * is_time)
    elif is_time != (j in estimator._time_columns) and not np.isnan(cells).all():
        then, now = ("numbers", "times") if is_time else ("times", "numbers")
        raise changed_type_error(name, then, now)
    return cells


def _categorical_mask(chosen: Any, frame: nw.DataFrame[Any] | None, n_features: int) -> Any:
    mask = np.zeros(n_features, np.bool_)
    if frame is not None and _is_from_dtype(chosen):
        return np.array([dtype in _LABEL_TYPES for dtype in frame.schema.values()])
    if chosen is None or _is_from_dtype(chosen) or (listed := np.asarray(chosen)).size == 0:
        return mask
    if listed.ndim == 1 and listed.dtype.kind == "b" and len(listed) == n_features:
        return listed.copy()
    if listed.ndim == 1 and listed.dtype.kind in "iu" and np.isin(listed, range(n_features)).all():
        mask[listed] = True
        return mask
    if listed.ndim == 1 and listed.dtype.kind in "UO" and frame is not None:
        if unknown := [name for name in listed.tolist() if name not in frame.columns]:
            raise ValueError(f"categorical_features names {unknown}, which X does not have.")
        return np.array([name in listed.tolist() for name in frame.columns])
    raise refuse("categorical_features", chosen, f"{_WANTED}, for these {n_features} columns")


def _as_array(column: Any, name: str) -> NDArray[Any]:
    """A column as float64, or as NumPy's dates or durations."""
    if isinstance(column, nw.Series):
        series, column = column, column.to_numpy()
        if column.dtype.kind == "O" and series.dtype.is_numeric():  # Decimal, or nullable.
            column = series.cast(nw.Float64).to_numpy()
    try:
        if column.dtype.kind != "O":
            return np.asarray(column, None if column.dtype.kind in "mM" else np.float64)
        values, codes = factorize(column)
        if len(values) and isinstance(values[0], datetime.date):
            return np.append(values.astype("datetime64[us]"), np.datetime64("NaT", "us"))[codes]
        return np.append(values.astype(np.float64), np.nan)[codes]
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not numeric ({error}). {_CURE}") from None
