import numpy as np
import pytest
import scipy.sparse
import scipy.special
import sklearn.linear_model
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import log_loss
from sklearn.preprocessing import OneHotEncoder, normalize

import plainfit
from plainfit.linear_model import (
    ElasticNet,
    LinearRegression,
    LogisticRegression,
    Ridge,
    SGDClassifier,
    SGDRegressor,
)
from plainfit.optimize import DivergenceError
from tests.linear.tables import dense, noisy, signs, table

PLAIN = {"standardize": False, "shuffle": False, "tol": None, "max_iter": 7}


@pytest.mark.parametrize("batch_size", [None, 1, 32])
@pytest.mark.parametrize(("schedule", "decay"), [("constant", 0), ("inverse_time", 0.1)])
@pytest.mark.parametrize("is_logistic", [False, True])
def test_the_steps_are_those_of_the_textbook(is_logistic, schedule, decay, batch_size):
    X, signal = table("plain")
    y = (signs(signal) > 0) * 1.0 if is_logistic else noisy(signal)
    link, size = scipy.special.expit if is_logistic else np.asarray, batch_size or len(y)
    w, b, t = np.zeros(8), scipy.special.logit(y.mean()) if is_logistic else y.mean(), 0
    for _ in range(7):
        for rows in np.split(np.arange(len(y)), range(size, len(y), size)):
            errors, rate = link(X[rows] @ w + b) - y[rows], 0.05 / (1 + decay * t)
            w = w - rate * (X[rows].T @ errors / len(rows) + 0.1 * w)
            b, t = b - rate * errors.mean(), t + 1

    model = SGDClassifier("log_loss") if is_logistic else SGDRegressor()
    model.set_params(learning_rate=schedule, eta0=0.05, decay=decay, alpha=0.1, **PLAIN)
    for stored in (X, scipy.sparse.csr_array(X)):
        model.set_params(batch_size=batch_size).fit(stored, y)
        assert_allclose([*model.coef_.ravel(), *model.intercept_], [*w, b], rtol=1e-10)
        assert model.t_ == t + 1


def test_the_loss_curve_is_half_the_mean_squared_error():
    X, signal = table("plain")
    model = SGDRegressor(penalty=None, batch_size=None, learning_rate="constant", eta0=0.3, **PLAIN)
    curve = model.fit(X, signal).loss_curve_
    errors = model.set_params(max_iter=6).fit(X, signal).predict(X) - signal
    assert_allclose([curve[0], curve[6]], [signal.var() / 2, np.mean(errors**2) / 2])


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("SGDRegressor", {"loss": "huber", "penalty": "elasticnet", "alpha": 0.01}),
        ("SGDRegressor", {"loss": "squared_epsilon_insensitive", "average": 100, "power_t": 0.4}),
        ("SGDRegressor", {"loss": "epsilon_insensitive", "learning_rate": "pa2", "penalty": None}),
        ("SGDClassifier", {"alpha": 0.01}),
        ("SGDClassifier", {"learning_rate": "pa1", "eta0": 0.1, "penalty": None}),
        ("SGDClassifier", {"loss": "perceptron", "learning_rate": "constant"}),
        ("SGDClassifier", {"loss": "modified_huber", "penalty": "l1", "alpha": 0.05}),
        ("SGDClassifier", {"loss": "squared_hinge", "learning_rate": "invscaling"}),
    ],
)
def test_without_standardising_the_steps_are_scikit_learns(name, settings):
    X, signal = table("plain")
    y = noisy(signal) if name == "SGDRegressor" else np.digitize(noisy(signal), [-1, 1])
    start = {"intercept_init": np.zeros(1 if name == "SGDRegressor" else 3)}
    ours = getattr(plainfit.linear_model, name)(**PLAIN, **settings).fit(X, y, **start)
    theirs = getattr(sklearn.linear_model, name)(shuffle=False, tol=None, max_iter=7, **settings)
    assert_allclose(ours.coef_, theirs.fit(X, y).coef_, rtol=1e-6, atol=1e-6, strict=True)
    assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-6, atol=1e-6, strict=True)
    if hasattr(theirs, "predict_proba"):
        assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("settings", [{"average": True}, {"penalty": "elasticnet", "alpha": 0.01}])
