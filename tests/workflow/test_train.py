"""`plainfit.train` and the model that it returns."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.model_selection import cross_val_score

import plainfit
from plainfit.workflow.choices import MODELS

N = 200


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    size, zone = rng.normal(size=N), rng.choice(["007", "010", "123"], N)
    frame = pl.DataFrame({"size": size, "zone": zone, "new": rng.random(N) < 0.5})
    return frame.with_columns(
        day=pl.Series([date(2024, 1, 1) + timedelta(int(d)) for d in rng.integers(300, size=N)]),
        y=np.where((size > 0) | (zone == "007"), "high", "low"),
    )


def noted(model, kind):
    return [name for w in model.training_["warnings"] if w["kind"] == kind for name in w["columns"]]


@pytest.mark.parametrize("family", MODELS)
def test_every_family_learns_and_survives_saving(table, family, tmp_path):
    model = plainfit.train(table.drop("day"), target="y", model=family)
    assert (
        model.training_["scores"]["accuracy"] > model.training_["baseline_scores"]["accuracy"] + 0.1
    )
    plainfit.save(model, tmp_path / "m.plainfit")
    loaded = plainfit.load(tmp_path / "m.plainfit")
    assert_array_equal(loaded.predict(table), model.predict(table))
    assert loaded.training_ == model.training_
    assert (model.training_["model"], model.shares) == (family, [1])


def test_a_family_that_cannot_do_the_job_says_so(table):
    with pytest.raises(ValueError, match="bayes model cannot do regression"):
        plainfit.train(table, target="size", model="bayes")
    with pytest.raises(ValueError, match="cannot weigh rows"):
        plainfit.train(table.with_columns(w=2), target="y", model="knn", weight="w")


def test_the_source_of_a_table_does_not_matter(table, tmp_path):
    table.write_csv(path := tmp_path / "t.csv")
    model = plainfit.train(table, target="y", model="forest")
    expected = model.predict_proba(table)
    shouting = table.reverse().rename(str.upper)[::-1, ::-1]
    as_numbers = table.cast({"zone": pl.Float64})
    for source in (
        path,
        table.to_pandas(),
        table.to_arrow(),
        table.to_dict(),
        shouting,
        as_numbers,
    ):
        assert_array_equal(model.predict_proba(source), expected)
    assert_array_equal(plainfit.train(path, "y", model="forest").predict_proba(table), expected)


def test_one_row_is_read_as_training_was(table, tmp_path):
    as_written = table.with_columns(pl.col("day").dt.strftime("%d/%m/%Y"), pl.col("size").round(3))
    as_written.write_csv(tmp_path / "t.csv", separator=";", decimal_comma=True)
    model = plainfit.train(tmp_path / "t.csv", target="y", model="linear")
    (tmp_path / "one.csv").write_text("size;zone;new;day\n-1,234;123;TRUE;01/02/2024\n")
    typed = {"size": [-1.234], "zone": ["123"], "new": [True], "day": [date(2024, 2, 1)]}
    assert_array_equal(model.predict_proba(tmp_path / "one.csv"), model.predict_proba(typed))


def test_empty_and_unseen_cells_still_get_a_prediction(table, caplog):
    model = plainfit.train(table, target="y")
    new = {"size": [3.0, None], "zone": ["999", None], "new": [None, None], "day": [None, None]}
    assert model.predict(new)[0] == "high"
    assert "never saw: '999'" in caplog.text
    assert "Every cell of 'new', 'day' is missing" in caplog.text


@pytest.mark.parametrize(
    ("values", "task", "classes"),
    [
        ([0, 1], None, [0, 1]),
        ([1.0, 2.0, 3.0], None, [1, 2, 3]),
        ([False, True], None, [False, True]),
        (["1", "2"], None, ["1", "2"]),
        ([0.5, 1.5], None, ["0.5", "1.5"]),
        (range(20), "classification", list(range(20))),
        (range(20), None, None),
        ([0.5, 1.0, 1.5], None, None),
        ([0, 1], "regression", None),
    ],
)
def test_the_task_follows_the_target(table, values, task, classes):
    y = pl.Series(list(values)).gather(np.arange(N) % len(values))
    model = plainfit.train(table.with_columns(y=y), target="y", task=task, model="tree")
    assert (is_regressor(model), is_classifier(model)) == (classes is None, classes is not None)
    assert classes is None or repr(model.classes_.tolist()) == repr(classes)


def test_identifiers_go_and_measurements_stay(table):
    rng, counter = np.random.default_rng(1), np.arange(N)
    scattered = rng.choice(10**7, N, replace=False)
    identifiers = {
        "PassengerId": counter + 1,
        "unnamed_1": counter,
        "Order No.": counter + 5000,
        "user_id": scattered,
        "__index_level_0__": scattered,
        "name": [f"Person {n}" for n in counter],
    }
    measurements = {
        "income": scattered,
        "amount_paid": scattered,
        "price_index": scattered,
        "year": counter + 1800,
        "dose": counter * 5,
        "store_id": counter % 7,
        "cabin": [f"C{n}" if n % 5 == 0 else None for n in counter],
    }
    wide = table.hstack(pl.DataFrame(identifiers | measurements))
    model = plainfit.train(wide, target="y", model="tree")
    assert noted(model, "identifier") == list(identifiers)
    assert set(measurements) < set(model.feature_names_in_)
    forced = plainfit.train(wide, target="y", model="tree", features="user_id")
    assert forced.feature_names_in_.tolist() == ["user_id"]


@pytest.mark.parametrize("shuffled", [False, True])
def test_row_numbers_under_any_name_do_not_leak_a_sorted_target(shuffled):
    rng = np.random.default_rng(4)
    frame = pl.DataFrame({"Lfd": range(1, N + 1), "a": rng.random(N), "y": np.arange(N) < 100})
    frame = frame.sample(fraction=1, shuffle=shuffled, seed=0)
    model = plainfit.train(frame, target="y", model="tree")
    assert noted(model, "row_number") == ["Lfd"]
    assert model.training_["scores"]["accuracy"] < 0.75
    assert plainfit.train(frame.drop("a"), "y", model="tree").feature_names_in_.tolist() == ["Lfd"]


def test_numbered_pandas_categories_stay_categories(table):
    frame = table.to_pandas().assign(zone=lambda df: df["zone"].astype(int).astype("category"))
    frame.loc[0, "zone"] = None
    model = plainfit.train(frame, target="y", model="tree", features=["zone"])
    assert model.members_[0].encoder_.categories_[0].tolist() == ["10", "123", "7"]
    assert_array_equal(model.predict(frame[1:]), model.predict(table[1:]))
    frame["band"] = pd.cut(frame["size"], 3)
    frame["y"] = pd.Categorical(np.arange(N) % 20)
    model = plainfit.train(frame, target="y", model="tree", features=["band"])
    assert model.classes_.tolist() == list(range(20))
    assert len(model.members_[0].encoder_.categories_[0]) == 3


def test_odd_pandas_columns_are_refused_rather_than_turned_into_numbers(table):
    frame = table.to_pandas()
    for cells, message in (
        (pd.period_range("2020", periods=N, freq="M"), "column 'odd' holds .* Convert"),
        (np.arange(N) * 1j, "column 'odd' holds .* Convert"),
    ):
        with pytest.raises(ValueError, match=message):
            plainfit.train(frame.assign(odd=cells), target="y", model="tree")
    mixed = frame.assign(odd=[*range(N - 1), date(2020, 1, 1)])
    assert noted(plainfit.train(mixed, target="y", model="tree"), "unreadable") == ["odd"]


def test_constants_and_rows_without_a_target_are_reported(table):
    y = table["y"].scatter([3, 8], None)
    model = plainfit.train(table.with_columns(empty=None, one=1, y=y), target="y", model="tree")
    assert noted(model, "constant") == ["empty", "one"]
    assert "Left out 2 rows with no 'y': rows 4, 9." in str(model.training_["warnings"])
    assert model.training_["rows"] == N - 2


@pytest.mark.parametrize("dtype", [pl.Float64, pl.String])
def test_repeated_rows_do_not_flatter_the_score(dtype):
    rng = np.random.default_rng(2)
    noise = pl.DataFrame({"a": rng.permutation(400), "y": rng.integers(2, size=400)})
    noise = noise.cast({"a": dtype})
    repeated = pl.concat([noise] * 5).with_row_index("id")
    assert plainfit.train(repeated, target="y", model="tree").training_["scores"]["accuracy"] < 0.7


def test_a_table_of_few_combinations_is_still_scored():
    kind = np.random.default_rng(3).choice(list("abcd"), N)
    model = plainfit.train({"kind": kind, "y": kind == "a"}, target="y", model="tree")
    assert model.training_["scores"]["accuracy"] == 1


def test_baselines_are_the_mean_and_the_class_shares():
    x = np.arange(100.0) ** 2
    baseline = plainfit.train({"x": x, "y": x < 25**2}, "y", model="tree").training_[
        "baseline_scores"
    ]
    entropy = -(0.25 * np.log(0.25) + 0.75 * np.log(0.75))
    assert_allclose([baseline["accuracy"], baseline["log_loss"]], [0.75, entropy])
    result = plainfit.train({"x": x, "y": x + 0.5}, "y", model="tree").training_
    assert result["baseline_scores"]["r2"] <= 0 < 0.99 < result["scores"]["r2"]


@pytest.mark.parametrize("family", MODELS)
def test_no_probability_is_certain(family):
    x = np.arange(100.0) ** 2
    model = plainfit.train({"x": x, "y": x < 25**2}, "y", model=family)
    assert 0 < model.predict_proba({"x": [0, 2500]}).min() < 0.1


def test_the_model_is_refitted_on_all_rows_and_can_be_cross_validated(table):
    model = plainfit.train(table, target="y", model="tree")
    assert model.members_[0].estimator_.tree_.n_node_samples[0] == N
    assert cross_val_score(clone(model), table.drop("y"), table["y"], cv=3).min() > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "sise"}, "no column 'sise' to predict. Did you mean 'size'"),
        ({"target": "day"}, "holds dates"),
        ({"target": "y", "task": "regression"}, "row 1: .* regression needs numbers"),
        ({"target": "size", "task": "classification"}, "too many to be classes"),
        ({"target": "y", "features": ["y"]}, "predict itself"),
        ({"target": "y", "drop": ["size", "zone", "new", "day"]}, "no column to learn from"),
        ({"target": "size", "cost_fp": 2}, "--cost-fp needs two classes"),
        ({"target": "zone", "metric": "roc_auc"}, "needs two classes, but 'zone' has 3"),
        ({"target": "y", "cost_fn": -1}, "'cost_fn' parameter"),
        ({"target": "y", "positive": "hihg"}, "--positive is 'hihg'"),
        ({"target": "size", "log_target": True}, "no value below 0"),
        ({"target": "size", "task": "regression", "metric": "brier"}, "is for classification"),
        ({"target": "y", "weight": "size"}, "row 2: the weight in 'size' is '-0.13"),
        ({"target": "y", "time": "zone"}, "--time needs dates or numbers"),
        ({"target": "y", "group": "y"}, "cannot also be --group"),
        ({"target": "y", "group": "new"}, "too few different groups"),
        ({"target": "y", "model": "boost"}, "'model' parameter"),
    ],
)
def test_bad_requests_are_explained(table, options, message):
    with pytest.raises(ValueError, match=message):
        plainfit.train(table, **options)
