import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from plainfit.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from tests.linear.tables import dense, noisy, shared, signs, table


def assert_terms_match(summary, result):
    expected = result.params, result.bse, result.tvalues, result.pvalues, *result.conf_int(0.1).T
    for name, column in zip(list(summary.table)[1:7], expected, strict=True):
        assert_allclose(summary.table[name], column, rtol=1e-6, atol=1e-12, err_msg=name)


@pytest.mark.parametrize("cov_type", ["classical", "HC3"])
@pytest.mark.parametrize(("kind", "fit_intercept"), [("unscaled", True), ("sparse", False)])
def test_least_squares_matches_statsmodels(kind, fit_intercept, cov_type):
    X, signal = table(kind)
    y, design = noisy(signal), sm.add_constant(X) if fit_intercept else dense(X)
    result = sm.OLS(y, design).fit(cov_type=cov_type.replace("classical", "nonrobust"))
    model = LinearRegression(fit_intercept=fit_intercept).fit(X, y)
    summary = model.summary(X, y, cov_type=cov_type, confidence=0.9)
    assert_terms_match(summary, result)
    figures = (
        result.rsquared,
        result.rsquared_adj,
        result.scale**0.5,
        result.fvalue,
        result.f_pvalue,
    )
    assert_allclose(list(summary.fit.values())[2:], [*figures, result.llf, result.aic], rtol=1e-7)


@pytest.mark.parametrize("family", [sm.families.Binomial(), sm.families.Poisson()])
def test_logistic_and_poisson_match_statsmodels(family):
    X, signal = table("unscaled", 300)
    weights = np.random.default_rng(0).integers(1, 4, len(X))
    if isinstance(family, sm.families.Binomial):
        model, y, ratio = LogisticRegression(C=np.inf), signs(signal) > 0, "odds_ratio"
    else:
        model, y, ratio = PoissonRegressor(alpha=0), np.floor(np.exp(signal / 2)), "rate_ratio"
    glm = sm.GLM(y * 1.0, sm.add_constant(X), family, freq_weights=weights)
    result, summary = (
        glm.fit(tol=1e-14),
        model.fit(X, y, weights).summary(X, y, weights, confidence=0.9),
    )
    assert_terms_match(summary, result)
    assert_allclose(summary.table[ratio], np.exp(result.params), rtol=1e-5)
    found = [summary.fit[name] for name in ("deviance", "null_deviance", "log_likelihood", "aic")]
    assert_allclose(found, [result.deviance, result.null_deviance, result.llf, result.aic])


def test_logistic_hc3_is_the_sandwich_with_leverages():
    X, signal = table("plain")
    y, Z = signs(signal) > 0, sm.add_constant(X)
    model = LogisticRegression(C=np.inf).fit(X, y)
    p = model.predict_proba(X)[:, 1]
    bread = np.linalg.inv(Z.T * p * (1 - p) @ Z)
    scaled = (y - p) / (1 - p * (1 - p) * np.diag(Z @ bread @ Z.T))
    expected = bread @ (Z.T * scaled**2 @ Z) @ bread
    assert_allclose(model.summary(X, y, cov_type="HC3").covariance, expected, atol=1e-12)


def published_problem(name, file):
    data = pd.read_csv(shared(f"tables/{file}"))
    if name.startswith("default"):
        data = data.assign(student=data.student == "Yes", income=data.income / 1000)
        return LogisticRegression(penalty=None), data, data["default"]
    if name.startswith("prostate"):
        X = data.iloc[:, :8]
        return (
            LinearRegression(),
            ((X - X.mean()) / X.std())[data.train == "T"],
            data.lpsa[data.train == "T"],
        )
    return LinearRegression(), data, data.sales


def test_the_textbooks_tables():
    entries = json.loads(shared("tables/published.json").read_text())
    entries = {name: entry for name, entry in entries.items() if "terms" in entry}
    assert len(entries) == 6
    columns = {
        "coef": "coef",
        "se": "std_error",
        "t": "statistic",
        "z": "statistic",
        "p": "p_value",
    }
    figures = {
        "residual_se": "residual_std_error",
        "r_squared": "r_squared",
        "f_statistic": "f_statistic",
    }
    for name, entry in entries.items():
        model, data, y = published_problem(name, entry["file"])
        X = data[list(entry["terms"])[1:]]
        summary = model.fit(X, y).summary(X, y)
        found = pd.DataFrame(summary.table).set_index("term")
        for term, cells in entry["terms"].items():
            for key, cell in cells.items():
                assert_allclose(found.loc[term, columns[key]], cell["reproduced"], rtol=1e-7)
        for key in figures.keys() & entry.keys():
            assert_allclose(summary.fit[figures[key]], entry[key]["reproduced"], rtol=1e-9)


def test_it_prints_as_an_aligned_table_of_plain_text():
    X, signal = table("plain", 120, 2)
    X, y = pd.DataFrame(X, columns=["age", "a\x1b[2Jb"]), signs(signal)
    lines = str(LogisticRegression(None).fit(X, y).summary(X, y)).splitlines()
    assert lines[2].split()[:5] == ["coef", "std", "error", "z", "p"]
    assert "odds ratio" in lines[2]
    assert [line.split()[0] for line in lines[3:6]] == ["intercept", "age", r"'a\x1b[2Jb'"]
    assert len({len(line) for line in lines[2:6]}) == 1


@pytest.mark.parametrize(
    ("model", "cure"),
    [
        (Ridge(), "LinearRegression"),
        (LinearRegression(positive=True), "positive=False"),
        (LogisticRegression(), "C=np.inf"),
        (LogisticRegression(None, class_weight="balanced"), "class_weight=None"),
        (PoissonRegressor(), "alpha=0"),
    ],
)
def test_a_penalised_fit_is_refused(model, cure):
    X, signal = table("plain")
    with pytest.raises(ValueError, match=cure):
        model.fit(X, signs(signal) > 0).summary(X, signs(signal) > 0)


@pytest.mark.parametrize("model", [LinearRegression(), LogisticRegression(None)])
def test_aliased_columns_and_other_data_are_refused(model):
    X, signal = table("rank-deficient")
    y = signs(signal)
    with pytest.raises(ValueError, match=r"aliased: 'x0', 'x1', 'x2', 'x3', 'x4', 'x5'\."):
        model.fit(X, y).summary(X, y)
    with pytest.raises(ValueError, match="not the best fit"):
        model.fit(X[:60, 5:], y[:60]).summary(X[60:, 5:], y[60:])


@pytest.mark.filterwarnings("ignore:The classes are perfectly separated")
@pytest.mark.parametrize("model", [LogisticRegression(None), PoissonRegressor(alpha=0)])
@pytest.mark.parametrize("is_complete", [True, False])
def test_separation_names_the_column(model, is_complete):
    X, signal = table("plain", 120, 3)
    y = signs(signal) > 0
    X[:, 1] = ~y & (is_complete or np.arange(len(y)) < 20)
    with pytest.raises(ValueError, match=r"separation: in some rows, 'x1' predict"):
        model.fit(X, y).summary(X, y)
