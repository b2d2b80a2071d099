"""True and predicted numbers side by side, and the errors between them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.finite import check_finite
from plainfit._data.parameters import check_choice
from plainfit._runtime.arrays import Floats
from plainfit.metrics._inputs import as_numbers, rows_and_weights
from plainfit.metrics._sums import sum_over_rows, total_weight


class Pair(NamedTuple):
    """True and predicted values, each of shape (n_samples, n_outputs), and the rows' weights."""

    truth: NDArray[Any]
    predicted: NDArray[Any]
    weights: Floats | None

    def mean(self, terms: Callable[[NDArray[Any], NDArray[Any]], Floats]) -> Floats:
        """Each output's weighted mean of `terms(truth, predicted)`."""
        totals = sum_over_rows(terms, self.truth, self.predicted, weights=self.weights)
        if not np.isfinite(totals).all():
            check_finite(self.truth, "y_true")
            check_finite(self.predicted, "y_pred")
        return np.asarray(totals / total_weight(self.weights, len(self.truth)))

    def without_weightless_rows(self) -> "Pair":
        if self.weights is None:
            return self
        kept = self.weights > 0
        return Pair(self.truth[kept], self.predicted[kept], self.weights[kept])

    def variance(self) -> Floats:
        # Measured from one of the values, the mean of a constant is that constant exactly.
        origin = self.truth[0 if self.weights is None else self.weights.argmax()]
        mean = origin + self.mean(lambda truth, _: signed_error(truth, origin))
        return self.mean(lambda truth, _: squared_error(truth, mean))


def signed_error(truth: NDArray[Any], predicted: NDArray[Any]) -> Floats:
    return np.subtract(truth, predicted, dtype=np.float64)


def squared_error(truth: NDArray[Any], predicted: NDArray[Any]) -> Floats:
    errors = signed_error(truth, predicted)
    return np.square(errors, out=errors)


def absolute_error(truth: NDArray[Any], predicted: NDArray[Any]) -> Floats:
    errors = signed_error(truth, predicted)
    return np.abs(errors, out=errors)


def relative_error(truth: NDArray[Any], predicted: NDArray[Any]) -> Floats:
    errors = signed_error(truth, predicted)
    errors /= truth
    return np.abs(errors, out=errors)


def check_pair(y_true: Any, y_pred: Any, sample_weight: Any) -> Pair:
    n_rows, weights = rows_and_weights(y_true, y_pred, sample_weight)
    truth = as_numbers(y_true, "y_true").reshape(n_rows, -1)
    predicted = as_numbers(y_pred, "y_pred").reshape(n_rows, -1)
    if truth.shape != predicted.shape:
        raise ValueError(
            f"y_true and y_pred have different numbers of outputs: {truth.shape[1]} and "
            f"{predicted.shape[1]}."
        )
    return Pair(truth, predicted, weights)


def combine_outputs(values: Floats, multioutput: Any) -> Any:
    if multioutput is None or isinstance(multioutput, str):
        check_choice("multioutput", multioutput, ("uniform_average", "raw_values", None))
        return values if multioutput == "raw_values" else float(values.sum() / len(values))
    weights = np.asarray(multioutput, np.float64)
    if weights.shape != values.shape:
        raise ValueError(f"multioutput needs {len(values)} weights, but has shape {weights.shape}.")
    check_finite(weights, "multioutput")
    return float(np.average(values, weights=weights))
