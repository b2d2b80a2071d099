import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.neighbors
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from plainfit.neighbors import KNeighborsClassifier, KNeighborsRegressor, _copies
from tests.distance.hard_data import hard_rows, squared_distances


def shared_weights(distances, k, weights):
    """Each row's part in each query's vote, from all the distances."""
    kth = np.sort(distances)[:, k - 1, None]
    inside, tied = distances < kth, distances == kth
    parts = inside + tied * (k - inside.sum(axis=1, keepdims=True)) / tied.sum(
        axis=1, keepdims=True
    )
    if weights == "distance":
        is_hit = (distances == 0).any(axis=1, keepdims=True)
        parts *= np.where(is_hit, distances == 0, 1 / np.where(distances > 0, distances, 1))
    return parts / parts.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(("n_columns", "k"), [(2, 5), (6, 4), (10, 20)])
def test_rows_tied_at_the_kth_distance_share_the_vote_in_any_order(n_columns, k, weights):
    X, Q = np.split(hard_rows("ties", 1700, n_columns), [1100])
    rng = np.random.default_rng(0)
    y, shuffled = rng.integers(3, size=len(X)), rng.permutation(len(X))
    parts = shared_weights(np.sqrt(squared_distances(Q, X)), k, weights)
    classifier = KNeighborsClassifier(k, weights=weights)
    shares = classifier.fit(X, y).predict_proba(Q)
    assert_allclose(shares, parts @ np.eye(3)[y], atol=1e-12)
    assert_array_equal(classifier.predict(Q), shares.argmax(axis=1))
    assert_array_equal(classifier.fit(X[shuffled], y[shuffled]).predict_proba(Q), shares)
    assert_allclose(KNeighborsRegressor(k, weights=weights).fit(X, y).predict(Q), parts @ y)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "mahalanobis"])
def test_ties_that_rounding_decides_do_not_depend_on_row_order_either(metric):
    X, Q = np.split(hard_rows("tenths", 900, 3), [600])
    y, model = np.arange(600) % 3, KNeighborsClassifier(metric=metric)
    shuffled = np.random.default_rng(0).permutation(600)
    shares = model.fit(X, y).predict_proba(Q)
    assert_array_equal(model.fit(X[shuffled], y[shuffled]).predict_proba(Q), shares)


def test_two_large_groups_of_copies_vote_by_their_whole_counts():
    X = np.repeat([[0.0], [1.0]], 14, axis=0)
    y = np.repeat([0, 1, 1, 0], [5, 9, 5, 9])
    for step in (1, -1):
        shares = KNeighborsClassifier().fit(X[::step], y[::step]).predict_proba([[0], [1]])
        assert_allclose(shares, np.array([[5, 9], [9, 5]]) / 14)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("k", [1, 7, 150, 399])
def test_copies_vote_in_groups_as_they_do_one_by_one(k, metric, weights, monkeypatch):
    rng = np.random.default_rng(k)
    X, Q = rng.geometric(0.7, size=(400, 3)) - 1.0, rng.integers(7, size=(90, 3)) / 2
    y = rng.integers(3, size=(400, 2))
    options = {"n_neighbors": k, "metric": metric, "weights": weights}

    def answers(is_grouped):
        classifier = KNeighborsClassifier(**options).fit(X, y)
        regressor = KNeighborsRegressor(**options).fit(X, y)
        assert (classifier._voters.copies is not None) == is_grouped
        shares = [np.hstack(classifier.predict_proba(each)) for each in (Q, None)]
        return np.vstack(shares), np.vstack([regressor.predict(each) for each in (Q, None)])

    shares, means = answers(is_grouped=True)
    monkeypatch.setattr(_copies, "_LEAST_COPIES", np.inf)
    listed_shares, listed_means = answers(is_grouped=False)
    assert_array_equal(shares, listed_shares)
    assert_allclose(means, listed_means, rtol=1e-13)


@pytest.mark.parametrize("storage", [np.asarray, scipy.sparse.csr_array])
def test_copies_of_wide_or_sparse_rows_vote_in_groups(storage):
    rng = np.random.default_rng(0)
    distinct = np.eye(20, 5000, 4090) * np.arange(20)[:, None]  # The first is all zeros.
    groups, y = rng.integers(20, size=400), rng.normal(size=400)
    model = KNeighborsRegressor(2).fit(X := storage(distinct[groups]), y)
    assert model._voters.copies.index.n_rows == 20
    assert_allclose(model.predict(X), (np.bincount(groups, y) / np.bincount(groups))[groups])


def test_a_huge_target_leaves_no_trace_in_its_own_prediction():
    X, y = np.arange(600.0)[:, None] % 2, np.ones(600)
    y[300] = 1e30
    means = KNeighborsRegressor().fit(X, y).predict(None)
    assert_allclose(means[[300, 0, 1]], [1, 1e30 / 299, 1])


def test_neighbours_are_right_when_one_column_is_a_timestamp():
    X, Q = np.random.default_rng(0).normal(size=(2, 60, 20)) + np.eye(20)[0] * 1.7e9
    rows = KNeighborsClassifier().fit(X, np.arange(60) % 2).kneighbors(Q)[1]
    assert_array_equal(rows, np.argsort(cdist(Q, X))[:, :5])


@pytest.mark.parametrize("weights", ["uniform", "distance", lambda d: np.exp(-d)])
@pytest.mark.parametrize("n_outputs", [1, 2])
def test_without_ties_the_answer_is_scikit_learns(weights, n_outputs):
    X, Q = np.split(hard_rows("normal", 200, 3), [150])
    y = np.random.default_rng(0).integers(3, size=(150, n_outputs)).squeeze()
    for ours, methods in (
        (KNeighborsClassifier, ["predict", "predict_proba"]),
        (KNeighborsRegressor, ["predict"]),
    ):
        theirs = getattr(sklearn.neighbors, ours.__name__)
        models = [cls(weights=weights).fit(X, y) for cls in (ours, theirs)]
        for method in methods:
            for queries in (Q, None):
                assert_allclose(*(getattr(model, method)(queries) for model in models))


def test_a_frame_with_string_labels_is_predicted_by_name():
    frame = pd.DataFrame({"a": [0, 1, 8, 9], "b": [0.0, 0, 1, 1]})
    model = KNeighborsClassifier(1).fit(frame, pd.Series(["x", "x", "y", "y"]))
    assert model.predict(frame).tolist() == ["x", "x", "y", "y"]
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["b", "a"]])


def test_a_weight_function_that_silences_every_neighbour_is_refused():
    model = KNeighborsRegressor(1, weights=np.zeros_like).fit([[0], [1]], [0, 1])
    with pytest.raises(ValueError, match="only zeros"):
        model.predict([[2]])


def test_many_classes_are_tallied_in_bounded_memory():
    X, y = np.arange(8000.0)[:, None], np.arange(8000) // 2
    model = KNeighborsClassifier(1, n_jobs=1).fit(X, y)
    model.predict(X[:600])
    tracemalloc.start()
    predicted = model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (predicted == y).all()
    assert peak < 32 * 2**20  # The tallies of all the queries take 256 MB.
