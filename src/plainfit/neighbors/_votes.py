"""The votes of a query's neighbours, which do not depend on the order of the rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from plainfit._data.features import Matrix
from plainfit._data.parameters import check_choice
from plainfit._distance.found import Wanted
from plainfit._distance.index import Neighbours
from plainfit._distance.terms import Array
from plainfit.neighbors._search import NeighborSearch


class Votes(NamedTuple):
    """For some of the queries, one entry for each row that votes."""

    queries: Array
    owners: Array  # These index `queries`.
    rows: Array
    weights: Array

    def totals(self, values: Array | float = 1.0) -> Array:
        """Each query's weighted sum of a value for each entry."""
        return np.bincount(self.owners, self.weights * values, len(self.queries))


class NeighborVote(NeighborSearch):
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
        wanted = Wanted(self._check_k(None, queries), others=True)
        self._index.search(
            queries,
            wanted,
            lambda part: count(_votes(part, self.weights)),
            cells_per_answer=n_tallies,
            **self._search_options(),
        )


def _check_weighting(weights: Any) -> None:
    if not callable(weights):
        check_choice("weights", weights, ("uniform", "distance", None))


def _votes(part: Neighbours, weighting: Any) -> Votes:
    """All rows at the k-th distance share the weight of the places that such rows hold."""
    n_queries, k = part.rows.shape
    weights, owners = _weights(part.distances, weighting), np.repeat(np.arange(n_queries), k)
    if not len(part.other_rows):
        return Votes(part.queries, owners, part.rows.ravel(), weights.ravel())

    is_tied = part.distances == part.distances[:, -1:]
    n_others = np.bincount(part.other_queries, minlength=n_queries)
    has_others = n_others[:, None] > 0
    shared = np.where(is_tied, weights, 0).sum(axis=1)
    # Multiplying the rest, rather than dividing the share, keeps equal counts of votes equal.
    n_sharing = (is_tied.sum(axis=1) + n_others)[:, None]
    weights = np.where(has_others, np.where(is_tied, shared[:, None], weights * n_sharing), weights)
    return Votes(
        part.queries,
        np.append(owners, part.other_queries),
        np.append(part.rows, part.other_rows),
        np.append(weights, shared[part.other_queries]),
    )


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
