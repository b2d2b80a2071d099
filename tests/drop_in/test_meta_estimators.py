"""Our estimators inside scikit-learn's tools, against scikit-learn's own in the same place."""

import importlib

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, StackingRegressor
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline

from plainfit.cluster import KMeans
from plainfit.decomposition import PCA
from plainfit.ensemble import RandomForestClassifier, RandomForestRegressor
from plainfit.linear_model import (
    Lasso,
    LassoCV,
    LogisticRegression,
    LogisticRegressionCV,
    Ridge,
    RidgeCV,
)
from plainfit.naive_bayes import GaussianNB
from plainfit.neighbors import KNeighborsClassifier, KNeighborsRegressor
from plainfit.preprocessing import StandardScaler
from plainfit.svm import SVC, LinearSVC
from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"))
AMOUNTS = (3 * FRAME["a"] - 2 * FRAME["c"]).to_numpy() + rng.normal(size=300)
LABELS = np.where(AMOUNTS > 0, "yes", "no")
WEIGHTS, GROUPS = rng.uniform(0.1, 3, 300), rng.integers(9, size=300)

# Each with how far from scikit-learn's it may be: forests draw other rows and columns.
CLASSIFIERS = [
    (LogisticRegression(), 0.01),
    (LinearSVC(), 0.01),
    (SVC(), 0.01),
    (GaussianNB(), 1e-6),
    (KNeighborsClassifier(15), 0.05),
    (DecisionTreeClassifier(max_depth=2), 0.01),
    (RandomForestClassifier(30, max_depth=4, random_state=0), 0.1),
]
REGRESSORS = [
    (Ridge(), 1e-6),
    (Lasso(0.1), 1e-3),
    (KNeighborsRegressor(), 1e-6),
    (DecisionTreeRegressor(max_depth=2), 1e-6),
    (RandomForestRegressor(30, max_depth=4, random_state=0), 0.1),
]


def each_of(cases):
    return pytest.mark.parametrize(
        ("model", "slack"), cases, ids=[type(model).__name__ for model, _ in cases]
    )


def namesake(model):
    """scikit-learn's estimator of that name, with the parameters that were set on ours."""
    package = importlib.import_module("sklearn." + type(model).__module__.split(".")[1])
    defaults = type(model)().get_params()
    given = {name: value for name, value in model.get_params().items() if value != defaults[name]}
    return getattr(package, type(model).__name__)(**given)


def assert_agrees(use, model, slack):
    """`use(model, y)` gives numbers, which must on average be near those for the namesake."""
    y = LABELS if is_classifier(model) else AMOUNTS
    ours, theirs = use(clone(model), y), use(namesake(model), y)
    assert abs(ours - theirs).mean() <= slack * abs(theirs).max()


@each_of(CLASSIFIERS + REGRESSORS)
def test_permutation_importance(model, slack):
    def importances(model, y):
        found = permutation_importance(model.fit(FRAME, y), FRAME, y, n_repeats=2, random_state=0)
        return found.importances_mean

    assert_agrees(importances, model, slack)


@each_of(CLASSIFIERS + REGRESSORS)
def test_partial_dependence(model, slack):
    def curve(model, y):
        options = {"method": "brute"} if type(model).__module__.startswith("sklearn") else {}
        found = partial_dependence(model.fit(FRAME, y), FRAME, ["a"], grid_resolution=5, **options)
        return found["average"]

    assert_agrees(curve, model, slack)


@each_of(CLASSIFIERS)
@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_calibration(model, slack, method):
    def probabilities(model, y):
        return CalibratedClassifierCV(model, method=method, cv=2).fit(FRAME, y).predict_proba(FRAME)

    assert_agrees(probabilities, model, slack)


@each_of(CLASSIFIERS)
def test_bagging(model, slack):
    def probabilities(model, y):
        bag = BaggingClassifier(model, 3, max_features=3, random_state=0)
        return bag.fit(FRAME, y).predict_proba(FRAME)

    # SVC's gamma="scale" counts the weights that stand for a bootstrap; scikit-learn's does not.
    assert_agrees(probabilities, model, 0.03 if isinstance(model, SVC) else slack)


def test_boosting_and_stacking():
    def boosted(model, y):
        return AdaBoostClassifier(model, n_estimators=5).fit(FRAME, y).predict_proba(FRAME)

    def stacked(model, y):
        return StackingRegressor([("only", model)], model, cv=2).fit(FRAME, y).predict(FRAME)

    assert_agrees(boosted, DecisionTreeClassifier(max_depth=1), 1e-6)
    assert_agrees(stacked, Ridge(), 1e-9)


@pytest.mark.parametrize("selector", [SelectFromModel, RFE])
@pytest.mark.parametrize(
    "model",
    [
        Lasso(0.5),
        LogisticRegression(C=0.03, l1_ratio=1),
        LinearSVC(),
        SVC(kernel="linear"),
        DecisionTreeRegressor(),
        RandomForestClassifier(10),
    ],
    ids=lambda model: type(model).__name__,
)
def test_selectors_find_the_columns_that_matter(model, selector):
    found = selector(model).fit(FRAME, LABELS if is_classifier(model) else AMOUNTS)
    assert_array_equal(found.get_feature_names_out(), ["a", "c"])


@pytest.mark.parametrize(("output", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
@pytest.mark.parametrize(
    "model", [StandardScaler(), PCA(2), KMeans(2, random_state=0)], ids=lambda m: type(m).__name__
)
def test_set_output(model, output, kind):
    expected = namesake(model).set_output(transform=output).fit_transform(FRAME)
    ours = clone(model).set_output(transform=output)
    for found in (ours.fit_transform(FRAME), ours.transform(FRAME)):
        assert isinstance(found, kind)
        assert list(found.columns) == list(expected.columns)
        assert_allclose(found.to_numpy(), expected.to_numpy(), atol=1e-9)


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize(
    ("model", "grid"),
    [(Ridge(), {"ridge__alpha": [1, 99]}), (GaussianNB(), {"gaussiannb__var_smoothing": [0, 1]})],
    ids=["Ridge", "GaussianNB"],
)
def test_weights_and_groups_are_routed_through_a_search_and_a_pipeline(model, grid):
    def scores(model, y):
        scaler = (
            StandardScaler() if "plainfit" in type(model).__module__ else namesake(StandardScaler())
        )
        model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        steps = make_pipeline(scaler.set_fit_request(sample_weight=True), model)
        search = GridSearchCV(steps, grid, cv=GroupKFold(3))
        return search.fit(FRAME, y, sample_weight=WEIGHTS, groups=GROUPS).cv_results_[
            "mean_test_score"
        ]

    assert_agrees(scores, model, 1e-9)


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize("cls", [LassoCV, RidgeCV, LogisticRegressionCV])
def test_groups_reach_an_inner_splitter_without_being_requested(cls):
    model = cls(cv=GroupKFold(2))
    y = LABELS if is_classifier(model) else AMOUNTS
    options = {"params": {"groups": GROUPS}, "return_estimator": True, "return_indices": True}
    found = cross_validate(model, FRAME, y, cv=GroupKFold(2), **options)
    rows = found["indices"]["train"][0]
    direct = clone(model).fit(FRAME.iloc[rows], y[rows], groups=GROUPS[rows])
    assert_array_equal(found["estimator"][0].coef_, direct.coef_)
