"""The votes of a query's neighbours, which do not depend on the order of the rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from plainfit._data.features import Matrix
from plainfit._data.parameters import check_choice
from plainfit._distance.found import Wanted
from plainfit._distance.index import Neighbours
from plainfit._distance.terms import Array
from plainfit.neighbors._copies import Nearest, Ties, Voters
from plainfit.neighbors._search import NeighborSearch


class Votes(NamedTuple):
    """For some of the queries: the weights of their k nearest rows, and of the ties beyond."""

    queries: Array
    rows: Array  # (len(queries), k)
    weights: Array
    ties: Ties | None = None
    shares: Array = np.zeros(1)  # For each query, the weight of every row in `ties`.
    n_tied: Array = np.zeros(1)


class NeighborVote(NeighborSearch):
    _voters: Voters

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Any = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = 2,
        metric: Any = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _check_rows(self, X: Any) -> Matrix:
        _check_weighting(self.weights)
        return super()._check_rows(X)

    def _n_queries(self, queries: Matrix | None) -> int:
        return int(self.n_samples_fit_ if queries is None else queries.shape[0])

    def _count_votes(
        self, queries: Matrix | None, count: Callable[[Votes], None], n_tallies: int = 1
    ) -> None:
        _check_weighting(self.weights)
        k, are_fitted_rows = self._check_k(None, queries), queries is None
        copies = self._voters.copies
        index, n_wanted = self._index, k
        if copies:  # A fitted row may be alone in its group, which then gives it no neighbour.
            index, n_wanted = copies.index, min(k + are_fitted_rows, copies.index.n_rows)
            queries = self._index.X if are_fitted_rows else queries

        def receive(part: Neighbours) -> None:
            weighting = self.weights
            if copies:
                nearest = copies.nearest_rows(part, k, are_fitted_rows)
                count(_shared_votes(part.queries, nearest, weighting))
            elif len(part.other_rows):
                count(_shared_votes(part.queries, _with_ties(part), weighting))
            else:
                count(Votes(part.queries, part.rows, _weights(part.distances, weighting)))

        options = self._search_options() | {"cells_per_answer": max(k, n_tallies)}
        index.search(queries, Wanted(n_wanted, others=True), receive, **options)


def _check_weighting(weights: Any) -> None:
    if not callable(weights):
        check_choice("weights", weights, ("uniform", "distance", None))


def _with_ties(part: Neighbours) -> Nearest:
    is_tied = part.distances == part.distances[:, -1:]
    owners = np.append(is_tied.nonzero()[0], part.other_queries)
    ties = Ties(owners, np.append(part.rows[is_tied], part.other_rows))
    return Nearest(part.distances, part.rows, ties, np.bincount(owners))


def _shared_votes(queries: Array, nearest: Nearest, weighting: Any) -> Votes:
    """All rows at the k-th distance share the weight of the places that such rows hold."""
    distances, rows, ties, n_tied = nearest
    weights, is_tied = _weights(distances, weighting), distances == distances[:, -1:]
    has_others = (n_tied > is_tied.sum(axis=1))[:, None]
    shares = np.where(is_tied & has_others, weights, 0).sum(axis=1)
    # Multiplying the rest, rather than dividing the share, keeps equal counts of votes equal.
    weights = weights * np.where(has_others, ~is_tied * n_tied[:, None], 1)
    return Votes(queries, rows, weights, ties, shares, n_tied)


def _weights(distances: Array, weighting: Any) -> Array:
    if callable(weighting):
        weights = np.asarray(weighting(distances.copy()), np.float64)
        is_valid = weights.shape == distances.shape and np.isfinite(weights).all()
        if not (is_valid and weights.sum(axis=1).all()):
            raise ValueError(
                "The `weights` function must return one finite weight for each distance, and not "
                "only zeros for any query."
            )
        return weights
    if weighting == "distance":
        # 1 / distance, scaled so as not to overflow. Rows at no distance take the whole vote.
        nearest = distances[:, :1]
        return np.divide(nearest, distances, out=np.ones_like(distances), where=distances > nearest)
    return np.ones_like(distances)
