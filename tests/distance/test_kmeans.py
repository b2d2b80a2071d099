import numpy as np
import pytest
import scipy.sparse
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning

from plainfit._data.precision import unrounded
from plainfit.cluster import KMeans, _draws, _members, kmeans_plusplus
from tests.distance.hard_data import KINDS, hard_rows, squared_distances


@pytest.fixture(params=["measured", "sketched"])
def route(request, monkeypatch):
    """Both ways to label dense rows, in several blocks."""
    monkeypatch.setattr(_members, "_FEW_VECTORS", 0 if request.param == "sketched" else 10**9)
    monkeypatch.setattr(_members, "_FEW_CENTRES", 0)
    monkeypatch.setattr(_members, "_LEAST_BLOCK_WORK", 2000)


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
@pytest.mark.parametrize("n_columns", [1, 9, 70])
@pytest.mark.parametrize("kind", KINDS)
def test_labels_are_those_of_float64(kind, n_columns, route):
    X, Q = np.split(hard_rows(kind, 900, n_columns), [700])
    model = KMeans(13, max_iter=4, tol=0, random_state=0).fit(X)
    centres = unrounded(model, "cluster_centers_")
    squares = squared_distances(X, centres)
    assert_array_equal(model.labels_, squares.argmin(axis=1))
    assert model.inertia_ == pytest.approx(squares.min(axis=1).sum(), rel=1e-9, abs=1e-300)
    assert_array_equal(model.predict(Q), squared_distances(Q, centres).argmin(axis=1))


@pytest.mark.parametrize("spread", [1, 1000])  # The second puts centres far outside the rows.
def test_rows_within_a_hair_of_a_boundary_are_labelled_exactly(spread, route):
    centres = hard_rows("normal", 2, 8, seed=1)
    centres = spread * (centres - centres.mean(axis=0))
    normal = centres[0] / np.linalg.norm(centres[0])
    X = hard_rows("normal", 500, 8)
    X -= np.outer(X @ normal, normal) * (1 - 1e-7)
    model = KMeans(2, init=centres).fit(centres)
    assert_array_equal(model.predict(X), squared_distances(X, centres).argmin(axis=1))


def test_a_row_midway_between_centres_goes_to_the_lowest(route):
    X = hard_rows("ties", 500, 6)
    model = KMeans(8, random_state=0).fit(X)
    model.cluster_centers_ = X[:8]
    assert_array_equal(model.predict(X), squared_distances(X, X[:8]).argmin(axis=1))


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_seed_gives_scikit_learns_clusters(init, is_weighted, route):
    X = make_blobs(600, 5, centers=7, cluster_std=3, random_state=0)[0]
    weights = np.random.default_rng(0).uniform(0.5, 2, 600) if is_weighted else None
    ours, theirs = (
        cls(7, init=init, n_init=2, tol=0, random_state=3).fit(X, sample_weight=weights)
        for cls in (KMeans, sklearn.cluster.KMeans)
    )
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert ours.n_iter_ == theirs.n_iter_
    assert_allclose(ours.transform(X), theirs.transform(X))
    assert ours.score(X, sample_weight=weights) == pytest.approx(-theirs.inertia_)


def test_tol_stops_where_scikit_learns_does():
    X = hard_rows("normal", 2000, 2)
    ours, theirs = (cls(6, init=X[:6], tol=1e-2).fit(X) for cls in (KMeans, sklearn.cluster.KMeans))
    assert ours.n_iter_ == theirs.n_iter_ < KMeans(6, init=X[:6], tol=0).fit(X).n_iter_


@pytest.mark.parametrize("kind", ["timestamps", "outliers", "groups far apart", "heavy tails"])
def test_seeding_draws_rows_by_their_exact_squared_distances(kind, route):
    X = hard_rows(kind, 800, 4)
    random = np.random.RandomState(0)
    chosen = [int(random.uniform() * len(X))]
    while len(chosen) < 10:
        ends = squared_distances(X, X[chosen]).min(axis=1).cumsum()
        chosen.append(ends.searchsorted(random.uniform() * ends[-1]))
    centres, rows = kmeans_plusplus(X, 10, random_state=0, n_local_trials=1)
    assert_array_equal(rows, chosen)
    assert_array_equal(centres, X[chosen])


