"""Ratios of outcomes, and the ways of averaging them over labels."""

import warnings
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from plainfit._data.parameters import refuse
from plainfit._runtime.arrays import Floats
from plainfit.metrics._inputs import (
    has_columns,
    listed_labels,
    places_among,
    positive_place,
    rows_and_weights,
)
from plainfit.metrics._outcomes import Outcomes, column_outcomes, indicator_pair, label_outcomes


class Rate(NamedTuple):
    """good / (good + bad), where `parts` gives the two. `lack` says why both might be 0."""

    name: str
    parts: Callable[[Outcomes], tuple[Floats, Floats]]
    lack: str


PRECISION = Rate("Precision", lambda o: (o.true_positive, o.false_positive), "predicted")
RECALL = Rate("Recall", lambda o: (o.true_positive, o.false_negative), "true")
SPECIFICITY = Rate("Specificity", lambda o: (o.true_negative, o.false_positive), "negative")
F1 = Rate(
    "F-score",
    lambda o: (2 * o.true_positive, o.false_positive + o.false_negative),
    "true nor predicted",
)


class Comparison:
    """True and predicted labels, counted, from which any rate can be had under any average."""

    def __init__(
        self, y_true: Any, y_pred: Any, labels: Any, sample_weight: Any, zero_division: Any
    ) -> None:
        n_rows, self.weights = rows_and_weights(y_true, y_pred, sample_weight)
        self.zero_division = _check_zero_division(zero_division)
        self.listed = None if labels is None else listed_labels(labels)
        self.is_multilabel = has_columns(y_true) or has_columns(y_pred)
        if self.is_multilabel:
            self.indicators = indicator_pair(y_true, y_pred, self.listed)
            self.chosen = self.present = column_outcomes(*self.indicators, self.weights)
            if self.listed is not None:
                self.chosen = self.present._replace(labels=self.listed)
        else:
            self.chosen = self.present = label_outcomes(y_true, y_pred, n_rows, self.weights)
            if self.listed is not None:
                places = places_among(self.listed, self.present.labels)
                self.chosen = self.present.take(places, self.listed)

    def score(self, rate: Rate, average: str | None, pos_label: Any = 1) -> Any:
        """The rate of each label for an `average` of None; otherwise one number."""
        if average is None:
            return self._divide(rate, self.chosen)
        outcomes, weights = self._averaged_over(average, pos_label)
        rates = self._divide(rate, outcomes)
        defined = ~np.isnan(rates)
        if weights is None or not weights[defined].any():
            weights = np.ones(len(rates))
        total = weights[defined].sum()
        return float((rates * weights)[defined].sum() / total) if total else np.nan

    def _averaged_over(self, average: str, pos_label: Any) -> tuple[Outcomes, Floats | None]:
        if average == "binary":
            return self._of_positive(pos_label), None
        if average == "samples":
            if not self.is_multilabel:
                raise ValueError("average='samples' needs a column of 0 and 1 for each label.")
            truth, guess = self.indicators
            return column_outcomes(truth.T, guess.T, None), self.weights
        outcomes = self.chosen
        if self.weights is not None and self.listed is None and not self.is_multilabel:
            # A label that only rows of weight 0 have is as absent as those rows are.
            occurs = outcomes.support + outcomes.false_positive > 0
            outcomes = Outcomes(*(each[occurs] for each in outcomes))
        if average == "micro":
            return outcomes.pooled(), None
        return outcomes, outcomes.support if average == "weighted" else None

    def _of_positive(self, pos_label: Any) -> Outcomes:
        if self.is_multilabel or len(self.present.labels) > 2:
            kind = "multilabel-indicator" if self.is_multilabel else "multiclass"
            raise ValueError(
                f"Target is {kind} but average='binary', which scores one of two classes. "
                "Pass 'macro', 'micro', 'weighted' or None."
            )
        place = positive_place(pos_label, self.present.labels)
        return self.present.take(np.array([place]), np.array([pos_label]))

    def _divide(self, rate: Rate, outcomes: Outcomes) -> Floats:
        good, bad = rate.parts(outcomes)
        total = good + bad
        if total.all():
            return good / total
        if self.zero_division == "warn":
            message = (
                f"{rate.name} is ill-defined where there are no {rate.lack} samples, and counts "
                "as 0. Pass `zero_division` to choose the value, without this warning."
            )
            warnings.warn(message, UndefinedMetricWarning, stacklevel=5)
        fill = 0.0 if self.zero_division == "warn" else self.zero_division
        return np.divide(good, total, out=np.full(len(total), float(fill)), where=total > 0)


def _check_zero_division(value: Any) -> Any:
    is_number = isinstance(value, Real) and (value in (0, 1) or value != value)
    if not (is_number or (isinstance(value, str) and value == "warn")):
        raise refuse("zero_division", value, "'warn', 0, 1 or NaN")
    return value
