"""Errors of predicted numbers. All are taken in float64, whatever the input's type."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import UndefinedMetricWarning

from plainfit._data.features import check_finite
from plainfit._data.parameters import check_choice
from plainfit._data.targets import Floats, check_weights
from plainfit.metrics._inputs import as_numbers, count_rows
from plainfit.metrics._sums import sum_over_rows, total_weight


def mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean of (y − ŷ)².

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_outputs)
    sample_weight : array-like of shape (n_samples,), optional
    multioutput : "uniform_average", "raw_values" or array-like of shape (n_outputs,)
        How to combine the outputs' errors: by their mean, not at all, or with these weights.

    Examples
    --------
    >>> mean_squared_error([3, 5], [2, 8])
    5.0
    """
    errors = _check_pair(y_true, y_pred, sample_weight).mean(_squared_error)
    return _combine_outputs(errors, multioutput)


def root_mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The root of each output's `mean_squared_error`, whose parameters it shares.

    Examples
    --------
    >>> root_mean_squared_error([3, 5], [2, 12])
    5.0
    """
    errors = _check_pair(y_true, y_pred, sample_weight).mean(_squared_error)
    return _combine_outputs(np.sqrt(errors), multioutput)


def mean_absolute_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean of |y − ŷ|. The parameters are those of `mean_squared_error`.

    Examples
    --------
    >>> mean_absolute_error([3, 5], [2, 8])
    2.0
    """
    errors = _check_pair(y_true, y_pred, sample_weight).mean(_absolute_error)
    return _combine_outputs(errors, multioutput)


def r2_score(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    multioutput: Any = "uniform_average",
    force_finite: bool = True,
) -> Any:
    """R² = 1 − Σ(y − ŷ)² / Σ(y − ȳ)²: the share of y's variance that the predictions explain.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_outputs)
    sample_weight : array-like of shape (n_samples,), optional
    multioutput : "uniform_average", "variance_weighted", "raw_values" or array-like
        How to combine the outputs' scores.
    force_finite : bool, default=True
        A constant y scores 1 if it is predicted exactly and 0 if not, in place of NaN and −∞.

    Examples
    --------
    >>> r2_score([1, 2, 3], [1, 2, 4])
    0.5
    """
    pair = _check_pair(y_true, y_pred, sample_weight)
    error = pair.mean(_squared_error)
    if len(pair.truth) < 2:
        message = "R^2 score is not well-defined with less than two samples."
        warnings.warn(message, UndefinedMetricWarning, stacklevel=2)
        return float("nan")

    variance = pair.variance()
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = 1 - error / variance
    if force_finite:
        scores = np.where(variance > 0, scores, error == 0)
    if isinstance(multioutput, str) and multioutput == "variance_weighted":
        return float(np.average(scores, weights=variance if variance.any() else None))
    return _combine_outputs(scores, multioutput)


class _Pair(NamedTuple):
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

    def variance(self) -> Floats:
        # Measured from one of the values, the mean of a constant is that constant exactly.
        origin = self.truth[0 if self.weights is None else self.weights.argmax()]
        mean = origin + self.mean(lambda truth, _: _error(truth, origin))
        return self.mean(lambda truth, _: _squared_error(truth, mean))


def _error(truth: NDArray[Any], predicted: NDArray[Any]) -> Floats:
    return np.subtract(truth, predicted, dtype=np.float64)


def _squared_error(truth: NDArray[Any], predicted: NDArray[Any]) -> Floats:
    errors = _error(truth, predicted)
    return np.square(errors, out=errors)


def _absolute_error(truth: NDArray[Any], predicted: NDArray[Any]) -> Floats:
    errors = _error(truth, predicted)
    return np.abs(errors, out=errors)


def _check_pair(y_true: Any, y_pred: Any, sample_weight: Any) -> _Pair:
    n_rows = count_rows(y_true, y_pred)
    truth = as_numbers(y_true, "y_true").reshape(n_rows, -1)
    predicted = as_numbers(y_pred, "y_pred").reshape(n_rows, -1)
    if truth.shape != predicted.shape:
        raise ValueError(
            f"y_true and y_pred have different numbers of outputs: {truth.shape[1]} and "
            f"{predicted.shape[1]}."
        )
    return _Pair(truth, predicted, check_weights(sample_weight, n_rows))


def _combine_outputs(values: Floats, multioutput: Any) -> Any:
    if multioutput is None or isinstance(multioutput, str):
        check_choice("multioutput", multioutput, ("uniform_average", "raw_values", None))
        return values if multioutput == "raw_values" else float(values.sum() / len(values))
    weights = np.asarray(multioutput, np.float64)
    if weights.shape != values.shape:
        raise ValueError(f"multioutput needs {len(values)} weights, but has shape {weights.shape}.")
    check_finite(weights, "multioutput")
    return float(np.average(values, weights=weights))
