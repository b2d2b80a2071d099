"""The share of labels that are right."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.parameters import check_flag
from plainfit.metrics._inputs import is_whole, label_columns, places_among, rows_and_weights
from plainfit.metrics._sums import sum_over_rows, total_weight


def accuracy_score(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The share of rows whose label is predicted correctly.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Labels of any type. With several outputs, a row is right only if all of them are.
    normalize : bool, default=True
        False gives the number (or total weight) of right rows.
    sample_weight : array-like of shape (n_samples,), optional

    Examples
    --------
    >>> accuracy_score(["cat", "dog", "dog", "cat"], ["cat", "dog", "cat", "cat"])
    0.75
    """
    n_rows, weights = rows_and_weights(y_true, y_pred, sample_weight)
    if _are_plain_labels(y_true, y_pred):
        right = sum_over_rows(np.equal, y_true, y_pred, weights=weights)
    else:
        right = sum_over_rows(np.asarray, _right_rows(y_true, y_pred, n_rows), weights=weights)
    return float(
        right / (total_weight(weights, n_rows) if check_flag("normalize", normalize) else 1)
    )


def _are_plain_labels(*columns: Any) -> bool:
    """Whether the arrays can be compared as they are, without finding their classes."""
    if not all(type(column) is np.ndarray and column.ndim == 1 for column in columns):
        return False
    return all(column.dtype.kind == "U" for column in columns) or all(map(is_whole, columns))


def _right_rows(y_true: Any, y_pred: Any, n_rows: int) -> NDArray[np.bool_]:
    true_columns = label_columns(y_true, n_rows, "y_true")
    predicted_columns = label_columns(y_pred, n_rows, "y_pred")
    if len(true_columns) != len(predicted_columns):
        raise ValueError(
            f"y_true has {len(true_columns)} columns but y_pred has {len(predicted_columns)}. "
            "Pass predicted labels, not probabilities."
        )
    right = np.ones(n_rows, bool)
    for (classes, truth), (labels, guess) in zip(true_columns, predicted_columns, strict=True):
        right &= places_among(labels, classes).take(guess) == truth
    return right
