"""A kernel's width along each column, and its ridge, by maximum marginal likelihood.

Read as a Gaussian process, the targets Y have the covariance a·C, with C = K + ridge·I. At the best
a, minus the log likelihood for each output is ½ (n log tr(YᵀC⁻¹Y) + log det C), up to a constant.
See Rasmussen and Williams, "Gaussian Processes for Machine Learning", 2006, chapter 5.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.metrics.pairwise import euclidean_distances

_BATCH_ROWS = 256
_STEPS = 40
_FIRST_STEP = 0.25
_LOG_RIDGES = np.log([1e-7, 1e3])
_LOG_SCALES = (-12.0, 8.0)


class Kernel(NamedTuple):
    """A Matérn kernel of the distance r between scaled rows: (1 + r)·e⁻ʳ if smooth, else e⁻ʳ."""

    is_smooth: bool

    def between(self, rows: Floats, others: Floats) -> Floats:
        return self.at(euclidean_distances(rows, others))

    def at(self, r: Floats) -> Floats:
        values = np.exp(-r)
        if self.is_smooth:
            values *= 1 + r
        return values

    def slope(self, r: Floats) -> Floats:
        """k′(r) / r. Where r is 0, it multiplies differences that are 0."""
        return -np.exp(-r) / (1 if self.is_smooth else np.maximum(r, 1e-6))


def fit_widths(
    kernel: Kernel, X: Floats, Y: Floats, rng: np.random.Generator
) -> tuple[Floats, float]:
    """The factor for each column of X, and the ridge. Y is centred.

    Adam's steps on small batches cost the same for any number of rows. The parameters are the
    logarithms of the ridge, of a factor that all columns share, and of each column's own.
    """
    n_rows, n_columns = X.shape
    spread = np.sqrt(2 * X.var(axis=0).sum()) or 1.0
    theta = np.concatenate([np.log([0.1, 1 / spread]), np.zeros(n_columns)])
    mean, square = np.zeros_like(theta), np.zeros_like(theta)
    # A standard normal prior on the columns' own logarithms, shared among the rows' batches.
    prior = min(1, _BATCH_ROWS / n_rows)
    for step in range(_STEPS):
        scales = _scales(theta)
        rows = _batch(X, scales, rng, is_local=step % 2 == 1)
        by_ridge, by_column = _gradient(kernel, X[rows] * scales, Y[rows], np.exp(theta[0]))
        gradient = np.concatenate([[by_ridge, by_column.sum()], by_column + prior * theta[2:]])
        mean, square = 0.7 * mean + 0.3 * gradient, 0.9 * square + 0.1 * gradient**2
        size = np.sqrt(square / (1 - 0.9 ** (step + 1))) + 1e-3
        theta -= _FIRST_STEP * (1 - step / _STEPS) * mean / size
        theta[0] = np.clip(theta[0], *_LOG_RIDGES)
    return _scales(theta), float(np.exp(theta[0]))


def _scales(theta: Floats) -> Floats:
    return np.asarray(np.exp(np.clip(theta[1] + theta[2:], *_LOG_SCALES)))


def _batch(X: Floats, scales: Floats, rng: np.random.Generator, is_local: bool) -> NDArray[np.intp]:
    """Rows from all over show the broad shape, and one row's neighbours show the fine detail."""
    if len(X) <= _BATCH_ROWS:
        return np.arange(len(X))
    if not is_local:
        return rng.choice(len(X), _BATCH_ROWS, replace=False)
    distances = (X - X[rng.integers(len(X))]) ** 2 @ scales**2
    return np.argsort(distances, kind="stable")[:_BATCH_ROWS]


def _gradient(kernel: Kernel, Z: Floats, Y: Floats, ridge: float) -> tuple[float, Floats]:
    """Of minus the log likelihood, in the logarithms of the ridge and of each column's factor."""
    Z, r = Z - Z.mean(axis=0), euclidean_distances(Z)
    factor = np.linalg.cholesky(kernel.at(r) + ridge * np.eye(len(Z)))
    half = np.tril(scipy.linalg.lapack.dpotri(factor, lower=True)[0])
    inverse = half + np.tril(half, -1).T
    duals = inverse @ Y
    misfit = np.vdot(duals, Y)
    if misfit <= 0:
        return 0.0, np.zeros(Z.shape[1])
    by_covariance = (inverse - len(Z) / misfit * duals @ duals.T) / 2
    pulls = by_covariance * kernel.slope(r)
    np.fill_diagonal(pulls, 0)
    # Σᵢₖ pullᵢₖ (zᵢ − zₖ)² for each column, without forming the differences.
    by_column = 2 * (pulls.sum(axis=1) @ Z**2 - np.einsum("ij,ij->j", Z, pulls @ Z))
    return ridge * by_covariance.trace(), by_column
