"""Trees against scikit-learn's, and against a search of every possible split."""

from itertools import combinations

import numpy as np
import pytest
import scipy.sparse
import sklearn.tree
from numpy.testing import assert_allclose, assert_array_equal

from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor

CRITERIA = ["gini", "entropy", "squared_error", "absolute_error", "poisson"]


def problem(criterion, n_rows=700, n_outputs=1, seed=0):
    """Values that float32 holds exactly, and weights that leave no two splits tied."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4)).astype(np.float32).astype(float)
    X[:, 3] = rng.integers(9, size=n_rows)
    signal = X @ rng.normal(size=(4, n_outputs)) / 2 + rng.normal(size=(n_rows, n_outputs))
    if criterion in ("gini", "entropy"):
        y = np.digitize(signal, np.quantile(signal, [0.3, 0.6, 0.8]))
    else:
        y = np.exp(signal / 3)
    return X, y.squeeze(), rng.uniform(0.5, 2, n_rows)


def both(criterion, **parameters):
    name = "DecisionTree" + ("Classifier" if criterion in ("gini", "entropy") else "Regressor")
    ours = {cls.__name__: cls for cls in (DecisionTreeClassifier, DecisionTreeRegressor)}[name]
    return [
        cls(criterion=criterion, random_state=0, **parameters)
        for cls in (ours, getattr(sklearn.tree, name))
    ]


def assert_same_tree(ours, theirs):
    ours, theirs = ours.tree_, theirs.tree_
    for name in ("children_left", "children_right", "feature", "n_node_samples"):
        assert_array_equal(getattr(ours, name), getattr(theirs, name), err_msg=name)
    for name in ("threshold", "value", "impurity", "weighted_n_node_samples"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-9, err_msg=name)
    assert (ours.max_depth, ours.n_leaves) == (theirs.max_depth, theirs.n_leaves)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("n_outputs", [1, 3])
@pytest.mark.parametrize(
    "limit",
    [
        {"max_depth": 3},
        {"max_leaf_nodes": 9},
        {"min_samples_split": 0.2},
        {"min_weight_fraction_leaf": 0.04},
        {"min_impurity_decrease": 0.008},
        {"ccp_alpha": 0.006},
        {"min_samples_leaf": 25},
    ],
    ids=lambda limit: next(iter(limit)),
)
def test_tree_is_scikit_learns(criterion, n_outputs, limit):
    X, y, weights = problem(criterion, n_outputs=n_outputs)
    ours, theirs = both(criterion, **{"min_samples_leaf": 12} | limit)
    assert_same_tree(ours.fit(X, y, weights), theirs.fit(X, y, weights))
    assert_allclose(ours.predict(X), theirs.predict(X))
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
    assert_array_equal(ours.apply(X), theirs.apply(X))
    assert (ours.decision_path(X) != theirs.decision_path(X)).nnz == 0


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_missing_values_go_where_scikit_learn_sends_them(criterion):
    X, y, weights = problem(criterion)
    rng = np.random.default_rng(1)
    X[(rng.random(len(X)) < 0.5) & (y > np.median(y)), 0] = np.nan
    X[(rng.random(len(X)) < 0.5) & (X[:, 1] < 0), 1] = np.nan
    ours, theirs = (model.fit(X, y, weights) for model in both(criterion, max_depth=3))
    assert_allclose(ours.predict(X), theirs.predict(X))
    assert_allclose(ours.tree_.impurity, theirs.tree_.impurity, atol=1e-9)


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_pruning_path_is_scikit_learns_and_each_alpha_prunes_its_link(criterion):
    X, y, weights = problem(criterion)
    ours, theirs = both(criterion, min_samples_leaf=20)
    path = ours.cost_complexity_pruning_path(X, y, weights)
    expected = theirs.cost_complexity_pruning_path(X, y, weights)
    assert_allclose(path.ccp_alphas, expected.ccp_alphas, atol=1e-12)
    assert_allclose(path.impurities, expected.impurities)
    for alpha, impurity in zip(path.ccp_alphas, path.impurities, strict=True):
        tree = ours.set_params(ccp_alpha=alpha).fit(X, y, weights).tree_
        risks = tree.impurity * tree.weighted_n_node_samples / weights.sum()
        assert risks[tree.children_left == -1].sum() == pytest.approx(impurity)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3, 2: 0.5}])
def test_class_weights_are_scikit_learns(class_weight):
    X, y, _ = problem("gini")
    ours, theirs = both("gini", max_depth=3, class_weight=class_weight)
    assert_allclose(ours.fit(X, y).predict_proba(X), theirs.fit(X, y).predict_proba(X))


def loss(criterion, y, weights):
    shares = np.array([weights[y == label].sum() for label in np.unique(y)]) / weights.sum()
    mean = np.average(y, weights=weights)
    return {
        "gini": lambda: weights.sum() * (1 - shares @ shares),
        "entropy": lambda: -weights.sum() * shares @ np.log2(shares),
        "squared_error": lambda: weights @ (y - mean) ** 2,
        "absolute_error": lambda: (np.abs(y - y[:, None]) @ weights).min(),
        "poisson": lambda: weights @ (y * np.log(y / mean)),
    }[criterion]()


def split_loss(criterion, y, weights, left):
    return sum(loss(criterion, y[side], weights[side]) for side in (left, ~left))


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("n_rows", [5, 8, 9, 16, 17, 60, 300])
def test_stump_is_the_best_of_all_cuts(criterion, n_rows):
    """The sizes lie on both sides of each change in the way that cuts are found."""
    X, y, weights = problem(criterion, n_rows, seed=n_rows)
    X = X[:, 2:]
    X[::4, 1] = np.nan
    sides = [
        (column <= value) | (np.isnan(column) & missing_left)
        for column in X.T
        for value in np.unique(column)
        for missing_left in (False, True)
    ]
    best = min(split_loss(criterion, y, weights, s) for s in sides if 0 < s.sum() < n_rows)
    stump = both(criterion, max_depth=1)[0].fit(X, y, weights)
    assert split_loss(criterion, y, weights, stump.apply(X) == 1) == pytest.approx(best)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "poisson"])
@pytest.mark.parametrize("n_rows", [14, 400])
def test_stump_is_the_best_of_all_subsets_of_categories(criterion, n_rows):
    rng = np.random.default_rng(3)
    codes, weights = rng.integers(7, size=n_rows), rng.uniform(0.5, 2, n_rows)
    y = np.exp(rng.normal(size=7)[codes] + rng.normal(size=n_rows))
    y = y > np.median(y) if criterion in ("gini", "entropy") else y
    subsets = [np.isin(codes, some) for size in (1, 2, 3) for some in combinations(range(7), size)]
    best = min(split_loss(criterion, y, weights, s) for s in subsets if s.any())
    X = np.where(codes == 6, np.nan, codes)[:, None]  # Missing is one more category.
    stump = both(criterion, max_depth=1)[0].set_params(categorical_features=[0]).fit(X, y, weights)
    assert split_loss(criterion, y, weights, stump.apply(X) == 1) == pytest.approx(best)


@pytest.mark.parametrize("layout", [scipy.sparse.csr_array, scipy.sparse.csc_matrix])
def test_sparse_input_gives_the_dense_tree(layout):
    X, y, weights = problem("gini")
    X[np.abs(X) < [0.1, 1, 2, 5]] = 0
    X[::50, 1] = np.nan
    dense, sparse = (both("gini")[0].fit(each, y, weights) for each in (X, layout(X)))
    assert_same_tree(sparse, dense)
    assert_array_equal(dense.predict_proba(layout(X[::-1] / 2)), dense.predict_proba(X[::-1] / 2))


def test_table_too_large_for_the_cache_gives_scikit_learns_tree():
    """Only such a table is also kept by rows."""
    rng = np.random.default_rng(4)
    X = np.hstack([rng.integers(99, size=(6000, 60)), rng.integers(10**5, size=(6000, 40))])
    y = X[:, 7] * 1000 + X[:, 70] + 1e4 * rng.normal(size=6000)
    ours, theirs = (model.fit(X, y) for model in both("squared_error", max_depth=4))
    assert_same_tree(ours, theirs)


def test_tiny_nodes_take_their_best_split_though_the_search_ends_early():
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(300, 12)), rng.normal(size=300), rng.uniform(0.1, 3, 300)
    for rows in np.array_split(np.arange(300), np.cumsum(np.tile(np.arange(3, 10), 7))):
        ours, theirs = (
            model.fit(X[rows], y[rows], weights[rows]).tree_
            for model in both("squared_error", max_depth=1)
        )
        risks = [
            (each.impurity * each.weighted_n_node_samples)[1:].sum() for each in (ours, theirs)
        ]
        assert risks[0] == pytest.approx(risks[1])
