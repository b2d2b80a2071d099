"""The four outcomes of each label. They are counted once, and feed every classification metric."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.contingency import Coded, Contingency, contingency
from plainfit._runtime.arrays import Floats
from plainfit.metrics._inputs import as_indicators, coded_labels, has_columns, places_among


class Outcomes(NamedTuple):
    """The weight of the rows with each outcome, when each of `labels` in turn is the positive."""

    labels: NDArray[Any]
    true_positive: Floats
    false_positive: Floats
    false_negative: Floats
    true_negative: Floats

    @property
    def support(self) -> Floats:
        return self.true_positive + self.false_negative

    def take(self, places: NDArray[Any], labels: NDArray[Any]) -> "Outcomes":
        """The outcomes at these indices. -1 is a label that occurs nowhere."""
        everything = sum(counts[0] for counts in self[1:])
        of_absent = (0.0, 0.0, 0.0, everything)
        counts = zip(self[1:], of_absent, strict=True)
        return Outcomes(labels, *(np.append(each, last)[places] for each, last in counts))

    def pooled(self) -> "Outcomes":
        """All the labels' outcomes, added up."""
        return Outcomes(self.labels[:1], *(counts.sum(keepdims=True) for counts in self[1:]))


def count_confusions(
    y_true: Any, y_pred: Any, n_rows: int, weights: Floats | None
) -> tuple[NDArray[Any], Contingency]:
    """The sorted labels that occur in either column, and the table of true by predicted."""
    truth, guess = coded_labels(y_true, n_rows), coded_labels(y_pred, n_rows, "y_pred")
    table = contingency(truth, guess, weights)
    places_among(guess.labels[:1], truth.labels[:1])  # Refuses strings beside numbers.
    if {truth.labels.dtype, guess.labels.dtype} == {np.dtype(np.int64), np.dtype(np.uint64)}:
        truth = truth._replace(labels=truth.labels.astype(object))  # Or both would become floats.
        guess = guess._replace(labels=guess.labels.astype(object))
    labels = np.union1d(_used(truth, table.first), _used(guess, table.second))
    first = np.searchsorted(labels, truth.labels)[table.first]
    second = np.searchsorted(labels, guess.labels)[table.second]
    return labels, Contingency(first, second, table.weight)


def _used(column: Coded, places: NDArray[np.intp]) -> NDArray[Any]:
    return column.labels[np.bincount(places, minlength=len(column.labels)) > 0]


def label_outcomes(y_true: Any, y_pred: Any, n_rows: int, weights: Floats | None) -> Outcomes:
    """The outcomes of one label a row."""
    labels, (truth, guess, weight) = count_confusions(y_true, y_pred, n_rows, weights)
    right, wrong = weight * (truth == guess), weight * (truth != guess)
    hits, false_alarms, misses = (
        np.bincount(places, each, len(labels)).astype(np.float64)
        for places, each in ((truth, right), (guess, wrong), (truth, wrong))
    )
    support = hits + misses
    rest = np.maximum(support.sum() - support - false_alarms, 0)
    return Outcomes(labels, hits, false_alarms, misses, rest)


def indicator_pair(y_true: Any, y_pred: Any, labels: NDArray[Any] | None) -> tuple[Any, Any]:
    """Two matrices with a 0/1 column for each label, or for each of the numbered `labels`."""
    if not (has_columns(y_true) and has_columns(y_pred)):
        raise ValueError(
            "Only one of y_true and y_pred has several columns. Pass predicted labels, not "
            "probabilities, in the same form as the true ones."
        )
    truth, guess = as_indicators(y_true, "y_true"), as_indicators(y_pred, "y_pred")
    width = truth.shape[1]
    if guess.shape[1] != width:
        raise ValueError(f"y_true has {width} columns but y_pred has {guess.shape[1]}.")
    if labels is None:
        return truth, guess
    if labels.dtype.kind not in "iu" or labels.min() < 0 or labels.max() >= width:
        raise ValueError(f"labels must be column numbers from 0 to {width - 1}, not {labels}.")
    return truth[:, labels], guess[:, labels]


def column_outcomes(truth: Any, guess: Any, weights: Floats | None) -> Outcomes:
    """The outcomes of each column of two boolean matrices, dense or sparse."""
    weights = np.ones(truth.shape[0]) if weights is None else weights
    hits, actual, predicted = (weights @ each for each in (truth * guess, truth, guess))
    misses, false_alarms = np.maximum(actual - hits, 0), np.maximum(predicted - hits, 0)
    rest = weights.sum() - actual - false_alarms
    rest[rest < len(weights) * np.spacing(weights.sum())] = 0  # What is left is rounding.
    return Outcomes(np.arange(truth.shape[1]), hits, false_alarms, misses, rest)
