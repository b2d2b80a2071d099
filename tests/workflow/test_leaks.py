"""Likely leaks are named, and honest strong columns are not."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn import datasets

import plainfit

DATA = Path(__file__).parents[3] / "shared/data"
N = 600
RNG = np.random.default_rng(0)
A, B, NOISE, CHANCE = *RNG.normal(size=(3, N)), RNG.random(N)
AMOUNT = np.exp((A + B + RNG.normal(size=N)) / 3)
IS_HIGH = AMOUNT > 1.3
DELAY = np.where(IS_HIGH, 16 + 60 * CHANCE, 15 - 35 * CHANCE).astype(int)
DUE = RNG.integers(300, 1440, N)


def leak_notes(table, target="y"):
    result = plainfit.train(table, target, model="tree").result_
    return [note for note in result.warnings if note.kind == "leak"]


def leaks_in(table, target="y"):
    return [note.columns for note in leak_notes(table, target)]


def clock(minutes):
    return minutes % 1440 // 60 * 100 + minutes % 60


def written(minutes, form):
    return pl.Series(minutes.astype("M8[m]").astype("M8[ms]")).dt.strftime(form)


SINGLE = {
    "renamed": (IS_HIGH, np.where(IS_HIGH, "paid", "open")),
    "a few flipped": (IS_HIGH, IS_HIGH ^ (CHANCE < 0.03)),
    "noisy flag": (IS_HIGH, IS_HIGH + NOISE / 4),
    "what was cut into classes": (IS_HIGH, AMOUNT),
    "missing in one class": (IS_HIGH, np.where(IS_HIGH, np.nan, NOISE)),
    "filled in some of one class": (IS_HIGH, np.where(IS_HIGH & (CHANCE < 0.5), NOISE, np.nan)),
    "zero in one class": (IS_HIGH, np.where(IS_HIGH & (CHANCE < 0.7), AMOUNT, 0)),
    "'none' in one class": (IS_HIGH, np.where(IS_HIGH & (CHANCE < 0.7), "called", "no call")),
    "many codes": (
        IS_HIGH,
        [f"code {2 * (k % 90) + y}" for k, y in zip(DUE, IS_HIGH, strict=True)],
    ),
    "rescaled": (AMOUNT, 3 - 100 * AMOUNT),
    "logarithm": (AMOUNT, np.log(AMOUNT)),
    "noisy": (AMOUNT, AMOUNT + NOISE * AMOUNT.std() / 5),
    "bands": (AMOUNT, np.array([f"band {min(x // 0.25, 10)}" for x in AMOUNT])),
}


@pytest.mark.parametrize("name", SINGLE)
def test_a_copy_of_the_target_is_named(name):
    y, copy = SINGLE[name]
    assert leaks_in({"a": A, "b": B, "copy": copy, "y": y}) == [["copy"]]


PAIRS = {
    "minutes": (IS_HIGH, DUE, DUE + DELAY),
    "clock times": (IS_HIGH, clock(DUE), clock(DUE + DELAY)),
    "a looser link": (IS_HIGH, clock(DUE), clock(DUE + DELAY + (12 * NOISE).astype(int))),
    **{
        name: (IS_HIGH, written(DUE, form), written(DUE + DELAY, form))
        for name, form in {"zeros": "%H%M", "colons": "%H:%M", "am and pm": "%-I:%M %p"}.items()
    },
    "moments": (
        IS_HIGH,
        (DUE * 99).astype("M8[m]").astype("M8[ms]"),
        (DUE * 99 + DELAY).astype("M8[m]").astype("M8[ms]"),
    ),
    "parts of a total": (AMOUNT, AMOUNT * CHANCE, AMOUNT * (1 - CHANCE)),
    "labels that agree": (
        IS_HIGH,
        np.array(list("pqrs"))[DUE % 4],
        np.array(list("pqrs"))[(DUE + IS_HIGH) % 4],
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_two_columns_that_give_it_away_together_are_named(name):
    y, planned, actual = PAIRS[name]
    table = {"a": A, "planned": planned, "actual": actual, "y": y}
    assert leaks_in(table) == [["planned", "actual"]]
    del table["actual"]
    assert not leaks_in(table)


def test_a_code_and_its_label_do_not_hide_each_other():
    code = (IS_HIGH ^ (CHANCE < 0.03)).astype(int)
    table = {"a": A, "code": code, "label": np.where(code, "shut", "open"), "y": IS_HIGH}
    assert sorted(leaks_in(table)) == [["code"], ["label"]]


def test_a_word_that_gives_the_class_away_is_named():
    words = np.random.default_rng(1).choice([f"word{letter}" for letter in "abcdefghij"], (N, 8))
    notes = [" ".join(each) for each in words]
    assert not leaks_in({"note": notes, "y": IS_HIGH})
    telling = [note + " Refunded" * int(y) for note, y in zip(notes, IS_HIGH, strict=True)]
    (found,) = leak_notes({"note": telling, "y": IS_HIGH})
    assert found.message.startswith("Whether 'note' says 'refunded' alone explains 100% of 'y'.")


def test_a_sum_of_three_columns_is_spelled_out_and_a_mere_close_fit_is_not():
    table = {"sales": 100 * AMOUNT, "a": A, "wages": 150 * CHANCE, "rent": 50 * NOISE}
    profit = table["sales"] - table["wages"] - table["rent"]
    (found,) = leak_notes(table | {"y": profit.round(2)})
    assert found.columns == ["sales", "wages", "rent"]
    assert found.message.startswith("'sales' - 'wages' - 'rent' gives 'y'.")
    assert not leaks_in(table | {"y": profit + 3 * B})


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes"])
def test_easy_bundled_tables_raise_no_alarm(name):
    assert not leaks_in(getattr(datasets, f"load_{name}")(as_frame=True).frame, "target")


@pytest.mark.skipif(not DATA.exists(), reason="needs the public tables beside the checkout")
@pytest.mark.parametrize("name", ["penguins", "skin", "diamonds", "letter", "sms_spam"])
def test_easy_public_tables_raise_no_alarm(name):
    if name == "penguins":
        assert not leaks_in(DATA / "tables/penguins.csv", "species")
    else:
        assert not leaks_in(pl.read_parquet(DATA / f"bench/{name}.parquet")[::4], "target")
