import subprocess
import sys
import tracemalloc

import numpy as np
import polars as pl
import pytest
import scipy.sparse
import sklearn.metrics
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from plainfit.metrics import pairwise, pairwise_distances, silhouette_samples, silhouette_score
from tests.distance.hard_data import KINDS, hard_rows


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev"])
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "tiny"])
def test_distances_are_those_of_subtracting_first(kind, metric):
    X, Y = np.split(hard_rows(kind, 1100, 7), [31])
    distances = pairwise_distances(X, Y, metric)
    assert distances.dtype == (np.float32 if kind == "float32" else np.float64)
    assert_allclose(distances, cdist(X, Y, metric), rtol=4 * np.finfo(distances.dtype).eps)


def test_bytes_do_not_wrap_around_and_timestamps_keep_their_seconds():
    assert pairwise.manhattan_distances(np.array([[10, 250], [130, 90]], np.uint8))[0, 1] == 280
    seconds = np.array([[0.0], [1], [4], [11]])
    assert_array_equal(pairwise.euclidean_distances(1.7e9 + seconds), abs(seconds - seconds.T))


FUNCTIONS = [
    "euclidean_distances",
    "manhattan_distances",
    "cosine_distances",
    "cosine_similarity",
    "linear_kernel",
    "polynomial_kernel",
    "rbf_kernel",
]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_is_scikit_learns_for_any_storage(name):
    X, Y = np.split(scipy.sparse.random_array((60, 90), density=0.05, rng=0).toarray(), [7])
    X[0], sparse = 0, scipy.sparse.csr_array
    ours, theirs = getattr(pairwise, name), getattr(sklearn.metrics.pairwise, name)
    for a, b in [
        (X, Y),
        (sparse(X), Y),
        (X, sparse(Y)),
        (sparse(X), sparse(Y)),
        (pl.DataFrame(X), Y),
    ]:
        assert_allclose(ours(a, b), theirs(X, Y), atol=1e-12)
        assert_allclose(ours(b, a), theirs(Y, X), atol=1e-12)
        assert_allclose(ours(a), theirs(X), atol=1e-12)


@pytest.mark.parametrize("n_columns", [20, 3000])
def test_float32_cosines_are_as_accurate_as_scikit_learns(n_columns):
    X = np.random.default_rng(0).random((70, n_columns), np.float32)
    X[1], X[2] = 4 * X[0], X[0] + np.float32(1e-3) * X[3]
    exact = cdist(X, X, "cosine")
    ours, theirs = pairwise.cosine_distances(X), sklearn.metrics.pairwise.cosine_distances(X)
    assert ours.dtype == np.float32
    assert_array_equal(ours, ours.T)
    assert abs(ours - exact).mean() <= 1.1 * abs(theirs - exact).mean()
    assert ours[0, 1] == 0
    assert ours[0, 2] == pytest.approx(exact[0, 2], rel=1e-3)


def test_sparse_products_can_stay_sparse():
    X = scipy.sparse.random_array((20, 90), density=0.05, rng=0)
    similarity = pairwise.cosine_similarity(X, dense_output=False)
    assert_allclose(similarity.toarray(), sklearn.metrics.pairwise.cosine_similarity(X))


def test_a_tiny_angle_keeps_its_digits():
    assert_allclose(pairwise.cosine_distances([[1, 0]], [[1, 1e-10]]), [[5e-21]], rtol=1e-12)


def test_mahalanobis_takes_a_covariance_its_inverse_or_neither():
    X, Y = np.split(hard_rows("low rank", 50, 3), [9])
    V = np.cov(Y.T)
    expected = cdist(X, Y, "mahalanobis", VI=np.linalg.inv(V))
    for given in ({}, {"V": V}, {"VI": np.linalg.inv(V)}):
        assert_allclose(pairwise.mahalanobis_distances(X, Y, **given), expected, rtol=1e-7)


