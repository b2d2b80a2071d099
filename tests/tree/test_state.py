"""Nothing impossible gets from a model file to a kernel."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import plainfit
from plainfit.ensemble import RandomForestClassifier, RandomForestRegressor
from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor

rng = np.random.default_rng(0)
CODES = rng.integers(100, size=2000)
X = pl.DataFrame(
    {"x": rng.normal(size=2000), "shop": CODES.astype(str), "till": (CODES % 3).astype(str)}
).with_columns(pl.when(pl.col("x") < 1).then("x"))
Y = CODES % 2 + (CODES % 3 == 0) + (rng.random(2000) < 0.1)


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(ccp_alpha=1e-3),
        DecisionTreeRegressor(max_leaf_nodes=20),
        RandomForestClassifier(5, oob_score=True, class_weight="balanced"),
        RandomForestClassifier(3, criterion="entropy", max_leaf_nodes=30),
        RandomForestRegressor(5, oob_score=True, keep_targets=True),
    ],
    ids=str,
)
@pytest.mark.parametrize("y", [Y, np.column_stack([Y, Y > 0])], ids=["one output", "two"])
@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")
def test_saved_model_is_whole(model, y, tmp_path):
    plainfit.save(model.fit(X, y), tmp_path / "m.plainfit")
    loaded = plainfit.load(tmp_path / "m.plainfit")
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert_array_equal(loaded.apply(X), model.apply(X))
    assert_array_equal(loaded.feature_importances_, model.feature_importances_)
    if hasattr(model, "oob_score_"):
        assert loaded.oob_score_ == model.oob_score_
        assert_array_equal(loaded.oob_importances(X, y), model.oob_importances(X, y))
    if hasattr(model, "keep_targets"):
        assert_array_equal(loaded.predict_quantiles(X, 0.3), model.predict_quantiles(X, 0.3))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("left_steps", 0, "outside its tree"),
        ("right_steps", 10**6, "outside its tree"),
        ("right_steps", 1, "do not form trees"),
        ("features", 3, "no known column"),
        ("features", -1, "no known column"),
        ("kinds", 7, "rule is impossible"),
        ("subsets", 2**31, "rule is impossible"),
        ("thresholds", np.nan, "rule is impossible"),
        ("values", np.inf, "not finite"),
        ("weights", 0, "no weight"),
        ("node_counts", 3, "do not add up"),
        ("member_counts", -1, "do not add up"),
        ("record_counts", 0, "do not add up"),
        ("leaf_records", 10**6, "no record"),
        ("poolings", 0, "no record"),
        ("poolings", 9, "no record"),
        ("is_split", False, "do not form trees"),
    ],
)
def test_impossible_trees_are_refused(name, value, message):
    model = RandomForestClassifier(3, random_state=0).fit(X, Y)
    state = model._export_state()
    state["trees"][name] = np.full_like(state["trees"][name], value)
    with pytest.raises(ValueError, match=message):
        model._import_state(state)
