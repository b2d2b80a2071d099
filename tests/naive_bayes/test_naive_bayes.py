"""The four models that scikit-learn has too, and what all five share."""

import numpy as np
import pytest
import scipy.sparse
import sklearn.naive_bayes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.utils.estimator_checks import check_estimator

import plainfit
from plainfit import naive_bayes
from plainfit.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB

NAMES = ["GaussianNB", "MultinomialNB", "BernoulliNB", "CategoricalNB", "MixedNB"]


def counts(n_rows=200):
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=n_rows)
    return rng.poisson(rng.uniform(0.3, 3, (3, 6))[codes]), np.array(["a", "b", "c"])[codes]


def assert_same_fit(model, other, X):
    for name in (name for name in vars(other) if name.endswith("_")):
        found, expected = getattr(model, name), getattr(other, name)
        if name in ("classes_", "distributions_", "categories_"):
            assert_array_equal(found, expected)
        elif isinstance(expected, list):
            assert_allclose(np.hstack(found), np.hstack(expected))
        else:  # scikit-learn's epsilon_ leaves the weights out.
            assert_allclose(found, expected, rtol=0.1 if name == "epsilon_" else 1e-7)
    assert_array_equal(model.predict(X), other.predict(X))
    for method in ("predict_proba", "predict_log_proba", "predict_joint_log_proba"):
        assert_allclose(getattr(model, method)(X), getattr(other, method)(X), atol=1e-7)


@pytest.mark.parametrize("name", NAMES)
def test_scikit_learns_checks_pass(name):
    check_estimator(getattr(naive_bayes, name)(), on_skip=None)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("GaussianNB", {}),
        ("GaussianNB", {"priors": [0.2, 0.3, 0.5]}),
        ("MultinomialNB", {"alpha": np.arange(1, 7) / 2, "fit_prior": False}),
        ("BernoulliNB", {"binarize": 1.0, "class_prior": [0.2, 0.3, 0.5]}),
        ("CategoricalNB", {"alpha": 0.5, "min_categories": 9}),
    ],
)
@pytest.mark.parametrize("n_rows", [200, 50_000])
def test_agrees_with_scikit_learn(name, options, n_rows):
    (X, y), weights = counts(n_rows), np.random.default_rng(1).random(n_rows)
    oracle = getattr(sklearn.naive_bayes, name)(**options).fit(X, y, weights)
    forms = [X, np.asfortranarray(X, np.float64)]
    forms += [scipy.sparse.csc_array(X)] if name in ("MultinomialNB", "BernoulliNB") else []
    for form in forms:
        assert_same_fit(getattr(naive_bayes, name)(**options).fit(form, y, weights), oracle, form)


@pytest.mark.parametrize("name", NAMES)
def test_batches_teach_what_all_rows_do_and_a_bad_one_nothing(name):
    X, y = counts()
    X, y = X[y.argsort()], np.sort(y)
    options = {"distributions": dict(enumerate(["poisson", "normal", "categorical"] * 2))}
    whole, batched = (
        getattr(naive_bayes, name)(**(options if name == "MixedNB" else {})) for _ in "ab"
    )
    for rows in np.array_split(np.arange(len(X)), 7):
        batched.partial_fit(X[rows], y[rows], classes=["c", "b", "a"])
        assert_allclose(batched.predict_proba(X).sum(axis=1), 1)
        with pytest.raises(ValueError, match="infinity"):
            batched.partial_fit(np.full((2, 6), np.inf), y[:2])
        with pytest.raises(ValueError, match="not among the classes"):
            batched.partial_fit(X[:1], ["d"])
    assert_allclose(batched.predict_log_proba(X), whole.fit(X, y).predict_log_proba(X), atol=1e-10)


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_model_is_whole_and_can_go_on_learning(name, tmp_path):
    X, y = counts()
    model = getattr(naive_bayes, name)().fit(X[:100], y[:100])
    plainfit.save(model, tmp_path / "m.plainfit")
    loaded = plainfit.load(tmp_path / "m.plainfit")
    assert_same_fit(loaded, model, X)
    assert_same_fit(loaded.partial_fit(X, y), model.partial_fit(X, y), X)


