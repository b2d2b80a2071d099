"""A tree that several threads grow is the tree that one thread grows."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from sklearn.base import clone

from plainfit.ensemble import RandomForestClassifier, RandomForestRegressor, _forest
from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor, _estimators
from plainfit.tree._builder import branches, workshop

MODELS = {
    "full": DecisionTreeClassifier(),
    "shallow": DecisionTreeClassifier(max_depth=2),
    "random cuts": DecisionTreeClassifier(splitter="random", max_features=2),
    "pruned": DecisionTreeRegressor(ccp_alpha=0.001, min_impurity_decrease=0.0005),
    "categories": DecisionTreeRegressor(categorical_features=[3, 4]),
    "forest": RandomForestClassifier(2),
    "forest with shares": RandomForestRegressor(1, min_weight_fraction_leaf=0.005),
}


def problem():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 5))
    X[:, 3], X[:, 4] = rng.integers(5, size=1500), rng.integers(150, size=1500)
    y = np.digitize(X[:, 0] * X[:, 1] + np.sin(X[:, 4]) + rng.normal(size=1500) / 2, [-1, 0, 1])
    X[::7, 1] = np.nan
    return X, y, rng.uniform(0.5, 2, 1500) * (rng.random(1500) < 0.9)


@pytest.fixture
def grow_on(monkeypatch):
    monkeypatch.setattr(branches, "_LEAST_WORK", 10)

    def grow(n_threads, model, *data):
        for module in (_estimators, _forest):
            monkeypatch.setattr(module, "count_threads", lambda *_, **__: n_threads)
        return clone(model).set_params(random_state=0).fit(*data)._trees.packed

    return grow


def assert_same_trees(found, expected):
    for name, one, other in zip(found._fields, found, expected, strict=True):
        assert_array_equal(one, other, err_msg=name)


@pytest.mark.parametrize("n_threads", [2, 5])
@pytest.mark.parametrize("name", MODELS)
def test_any_number_of_threads_grows_the_same_trees(grow_on, name, n_threads):
    expected = grow_on(1, MODELS[name], *problem())
    assert bool(len(expected.members)) == (name == "categories")
    assert_same_trees(grow_on(n_threads, MODELS[name], *problem()), expected)


def test_sparse_branches_are_the_same(grow_on):
    X, y, _ = problem()
    X = scipy.sparse.csr_array(X * (X > 1))
    assert_same_trees(grow_on(3, MODELS["full"], X, y), grow_on(1, MODELS["full"], X, y))


def test_branches_that_outgrow_their_first_arrays_are_the_same(grow_on, monkeypatch):
    expected = grow_on(1, DecisionTreeRegressor(), *problem())
    monkeypatch.setattr(workshop, "_FIRST_ROOM_IN_VALUES", 1)
    assert_same_trees(grow_on(3, DecisionTreeRegressor(), *problem()), expected)


def test_error_in_one_branch_ends_the_fit(grow_on, monkeypatch):
    grow = workshop.Workshop.grow

    def fail_deep_down(self, saplings, *arguments):
        if (saplings.roots["depth"] == 3).any():
            raise MemoryError
        return grow(self, saplings, *arguments)

    monkeypatch.setattr(workshop.Workshop, "grow", fail_deep_down)
    with pytest.raises(MemoryError):
        grow_on(4, MODELS["full"], *problem())
