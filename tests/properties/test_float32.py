"""float32 input gives scikit-learn's types of attribute, and float64's accuracy."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import plainfit
from plainfit.linear_model import LinearRegression, LogisticRegression, Ridge, SGDRegressor
from tests.properties.catalogue import CASES, answer

ROUNDED = {
    **dict.fromkeys(["LinearRegression", "Ridge", "RidgeCV", "Lasso", "LassoCV"], "coef_"),
    **dict.fromkeys(["LogisticRegression", "LogisticRegressionCV", "SGDClassifier"], "coef_"),
    **dict.fromkeys(["PoissonRegressor", "SGDRegressor"], "intercept_"),
    "KMeans": "cluster_centers_",
    "PCA": "components_",
}


def far_table(name):
    """So far out that float32 coefficients or centres would miss by about 1e-3."""
    X, y, queries = CASES[name].table(0)
    return np.float32(X + 8000), np.float32(y), queries + 8000


@pytest.mark.parametrize("name", ROUNDED)
def test_attributes_are_rounded_and_answers_are_not(name, tmp_path):
    X, y, queries = far_table(name)
    model, wide = CASES[name].fit(X, y), CASES[name].fit(np.float64(X), np.float64(y))
    plainfit.save(model, tmp_path / "model.plainfit")
    loaded = plainfit.load(tmp_path / "model.plainfit")
    for each in (model, loaded):
        assert getattr(each, ROUNDED[name]).dtype == np.float32
    assert_allclose(answer(model, queries), answer(wide, queries), atol=2e-5)
    assert_array_equal(answer(loaded, queries), answer(model, queries))
    assert getattr(model.fit(np.float64(X), y), ROUNDED[name]).dtype == np.float64


def test_a_regressor_is_as_precise_as_its_target():
    X, y, _ = far_table("Ridge")
    assert Ridge().fit(pd.DataFrame(X), pd.Series(y)).predict(X).dtype == np.float32
    seconds = np.float64(y) + 1.7e9
    assert_allclose(
        Ridge().fit(X, seconds).predict(X) - 1.7e9, Ridge().fit(X, y).predict(X), 0, 1e-5
    )


def test_coefficients_that_a_user_sets_take_effect():
    X, y, queries = far_table("Ridge")
    model = Ridge().fit(X, y)
    model.coef_[1:] = 0
    model.intercept_ = 0.0
    assert_allclose(model.predict(queries), queries[:, 0] * model.coef_[0], rtol=1e-6)


def test_a_stream_goes_on_from_the_unrounded_coefficients():
    X, y, queries = far_table("SGDRegressor")
    narrow, wide = SGDRegressor(random_state=0), SGDRegressor(random_state=0)
    for _ in range(3):
        narrow.partial_fit(X, y)
        wide.partial_fit(np.float64(X), y)
    assert_allclose(narrow.predict(queries), wide.predict(queries), atol=2e-5)


def test_coefficients_beyond_float32_stay_float64():
    model = LinearRegression().fit(np.float32([[0], [1e-30]]), np.float32([0, 1e30]))
    assert_allclose(model.coef_, [1e60], rtol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_few_sparse_rows_score_as_among_many(n_classes):
    cells = np.random.default_rng(0).random((60, 200), np.float32)
    cells[0] = 0
    X = scipy.sparse.csr_array(cells * (cells < 0.05))
    model = LogisticRegression().fit(X, np.arange(60) % n_classes)
    for n_rows in (1, 3):
        assert_array_equal(model.decision_function(X[:n_rows]), model.decision_function(X)[:n_rows])


@pytest.mark.parametrize("name", ["Ridge", "LogisticRegression"])
def test_rounded_attributes_copied_to_another_model_can_be_saved(name, tmp_path):
    X, y, queries = far_table(name)
    rounded, model = CASES[name].fit(X, y), CASES[name].fit(np.float64(X), np.float64(y))
    model.coef_, model.intercept_ = rounded.coef_, rounded.intercept_
    plainfit.save(model, tmp_path / "model.plainfit")
    loaded = plainfit.load(tmp_path / "model.plainfit")
    assert_array_equal(answer(loaded, queries), answer(model, queries))
