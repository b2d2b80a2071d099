"""Checks of the true and predicted values that metrics compare."""

from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils import check_array

from plainfit._data.labels import Codes
from plainfit._data.targets import check_label_columns


def count_rows(y_true: Any, y_pred: Any) -> int:
    """The number of rows, which must be the same in both and not zero."""
    n_true, n_predicted = (y.shape[0] if hasattr(y, "shape") else len(y) for y in (y_true, y_pred))
    if n_true != n_predicted:
        raise ValueError(
            f"Found inconsistent numbers of samples: {n_true} true values but {n_predicted} "
            "predictions."
        )
    if not n_true:
        raise ValueError("Found empty input: a metric needs at least one row.")
    return int(n_true)


def as_numbers(values: Any, name: str) -> NDArray[Any]:
    """A numeric array of one or two dimensions. Missing values become NaN, and are not refused."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    array = np.asarray(values)
    if array.dtype.kind in "fiub" and array.ndim in (1, 2) and array.size:
        return array
    options = {"ensure_2d": False, "ensure_all_finite": False, "input_name": name}
    return np.asarray(check_array(values, dtype=np.float64, **options))


def label_columns(y: Any, n_rows: int) -> list[tuple[NDArray[Any], Codes]]:
    """Each output's sorted classes and codes. A sparse matrix of indicators is made dense."""
    return check_label_columns(y.toarray() if scipy.sparse.issparse(y) else y, n_rows)


def places_among(labels: NDArray[Any], classes: NDArray[Any]) -> Codes:
    """Each label's index in `classes`, or -1. Strings cannot be looked up among numbers."""
    wanted, known = labels.tolist(), classes.tolist()
    if isinstance(wanted[0], str) != isinstance(known[0], str):
        raise ValueError(
            f"Mix of label input types (string and number), such as {known[0]!r} and "
            f"{wanted[0]!r}. Convert them to one type."
        )
    place = {label: index for index, label in enumerate(known)}
    return np.array([place.get(label, -1) for label in wanted], np.int32)
