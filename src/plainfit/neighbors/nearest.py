"""Neighbour search without a target."""

from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from plainfit._data.parameters import check_choice, check_number, refuse
from plainfit._distance.found import Wanted
from plainfit._distance.index import Neighbours
from plainfit._distance.terms import Array
from plainfit.neighbors._search import GRAPH_MODES, NeighborSearch


class NearestNeighbors(NeighborSearch):
    """Find the rows nearest to a query, exactly as brute force in float64 would.

    Parameters
    ----------
    n_neighbors : int, default=5
    radius : float, default=1.0
    algorithm, leaf_size
        Accepted for scikit-learn's sake. Every route gives one answer, and the fastest is chosen.
    metric : str or callable, default="minkowski"
        "minkowski", "euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "haversine",
        "seuclidean" or "mahalanobis". By brute force: "nan_euclidean", SciPy's other metrics,
        "precomputed" (an array, or a sparse graph) or a function of two rows.
    p : float, default=2
        The power of "minkowski".
    metric_params : dict, optional
        For "mahalanobis", the covariance `V` or its inverse `VI`; by default the fitted rows'.
        For "seuclidean", the variances `V`. For "minkowski", the columns' weights `w`.
    n_jobs : int, optional
        The number of threads; by default all cores.
    verbose : int, default=0
        1 shows a progress bar during a search.

    Attributes
    ----------
    n_samples_fit_ : int
    effective_metric_ : str or callable
    effective_metric_params_ : dict

    Examples
    --------
    >>> search = NearestNeighbors(n_neighbors=2).fit([[0.0], [1.0], [5.0]])
    >>> search.kneighbors([[4.0]])
    (array([[1., 3.]]), array([[2, 1]]))
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Any = "minkowski",
        p: float | None = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep the rows of X. They are not copied, so do not change them afterwards."""
        if self.radius is not None:
            check_number("radius", self.radius, at_least=0, below=None)
        self._keep_rows(self._check_rows(X))
        return self

    def radius_neighbors(
        self,
        X: Any = None,
        radius: Any = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """Find the fitted rows within a radius of each row of X, the boundary included.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_queries, n_features), optional
            By default the fitted rows, each of which is then not its own neighbour.
        radius : float or array-like of shape (n_queries,), optional
            By default the estimator's.
        return_distance : bool, default=True
        sort_results : bool, default=False
            Whether to put the nearest first. Otherwise the order is arbitrary.

        Returns
        -------
        distances, indices : object arrays of shape (n_queries,)
            One array for each query; `distances` only with `return_distance`.
        """
        distances, indices, starts = self._within(X, radius, sort_results)
        if not return_distance:
            return _ragged(indices, starts)
        return _ragged(distances, starts), _ragged(indices, starts)

    def radius_neighbors_graph(
        self,
        X: Any = None,
        radius: Any = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Any:
        """The answer of `radius_neighbors` as a CSR matrix of shape (n_queries, n_samples_fit).

        Its entries are ones, or with `mode="distance"` the distances.
        """
        check_choice("mode", mode, GRAPH_MODES)
        return self._graph(*self._within(X, radius, sort_results), mode)

    def _within(self, X: Any, radius: Any, nearest_first: bool) -> tuple[Array, Array, Array]:
        queries = self._check_queries(X)
        n_queries = self.n_samples_fit_ if queries is None else queries.shape[0]
        radii = _check_radii(self.radius if radius is None else radius, n_queries)
        runs: list[_Runs] = []

        def keep(part: Neighbours) -> None:
            runs.append(_by_query(part, nearest_first))

        self._index.search(
            queries, Wanted(0, others=True), keep, radius=radii, **self._search_options()
        )
        return _joined(runs, n_queries)


class _Runs(NamedTuple):
    """Each query's neighbours, one query after another."""

    queries: Array
    counts: Array
    distances: Array
    rows: Array


def _check_radii(radius: Any, n_queries: int) -> Array:
    radii = np.asarray(radius)
    if (
        radii.dtype.kind not in "fiu"
        or radii.shape not in ((), (n_queries,))
        or not (radii >= 0).all()
    ):
        raise refuse("radius", radius, "a number that is at least 0, or one for each query")
    return radii


def _by_query(part: Neighbours, nearest_first: bool) -> _Runs:
    owners = part.other_queries.astype(np.min_scalar_type(len(part.queries)))  # For a radix sort.
    ties = (part.other_rows, part.other_distances) if nearest_first else ()
    order = np.lexsort((*ties, owners))
    counts = np.bincount(part.other_queries, minlength=len(part.queries))
    return _Runs(part.queries, counts, part.other_distances[order], part.other_rows[order])


def _joined(runs: list[_Runs], n_queries: int) -> tuple[Array, Array, Array]:
    starts = np.zeros(n_queries + 1, np.intp)
    for run in runs:
        starts[run.queries + 1] = run.counts
    starts = starts.cumsum()
    distances, rows = np.empty(starts[-1]), np.empty(starts[-1], np.intp)
    while runs:
        run = runs.pop()
        moves = starts[run.queries] - (run.counts.cumsum() - run.counts)
        places = np.repeat(moves, run.counts) + np.arange(len(run.rows))
        distances[places], rows[places] = run.distances, run.rows
    return distances, rows, starts


def _ragged(values: Array, starts: Array) -> Array:
    parts = (values[first:last] for first, last in pairwise(starts.tolist()))
    return np.fromiter(parts, object, len(starts) - 1)
