"""Rows like the table's, but with no groups in them.

k-means cuts any cloud into pieces, and a long or skewed cloud gives a fine silhouette. So the
silhouette is held against that of clouds with the same correlations and the same skew, but one peak
in each column (Helgeson, Vock and Bair, "Nonparametric cluster significance testing with reference
to a unimodal null distribution", 2021).
"""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtr, ndtri

from plainfit._runtime.arrays import Floats

_MOST_LEVELS = 12  # Up to so many values are a scale, such as 1 to 5, whose gaps mean nothing.
_ROWS_A_LEVEL = 4


class Groupless:
    """Draws from a normal copula with the points' rank correlations and one-peaked margins."""

    def __init__(self, points: Floats, category_axes: list[slice]) -> None:
        n_numbers = category_axes[0].start if category_axes else points.shape[1]
        numbers = points[:, :n_numbers]
        self._categories = [points[:, axes] for axes in category_axes]
        self._quantiles = [_one_peaked(np.sort(column)) for column in numbers.T]
        scores = np.array([_normal_scores(column) for column in numbers.T]).reshape(-1, len(points))
        self._mixing = np.linalg.qr(scores.T, mode="r") if n_numbers else np.empty((0, 0))

    def draw(self, n_rows: int, random: np.random.Generator) -> Floats:
        shares = ndtr(random.standard_normal((n_rows, len(self._mixing))) @ self._mixing)
        numbers = [
            quantiles[np.minimum(column * len(quantiles), len(quantiles) - 1).astype(np.intp)]
            for column, quantiles in zip(shares.T, self._quantiles, strict=True)
        ]
        categories = [random.choice(block, n_rows) for block in self._categories]
        return np.column_stack([*map(_standardised, numbers), *categories])


def _standardised(column: Floats) -> Floats:
    return np.asarray((column - column.mean()) / (column.std() or 1.0))


def _normal_scores(column: Floats) -> Floats:
    """The normal quantile of each value's middle rank, as a vector of length 1."""
    _, places, counts = np.unique(column, return_inverse=True, return_counts=True)
    scores = ndtri((counts.cumsum() - counts / 2) / len(column))[places]
    return np.asarray(_standardised(scores) / np.sqrt(len(column)))


def _one_peaked(ordered: Floats) -> Floats:
    """The same range, with gaps between neighbours that only widen away from the densest place."""
    gaps = np.diff(ordered)
    if np.count_nonzero(gaps) < min(_MOST_LEVELS, len(ordered) / _ROWS_A_LEVEL):
        return ordered
    window = max(2, len(ordered) // 5)
    peak = int((ordered[window:] - ordered[:-window]).argmin()) + window // 2
    before = isotonic_regression(gaps[:peak], increasing=False).x
    after = isotonic_regression(gaps[peak:], increasing=True).x
    return np.asarray(ordered[0] + np.concatenate([[0], before, after]).cumsum())