def test_sparse_rows_catch_up_on_the_steps_that_they_missed(settings):
    X, signal = table("sparse")
    model = SGDRegressor(**PLAIN, **settings)
    assert_allclose(model.fit(X, signal).coef_, clone(model).fit(dense(X), signal).coef_, atol=2e-3)


def test_the_commonest_words_do_not_drown_the_others():
    rng, n_words = np.random.default_rng(0), 5000
    documents = (n_words ** rng.random((1000, 400))).astype(int) - 1  # By Zipf's law.
    counts = [np.bincount(each, minlength=n_words) for each in documents]
    X = TfidfTransformer().fit_transform(counts)
    y = X @ rng.normal(size=n_words)
    model = SGDRegressor(random_state=0).fit(X, y)
    assert model.score(X, y) > 0.9 * Ridge(alpha=model.alpha * len(y)).fit(X, y).score(X, y)


@pytest.mark.parametrize(("n_levels", "mean"), [(20, 2), (20, 10), (200, 10)])
def test_a_number_beside_dummies_is_no_common_word_even_in_rows_of_unit_length(n_levels, mean):
    rng = np.random.default_rng(0)
    dummies = OneHotEncoder().fit_transform(rng.integers(0, n_levels, (4000, 6)))
    y = rng.normal(size=4000)
    X = normalize(scipy.sparse.hstack([dummies, mean * (1 + y[:, None] / 5)]).tocsr())
    assert SGDRegressor(random_state=0).partial_fit(X, y).score(X, y) > 0.6


@pytest.mark.parametrize("kind", ["unscaled offset", "sparse unscaled"])
def test_the_penalty_stays_in_the_users_units(kind):
    X, signal = table(kind, 400)
    y, settings = noisy(signal), {"alpha": 0.1, "l1_ratio": 0.5}
    model = SGDRegressor(penalty="elasticnet", batch_size=None, update_tol=1e-10, **settings)
    model.set_params(learning_rate="constant", eta0=0.5, max_iter=10_000).fit(X, y)
    exact = ElasticNet(**settings).fit(X, y)
    assert_allclose(model.coef_, exact.coef_, rtol=1e-6)
    assert_array_equal(model.coef_ == 0, exact.coef_ == 0)
    assert 0 < np.sum(exact.coef_ == 0) < 8


@pytest.mark.parametrize("batch_size", [1, 16])
def test_stochastic_l1_gives_exact_zeros(batch_size):
    X, _ = table("plain", 1000)
    model = SGDRegressor(penalty="l1", alpha=0.3, batch_size=batch_size, random_state=0)
    assert_array_equal(model.fit(X, noisy(3 * X[:, 0])).coef_ != 0, [True] + [False] * 7)


@pytest.mark.parametrize("batch_size", [1, 32, None])
@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "huber"])
@pytest.mark.parametrize("unit", [1e-4, 1e5])
def test_default_regression_converges_on_raw_tables(unit, loss, batch_size):
    X, signal = table("unscaled offset", 500)
    X[:, 0], y = np.arange(len(X)) == 7, unit * (noisy(signal) + 50)
    model = SGDRegressor(loss, penalty=None, batch_size=batch_size, random_state=0).fit(X, y)
    assert model.score(X, y) > LinearRegression().fit(X, y).score(X, y) - 0.04


def powers_of_the_year():
    rng = np.random.default_rng(0)
    year = rng.uniform(1950, 2020, 1000)
    age = (year - 1985) / 20
    return year[:, None] ** [1, 2, 3], age**3 - 2 * age**2 + rng.normal(0, 0.1, len(year))


