"""Held-out rows take no part in any choice, and scores and intervals say what they seem to."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest
from sklearn import metrics

import plainfit
from plainfit.preprocessing import TableEncoder
from plainfit.workflow.results import Predictions
from plainfit.workflow.training import scores
from plainfit.workflow.training.rows import Rows
from plainfit.workflow.training.splits import hold_out, make_folds


def kinds(result):
    return [note.kind for note in result.warnings]


def noisy(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n_rows))
    signal = a + b**2 + rng.normal(size=n_rows)
    return pl.DataFrame({"a": a, "b": b, "c": rng.choice(list("pqr"), n_rows), "y": signal})


def rows_of(target, units, time=None):
    return Rows(
        pl.DataFrame({"row": range(len(units))}), np.array(target), np.array(units), None, time
    )


@pytest.mark.parametrize("has_classes", [False, True])
def test_nothing_that_is_chosen_depends_on_the_held_out_rows(has_classes):
    table = noisy(150).with_columns(t=pl.int_range(150) // 3)
    changed = pl.concat(
        [
            table[:120],
            noisy(30, 1).with_columns(a=pl.col("a") * 50, c=pl.lit("z"), t=table["t"][120:]),
        ]
    )
    results = []
    for rows in (table, changed):
        rows = rows.with_columns(y=pl.col("y") > 1) if has_classes else rows
        costs = {"cost_fn": 4} if has_classes else {}
        results.append(plainfit.train(rows, "y", time="t", **costs))
    one, other = results
    assert one.result_.comparison == other.result_.comparison
    assert repr(one.get_params()) == repr(other.get_params())
    assert one.result_.scores != other.result_.scores
    if not has_classes:
        assert_array_equal(one.errors_.errors, other.errors_.errors)


@pytest.mark.parametrize("has_classes", [False, True])
def test_noise_scores_as_the_baseline_and_says_so(has_classes):
    table = noisy(300).with_columns(pl.col("y").shuffle(0))
    result = plainfit.train(
        table.with_columns(y=pl.col("y") > 1) if has_classes else table, "y"
    ).result_
    loss = result.scores["log_loss" if has_classes else "rmse"]
    assert loss.value == pytest.approx(loss.baseline, rel=0.02)
    assert (kinds(result)[0], result.beats_baseline) == ("no_signal", False)


def test_one_confident_mistake_is_not_taken_for_no_signal():
    x = np.linspace(-1, 1, 200)
    model = plainfit.train({"x": x, "y": x > 0}, "y", model="linear")
    new = {"x": [*x[::7], 1e6], "y": [*(x[::7] > 0), False]}
    result = plainfit.evaluate(model, new)
    assert result.scores["log_loss"].value > result.scores["log_loss"].baseline
    assert result.beats_baseline


def test_groups_are_not_recognised_and_widen_the_interval():
    rng = np.random.default_rng(0)
    person = np.arange(60).repeat(10)
    table = pl.DataFrame(
        {
            "patient_id": person,
            "height": rng.normal(size=60)[person] + rng.normal(size=600) / 1000,
            "y": rng.normal(size=60)[person],
        }
    )
    flattered = plainfit.train(table, "y", model="knn").result_
    assert flattered.scores["r2"].value > 0.9
    assert "--group 'patient_id'" in str(flattered.warnings)
    model = plainfit.train(table, "y", model="knn", group="PATIENT_ID")
    assert model.result_.features == ["height"]
    assert model.result_.scores["r2"].value < 0.2
    assert "only 12 groups" in str(model.result_.warnings)
    new = table.with_columns(height=pl.col("height") + 0.3)
    grouped, apart = (
        plainfit.evaluate(model, each).scores["mae"] for each in (new, new.drop("patient_id"))
    )
    assert grouped.value == apart.value
    assert grouped.high - grouped.low > 2 * (apart.high - apart.low)


def test_a_random_walk_is_not_predictable_ahead():
    rng = np.random.default_rng(0)
    days = pl.date_range(pl.date(2020, 1, 1), pl.date(2021, 8, 1), eager=True)
    table = pl.DataFrame({"day": days, "y": rng.normal(size=len(days)).cumsum()})
    table = table.sample(fraction=1, shuffle=True, seed=0)
    filled_in = plainfit.train(table, "y", model="tree").result_
    ahead = plainfit.train(table, "y", model="tree", time="day").result_
    assert ahead.scores["r2"].value < 0.3 < 0.8 < filled_in.scores["r2"].value
    assert "--time 'day'" in str(filled_in.warnings)
    assert sorted(ahead.predictions.truth) == sorted(table.sort("day")["y"][-ahead.held_out_rows :])


@pytest.mark.parametrize("seed", range(12))
def test_no_split_divides_a_unit_or_looks_ahead(seed):
    rng = np.random.default_rng(seed)
    units = rng.integers([30, 400][seed % 2], size=300)
    time = [None, rng.integers(40, size=300) * 1.0, units + rng.random(300) * 5][seed % 3]
    rows = rows_of(rng.integers(3, size=300), units, time)
    folds, is_forward = make_folds(rows, True, rng)
    assert is_forward == (time is not None)
    assert len(folds) >= 3
    for known, held in [hold_out(rows, True, rng), *folds]:
        assert len(held)
        assert not set(units[known]) & set(units[held])
        assert time is None or time[known].max() < time[held].min()
    assert all(len(set(rows.blocks()[units == unit])) == 1 for unit in set(units))


@pytest.mark.parametrize("seed", range(5))
def test_a_fifth_of_each_class_is_held_out_and_a_lone_row_never(seed):
    classes = np.repeat([0, 1, 2], [150, 49, 1])
    held = hold_out(rows_of(classes, range(200)), True, np.random.default_rng(seed)).held
    assert np.bincount(classes[held]).tolist() == [30, 10]
    assert 0 < (held < 75).sum() < 30


@pytest.mark.parametrize("seed", range(8))
def test_one_huge_group_does_not_block_the_split(seed):
    units = np.repeat(np.arange(5), [60, 10, 10, 10, 10])
    assert len(hold_out(rows_of(units * 0.5, units), False, np.random.default_rng(seed)).held) == 20


def test_a_test_table_is_scored_whole_and_its_repeats_are_not_learnt():
    known, test = noisy(200), noisy(50, 1)
    model = plainfit.train(known, "y", model="linear", test=test[::-1, ::-1])
    expected = metrics.root_mean_squared_error(test["y"], model.predict(test))
    assert model.result_.scores["rmse"].value == pytest.approx(expected)
    overlapping = plainfit.train(pl.concat([known, test]), "y", model="linear", test=test).result_
    assert overlapping.scores["rmse"].value == pytest.approx(expected)
    assert "repeat a test row (50)" in str(overlapping.warnings)
    with pytest.raises(ValueError, match="nearly all of its rows repeat a test row"):
        plainfit.train(known, "y", test=known)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_scores_match_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    y, p, w = (
        rng.integers(n_classes, size=90),
        rng.dirichlet(np.ones(n_classes), 90),
        rng.random(90),
    )
    said, stakes = p.argmax(axis=1), scores.Stakes(1, 2.0, 7.0) if n_classes == 2 else None
    expected = {
        "accuracy": metrics.accuracy_score(y, said, sample_weight=w),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, said, sample_weight=w),
        "log_loss": metrics.log_loss(y, p, sample_weight=w),
        "brier": metrics.brier_score_loss(y, p, sample_weight=w),
        "f1": metrics.f1_score(y, said, sample_weight=w, average="binary" if stakes else "macro"),
    }
    if stakes:
        expected |= {
            "precision": metrics.precision_score(y, said, sample_weight=w),
            "recall": metrics.recall_score(y, said, sample_weight=w),
            "roc_auc": metrics.roc_auc_score(y, p[:, 1], sample_weight=w),
            "cost": np.average(2 * (said > y) + 7 * (said < y), weights=w),
        }
    found = {name: scores.measure(name, Predictions(y, said, p, w), stakes) for name in expected}
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("n_right", [40, 50])
def test_an_accuracy_has_about_wilsons_interval(n_right):
    is_right = np.arange(50) < n_right
    left_out = scores.leave_each_block_out(lambda rows: is_right[rows].mean(), np.arange(50))
    found = scores.interval("accuracy", n_right / 50, left_out, 50)
    assert_allclose(found, binomtest(n_right, 50).proportion_ci(method="wilson"), atol=0.008)


def test_score_intervals_cover_the_truth_when_rows_come_in_groups():
    rng, units, covered = np.random.default_rng(0), np.arange(40).repeat(5), []
    blocks = rows_of(units, units).blocks()
    for _ in range(300):
        squares = (rng.normal(size=40)[units] * 0.8 + rng.normal(size=200) * 0.6) ** 2
        left_out = scores.leave_each_block_out(
            lambda rows, s=squares: s[rows].mean() ** 0.5, blocks
        )
        low, high = scores.interval("rmse", squares.mean() ** 0.5, left_out, 40)
        covered.append(low < 1 < high)
    assert 0.91 < np.mean(covered) < 0.98


def test_a_time_with_two_values_gives_a_true_account_of_the_split():
    table = noisy(200).with_columns(year=pl.int_range(200) // 100)
    result = plainfit.train(table, "y", model="linear", time="year").result_
    assert (result.held_out_rows, result.split) == (100, "the latest 50% by 'year'")
    assert "compared on random folds" in str(result.warnings)


def test_a_fold_is_encoded_once_for_all_settings_and_from_its_own_rows(monkeypatch):
    sizes, fit = [], TableEncoder.fit
    monkeypatch.setattr(TableEncoder, "fit", lambda self, X: sizes.append(len(X)) or fit(self, X))
    plainfit.train(noisy(200), "y", model="linear")
    assert sizes[-7:] == [128] * 5 + [160, 200]
    assert sizes.count(128) == 5
