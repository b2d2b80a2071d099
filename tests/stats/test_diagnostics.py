"""VIF, PSI, corrections for many tests, and bias and variance."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.tree import ExtraTreeRegressor
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.outliers_influence import variance_inflation_factor

from plainfit import stats

TABLES = Path(__file__).parents[3] / "shared/data/tables"


def correlated():
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 300))
    return np.column_stack([a, b, a + b / 1.5 + c / 2.6, d])


def test_vif_agrees_with_statsmodels_in_any_units():
    X = correlated()
    with_ones = np.column_stack([X, np.ones(len(X))])
    expected = [variance_inflation_factor(with_ones, j) for j in range(4)]
    for form in (X, X * [1e-9, 1, 1e9, 1] + [0, 1e7, 0, 0], pl.DataFrame(X), X.tolist()):
        factors = list(stats.vif(form).values())
        assert_allclose(factors, expected)
        assert [each.verdict for each in factors] == ["moderate", "low", "severe", "low"]


def test_only_columns_in_an_exact_dependence_are_infinite():
    X = correlated()
    expected = list(stats.vif(X).values())
    extra = np.column_stack([X, X[:, 0], np.full(300, 0.1)])
    assert_allclose(list(stats.vif(extra).values()), [np.inf, *expected[1:], np.inf, np.inf])
    summed = stats.vif(np.column_stack([X, X[:, 0] - 3 * X[:, 1]]))
    assert np.isinf(list(summed.values())).tolist() == [True, True, False, False, True]


def test_a_column_of_categories_gets_one_generalised_factor():
    X = correlated()
    table = pd.DataFrame({"x": X[:, 2], "band": pd.qcut(X[:, 0], 4, list("abcd")), "z": X[:, 1]})
    R = np.corrcoef(pd.get_dummies(table, drop_first=True).to_numpy(float).T)
    gvif = np.linalg.det(R[:2, :2]) * np.linalg.det(R[2:, 2:]) / np.linalg.det(R)
    inverse = np.linalg.inv(R)
    expected = {"x": inverse[0, 0], "band": gvif ** (1 / 3), "z": inverse[1, 1]}
    assert stats.vif(table) == pytest.approx(expected)
    gappy = pd.concat([table, pd.DataFrame({"x": [np.nan], "band": "e", "z": 0})])
    with pytest.warns(UserWarning, match="Left out 1 of 301"):
        assert stats.vif(gappy) == pytest.approx(expected)
    repeats = np.arange(300) % 3
    repeated = stats.vif(table.loc[table.index.repeat(repeats)])
    assert stats.vif(table, sample_weight=repeats) == pytest.approx(repeated)


def test_vif_refuses_identifiers():
    with pytest.raises(ValueError, match="'id' has the most"):
        stats.vif(pl.DataFrame({"x": range(6000), "id": list(map(str, range(6000)))}))


@pytest.mark.skipif(not TABLES.exists(), reason="needs the reference tables")
def test_the_published_factors_of_the_credit_data():
    published = json.loads((TABLES / "published.json").read_text())["credit_vif"]["vif"]
    expected = {name: each["reproduced"] for name, each in published.items()}
    assert stats.vif(pl.read_csv(TABLES / "credit.csv")[list(expected)]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("shift", "verdict"), [(0.1, "stable"), (0.4, "moderate"), (1, "significant")]
)
def test_psi_is_the_textbook_sum(shift, verdict):
    rng = np.random.default_rng(1)
    reference, current = rng.normal(size=5000), rng.normal(shift, size=4000)
    edges = [-np.inf, *np.quantile(reference, np.arange(1, 10) / 10), np.inf]
    r, c = (np.histogram(each, edges)[0] / len(each) for each in (reference, current))
    drift = pickle.loads(pickle.dumps(stats.psi(reference, current)))
    assert (drift, drift.verdict) == (pytest.approx((c - r) @ np.log(c / r)), verdict)
    assert_allclose([each.current for each in drift.bins], c)


DRAWS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "mostly zero, with gaps": lambda rng, n: rng.choice([0, 0, 0, 1, np.nan], n) * rng.random(n),
    "rare labels": lambda rng, n: rng.zipf(1.5, n).astype(str),
}


@pytest.mark.parametrize("kind", DRAWS)
@pytest.mark.parametrize("sizes", [(8, 8), (100, 100), (2000, 25), (25, 2000)])
def test_two_samples_of_one_distribution_are_stable(kind, sizes):
    rng, rounds = np.random.default_rng(2), 120
    verdicts = [stats.psi(*(DRAWS[kind](rng, n) for n in sizes)).verdict for _ in range(rounds)]
    assert verdicts.count("stable") / rounds >= 0.95 - 2 * np.sqrt(0.95 * 0.05 / rounds)


def test_every_kind_of_change_is_seen():
    x = np.random.default_rng(3).random(600)
    days = pd.Series(pd.date_range("2024-01-01", periods=600))
    changes = {
        "beyond the range": (x[:30], x[:30] + 100),
        "goes missing": (x, np.where(np.arange(600) % 3, x, np.nan)),
        "was missing": ([None] * 600, x),
        "leaves a constant": (np.ones(600), 1 - x),
        "leaves a crowded top": (np.minimum(x, 0.05), np.minimum(x, 0.6) / 12),
        "a rare flag rises": (x < 0.02, x < 0.2),
        "a new label": (pl.Series(["a", "b"] * 300), ["a", "b", "c"] * 200),
        "half of many labels are new": [
            np.arange(n, n + 300).repeat(30).astype(str) for n in (0, 150)
        ],
        "later dates": (days[:300], days[300:]),
    }
    for name, pair in changes.items():
        assert stats.psi(*pair).verdict == "significant", name
    assert stats.psi(np.arange(900).astype(str), np.arange(900, 1800).astype(str)) < 0.1
    with pytest.raises(ValueError, match="one kind"):
        stats.psi([1, 2], ["1", "2"])


def test_a_crowded_value_has_its_own_bin():
    x = np.concatenate([-np.arange(1.0, 31), np.zeros(60), np.arange(1.0, 31), [np.nan]])
    labels = [each.label for each in stats.psi(x, x, bins=3).bins]
    assert labels == ["(-inf, 0)", "0", "(0, inf)", "(missing)"]


def test_silhouette_bands():
    verdicts = [stats.silhouette_verdict(score).verdict for score in (0.24, 0.25, 0.5, 0.7, 0.71)]
    assert verdicts == ["none", "weak", "reasonable", "reasonable", "strong"]


@pytest.mark.parametrize("method", ["bonferroni", "holm"])
def test_corrections_agree_with_statsmodels(method):
    p = np.random.default_rng(4).random(30) ** 6
    significant, adjusted, *_ = multipletests(p, 0.1, method)
    result = getattr(stats, method)(p, alpha=0.1)
    assert_array_equal(result.significant, significant)
    assert_allclose(result.adjusted, adjusted)


def test_bias_and_variance_of_problems_whose_values_are_known():
    rng = np.random.default_rng(5)
    X, X_test = rng.normal(size=(2, 2000, 5))

    def truth(rows):
        return 2 * rows[:, 0]

    y, y_test = (truth(rows) + rng.normal(size=2000) for rows in (X, X_test))
    known = {"X_test": X_test, "y_test": y_test, "true_function": truth, "n_rounds": 200}
    constant = stats.bias_variance(DummyRegressor(), X, y, **known)
    assert_allclose(constant, [5, 4, 5 / 2000, 1], rtol=0.2)
    line = stats.bias_variance(LinearRegression(), X, y, **known)
    assert line.variance == pytest.approx(6 / 2000, rel=0.2)  # σ²·(p + 1) / n
    assert line.bias_squared < 0.01


def test_without_the_true_function_noise_is_inside_the_bias():
    rng = np.random.default_rng(6)
    X, y = pl.DataFrame(rng.random((200, 2))), rng.normal(size=200)
    parts = stats.bias_variance(ExtraTreeRegressor(), X, y, n_rounds=10)
    assert parts.noise is None
    assert parts.bias_squared > 0.8
    assert parts == stats.bias_variance(ExtraTreeRegressor(), X, y, n_rounds=10)
    with pytest.raises(ValueError, match="predict_proba"):
        stats.bias_variance(RidgeClassifier(), X, y > 0)


def test_bias_and_variance_of_a_classifier_split_its_brier_score():
    rng = np.random.default_rng(8)
    X = rng.random((4000, 1))  # The chance of "yes".
    y = np.where(rng.random(4000) < X[:, 0], "yes", "no")
    parts = stats.bias_variance(
        DummyClassifier(), X, y, true_function=lambda p: np.hstack([1 - p, p])
    )
    assert_allclose(parts, [1 / 4, 1 / 12, 1 / 4 / 3000, 1 / 6], rtol=0.25)
    y[0] = "odd"  # Many resamples lack this class.
    assert stats.bias_variance(DummyClassifier(), X, y, n_rounds=10).error == pytest.approx(
        1 / 4, rel=0.01
    )


@pytest.mark.parametrize(("n_categories", "n_current"), [(300, 3000), (2000, 3000), (300, 150)])
def test_psi_sees_rare_categories_being_replaced(n_categories, n_current):
    rng = np.random.default_rng(7)

    def draw(size, first=0):
        return (first + rng.integers(n_categories, size=size)).astype(str)

    drift = stats.psi(draw(3000), draw(n_current, first=n_categories))
    assert drift.verdict == "significant"
    assert "(new)" in [each.label for each in drift.bins]
    alike = [stats.psi(draw(3000), draw(n_current)) for _ in range(10)]
    assert not {"(new)", "(gone)"} & {each.label for drift in alike for each in drift.bins}


def test_psi_of_identifiers_is_stable():
    names = np.arange(2000).astype(str)
    assert stats.psi(names[:1000], names[1000:]) == 0
    assert stats.psi(names[:1900], names[1900:]) == 0
