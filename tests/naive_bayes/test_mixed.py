"""MixedNB on raw tables, against Bayes' rule by hand with SciPy's distributions."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.special
import scipy.stats
from click.testing import CliRunner
from numpy.testing import assert_allclose

import plainfit
from plainfit.cli import app
from plainfit.naive_bayes import MixedNB


def customers(n_rows=900):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_rows)
    table = pd.DataFrame(
        {
            "plan": np.where(
                rng.random(n_rows) < 0.3 + 0.3 * y, "pro", rng.choice(["a", "b"], n_rows)
            ),
            "wait": rng.exponential(1 + 2 * y),
            "calls": rng.poisson(2 + 3 * y),
            "member": rng.random(n_rows) < 0.2 + 0.5 * y,
            "height": rng.normal(170 + 8 * y, 9),
        }
    ).convert_dtypes()
    return table.mask(rng.random(table.shape) < 0.1), y


def log_likelihood(name, seen, cells):
    if name in ("plan", "member"):
        counts = seen.value_counts() + 1
        return np.log(cells.map(counts / counts.sum()).to_numpy(float, na_value=np.nan))
    mean, x = seen.mean(), cells.to_numpy(float, na_value=np.nan)
    if name == "calls":
        return scipy.stats.poisson.logpmf(x, mean)
    if name == "wait":
        return scipy.stats.expon.logpdf(x, scale=mean)
    return scipy.stats.norm.logpdf(x, mean, seen.std(ddof=0))


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pl.from_pandas])
def test_each_column_gets_its_distribution_and_missing_cells_are_skipped(convert):
    table, y = customers()
    model = MixedNB().fit(convert(table), y)
    expected = ["categorical", "exponential", "poisson", "bernoulli", "normal"]
    assert model.distributions_ == expected
    joint = [
        np.log(np.mean(y == label))
        + np.nansum([log_likelihood(c, table[c][y == label], table[c]) for c in table], axis=0)
        for label in (0, 1)
    ]
    assert_allclose(model.predict_joint_log_proba(convert(table)), np.transpose(joint))


def test_new_impossible_and_missing_cells_leave_the_prior():
    table, y = customers()
    model = MixedNB().fit(table, y)
    odd = pl.DataFrame({"plan": ["new"], "wait": -1.0, "calls": -2, "member": 0.5, "height": None})
    assert_allclose(model.predict_proba(odd), [model.class_prior_])


def test_a_class_of_identical_cells_does_not_veto_the_other_columns():
    y, rng = np.arange(400) % 2, np.random.default_rng(0)
    X = np.column_stack([y * rng.normal(size=400), rng.normal(size=400) + 8 * y])
    assert MixedNB().fit(X, y).predict([[0.01, 0], [0, 8]]).tolist() == [0, 1]


def test_dates_codes_and_empty_columns(tmp_path):
    y = np.arange(60) // 30
    table = pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=60),
            "zip": pd.Categorical(np.where(y, 10115, 80331)),
            "shop": np.arange(60) % 20 * 7,
            "note": None,
        }
    )
    model = MixedNB(distributions={"shop": "categorical"}).fit(table, y)
    assert model.distributions_[:3] == ["normal", "categorical", "categorical"]
    plainfit.save(model, tmp_path / "m.plainfit")
    later = table.assign(zip=table["zip"].astype(float), note="text")
    assert_allclose(
        plainfit.load(tmp_path / "m.plainfit").predict_proba(later), model.predict_proba(table)
    )
    assert model.score(table, y) == 1


@pytest.mark.parametrize(
    ("distributions", "message"),
    [
        ({"plan": "normal"}, "must be categorical"),
        ({"calls": "bernoulli"}, "cannot hold"),
        ({"calls": "gamma"}, "one of"),
        ({"age": "normal"}, "does not have"),
    ],
)
def test_a_distribution_that_cannot_apply_is_refused(distributions, message):
    with pytest.raises(ValueError, match=message):
        MixedNB(distributions=distributions).fit(*customers(50))


def test_a_column_that_changes_kind_is_refused():
    table, y = customers(50)
    with pytest.raises(ValueError, match="'plan' was a category in fit, but is a number"):
        MixedNB().fit(table, y).predict(table.assign(plan=1))


def test_the_command_line_trains_it(tmp_path):
    table, y = customers()
    table.assign(left=np.where(y, "yes", "no")).to_csv(data := tmp_path / "t.csv", index=False)
    options = ["--target", "left", "--model", "bayes", "--json", "--out", tmp_path / "m.plainfit"]
    result = CliRunner().invoke(app, ["train", str(data), *map(str, options)])
    assert json.loads(result.stdout)["scores"]["accuracy"] > 0.8
    model = plainfit.load(tmp_path / "m.plainfit")
    assert_allclose(
        model.predict_proba(data), MixedNB().fit(table, y).predict_proba(table), atol=0.011
    )