@pytest.mark.parametrize("options", [{}, {"alpha": 0}, {"batch_size": None}, {"average": True}])
@pytest.mark.parametrize("kind", ["plain", "other units", "copied and constant"])
def test_default_descent_reaches_the_optimum_on_nearly_dependent_columns(kind, options):
    X, y = powers_of_the_year()
    X = X * [1e8, 1, 1e-12] if kind == "other units" else X
    X = np.column_stack([X, X[:, 2], np.ones(len(X))]) if kind == "copied and constant" else X
    model = SGDRegressor(random_state=0, **options).fit(X, y)

    def objective(fitted):
        return np.mean((fitted.predict(X) - y) ** 2) + model.alpha * np.sum(fitted.coef_**2)

    assert objective(model) < objective(Ridge(model.alpha * len(y)).fit(X, y)) + 0.01 * y.var()


@pytest.mark.parametrize("options", [{}, {"average": True}, {"warm_start": True}])
def test_a_descent_on_principal_axes_can_be_continued(options):
    X, y = powers_of_the_year()
    model = SGDRegressor(penalty=None, random_state=0, **options).fit(X, y)
    assert model.partial_fit(X, y).score(X, y) > 0.98
    assert model.fit(X, y, X_val=X[::2], y_val=y[::2]).score(X, y) > 0.98


def test_default_regression_survives_many_correlated_columns():
    X, signal = table("correlated", 300, 400)
    for batch_size in (1, 32, None):
        assert (
            SGDRegressor(batch_size=batch_size, random_state=0).fit(X, signal).score(X, signal)
            > 0.9
        )


@pytest.mark.parametrize("batch_size", [1, 32, None])
@pytest.mark.parametrize(("loss", "n_classes"), [("log_loss", 2), ("multinomial", 3), ("hinge", 2)])
def test_default_classification_converges_on_raw_tables(loss, n_classes, batch_size):
    X, signal = table("offset", 1000)
    X, y = X * np.logspace(0, 6, 8), np.digitize(noisy(signal), [-1, 1][: n_classes - 1])
    model = SGDClassifier(loss, batch_size=batch_size, random_state=0).fit(X, y)
    exact = LogisticRegression(C=10).fit(X, y)
    assert model.score(X, y) > exact.score(X, y) - 0.03
    if loss != "hinge":
        assert log_loss(y, model.predict_proba(X)) < 1.05 * log_loss(y, exact.predict_proba(X))


@pytest.mark.parametrize(
    "settings",
    [
        {"eta0": 10},
        {"eta0": 0.01, "standardize": False},
        {"eta0": 1, "learning_rate": "constant", "batch_size": 4},
        {"eta0": 1.9, "learning_rate": "constant", "batch_size": None},
        {"eta0": 5, "learning_rate": "constant", "batch_size": None, "early_stopping": True},
    ],
)
def test_a_rate_that_diverges_says_so(settings):
    X, signal = table("unscaled")
    model = SGDRegressor(random_state=0, **settings)
    with pytest.raises(DivergenceError, match=r"diverged.*Lower eta0"):
        model.fit(X, signal)
    assert not hasattr(model, "coef_")


def test_it_stops_on_the_first_small_update():
    X, signal = table("plain")
    model = SGDRegressor(batch_size=None, learning_rate="constant", eta0=0.2, standardize=False)
    n_iter = model.set_params(update_tol=1e-6).fit(X, signal).n_iter_
    model.set_params(update_tol=None, tol=None)
    last, before, earlier = (
        model.set_params(max_iter=n_iter - k).fit(X, signal).coef_ for k in range(3)
    )
    assert abs(last - before).max() < 1e-6 <= abs(before - earlier).max()
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model.set_params(update_tol=1e-6).fit(X, signal)


def test_the_users_validation_rows_choose_the_epoch():
    X, signal = table("plain", 60, 25)
    y, model = 3 * noisy(signal / 3), SGDRegressor(tol=0, n_iter_no_change=4, random_state=0)
    curve = model.fit(X[:30], y[:30], X_val=X[30:], y_val=y[30:]).validation_curve_
    assert len(curve) == len(model.loss_curve_) == model.n_iter_ == np.argmin(curve) + 5
    assert_allclose(np.mean((model.predict(X[30:]) - y[30:]) ** 2) / 2, min(curve))


