"""Linear models: faults that users have reported, on made-up data."""

from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse, special
from sklearn.datasets import make_regression
from sklearn.exceptions import ConvergenceWarning

from plainfit import linear_model, svm


def lowest_value(objective, X):
    """Minimise objective(scores, coef), searching in standardised coordinates."""
    centred, std = X - X.mean(axis=0), X.std(axis=0)

    def standardised(theta):
        coef = theta[1:] / std
        return objective(theta[0] + centred @ coef, coef)

    return optimize.minimize(standardised, np.zeros(X.shape[1] + 1)).fun


def value_at(model, objective, X):
    """Evaluate objective(scores, coef) at a fitted model's coefficients."""
    coef = np.ravel(model.coef_)
    return objective(X @ coef + model.intercept_, coef)


def test_least_squares_keeps_a_small_column_beside_a_huge_one():
    """An exact relation is recovered (scikit-learn's `tol` cut-off drops a column)."""
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 2, size=(60, 2)) * [1e9, 1e-2]
    model = linear_model.LinearRegression().fit(X, X @ [2e-9, 300.0] + 5)
    assert_allclose([*model.coef_, model.intercept_], [2e-9, 300.0, 5], rtol=1e-6)


def test_least_squares_is_exact_on_sparse_input():
    """Sparse storage does not change the solution of an exact linear relation."""
    rng = np.random.default_rng(1)
    units = np.logspace(0, 6, 12)
    X = rng.uniform(size=(150, 12)) * (rng.uniform(size=(150, 12)) < 0.3) * units
    model = linear_model.LinearRegression()
    model.fit(sparse.csr_matrix(X), X @ (1 / units) + 2)
    assert_allclose(model.coef_, 1 / units, rtol=1e-4)


def test_lasso_reaches_its_optimum_on_correlated_columns():
    """The objective is within the documented `tol` of the best of all sign patterns."""
    t = np.linspace(180, 220, 80)
    X = np.column_stack([t, t**2])
    y = (t - 195) ** 2
    centred = X - X.mean(axis=0)
    gram, moment = centred.T @ centred / 80, centred.T @ y / 80

    def objective(scores, coef):
        return np.mean((y - scores) ** 2) / 2 + 0.01 * np.abs(coef).sum()

    def stationary_value(signs):
        active = np.flatnonzero(signs)
        coef = np.zeros(2)
        pull = moment - 0.01 * np.array(signs)
        coef[active] = np.linalg.solve(gram[np.ix_(active, active)], pull[active])
        return objective(centred @ coef + y.mean(), coef)

    best = min(map(stationary_value, product((-1, 0, 1), repeat=2)))
    model = linear_model.Lasso(alpha=0.01).fit(X, y)
    assert value_at(model, objective, X) <= best + 1e-4 * y.var()


def test_logistic_reaches_its_optimum_on_raw_units():
    """The default fit minimises log loss + |w|² / 2 with a timestamp as a column."""
    rng = np.random.default_rng(2)
    Z = rng.normal(size=(300, 3))
    X = Z * [3e6, 12, 1] + [1.7e9, 45, 0]
    signs = np.where(rng.uniform(size=300) < special.expit(Z @ [1, -1, 2]), 1, -1)

    def objective(scores, coef):
        return np.logaddexp(0, -signs * scores).sum() + coef @ coef / 2

    model = linear_model.LogisticRegression().fit(X, signs)
    assert value_at(model, objective, X) <= lowest_value(objective, X) * 1.0001


def test_log_probabilities_stay_finite_far_from_the_boundary():
    """log P equals -log(1 + exp(-score)) even where P itself rounds to 0 or 1."""
    X = np.array([[-3.0], [-2.0], [-1.0], [1.0], [2.0], [3.0]])
    model = linear_model.LogisticRegression().fit(X, [0, 0, 0, 1, 1, 1])
    far = np.array([[-2000.0], [60.0], [2000.0]])
    scores = model.decision_function(far)
    expected = special.log_expit(np.column_stack([-scores, scores]))
    assert_allclose(model.predict_log_proba(far), expected, rtol=1e-9, atol=1e-12)


