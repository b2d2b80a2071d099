import json
import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

from plainfit.linear_model import LinearRegression, Ridge
from plainfit.optimize.factorisation import ridge_solver
from tests.linear.tables import dense, noisy, shared, table

# The digits that an exact solution of each set's float64 inputs gets right.
EXACT_DIGITS = {
    **{"Norris": 14.1, "Pontius": 13.5, "NoInt1": 14.7, "NoInt2": 15, "Filip": 7.6},
    **{"Longley": 14.6, "Wampler2": 13.2},
    **dict.fromkeys(["Wampler1", "Wampler3", "Wampler4", "Wampler5"], 15),
}


def digits(found, certified):
    return -np.log10(max(np.max(abs(found / np.array(certified) - 1)), 1e-15))


@pytest.mark.parametrize("stored", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("name", EXACT_DIGITS)
def test_nist_certified_values(name, stored):
    certified = json.loads(shared("nist/certified.json").read_text())[name]
    data = np.loadtxt(shared(f"nist/{name}.csv"), delimiter=",", skiprows=1)
    y, X, has_intercept = data[:, 0], data[:, 1:], certified["model"]["intercept"]
    X = stored(X ** np.arange(1, certified["model"]["degree"] + 1) if X.shape[1] == 1 else X)
    summary = LinearRegression(fit_intercept=has_intercept).fit(X, y).summary(X, y)
    assert digits(summary.coef, certified["coefficients"]) >= EXACT_DIGITS[name] - 1.5
    assert_allclose(summary.fit["r_squared"], certified["r_squared"], rtol=1e-8)
    assert_allclose(summary.std_error, certified["coefficient_sd"], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("n_rows", [21, 21 * 400])
def test_a_polynomial_in_integers_is_recovered_exactly(n_rows):
    X = (np.arange(n_rows) % 21.0)[:, None] ** np.arange(1, 10)
    model = LinearRegression().fit(X, X.sum(axis=1) + 1)
    assert_allclose([model.intercept_, *model.coef_], 1, rtol=1e-11)


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        ("rank-deficient", ()),
        ("rank-deficient offset", ()),
        ("rank-deficient sparse", ()),
        ("rank-deficient sparse", (1500, 450)),
        ("wide", ()),
        ("wide", (800, 0)),
        ("wide sparse", (1700, 0)),
    ],
)
def test_of_equal_fits_the_least_norm_is_returned(kind, shape):
    X, signal = table(kind, *shape)
    y, centred = noisy(signal), dense(X) - dense(X).mean(axis=0)
    expected = np.linalg.pinv(centred, rcond=1e-8) @ (y - y.mean())
    assert_allclose(LinearRegression().fit(X, y).coef_, expected, atol=1e-6)


def test_a_copied_column_in_huge_units_leaves_a_tiny_one_alone():
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    X = np.column_stack([1e9 * a, 2e9 * a, 1e-9 * b])
    for model in (LinearRegression(), Ridge(1e-30)):
        assert_allclose(model.fit(X, 5 * a + b).predict(X), 5 * a + b, atol=1e-9)
    assert_allclose(LinearRegression().fit(X, 5 * a + b).coef_, [1e-9, 2e-9, 1e9], rtol=1e-9)


def test_a_sum_that_float32_rounded_counts_as_dependent():
    X, signal = table("plain")
    X = X.astype(np.float32)
    X[:, 0] = X[:, 1] + X[:, 2]
    model = LinearRegression().fit(X, noisy(signal))
    assert model.rank_ == 7
    assert abs(model.coef_).max() < 10


@pytest.mark.parametrize("kind", ["plain", "rank-deficient", "wide"])
def test_rank_and_singular_values(kind):
    X, signal = table(kind)
    model, centred = LinearRegression().fit(X, signal), X - X.mean(axis=0)
    assert model.rank_ == np.linalg.matrix_rank(centred)
    assert_allclose(model.singular_, np.linalg.svdvals(centred), atol=1e-9)


@pytest.mark.parametrize("model", [LinearRegression(), Ridge()])
@pytest.mark.parametrize("X", [np.ones((5, 2)), np.zeros((2, 4)), np.ones((1, 3))])
def test_with_nothing_to_learn_from_the_mean_is_predicted(model, X):
    y = np.arange(len(X)) + 1.0
    assert_allclose(model.fit(X, y).predict(X + 1), y.mean())


def test_singular_values_are_pickled_without_the_factor_that_gave_them():
    X, signal = table("plain", 400, 100)
    model = LinearRegression().fit(3 * X, signal)
    assert model.singular_[0] > 0
    pickled = pickle.dumps(model.fit(X, signal))
    assert len(pickled) < 8 * 100 * 10
    assert_allclose(pickle.loads(pickled).singular_, np.linalg.svdvals(X - X.mean(axis=0)))
    assert not hasattr(model.set_params(positive=True).fit(X, signal), "singular_")


def test_each_target_of_a_large_wide_ridge_gets_its_own_alpha():
    X, signal = table("wide", 800)
    Y, alphas = np.column_stack([signal, noisy(signal), -signal]), [30.0, 0.5, 30.0]
    Z, model = X - X.mean(axis=0), Ridge(alphas).fit(X, Y)
    for coef, y, alpha in zip(model.coef_, Y.T, alphas, strict=True):
        expected = np.linalg.solve(Z.T @ Z + alpha * np.eye(X.shape[1]), Z.T @ y)
        assert_allclose(coef, expected, atol=1e-10)


@pytest.mark.parametrize("width", [2, 7, 60])
@pytest.mark.parametrize("gap", [1, 1e-2, 1e-4])
def test_a_ridge_s_condition_is_estimated_within_a_factor_of_ten(width, gap):
    rng = np.random.default_rng(width)
    X = rng.normal(size=(100, width))
    X[:, -1] = X[:, 0] + gap * X[:, -1]
    X *= 10 ** rng.uniform(0, 4, width)
    lifted = X.T @ X + 1e-9 * np.eye(width)
    solve, condition = ridge_solver(X.T @ X, 1e-9)
    assert 0.1 < condition / (lifted.diagonal() @ np.linalg.inv(lifted).diagonal()) < 10
    assert_allclose(lifted @ solve(lifted[:, :1]), lifted[:, :1], rtol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_a_constant_column_changes_nothing_beside_exact_and_near_dependencies(seed):
    rng = np.random.default_rng(seed)
    free = rng.normal(size=(200, 4))
    nearly = free[:, 0] + free[:, 1] + 1e-8 * rng.normal(size=200)
    X = np.column_stack([free, nearly, np.eye(3)[rng.integers(0, 3, 200)]])
    y, wider = free[:, 0] + rng.normal(size=200), np.insert(X, 6, 0.0, axis=1)
    expected = LinearRegression().fit(X, y).predict(X)
    assert_allclose(LinearRegression().fit(wider, y).predict(wider), expected, atol=1e-6)
