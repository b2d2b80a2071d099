"""The k-means estimator."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning

from plainfit._dask import by_partition, is_dask
from plainfit._data.features import Matrix, check_fitted, check_matrix
from plainfit._data.parameters import (
    check_choice,
    check_flag,
    check_integer,
    check_number,
    random_generator,
)
from plainfit._data.precision import are_float32, is_rounded, set_fitted, unrounded
from plainfit._data.state import State, require, stored_array
from plainfit._data.targets import check_weights
from plainfit._distance.inputs import (
    best_stored,
    check_magnitudes,
    check_points,
    check_points_for,
    check_width,
    is_sparse,
    stored_like,
    without_empty_columns,
)
from plainfit._distance.matrix import Targets
from plainfit._distance.measures import Cosine, Euclidean, Measure
from plainfit._distance.terms import Array
from plainfit._runtime.progress import progress_bar
from plainfit.cluster._blocks import LabelledBlock
from plainfit.cluster._lloyd import Clustering, LloydLimits, lloyd
from plainfit.cluster._measured import MeasuredBlock
from plainfit.cluster._members import Members
from plainfit.cluster.seeding import check_n_clusters, random_rows, spread_rows

_MEASURES: dict[str, Measure] = {"euclidean": Euclidean(), "cosine": Cosine()}
_DRAWS = {"k-means++": spread_rows, "random": random_rows}
_SAME_INERTIA = 1e-12  # Two runs that reach one clustering differ only by rounding.


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Find centres that minimise the inertia, Σ weight × ‖row − nearest centre‖².

    Labels are those that float64 gives, ties going to the lowest centre, and a seed gives the same
    result with any number of threads.

    Parameters
    ----------
    n_clusters : int, default=8
    init : "k-means++", "random", array of shape (n_clusters, n_features) or callable
        A function is called as `init(X, n_clusters, random_state=...)`.
    n_init : "auto" or int, default="auto"
        How many starts to try. "auto" is 10 for "random" or a function, and otherwise 1.
    max_iter : int, default=300
    tol : float, default=1e-4
        Stop when the centres' squared movements sum to at most `tol` × the columns' mean variance.
    verbose : int, default=0
        1 shows a progress bar.
    random_state : int or NumPy generator, optional
    copy_x, algorithm
        Accepted for scikit-learn's sake. X is never changed, and both algorithms give one answer.
    metric : "euclidean" or "cosine", default="euclidean"
        "cosine" clusters directions: centres have length 1, and the inertia is
        Σ weight × (1 − cos). Rows of zeros have no direction, and count for nothing.
    n_jobs : int, optional
        The number of threads; by default all cores.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : ndarray of shape (n_samples,)
    inertia_ : float
    n_iter_ : int

    References
    ----------
    Lloyd, "Least squares quantization in PCM", 1982. Dhillon and Modha, "Concept decompositions for
    large sparse text data using clustering", 2001.

    Examples
    --------
    >>> model = KMeans(2, random_state=0).fit([[0], [2], [10], [12]])
    >>> model.cluster_centers_.ravel(), model.inertia_
    (array([11.,  1.]), 4.0)
    """

    labels_: Any

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        metric: str = "euclidean",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.metric = metric
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X, an array, table or sparse matrix."""
        max_iter = check_integer("max_iter", self.max_iter, at_least=1)
        tol, n_init = check_number("tol", self.tol, at_least=0), self._n_starts()
        metric = check_choice("metric", self.metric, _MEASURES)
        check_choice("algorithm", self.algorithm, ("lloyd", "elkan"))
        check_flag("copy_x", self.copy_x)
        X, members, columns = self._training_members(X, sample_weight, metric)

        least_shift = tol and tol * members.total_variance() / X.shape[1]
        limits = LloydLimits(max_iter, least_shift, metric == "cosine")
        random, best = random_generator(self.random_state), None
        with progress_bar("k-means iterations", None, show=self.verbose) as advance:
            for _ in range(n_init):
                run = lloyd(members, self._start(X, members, random), limits, advance)
                if best is None or run.inertia < best.inertia * (1 - _SAME_INERTIA):
                    best = run
        assert best is not None
        _warn_of_faults(best, tol)

        self._metric, centres, self.labels_ = metric, best.centres, best.labels
        if columns is not None:
            centres = np.zeros((len(best.centres), X.shape[1]))
            centres[:, columns] = best.centres
        set_fitted(self, are_float32(X), cluster_centers_=centres)
        self.inertia_, self.n_iter_ = self._in_metric(best.inertia), best.n_iter
        if is_dask(X):
            self.labels_ = self.predict(X)
        return self

    def _training_members(
        self, X: Any, sample_weight: Any, metric: str
    ) -> tuple[Any, Members, Any]:
        """The checked X, its rows, and the columns that they keep if not all."""
        if is_dask(X):
            from plainfit.cluster._dask import members_on_partitions

            return X, members_on_partitions(self, X, sample_weight, metric), None
        X = check_points_for(self, X, reset=True)
        n_clusters = check_n_clusters(self.n_clusters, X.shape[0])
        rows, columns = best_stored(X), None
        if is_sparse(rows) and isinstance(self.init, str):  # Centres are then 0 where all rows are.
            rows, columns = without_empty_columns(rows)
        members = self._members(rows, sample_weight, metric, n_clusters, once=False)
        if not members.weights.any():
            raise ValueError("Every row that has weight is all zeros, so none has a direction.")
        return X, members, columns

    def _n_starts(self) -> int:
        if isinstance(self.init, str):
            check_choice("init", self.init, _DRAWS)
        is_random = callable(self.init) or isinstance(self.init, str)
        if self.n_init == "auto":
            return 10 if is_random and self.init != "k-means++" else 1
        n_init = check_integer("n_init", self.n_init, at_least=1)
        if n_init > 1 and not is_random:
            message = "init gives the starting centres, so n_init counts as 1."
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        return n_init if is_random else 1

    def _members(
        self, X: Matrix, sample_weight: Any, metric: str, n_clusters: int, once: bool
    ) -> Members:
        weights: Any = check_weights(sample_weight, X.shape[0])
        X = _MEASURES[metric].prepare(X)
        if metric == "cosine":
            has_direction = np.asarray((X != 0).sum(axis=1)).ravel() > 0
            weights = has_direction * (1.0 if weights is None else weights)
        return Members(X, weights, n_clusters, self.n_jobs, once)

    def _start(self, X: Matrix, members: Members, random: Any) -> Array:
        if isinstance(self.init, str):
            return members.dense_rows(_DRAWS[self.init](members, self.n_clusters, random))
        given = (
            self.init(X, self.n_clusters, random_state=random) if callable(self.init) else self.init
        )
        centres = stored_like(check_points(given, "init"), members.origin).astype(np.float64)
        if centres.shape != (self.n_clusters, X.shape[1]):
            raise ValueError(
                f"The shape of the initial centers is {centres.shape}, but n_clusters and X "
                f"need {self.n_clusters, X.shape[1]}."
            )
        return _MEASURES[self.metric].prepare(centres)

    def _in_metric(self, squared: float) -> float:
        return squared / 2 if self._metric == "cosine" else squared

    def _new_members(self, X: Any, sample_weight: Any = None) -> tuple[Members, Array]:
        """Checked new rows, and the centres."""
        X, name = best_stored(X), "cluster_centers_"  # Users do set these.
        centres = check_matrix(self._centres, name=name, values="unchecked")
        if not is_sparse(X):  # Or taking their norms checks them, in place of a long pass.
            check_magnitudes(centres, name)
        check_width(X, centres)
        return self._members(X, sample_weight, self._metric, len(centres), once=True), centres

    def _check_new_rows(self, X: Any) -> Matrix:
        check_fitted(self, "cluster_centers_")
        return check_points_for(self, X, reset=False)

    @by_partition
    def predict(self, X: Any) -> Array:
        """The number of each row's nearest centre."""
        members, centres = self._new_members(self._check_new_rows(X))
        return members.in_passing(LabelledBlock.nearest_labels, centres)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of X, so that higher is better."""
        if is_dask(X):
            from plainfit.cluster._dask import score_on_partitions

            return score_on_partitions(self, X, sample_weight)
        members, centres = self._new_members(self._check_new_rows(X), sample_weight)
        squares = members.in_passing(LabelledBlock.nearest_squares, centres)
        return -self._in_metric(float((members.weights * squares).sum()))

    @by_partition
    def transform(self, X: Any) -> Array:
        """The distance from each row to each centre, shaped (n_samples, n_clusters)."""
        X, measure = best_stored(self._check_new_rows(X)), _MEASURES[self._metric]
        if not is_sparse(X):
            targets = Targets(measure, self._centres, self.n_jobs)
            return targets.matrix(measure.prepare(X), X.dtype)
        members, centres = self._new_members(X)
        squares = members.in_passing(MeasuredBlock.squares, centres)[:, : len(centres)].copy()
        squares[members.weights == 0] = 2  # A row that has no direction is at right angles to all.
        return measure.finish(squares).astype(X.dtype, copy=False)

    @property
    def _centres(self) -> Any:
        return unrounded(self, "cluster_centers_")

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _export_state(self) -> State:
        return {
            "metric": self._metric,
            "centers": self._centres,
            "is_rounded": is_rounded(self),
            "labels": self.labels_ if isinstance(self.labels_, np.ndarray) else None,
            "inertia": self.inertia_,
            "n_iter": self.n_iter_,
        }

    def _import_state(self, state: State) -> None:
        self._metric = check_choice("metric", state["metric"], _MEASURES)
        centres = stored_array(state, "centers", np.float64, (None, self.n_features_in_))
        centres = check_points(centres, "centers")
        set_fitted(self, state.get("is_rounded") is True, cluster_centers_=centres)
        self.labels_ = None  # A fit on Dask's partitions saves none.
        if state["labels"] is not None:
            self.labels_ = labels = stored_array(state, "labels", np.int32, (None,))
            require(0 <= labels.min() <= labels.max() < len(centres), "a label is not a cluster")
        self.inertia_ = check_number("inertia", state["inertia"], at_least=0)
        self.n_iter_ = check_integer("n_iter", state["n_iter"], at_least=1)


def _warn_of_faults(run: Clustering, tol: float) -> None:
    if not run.converged and tol:  # With tol=0, the user has asked for a number of iterations.
        message = f"k-means was still moving after {run.n_iter} iterations. Raise max_iter."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    if run.n_filled < len(run.centres):
        message = (
            f"Number of distinct clusters ({run.n_filled}) is below the {len(run.centres)} asked "
            "for, since X has no more distinct rows. Lower n_clusters."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
