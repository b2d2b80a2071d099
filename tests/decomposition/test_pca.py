"""PCA on every route, against an SVD of the centred data and against scikit-learn."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import scipy.sparse
import scipy.stats
import sklearn.decomposition
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import check_estimator

import plainfit
from plainfit._data.blocks import Rows
from plainfit.decomposition import PCA, _axes, _narrow, _tall

TABLES = Path(__file__).parents[3] / "shared/data/tables"


def fading(n_rows, n_columns, seed=0):
    rng, rank = np.random.default_rng(seed), min(n_rows, n_columns)
    scores = rng.normal(size=(n_rows, rank)) / np.arange(1, rank + 1)
    return scores @ rng.normal(size=(rank, n_columns)) + rng.normal(size=n_columns)


def assert_matches_svd(model, X, tolerance=1e-8):
    dense = X.toarray() if scipy.sparse.issparse(X) else X
    options = {"n_components": model.n_components, "whiten": model.whiten, "svd_solver": "full"}
    oracle = sklearn.decomposition.PCA(**options).fit(dense.astype(np.float64))
    assert model.n_components_ == oracle.n_components_
    for name in ("explained_variance", "explained_variance_ratio", "singular_values", "mean"):
        assert_allclose(getattr(model, f"{name}_"), getattr(oracle, f"{name}_"), 1e-8, 1e-14)
    assert model.noise_variance_ == pytest.approx(oracle.noise_variance_)
    assert_allclose(model.components_, oracle.components_, atol=tolerance)
    scores = oracle.transform(dense)
    assert_allclose(model.transform(X), scores, atol=100 * tolerance)
    assert_allclose(model.inverse_transform(scores), oracle.inverse_transform(scores), 0, 1e-5)


def test_scikit_learns_checks_pass():
    check_estimator(PCA(), on_skip=None)


@pytest.mark.parametrize("shape", [(300, 8), (20, 60), (400, 150)])
@pytest.mark.parametrize("n_components", [1, 6, 0.9])
def test_tall_and_wide_data(shape, n_components):
    X = fading(*shape)
    assert_matches_svd(PCA(n_components, whiten=n_components == 6).fit(X), X)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("offset", [0, 1e4])
def test_a_few_scores_of_long_rows(dtype, order, offset):
    X = np.asarray(fading(300, 77) + offset, dtype, order)
    model, exact = PCA(3).fit(X), X.astype(np.float64)
    scores = model.transform(X)
    assert scores.dtype == dtype
    assert_allclose(scores, (exact - exact.mean(axis=0)) @ model.components_.T, atol=1e-4)
    X[200, 70] = np.inf
    with pytest.raises(ValueError, match="infinit"):
        model.transform(X)


@pytest.mark.parametrize("is_flat", [False, True])
def test_iteration_finds_the_same_axes_or_gives_way(is_flat, monkeypatch):
    monkeypatch.setattr(_axes, "_ITERATE_FROM", 100)
    X = np.random.default_rng(0).normal(size=(650, 620)) if is_flat else fading(650, 620)
    assert (_axes._by_iteration(Rows(X), 3) is None) == is_flat
    assert_matches_svd(PCA(3).fit(X), X, tolerance=1e-6)


@pytest.mark.parametrize("first", [1, 500])
@pytest.mark.parametrize("units", [1, 1e-22, 1e22])
def test_iteration_on_float32_keeps_the_digits_of_each_variance(units, first):
    X = fading(650, 620)
    X[:, 0] *= first
    X = ((X + 50) * units).astype(np.float32)
    centred = X - X.mean(axis=0, dtype=np.float64)
    expected = np.linalg.svdvals(centred)[:3] ** 2
    assert_allclose(_axes._by_iteration(Rows(X), 3).squares, expected, rtol=1e-5)


@pytest.mark.parametrize("container", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    "sizes", [np.repeat([9, 7, 2], [20, 20, 400]), np.r_[[12] * 8, np.arange(420) % 9 + 1]]
)
def test_equally_common_categories_each_get_their_axis(sizes, container):
    X = np.eye(len(sizes)).repeat(sizes, axis=0)
    expected = np.linalg.eigvalsh(np.cov(X.T))[::-1]
    for count in (6, 25):
        model = PCA(count).fit(container(X))
        assert_allclose(model.explained_variance_, expected[:count])
        assert_allclose(np.cov(model.transform(X).T), np.diag(expected[:count]), atol=1e-10)
        assert_array_equal(model.components_, PCA(count).fit(container(X)).components_)


@pytest.mark.parametrize("container", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("units", [1e-30, 1, 1e30])
@pytest.mark.parametrize("rank", [0, 1, 5, 60])
def test_iteration_holds_in_any_units_and_at_any_rank(rank, units, container):
    X = np.zeros((420, 410))
    X[:, :rank] = np.random.default_rng(0).normal(size=(420, rank))
    expected = np.linalg.eigvalsh(np.cov(X[:, :60].T))[:-6:-1]
    model = PCA(5).fit(container(X * units))
    assert_allclose(model.explained_variance_ / units**2, expected, atol=1e-12)
    assert_allclose(model.components_ @ model.components_.T, np.eye(5), atol=1e-10)


@pytest.mark.parametrize("n_columns", [1, 31, 32, 70])
def test_small_whole_numbers_multiply_exactly_and_others_are_noticed(n_columns):
    X = np.random.default_rng(0).integers(2, size=(4 * 4096 - 1, n_columns)) * 724.0 + 1e6
    X[:, 0] = 1e6 + 724 * (np.arange(len(X)) < 4096)  # One block's squares nearly overflow.
    found = _narrow.whole_scatter(Rows(X))
    assert_allclose(found.products, np.cov(X.T - 1e6).reshape(n_columns, -1) * (len(X) - 1), 1e-10)
    assert_allclose(found.mean, X.mean(axis=0), rtol=1e-14)
    for odd in (1e6 + 0.5, 1e6 + 2**16, np.nan):
        X[-1, -1] = odd
        assert _narrow.whole_scatter(Rows(X)) is None


@pytest.mark.parametrize("units", [1, 1e-24, 1e24, np.logspace(0, -40, 100)])
def test_float32_products_are_used_only_where_they_hold_the_answer(units, monkeypatch):
    monkeypatch.setattr(_tall, "_NARROW_FROM_CELLS", 0)
    X, weights = ((fading(5000, 100) + 100) * units).astype(np.float32), np.arange(5000) % 3
    model, exact = (PCA(8).fit(each, sample_weight=weights) for each in (X, X.astype(np.float64)))
    assert_allclose(model.explained_variance_, exact.explained_variance_, rtol=1e-5)
    assert_allclose(model.components_, exact.components_, atol=1e-5)


@pytest.mark.parametrize("shape", [(200, 12), (15, 40), (500, 320), (150, 400)])
@pytest.mark.parametrize("n_components", [4, 0.3])
def test_sparse_data(shape, n_components):
    X = scipy.sparse.random_array(shape, density=0.15, rng=0, format="csc")
    assert_matches_svd(PCA(n_components).fit(X), X, tolerance=1e-7)


@pytest.mark.parametrize("shape", [(200, 3), (10, 30), (100, 400)])
@pytest.mark.parametrize("container", [np.asarray, scipy.sparse.csr_array])
def test_the_origin_does_not_matter(shape, container):
    X = fading(*shape) + 1e9
    far, near = PCA(3).fit(container(X)), PCA(3).fit(X - 1e9)
    assert_allclose(far.explained_variance_, near.explained_variance_, rtol=1e-9)
    assert_allclose(far.transform(container(X)), near.transform(X - 1e9), atol=1e-5)


@pytest.mark.parametrize("shape", [(500, 6), (6, 20)])
def test_tiny_axes_keep_their_digits_beside_huge_ones(shape):
    rng, lengths = np.random.default_rng(0), np.logspace(0, -9, 5)
    scores = rng.normal(size=(shape[0], 5))
    scores = np.linalg.qr(scores - scores.mean(axis=0))[0] * lengths
    X = scores @ np.linalg.qr(rng.normal(size=(shape[1], 5)))[0].T
    model = PCA(5, whiten=True).fit(X)
    assert_allclose(model.singular_values_, lengths, rtol=1e-6)
    assert_allclose(np.cov(model.transform(X).T), np.eye(5), atol=1e-4)


@pytest.mark.parametrize("X", [fading(5, 9), fading(40, 3)[:, [0, 1, 2, 0, 1]], np.ones((4, 3))])
def test_directions_without_variance_are_orthogonal_and_are_not_blown_up(X):
    model = PCA(whiten=True).fit(X)
    assert model.explained_variance_[-1] == 0
    assert_allclose(model.components_ @ model.components_.T, np.eye(min(X.shape)), atol=1e-10)
    assert_allclose(model.transform(X)[:, -1], 0, atol=1e-10)
    assert_allclose(model.inverse_transform(model.transform(X)), X, atol=1e-10)


@pytest.mark.parametrize("shape", [(60, 5), (12, 30), (100, 400), (500, 320)])
def test_weights_are_repeats_or_else_ratios(shape):
    rng, X = np.random.default_rng(0), fading(*shape)
    repeats, shares = rng.integers(4, size=len(X)), rng.dirichlet(np.ones(len(X)))
    for data in (X, scipy.sparse.csr_array(X)):
        assert_matches_svd(PCA(3).fit(data, sample_weight=repeats), X.repeat(repeats, axis=0))
    expected = np.linalg.eigvalsh(np.cov(X.T, aweights=shares))[:-4:-1]
    assert_allclose(PCA(3).fit(X, sample_weight=shares).explained_variance_, expected)


@pytest.mark.parametrize("n_components", [2, 6])
@pytest.mark.parametrize("whiten", [False, True])
def test_the_density_is_that_of_probabilistic_pca(n_components, whiten):
    X = fading(100, 6)
    model = PCA(n_components, whiten=whiten).fit(X)
    covariance = sklearn.decomposition.PCA(n_components).fit(X).get_covariance()
    assert_allclose(model.get_covariance(), covariance)
    assert_allclose(model.get_precision(), np.linalg.inv(covariance))
    normal = scipy.stats.multivariate_normal(X.mean(axis=0), covariance)
    assert_allclose(model.score_samples(X), normal.logpdf(X))


@pytest.mark.parametrize("noise", [0.02, 0.3, 1])
def test_minkas_rule_agrees_with_scikit_learn(noise):
    rng = np.random.default_rng(0)
    X = fading(150, 5) @ rng.normal(size=(5, 12)) + noise * rng.normal(size=(150, 12))
    assert_matches_svd(PCA("mle").fit(X), X)


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"n_components": 4}, np.eye(3), "between 0 and"),
        ({"n_components": 1.0}, np.eye(3), "a fraction"),
        ({"n_components": "mle"}, np.eye(2, 3), "n_samples >= n_features"),
        ({"svd_solver": "fast"}, np.eye(3), "svd_solver"),
        ({}, np.ones((1, 3)), "1 sample"),
        ({}, np.array([[1, np.nan], [1, 2], [3, 4]]), "NaN, first at row 0, column 1"),
    ],
)
def test_bad_input_is_refused(options, X, message):
    with pytest.raises(ValueError, match=message):
        PCA(**options).fit(X)


def test_a_saved_model_is_whole(tmp_path):
    X = pl.DataFrame(fading(30, 5))
    model = PCA(2, whiten=True).fit(X)
    plainfit.save(model, tmp_path / "m.plainfit")
    loaded = plainfit.load(tmp_path / "m.plainfit")
    for name in (name for name in vars(model) if name.endswith("_")):
        assert_array_equal(getattr(loaded, name), getattr(model, name))
    assert_array_equal(loaded.transform(X), model.transform(X))


@pytest.mark.skipif(not TABLES.exists(), reason="needs the reference tables")
def test_the_published_components_of_us_arrests():
    published = json.loads((TABLES / "published.json").read_text())["usarrests_pca"]
    X = pl.read_csv(TABLES / "usarrests.csv")[list(published["loadings"]["PC1"])].to_numpy()
    model = PCA().fit(X / X.std(axis=0, ddof=1))
    for name in ("explained_variance", "explained_variance_ratio"):
        assert_allclose(getattr(model, f"{name}_"), [e["reproduced"] for e in published[name]])
    loadings = [[e["reproduced"] for e in pc.values()] for pc in published["loadings"].values()]
    assert_allclose(model.components_[:2], loadings)
