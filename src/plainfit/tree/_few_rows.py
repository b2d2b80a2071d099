"""A few rows of a data frame, as a service predicts them.

Each column of a frame costs many microseconds to reach, and a cell only a fraction of one. So plain
numbers and strings are read cell by cell. Anything else is left to `read_features`.
"""

import math
from bisect import bisect_left
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats

_MAX_ROWS = 32


def read_few_rows(estimator: Any, X: Any) -> Floats | None:
    """What `read_features` would return for a fitted estimator, or None if that must be asked."""
    is_pandas = is_pandas_dataframe(X)
    if not (is_pandas or is_polars_dataframe(X)) or not 0 < len(X) <= _MAX_ROWS:
        return None
    names, known = X.columns, getattr(estimator, "feature_names_in_", None)
    if known is None or estimator._time_columns:
        return None
    if (names.tolist() if is_pandas else names) != known.tolist():
        return None
    rows = X.to_numpy(object).tolist() if is_pandas else X.rows()
    try:
        return np.array([list(map(_read_cell, row, estimator.categories_)) for row in rows], float)
    except TypeError:
        return None


def _read_cell(cell: Any, categories: NDArray[Any] | None) -> float:
    kind = type(cell)
    if cell is None or (kind is float and math.isnan(cell)):
        return math.nan
    if categories is None and kind in (float, int, bool) and abs(cell) < 1e308:
        return float(cell)
    if categories is not None and categories.dtype == object and kind is str:
        place = bisect_left(categories, cell)
        return place if place < len(categories) and categories[place] == cell else len(categories)
    raise TypeError
