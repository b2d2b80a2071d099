"""The bases of our classifiers and regressors: scikit-learn's protocol, scored by our metrics."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from plainfit import metrics
from plainfit._dask import is_dask
from plainfit._data.labels import Codes
from plainfit._data.limits import MAX_CLASSES, check_class_count
from plainfit._data.targets import check_labels


class Classifier(ClassifierMixin, BaseEstimator):
    _max_classes = MAX_CLASSES

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose label is predicted correctly."""
        if is_dask(X):
            from plainfit.metrics._dask import accuracy_on_partitions

            return accuracy_on_partitions(self.predict(X), y, sample_weight)
        return float(metrics.accuracy_score(y, self.predict(X), sample_weight=sample_weight))


class Regressor(RegressorMixin, BaseEstimator):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², the share of the variance of y that the predictions explain."""
        if is_dask(X):
            from plainfit.metrics._dask import r2_on_partitions

            return r2_on_partitions(self.predict(X), y, sample_weight)
        return float(metrics.r2_score(y, self.predict(X), sample_weight=sample_weight))


def classes_of_stream(model: Any, classes: Any) -> NDArray[Any]:
    """The sorted classes for `partial_fit`: the first call names them, and later ones agree."""
    is_first = not hasattr(model, "classes_")
    if classes is None and is_first:
        raise ValueError("The first partial_fit needs `classes`: every label that will occur.")
    known = model.classes_ if classes is None else check_labels(classes, len(classes))[0]
    if not is_first and not np.array_equal(known, model.classes_):
        raise ValueError(f"classes is {known}, but was {model.classes_} in the first call.")
    check_class_count(model, len(known))
    return known


def check_classes(
    model: Any, y: Any, n_rows: int, known: NDArray[Any] | None = None
) -> tuple[NDArray[Any], Codes]:
    """The sorted classes, which are `known` or else those in y, and each row's index among them."""
    found, codes = check_labels(y, n_rows)
    if known is not None:
        return known, class_places(known, found)[codes]
    check_class_count(model, len(found), n_rows)
    return found, codes


def class_places(classes: NDArray[Any], labels: NDArray[Any]) -> Codes:
    """The index of each of y's distinct labels among a model's classes."""
    place = {label: index for index, label in enumerate(classes.tolist())}
    if unknown := [label for label in labels.tolist() if label not in place]:
        raise ValueError(f"y holds {unknown[0]!r}, which is not among the classes {classes}.")
    return np.array([place[label] for label in labels.tolist()], np.int32)


def side_by_side(labels: list[NDArray[Any]]) -> NDArray[Any]:
    """Each output's predicted labels as a column; or for one output, as they are."""
    if len(labels) == 1:
        return labels[0]
    if len({each.dtype.kind for each in labels}) > 1:  # NumPy would turn numbers into strings.
        labels = [each.astype(object) for each in labels]
    return np.column_stack(labels)
