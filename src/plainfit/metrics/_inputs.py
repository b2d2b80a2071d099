"""Checks of the true and predicted values that metrics compare."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils import check_array

from plainfit._data.contingency import Coded
from plainfit._data.finite import check_finite
from plainfit._data.labels import MISSING, Codes, factorize
from plainfit._data.lazy import refuse_dask
from plainfit._data.targets import ContinuousLabelsError, check_label_columns, check_weights
from plainfit._runtime.arrays import Floats
from plainfit.metrics._sums import sum_over_rows

_MAX_OWN_CODES = 64


def rows_and_weights(y_true: Any, y_pred: Any, sample_weight: Any) -> tuple[int, Floats | None]:
    """The number of rows, which must be the same in all three and not zero, and their weights."""
    lengths = [_length(y_true), _length(y_pred)]
    if sample_weight is not None and not np.isscalar(sample_weight):
        lengths += np.shape(sample_weight)[:1]
    if min(lengths) < max(lengths):
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: {lengths}. Each row "
            "needs one true value, one prediction and, if there are weights, one weight."
        )
    if not lengths[0]:
        raise ValueError("Found empty input. A score needs at least one row.")
    return lengths[0], check_weights(sample_weight, lengths[0])


def _length(values: Any) -> int:
    refuse_dask(values, "y")
    shape = values.shape if hasattr(values, "shape") else (len(values),) if _is_list(values) else ()
    if not shape:
        raise ValueError(f"A metric needs an array or a list of values, but was given {values!r}.")
    return int(shape[0])


def _is_list(values: Any) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, str | bytes | dict | set)


def as_numbers(values: Any, name: str) -> NDArray[Any]:
    """A numeric array of one or two dimensions. Missing values become NaN, and are not refused."""
    refuse_dask(values, name)
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    array = np.asarray(values)
    if array.dtype.kind in "fiub" and array.ndim in (1, 2) and array.size:
        return array
    options = {"ensure_2d": False, "ensure_all_finite": False, "input_name": name}
    return np.asarray(check_array(values, dtype=np.float64, **options))


def as_scores(values: Any, name: str) -> NDArray[Any]:
    """Finite numbers, with a single column made 1-D."""
    scores = as_numbers(values, name)
    check_finite(scores, name)
    return scores.reshape(-1) if scores.size == len(scores) else scores


def has_columns(y: Any) -> bool:
    """Whether y has several columns, rather than one label a row."""
    shape = y.shape if hasattr(y, "shape") else (len(y), *np.shape(next(iter(y))))
    return len(shape) > 1 and shape[1] > 1


def as_indicators(y: Any, name: str) -> Any:
    """A matrix of zeros and ones, with a column for each label, as booleans. Sparse stays so."""
    is_sparse = scipy.sparse.issparse(y)
    matrix = scipy.sparse.csr_array(y) if is_sparse else as_numbers(y, name)
    cells: Any = matrix.data if is_sparse else matrix
    if cells.dtype != bool and ((cells != 0) & (cells != 1)).any():
        raise ValueError(
            f"{name} has several columns, so it must hold only zeros and ones: the "
            "multiclass-multioutput format is not supported. Pass labels, not probabilities."
        )
    return matrix.astype(bool)


def dense(y: Any) -> Any:
    return y.toarray() if scipy.sparse.issparse(y) else y


def coded_labels(y: Any, n_rows: int, name: str = "y_true") -> Coded:
    """One column of labels of any type. A few whole numbers are used as they are."""
    if type(y) is not np.ndarray:
        series = nw.from_native(y, series_only=True, pass_through=True)
        is_series = isinstance(series, nw.Series)
        if is_series and (series.dtype.is_numeric() or series.dtype == nw.Boolean):
            y = y if series.null_count() else series.to_numpy()
    if type(y) is np.ndarray and y.ndim == 1 and is_whole(y):
        low, high = int(y.min()), int(y.max())
        if high - low < _MAX_OWN_CODES and abs(low) < 2**53:
            return Coded(np.arange(low, high + 1).astype(y.dtype), y, low)
    columns = label_columns(y, n_rows, name)
    if len(columns) > 1:
        raise ValueError(f"This metric needs one label a row, but got {len(columns)} columns.")
    return Coded(*columns[0])


def present_labels(y: Any, n_rows: int) -> Coded:
    """As `coded_labels`, with no unused label."""
    column = coded_labels(y, n_rows)
    if len(column.labels) <= 2:
        return column
    used, codes = factorize(column.places())
    return Coded(column.labels[used], codes)


def group_labels(labels: Any, name: str) -> Coded:
    """One column that names groups, such as clusters. Unlike classes, they may be fractions."""
    if has_columns(labels) or (values_and_codes := factorize(labels))[1].ndim > 1:
        raise ValueError(f"{name} must be 1D, with one label a row.")
    values, codes = values_and_codes
    if codes.min() == MISSING:
        raise ValueError(f"{name} contains NaN or no label at row {codes.argmin()}. Drop the row.")
    if values.dtype.kind == "f" and np.isinf(values).any():
        check_finite(values[codes], name)
    return Coded(values, codes)


def is_whole(column: NDArray[Any]) -> bool:
    if column.dtype.kind == "f":
        return not sum_over_rows(lambda block: block - np.rint(block) != 0, column, weights=None)
    return column.dtype.kind in "iub"


def label_columns(y: Any, n_rows: int, name: str) -> list[tuple[NDArray[Any], Codes]]:
    """Each output's sorted classes and codes. A sparse matrix of indicators is made dense."""
    try:
        return check_label_columns(dense(y), n_rows, name)
    except ContinuousLabelsError:
        raise ValueError(
            f"A metric of classes takes no continuous targets, but {name} holds fractions. Pass "
            "labels, as `predict` gives them; for numbers, use a regression metric."
        ) from None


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


def listed_labels(labels: Any) -> NDArray[Any]:
    """A `labels` parameter, in the order given."""
    listed = np.asarray(labels)
    if listed.ndim != 1 or not listed.size or len(set(listed.tolist())) < listed.size:
        fault = "must be unique" if listed.size else "should contain at least one label,"
        raise ValueError(f"Parameter 'labels' {fault} in a flat list, but is {labels!r}.")
    return listed


def class_indices(y_true: Any, labels: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The sorted classes, which are `labels` or else those in y_true, and each row's index."""
    column = present_labels(y_true, n_rows)
    if labels is None:
        return column.labels, column.places()
    classes = np.sort(listed_labels(labels))
    places = places_among(column.labels, classes)
    if places.min() < 0:
        lacking = column.labels[places < 0].tolist()
        raise ValueError(f"Classes of y_true are missing from 'labels': {lacking}. Add them.")
    return classes, places.take(column.places())


def positive_place(pos_label: Any, classes: NDArray[Any]) -> int:
    """The index of `pos_label` among at most two classes, or -1 if the only class is another."""
    known = classes.tolist()
    if pos_label in known:
        return int(known.index(pos_label))
    if len(known) > 1 or isinstance(pos_label, str) != isinstance(known[0], str):
        raise ValueError(f"pos_label={pos_label!r} is not a valid label. Choose from {known}.")
    return -1
