"""Probabilities from the decision values of each pair of classes.

Wu, Lin and Weng, "Probability estimates for multi-class classification by pairwise coupling", 2004.
"""

import numpy as np
from scipy.special import expit

from plainfit._distance.terms import Array

_LEAST_PROBABILITY = 1e-7
_LEAD = 1e-6


def class_probabilities(margins: Array, sigmoids: Array, n_classes: int) -> Array:
    """The p that best fits P(i | i or j) = pᵢ / (pᵢ + pⱼ) for every pair, by least squares."""
    wins = expit(margins * sigmoids[:, 0] + sigmoids[:, 1])
    wins = np.clip(wins, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    if n_classes == 2:
        return np.hstack([wins, 1 - wins])
    first, second = np.triu_indices(n_classes, 1)
    beats = np.zeros((len(wins), n_classes, n_classes))
    beats[:, first, second], beats[:, second, first] = wins, 1 - wins
    # Adding 1 to every entry of the quadratic form stands in for the constraint Σp = 1.
    form = 1 - beats * beats.transpose(0, 2, 1)
    form[:, range(n_classes), range(n_classes)] += np.square(beats).sum(axis=1)
    shares = np.maximum(np.linalg.solve(form, np.ones(n_classes)), np.finfo(np.float64).tiny)
    return shares / shares.sum(axis=1, keepdims=True)


def with_winner_first(shares: Array, winners: Array, strengths: Array) -> Array:
    """Where another class is as likely as the predicted one, level them, with the winner ahead.

    The lead grows with `strengths`, so that levelled rows still rank as their margins do.
    """
    own = np.arange(len(shares)), winners
    pooled = shares >= shares[own][:, None]
    n_pooled = pooled.sum(axis=1)
    level = (shares * pooled).sum(axis=1) / n_pooled
    lead = _LEAD * level * (_LEAD + strengths / (1 + strengths))
    levelled = np.where(pooled, (level - lead)[:, None], shares)
    levelled[own] = level + lead * (n_pooled - 1)
    return levelled
