"""The likelihood of a row of mixed columns, from each class's moments and counts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from plainfit._data.moments import Moments
from plainfit._runtime.arrays import Floats
from plainfit.naive_bayes._normal import Normals, pooled
from plainfit.naive_bayes._tallies import CategoryTable

_VARIANCE_SMOOTHING = 1e-9


class Densities:
    """A row's columns come in the order: normal, Poisson, exponential, tabulated.

    A class whose cells are all alike would rule out every other value. So a variance or a rate is
    at least what `alpha` typical rows would add to the class, and a class with no cell is typical.
    """

    def __init__(
        self, names: list[str], moments: Moments, counts: list[Floats], alpha: float
    ) -> None:
        weight, mean, variance = moments
        overall, is_seen = pooled(moments), weight > 0
        floor = alpha / (weight + alpha)
        within = (weight * variance).sum(axis=0) / np.where(overall.weight > 0, overall.weight, 1)
        within = within + _VARIANCE_SMOOTHING * overall.variance
        variance = np.where(is_seen, np.maximum(variance, floor * within), overall.variance)
        self.ends = np.cumsum([names.count(each) for each in ("normal", "poisson", "exponential")])
        normal, rates = slice(self.ends[0]), slice(self.ends[0], None)

        means = np.where(is_seen, mean, overall.mean)[:, normal]
        self.normals = Normals.of(means, variance[:, normal], overall.variance[normal])
        self.rate_means = np.maximum(mean, floor * overall.mean)[:, rates]
        self.categories = CategoryTable(counts, np.full(len(counts), alpha)) if counts else None

    def log_likelihoods(self, X: Floats) -> Floats:
        """Of shape (n_classes, n_samples). A missing or impossible cell is left out."""
        normal, counts, waits, tabulated = np.split(X, self.ends, axis=1)
        total = self.normals.log_likelihoods(normal)
        count_means, wait_means = np.split(self.rate_means, [counts.shape[1]], axis=1)
        if counts.size:  # log P(x) = x·log λ − λ − log x!
            x, present, rate = _usable(counts, count_means)
            total += np.log(rate) @ x - rate @ present - gammaln(x + 1).sum(axis=0)
        if waits.size:  # log f(x) = −x / mean − log mean
            x, present, mean = _usable(waits, wait_means)
            total -= 1 / mean @ x + np.log(mean) @ present
        if self.categories:
            total += self.categories.log_likelihoods(tabulated)
        return total


def _usable(X: Floats, means: Floats) -> tuple[Floats, NDArray[Any], Floats]:
    """Xᵀ with 0 for the cells to leave out, a mask of the others, and means with no zeros."""
    is_learnt = means.all(axis=0)
    present = (X >= 0) & is_learnt
    return np.where(present, X, 0).T, present.T, np.where(is_learnt, means, 1)
