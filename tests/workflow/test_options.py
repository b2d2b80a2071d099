"""What `train` can be asked for, odd tables, and `evaluate`."""

import json

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import metrics
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits

import plainfit
from plainfit.workflow.training import families


def churn(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n_rows))
    return pl.DataFrame(
        {"a": a, "b": b, "y": np.where(rng.random(n_rows) < expit(2 * a - 2), "left", "stayed")}
    )


def prices(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    size, kind = rng.uniform(0, 3, n_rows), rng.choice(list("aab"), n_rows)
    return pl.DataFrame(
        {
            "size": size,
            "kind": kind,
            "y": np.exp(size + (kind == "b") + rng.normal(size=n_rows) / 2),
        }
    )


def saved(model, folder):
    plainfit.save(model, folder / "m.plainfit")
    return plainfit.load(folder / "m.plainfit")


def test_a_blend_beats_the_default_forest_and_is_the_same_on_one_thread(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (1300, 4))
    y = X[:, 0] * X[:, 1] + 3 * (X[:, 2] > 0.3) + rng.normal(size=1300) / 2
    table = pl.DataFrame(X).with_columns(y=y)
    model = plainfit.train(table[:300], "y")
    assert model.result_.model == "blend"
    assert {each.name for each in model.result_.comparison} >= {
        "baseline",
        "forest",
        "linear",
        "knn",
    }
    peer = RandomForestRegressor(random_state=0).fit(X[:300], y[:300]).predict(X[300:])
    ours = saved(model, tmp_path).predict(table[300:])
    assert np.mean((ours - y[300:]) ** 2) < 0.8 * np.mean((peer - y[300:]) ** 2)
    with threadpool_limits(1):
        assert plainfit.train(table[:300], "y").training_ == model.training_


def test_overconfident_probabilities_are_calibrated():
    copies = {f"a{k}": pl.col("a") * (k + 2) for k in range(5)}
    model = plainfit.train(churn(2000).with_columns(**copies), "y", model="bayes")
    new = churn(500, 1).with_columns(**copies)
    assert model.result_.is_calibrated
    assert np.abs(model.predict_proba(new)[:, 0] - expit(2 * new["a"].to_numpy() - 2)).mean() < 0.03


@pytest.mark.parametrize(
    ("options", "cut"), [({"cost_fn": 9}, 0.1), ({"cost_fp": 6, "cost_fn": 2}, 0.75)]
)
def test_costs_set_a_threshold_that_is_saved(options, cut, tmp_path):
    model, new = (
        saved(plainfit.train(churn(2000), "y", model="linear", **options), tmp_path),
        churn(2000, 1),
    )
    assert (model.positive, model.threshold) == ("left", pytest.approx(cut, abs=0.08))
    said, is_true = model.predict(new) == "left", (new["y"] == "left").to_numpy()
    assert_array_equal(said, model.predict_proba(new)[:, 0] > model.threshold)
    cost = options.get("cost_fp", 1) * (said & ~is_true) + options["cost_fn"] * (~said & is_true)
    assert plainfit.evaluate(model, new).scores["cost"].value == pytest.approx(cost.mean())


def test_a_metric_and_a_positive_class_can_be_named():
    result = plainfit.train(
        churn(1500), "y", model="linear", metric="balanced_accuracy", positive="STAYED"
    ).result_
    assert (result.metric, result.decision.positive) == ("balanced_accuracy", "stayed")
    assert 0.65 < result.decision.threshold < 0.9
    assert [round(each.loss, 1) for each in result.comparison] == [0.7, 0.5]


@pytest.mark.parametrize("log_target", [False, True])
def test_intervals_hold_their_share_of_cheap_and_of_dear_rows(log_target, tmp_path):
    model = saved(plainfit.train(prices(4000), "y", model="tree", log_target=log_target), tmp_path)
    new = prices(6000, 1)
    lower, upper = model.predict_interval(new, 0.8).T
    is_inside = (lower <= new["y"].to_numpy()) & (new["y"].to_numpy() <= upper)
    for rows in (new["size"] < 1, new["size"] > 2):
        assert is_inside[rows].mean() == pytest.approx(0.8, abs=0.04)
    checked = {each.level: each.covered for each in plainfit.evaluate(model, new).coverage}
    assert checked[0.8] == is_inside.mean()
    with pytest.raises(ValueError, match=r"Ask for at most 0\.99"):
        model.predict_interval(new, 0.9999)


def test_a_large_table_is_screened_on_a_sample_and_refitted_whole():
    model = plainfit.train(churn(30_000), "y", model="tree")
    assert "1 of 5 folds of 24,000 rows" in model.result_.validation
    assert model.members_[0].estimator_.tree_.n_node_samples[0] == 30_000
    best = metrics.log_loss((new := churn(6000, 1))["y"] == "left", expit(2 * new["a"] - 2))
    assert model.result_.scores["log_loss"].value == pytest.approx(best, rel=0.06)


def test_a_log_target_predicts_the_mean_in_its_own_units():
    model, new = plainfit.train(prices(3000), "y", model="linear", log_target=True), prices(50, 1)
    assert_allclose(
        model.predict(new), np.exp(new["size"] + (new["kind"] == "b") + 1 / 8), rtol=0.05
    )


def test_weights_count_in_the_fit_and_the_scores():
    rng = np.random.default_rng(0)
    x, is_heavy = rng.normal(size=400), np.arange(400) % 2 == 0
    weights = np.where(is_heavy, 1000, np.arange(400) > 10)
    model = plainfit.train(
        {"x": x, "w": weights, "y": np.where(is_heavy, x, -x)}, "y", model="linear", weight="w"
    )
    assert (model.result_.features, model.result_.rows) == (["x"], 395)
    assert model.predict({"x": [1.0]}) == pytest.approx(1, abs=0.02)
    assert model.result_.scores["r2"].value > 0.98


def test_free_text_is_learnt_from(tmp_path):
    rng = np.random.default_rng(0)
    is_spam, words = rng.random(200) < 0.3, [f"w{a}{b}" for a in "abcdefgh" for b in "abcdefgh"]
    texts = [" ".join([*rng.choice(words, 9), "PRIZE!" * int(each)]) for each in is_spam]
    model = saved(plainfit.train({"text": texts, "y": is_spam}, "y"), tmp_path)
    assert model.predict({"text": [f"{texts[0][:35]} prize!", texts[0][:35], None]}).tolist() == [
        True,
        False,
        False,
    ]


def test_short_phrases_are_learnt_from_when_named_as_text(tmp_path, caplog):
    rng = np.random.default_rng(0)
    is_glad, words = rng.random(200) < 0.4, [f"w{a}{b}" for a in "abcdefgh" for b in "abcdefgh"]
    reviews = [" ".join([*rng.choice(words, 3), "good" if each else "poor"]) for each in is_glad]
    table = {"review": reviews, "size": rng.random(200), "y": is_glad}
    hint = "To learn from the words of 'review', pass --text"
    plainfit.train(table, "y", model="linear")
    assert hint in caplog.text
    with pytest.raises(ValueError, match=hint):
        plainfit.train(table, "y", drop=["size"])
    with pytest.raises(ValueError, match="both categories and free text"):
        plainfit.train(table, "y", text=["review"], categorical=["review"])
    with pytest.raises(ValueError, match="'size' cannot be both --time and --text"):
        plainfit.train(table, "y", text=["size"], time="size")
    model = saved(plainfit.train(table, "y", model="linear", text=["review"]), tmp_path)
    new = {"review": ["very good indeed", "poor"], "size": [0.5, 0.5]}
    assert model.predict(new).tolist() == [True, False]


@pytest.mark.parametrize("cell", [None, "the same words"])
def test_a_constant_column_is_left_out_even_when_named_as_text(cell, caplog):
    size = np.random.default_rng(0).random(100)
    table = {"review": [cell] * 100, "size": size, "y": size > 0.5}
    plainfit.train(table, "y", model="linear", text=["review"])
    assert "Left out 'review': no two different values" in caplog.text
    with pytest.raises(ValueError, match="no column is left"):
        plainfit.train(table, "y", text=["review"], drop=["size"])


def test_a_family_that_would_take_too_long_is_sampled_or_skipped(monkeypatch):
    slow = {"knn": lambda _, n: n / 1100 * 0.6, "svm": lambda *_: 1e9}
    monkeypatch.delitem(families.FAMILIES, "kernel ridge")
    monkeypatch.delitem(families.FAMILIES, "forest")
    for name, seconds in slow.items():
        monkeypatch.setitem(
            families.FAMILIES, name, families.FAMILIES[name]._replace(seconds=seconds)
        )
    result = plainfit.train(churn(1700), "y").result_
    assert [each.family for each in result.skipped] == ["knn", "svm"]
    assert "sample of 1,100 rows" in result.skipped[0].reason
    assert "svm" not in [each.name for each in result.comparison]
    assert [note.kind for note in result.warnings].count("skipped") == 2


def test_explanations_match_statsmodels_and_rank_the_columns():
    table = churn(600).with_columns(
        twice=2 * pl.col("b"), shop=pl.Series(["p", "p", "q"] * 199 + ["rare"] * 3)
    )
    assert plainfit.train(table, "y", model="linear").result_.coefficients is None
    result = plainfit.train(table, "y", model="linear", explain=True).result_
    X = sm.add_constant(table.select("a", "b", pl.col("shop") == "q").to_numpy())
    oracle = sm.Logit((table["y"] == "left").to_numpy(), X).fit(disp=0, cov_type="HC0")
    terms = result.coefficients.terms
    assert [each.term for each in terms] == ["intercept", "a", "b", "shop: q (against p)"]
    assert_allclose([each.estimate for each in terms], oracle.params, atol=1e-5)
    assert_allclose([(each.low, each.high) for each in terms], oracle.conf_int(), atol=0.01)
    assert_allclose([each.vif for each in terms[1:]], 1, atol=0.02)
    first, *others = result.importances
    assert first.column == "a"
    assert first.low > max(each.high for each in others)


ODD = {
    "ten rows": {"x": np.arange(10) ** 2, "y": np.arange(10) * 1.5},
    "ten rows of classes": {"x": np.arange(10) ** 2, "y": list("aaaaabbbbb")},
    "lone classes": {"x": np.arange(40) ** 2, "y": [*"a" * 30, *"b" * 6, *"ccde"]},
    "two positives": {"x": np.arange(60) ** 2, "y": np.arange(60) > 57},
    "many classes": {"x": np.arange(120) ** 2, "y": [f"k{n // 3}" for n in range(120)]},
    "nearly empty": {
        "x": [1.0, 2.0] + [None] * 38,
        "c": ["a"] + [None] * 39,
        "z": np.arange(40) ** 2,
        "y": np.arange(40) / 7 % 1,
    },
    "nearly constant": {"x": np.arange(40) ** 2, "y": [0.5] * 38 + [1.5, 2.5]},
    "extreme sizes": {
        "x": np.arange(40.0) ** 2 * 1e150,
        "z": np.arange(40) % 7 * 1e-150,
        "y": np.arange(40) * 1e30,
    },
}


@pytest.mark.parametrize("name", ODD)
def test_odd_tables_give_a_model_and_plain_json(name, tmp_path):
    model = plainfit.train(ODD[name], "y", explain=True)
    assert len(saved(model, tmp_path).predict(ODD[name])) == len(ODD[name]["y"])
    assert json.loads(json.dumps(model.training_, allow_nan=False))["scores"]


def test_evaluate_scores_new_rows_as_scikit_learn_would(tmp_path):
    model, new = plainfit.train(churn(1000), "y", model="linear"), churn(300, 1)
    untidy = new.with_columns(truth=pl.col("y").str.to_uppercase()).drop("y")
    pl.concat([untidy, untidy[:1].with_columns(truth=None)], how="vertical_relaxed").write_csv(
        tmp_path / "new.csv"
    )
    plainfit.save(model, tmp_path / "m.plainfit")
    result = plainfit.evaluate(tmp_path / "m.plainfit", tmp_path / "new.csv", target="truth")
    assert result.scores["log_loss"].value == pytest.approx(
        metrics.log_loss(new["y"], model.predict_proba(new))
    )
    assert result.scores["accuracy"].value == pytest.approx(model.score(new, new["y"]))
    assert (result.rows, [note.kind for note in result.warnings]) == (300, ["missing_target"])


@pytest.mark.parametrize(
    ("labels", "written"),
    [([False, True], ["0", "1"]), ([False, True], ["FALSE", "TRUE"]), ([-1, 1], ["-1.0", "1.0"])],
)
def test_evaluate_matches_labels_however_they_are_written(labels, written):
    table = churn(200).with_columns(y=pl.col("y").replace_strict(["stayed", "left"], labels))
    model = plainfit.train(table, "y", model="linear")
    respelled = table.with_columns(y=pl.col("y").replace_strict(labels, written))
    assert plainfit.evaluate(model, respelled).scores == plainfit.evaluate(model, table).scores


def test_evaluate_points_out_new_classes_and_training_rows():
    model = plainfit.train(table := churn(300), "y", model="knn")
    assert plainfit.evaluate(model, table).warnings[0].kind == "too_good"
    result = plainfit.evaluate(model, table.with_columns(y=table["y"].scatter(range(30), "paused")))
    assert result.classes == ["left", "stayed", "paused"]
    assert result.scores["accuracy"].value <= 0.9
    assert "never saw the class 'paused'" in str(result.warnings)
    with pytest.raises(ValueError, match="the model's classes are 'left', 'stayed'"):
        plainfit.evaluate(model, table.with_columns(y=pl.lit("no")))
    with pytest.raises(ValueError, match="no column 'y' with the true values"):
        plainfit.evaluate(model, table.drop("y"))
    assert plainfit.evaluate(model, table[:1]).scores["accuracy"].low == 0


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        ("fire", "not fire", "fire"),
        ("skin", "non_skin", "skin"),
        ("Diabetes", "No", "Diabetes"),
        ("south", "north", "north"),
    ],
)
def test_a_denial_is_never_the_positive_class_though_it_is_rarer(common, rare, positive):
    x = np.random.default_rng(0).normal(size=60)
    model = plainfit.train({"x": x, "y": np.where(x > 0.5, rare, common)}, "y", model="tree")
    assert model.positive == positive
