"""Losses on arrays: the mean over the rows, and its gradient with respect to the scores.

For a linear model with `scores = X @ coef`, the gradient in `coef` is `X.T @ gradient`.

>>> squared([1.0, 2.0], [2.0, 2.0])
MeanLoss(value=0.25, gradient=array([0.5, 0. ]))
"""

from typing import Any, NamedTuple

import numpy as np
import scipy.special
from numpy.typing import ArrayLike, NDArray

from plainfit._data.features import check_matrix
from plainfit._data.finite import check_finite
from plainfit._data.lazy import refuse_dask
from plainfit._data.parameters import check_number
from plainfit._data.targets import check_numbers, check_weights
from plainfit.losses import formulas

__all__ = [
    "MeanLoss",
    "absolute",
    "cross_entropy",
    "hinge",
    "huber",
    "log",
    "sigmoid",
    "softmax",
    "squared",
]


class MeanLoss(NamedTuple):
    """A weighted mean loss, and its gradient, which has the shape of the scores."""

    value: float
    gradient: NDArray[np.float64]


def squared(y: ArrayLike, scores: ArrayLike, sample_weight: Any = None) -> MeanLoss:
    """Half the mean squared error: the mean of (score − y)² / 2."""
    return _mean(formulas.Squared(), *_check(y, scores), sample_weight)


def absolute(y: ArrayLike, scores: ArrayLike, sample_weight: Any = None) -> MeanLoss:
    """The mean of |score − y|. The gradient is 0 where they are equal."""
    return _mean(formulas.Absolute(), *_check(y, scores), sample_weight)


def huber(
    y: ArrayLike, scores: ArrayLike, sample_weight: Any = None, *, delta: float = 1.0
) -> MeanLoss:
    """The mean of r² / 2 where the residual r is within `delta`, else delta·(|r| − delta / 2)."""
    delta = check_number("delta", delta, above=0)
    return _mean(formulas.Huber(-delta, delta), *_check(y, scores), sample_weight)


def log(y: ArrayLike, scores: ArrayLike, sample_weight: Any = None) -> MeanLoss:
    """The mean of −log P(y), where P(1) = sigmoid(score), for labels 0 and 1, or −1 and 1."""
    labels, values = _check(y, scores)
    return _mean(formulas.Logistic(), _signs(labels), values, sample_weight)


def hinge(y: ArrayLike, scores: ArrayLike, sample_weight: Any = None) -> MeanLoss:
    """The mean of max(0, 1 − y·score), for labels −1 and 1. A label of 0 is read as −1."""
    labels, values = _check(y, scores)
    return _mean(formulas.Hinge(), _signs(labels), values, sample_weight)


def cross_entropy(y: ArrayLike, scores: ArrayLike, sample_weight: Any = None) -> MeanLoss:
    """The mean of −log softmax(scores)[y], for scores : (n_rows, n_classes) and class indices y."""
    values = check_matrix(scores, name="scores", dtypes=[np.float64])
    labels = check_numbers(y, len(values))
    _require_labels(labels, np.arange(values.shape[1]), f"from 0 to {values.shape[1] - 1}")
    return _mean(formulas.CrossEntropy(values.shape[1]), labels[:, None], values, sample_weight)


def sigmoid(scores: ArrayLike) -> Any:
    """1 / (1 + exp(−score)), without overflow."""
    return scipy.special.expit(scores)


def softmax(scores: ArrayLike) -> Any:
    """exp(scores) / Σ exp(scores) along the last axis, without overflow."""
    refuse_dask(scores, "scores")
    return scipy.special.softmax(scores, axis=-1)


def _check(y: ArrayLike, scores: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    refuse_dask(y, "y")
    refuse_dask(scores, "scores")
    targets, values = np.asarray(y, np.float64), np.asarray(scores, np.float64)
    if targets.ndim != 1 or targets.shape != values.shape or not targets.size:
        raise ValueError(
            f"y and scores need one number for each of the same rows, but have the shapes "
            f"{targets.shape} and {values.shape}."
        )
    check_finite(targets, "y")
    check_finite(values, "scores")
    return targets, values


def _signs(labels: NDArray[np.float64]) -> NDArray[np.float64]:
    _require_labels(labels, [labels.min() if labels.min() == -1 else 0, 1], "0 and 1, or −1 and 1")
    return np.where(labels > 0, 1.0, -1.0)


def _require_labels(labels: NDArray[np.float64], allowed: ArrayLike, wanted: str) -> None:
    if (others := np.flatnonzero(~np.isin(labels, allowed))).size:
        raise ValueError(f"Labels must be {wanted}, but y[{others[0]}] is {labels[others[0]]:g}.")


def _mean(loss: formulas.Loss, y: Any, scores: Any, sample_weight: Any) -> MeanLoss:
    weights = check_weights(sample_weight, len(y))
    shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    values, slopes, _ = loss.derivatives(y, scores)
    return MeanLoss(float(shares @ values.ravel()), (shares * slopes.T).T)
