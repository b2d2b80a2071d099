"""Losses of predicted probabilities."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.finite import check_finite
from plainfit._data.labels import Codes
from plainfit._data.parameters import check_flag
from plainfit._runtime.arrays import Floats
from plainfit.metrics._inputs import (
    as_indicators,
    as_numbers,
    class_indices,
    dense,
    has_columns,
    rows_and_weights,
)
from plainfit.metrics._sums import sum_over_rows, total_weight

# Probabilities written to two decimals are each off by up to this, and their sum by a few times it.
_ROUNDING, _MAX_ROUNDING = 0.005, 0.05


def log_loss(
    y_true: Any,
    y_proba: Any,
    *,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
) -> float:
    """Cross-entropy: the mean of −log p, where p is the probability given to the true class.

    p is held at least the machine epsilon of its type away from 0 and 1, so the loss is finite.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_classes)
        Labels of any type, or a column of zeros and ones for each class.
    y_proba : array-like of shape (n_samples, n_classes) or (n_samples,)
        A column for each class, in sorted order; or, of two classes, the greater's alone.
    normalize : bool, default=True
        False gives the sum over rows.
    sample_weight : array-like of shape (n_samples,), optional
    labels : array-like of shape (n_classes,), optional
        All the classes, where `y_true` lacks some.

    Examples
    --------
    >>> round(log_loss(["ham", "spam"], [[0.9, 0.1], [0.2, 0.8]]), 4)
    0.1643
    """
    n_rows, weights = rows_and_weights(y_true, y_proba, sample_weight)
    probabilities = _check_probabilities(y_proba)
    n_classes, truth = _true_classes(y_true, labels, n_rows)
    if n_classes != (n_columns := 2 if probabilities.ndim == 1 else probabilities.shape[1]):
        raise ValueError(
            f"y_true and y_proba contain different number of classes: {n_classes} and "
            f"{n_columns}. Pass one label for each column of y_proba as `labels`."
        )
    if truth.ndim == 2:
        total = sum_over_rows(_indicated_logs, probabilities, truth, weights=weights)
    else:
        total = sum_over_rows(_log_of_true_class, probabilities, truth, weights=weights)
    return -float(total) / (
        total_weight(weights, n_rows) if check_flag("normalize", normalize) else 1
    )


def _clipped_log(probabilities: NDArray[Any]) -> Floats:
    eps = np.finfo(probabilities.dtype).eps
    return np.log(np.minimum(np.maximum(probabilities, eps), 1 - eps), dtype=np.float64)


def _log_of_true_class(probabilities: NDArray[Any], codes: Codes) -> Floats:
    if probabilities.ndim == 1:
        # p for class 1 and 1 - p for class 0, without a branch.
        return _clipped_log(np.abs(probabilities - (codes == 0)))
    row_starts = np.arange(0, probabilities.size, probabilities.shape[1])
    return _clipped_log(probabilities.take(row_starts + codes))


def _indicated_logs(probabilities: NDArray[Any], indicators: NDArray[np.bool_]) -> Floats:
    if probabilities.ndim == 1:
        probabilities = np.column_stack([1 - probabilities, probabilities])
    return np.asarray((_clipped_log(probabilities) * indicators).sum(axis=1))


def _check_probabilities(y_proba: Any) -> NDArray[Any]:
    """Floats from 0 to 1: one column, made 1-D, or several that sum to one."""
    probabilities = as_numbers(y_proba, "y_proba")
    if probabilities.dtype.kind != "f":
        probabilities = probabilities.astype(np.float64)
    low, high = probabilities.min(), probabilities.max()
    if not 0 <= low <= high <= 1:
        check_finite(probabilities, "y_proba")
        beyond = f"lower than 0: {low}" if low < 0 else f"greater than 1: {high}"
        raise ValueError(f"y_proba contains values {beyond}. Pass probabilities, not scores.")
    if probabilities.size == len(probabilities):
        return probabilities.reshape(-1)

    tolerance = np.sqrt(np.finfo(probabilities.dtype).eps)
    ones = np.ones(probabilities.shape[1], probabilities.dtype)
    if sum_over_rows(lambda rows: abs(rows @ ones - 1) > tolerance, probabilities, weights=None):
        sums = probabilities.sum(axis=1, dtype=np.float64)
        row = abs(sums - 1).argmax()
        message = f"The y_proba values do not sum to one: row {row} sums to {sums[row]:.9g}."
        if abs(sums[row] - 1) > tolerance + min(_ROUNDING * len(ones), _MAX_ROUNDING):
            raise ValueError(f"{message} Pass a probability for every class.")
        warnings.warn(f"{message} They may have been rounded.", UserWarning, stacklevel=3)
    return probabilities


def _true_classes(y_true: Any, labels: Any, n_rows: int) -> tuple[int, NDArray[Any]]:
    """The number of classes, and each row's index among them or its row of indicators."""
    if has_columns(y_true):
        indicators = dense(as_indicators(y_true, "y_true"))
        return indicators.shape[1], indicators

    classes, codes = class_indices(y_true, labels, n_rows)
    if len(classes) < 2:
        raise ValueError(
            f"There is only one label, {classes.tolist()}. Pass all the classes as `labels`."
        )
    if labels is not None and not np.array_equal(classes, labels):
        message = f"The columns of y_proba are taken in the labels' sorted order: {classes}."
        warnings.warn(message, UserWarning, stacklevel=3)
    return len(classes), codes
