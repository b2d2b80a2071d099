"""The shortcuts for large sparse tables give what the dense solvers and the oracles give."""

import numpy as np
import pytest
import scipy.sparse
import sklearn.linear_model
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from plainfit._data.ranked_cells import with_ranked_cells
from plainfit.linear_model import (
    ElasticNet,
    HuberRegressor,
    Lasso,
    LinearRegression,
    LogisticRegression,
    Ridge,
    SGDRegressor,
)
from plainfit.optimize.fewer_columns import fewer_columns
from plainfit.svm import LinearSVC
from tests.linear import tables
from tests.linear.tables import noisy, signs


def words(n_rows, n_columns, a_row=12, seed=0):
    """Columns used by Zipf's law, and a score that is linear in the commonest."""
    rng = np.random.default_rng(seed)
    rows = np.arange(n_rows).repeat(a_row)
    columns = (n_columns ** rng.random(len(rows)) - 1).astype(int)
    X = scipy.sparse.csr_array(
        (rng.uniform(0.2, 1, len(rows)), (rows, columns)), (n_rows, n_columns)
    )
    return X, X[:, :10] @ rng.normal(size=10)


def least_norm(X, y, weights):
    roots = np.sqrt(weights)
    A = roots[:, None] * (X - np.average(X, axis=0, weights=weights))
    return np.linalg.lstsq(A, roots * (y - np.average(y, weights=weights)), rcond=1e-9)[0]


@pytest.mark.parametrize("has_repeats", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_shuffled_cells_are_put_in_order(dtype, has_repeats):
    rng = np.random.default_rng(0)
    lengths = rng.integers(70, size=600)
    places = np.concatenate([rng.permutation(90)[:length] for length in lengths])
    places[-1] = places[-2] if has_repeats else places[-1]
    cells = rng.normal(size=len(places)).astype(dtype)
    X = scipy.sparse.csr_array((cells.copy(), places.copy(), np.r_[0, lengths.cumsum()]), (600, 90))

    found, expected = with_ranked_cells(X), scipy.sparse.csr_array(X.toarray())

    for part in ("data", "indices", "indptr"):
        assert_array_equal(getattr(found, part), getattr(expected, part))
    assert found.dtype == dtype
    assert_array_equal(X.data, cells)
    assert_array_equal(X.indices, places)


def test_merging_rare_columns_keeps_the_rows_products_and_any_models_scores():
    X, _ = words(200, 5000)
    space = fewer_columns(X, merge=True)
    Z = space.coordinates
    assert Z.shape[1] < len(np.unique(X.indices)) - 100
    assert_allclose((Z @ Z.T).toarray(), (X @ X.T).toarray())
    coef = np.random.default_rng(0).normal(size=(2, X.shape[1]))
    assert_allclose(Z @ space.from_model(X, coef, 0)[0].T, X @ coef.T)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (LinearRegression(), noisy),
        (Ridge(), noisy),
        (LogisticRegression(), signs),
        (LinearSVC(), signs),
    ],
    ids=["least squares", "ridge", "logistic", "SVC"],
)
def test_wide_text_gives_the_dense_fit(model, target):
    X, signal = words(450, 4000)
    y, weights = target(signal), np.random.default_rng(1).uniform(0.5, 2, 450)
    found, expected = (clone(model).fit(each, y, weights) for each in (X, X.toarray()))
    assert_allclose(found.coef_, expected.coef_, atol=2e-4)
    assert_allclose(found.intercept_, expected.intercept_, atol=2e-4)


@pytest.mark.parametrize("model", [LinearRegression(), Ridge(), LinearSVC()], ids=repr)
def test_a_nan_in_a_rare_column_is_named_by_its_own_place(model):
    X, signal = words(450, 4000)
    X.data[X.indptr[8] - 1] = np.nan
    with pytest.raises(ValueError, match=f"row 7, column {X.indices[X.indptr[8] - 1]}"):
        clone(model).fit(X, signs(signal))


@pytest.mark.parametrize("is_dependent", [False, True])
def test_tall_text_gives_the_least_norm(is_dependent):
    X, signal = words(2500, 900)
    if is_dependent:  # Scaling the columns would share this out differently.
        X = scipy.sparse.hstack([X, 2 * X[:, [3]] + X[:, [300]]], format="csr")
    y, weights = noisy(signal), np.random.default_rng(1).uniform(0.5, 2, 2500)
    found = LinearRegression().fit(X, y, weights).coef_
    assert_allclose(found, least_norm(X.toarray(), y, weights), atol=2e-3)


def test_huber_on_rare_columns_takes_few_steps():
    X, signal = words(1400, 700)
    model = HuberRegressor().fit(X, y := noisy(signal))
    assert tables.huber_excess(model, X, y) < 1e-6
    assert model.n_iter_ <= 12


