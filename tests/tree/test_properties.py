"""What must hold of any tree, and faults that users of other libraries have reported."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor
from plainfit.tree._builder import workshop

MODELS = [
    DecisionTreeClassifier(random_state=0),
    DecisionTreeClassifier(criterion="entropy", random_state=0),
    DecisionTreeRegressor(random_state=0),
    DecisionTreeRegressor(criterion="absolute_error", random_state=0),
]


@pytest.mark.filterwarnings("ignore:Can't check dok sparse")
@parametrize_with_checks([DecisionTreeClassifier(), DecisionTreeRegressor()])
def test_estimator_contract(estimator, check):
    check(estimator)


def grid_problem(seed=1, n_rows=150):
    """Few distinct values, so that many splits tie."""
    rng = np.random.default_rng(seed)
    X, queries = rng.integers(6, size=(2, n_rows, 5)).astype(float)
    return X, rng.integers(3, size=n_rows), queries


def test_values_a_billionth_apart_are_separated():
    X, y = (0.25 + 1e-9 * np.arange(12))[:, None], np.arange(12) // 4
    assert_array_equal(DecisionTreeClassifier().fit(X, y).predict(X), y)


def test_step_is_found_under_a_huge_target_offset():
    X = np.arange(50.0)[:, None]
    step = np.where(X[:, 0] < 31, 0.0, 2.0)
    model = DecisionTreeRegressor(max_depth=1).fit(X, 1e10 + step)
    assert_allclose(model.predict(X) - 1e10, step, atol=1e-3)


@pytest.mark.parametrize("unit", [1e-90, 1e-10, 1e90])
def test_full_tree_reproduces_targets_in_any_unit(unit):
    X, y = np.arange(30.0)[:, None], unit * np.random.default_rng(0).uniform(1, 2, size=30)
    assert_array_equal(DecisionTreeRegressor().fit(X, y).predict(X), y)


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("weight", [0.3, 1e-250, 1e250])
def test_equal_weights_give_the_unweighted_tree(model, weight):
    X, y, queries = grid_problem()
    weighted = clone(model).fit(X, y, np.full(len(y), weight))
    assert_allclose(weighted.predict(queries), clone(model).fit(X, y).predict(queries))
    assert weighted.tree_.weighted_n_node_samples[0] == pytest.approx(weight * len(y))


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("seed", range(5))
def test_whole_weights_equal_repeated_rows(model, seed):
    X, y, queries = grid_problem(seed)
    X[::7, 0], queries[::3] = np.nan, np.nan
    counts = np.random.default_rng(seed).integers(4, size=len(y))
    weighted = clone(model).fit(X, y, counts)
    repeated = clone(model).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(weighted.predict(queries), repeated.predict(queries))


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_row_order_and_monotone_changes_of_columns_do_not_matter(model):
    X, y, _ = grid_problem()
    order = np.random.default_rng(0).permutation(len(y))
    expected = clone(model).set_params(max_depth=5).fit(X, y).apply(X)
    changed = np.exp(40 * X) - 5
    found = clone(model).set_params(max_depth=5).fit(changed[order], y[order]).apply(changed)
    assert_array_equal(found, expected)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    X=arrays(
        float,
        st.tuples(st.integers(1, 40), st.integers(1, 3)),
        elements=st.floats(allow_infinity=False),
    ),
    splitter=st.sampled_from(["best", "random"]),
    categorical=st.sampled_from([None, [0]]),
)
def test_full_tree_parts_any_rows_that_differ(X, splitter, categorical):
    _, y = np.unique(np.nan_to_num(X + 0.0, nan=np.inf), axis=0, return_inverse=True)
    model = DecisionTreeRegressor(splitter=splitter, categorical_features=categorical)
    assert_array_equal(model.fit(X, y).predict(X), y)


def test_weights_of_wildly_different_sizes_still_give_a_sound_tree():
    X, y, _ = grid_problem()
    weights = 10.0 ** np.random.default_rng(0).uniform(-30, 30, len(y))
    for model in MODELS:
        tree = clone(model).fit(X, y, weights).tree_
        assert np.isfinite(tree.value).all()
        assert tree.n_node_samples[tree.children_left == -1].sum() == len(y)


def test_missing_value_never_seen_in_training_joins_the_heavier_side():
    X, y = [[0], [1], [2]], [5, 5, 9]
    assert DecisionTreeRegressor().fit(X, y).predict([[np.nan]]) == 5
    assert DecisionTreeRegressor().fit(X, y, [1, 1, 3]).predict([[np.nan]]) == 9


def test_random_splitter_varies_its_cut_with_the_seed():
    X = np.arange(100.0)[:, None]
    stumps = [
        DecisionTreeRegressor(splitter="random", max_depth=1, random_state=s) for s in range(30)
    ]
    cuts = [stump.fit(X, X[:, 0]).tree_.threshold[0] for stump in stumps]
    assert min(cuts) < 20
    assert max(cuts) > 80


def test_max_features_limits_the_columns_that_a_node_sees():
    X, _, _ = grid_problem()

    def roots(max_features):
        trees = (
            DecisionTreeRegressor(max_features=max_features, random_state=s) for s in range(40)
        )
        return {tree.fit(X, X[:, 2] > 2).tree_.feature[0] for tree in trees}

    assert roots(None) == {2}
    assert roots(1) == {0, 1, 2, 3, 4}


def test_outputs_keep_their_own_labels():
    y = np.array([["a", 1], ["b", 2], ["c", 2]], object)
    model = DecisionTreeClassifier().fit([[0], [1], [2]], y)
    assert model.predict([[0], [1], [2]]).tolist() == y.tolist()
    assert [shares.shape for shares in model.predict_proba([[0]])] == [(1, 3), (1, 2)]


def test_tree_that_outgrows_its_first_arrays_is_the_same(monkeypatch):
    X, y, _ = grid_problem()
    expected = clone(MODELS[0]).fit(X, y).apply(X)
    monkeypatch.setattr(workshop, "_FIRST_ROOM_IN_VALUES", 6)
    assert_array_equal(clone(MODELS[0]).fit(X, y).apply(X), expected)


@pytest.mark.parametrize("name", ["children_left", "feature", "threshold", "value", "impurity"])
def test_arrays_are_read_only_even_after_pickling(name):
    X, y, _ = grid_problem()
    model = pickle.loads(pickle.dumps(clone(MODELS[0]).fit(X, y), protocol=4))
    with pytest.raises(ValueError, match="read-only"):
        getattr(model.tree_, name)[0] = 1


def test_failed_refit_leaves_no_trees_that_expect_other_columns():
    X, y, _ = grid_problem()
    model = clone(MODELS[0]).fit(X, y)
    with pytest.raises(ValueError, match="inconsistent"):
        model.fit(X[:, :1], y[:5])
    with pytest.raises(NotFittedError):
        model.predict(X[:, :1])


@pytest.mark.parametrize(
    "setting",
    [
        {"criterion": "gini"},
        {"splitter": "first"},
        {"max_depth": 0},
        {"max_depth": 2.5},
        {"min_samples_split": 1},
        {"min_samples_leaf": 1.5},
        {"min_weight_fraction_leaf": 0.6},
        {"max_features": "all"},
        {"max_leaf_nodes": 1},
        {"min_impurity_decrease": -1},
        {"ccp_alpha": np.nan},
        {"random_state": "seed"},
        {"monotonic_cst": [2]},
        {"categorical_features": [1]},
    ],
    ids=str,
)
def test_impossible_parameter_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        DecisionTreeRegressor(**setting).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize(
    ("criterion", "y", "message"),
    [
        ("poisson", [-1, 2], "negative"),
        ("poisson", [0, 0], "not positive"),
        ("squared_error", [0, 1e200], "Rescale"),
        ("squared_error", [0, 1e-200], "Rescale"),
    ],
)
def test_impossible_target_is_explained(criterion, y, message):
    with pytest.raises(ValueError, match=message):
        DecisionTreeRegressor(criterion=criterion).fit([[0], [1]], y)


def test_poisson_leaf_never_predicts_zero():
    model = DecisionTreeRegressor(criterion="poisson").fit(
        np.arange(40)[:, None], [0, 0, 0, 3] * 10
    )
    assert model.tree_.value.min() > 0
    assert model.get_n_leaves() == 10


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson"])
@pytest.mark.parametrize("least", [1, 3])
@pytest.mark.parametrize("unit", [2.0**-60, 2.0**30, 2.0**200])
def test_the_unit_of_y_changes_no_split_even_where_none_gains(unit, least, criterion):
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(600, 6)), rng.integers(1, 3, size=600).astype(float)
    model = DecisionTreeRegressor(criterion=criterion, min_samples_leaf=least, random_state=0)
    expected = clone(model).fit(X, y).tree_
    found = model.fit(X, unit * y).tree_
    assert found.n_node_samples.min() >= least
    assert_array_equal(found.threshold, expected.threshold)
    assert_array_equal(found.n_node_samples, expected.n_node_samples)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("seed", range(6))
def test_several_outputs_with_wild_weights_leave_no_impurity_below_zero(seed, criterion):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(530, 5)), 10 ** rng.uniform(-15, 15, 530)
    y = np.column_stack([X[:, 0] > rng.normal(size=530), rng.integers(5, size=530)])
    tree = DecisionTreeClassifier(criterion=criterion, random_state=0).fit(X, y, weights)
    assert tree.tree_.impurity.min() == 0
    assert_array_equal(tree.predict(X[weights > 1e13]), y[weights > 1e13])
