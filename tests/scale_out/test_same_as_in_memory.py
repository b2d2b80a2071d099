"""A fit on partitions is the fit in memory."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline

import plainfit
from plainfit.cluster import KMeans
from plainfit.decomposition import PCA
from plainfit.linear_model import (
    ElasticNet,
    Lasso,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    Ridge,
)
from plainfit.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MixedNB, MultinomialNB
from plainfit.preprocessing import StandardScaler
from tests.scale_out.samples import frame_in_pieces, in_pieces, table

TIGHT = {"tol": 1e-14}
MAIN = {
    "least squares": (LinearRegression(), "number"),
    "ridge": (Ridge(30.0), "number"),
    "lasso": (Lasso(0.1), "number"),
    "elastic net": (ElasticNet(0.1), "number"),
    "logistic": (LogisticRegression(**TIGHT), "yes"),
    "softmax": (LogisticRegression(**TIGHT), "class"),
    "poisson": (PoissonRegressor(alpha=0.01, **TIGHT), "count"),
    "poisson, elastic net": (PoissonRegressor(alpha=0.1, l1_ratio=0.5, **TIGHT), "count"),
    "k-means": (KMeans(4, random_state=0), None),
    "pca": (PCA(3), None),
    "gaussian": (GaussianNB(), "class"),
    "scaler": (StandardScaler(), None),
}
OTHERS = {
    "no intercept": (LinearRegression(fit_intercept=False), "number"),
    "positive": (LinearRegression(positive=True), "numbers"),
    "two ridges": (Ridge([1.0, 300.0]), "numbers"),
    "two lassos": (Lasso(0.1, positive=True), "numbers"),
    "l1 logistic": (LogisticRegression(C=0.02, l1_ratio=1, **TIGHT), "yes"),
    "l1 softmax": (LogisticRegression(C=0.02, l1_ratio=0.5, **TIGHT), "class"),
    "balanced": (LogisticRegression(class_weight="balanced", **TIGHT), "yes"),
    "a class of no weight": (LogisticRegression(class_weight={"elm": 0}, C=0.1), "class"),
    "no penalty": (LogisticRegression(C=np.inf, fit_intercept=False, **TIGHT), "yes"),
    "random starts": (KMeans(3, init="random", n_init=2, random_state=1), None),
    "empty cluster": (KMeans(2, init=[[50] * 5, [1e5] * 5]), None),
    "cosine": (KMeans(3, metric="cosine", random_state=0), None),
    "share of variance": (PCA(0.99, whiten=True), None),
    "multinomial": (MultinomialNB(), "class"),
    "bernoulli": (BernoulliNB(binarize=50), "class"),
    "categorical": (CategoricalNB(), "class"),
}
METHODS = ("predict", "predict_proba", "decision_function", "transform")


def assert_same_fit(model, X, y, weights=None, rtol=1e-6):
    expected = clone(model).fit(X, y, sample_weight=weights)
    found = clone(model).fit(in_pieces(X), in_pieces(y), sample_weight=in_pieces(weights))
    names = {name for name in vars(expected) if name.endswith("_")}
    assert names == {name for name in vars(found) if name.endswith("_")}
    for name in names - {"n_iter_", "dual_gap_"}:
        assert_same(getattr(found, name), getattr(expected, name), rtol)
    for method in filter(lambda name: hasattr(model, name), METHODS):
        lazy = getattr(found, method)(in_pieces(X))
        assert isinstance(lazy, da.Array)
        assert_same(lazy, getattr(expected, method)(X), rtol)
    return found, expected


def assert_same(found, expected, rtol):
    if isinstance(expected, list):
        for each, wanted in zip(found, expected, strict=True):
            assert_same(each, wanted, rtol)
        return
    found, expected = np.asarray(found), np.asarray(expected)
    assert (found.shape, found.dtype.kind) == (expected.shape, expected.dtype.kind)
    if expected.dtype.kind == "f":
        assert_allclose(found, expected, rtol=rtol, atol=rtol * abs(expected).max())
    else:
        assert_array_equal(found, expected)


@pytest.mark.parametrize("name", MAIN)
def test_on_a_cluster_with_uneven_and_empty_partitions_that_lack_classes(name, client):
    (model, target), (X, targets, _) = MAIN[name], table()
    assert_same_fit(model, X, targets.get(target))


@pytest.mark.parametrize("name", MAIN | OTHERS)
def test_with_weights_and_options(name, in_process):
    (model, target), (X, targets, weights) = (MAIN | OTHERS)[name], table(600)
    X, y = abs(X), targets.get(target)
    if name == "a class of no weight":  # Its intercept has no finite optimum.
        lazy = clone(model).fit(in_pieces(X), in_pieces(y))
        assert_allclose(lazy.predict_proba(X), model.fit(X, y).predict_proba(X), atol=1e-4)
        return
    found, expected = assert_same_fit(model, X, y, weights)
    if hasattr(model, "score") and not isinstance(model, PCA):
        score = found.score(in_pieces(X), in_pieces(y), sample_weight=in_pieces(weights))
        assert score == pytest.approx(expected.score(X, y, sample_weight=weights), rel=1e-6)


@pytest.mark.parametrize(
    ("model", "target", "shape"),
    [
        pytest.param(LogisticRegression(**TIGHT), "yes", (70_000, 3), id="sampled start"),
        pytest.param(LogisticRegression(C=1e-3, **TIGHT), "class", (400, 180), id="many columns"),
        pytest.param(LogisticRegression(C=0.01, l1_ratio=1, **TIGHT), "yes", (400, 300), id="l1"),
        pytest.param(Lasso(1.0, **TIGHT), "number", (200, 300), id="wide lasso"),
        pytest.param(Ridge(), "number", (60, 90), id="wide ridge"),
    ],
)
def test_on_the_solvers_other_routes(model, target, shape, in_process):
    X, targets, _ = table(*shape)
    assert_same_fit(model, X, targets[target], rtol=1e-5)


def test_a_step_that_goes_too_far_is_shortened(in_process):
    generator = np.random.default_rng(0)
    X = generator.exponential(size=(500, 2)) ** 2
    assert_same_fit(PoissonRegressor(alpha=0, **TIGHT), X, generator.poisson(np.exp(X[:, 0] / 4)))


def test_dependent_and_ill_conditioned_columns(in_process):
    year = np.linspace(1950, 2020, 400)
    dummies = np.eye(3)[np.arange(400) // 134]
    y = np.sin(year / 20) + dummies @ [1, 2, 4]
    assert_same_fit(LinearRegression(), np.column_stack([year, dummies, np.ones(400)]), y)
    assert_same_fit(LinearRegression(), np.column_stack([year, year**2, year**3, year**4]), y)


def test_many_partitions_of_float32(in_process):
    X, _, _ = table()
    X = X.astype(np.float32)
    model = PCA(2).fit(da.from_array(X, chunks=(40, 2)))
    assert_allclose(model.components_, PCA(2).fit(X).components_, atol=1e-9)
    assert model.transform(da.from_array(X, chunks=(40, 2))).compute().dtype == np.float32


def test_a_pipeline_on_a_data_frame(client):
    X, targets, weights = table()
    frame = pd.DataFrame(X, columns=list("abcde")).assign(kind=targets["class"], weight=weights)
    lazy, names = frame_in_pieces(frame), list("abcde")
    model = make_pipeline(StandardScaler(), PCA(3), LogisticRegression(**TIGHT))
    expected = clone(model).fit(frame[names], frame.kind, logisticregression__sample_weight=weights)
    model.fit(lazy[names], lazy.kind, logisticregression__sample_weight=lazy.weight)
    assert model.feature_names_in_.tolist() == names
    found = model.predict_proba(lazy[names]).compute()
    assert_allclose(found, expected.predict_proba(frame[names]), atol=1e-7)
    assert model.score(lazy[names], lazy.kind) == expected.score(frame[names], frame.kind)


@pytest.mark.parametrize("cut", ["otherwise", "not at all", "as a list"])
def test_y_may_be_cut_otherwise_than_X(cut, in_process):
    X, targets, _ = table()
    y = targets["number"]
    given = {"otherwise": da.from_array(y, 170), "not at all": y, "as a list": y.tolist()}[cut]
    model = Ridge().fit(frame_in_pieces(pd.DataFrame(X)), given, sample_weight=2.0)
    assert_allclose(model.coef_, Ridge(0.5).fit(X, y).coef_)


@pytest.mark.parametrize(
    "model", [GaussianNB(), MixedNB(), StandardScaler()], ids=["bayes", "mixed", "scaler"]
)
def test_partial_fit_adds_to_what_was_learnt(model, in_process):
    X, targets, _ = table()
    y, method = targets["class"], "transform" if hasattr(model, "transform") else "predict_proba"
    model = clone(model).fit(X[::2], y[::2]).partial_fit(in_pieces(X[1::2]), in_pieces(y[1::2]))
    expected = getattr(clone(model).fit(X, y), method)(X)
    assert_allclose(getattr(model, method)(X), expected, atol=1e-9)


def test_separated_classes_are_reported(in_process):
    x = np.arange(100.0)
    with pytest.warns(ConvergenceWarning, match="perfectly separated"):
        LogisticRegression(C=np.inf).fit(in_pieces(x[:, None]), in_pieces(x > 60))


def test_k_means_saves_without_its_labels(in_process, tmp_path):
    X, _, _ = table()
    model = KMeans(3, random_state=0).fit(in_pieces(X))
    plainfit.save(model, tmp_path / "m.plainfit")
    loaded = plainfit.load(tmp_path / "m.plainfit")
    assert loaded.labels_ is None
    assert_array_equal(loaded.predict(X), model.labels_.compute())
