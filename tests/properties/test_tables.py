"""The encoder and the table models, on tables of every kind of column, with missing cells."""

import datetime
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier

import plainfit
from plainfit._runtime import cores
from plainfit.linear_model import LogisticRegression, Ridge
from plainfit.preprocessing import TableEncoder
from plainfit.table_model import KernelRidgeRegressor, TableClassifier, TableMember, TableRegressor
from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor
from tests.properties.catalogue import answer
from tests.runtime.interrupts import ctrl_c_at

WORDS = ["good", "bad", "fast", "slow", "very", "the", "parcel", "came", "late", "was", "é", "ok"]
CODES = TableEncoder("codes", max_words=5)
ONE_HOT = TableEncoder(max_categories=5, max_words=5, knots=2)
STUMPS = {"max_depth": 2, "random_state": 0}
MODELS = {
    "one-hot": ONE_HOT,
    "codes": CODES,
    "classifier": TableClassifier(
        [
            TableMember(ONE_HOT, LogisticRegression(tol=1e-14), calibration=(0.01, 0.9, 0.1)),
            TableMember(CODES, DecisionTreeClassifier(**STUMPS)),
        ],
        [0.5, 0.4],
    ),
    "regressor": TableRegressor(
        [TableMember(CODES, DecisionTreeRegressor(**STUMPS), base=TableMember(ONE_HOT, Ridge()))],
        [0.9],
    ),
}
each_model = pytest.mark.parametrize("name", MODELS)
predictors = pytest.mark.parametrize("name", ["classifier", "regressor"])
seeded = pytest.mark.parametrize("seed", range(3))


