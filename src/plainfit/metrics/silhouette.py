"""How much nearer each row is to its own cluster than to the next."""

from typing import Any

import numpy as np

from plainfit._data.features import Matrix
from plainfit._data.parameters import check_integer, random_generator
from plainfit._distance.choice import check_distance_matrix, choose_distance, stored_for
from plainfit._distance.inputs import check_points, is_sparse
from plainfit._distance.matrix import Targets, square_matrix
from plainfit._distance.measures import Precomputed
from plainfit._distance.terms import Array
from plainfit._runtime.kernels import kernel, vector_sums
from plainfit.metrics._inputs import group_labels


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: Any = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    **kwds: Any,
) -> float:
    """The mean of `silhouette_samples`: from −1 to 1, and higher for clearer clusters.

    With `sample_size`, only that many rows, drawn by `random_state`, are compared with each other.
    The other arguments are those of `silhouette_samples`.

    >>> round(silhouette_score([[0], [1], [9], [10]], ["a", "a", "b", "b"]), 3)
    0.889
    """
    if sample_size is not None:
        size = check_integer("sample_size", sample_size, at_least=1)
        X, labels = _check_inputs(X, labels, metric)
        drawn = random_generator(random_state).permutation(len(labels))[:size]
        X, labels = X[np.ix_(drawn, drawn)] if metric == "precomputed" else X[drawn], labels[drawn]
    return float(silhouette_samples(X, labels, metric=metric, **kwds).mean())


def silhouette_samples(
    X: Any,
    labels: Any,
    *,
    metric: Any = "euclidean",
    n_jobs: int | None = None,
    verbose: int = 0,
    **kwds: Any,
) -> Array:
    """(b − a) / max(a, b) for each row, or 0 for a row alone in its cluster.

    a is the row's mean distance to the rest of its cluster, and b its least mean distance to any
    other cluster. Time grows with the square of the rows, and memory with the rows.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
    labels : array-like of shape (n_samples,)
    metric, n_jobs, **kwds
        As in `pairwise_distances`.
    verbose : int, default=0
        1 shows a progress bar.

    References
    ----------
    Rousseeuw, "Silhouettes: a graphical aid to the interpretation and validation of cluster
    analysis", 1987.
    """
    X, labels = _check_inputs(X, labels, metric)
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(labels):
        raise ValueError(
            f"Number of labels is {len(sizes)}. A silhouette needs at least 2 clusters, and fewer "
            f"clusters than the {len(labels)} rows."
        )
    measure = choose_distance(metric, kwds, X)
    X = measure.prepare(stored_for(measure, X))
    if not is_sparse(X) and len(X) < X.shape[1]:  # It is smaller than X, and half the work.
        X, measure = square_matrix(measure, X, np.float64, n_jobs), Precomputed()
    by_cluster = np.argsort(labels, kind="stable")
    is_given = isinstance(measure, Precomputed)
    targets = Targets(measure, by_cluster[:, None] if is_given else X[by_cluster], n_jobs)
    places = np.argsort(by_cluster)
    ends = np.cumsum(sizes)
    scores = np.empty(len(labels))

    def score(rows: slice) -> None:
        block, sums = X[rows], np.zeros((rows.stop - rows.start, len(sizes)))
        for columns, sums_with in targets.strips:
            distances = measure.finish(sums_with(block))
            _add_by_cluster(distances, columns.start, columns.stop, places[rows], ends, sums)
        scores[rows] = _scores(sums, labels[rows], sizes)

    targets.for_rows(X, score, "Silhouette" if verbose else "")
    return scores


def _check_inputs(X: Any, labels: Any, metric: Any) -> tuple[Matrix, Array]:
    X = check_points(X)
    if np.shape(labels) not in ((X.shape[0],), (X.shape[0], 1)):
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: X has {X.shape[0]} rows, "
            f"but labels has the shape {np.shape(labels)}."
        )
    codes = group_labels(labels if len(np.shape(labels)) == 1 else np.ravel(labels), "labels").codes
    if metric == "precomputed":
        X = X.toarray() if is_sparse(X) else X  # Every pair counts, so an absent cell is a 0.
        check_distance_matrix(X, square=True)
        if np.diag(X).max() > 100 * np.finfo(X.dtype).eps:
            raise ValueError("The diagonal contains non-zero distances. Set them to 0.")
    return X, codes


@kernel
def _add_by_cluster(
    distances: Array, first: int, stop: int, places: Array, ends: Array, sums: Array
) -> None:
    """Sum each cluster's run among the columns `first` to `stop`, without a row's own place."""
    first_cluster = 0
    while ends[first_cluster] <= first:
        first_cluster += 1
    for i in range(len(sums)):
        if first <= places[i] < stop:
            distances[i, places[i] - first] = 0
        cluster, start = first_cluster, first
        while start < stop:
            end = min(ends[cluster], stop)
            sums[i, cluster] += _total(distances[i][start - first : end - first])
            cluster, start = cluster + 1, end


@vector_sums
def _total(values: Array) -> float:
    total = 0.0
    for at in range(len(values)):
        total += values[at]
    return total


def _scores(sums: Array, labels: Array, sizes: Array) -> Array:
    own = np.arange(len(labels)), labels
    within = sums[own] / np.maximum(sizes[labels] - 1, 1)
    sums[own] = np.inf
    between = (sums / sizes).min(axis=1)
    larger = np.maximum(within, between)
    is_defined = (sizes[labels] > 1) & (larger > 0)
    return np.divide(between - within, larger, out=np.zeros(len(labels)), where=is_defined)
