"""Scores as classes, and as probabilities: the sigmoid of one score, or the softmax of several."""

from typing import Any

import numpy as np
import scipy.special
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows, read_only
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import kernel
from plainfit.losses.formulas import softmax_in_place, top_class

_FEW_ROWS, _LONG_ROW = 1000, 32


def best_classes(scores: Floats) -> NDArray[Any]:
    """The index of each row's class. A tie goes to the first."""
    if scores.ndim == 1:
        return (scores > 0).view(np.int8)
    if len(scores) <= _FEW_ROWS:
        return np.asarray(scores.argmax(axis=1))
    best = np.empty(len(scores), np.intp)

    def fill(block: Block) -> None:
        if scores.shape[1] < _LONG_ROW:  # NumPy would pay for a call on each row.
            _fill_best(read_only(block.X), best[block.rows])
        else:
            block.X.argmax(axis=1, out=best[block.rows])

    Rows(scores).map(fill)
    return best


@kernel
def _fill_best(scores: Floats, best: NDArray[np.intp]) -> None:
    for i in range(len(best)):
        best[i] = top_class(scores[i])


def probabilities(scores: Floats) -> Floats:
    """The scores may be overwritten."""
    if scores.ndim == 1:
        odds_against = np.empty((len(scores), 2))
        odds_against[:, 0], odds_against[:, 1] = scores, -scores
        with np.errstate(over="ignore"):
            np.exp(odds_against, out=odds_against)
        odds_against += 1
        return np.reciprocal(odds_against, out=odds_against)
    scores = np.ascontiguousarray(scores)
    Rows(scores).map(lambda block: softmax_in_place(block.X, block.X.reshape(-1)), cost=5)
    return scores


def log_probabilities(scores: Floats) -> Floats:
    """Finite even where the probability rounds to 0."""
    if scores.ndim == 1:
        return np.asarray(scipy.special.log_expit(np.column_stack([-scores, scores])))
    return np.asarray(scipy.special.log_softmax(scores, axis=1))