def test_huber_reaches_its_optimum_on_raw_units():
    """The default fit minimises the documented Huber objective in any units."""
    rng = np.random.default_rng(3)
    Z = rng.normal(size=(120, 2))
    X = Z * [2e5, 1] + [4e7, 0]
    y = Z @ [3, -2] + rng.normal(size=120)
    y[::15] += 40

    def objective(scores, coef, sigma):
        z = np.abs(y - scores) / sigma
        huber = np.where(z < 1.35, z**2, 2 * 1.35 * z - 1.35**2)
        return sigma * (1 + huber).sum() + 1e-4 * coef @ coef

    def standardised(theta):
        return objective(Z @ theta[:2] + theta[2], theta[:2] / [2e5, 1], theta[3])

    bounds = [(None, None)] * 3 + [(1e-3, None)]
    best = optimize.minimize(standardised, np.ones(4), bounds=bounds).fun
    model = linear_model.HuberRegressor().fit(X, y)
    assert objective(model.predict(X), model.coef_, model.scale_) <= best * 1.0001


def test_sgd_regressor_does_not_diverge_on_raw_units():
    """On an exact linear relation the default fit comes close to R² = 1."""
    rng = np.random.default_rng(4)
    X = rng.uniform([400, 1], [3000, 6], size=(500, 2))
    y = X @ [0.1, 20] + 30
    model = linear_model.SGDRegressor(random_state=0).fit(X, y)
    assert np.mean((model.predict(X) - y) ** 2) < 0.01 * y.var()


def test_early_stopping_returns_the_best_epoch():
    """More patience sees more epochs, so it never returns a worse validation score."""
    X = np.random.default_rng(5).normal(size=(100, 1))
    # Without noise, every validation split ranks the epochs by |coef - 3|. The penalty
    # and the constant step keep the coefficient moving from one epoch to the next.
    y = 3 * X[:, 0]

    def error(patience, seed):
        model = linear_model.SGDRegressor(
            alpha=0.5,
            fit_intercept=False,
            learning_rate="constant",
            eta0=0.05,
            early_stopping=True,
            n_iter_no_change=patience,
            random_state=seed,
        )
        return abs(model.fit(X, y).coef_[0] - 3)

    for seed in range(3):
        errors = [error(patience, seed) for patience in (2, 5, 10, 20)]
        assert all(later <= earlier + 1e-12 for earlier, later in pairwise(errors))


def test_sgd_accepts_64_bit_sparse_indices():
    """The width of a sparse matrix's indices does not change the model."""
    rng = np.random.default_rng(6)
    X = rng.normal(size=(80, 6)) * (rng.uniform(size=(80, 6)) < 0.5)
    y = X.sum(axis=1) > 0
    narrow, wide = sparse.csr_array(X), sparse.csr_array(X)
    wide.indices = wide.indices.astype(np.int64)
    wide.indptr = wide.indptr.astype(np.int64)
    expected = linear_model.SGDClassifier(random_state=0).fit(narrow, y)
    model = linear_model.SGDClassifier(random_state=0).fit(wide, y)
    assert_allclose(model.coef_, expected.coef_)


def test_linear_svc_does_not_penalise_the_intercept():
    """The intercept is free (scikit-learn documents a penalty that ruins this fit)."""
    X = np.linspace(95, 105, 40)[:, None]
    signs = np.where(X[:, 0] > 100, 1, -1)

    def objective(scores, coef):
        return (np.maximum(0, 1 - signs * scores) ** 2).sum() + coef @ coef / 2

    model = svm.LinearSVC().fit(X, signs)
    assert value_at(model, objective, X) <= lowest_value(objective, X) * 1.001