def test_weights_repeat_or_drop_rows(route):
    X = hard_rows("normal", 300, 3)
    counts = np.random.default_rng(0).integers(4, size=300)
    X[counts == 0] *= 1e9
    start = np.vstack([X[counts > 0][:4], np.full((3, 3), 50.0)])  # Three begin empty.
    weighted = KMeans(7, init=start).fit(X, sample_weight=counts)
    repeated = KMeans(7, init=start).fit(X.repeat(counts, axis=0))
    assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)


def test_centres_are_their_rows_means_after_a_huge_row_has_passed_through(route):
    X = np.vstack([hard_rows("normal", 200, 1), [[1e17], [1.5e17]]])
    model = KMeans(2, init=[[0.0], [2.2e17]], tol=0).fit(X)
    assert_allclose(model.cluster_centers_.ravel(), [X[:200].mean(), 1.25e17], rtol=1e-12)


def test_empty_clusters_are_refilled(route):
    X = np.array([[2.0], [3.5], [7.0], [8.0], [15.0], [15.5]])
    model = KMeans(3, init=[[5.0], [300.0], [400.0]]).fit(X)
    squares = squared_distances(X, model.cluster_centers_)
    assert set(model.labels_) == {0, 1, 2}
    assert_array_equal(model.labels_, squares.argmin(axis=1))
    assert model.inertia_ == pytest.approx(squares.min(axis=1).sum())


@pytest.mark.parametrize("init", ["k-means++", "random", np.arange(10.0).reshape(5, 2)])
def test_more_clusters_than_distinct_rows_ends_at_once(init, route):
    X = np.repeat([[0.1, 0.7], [2.3, 0.2], [5.9, 4.1]], 7, axis=0)
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(3\)"):
        model = KMeans(5, init=init, tol=0, random_state=0).fit(X)
    assert_array_equal(model.cluster_centers_[model.labels_], X)
    assert (model.inertia_, model.n_iter_) == (0, 1)


def test_timestamps_seconds_apart_are_told_apart():
    X = 1.7e9 + np.array([0, 1, 2, 10, 11, 12, 20, 21, 22])[:, None]
    model = KMeans(3, random_state=0).fit(X)
    assert_array_equal(model.cluster_centers_[model.predict(X)], X[[1, 4, 7]].repeat(3, axis=0))


@pytest.mark.parametrize(
    ("metric", "offset"), [("euclidean", 0), ("euclidean", 1e6), ("cosine", 0)]
)
def test_sparse_rows_cluster_as_dense_ones_do(metric, offset):
    X = scipy.sparse.random_array((300, 120), density=0.08, rng=0).toarray()
    X[:, :2] += offset + hard_rows("normal", 300, 2)
    dense, sparse = (
        KMeans(11, metric=metric, random_state=0).fit(each)
        for each in (X, scipy.sparse.csr_array(X))
    )
    assert_array_equal(sparse.labels_, dense.labels_)
    assert_allclose(sparse.cluster_centers_, dense.cluster_centers_, atol=1e-9)
    assert_allclose(sparse.transform(scipy.sparse.csr_array(X)), dense.transform(X), atol=1e-7)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("n_rows", [3, 200])
