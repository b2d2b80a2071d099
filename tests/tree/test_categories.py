import datetime
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from plainfit.ensemble import RandomForestClassifier, RandomForestRegressor
from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor

COLUMNS = {"town": ["a", "b", "c", None, "a", "b", "c", "b"], "size": [1, 2, None, 4, 5, 6, 7, 8]}
Y = [1, 0, 1, 1, 1, 0, 1, 0]


@pytest.mark.parametrize(
    "make",
    [
        pl.DataFrame,
        pa.table,
        pd.DataFrame,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        lambda columns: pd.DataFrame(columns, dtype=object),
        lambda columns: pd.DataFrame(columns).astype({"town": "category"}),
        lambda columns: pl.DataFrame(columns).cast({"town": pl.Categorical}),
    ],
)
def test_string_column_of_any_frame_is_split_by_subset(make):
    model = DecisionTreeClassifier().fit(make(COLUMNS), Y)
    assert model.is_categorical_.tolist() == [True, False]
    assert model.categories_[0].tolist() == ["a", "b", "c"]
    assert model.get_n_leaves() == 2
    assert model.tree_.left_categories(0).tolist() == [1]
    new = pl.DataFrame({"town": ["b", "never seen", None, "c"], "size": [0, 0, 0, 0]})
    assert model.predict(new).tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize("chosen", [[0], ["code"], [True, False]])
def test_numeric_column_can_be_declared_categorical(chosen):
    X = pd.DataFrame({"code": [-5, 10, 10**9, -5, 10, 10**9], "other": 0})
    stump = DecisionTreeClassifier(max_depth=1, categorical_features=chosen)
    assert stump.fit(X, X.code == 10).score(X, X.code == 10) == 1


def test_category_order_of_a_pandas_column_does_not_matter_at_prediction():
    model = DecisionTreeClassifier().fit(
        pd.DataFrame({"c": pd.Categorical(list("xyz"))}), [0, 1, 2]
    )
    new = pd.DataFrame({"c": pd.Categorical(list("zx"), categories=list("zqx"))})
    assert model.predict(new).tolist() == [2, 0]


@pytest.mark.parametrize("n_categories", [40, 200, 3000])
@pytest.mark.parametrize("model", [DecisionTreeRegressor(max_depth=1), RandomForestRegressor(10)])
def test_informative_column_is_learnt_whatever_its_number_of_categories(model, n_categories):
    rng = np.random.default_rng(0)
    effects, codes = rng.integers(2, size=n_categories), np.arange(20 * n_categories) % n_categories
    X = pl.DataFrame({"noise": rng.normal(size=len(codes)), "shop": codes.astype(str)})
    model.set_params(random_state=0).fit(X, effects[codes])
    assert_allclose(model.predict(X[:n_categories]), effects, atol=1e-9)


@pytest.mark.parametrize("n_categories", [500, 10**9])
@pytest.mark.parametrize("model", [DecisionTreeClassifier(max_depth=4), RandomForestClassifier(30)])
def test_column_of_many_meaningless_categories_does_not_take_over(model, n_categories):
    rng = np.random.default_rng(1)
    x = rng.normal(size=6000)
    y = x + rng.normal(size=6000) > 0
    X = pl.DataFrame({"x": x, "id": rng.integers(n_categories, size=6000).astype(str)})
    with_id = model.set_params(random_state=0).fit(X[:3000], y[:3000]).score(X[3000:], y[3000:])
    assert model.feature_importances_[1] < 0.15
    without = model.fit(X[:3000, :1], y[:3000]).score(X[3000:, :1], y[3000:])
    assert with_id > without - 0.01


def test_categories_that_matter_only_together_are_separated():
    X = pl.DataFrame({"a": list("ppqqrrss") * 5, "b": list("uv") * 20})
    y = X["a"].is_in(["p", "r"]).to_numpy() ^ (X["b"] == "u").to_numpy()
    assert_array_equal(DecisionTreeClassifier().fit(X, y).predict(X), y)


def test_each_of_many_classes_can_be_parted_from_the_rest():
    X, y = pl.DataFrame({"c": list("abcdef") * 20}), [0, 1, 2, 2, 1, 0] * 20
    model = DecisionTreeClassifier().fit(X, y)
    assert (model.get_n_leaves(), model.score(X, y)) == (3, 1)


@pytest.mark.parametrize(
    "make", [pl.DataFrame, pd.DataFrame, lambda c: pd.DataFrame(c).astype("datetime64[ns]")]
)
def test_dates_are_ordered(make):
    days = [datetime.date(2024, 1, day) for day in (1, 2, 20, 21)]
    model = DecisionTreeClassifier().fit(make({"day": [*days, None]}), [0, 0, 1, 1, 0])
    new = pl.DataFrame(
        {"day": [datetime.datetime(2023, 5, 5), datetime.datetime(2025, 5, 5), None]}
    )
    assert model.predict(new).tolist() == [0, 1, 0]


