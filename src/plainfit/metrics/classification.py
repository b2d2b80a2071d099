"""Precision, recall, specificity and F1."""

import warnings
from typing import Any

from plainfit._data.parameters import check_choice
from plainfit.metrics._rates import F1, PRECISION, RECALL, SPECIFICITY, Comparison, Rate


def precision_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """TP / (TP + FP): the share of the rows called positive that are.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_labels)
        Labels of any type, or a dense or sparse matrix with a column of 0 and 1 for each label.
    labels : array-like, optional
        The labels to score, in order, unless `average` is "binary". By default, all that occur.
    pos_label : a label, default=1
        The positive one, if `average` is "binary".
    average : "binary", "micro", "macro", "weighted", "samples" or None, default="binary"
        "micro" pools the labels' counts. "macro" is the mean of the labels' scores, and "weighted"
        weighs them by their true rows. "samples" is the mean score of a matrix's rows. None gives
        each label's score.
    sample_weight : array-like of shape (n_samples,), optional
    zero_division : "warn", 0, 1 or NaN, default="warn"
        The score for 0 / 0. "warn" is 0 with a warning, and NaN is left out of averages.

    Examples
    --------
    >>> precision_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.5
    """
    comparison = Comparison(y_true, y_pred, labels, sample_weight, zero_division)
    return _score(comparison, PRECISION, average, pos_label)


def recall_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """TP / (TP + FN): the share of the positive rows that are found.

    The parameters are those of `precision_score`.

    Examples
    --------
    >>> recall_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.25
    """
    comparison = Comparison(y_true, y_pred, labels, sample_weight, zero_division)
    return _score(comparison, RECALL, average, pos_label)


def specificity_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """TN / (TN + FP): the share of the negative rows that are called negative.

    The parameters are those of `precision_score`.

    Examples
    --------
    >>> specificity_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.5
    """
    comparison = Comparison(y_true, y_pred, labels, sample_weight, zero_division)
    return _score(comparison, SPECIFICITY, average, pos_label)


def f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """2·TP / (2·TP + FP + FN): the harmonic mean of precision and recall.

    The parameters are those of `precision_score`.

    Examples
    --------
    >>> f1_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.3333333333333333
    """
    comparison = Comparison(y_true, y_pred, labels, sample_weight, zero_division)
    return _score(comparison, F1, average, pos_label)


def _score(comparison: Comparison, rate: Rate, average: str | None, pos_label: Any) -> Any:
    check_choice("average", average, ("binary", "micro", "macro", "weighted", "samples", None))
    if average != "binary" and pos_label not in (None, 1):
        message = f"pos_label is ignored when average is {average!r}. Use labels=[{pos_label!r}]."
        warnings.warn(message, UserWarning, stacklevel=3)
    return comparison.score(rate, average, pos_label)
