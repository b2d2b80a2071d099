"""Monotonic constraints hold everywhere, and cost no more accuracy than scikit-learn's."""

import numpy as np
import pytest
import sklearn.tree
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier

from plainfit.ensemble import RandomForestClassifier, RandomForestRegressor
from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor

rng = np.random.default_rng(0)
X = rng.integers(1000, size=(600, 3)) / 128
Y = 100 + X[:, 0] - X[:, 1] + 2 * np.sin(3 * X).sum(axis=1) + rng.normal(size=600)
SIGNS = [1, -1, 0]


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeRegressor(max_leaf_nodes=80),
        DecisionTreeRegressor(criterion="absolute_error"),
        DecisionTreeClassifier(splitter="random"),
        RandomForestRegressor(5),
        RandomForestClassifier(5),
    ],
    ids=str,
)
def test_predictions_follow_the_signs(model):
    y = Y > 100 if is_classifier(model) else Y
    model = clone(model).set_params(monotonic_cst=SIGNS, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.6

    def predict(rows):
        return model.predict_proba(rows)[:, 1] if is_classifier(model) else model.predict(rows)

    for step in ([0.3, 0, 0], [0, -0.3, 0], [2, -1, 0]):
        assert (predict(X + step) >= predict(X)).all()


def test_tree_is_scikit_learns():
    settings = {"monotonic_cst": SIGNS, "min_samples_leaf": 10}
    expected = sklearn.tree.DecisionTreeRegressor(**settings).fit(X, Y).predict(X)
    assert_allclose(DecisionTreeRegressor(**settings).fit(X, Y).predict(X), expected)


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({}, Y.astype(int) % 3, "multiclass"),
        ({}, X[:, :2] > 4, "multiple outputs"),
        ({"monotonic_cst": [1]}, Y > 100, "has 3 features"),
        ({"categorical_features": [1]}, Y > 100, "no order"),
    ],
    ids=["classes", "outputs", "length", "category"],
)
def test_constraint_without_a_meaning_is_refused(settings, y, message):
    with pytest.raises(ValueError, match=message):
        DecisionTreeClassifier(monotonic_cst=SIGNS).set_params(**settings).fit(X, y)
