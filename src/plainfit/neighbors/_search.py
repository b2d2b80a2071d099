"""What every neighbours estimator does: keep the rows, and find the k nearest."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator

from plainfit._data.features import Matrix, check_fitted
from plainfit._data.parameters import check_choice, check_integer, refuse
from plainfit._data.state import State, require
from plainfit._distance.choice import MINKOWSKI_NAMES, choose_distance
from plainfit._distance.graph import check_graph_format
from plainfit._distance.index import Index
from plainfit._distance.inputs import check_points_for, sparse_result
from plainfit._distance.repeats import without_repeats
from plainfit._distance.stored import export_points, stored_points
from plainfit._distance.terms import Array

GRAPH_MODES = ("connectivity", "distance")


class NeighborSearch(BaseEstimator):
    n_neighbors: int
    algorithm: str
    leaf_size: int
    metric: Any
    p: float | None
    metric_params: dict[str, Any] | None
    n_jobs: int | None
    verbose: int

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        is_precomputed = self.metric == "precomputed"
        tags.input_tags.sparse, tags.input_tags.allow_nan = True, self.metric == "nan_euclidean"
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_precomputed
        return tags

    def _check_rows(self, X: Any) -> Matrix:
        if self.n_neighbors is not None:
            check_integer("n_neighbors", self.n_neighbors, at_least=1)
        check_choice("algorithm", self.algorithm, ("auto", "ball_tree", "kd_tree", "brute"))
        check_integer("leaf_size", self.leaf_size, at_least=1)
        if not isinstance(self.metric_params, Mapping | None):
            raise refuse("metric_params", self.metric_params, "None or a dict")
        return self._check_points(X, self.metric, reset=True)

    def _check_points(self, X: Any, metric: Any, *, reset: bool) -> Matrix:
        if metric == "precomputed":
            check_graph_format(X)
        return check_points_for(self, X, reset=reset, allow_nan=metric == "nan_euclidean")

    def _keep_rows(self, X: Matrix) -> None:
        metric, parameters = self.metric, dict(self.metric_params or {})
        if metric == "minkowski":
            if parameters.get("w") is None:  # scikit-learn's way to say "no weights".
                parameters.pop("w", None)
            p = parameters.setdefault("p", self.p)
            if self.p not in (None, 2, p):
                message = f"metric_params has p={p}, which overrules p={self.p}. Set only `p`."
                warnings.warn(message, SyntaxWarning, stacklevel=3)
            if np.isscalar(p) and p in MINKOWSKI_NAMES and "w" not in parameters:
                metric = MINKOWSKI_NAMES[parameters.pop("p")]
        self._index_rows(X, metric, parameters)

    def _index_rows(self, X: Matrix, metric: Any, parameters: dict[str, Any]) -> None:
        self._index = Index(choose_distance(metric, parameters, X), X)
        self.effective_metric_, self.effective_metric_params_ = metric, parameters
        self.n_samples_fit_ = X.shape[0]

    def _check_queries(self, X: Any) -> Matrix | None:
        check_fitted(self, "_index")
        return None if X is None else self._check_points(X, self.effective_metric_, reset=False)

    def _check_k(self, n_neighbors: int | None, queries: Matrix | None) -> int:
        wanted = self.n_neighbors if n_neighbors is None else n_neighbors
        k = check_integer("n_neighbors", wanted, at_least=1)
        if k > (available := self.n_samples_fit_ - (queries is None)):
            sign, why = ("<", " (no row is its own neighbour)") if queries is None else ("<=", "")
            raise ValueError(
                f"Expected n_neighbors {sign} n_samples_fit{why}, but n_neighbors = {k} and "
                f"n_samples_fit = {self.n_samples_fit_}. Ask for at most {available}, or fit on "
                "more rows."
            )
        return k

    def _search_options(self) -> dict[str, Any]:
        return {"n_jobs": self.n_jobs, "verbose": self.verbose}

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Find the nearest fitted rows to each row of X.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_queries, n_features), optional
            By default the fitted rows, each of which is then not its own neighbour.
        n_neighbors : int, optional
            By default the estimator's.
        return_distance : bool, default=True

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            Only with `return_distance`.
        indices : ndarray of shape (n_queries, n_neighbors)
            Nearest first. Of rows that are equally far, the lowest comes first.
        """
        queries, places = without_repeats(self._check_queries(X))
        k = self._check_k(n_neighbors, queries)
        if queries is None:
            distances, indices = self._nearest_others(k)
        else:
            distances, indices = self._index.nearest(queries, k, **self._search_options())
        return (distances[places], indices[places]) if return_distance else indices[places]

    def _nearest_others(self, k: int) -> tuple[Array, Array]:
        """Copies of a row share one search for k + 1. Each then drops itself, or else the last."""
        distinct, places = without_repeats(self._index.X)
        if isinstance(places, slice):
            return self._index.nearest(None, k, **self._search_options())
        found = self._index.nearest(distinct, k + 1, **self._search_options())
        distances, indices = (each[places] for each in found)
        is_dropped = indices == np.arange(len(indices))[:, None]
        is_dropped[:, -1] |= ~is_dropped.any(axis=1)
        return distances[~is_dropped].reshape(-1, k), indices[~is_dropped].reshape(-1, k)

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """The answer of `kneighbors` as a CSR matrix of shape (n_queries, n_samples_fit).

        Its entries are ones, or with `mode="distance"` the distances.
        """
        check_choice("mode", mode, GRAPH_MODES)
        distances, indices = self.kneighbors(X, n_neighbors)
        starts = np.arange(len(indices) + 1) * indices.shape[1]
        return self._graph(distances.ravel(), indices.ravel(), starts, mode)

    def _graph(self, distances: Array, indices: Array, starts: Array, mode: str) -> Any:
        entries = distances if mode == "distance" else np.ones(len(indices))
        shape = len(starts) - 1, self.n_samples_fit_
        return sparse_result(scipy.sparse.csr_array((entries, indices, starts), shape=shape))

    def _export_state(self) -> State:
        return {
            "rows": export_points(self._index.X),
            "metric": self.effective_metric_,
            "metric_params": self.effective_metric_params_,
        }

    def _import_state(self, state: State) -> None:
        allow_nan = state["metric"] == "nan_euclidean"
        X = stored_points(state, "rows", self.n_features_in_, allow_nan=allow_nan)
        require(X.shape[0], "it has no rows")
        self._index_rows(X, state["metric"], state["metric_params"])