def table(seed, n_rows=240):
    """X, y and queries. Categories tie in number, and the queries have new ones."""
    rng, n = np.random.default_rng(seed), n_rows + 40
    amounts, towns = np.round(64 * rng.normal(size=n)) / 64, rng.permutation(n) % 8
    towns[-3:] = 8
    start = datetime.datetime(2020, 1, 1)
    columns = {
        "amount": amounts.tolist(),
        "count": rng.integers(50, size=n).tolist(),
        "paid": (rng.random(n) < 0.5).tolist(),
        "town": [f"town {'abcdefghi'[town]}" for town in towns],
        "sold": [start + datetime.timedelta(hours=int(h)) for h in rng.integers(2000, size=n)],
        "clock": [f"{rng.integers(24):02}:{rng.integers(60):02}" for _ in range(n)],
        "review": [" ".join(rng.choice(WORDS, 9)) for _ in range(n)],
    }
    for cells in columns.values():
        for row in rng.choice(n, n // 20):
            cells[row] = None
    X, y = pl.DataFrame(columns), amounts + towns % 3 + rng.normal(size=n)
    return X[:n_rows], y[:n_rows], X[n_rows:]


def fit(name, X, y, model=None, **options):
    model = clone(MODELS[name]) if model is None else model
    return model.fit(X, np.digitize(y, [0.5, 1.5]) if is_classifier(model) else y, **options)


def assert_same(found, expected):
    assert np.nanmax(expected) > np.nanmin(expected)
    assert_allclose(found, expected, rtol=0, atol=1e-6)


@seeded
@each_model
def test_the_order_of_the_rows(name, seed):
    X, y, queries = table(seed)
    order = np.random.default_rng(seed).permutation(len(X))
    assert_same(answer(fit(name, X[order], y[order]), queries), answer(fit(name, X, y), queries))


@seeded
@pytest.mark.parametrize("name", ["one-hot", "classifier", "regressor"])
def test_the_origin_and_units_of_a_number(name, seed):
    X, y, queries = table(seed)
    change = pl.col("amount") * 2.0**-30 + 1, pl.col("count") * 1000 + 2**40
    found = answer(fit(name, X.with_columns(change), y), queries.with_columns(change))
    assert_same(found, answer(fit(name, X, y), queries))


@predictors
def test_columns_are_found_by_name(name):
    X, y, queries = table(0)
    model = fit(name, X, y)
    others = queries.select(queries.columns[::-1]).with_columns(unknown=1)
    assert_array_equal(answer(model, others), answer(model, queries))


@seeded
@predictors
def test_a_row_of_weight_zero_is_left_out(name, seed):
    X, y, queries = table(seed)
    weights = np.random.default_rng(seed).integers(3, size=len(X))
    kept = weights > 0
    absurd = X.with_columns(pl.col("amount") * np.where(kept, 1, 1e9))
    found = answer(fit(name, absurd, y, sample_weight=weights), queries)
    expected = answer(fit(name, X.filter(kept), y[kept], sample_weight=weights[kept]), queries)
    assert_same(found, expected)


@seeded
def test_only_the_ratios_of_a_kernel_ridges_weights_matter(seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(120, 3)), rng.integers(3, size=120)
    y, kept = np.sin(X[:, 0]) + rng.normal(size=120), weights > 0
    expected = KernelRidgeRegressor(random_state=0).fit(X[kept], y[kept], weights[kept]).predict(X)
    assert_same(KernelRidgeRegressor(random_state=0).fit(X, y, 1e4 * weights).predict(X), expected)


CONTAINERS = {
    "pandas": lambda X: X.to_pandas(),
    "nullable pandas": lambda X: X.to_pandas().convert_dtypes(),
    "pandas on Arrow": lambda X: X.to_pandas(use_pyarrow_extension_array=True),
    "pandas categories": lambda X: X.to_pandas().astype({"town": "category"}),
    "Arrow": lambda X: X.to_arrow(),
    "categories": lambda X: X.cast({"town": pl.Categorical}),
    "narrow": lambda X: X.cast({"amount": pl.Float32, "count": pl.Int8, "sold": pl.Datetime("ms")}),
    "in chunks": lambda X: pl.concat([X[:7], X[7:]], rechunk=False),
}


@pytest.mark.parametrize("container", CONTAINERS)
@each_model
def test_the_container(name, container):
    X, y, queries = table(0)
    convert, usual = CONTAINERS[container], fit(name, X, y)
    other, expected = fit(name, convert(X), y), answer(usual, queries)
    assert_same(answer(other, convert(queries)), expected)
    assert_same(answer(other, queries), expected)
    assert_same(answer(usual, convert(queries)), expected)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@predictors
def test_a_file_serves_as_its_frame(name, suffix, tmp_path):
    X, y, queries = table(0)
    for part, stem in ((X, "old"), (queries, "new")):
        getattr(part, f"write_{suffix}")(tmp_path / f"{stem}.{suffix}")
    found = answer(fit(name, tmp_path / f"old.{suffix}", y), tmp_path / f"new.{suffix}")
    assert_same(found, answer(fit(name, X, y), queries))


@pytest.mark.parametrize(
    "convert", [pl.DataFrame, pl.DataFrame.to_pandas], ids=["Polars", "pandas"]
)
@each_model
def test_a_row_alone_gets_the_same_answer(name, convert):
    X, y, queries = table(1)
    model = fit(name, X, y)
    alone = [answer(model, convert(queries[row : row + 1])) for row in range(len(queries))]
    assert_same(np.concatenate(alone), answer(model, queries))


@pytest.mark.parametrize("name", ["one-hot", "codes"])
def test_sparse_output_holds_the_same_numbers(name):
    X, _, queries = table(0)
    found = clone(MODELS[name]).set_params(sparse=True).fit(X).transform(queries)
    assert_array_equal(found.toarray(), clone(MODELS[name]).fit(X).transform(queries))


@each_model
def test_nothing_is_kept_from_an_earlier_fit_or_lost_in_a_copy(name, tmp_path):
    X, y, queries = table(0)
    earlier, expected = table(1, 90), answer(fit(name, X, y), queries)
    model = fit(name, X, y, fit(name, earlier[0].drop("count"), earlier[1]))
    plainfit.save(model, tmp_path / "model.plainfit")
    for each in (
        model,
        pickle.loads(pickle.dumps(model)),
        plainfit.load(tmp_path / "model.plainfit"),
    ):
        assert_array_equal(answer(each, queries), expected)


@each_model
def test_threads_change_no_bit(name, monkeypatch):
    monkeypatch.setattr(cores, "_WORK_PER_THREAD", 1)
    X, y, _ = table(0, 1500)
    with joblib.parallel_config(n_jobs=1):
        expected = answer(fit(name, X, y), X)
    with joblib.parallel_config(n_jobs=3), ThreadPoolExecutor(3) as callers:
        shared = fit(name, X, y)
        for found in callers.map(answer, [shared] * 3, [X] * 3):
            assert_array_equal(found, expected)


@each_model
def test_ctrl_c_ends_a_fit_and_spoils_nothing(name):
    X, y, queries = table(0)
    model = fit(name, X, y)
    expected = answer(model, queries)
    for step in (10, 40, 130):
        with pytest.raises(KeyboardInterrupt), ctrl_c_at(step, within=plainfit.__path__[0]):
            fit(name, X, y, model)
    gc.collect()
    assert_array_equal(answer(fit(name, X, y, model), queries), expected)