def test_adaptive_slows_down_and_so_gets_closer():
    X, signal = table("plain")
    y, model = noisy(signal), SGDRegressor(penalty=None, eta0=0.05, random_state=0)
    exact = LinearRegression().fit(X, y).coef_
    assert abs(model.set_params(learning_rate="adaptive").fit(X, y).coef_ - exact).max() < 0.025
    assert abs(model.set_params(learning_rate="constant").fit(X, y).coef_ - exact).max() > 0.05


@pytest.mark.parametrize("average", [False, True])
def test_partial_fit_resumes_exactly_even_from_a_file(average, tmp_path):
    X, signal = table("unscaled offset")
    y = np.digitize(noisy(signal), [-1, 1])
    model = SGDClassifier("multinomial", shuffle=False, tol=None, max_iter=3, average=average)
    stream = clone(model).partial_fit(X, y, classes=[0, 1, 2])
    plainfit.save(stream, tmp_path / "stream.plainfit")
    stream = plainfit.load(tmp_path / "stream.plainfit")
    for rows in (slice(50), slice(50, 51), slice(51, None), slice(None)):
        stream.partial_fit(X[rows], y[rows])
    assert_allclose(stream.coef_, model.fit(X, y).coef_, rtol=1e-6)
    with pytest.raises(ValueError, match="7, which is not among the classes"):
        stream.partial_fit(X[:1], [7])


def test_a_stream_may_start_with_one_row():
    X, signal = table("plain", 600)
    regressor, classifier = SGDRegressor(random_state=0), SGDClassifier("log_loss", random_state=0)
    for rows in [slice(1), *[slice(None)] * 5]:
        regressor.partial_fit(X[rows], signal[rows])
        classifier.partial_fit(X[rows], signal[rows] > 0, classes=[False, True])
    assert min(regressor.score(X, signal), classifier.score(X, signal > 0)) > 0.9


def test_a_batch_that_fails_leaves_the_stream_as_it_was():
    X, signal = table("plain")
    model = SGDRegressor(learning_rate="constant", eta0=0.05, shuffle=False).partial_fit(X, signal)
    expected = clone(model).partial_fit(X, signal).partial_fit(X, signal).coef_
    with pytest.raises(DivergenceError):
        model.partial_fit(1e3 * X, signal)
    assert_array_equal(model.partial_fit(X, signal).coef_, expected)


@pytest.mark.parametrize("model", [SGDRegressor(), SGDClassifier("log_loss")])
def test_weights_equal_repeated_rows_on_average(model):
    X, signal = table("plain", 120, 3)
    y, weights = signs(signal), np.where(X[:, 0] * signs(signal) > 0, 4, np.arange(120) % 2)
    model.set_params(alpha=0.05, tol=None, max_iter=100)

    def mean_coef(*data, **options):
        fits = [
            clone(model).set_params(random_state=seed).fit(*data, **options) for seed in range(10)
        ]
        return np.mean([each.coef_ for each in fits], axis=0)

    repeated = mean_coef(X.repeat(weights, axis=0), y.repeat(weights))
    assert abs(mean_coef(X, y, sample_weight=weights) - repeated).max() < 0.02
    assert abs(mean_coef(X, y) - repeated).max() > 0.1


def test_batch_descent_goes_on_while_single_steps_gain_little():
    X, signal = table("plain")
    y = noisy(signal)
    model = SGDRegressor(batch_size=None, learning_rate="constant").fit(X, y)
    assert model.score(X, y) > LinearRegression().fit(X, y).score(X, y) - 0.01


def test_the_default_rate_suits_rows_of_length_one():
    rng = np.random.default_rng(0)
    words = scipy.sparse.csr_array((rng.uniform(size=(600, 500)) < 0.02) / np.sqrt(10))
    y = words @ rng.normal(size=500)
    model = SGDRegressor(random_state=0).fit(words, y)
    assert model.score(words, y) > 0.9
    assert model.n_iter_ < 150