@pytest.mark.parametrize("is_sparse", [False, True])
def test_long_tables_give_the_same_bits_on_any_number_of_threads(is_sparse):
    X, signal = words(140_000, 11, a_row=2)
    X, y = X if is_sparse else X.toarray(), signs(signal)
    one, two = (LogisticRegression(n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    assert_array_equal(one.coef_, two.coef_)
    assert tables.excess(one, X, y, tables.logistic, l2=1) < 1e-6


@pytest.mark.parametrize("n_used", [50, 450])
def test_a_few_hashed_columns_in_unlike_units_give_the_least_norm(n_used):
    rng = np.random.default_rng(0)
    plain = rng.normal(size=(4200, n_used)) * (rng.random((4200, n_used)) < 0.03)
    plain[:, -1] = plain[:, 0]
    y = noisy(plain @ rng.normal(size=n_used))
    used = scipy.sparse.csr_array(plain * 10 ** rng.uniform(-2, 2, n_used))
    X = scipy.sparse.csr_array((used.data, 100 * used.indices, used.indptr), (4200, 50_000))
    found = LinearRegression().fit(X, y).coef_[: 100 * n_used : 100]
    assert_allclose(found, least_norm(used.toarray(), y, np.ones(4200)), atol=1e-4)


@pytest.mark.parametrize("model", [LinearRegression(), Ridge(), LinearSVC()], ids=repr)
def test_a_table_of_stored_zeros_gives_a_constant(model):
    X = scipy.sparse.csr_array((np.zeros(600), np.arange(600), np.arange(601)), (600, 5000))
    model = clone(model).fit(X, np.resize([1, 1, 1, -1], 600))
    assert not model.coef_.any()
    assert_allclose(model.intercept_, 0.5, rtol=1e-6)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_huber_through_every_row_has_the_least_norm(is_sparse):
    rng = np.random.default_rng(1)
    if is_sparse:
        X, signal = words(600, 5000, a_row=20)
        X = scipy.sparse.hstack([X, rng.normal(50, 20, size=(600, 1))], format="csr")
    else:
        X = rng.normal(size=(520, 900)) * 10 ** rng.uniform(-0.5, 0.5, 900)
        signal = X[:, 0]
    y = noisy(signal)
    expected = least_norm(tables.dense(X), y, np.ones(len(y)))
    assert_allclose(HuberRegressor().fit(X, y).coef_, expected, atol=2e-5)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("alpha", [1e-2, 1e-5], ids=["a Gram matrix", "too many for one"])
def test_a_sparse_lasso_matches_scikit_learns_dense_one(fit_intercept, alpha):
    X, score = words(900, 700)
    far = 1e5 * fit_intercept + np.sin(np.arange(900))  # A stored column that is far from 0.
    X = scipy.sparse.hstack([X, far[:, None]], "csr")
    y, weights = score + np.cos(np.arange(900) ** 2) + far, np.arange(900) % 3 + 0.5
    before, settings = X.toarray(), {"alpha": alpha, "fit_intercept": fit_intercept}

    found = ElasticNet(tol=1e-13, **settings).fit(X, y, weights)
    peer = sklearn.linear_model.ElasticNet(tol=1e-12, max_iter=100_000, **settings)

    assert_allclose(found.coef_, peer.fit(before, y, weights).coef_, atol=1e-5)
    assert_allclose(found.predict(X), peer.predict(before), atol=1e-5)
    assert_array_equal(X.toarray(), before)


def test_stored_zeros_do_not_change_a_descent():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4)) * (rng.random((300, 4)) < 0.1)
    stored = scipy.sparse.csr_array(np.ones_like(X))
    stored.data[:] = X.ravel()
    model = SGDRegressor(max_iter=5, tol=None, random_state=0)
    expected = clone(model).fit(scipy.sparse.csr_array(X), X.sum(axis=1)).coef_
    assert_allclose(model.fit(stored, X.sum(axis=1)).coef_, expected)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("width", [20, 700])
@pytest.mark.parametrize("offset", [1e6, 1e7])
def test_a_lasso_with_no_intercept_tells_far_columns_apart(offset, width, form):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(300, width)) * (rng.random((300, width)) < 0.08)
    X[:, :3] = rng.normal(size=(300, 3))
    y = X[:, :10] @ rng.normal(size=10) + 0.1 * rng.normal(size=300)

    def objective(shift):
        far = X + shift * (np.arange(width) < 3)
        coef = Lasso(0.02, fit_intercept=False).fit(form(far), y).coef_
        return np.mean((y - far @ coef) ** 2) / 2 + 0.02 * abs(coef).sum()

    # Far from 0, the three coefficients must sum to about 0, whatever the offset.
    assert objective(offset) == pytest.approx(objective(1e4), rel=1e-4)
