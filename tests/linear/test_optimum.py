"""With default settings, every exact solver reaches its objective on every kind of table."""

from functools import partial

import numpy as np
import pytest
import scipy.sparse
import sklearn.linear_model
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning

from plainfit import linear_model
from plainfit.linear_model import (
    ElasticNet,
    HuberRegressor,
    Lasso,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    QuantileRegressor,
    Ridge,
)
from plainfit.preprocessing import StandardScaler
from plainfit.svm import LinearSVC
from tests.linear import tables
from tests.linear.tables import KINDS, noisy, signs, table


def three_classes(signal):
    return np.digitize(noisy(signal), [-1, 1])


def counts(signal):
    return np.random.default_rng(0).poisson(np.exp(signal / 2)) * 1.0


def gap(loss, l1=0.0, l2=0.0, per_row=False, **options):
    def measure(model, X, y):
        n = len(y) if per_row else 1
        return tables.excess(model, X, y, loss, n * l1, n * l2, **options)

    return measure


squared, logistic = partial(gap, tables.squared), partial(gap, tables.logistic)
MODELS = {
    "least squares": (LinearRegression(), noisy, squared()),
    "positive": (LinearRegression(positive=True), noisy, squared(positive=True)),
    "ridge": (Ridge(), noisy, squared(l2=1)),
    "positive ridge": (Ridge(positive=True), noisy, squared(l2=1, positive=True)),
    "lasso": (Lasso(0.01), noisy, squared(0.01, per_row=True)),
    "positive lasso": (Lasso(0.01, positive=True), noisy, squared(0.01, 0, True, positive=True)),
    "elastic net": (ElasticNet(0.02), noisy, squared(0.01, 0.01, per_row=True)),
    "logistic": (LogisticRegression(), signs, logistic(l2=1)),
    "logistic L1": (LogisticRegression("l1"), signs, logistic(l1=1)),
    "logistic net": (LogisticRegression(C=2, l1_ratio=0.5), signs, logistic(0.25, 0.25)),
    "softmax": (LogisticRegression(), three_classes, gap(tables.softmax, l2=1)),
    "softmax L1": (LogisticRegression(l1_ratio=1), three_classes, gap(tables.softmax, l1=1)),
    "Poisson": (PoissonRegressor(alpha=0.01), counts, gap(tables.poisson, 0, 0.01, True)),
    "SVC": (LinearSVC(), signs, gap(tables.squared_hinge, l2=1)),
    "SVC L1": (LinearSVC("l1"), signs, gap(tables.squared_hinge, l1=1)),
    "hinge": (LinearSVC(loss="hinge"), signs, tables.hinge_excess),
    "Huber": (HuberRegressor(), noisy, tables.huber_excess),
    "quantile": (QuantileRegressor(quantile=0.3, alpha=0), noisy, tables.quantile_excess),
    "median L1": (QuantileRegressor(alpha=0.01), noisy, tables.quantile_excess),
}


def fitted_gap(name, X, signal, **parameters):
    model, target, measure = MODELS[name]
    y = target(signal)
    return measure(clone(model).set_params(**parameters).fit(X, y), X, y)


@pytest.mark.parametrize("kind", [*KINDS, "unscaled offset correlated", "sparse unscaled offset"])
@pytest.mark.parametrize("name", MODELS)
def test_the_default_fit_is_the_optimum(name, kind):
    assert fitted_gap(name, *table(kind)) < 1e-6


@pytest.mark.parametrize(
    ("names", "kind", "shape"),
    [
        ("least squares,ridge,logistic,logistic L1,softmax,Huber", "unscaled", (40_000, 5)),
        ("least squares,ridge,logistic,softmax,SVC", "unscaled correlated", (700, 520)),
        ("least squares,ridge,lasso,logistic,logistic L1,softmax", "sparse", (1200, 520)),
        ("SVC,hinge", "wide sparse", (1600, 0)),
        ("SVC,hinge,ridge", "wide", (720, 0)),
        ("SVC,hinge,ridge", "wide offset", (2100, 0)),
        ("SVC", "correlated", (700, 520)),
        ("SVC", "wide sparse unscaled", (2400, 0)),
        ("least squares,ridge,elastic net,Poisson", "sparse unscaled", (1200, 520)),
        ("least squares,lasso,elastic net,softmax L1,SVC,SVC L1", "wide unscaled", (480, 0)),
        ("least squares,positive,lasso,softmax L1", "wide sparse", (1000, 0)),
    ],
)
def test_the_routes_for_larger_tables_reach_it_too(names, kind, shape):
    X, signal = table(kind, *shape)
    for name in names.split(","):
        assert fitted_gap(name, X, signal) < 1e-6, name


