"""Scores as probabilities: the sigmoid of one score, or the softmax of several."""

import numpy as np
import scipy.special

from plainfit._runtime.arrays import Floats


def probabilities(scores: Floats) -> Floats:
    if scores.ndim == 1:
        odds_against = np.empty((len(scores), 2))
        odds_against[:, 0], odds_against[:, 1] = scores, -scores
        with np.errstate(over="ignore"):
            np.exp(odds_against, out=odds_against)
        odds_against += 1
        return np.reciprocal(odds_against, out=odds_against)
    # One row for each class, since NumPy reduces across long rows far faster than along short ones.
    by_class = np.array(scores.T, order="C")
    by_class -= by_class.max(axis=0)
    np.exp(by_class, out=by_class)
    by_class /= by_class.sum(axis=0)
    return np.ascontiguousarray(by_class.T)


def log_probabilities(scores: Floats) -> Floats:
    """Finite even where the probability rounds to 0."""
    if scores.ndim == 1:
        return np.asarray(scipy.special.log_expit(np.column_stack([-scores, scores])))
    return np.asarray(scipy.special.log_softmax(scores, axis=1))