def test_strings_that_are_not_declared_get_an_error_with_the_cure():
    with pytest.raises(ValueError, match=r"'town'.*categorical_features"):
        DecisionTreeClassifier(categorical_features=None).fit(pl.DataFrame(COLUMNS), Y)


def test_unknown_column_name_is_refused():
    with pytest.raises(ValueError, match="'Town'"):
        DecisionTreeClassifier(categorical_features=["Town"]).fit(pl.DataFrame(COLUMNS), Y)


def test_column_that_changes_type_is_not_silently_taken_as_unseen():
    model = DecisionTreeClassifier().fit(pl.DataFrame({"zip": ["1", "2"]}), [0, 1])
    with pytest.raises(ValueError, match=r"'zip'.*same type"):
        model.predict(pl.DataFrame({"zip": [1, 2]}))


def test_dates_and_numbers_cannot_stand_in_for_each_other():
    dates = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=2, tz="Europe/Paris")})
    numbers = dates.astype("int64")
    for fitted, given in ((dates, numbers), (numbers, dates)):
        with pytest.raises(ValueError, match=r"'day'.*same type"):
            DecisionTreeClassifier().fit(fitted, [0, 1]).predict(given)


def test_array_of_dates_may_change_its_unit():
    days = np.array([["2024-01-01"], ["2024-06-01"]], "datetime64[D]")
    model = DecisionTreeClassifier().fit(days, [0, 1])
    assert model.predict(days.astype("datetime64[ns]")).tolist() == [0, 1]


@pytest.mark.parametrize("dtypes", [("f4", "f8"), ("f8", "f4")])
def test_fractional_categories_are_recognised_in_either_precision(dtypes):
    fitted, given = (np.array([[0.1], [0.2], [0.3]], dtype) for dtype in dtypes)
    model = DecisionTreeClassifier(categorical_features=[0]).fit(fitted, [0, 1, 0])
    assert model.predict(given).tolist() == [0, 1, 0]


def test_array_of_strings_gets_an_error_with_the_cure():
    with pytest.raises(ValueError, match="categorical_features"):
        DecisionTreeClassifier().fit(pl.DataFrame(COLUMNS).to_numpy(), Y)


def test_few_categories_are_used_even_on_a_small_table():
    rng = np.random.default_rng(2)
    size, grade = rng.lognormal(size=2200), rng.integers(6, size=2200)
    y = np.log(size) + 0.3 * np.array([0, 3, 1, 4, 2, 5])[grade]
    X = np.column_stack([grade, size, rng.normal(size=(2200, 4))])
    one_hot = np.column_stack([grade[:, None] == np.arange(6), X[:, 1:]])

    def error(X, categorical):
        forest = RandomForestRegressor(40, categorical_features=categorical, random_state=0)
        return 1 - forest.fit(X[:200], y[:200]).score(X[200:], y[200:])

    assert error(X, [0]) < error(one_hot, None)


@pytest.mark.parametrize("model", [DecisionTreeClassifier, DecisionTreeRegressor])
@pytest.mark.parametrize("least", [1, 12, 160])
@pytest.mark.parametrize("seed", range(4))
def test_categories_are_cut_as_their_weighted_means_would_be(seed, least, model):
    rng = np.random.default_rng(seed)
    codes, weights = rng.choice(6, 500, p=rng.dirichlet(np.full(6, 3))), rng.uniform(1, 3, 500)
    y = (rng.random(500) < rng.random(6)[codes]).astype(int)
    means = (np.bincount(codes, weights * y) / np.bincount(codes, weights))[codes]
    stump = partial(model, max_depth=1, min_samples_leaf=least)
    by_subset = stump(categorical_features=[0]).fit(codes[:, None], y, weights).tree_
    by_mean = stump().fit(means[:, None], y, weights).tree_
    assert sorted(by_subset.n_node_samples) == sorted(by_mean.n_node_samples)
    assert_allclose(sorted(by_subset.impurity), sorted(by_mean.impurity), atol=1e-12)


@pytest.mark.parametrize("n_categories", [2, 6, 600])
def test_the_random_splitter_halves_the_categories_whatever_their_targets(n_categories):
    codes = np.arange(n_categories)
    X, y = np.repeat(codes, 2)[:, None], np.repeat(codes, 2)
    tree = partial(DecisionTreeRegressor, splitter="random", categorical_features=[0])
    leaves = [tree(max_depth=1, random_state=s).fit(X, y).apply(codes[:, None]) for s in range(200)]
    is_with_first = np.array([each == each[0] for each in leaves])
    assert_allclose(is_with_first.mean(axis=1), 0.5, atol=0.1)
    expected = (n_categories / 2 - 1) / (n_categories - 1)
    assert_allclose(is_with_first[:, 1:].mean(axis=0), expected, atol=0.17)
    assert_array_equal(tree(random_state=0).fit(X, y).predict(X), y)
