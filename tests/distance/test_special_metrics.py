"""Metrics beyond the Minkowski family, and sparse graphs of distances."""

import threading

import numpy as np
import pytest
import scipy.sparse
import sklearn.metrics
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import plainfit
from plainfit.metrics import pairwise_distances
from plainfit.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors

rng = np.random.default_rng(0)
PLAIN = rng.normal(size=(700, 9))
PLACES = rng.uniform(-1, 1, (700, 2)) * [np.pi / 2, np.pi]
GAPPY = np.where(rng.random(PLAIN.shape) < 0.1, np.nan, PLAIN)
WEIGHTS = np.arange(9.0)
CASES = {
    "haversine": (PLACES, "haversine", {}),
    "nan_euclidean": (GAPPY, "nan_euclidean", {}),
    "seuclidean": (PLAIN + 1e9, "seuclidean", {"V": WEIGHTS + 1}),
    **{f"weighted p={p}": (PLAIN, "minkowski", {"p": p, "w": WEIGHTS}) for p in (1, 2, np.inf)},
}


def true_distances(X, Y, metric, options):
    if options:
        return cdist(X, Y, metric, **options)
    return sklearn.metrics.pairwise_distances(X, Y, metric)


@pytest.mark.parametrize("case", CASES)
def test_distances_and_neighbours_are_the_oracles(case, tmp_path):
    rows, metric, options = CASES[case]
    queries, X = rows[:600], rows[600:]
    expected = true_distances(queries, X, metric, options)
    assert_allclose(pairwise_distances(queries, X, metric, **options), expected)

    plainfit.save(NearestNeighbors(metric=metric, metric_params=options).fit(X), tmp_path / "m")
    model, radius = plainfit.load(tmp_path / "m"), np.quantile(expected, 0.1)
    assert_allclose(model.kneighbors(queries)[0], np.sort(expected)[:, :5])
    assert_array_equal(model.radius_neighbors_graph(queries, radius).toarray(), expected <= radius)


def test_a_radius_of_half_the_globe_holds_every_place():
    found = NearestNeighbors(metric="haversine").fit(PLACES).radius_neighbors_graph(PLACES, 4.0)
    assert found.nnz == len(PLACES) ** 2


def test_rows_that_share_no_column_have_no_distance_and_come_last():
    X = [[1, np.nan], [np.nan, 1], [9, 9]]
    assert np.isnan(pairwise_distances(X, metric="nan_euclidean")[0, 1])
    found = NearestNeighbors(n_neighbors=2, metric="nan_euclidean").fit(X).kneighbors()[1]
    assert_array_equal(found[:2], [[2, 1], [2, 0]])


@pytest.mark.parametrize("model", [KNeighborsClassifier, KNeighborsRegressor])
def test_a_sparse_graph_votes_as_the_full_matrix_does(model):
    X, y = np.random.default_rng(0).integers(6, size=(80, 2)), np.arange(80) % 3
    full = cdist(X, X)
    cells = np.nonzero(full <= 3)
    graph = scipy.sparse.csr_array((full[cells], cells))
    sparse, dense = (model(metric="precomputed").fit(each, y) for each in (graph, full))
    assert_allclose(sparse.predict(graph), dense.predict(full))
    assert_allclose(sparse.predict(None), dense.predict(None))
    assert_array_equal(sparse.kneighbors(), dense.kneighbors())
    with pytest.raises(ValueError, match="more neighbours"):
        sparse.kneighbors(graph, 70)


def test_a_function_is_called_from_the_callers_thread_which_sees_ctrl_c():
    callers = set()

    def metric(a, b):
        callers.add(threading.current_thread())
        return a[0] * b[0]

    X = abs(PLAIN[:60])
    NearestNeighbors(metric=metric).fit(X).kneighbors(X)
    pairwise_distances(X, metric=metric)
    assert callers == {threading.current_thread()}


def test_a_function_gets_sparse_rows_and_strings_as_they_are():
    X = scipy.sparse.csr_array(abs(PLAIN[:9]))
    found = pairwise_distances(X, metric=lambda a, b: (a @ b.T).toarray().item())
    assert_allclose(found, (X @ X.T).toarray())
    unshared = pairwise_distances(["ab", "bcd"], ["b"], lambda a, b: len(set(a) ^ set(b)))
    assert_array_equal(unshared, [[1], [2]])
