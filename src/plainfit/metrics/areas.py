"""The areas under the ROC and the precision-recall curve."""

import warnings
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import UndefinedMetricWarning

from plainfit._data.parameters import check_choice, check_number
from plainfit._runtime.arrays import Floats
from plainfit.metrics._inputs import (
    as_indicators,
    as_scores,
    class_indices,
    dense,
    has_columns,
    listed_labels,
    positive_place,
    present_labels,
    rows_and_weights,
)
from plainfit.metrics._ranked import Ranked, counts_at_thresholds, rank_classes

type Area = Callable[[Ranked, Ranked], float]

_AVERAGES = ("micro", "macro", "weighted", "samples", None)


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Any = None,
) -> Any:
    """The chance that a positive row outscores a negative one. A tie counts as half.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_labels)
        Labels of any type, or a column of 0 and 1 for each label.
    y_score : array-like of shape (n_samples,) or (n_samples, n_classes)
        Of two classes, the greater's score. Of more, their probabilities, in sorted order.
    average : "micro", "macro", "weighted", "samples" or None, default="macro"
        As for `precision_score`. Two classes need none.
    sample_weight : array-like of shape (n_samples,), optional
    max_fpr : float, optional
        Only the area up to this false positive rate, scaled so that chance is still 0.5.
    multi_class : "raise", "ovr" or "ovo", default="raise"
        With more than two classes: each against the rest, or against each other one.
    labels : array-like of shape (n_classes,), optional
        All the classes, sorted, where `y_true` lacks some.

    Examples
    --------
    >>> roc_auc_score([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.8])
    0.75
    """
    check_choice("average", average, _AVERAGES)
    check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    limit = 1.0 if max_fpr is None else check_number("max_fpr", max_fpr, above=0, at_most=1)
    area = partial(_roc_area, max_fpr=limit)
    _, weights = rows_and_weights(y_true, y_score, sample_weight)
    scores = as_scores(y_score, "y_score")
    if has_columns(y_true):
        return _average(area, dense(as_indicators(y_true, "y_true")), scores, weights, average)
    if scores.ndim == 1 or scores.shape[1] == 2:
        return _of_two_classes(area, y_true, scores, weights, pos_label=None)

    if limit < 1:
        raise ValueError("max_fpr applies to two classes only. Leave it out.")
    if multi_class == "raise":
        raise ValueError("With over two classes, multi_class must be in ('ovo', 'ovr').")
    if not np.allclose(1, np.einsum("ij->i", scores)):
        raise ValueError("With over two classes, each row of y_score must sum to one.")
    truth = _one_column_a_class(y_true, labels, scores)
    if average not in (
        averages := ("micro",) * (multi_class == "ovr") + ("macro", "weighted", None)
    ):
        raise ValueError(f"average must be one of {averages} for multiclass problems.")
    if multi_class == "ovo":
        if average is None:
            raise NotImplementedError("'ovo' scores pairs of classes, so it needs an average.")
        return _one_against_one(truth, scores, weights, average == "weighted")
    return _average(area, truth, scores, weights, average)


def average_precision_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    pos_label: Any = 1,
    sample_weight: Any = None,
) -> Any:
    """The mean, over the positive rows, of the precision with that row's score as the threshold.

    `pos_label` is the positive one of two classes. The other parameters are as for
    `roc_auc_score`; with more classes, each is scored against the rest.

    Examples
    --------
    >>> average_precision_score([1, 0, 0, 1], [0.2, 0.4, 0.6, 0.8])
    0.75
    """
    check_choice("average", average, _AVERAGES)
    _, weights = rows_and_weights(y_true, y_score, sample_weight)
    scores = as_scores(y_score, "y_score")
    if has_columns(y_true):
        truth = dense(as_indicators(y_true, "y_true"))
    elif scores.ndim == 1 or scores.shape[1] == 2:
        return _of_two_classes(_precision_area, y_true, scores, weights, pos_label)
    else:
        truth = _one_column_a_class(y_true, None, scores)
    if pos_label != 1:
        raise ValueError("pos_label applies to two classes only. Leave it out.")
    return _average(_precision_area, truth, scores, weights, average)