@pytest.mark.parametrize("name", NAMES)
def test_a_state_that_does_not_fit_its_columns_is_refused(name):
    model = getattr(naive_bayes, name)().fit(*counts())
    state, model.n_features_in_ = model._export_state(), 7
    with pytest.raises(ValueError, match=r"shape|column"):
        model._import_state(state)


def test_units_origin_and_constant_columns_do_not_matter():
    y, Z = np.arange(200) % 2, np.random.default_rng(1).normal(size=(200, 2))
    Z[:, 0] += 3 * y
    expected = GaussianNB().fit(Z, y).predict_proba(Z)
    for X in (Z * [1e-3, 1e6], Z * [1e-2, 1e2], Z + 1e9):
        assert_allclose(GaussianNB().fit(X, y).predict_proba(X), expected, atol=1e-5)
    model = GaussianNB().fit(np.column_stack([Z, np.full(200, 0.1)]), y)
    assert_allclose(model.predict_proba(np.column_stack([Z, np.full(200, 1e6)])), expected)


@pytest.mark.parametrize("smoothing", [1e-9, 1e-2])
def test_columns_of_one_unit_are_smoothed_as_in_scikit_learn(smoothing):
    X, y = load_digits(return_X_y=True)
    ours, theirs = (
        model(var_smoothing=smoothing).fit(X, y)
        for model in (GaussianNB, sklearn.naive_bayes.GaussianNB)
    )
    assert_allclose(ours.var_, theirs.var_)
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_float32_is_summed_in_float64():
    X = (np.random.default_rng(0).normal(size=(20_000, 2)) + 1e4).astype(np.float32)
    X[-1] = 0  # A class's rough centre may be an outlier.
    model = GaussianNB(var_smoothing=0).fit(X, np.zeros(len(X)))
    assert_allclose(model.var_[0], X.astype(np.float64).var(axis=0), rtol=1e-12)


@pytest.mark.parametrize(
    "model",
    [
        GaussianNB(var_smoothing=0),
        MultinomialNB(alpha=0),
        BernoulliNB(alpha=0),
        CategoricalNB(alpha=0),
    ],
)
def test_no_smoothing_gives_certainty_and_no_nan(model):
    model.fit([[1, 0], [1, 0], [0, 1]], [0, 0, 1])
    assert_allclose(model.predict_proba([[1, 0], [0, 1]]), np.eye(2), atol=1e-100)
    assert np.isfinite(model.predict_proba([[1, 1]])).all()


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (GaussianNB(priors=[0.5, 0.4]), [[0], [1]], "sum of the priors"),
        (MultinomialNB(class_prior=[0.5, 0.4]), [[0], [1]], "sum of the priors"),
        (GaussianNB(priors=[1.0]), [[0], [1]], "Number of priors"),
        (GaussianNB(priors=[2, -1]), [[0], [1]], "non-negative"),
        (MultinomialNB(alpha=-1), [[0], [1]], "alpha"),
        (MultinomialNB(), [[0], [-1]], "Negative"),
        (MultinomialNB(), [[0], [np.inf]], "infinity, first at row 1"),
        (MultinomialNB(), np.float32([[0], [np.nan]]), "NaN, first at row 1"),
        (BernoulliNB(binarize=None), [[0], [2]], "from 0 to 1"),
        (CategoricalNB(), [[0], [-1]], "Negative"),
        (CategoricalNB(), [[0], [1e15]], "Number categories from 0"),
    ],
)
def test_bad_input_is_refused_and_leaves_the_model_unfitted(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, [0, 1])
    assert not hasattr(model, "classes_")
