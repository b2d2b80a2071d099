"""Distances for particular kinds of rows, and those that other code computes."""

from functools import partial
from typing import Any

import numpy as np

from plainfit._data.features import Matrix
from plainfit._distance.measures import Measure, SquaredEuclidean, Sums
from plainfit._distance.terms import Array

BOOLEAN = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")


class Haversine(SquaredEuclidean):
    """The angle between places on a sphere, from the chord between them, which a tree can prune."""

    takes_sparse = False

    def prepare(self, X: Matrix) -> Matrix:
        if X.shape[1] != 2:
            raise ValueError(
                "Haversine distance only valid in 2 dimensions, latitude and longitude in radians, "
                f"but there are {X.shape[1]} columns."
            )
        latitude, longitude = X.T.astype(np.float64)
        ring = np.cos(latitude)
        return np.column_stack(
            [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
        )

    def finish(self, sums: Array) -> Array:
        sums[...] = 2 * np.arcsin(np.sqrt(np.minimum(sums / 4, 1)))
        return sums

    def sum_at(self, distances: Array) -> Array:
        chords = 2 * np.sin(np.minimum(distances, np.pi) / 2)
        return np.where(distances < np.pi, chords**2, np.inf)


class NanEuclidean(Measure):
    """Euclidean over the columns that both rows have, scaled up to all the columns.

    Rows that share no column get the sum `apart`; by default, one that ranks them last.
    """

    takes_sparse, cell_work, rows_at_once = False, 8, 1

    def __init__(self, apart: float = float(np.finfo(np.float64).max)) -> None:
        self.apart = apart

    def against(self, Y: Matrix) -> Sums:
        return partial(self._between, columns=Y.T.astype(np.float64, order="C"))

    def _between(self, X: Matrix, columns: Array) -> Array:
        sums, n_shared = np.zeros((2, len(X), columns.shape[1]))
        for ours, theirs in zip(X.T, columns, strict=True):
            squares = np.square(ours[:, None] - theirs)
            sums += np.fmax(squares, 0)
            n_shared += ~np.isnan(squares)
        apart = np.full_like(sums, self.apart)
        return np.divide(sums * len(columns), n_shared, out=apart, where=n_shared > 0)

    def finish(self, sums: Array) -> Array:
        return np.sqrt(sums, out=sums)

    def sum_at(self, distances: Array) -> Array:
        return distances**2


class ForeignDistance(Measure):
    """A distance of SciPy's, a user's function of two rows, or an object with `pairwise`."""

    cell_work, rows_at_once, is_symmetric = 8, 1, False

    def __init__(self, metric: Any, parameters: dict[str, Any]) -> None:
        self.metric, self.parameters = metric, parameters
        self.holds_gil = self.takes_sparse = callable(metric)

    def pair_work(self, n_columns: int) -> int:
        return super().pair_work(n_columns) + (20_000 if callable(self.metric) else 0)

    def prepare(self, X: Matrix) -> Matrix:
        return (X != 0).astype(X.dtype) if self.metric in BOOLEAN else X

    def against(self, Y: Matrix) -> Sums:
        return partial(self._between, Y=Y)

    def _between(self, X: Matrix, Y: Matrix) -> Array:
        from scipy.spatial.distance import cdist

        if callable(self.metric):
            distances = between_items(self.metric, X, Y, self.parameters)
        elif hasattr(self.metric, "pairwise"):
            distances = np.ascontiguousarray(self.metric.pairwise(X, Y), np.float64)
        else:
            distances = cdist(X, Y, self.metric, **self.parameters)
        if distances.shape != (X.shape[0], Y.shape[0]) or np.isnan(distances).any():
            raise ValueError(f"The metric {self.metric!r} is NaN or absent for some pair of rows.")
        return distances


def between_items(function: Any, X: Any, Y: Any, parameters: dict[str, Any]) -> Array:
    """A function of each pair: of dense or sparse rows, or of the items of any sequences."""
    firsts, seconds = (
        [each[[i]] for i in range(each.shape[0])] if hasattr(each, "tocsr") else list(each)
        for each in (X, Y)
    )
    values = (function(first, second, **parameters) for first in firsts for second in seconds)
    return np.fromiter(values, np.float64, len(firsts) * len(seconds)).reshape(len(firsts), -1)