def test_fit_leaves_its_inputs_untouched():
    """X, y and sample_weight hold the same values after fit as before."""
    rng = np.random.default_rng(9)
    X = np.asfortranarray(rng.normal(5, 1, size=(40, 3)))
    inputs = X, np.tile([0.0, 1.0], 20), rng.uniform(1, 4, size=40)
    originals = [array.copy() for array in inputs]
    for model in (
        linear_model.LinearRegression(),
        linear_model.Ridge(),
        linear_model.ElasticNet(),
        linear_model.LogisticRegression(class_weight={0: 1, 1: 3}),
    ):
        model.fit(inputs[0], inputs[1], sample_weight=inputs[2])
        for array, original in zip(inputs, originals, strict=True):
            assert_array_equal(array, original)


def test_wide_least_squares_is_the_same_in_any_memory_layout():
    """Read-only C, Fortran and strided arrays all give the minimum-norm solution."""
    rng = np.random.default_rng(10)
    X, y = rng.normal(50, 0.5, size=(12, 30)), rng.normal(size=12)
    expected = np.linalg.pinv(X - X.mean(axis=0), rcond=1e-9) @ (y - y.mean())
    for view in (X.copy(), np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2]):
        view.flags.writeable = False
        model = linear_model.LinearRegression().fit(view, y)
        assert_allclose(model.coef_, expected, atol=1e-6)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_empty_sparse_columns_change_nothing(l1_ratio):
    rng = np.random.default_rng(0)
    X = rng.random((600, 40)) * (rng.random((600, 40)) < 0.2)
    y, used = (X[:, :3] + 0.3 * rng.random((600, 3))).argmax(axis=1), np.arange(40) * 9 + 3
    hashed = np.zeros((600, 700))
    hashed[:, used] = X
    model = linear_model.LogisticRegression(l1_ratio=l1_ratio, warm_start=True)
    expected = np.zeros((3, 700))
    expected[:, used] = linear_model.LogisticRegression(l1_ratio=l1_ratio).fit(X, y).coef_
    for _ in range(2):
        assert_allclose(model.fit(sparse.csr_array(hashed), y).coef_, expected, atol=1e-4)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("units", [1, 1e4])
def test_wide_sparse_ridge_solves_the_normal_equations(units, fit_intercept):
    rng = np.random.default_rng(0)
    X = rng.random((450, 900)) * (rng.random((450, 900)) < 0.01)
    X[:, :200] *= units
    y, weights = rng.normal(3, 1, 450), rng.uniform(0.5, 2, 450)
    model = linear_model.Ridge(fit_intercept=fit_intercept).fit(sparse.csr_array(X), y, weights)
    A = X - np.average(X, axis=0, weights=weights) * fit_intercept
    expected = np.linalg.solve(A.T * weights @ A + np.eye(900), A.T * weights @ y)
    assert_allclose(model.coef_, expected, atol=1e-5)
    level = np.average(y - X @ expected, weights=weights) * fit_intercept
    assert_allclose(model.intercept_, level, atol=1e-5)
    X[7, 7] = np.nan
    with pytest.raises(ValueError, match="NaN, first at row 7"):
        model.fit(sparse.csr_array(X), y)


def test_a_huge_first_target_of_little_weight_does_not_swamp_the_mean():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y, weights = 1e-3 * rng.poisson(np.exp(X[:, 0])), np.ones(300)
    y[0], weights[0] = 1e15, 1e-25
    found = linear_model.PoissonRegressor(alpha=0).fit(X, y, weights)
    expected = linear_model.PoissonRegressor(alpha=0).fit(X[1:], y[1:])
    assert_allclose(found.coef_, expected.coef_, atol=1e-5)


def test_huber_warns_when_fits_cut_short_leave_it_at_the_wrong_scale():
    X, y = make_regression(50, 20, noise=0.05, random_state=0)
    rng = np.random.RandomState(0)
    outliers = rng.randint(0, 50, 5)
    X[outliers] = 2 * rng.normal(size=(5, 20))
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        linear_model.HuberRegressor(max_iter=1).fit(X, y)
