"""Checks of y and of sample weights."""

import warnings
from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_array

from plainfit._data.finite import check_finite
from plainfit._data.labels import MISSING, Codes, factorize
from plainfit._data.lazy import refuse_dask
from plainfit._data.parameters import ParameterError, check_number, refuse
from plainfit._runtime.arrays import Floats


class ContinuousLabelsError(ValueError):
    """Fractions were given where classes belong."""


def check_numbers(y: Any, n_rows: int, *, several_outputs: bool = False) -> Floats:
    """Return a regression target as finite float64: 1-D, or 2-D if it is and may be."""
    _refuse_absent_or_sparse(y)
    if type(y) is not np.ndarray or y.dtype.kind not in "fiub":
        y = check_array(y, dtype=np.float64, ensure_2d=False, ensure_all_finite=False)
    y = np.asarray(y, np.float64)
    _check_shape(y.shape, n_rows, several_outputs)
    check_finite(y, "y")
    return y if several_outputs else y.reshape(-1)


def check_labels(y: Any, n_rows: int) -> tuple[NDArray[Any], Codes]:
    """Return the sorted classes of a classification target, and each row's index among them."""
    (column,) = _label_columns(y, n_rows, several_outputs=False)
    return _encode(column)


def check_label_columns(y: Any, n_rows: int, name: str = "y") -> list[tuple[NDArray[Any], Codes]]:
    """As `check_labels`, for each output of a target that may have several."""
    return [_encode(column, name) for column in _label_columns(y, n_rows, several_outputs=True)]


def _label_columns(y: Any, n_rows: int, several_outputs: bool) -> list[Any]:
    _refuse_absent_or_sparse(y)
    if type(y) is not np.ndarray:
        y = nw.from_native(y, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(y, nw.Series | nw.DataFrame):
        _check_shape(y.shape, n_rows, several_outputs)
        return [
            each.to_native() for each in ([y] if isinstance(y, nw.Series) else y.iter_columns())
        ]
    labels = np.asarray(y)
    if labels is not y and labels.dtype.kind == "U" and (labels == "nan").any():
        labels = np.asarray(y, object)  # NumPy spells out a NaN in a list of strings.
    _check_shape(labels.shape, n_rows, several_outputs)
    return list(labels.reshape(n_rows, -1).T)


def _encode(column: Any, name: str = "y") -> tuple[NDArray[Any], Codes]:
    if isinstance(column, np.ndarray) and isinstance(column[0], list | tuple | set | np.ndarray):
        raise ValueError(f"{name} holds sequences. Give each label a column of zeros and ones.")
    classes, codes = factorize(column)
    if codes.min() == MISSING:
        raise ValueError(
            f"Input {name} contains NaN or a missing label, first at row {codes.argmin()}. "
            "Drop the rows that have no label."
        )
    if classes.dtype.kind == "O" and not isinstance(classes[0], str):
        classes = np.array(classes.tolist())
    if classes.dtype.kind == "c":
        raise ValueError(f"Complex data not supported in {name}.")
    if classes.dtype.kind == "f":
        if np.isinf(classes).any():
            raise ValueError(
                f"Input {name} contains infinity or a value too large to be a label, first at row "
                f"{np.isinf(classes)[codes].argmax()}. Replace or drop it."
            )
        if (fractions := classes[classes % 1 != 0]).size:
            raise ContinuousLabelsError(
                f"Unknown label type: {name} holds continuous values such as {fractions[0]:g}. "
                "Use a regressor to predict numbers, or turn the labels into strings."
            )
    return classes, codes


def _refuse_absent_or_sparse(y: Any) -> None:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    refuse_dask(y, "y")
    if type(y) is not np.ndarray and scipy.sparse.issparse(y):
        raise ParameterError("y must be dense, but is sparse. Pass y.toarray().")


def _check_shape(shape: tuple[int, ...], n_rows: int, several_outputs: bool) -> None:
    if len(shape) not in (1, 2) or 0 in shape[1:]:
        raise ValueError(
            f"y should be a 1d array, or 2d for several outputs, not of shape {shape}."
        )
    if shape[0] != n_rows:
        raise ValueError(
            "Found input variables with inconsistent numbers of samples: "
            f"X has {n_rows} rows but y has {shape[0]}."
        )
    if len(shape) == 2 and not several_outputs:
        if shape[1] > 1:
            raise ValueError(f"y should be a 1d array, but has shape {shape}. Pass one column.")
        message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=5)


def check_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """Return one finite, non-negative float64 weight a row, not all zero; or None for None."""
    if sample_weight is None:
        return None
    refuse_dask(sample_weight, "sample_weight")
    weights = np.asarray(sample_weight)
    if weights.dtype.kind == "c":
        raise ValueError("Complex data not supported in sample_weight.")
    weights = weights.astype(np.float64, copy=False)
    if weights.ndim > 1:
        raise ValueError(
            f"Sample weights must be 1D array or scalar, but sample_weight is {weights.ndim}D."
        )
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but needs one weight for each of the "
            f"{n_rows} rows."
        )
    check_finite(weights, "sample_weight")
    if weights.min() < 0:
        row = weights.argmin()
        raise ValueError(
            f"sample_weight must not be negative, but is {weights[row]:g} at row {row}."
        )
    if weights.max() > np.finfo(np.float64).max / n_rows:
        raise ValueError(
            f"sample_weight reaches {weights.max():g}, too much to add up. Rescale it."
        )
    if not weights.any():
        raise ValueError("Every sample weight is zero, so there is nothing to learn from.")
    return np.ascontiguousarray(weights)


def class_weights(
    class_weight: Any, classes: NDArray[Any], codes: Codes, weights: Floats | None
) -> Floats:
    """Each class's weight under a `class_weight` of None, "balanced" or a mapping from labels.

    "balanced" gives every class the same total, counting rows by their `weights`.
    """
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, weights, minlength=len(classes)).astype(np.float64)
        share = totals.sum() / np.count_nonzero(totals)
        return np.divide(share, totals, out=np.zeros_like(totals), where=totals > 0)
    if not isinstance(class_weight, Mapping):
        raise refuse(
            "class_weight", class_weight, "None, 'balanced' or a dict from label to weight"
        )
    labels = classes.tolist()
    unknown = class_weight.keys() - set(labels)
    # A fold may lack a class; but an unknown label beside an unweighted one is a misspelling.
    if unknown and (unweighted := [label for label in labels if label not in class_weight]):
        raise ValueError(
            f"The classes, {unweighted}, are not in class_weight, which has {list(unknown)} "
            "instead. Use the labels as they are in y."
        )
    chosen = (class_weight.get(label, 1.0) for label in labels)
    return np.array([check_number("class_weight", each, at_least=0) for each in chosen])
