"""Errors of predicted numbers. All are taken in float64, whatever the input's type."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from plainfit._data.parameters import check_number
from plainfit.metrics._pairs import (
    absolute_error,
    check_pair,
    combine_outputs,
    relative_error,
    signed_error,
    squared_error,
)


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
    errors = check_pair(y_true, y_pred, sample_weight).mean(squared_error)
    return combine_outputs(errors, multioutput)


def root_mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The root of each output's `mean_squared_error`, whose parameters it shares.

    Examples
    --------
    >>> root_mean_squared_error([3, 5], [2, 12])
    5.0
    """
    errors = check_pair(y_true, y_pred, sample_weight).mean(squared_error)
    return combine_outputs(np.sqrt(errors), multioutput)


def mean_absolute_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean of |y − ŷ|. The parameters are those of `mean_squared_error`.

    Examples
    --------
    >>> mean_absolute_error([3, 5], [2, 8])
    2.0
    """
    errors = check_pair(y_true, y_pred, sample_weight).mean(absolute_error)
    return combine_outputs(errors, multioutput)


def mean_absolute_percentage_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean of |y − ŷ| / |y|, as a fraction. The parameters are those of `mean_squared_error`.

    It is undefined if some y is 0: the result is then NaN, with an `UndefinedMetricWarning`.

    Examples
    --------
    >>> mean_absolute_percentage_error([100, 200], [150, 200])
    0.25
    """
    pair = check_pair(y_true, y_pred, sample_weight)
    errors = pair.mean(relative_error)
    if not np.isfinite(errors).all():
        pair = pair.without_weightless_rows()
        has_zero = (pair.truth == 0).any(axis=0)
        errors = np.where(has_zero, np.nan, pair.mean(relative_error))
        if has_zero.any():
            message = (
                "MAPE is undefined, because y_true contains 0 and an error is no percentage of 0. "
                "Use mean_absolute_error."
            )
            warnings.warn(message, UndefinedMetricWarning, stacklevel=2)
    return combine_outputs(errors, multioutput)


def huber_loss(
    y_true: Any,
    y_pred: Any,
    *,
    delta: float = 1.0,
    sample_weight: Any = None,
    multioutput: Any = "uniform_average",
) -> Any:
    """The mean of r² / 2 for errors r up to `delta` in size, and of delta·(|r| − delta / 2) beyond.

    The other parameters are those of `mean_squared_error`.

    Examples
    --------
    >>> huber_loss([0, 0], [1, 10], delta=2)
    9.25
    """
    from plainfit.losses.formulas import Huber  # It loads Numba, which the other errors spare.

    delta = check_number("delta", delta, above=0)
    loss = Huber(-delta, delta)
    errors = check_pair(y_true, y_pred, sample_weight).mean(
        lambda truth, predicted: loss.derivatives(signed_error(truth, predicted), 0.0)[0]
    )
    return combine_outputs(errors, multioutput)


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
    pair = check_pair(y_true, y_pred, sample_weight)
    error = pair.mean(squared_error)
    if len(pair.truth) < 2:
        message = "R^2 score is not well-defined with less than two samples, so it is NaN."
        warnings.warn(message, UndefinedMetricWarning, stacklevel=2)
        return float("nan")

    variance = pair.variance()
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = 1 - error / variance
    if force_finite:
        scores = np.where(variance > 0, scores, error == 0)
    if isinstance(multioutput, str) and multioutput == "variance_weighted":
        return float(np.average(scores, weights=variance if variance.any() else None))
    return combine_outputs(scores, multioutput)