@pytest.mark.parametrize("name", ["least squares", "ridge", "lasso", "logistic", "softmax", "SVC"])
def test_without_an_intercept(name):
    X, signal = table("unscaled")
    assert fitted_gap(name, X + X.std(axis=0), signal + 1, fit_intercept=False) < 1e-6


@pytest.mark.parametrize("kind", ["unscaled offset correlated", "rank-deficient", "sparse"])
@pytest.mark.parametrize("name", ["hinge", "quantile", "median L1"])
def test_the_method_of_multipliers_reaches_it_alone(name, kind, monkeypatch):
    monkeypatch.setattr("plainfit.optimize.kinks._MAX_INTERIOR_COLUMNS", 0)
    assert fitted_gap(name, *table(kind)) < 1e-6


@pytest.mark.parametrize("name", ["hinge", "quantile", "median L1"])
def test_a_kink_takes_few_steps(name):
    (model, target, _), (X, signal) = MODELS[name], table("plain", 2000, 60)
    assert clone(model).fit(X, target(signal)).n_iter_ < 30


@pytest.mark.parametrize(("level", "fit_intercept"), [(0.0, False), (0.0, True), (3.0, True)])
def test_the_quantile_of_a_constant(level, fit_intercept):
    X, _ = table("plain")
    model = QuantileRegressor(quantile=0.9, alpha=0, fit_intercept=fit_intercept)
    assert_allclose(model.fit(X, np.full(len(X), level)).predict(X), level)


@pytest.mark.parametrize("shape", [(50, 200), (50, 300), (30, 1500)])
@pytest.mark.parametrize("model", [LinearRegression(positive=True), Lasso(0.0)], ids=repr)
def test_a_perfect_fit_ends_the_search(model, shape):
    rng = np.random.default_rng(0)
    X = rng.poisson(rng.lognormal(2, 2, shape[1]), shape)
    y = np.log1p(X[:, :5]).sum(axis=1)
    model = clone(model).fit(X, y)
    assert_allclose(model.predict(X), y, atol=1e-6)
    assert abs(model.coef_).max() < 100


@pytest.mark.parametrize("n_columns", [8, 2000])
def test_sparse_cells_may_be_repeated_and_in_any_order(n_columns):
    rng = np.random.default_rng(0)
    cells, places = rng.normal(size=300), rng.integers(8, size=300)
    X = scipy.sparse.csr_array((cells.copy(), places.copy(), range(0, 301, 3)), (100, n_columns))
    y = rng.normal(size=100)
    assert_allclose(Ridge().fit(X, y).coef_, Ridge().fit(X.toarray(), y).coef_, atol=1e-9)
    assert_allclose(StandardScaler(with_mean=False).fit(X).var_, X.toarray().var(axis=0))
    assert_array_equal(X.data, cells)
    assert_array_equal(X.indices, places)


def test_the_oracle_notices_a_fit_that_stopped_short():
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        assert fitted_gap("logistic", *table("unscaled"), max_iter=1) > 1e-3


def test_a_limit_of_no_steps_is_named_as_the_cause():
    with pytest.warns(ConvergenceWarning, match="max_iter=0"):
        fitted_gap("SVC", *table("plain"), max_iter=0)


def test_rare_large_values_and_a_rare_class():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40_000, 6))
    X[:, :3] = 1000 * rng.exponential(size=(len(X), 3)) * (rng.uniform(size=(len(X), 3)) < 5e-4)
    assert fitted_gap("logistic", X, X @ [2e-3, -1e-3, 0, 1, 1, 0] - 7) < 1e-6


@pytest.mark.parametrize("name", MODELS)
def test_a_weight_is_that_many_copies_of_the_row(name):
    (model, target, _), (X, signal) = MODELS[name], table("unscaled")
    y, weights = target(signal), np.random.default_rng(2).integers(4, size=len(X))
    X[weights == 0] = 1e12
    weighted = clone(model).fit(X, y, sample_weight=weights)
    repeated = clone(model).fit(X.repeat(weights, axis=0), y.repeat(weights))
    X = X[weights > 0]
    assert_allclose(X @ weighted.coef_.T, X @ repeated.coef_.T, atol=1e-5)
    assert_allclose(weighted.intercept_, repeated.intercept_, atol=1e-5)


