"""Packed trees answer as their spelled-out arrays say, however the rows arrive."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from plainfit.ensemble import RandomForestClassifier, RandomForestRegressor
from plainfit.tree import DecisionTreeRegressor

rng = np.random.default_rng(0)
X = np.column_stack([rng.normal(size=5000), rng.integers(5, size=5000), np.arange(5000) % 300])
Y = X[:, 0] + X[:, 1] % 2 + np.sin(X[:, 2]) + rng.normal(size=5000)
LABELS = np.digitize(Y, [-1, 0, 1])
X[rng.random(X.shape) < 0.1] = np.nan


def walk(tree, row):
    node = 0
    while tree.children_left[node] >= 0:
        value, categories = row[tree.feature[node]], tree.left_categories(node)
        if np.isnan(value):
            is_left = tree.missing_go_to_left[node]
        else:
            is_left = value <= tree.threshold[node] if categories is None else value in categories
        node = tree.children_left[node] if is_left else tree.children_right[node]
    return node


@pytest.mark.parametrize("limit", [{}, {"max_leaf_nodes": 50}, {"ccp_alpha": 1e-3}], ids=str)
def test_rows_reach_the_leaves_that_the_arrays_lead_to(limit):
    forest = RandomForestClassifier(3, categorical_features=[1, 2], random_state=0, **limit)
    leaves, shares = forest.fit(X, LABELS).apply(X), forest.predict_proba(X)
    trees = [each.tree_ for each in forest]
    assert leaves[::20].tolist() == [[walk(tree, row) for tree in trees] for row in X[::20]]
    assert_allclose(shares, np.mean([t.value[leaves[:, i], 0] for i, t in enumerate(trees)], 0))
    assert_array_equal(trees[1].apply(X), leaves[:, 1])
    assert_array_equal(trees[1].predict(X), trees[1].value[leaves[:, 1], 0])
    for n_rows in (1, 7, 2000):  # Fewer rows go down more trees at once.
        assert_array_equal(forest.predict_proba(X[:n_rows]), shares[:n_rows])


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_a_forests_splits_describe_the_rows_that_pass_them(criterion):
    """They are not kept, but worked out from the leaves."""
    is_regression = criterion == "squared_error"
    cls, y = (RandomForestRegressor, Y) if is_regression else (RandomForestClassifier, LABELS)
    y = np.column_stack([y, y > 0])[:300]
    forest = cls(1, criterion=criterion, min_samples_leaf=3, random_state=0).fit(X[:300], y)
    tree, drawn = forest[0].tree_, forest.estimators_samples_[0]
    for node, passes in enumerate(tree.decision_path(X[drawn]).toarray().T):
        rows = drawn[passes > 0]
        if is_regression:
            value, impurity = y[rows].mean(axis=0)[:, None], y[rows].var(axis=0).mean()
        else:
            value = np.array([np.bincount(each, minlength=4) for each in y[rows].T]) / len(rows)
            surprise = 1 - value if criterion == "gini" else -np.log2(value + (value == 0))
            impurity = (value * surprise).sum() / 2
        assert_allclose(tree.value[node], value, atol=1e-12)
        assert tree.impurity[node] == pytest.approx(impurity)
        assert tree.weighted_n_node_samples[node] == len(rows)
        assert tree.n_node_samples[node] == len(set(rows))


def test_tree_refuses_rows_of_another_width():
    with pytest.raises(ValueError, match="2 features, but the tree has 3"):
        DecisionTreeRegressor(max_depth=2).fit(X, Y).tree_.apply(X[:, :2])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_one_row_of_a_frame_is_read_as_many_are(frame):
    names = [None if np.isnan(code) else f"shop {code:.0f}" for code in X[:, 2]]
    table = frame({"x": X[:, 0], "flag": X[:, 1] > 1, "count": LABELS, "shop": names})
    model = DecisionTreeRegressor(random_state=0).fit(table[:250], Y[:250])
    alone = [model.predict(table[row : row + 1])[0] for row in range(200, 300)]
    assert_array_equal(alone, model.predict(table[200:300]))
    row = {"x": [0.0], "flag": [True], "count": [1], "shop": ["shop 1"]}
    for change, message in [({"x": [np.inf]}, "infinity"), ({"shop": [1]}, "held values such as")]:
        with pytest.raises(ValueError, match=message):
            model.predict(frame(row | change))
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame(dict(reversed(row.items()))))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("n_rows", [15, 16, 17, 47, 1000])
def test_rows_that_descend_abreast_reach_the_leaves_that_they_reach_alone(n_rows, order):
    rng = np.random.default_rng(n_rows)
    X = rng.normal(size=(600, 4)).round(1)
    X[:100, 0] = np.nan  # Some splits then part only the missing from the rest.
    forest = RandomForestRegressor(7, random_state=0).fit(X, np.nan_to_num(X, nan=9).sum(axis=1))
    new = np.asarray(rng.normal(size=(n_rows, 4)).round(2), order=order)
    new[900:, 0] = np.nan
    alone = np.concatenate([forest.apply(row[None]) for row in new])
    assert (forest.apply(new) == alone).all()
