"""How well scores put the relevant items of each query first.

Järvelin and Kekäläinen, "Cumulated gain-based evaluation of IR techniques", 2002.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.features import check_matrix
from plainfit._data.parameters import check_choice, check_flag, check_integer, check_number
from plainfit._runtime.arrays import Floats
from plainfit.metrics._inputs import as_scores, has_columns, rows_and_weights
from plainfit.metrics._sums import sum_over_rows, total_weight

_MAX_EXPONENT = 1000  # 2^1024 overflows.


def dcg_score(
    y_true: Any,
    y_score: Any,
    *,
    k: int | None = None,
    log_base: float = 2,
    sample_weight: Any = None,
    ignore_ties: bool = False,
    gain: str = "linear",
) -> float:
    """The mean over queries of Σ gain / log(rank + 1), with items ranked by falling score.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n_queries, n_items)
        Each item's relevance, and its predicted score.
    k : int, optional
        Count only the first k ranks.
    log_base : float, default=2
    sample_weight : array-like of shape (n_queries,), optional
    ignore_ties : bool, default=False
        By default, tied scores earn the mean over all their orders. True ranks later items first.
    gain : "linear" or "exponential", default="linear"
        The relevance itself, or 2^relevance − 1.

    Examples
    --------
    >>> dcg_score([[3, 0, 2]], [[0.9, 0.5, 0.1]], gain="exponential")
    8.5
    """
    gains, scores, discounts, weights = _check(y_true, y_score, k, gain, ignore_ties, sample_weight)
    discounts *= np.log2(check_number("log_base", log_base, above=1))
    return _mean(lambda g, s: _ranked(g, s, ignore_ties) @ discounts, gains, scores, weights)


def ndcg_score(
    y_true: Any,
    y_score: Any,
    *,
    k: int | None = None,
    sample_weight: Any = None,
    ignore_ties: bool = False,
    gain: str = "linear",
) -> float:
    """Each query's DCG as a share of the best possible, averaged. The parameters: see `dcg_score`.

    A query with no relevant item scores 0.

    Examples
    --------
    >>> ndcg_score([[0, 0, 2]], [[0.9, 0.5, 0.1]])
    0.5
    """
    gains, scores, discounts, weights = _check(y_true, y_score, k, gain, ignore_ties, sample_weight)
    if gains.min() < 0:
        raise ValueError("y_true holds a negative relevance, which NDCG cannot take.")

    def share_of_ideal(gains: Floats, scores: NDArray[Any]) -> Floats:
        ideal = -np.sort(-gains, axis=1) @ discounts
        return _ranked(gains, scores, ignore_ties) @ discounts / np.where(ideal > 0, ideal, 1)

    return _mean(share_of_ideal, gains, scores, weights)


def _check(
    y_true: Any, y_score: Any, k: int | None, gain: str, ignore_ties: bool, sample_weight: Any
) -> tuple[Floats, NDArray[Any], Floats, Floats | None]:
    """The gains, the scores, each rank's discount, and each query's weight."""
    check_flag("ignore_ties", ignore_ties)
    _, weights = rows_and_weights(y_true, y_score, sample_weight)
    if not has_columns(y_true):
        as_scores(y_score, "y_score")
        raise ValueError("y_true needs a row of two or more items for each query, as in [[3, 0]].")
    gains = check_matrix(y_true, name="y_true", dtypes=[np.float64])
    scores = check_matrix(y_score, name="y_score", dtypes=[np.float64, np.float32, np.int64])
    if gains.shape != scores.shape:
        raise ValueError(f"y_true has shape {gains.shape}, but y_score has {scores.shape}.")
    if check_choice("gain", gain, ("linear", "exponential")) == "exponential":
        if gains.max() > _MAX_EXPONENT:
            raise ValueError(f"2^{gains.max():g} is too large a gain. Use gain='linear'.")
        gains = np.exp2(gains) - 1
    discounts = 1 / np.log2(np.arange(gains.shape[1]) + 2)
    if k is not None:
        discounts[check_integer("k", k, at_least=1) :] = 0
    return gains, scores, discounts, weights


def _ranked(gains: Floats, scores: NDArray[Any], ignore_ties: bool) -> Floats:
    """The gains in order of falling score, with each run of ties given its mean."""
    order = scores.argsort(axis=1, kind="stable" if ignore_ties else None)[:, ::-1]
    gains, scores = np.take_along_axis(gains, order, 1), np.take_along_axis(scores, order, 1)
    starts_run = np.ones(scores.shape, bool)
    starts_run[:, 1:] = scores[:, 1:] != scores[:, :-1]
    if ignore_ties or starts_run.all():
        return gains
    run = starts_run.cumsum() - 1
    return np.asarray(np.bincount(run, gains.ravel()) / np.bincount(run))[run].reshape(gains.shape)


def _mean(
    terms: Callable[..., Floats], gains: Floats, scores: Any, weights: Floats | None
) -> float:
    total = sum_over_rows(terms, gains, scores, weights=weights)
    return float(total / total_weight(weights, len(gains)))
