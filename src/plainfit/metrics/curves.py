"""What happens to two classes as the threshold on a score moves."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import UndefinedMetricWarning

from plainfit._data.parameters import check_flag
from plainfit._runtime.arrays import Floats
from plainfit.metrics._inputs import as_scores, positive_place, present_labels, rows_and_weights
from plainfit.metrics._ranked import counts_at_thresholds, rank_classes


def roc_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Floats]:
    """The false and true positive rates when rows that score at least a threshold are positive.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
    y_score : array-like of shape (n_samples,)
        Higher for the positive class.
    pos_label : a label, optional
        Needed unless the labels are 0 and 1, or −1 and 1.
    sample_weight : array-like of shape (n_samples,), optional
    drop_intermediate : bool, default=True
        Leave out points that lie midway between their neighbours.

    Returns
    -------
    fpr, tpr, thresholds : ndarray
        The thresholds fall from infinity.

    Examples
    --------
    >>> roc_curve([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.8])[1]
    array([0. , 0.5, 0.5, 1. , 1. ])
    """
    thresholds, hits, false_alarms = _sweep(y_true, y_score, pos_label, sample_weight)
    kept: Any = slice(None)
    if check_flag("drop_intermediate", drop_intermediate) and len(hits) > 2:
        kept = _with_ends((np.diff(hits, 2) != 0) | (np.diff(false_alarms, 2) != 0))
    fpr, tpr = _rate(false_alarms[kept], "negative"), _rate(hits[kept], "positive")
    return fpr, tpr, np.append(np.inf, thresholds[kept])


def precision_recall_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, NDArray[Any]]:
    """Precision and recall at each threshold. The parameters are those of `roc_curve`.

    Returns
    -------
    precision, recall, thresholds : ndarray
        The thresholds rise. The last point, precision 1 at recall 0, has none.

    Examples
    --------
    >>> precision_recall_curve([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.8])[1]
    array([1. , 1. , 0.5, 0.5, 0. ])
    """
    thresholds, hits, false_alarms = _sweep(y_true, y_score, pos_label, sample_weight)
    if check_flag("drop_intermediate", drop_intermediate) and len(hits) > 2:
        kept = _with_ends(hits[2:] != hits[:-2])
        thresholds, hits, false_alarms = thresholds[kept], hits[kept], false_alarms[kept]
    if not hits[-1]:
        message = "No positive class found in y_true, so every recall counts as 1."
        warnings.warn(message, UserWarning, stacklevel=2)
    precision = hits / (hits + false_alarms)
    recall = hits / hits[-1] if hits[-1] else np.ones_like(hits)
    return np.append(precision[::-1], 1.0), np.append(recall[::-1], 0.0), thresholds[::-1]


def _sweep(y_true: Any, y_score: Any, pos_label: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
    n_rows, weights = rows_and_weights(y_true, y_score, sample_weight)
    truth, scores = present_labels(y_true, n_rows), as_scores(y_score, "y_score")
    known = truth.labels.tolist()
    if scores.ndim > 1:
        raise ValueError("y_score should be a 1d array. Pass the positive class's column alone.")
    if pos_label is None and len(known) > 2:
        raise ValueError("The multiclass format is not supported, unless pos_label names a class.")
    if pos_label is None and not (set(known) <= {0, 1} or set(known) <= {-1, 1}):
        raise ValueError(
            f"y_true takes values such as {known[:3]}, so pass the positive one as pos_label."
        )
    place = positive_place(1 if pos_label is None else pos_label, truth.labels)
    return counts_at_thresholds(*rank_classes(truth.marks(place), scores, weights))


def _with_ends(inner: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.flatnonzero(np.concatenate([[True], inner, [True]]))


def _rate(counts: Floats, kind: str) -> Floats:
    if counts[-1]:
        return np.append(0.0, counts / counts[-1])
    rate = "true" if kind == "positive" else "false"
    message = f"No {kind} samples in y_true, so the {rate} positive rate is NaN."
    warnings.warn(message, UndefinedMetricWarning, stacklevel=3)
    return np.full(len(counts) + 1, np.nan)