def _roc_area(positives: Ranked, negatives: Ranked, max_fpr: float = 1.0) -> float:
    if not (positives.total and negatives.total):
        message = "Only one class is present in y_true, and ROC AUC compares two, so it is NaN."
        warnings.warn(message, UndefinedMetricWarning, stacklevel=4)
        return np.nan
    if max_fpr == 1:
        few, many = sorted([positives, negatives], key=lambda ranked: len(ranked.scores))
        beaten = few.mean(lambda own: (many.above(own) + many.at_least(own)) / (2 * many.total))
        return beaten if few is negatives else 1 - beaten

    _, hits, false_alarms = counts_at_thresholds(positives, negatives)
    fpr, tpr = np.append(0, false_alarms / negatives.total), np.append(0, hits / positives.total)
    stop = fpr.searchsorted(max_fpr, "right")
    last = np.interp(max_fpr, fpr[stop - 1 : stop + 1], tpr[stop - 1 : stop + 1])
    area = np.trapezoid(np.append(tpr[:stop], last), np.append(fpr[:stop], max_fpr))
    chance = max_fpr**2 / 2  # McClish, "Analyzing a portion of the ROC curve", 1989.
    return float(1 + (area - chance) / (max_fpr - chance)) / 2


def _precision_area(positives: Ranked, negatives: Ranked) -> float:
    def precision(thresholds: NDArray[Any]) -> Floats:
        hits = positives.at_least(thresholds)
        return np.asarray(hits / (hits + negatives.at_least(thresholds)))

    if positives.total:
        return positives.mean(precision)
    warnings.warn("No positive class found in y_true, so the score is 0.", stacklevel=4)
    return 0.0


def _of_two_classes(
    area: Area, y_true: Any, scores: NDArray[Any], weights: Floats | None, pos_label: Any
) -> float:
    truth = present_labels(y_true, len(scores))
    if (n_classes := len(truth.labels)) > 2:
        raise ValueError(
            f"With {n_classes} classes, `y_score` needs to be of shape `(n_samples, n_classes)` "
            "(and roc_auc_score needs multi_class='ovr' or 'ovo')."
        )
    if scores.ndim > 1:
        raise ValueError("With two classes y_score should be a 1d array, such as proba[:, 1].")
    place = n_classes - 1 if pos_label is None else positive_place(pos_label, truth.labels)
    return area(*rank_classes(truth.marks(place), scores, weights))


def _one_column_a_class(y_true: Any, labels: Any, scores: NDArray[Any]) -> NDArray[np.bool_]:
    if labels is not None and (n_listed := len(listed_labels(labels))) != scores.shape[1]:
        raise ValueError(
            f"There are {n_listed} labels, but y_score has {scores.shape[1]} columns. "
            "List the class of each column."
        )
    classes, codes = class_indices(y_true, labels, len(scores))
    if labels is not None and not np.array_equal(classes, labels):
        raise ValueError(
            f"Parameter 'labels' must be ordered, as y_score's columns are: {classes}."
        )
    if len(classes) != scores.shape[1]:
        raise ValueError(
            f"y_true has {len(classes)} classes, but y_score has {scores.shape[1]} columns. "
            "Pass a column for each class that occurs."
        )
    return np.asarray(np.equal.outer(np.arange(len(classes)), codes).T)


def _average(
    area: Area, truth: NDArray[np.bool_], scores: Any, weights: Floats | None, average: str | None
) -> Any:
    if truth.shape != scores.shape:
        raise ValueError(f"y_true has shape {truth.shape}, but y_score has {scores.shape}.")
    if average == "micro":
        of_cells = None if weights is None else weights.repeat(truth.shape[1])
        return area(*rank_classes(truth.ravel(), scores.ravel(), of_cells))

    shares = None
    if average == "samples":
        truth, scores, weights, shares = truth.T, scores.T, None, weights
    elif average == "weighted":
        shares = truth.sum(axis=0) if weights is None else weights @ truth
    columns = np.arange(truth.shape[1]) if shares is None else np.flatnonzero(shares)
    areas = np.array([area(*rank_classes(truth[:, j], scores[:, j], weights)) for j in columns])
    if average is None:
        return areas
    if not len(areas):
        return 0.0
    return float(np.average(areas, weights=None if shares is None else shares[columns]))


def _one_against_one(
    truth: NDArray[np.bool_], scores: NDArray[Any], weights: Floats | None, by_size: bool
) -> float:
    """Hand and Till, "A simple generalisation of the area under the ROC curve", 2001."""
    members = [np.flatnonzero(column) for column in truth.T]
    sizes = truth.sum(axis=0) if weights is None else weights @ truth
    areas, shares = [], []
    for pair in combinations(np.flatnonzero(sizes), 2):
        rows = np.concatenate([members[each] for each in pair])
        own = None if weights is None else weights[rows]
        areas += [_roc_area(*rank_classes(truth[rows, j], scores[rows, j], own)) for j in pair]
        shares += [float(sizes[list(pair)].sum()) if by_size else 1] * 2
    if not areas:
        return _roc_area(*rank_classes(truth[:, 0], scores[:, 0], weights))  # Warns of one class.
    return float(np.average(areas, weights=shares))
