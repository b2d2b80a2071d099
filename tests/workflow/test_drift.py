"""`measure_drift`: real changes are flagged, and noise, identifiers and spelling are not."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from plainfit import measure_drift
from plainfit.stats import psi


def sample(seed, rows=1000):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "id": np.arange(rows) + seed * rows + 1,
            "at": [date(2020 + seed, 1, 1) + timedelta(i % 360) for i in range(rows)],
            "born": pl.Series(rng.integers(0, 9000, rows)).cast(pl.Date),
            "price": rng.normal(50, 10, rows).round(2),
            "plan": rng.choice(["Basic", "Gold"], rows),
            "note": [f"ticket {i} said " + "word " * n for i, n in enumerate(rng.poisson(8, rows))],
        }
    )


def verdicts(result):
    return {column.name: column.verdict for column in result.columns}


def test_new_rows_of_the_same_kind_are_stable():
    result = measure_drift(sample(0), sample(1))
    assert verdicts(result) == dict.fromkeys(["born", "price", "plan", "note"], "stable")
    assert [note.columns for note in result.warnings] == [["id"], ["at"]]
    assert result.above(0) == []


@pytest.mark.parametrize(
    ("change", "name", "phrase"),
    [
        (pl.col("price") + 10, "price", "median from"),
        ((pl.col("price") - 50) * 3 + 50, "price", "the middle 80%"),
        (pl.when(pl.col("id") % 3 > 0).then("price"), "price", "missing from 0% to 33%"),
        (pl.col("price") * None, "price", "missing from 0% to 100%"),
        (pl.when(pl.col("id") % 5 > 0).then("plan").otherwise(pl.lit("Pro")), "plan", "new: 'Pro'"),
        (pl.col("note") + " and so on" * 5, "note", "length"),
        (pl.col("born") + timedelta(2500), "born", "median from 198"),
    ],
    ids=["shift", "spread", "missing", "all missing", "new label", "text", "dates"],
)
def test_each_kind_of_change_is_flagged_and_described(change, name, phrase):
    result = measure_drift(sample(0), sample(1).with_columns(change))
    assert (result.above(0.25), result.verdict) == ([name], "significant")
    assert phrase in result.columns[0].change


def test_the_psi_is_the_formulas():
    result = measure_drift({"x": ["a"] * 500 + ["b"] * 500}, {"x": ["a"] * 700 + ["b"] * 300})
    assert result.columns[0].psi == pytest.approx(0.2 * np.log(0.7 / 0.5) - 0.2 * np.log(0.3 / 0.5))


def test_a_file_saved_another_way_has_not_drifted(tmp_path):
    table = sample(0)["price", "plan", "born"]
    table.write_parquet(tmp_path / "a.parquet")
    respelled = table.select(pl.col("plan").str.to_uppercase(), "born", PRICE="price")
    respelled.write_csv(tmp_path / "b.csv", separator=";", decimal_comma=True)
    result = measure_drift(tmp_path / "a.parquet", tmp_path / "b.csv")
    assert [float(column.psi) for column in result.columns] == [0, 0, 0]


def test_the_reference_settles_what_the_current_file_leaves_open(tmp_path):
    (tmp_path / "a.csv").write_text("born,code\n" + "25/01/2020,007\n02/03/2020,12\n" * 60)
    (tmp_path / "b.csv").write_text("born,code\n" + "02/03/2020,12\n" * 60)
    result = measure_drift(tmp_path / "a.csv", tmp_path / "b.csv")
    assert {(c.name, c.kind, *c.new_labels) for c in result.columns} == {
        ("born", "date"),
        ("code", "category"),
    }


def test_a_column_that_turns_into_words_is_flagged():
    result = measure_drift(sample(0), sample(1).with_columns(price=pl.col("plan")))
    assert result.above(0.25) == ["price"]
    assert "changed_kind" in [note.kind for note in result.warnings]


def test_a_constant_or_empty_column_that_comes_alive_is_flagged():
    before = pl.DataFrame({"a": [1.0] * 200, "b": [None] * 200})
    result = measure_drift(before, {"a": [1.0, 2.0] * 100, "b": ["x", "y"] * 100})
    assert sorted(result.above(0.25)) == ["a", "b"]


def test_absent_columns_are_named_and_only_a_lost_one_fails():
    before, after = sample(0), sample(1).rename({"plan": "tier"})
    result = measure_drift(before, after)
    assert (result.gone, result.added, result.above(0.25)) == (["plan"], ["tier"], ["plan"])
    assert measure_drift(before, after, drop=["plan", "tier"]).above(0.25) == []


def test_many_small_periods_raise_no_alarm_but_a_real_shift_does():
    values = np.random.default_rng(0).normal(size=(24 * 50, 10))
    table = pl.DataFrame(values).with_columns(batch=pl.int_range(len(values)) // 50)
    quiet = measure_drift(table, by="batch")
    assert sum(column.psi > 0.25 for column in quiet.columns) >= 5
    assert (quiet.verdict, quiet.above(0.1)) == ("stable", [])
    moved = table.with_columns(pl.col("column_3") + 2 * (pl.col("batch") == 17))
    result = measure_drift(moved, by="batch")
    assert (result.above(0.1), result.columns[0].worst) == (["column_3"], "17")


def test_the_floor_for_many_tests_holds_their_joint_error():
    rng = np.random.default_rng(0)
    pairs = rng.normal(size=(300, 2, 60))
    assert sum(psi(*pair).verdict != "stable" for pair in pairs) >= 4
    assert sum(psi(*pair, tests=300).verdict != "stable" for pair in pairs) == 0


@pytest.mark.parametrize(
    ("days", "period", "second"),
    [
        (360, "month", "2024-02"),
        (60, "month", "2024-02"),
        (30, "week", "2024-01-08"),
        (5, "day", "2024-01-02"),
        (1500, "quarter", "2024-Q2"),
    ],
)
def test_dates_are_cut_into_a_fitting_period(days, period, second):
    dates = [date(2024, 1, 1) + timedelta(i % days) for i in range(1500)]
    result = measure_drift({"day": dates, "x": np.arange(1500) % 7}, by="day")
    assert (result.period, next(iter(result.periods))) == (period, second)


@pytest.mark.parametrize(
    "labels",
    [["Jan", "Feb", "Mar"], ["Q4 2023", "Q1 2024", "Q2 2024"], ["w2", "w9", "w10"], [9, 10, 11]],
    ids=str,
)
def test_labels_that_tell_the_time_are_put_in_order(labels):
    result = measure_drift({"when": labels[::-1] * 40, "x": np.arange(120) % 7}, by="when")
    assert [result.reference, *result.periods] == list(map(str, labels))


def test_the_reference_can_be_named_and_is_never_a_stub():
    table = {"site": ["new"] * 3 + ["north"] * 200 + ["south"] * 200, "x": np.arange(403) % 7}
    assert measure_drift(table, by="site").reference == "north"
    assert measure_drift(table, by="site", baseline="South").reference == "south"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "second table, or --by"),
        ({"by": "price"}, "up to 400"),
        ({"by": "plan", "period": "day"}, "needs dates"),
        ({"by": "at", "period": "year"}, "shorter --period"),
        ({"by": "plan", "baseline": "Pro"}, "must be one of"),
        ({"current": {"other": [1]}}, "no column to compare"),
    ],
)
def test_what_cannot_be_compared_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        measure_drift(sample(0), **options)


def test_the_calendar_and_running_numbers_raise_no_alarm():
    rows = np.arange(1200)
    table = pl.DataFrame(
        {"month": rows // 200 + 1, "invoice_id": rows // 3, "store_id": rows // 600, "x": rows % 2}
    ).with_columns(day=pl.date(2024, "month", 1))
    for result in measure_drift(table, by="day"), measure_drift(table[:600], table[600:]):
        assert verdicts(result) == {"store_id": "significant", "x": "stable"}