@pytest.mark.parametrize("name", ["lasso", "logistic", "softmax L1", "Poisson", "Huber"])
@pytest.mark.parametrize("kind", ["unscaled", "wide"])
def test_a_warm_start_resumes(name, kind):
    (model, target, _), (X, signal) = MODELS[name], table(kind)
    model, y = clone(model).set_params(warm_start=True), target(signal)
    first, n_iter = model.fit(X, y).coef_, model.n_iter_
    assert_allclose(model.fit(X, y).coef_, first, rtol=1e-4, atol=1e-7)
    assert model.n_iter_ <= max(1, n_iter - 1)
    with pytest.raises(ValueError, match="warm_start"):
        model.fit(X[:, :3], y)


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
def test_class_weights_multiply_the_rows_weights(model):
    X, signal = table("plain")
    y = signs(signal - 2)
    balanced = clone(model).set_params(class_weight="balanced").fit(X, y)
    weights = len(y) / 2 / np.where(y > 0, np.sum(y > 0), np.sum(y < 0))
    assert_allclose(balanced.coef_, clone(model).fit(X, y, weights).coef_, atol=1e-7)


def test_linear_svc_fits_each_class_against_the_rest():
    X, signal = table("plain")
    y = three_classes(signal)
    model = LinearSVC(class_weight={2: 3}).fit(X, y)
    for label, weight in enumerate([1, 1, 3]):
        alone = LinearSVC(class_weight={True: weight}).fit(X, y == label)
        assert_allclose(model.coef_[label], alone.coef_[0], atol=1e-7)


@pytest.mark.parametrize("n_targets", [1, 3])
@pytest.mark.parametrize("name", ["LinearRegression", "Ridge", "Lasso", "ElasticNet"])
def test_several_outputs_match_scikit_learn(name, n_targets):
    X, signal = table("plain")
    Y = np.column_stack([noisy(signal, seed) for seed in range(n_targets)])
    alpha = {"LinearRegression": None, "Ridge": 10.0 ** np.arange(n_targets)}.get(name, 0.1)
    settings = {"tol": 1e-12} if alpha is None else {"tol": 1e-12, "alpha": alpha}
    ours = getattr(linear_model, name)(**settings).fit(X, Y)
    theirs = getattr(sklearn.linear_model, name)(**settings).fit(X, Y)
    for attribute in ("coef_", "intercept_"):
        assert_allclose(
            getattr(ours, attribute), getattr(theirs, attribute), atol=1e-8, strict=True
        )
    assert ours.predict(X).shape == theirs.predict(X).shape


@pytest.mark.parametrize("name", ["lasso", "logistic L1", "SVC L1", "median L1"])
def test_l1_gives_exact_zeros(name):
    (model, target, _), (X, _) = MODELS[name], table("plain")
    strength = {"C": 0.05} if is_classifier(model) else {"alpha": 0.2}
    coef = clone(model).set_params(**strength).fit(X, target(3 * X[:, 0])).coef_.ravel()
    assert coef[0] > 0
    assert np.sum(coef == 0) >= 4


@pytest.mark.parametrize("l1_ratio", [1, 0.5])
def test_the_duality_gap_is_tiny_at_the_optimum(l1_ratio):
    X, signal = table("wide")
    assert 0 <= ElasticNet(0.05, l1_ratio=l1_ratio).fit(X, noisy(signal)).dual_gap_ < 1e-8


def test_logistic_without_a_penalty():
    X, signal = table("unscaled offset")
    y = signs(signal)
    for model in (LogisticRegression(None), LogisticRegression(C=np.inf)):
        assert tables.excess(model.fit(X, y), X, y, tables.logistic) < 1e-6
    with pytest.warns(ConvergenceWarning, match="perfectly separated"):
        assert model.fit(X, signal > 0).score(X, signal > 0) == 1


@pytest.mark.parametrize("name", ["Huber", "quantile"])
def test_how_far_out_an_outlier_lies_does_not_matter(name):
    (model, _, measure), (X, signal) = MODELS[name], table("plain")
    near, far = (clone(model).fit(X, np.r_[out, -out, noisy(signal)[2:]]) for out in (50, 1e14))
    assert_allclose(far.coef_, near.coef_, atol=1e-4)
    X[0] *= 1e6  # Now the large target is no outlier.
    y = noisy(X @ np.ones(8))
    assert measure(clone(model).fit(X, y), X, y) < 1e-6


def test_more_columns_in_use_than_a_gram_matrix_may_hold(monkeypatch):
    for module in ("lasso", "proximal_newton"):
        monkeypatch.setattr(f"plainfit.optimize.{module}.MAX_FACTORED", 150)
    X, signal = table("wide offset", 800)
    model = ElasticNet(0.1, l1_ratio=0.01).fit(X, y := noisy(signal))
    assert np.count_nonzero(model.coef_) > 400
    assert squared(0.001, 0.099, per_row=True)(model, X, y) < 1e-6