def test_rows_of_different_widths_are_refused():
    with pytest.raises(ValueError, match="2 columns cannot be compared with rows of 3"):
        pairwise_distances(np.ones((1, 2)), np.ones((1, 3)))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "precomputed"])
@pytest.mark.parametrize("n_clusters", [2, 900])
def test_silhouettes_are_scikit_learns(metric, n_clusters):
    X = hard_rows("normal", 1300, 4)
    X = cdist(X, X) if metric == "precomputed" else X
    labels = np.random.default_rng(0).integers(n_clusters, size=1300).astype(str)
    expected = sklearn.metrics.silhouette_samples(X, labels, metric=metric)
    assert_allclose(silhouette_samples(X, labels, metric=metric), expected, atol=1e-9)
    sampled = {"metric": metric, "sample_size": 400, "random_state": 1}
    expected = sklearn.metrics.silhouette_score(X, labels, **sampled)
    assert silhouette_score(X, labels, **sampled) == pytest.approx(expected)


def test_a_silhouette_far_from_the_origin_is_exact_and_a_lone_row_scores_zero():
    X = 1.7e9 + np.array([[0.0], [2.0], [10.0], [12.0], [40.0]])
    assert_allclose(silhouette_samples(X, [0, 0, 1, 1, 2]), [9 / 11, 7 / 9, 7 / 9, 9 / 11, 0])


def test_a_silhouette_needs_little_memory_and_shows_progress(capsys):
    X, labels = hard_rows("normal", 8000, 2), np.arange(8000) % 3
    silhouette_score(X[:9], labels[:9], verbose=1)
    assert "Silhouette" in capsys.readouterr().err
    tracemalloc.start()
    silhouette_score(X, labels, n_jobs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.01 * 8 * len(X) ** 2


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 0, 0], "Number of labels is 1"),
        ([0, 1, 2], "Number of labels is 3"),
        ([0, 1], "inconsistent"),
        ([0, 1, None], "no label at row 2"),
    ],
)
def test_bad_labels_are_explained(labels, message):
    with pytest.raises(ValueError, match=message):
        silhouette_score([[0], [1], [2]], labels)


def test_a_basic_metric_does_not_load_the_engine():
    code = "from plainfit.metrics import r2_score; import plainfit.svm, sys; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "plainfit._distance" not in loaded.stdout


@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 100), (np.float64, 1.7e12)])
def test_mahalanobis_ignores_the_rounding_of_a_column_made_from_others(dtype, offset):
    X = (offset + 3 * np.random.default_rng(0).normal(size=(60, 3))).astype(dtype)
    with_total = np.column_stack([X, X[:, 0] + X[:, 1]])
    distances = [pairwise_distances(rows, metric="mahalanobis") for rows in (with_total, X)]
    assert_allclose(*distances, atol=1e-3)


@pytest.mark.parametrize("name", ["euclidean_distances", "rbf_kernel", "polynomial_kernel"])
@pytest.mark.parametrize("shape", [(700, 3), (200, 3000)])
def test_mirrored_blocks_are_those_computed_in_full(name, shape):
    X, function = hard_rows("normal", *shape), getattr(pairwise, name)
    assert_array_equal(function(X), function(X, X.copy()))
    assert_allclose(function(X), getattr(sklearn.metrics.pairwise, name)(X), atol=1e-10)


def test_the_gaussian_kernel_is_exact_from_one_down_to_zero():
    squares = np.append(np.geomspace(1e-18, 708, 1001), [0, 709, 1e200])
    X = np.sqrt(squares)[:, None]
    values = pairwise.rbf_kernel(X, [[0.0]], gamma=1).ravel()
    assert_allclose(values, np.exp(-(X.ravel() ** 2)), rtol=5e-16, atol=2e-308)


def test_silhouettes_of_a_few_wide_rows_are_scikit_learns():
    X, labels = hard_rows("normal", 40, 90), np.arange(40) % 3
    assert_allclose(silhouette_samples(X, labels), sklearn.metrics.silhouette_samples(X, labels))