def test_new_sparse_rows_are_measured_as_dense_ones_are(metric, n_rows):
    X = scipy.sparse.random_array((200, 500), density=0.02, rng=0).toarray()
    X[1] = 0
    model = KMeans(11, metric=metric, random_state=0).fit(X)
    model.cluster_centers_[-1] = X[2] / np.linalg.norm(X[2]) if metric == "cosine" else X[2]
    dense, sparse = X[:n_rows], scipy.sparse.csr_array(X[:n_rows])
    assert_allclose(model.transform(sparse), model.transform(dense), rtol=1e-11, atol=1e-14)
    assert_array_equal(np.delete(model.predict(sparse), 1), np.delete(model.predict(dense), 1))
    assert model.score(sparse) == pytest.approx(model.score(dense))


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(("value", "message"), [(np.nan, "contains NaN"), (1e200, "holds a value")])
def test_centres_that_a_user_has_spoilt_are_refused(form, value, message):
    X = form(scipy.sparse.random_array((50, 100), density=0.05, rng=0).toarray())
    model = KMeans(3, random_state=0).fit(X)
    model.cluster_centers_[1, 7] = value
    with pytest.raises(ValueError, match=f"cluster_centers_ {message}"):
        model.predict(X)


def test_draws_follow_the_running_sum_and_skip_shares_of_nothing():
    random = np.random.default_rng(0)
    weights, factors = random.integers(3, size=(2, 1500)).astype(float)
    weights[:300] = weights[900:] = 0
    ends, fractions = (weights * factors).cumsum(), np.append(random.uniform(size=200), [0, 1])
    found, within = _draws.places(weights, factors, fractions)
    amounts = np.minimum(fractions * ends[-1], ends[-1] - 1e-9)
    assert_array_equal(found, ends.searchsorted(amounts, "right"))
    assert_allclose(ends[found] - (1 - within) * (weights * factors)[found], amounts, atol=1e-8)


def test_cosine_clusters_directions(route):
    X = hard_rows("normal", 400, 3)
    lengths = np.geomspace(1e-200, 1e100, 400)[:, None]
    model = KMeans(4, metric="cosine", tol=0, random_state=0).fit(
        np.vstack([X * lengths, [0, 0, 0]])
    )
    distances, labels = cdist(X, model.cluster_centers_, "cosine"), model.labels_[:-1]
    assert_array_equal(labels, distances.argmin(axis=1))
    assert_allclose(model.transform(X), distances, atol=1e-12)
    assert model.inertia_ == pytest.approx(distances.min(axis=1).sum())
    sums = np.eye(4)[labels].T @ (X / np.linalg.norm(X, axis=1, keepdims=True))
    assert_allclose(model.cluster_centers_, sums / np.linalg.norm(sums, axis=1, keepdims=True))


def test_running_out_of_iterations_is_reported():
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        KMeans(5, max_iter=1, random_state=0).fit(hard_rows("normal", 500, 2))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_clusters": 7}, "n_samples=6 should be >= n_clusters=7"),
        ({"init": np.zeros((2, 3))}, "shape of the initial centers"),
        ({"init": [[0, np.nan], [0, 0]]}, "init contains NaN"),
        ({"init": "best"}, "must be one of"),
        ({"metric": "manhattan"}, "must be one of"),
        ({"n_init": 0}, "at least 1"),
    ],
)
def test_bad_parameters_are_explained(parameters, message):
    with pytest.raises(ValueError, match=message):
        KMeans(**{"n_clusters": 2} | parameters).fit(hard_rows("normal", 6, 2))


@pytest.mark.parametrize("n_columns", [100, 20_000])
def test_wide_sparse_rows_cluster_as_their_dense_form_does(n_columns):
    X = scipy.sparse.random_array((200, n_columns), density=8 / n_columns, rng=0, format="csr")
    X = scipy.sparse.diags_array(np.linspace(1, 3, 200)) @ X + scipy.sparse.eye_array(*X.shape)
    X = X[np.arange(300) % 200]  # Some rows lie on a seed.
    sparse, dense = (KMeans(5, random_state=0).fit(each) for each in (X, X.toarray()))
    assert_array_equal(sparse.labels_, dense.labels_)
    assert_array_equal(sparse.predict(X), dense.labels_)
    assert_allclose(sparse.cluster_centers_, dense.cluster_centers_, atol=1e-12)
    assert sparse.n_iter_ == dense.n_iter_
