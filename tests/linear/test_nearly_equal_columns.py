"""A start and an end in seconds differ by a part in ten million, which their products lose."""

import dask.array as da
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

from plainfit.linear_model import Lasso, LassoCV, LinearRegression, lasso_path

ALPHA = 0.05


def calls(n_rows=600):
    rng = np.random.default_rng(0)
    start, length = rng.integers(0, 10**8, n_rows), rng.integers(1, 30, n_rows)
    return np.column_stack([start, start + length]) * 1.0, length + rng.normal(size=n_rows)


def best_predictions(X, y, alpha):
    """By the start and the length. The coefficients' signs are known, so the penalty is linear."""
    Z = np.column_stack([X[:, 0], X[:, 1] - X[:, 0]])
    Z -= Z.mean(axis=0)
    return y.mean() + Z @ np.linalg.solve(Z.T @ Z, Z.T @ y - len(y) * alpha * np.array([-1, 2]))


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("n_spare", [0, 700])
def test_the_lasso_finds_their_difference(form, n_spare):
    X, y = calls()
    wide = np.column_stack([X, 1e-3 * np.random.default_rng(1).random((len(X), n_spare))])
    found = Lasso(ALPHA).fit(form(wide), y).predict(wide)
    assert_allclose(found, best_predictions(X, y, ALPHA), atol=1e-3)


def test_each_target_on_partitions_finds_it():
    X, y = calls()
    Y = np.column_stack([y, 2 * y])
    found = Lasso(ALPHA).fit(da.from_array(X, (200, 2)), da.from_array(Y, (200, 2))).predict(X)
    assert_allclose(found.T, [best_predictions(X, each, ALPHA) for each in Y.T], atol=1e-3)


def test_held_out_errors_are_those_of_separate_fits():
    X, y = calls()
    errors = LassoCV(alphas=[5, ALPHA], cv=2).fit(X, y).mse_path_
    alone = Lasso(ALPHA).fit(X[300:], y[300:])
    assert errors[1, 0] == pytest.approx(np.mean((alone.predict(X[:300]) - y[:300]) ** 2), 1e-4)


def test_positive_least_squares_finds_it():
    X, y = calls()
    turned = X * [-1, 1]
    found = LinearRegression(positive=True).fit(turned, y).predict(turned)
    assert_allclose(found, best_predictions(X, y, 0), atol=1e-3)


def noisy_sum(n_rows, width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, width))
    return X, X[:, :3].sum(axis=1) + rng.normal(size=n_rows)


# Whether it gets all the way depends on the processor's rounding.
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_path_that_runs_away_on_the_products_still_ends_near_the_optimum():
    X, y = noisy_sum(300, 12)
    near = lasso_path(X + 1e4, y, alphas=[1, 0.1, 0.01])[1]
    _, far, gaps = lasso_path(X + 1e8, y, alphas=[1, 0.1, 0.01])
    assert_allclose(far, near, atol=0.02)
    assert gaps.all()


def test_rounded_products_do_not_pass_for_a_perfect_fit():
    X, y = noisy_sum(40, 200)
    model = Lasso(0, fit_intercept=False).fit(X + 1e6, y)
    assert_allclose(model.predict(X + 1e6), y, atol=1e-6)


def test_no_tolerance_does_not_send_dependent_columns_adrift():
    X, y = noisy_sum(600, 8)
    X = np.column_stack([X, X[:, 0] + X[:, 1]]) + 1e4
    model = Lasso(0, tol=0).fit(X, y)
    assert abs(model.coef_).max() < 10
    assert_allclose(model.predict(X), LinearRegression().fit(X, y).predict(X), atol=1e-6)
