"""Probabilities from the decision values of each pair of classes.

Platt, "Probabilistic outputs for support vector machines", 1999. Wu, Lin and Weng, "Probability
estimates for multi-class classification by pairwise coupling", 2004.
"""

import numpy as np
from scipy.special import expit, log_expit

from plainfit._distance.terms import Array

N_FOLDS = 5
_LEAST_PROBABILITY = 1e-7
_LEAD = 1e-6


def fit_sigmoid(margins: Array, signs: Array, weights: Array) -> Array:
    """The slope and offset of P(sign > 0) = sigmoid(slope × margin + offset), with slope ≥ 0."""
    from scipy.optimize import minimize

    # Targets a little inside 0 and 1 keep the slope finite when the classes are apart.
    n_positive, n_negative = (np.count_nonzero(weights[signs == side]) for side in (1, -1))
    targets = np.where(signs > 0, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    shares = weights / (weights.sum() or 1)
    centre = shares @ margins
    spread = np.sqrt(shares @ (margins - centre) ** 2) or 1.0
    design = np.column_stack([(margins - centre) / spread, np.ones(len(margins))])

    def cross_entropy(line: Array) -> tuple[float, Array]:
        logits = design @ line
        losses = (1 - targets) * logits - log_expit(logits)
        return shares @ losses, (shares * (expit(logits) - targets)) @ design

    bounds = (0, None), (None, None)
    slope, offset = minimize(cross_entropy, np.zeros(2), jac=True, bounds=bounds, tol=1e-10).x
    return np.array([slope / spread, offset - slope * centre / spread])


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
