"""Starting centres for k-means."""

import math
from typing import Any

import numpy as np

from plainfit._data.parameters import check_integer, random_generator
from plainfit._data.targets import check_weights
from plainfit._distance.inputs import best_stored, check_points
from plainfit._distance.terms import Array
from plainfit.cluster._members import Members


def kmeans_plusplus(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    x_squared_norms: Any = None,
    random_state: Any = None,
    n_local_trials: int | None = None,
) -> tuple[Array, Array]:
    """Choose rows as centres, each with a chance of weight × (distance to those chosen)².

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
    n_clusters : int
    sample_weight : array-like of shape (n_samples,), optional
    x_squared_norms
        Accepted for scikit-learn's sake, and not needed.
    random_state : int or NumPy generator, optional
    n_local_trials : int, optional
        How many rows are drawn for each centre, of which the one that lowers the inertia most is
        kept. By default 2 + ln(n_clusters).

    Returns
    -------
    centers : ndarray of shape (n_clusters, n_features)
    indices : ndarray of shape (n_clusters,)

    References
    ----------
    Arthur and Vassilvitskii, "k-means++: the advantages of careful seeding", 2007.

    Examples
    --------
    >>> kmeans_plusplus([[0], [1], [100], [101]], 2, random_state=0)[1]
    array([2, 1])
    """
    X = best_stored(check_points(X))
    weights = check_weights(sample_weight, X.shape[0])
    n_clusters = check_n_clusters(n_clusters, X.shape[0])
    if n_local_trials is not None:
        check_integer("n_local_trials", n_local_trials, at_least=1)
    members = Members(X, weights, n_clusters, n_jobs=None)
    chosen = spread_rows(members, n_clusters, random_generator(random_state), n_local_trials)
    return members.dense_rows(chosen).astype(X.dtype), chosen


def check_n_clusters(n_clusters: Any, n_rows: int) -> int:
    if check_integer("n_clusters", n_clusters, at_least=1) > n_rows:
        raise ValueError(
            f"n_samples={n_rows} should be >= n_clusters={n_clusters}. Ask for fewer clusters."
        )
    return int(n_clusters)


def random_rows(members: Members, n_clusters: int, random: Any) -> Array:
    return members.draw_distinct(n_clusters, random)


def spread_rows(
    members: Members, n_clusters: int, random: Any, n_trials: int | None = None
) -> Array:
    """Greedy k-means++."""
    n_trials = n_trials or 2 + int(math.log(n_clusters))
    chosen = [members.draw_by_weight(random.uniform(size=1))[0]]
    inertias = members.each("start_seeding", members.readied(members.dense_rows(chosen)))
    while len(chosen) < n_clusters and any(inertias):
        drawn = members.draw_by_distance(np.array(inertias), random.uniform(size=n_trials))
        candidates = members.readied(members.dense_rows(drawn))
        best = int(members.total("try_seeds", candidates).argmax())
        inertias = members.each("accept_seed", candidates, best)
        chosen.append(drawn[best])
    return np.resize(chosen, n_clusters)  # Once every row is on a centre, centres repeat.
