"""Changes to the input that the mathematics ignores, and that every estimator must ignore too."""

import importlib
import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from plainfit._data.blocks import read_only
from plainfit._runtime import cores
from tests.drop_in.swap import FAMILIES
from tests.properties.catalogue import CASES, N_COLUMNS, answer, ignoring

seeded = pytest.mark.parametrize("seed", range(4))


def assert_same(case, found, expected):
    assert np.ptp(expected) > 0
    assert_allclose(found, expected, rtol=0, atol=case.slack * abs(expected).max())


def test_the_catalogue_has_every_estimator():
    packages = {importlib.import_module(f"plainfit.{path}") for each in FAMILIES for path in each}
    names = {
        name
        for package in packages
        for name in package.__all__
        if hasattr(getattr(package, name), "fit")
    }
    assert names <= CASES.keys()


@seeded
@pytest.mark.parametrize("name", ignoring("order"))
def test_the_order_of_the_rows(name, seed):
    case = CASES[name]
    X, y, queries = case.table(seed)
    order = np.random.default_rng(seed).permutation(len(X))
    assert_same(case, case.answer(X[order], y[order], queries), case.answer(X, y, queries))


@seeded
@pytest.mark.parametrize("name", ignoring("origin"))
def test_the_origin_of_each_column(name, seed):
    case = CASES[name]
    X, y, queries = case.table(seed)
    shift = np.random.default_rng(seed).integers(-(2**30), 2**30, N_COLUMNS)
    assert_same(case, case.answer(X + shift, y, queries + shift), case.answer(X, y, queries))


@seeded
@pytest.mark.parametrize("name", ignoring("units"))
def test_the_units_of_each_column(name, seed):
    case = CASES[name]
    X, y, queries = case.table(seed)
    units = 2.0 ** np.random.default_rng(seed).integers(-40, 40, N_COLUMNS)
    assert_same(case, case.answer(X * units, y, queries * units), case.answer(X, y, queries))


@seeded
@pytest.mark.parametrize("name", ignoring("repeats"))
def test_a_whole_weight_repeats_its_row_and_zero_drops_it(name, seed):
    case = CASES[name]
    X, y, queries = case.table(seed)
    counts = np.random.default_rng(seed).integers(4, size=len(X))
    repeated = case.answer(X.repeat(counts, axis=0), y.repeat(counts), queries)
    if "Categorical" not in name:  # Whose codes number the categories, with weight or without.
        X[counts == 0] *= 1e9
    assert_same(case, case.answer(X, y, queries, sample_weight=counts), repeated)


@pytest.mark.parametrize("name", CASES)
def test_any_number_of_threads_gives_the_same_bits(name, monkeypatch):
    monkeypatch.setattr(cores, "_WORK_PER_THREAD", 1)
    case, answers = CASES[name], []
    X, y, _ = case.table(1, case.many_rows)
    for n_jobs in (1, 3):
        with joblib.parallel_config(n_jobs=n_jobs):
            answers.append(case.answer(X, y, X[:2000]))
    assert_array_equal(*answers)


COLUMNS = [f"x{j}" for j in range(N_COLUMNS)]
LAYOUTS = {
    "by column": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "backwards": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "float32": lambda X: X.astype(np.float32),
    "big-endian": lambda X: X.astype(">f8"),
    "objects": lambda X: X.astype(object),
    "lists": lambda X: X.tolist(),
    "pandas": lambda X: pd.DataFrame(X, columns=COLUMNS),
    "Polars": lambda X: pl.DataFrame(X, COLUMNS, orient="row"),
    "CSR": scipy.sparse.csr_array,
    "CSC": scipy.sparse.csc_matrix,
}


@pytest.mark.parametrize("name", CASES)
def test_the_layout_and_container(name):
    case = CASES[name]
    X, y, queries = case.table(1)
    expected = case.answer(X, y, queries)
    is_dense_only = not case.is_same_sparse or not case.model.__sklearn_tags__().input_tags.sparse
    for layout, convert in LAYOUTS.items():
        if not (is_dense_only and layout.startswith("CS")):
            found = case.answer(convert(X), y, convert(queries))
            assert_allclose(found, expected, 0, case.slack * abs(expected).max(), err_msg=layout)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.float16])
@pytest.mark.parametrize("name", CASES)
def test_narrow_numbers_do_not_overflow(name, dtype):
    case = CASES[name]
    X, y, queries = case.table(0)
    lowest = 0 if dtype is np.uint8 or "NB" in name else -120
    X, queries = (np.rint(30 * each).clip(lowest, 120) for each in (X, queries))
    found = case.answer(X.astype(dtype), y, queries.astype(dtype))
    if (name, dtype) == ("StandardScaler", np.float16):  # It answers in float16 too.
        case = case._replace(slack=1e-3)
    assert_same(case, found, case.answer(X, y, queries))


@pytest.mark.parametrize("name", CASES)
def test_nothing_is_kept_from_an_earlier_fit_and_no_input_is_modified(name):
    case = CASES[name]
    X, y, queries = inputs = case.table(0)
    refitted = case.fit(*case.table(1, 90)[:2]).fit(X, y)
    assert_array_equal(answer(refitted, queries), case.answer(X, y, queries))
    assert_array_equal(
        answer(pickle.loads(pickle.dumps(refitted)), queries), answer(refitted, queries)
    )
    for used, fresh in zip(inputs, case.table(0), strict=True):
        assert_array_equal(used, fresh)
