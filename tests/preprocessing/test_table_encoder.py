from datetime import UTC, date, datetime, timedelta, timezone

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils import estimator_checks

import plainfit
from plainfit.preprocessing import TableEncoder

NAN = np.nan
TABLE = pl.DataFrame(
    {
        "age": [10, None, 30, 20],
        "port": ["S", "C", None, "S"],
        "paid": [True, False, None, True],
        "day": [date(1970, 1, 2), date(1970, 1, 5), None, date(1970, 1, 2)],
    }
)
CODES = [[10, 1, 1, 1, 2, 4], [NAN, 0, 0, 4, 5, 0], [30] + [NAN] * 5, [20, 1, 1, 1, 2, 4]]
LIBRARIES = {
    "polars": lambda table: table,
    "polars categories": lambda table: table.cast({"port": pl.Categorical}),
    "arrow": lambda table: table.to_arrow(),
    "pandas": lambda table: table.to_pandas(),
    "pandas nullable": lambda table: table.to_pandas().convert_dtypes(),
    "pandas arrow": lambda table: table.to_pandas(use_pyarrow_extension_array=True),
    "pandas objects": lambda table: pd.DataFrame(table.to_dicts(), dtype=object),
}


@pytest.mark.parametrize("library", LIBRARIES)
def test_codes_are_the_same_from_any_library(library):
    table = LIBRARIES[library](TABLE)
    encoder = TableEncoder("codes").fit(table)
    names = ["age", "port", "paid", "day_days", "day_day", "day_weekday"]
    assert encoder.get_feature_names_out().tolist() == names
    assert encoder.categorical_features_.tolist() == [name == "port" for name in names]
    assert_array_equal(encoder.transform(table), CODES)
    assert_array_equal(encoder.transform(TABLE[2:3]), CODES[2:3])


def test_lists_of_rows_keep_their_numbers():
    assert_array_equal(TableEncoder("codes").fit_transform(TABLE.rows()), CODES)


def test_onehot_fills_flags_and_scales():
    encoder = TableEncoder().fit(TABLE["age", "port"])
    names = ["age", "age_missing", "port_C", "port_S", "port_missing"]
    assert encoder.get_feature_names_out().tolist() == names
    new = pl.DataFrame({"age": [None, 40, 20], "port": ["Q", None, "S"]})
    expected = [[0, 1, 0, 0, 0], [20 / np.std([10, 20, 30]), 0, 0, 0, 1], [0, 0, 0, 1, 0]]
    assert_allclose(encoder.transform(new), expected)
    unscaled = TableEncoder(standardize=False).fit(TABLE["age", "port"])
    assert unscaled.transform(new)[:, 0].tolist() == [20, 40, 20]


def test_scaling_tells_a_constant_from_a_tiny_or_huge_column():
    pattern = np.tile([-1.0, 1.0], 150)
    X = np.column_stack([np.full(300, 73.3), 1e-200 * pattern, 1e200 * pattern])
    assert_allclose(TableEncoder().fit_transform(X), np.c_[0 * pattern, pattern, pattern])


def test_rare_and_new_categories_share_a_column():
    encoder = TableEncoder(max_categories=3).fit(pl.DataFrame({"k": list("aabcddd")}))
    assert encoder.get_feature_names_out().tolist() == ["k_a", "k_d", "k_other"]
    assert encoder.transform(pl.DataFrame({"k": list("adbz")})).argmax(1).tolist() == [0, 1, 2, 2]


def test_a_new_category_is_not_a_missing_one():
    encoder = TableEncoder("codes").fit(pd.DataFrame({"k": pd.Categorical([7, 9])}))
    assert_array_equal(encoder.transform(pd.DataFrame({"k": [9, 8, NAN]})).T, [[1, 2, NAN]])


def test_parts_of_dates_agree_with_the_calendar():
    start = datetime(1965, 2, 27, tzinfo=UTC)
    moments = [start + timedelta(hours=4999 * step) for step in range(200)]
    local = pd.Series(moments).dt.tz_convert(timezone(timedelta(hours=5)))
    expected = [[m.timestamp() / 86_400, m.month, m.day, m.weekday(), m.hour] for m in moments]
    assert_allclose(TableEncoder("codes").fit_transform(pd.DataFrame({"t": local})), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"age": pl.lit("ten")}, "'age' was a number in fit, but is a category"),
        ({"port": 3}, "'port' was a category in fit, but is a number"),
        ({"age": np.inf}, "infinity, first at row 0 of column 'age'"),
    ],
)
def test_a_column_of_another_kind_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        TableEncoder().fit(TABLE).transform(TABLE.with_columns(**change))


@pytest.mark.parametrize("output", ["onehot", "codes"])
def test_saving(output, tmp_path):
    table = TABLE.with_columns(nothing=None)
    encoder = TableEncoder(output).fit(table)
    plainfit.save(encoder, tmp_path / "e.plainfit")
    loaded = plainfit.load(tmp_path / "e.plainfit")
    assert_array_equal(loaded.transform(table), encoder.transform(table))
    assert_array_equal(loaded.get_feature_names_out(), encoder.get_feature_names_out())


@pytest.mark.parametrize("output", ["onehot", "codes"])
def test_scikit_learn_conventions(output):
    estimator_checks.check_estimator(TableEncoder(output), on_skip=None)
    estimator_checks.check_transformer_get_feature_names_out_pandas("", TableEncoder(output))


SENTENCES = [
    f"Call {n:03} now to win a {'big ' * (n % 3)}prize, said w{'x' * n}" for n in range(24)
]


def test_words_match_scikit_learns_tf_idf():
    texts = ["red fox", "Red red hen", "fox and hen", None, "a hen", "owl"]
    encoder = TableEncoder(text_features=["t"]).fit(pl.DataFrame({"t": texts}))
    assert list(encoder.get_feature_names_out()) == [
        "t_has_fox",
        "t_has_hen",
        "t_has_red",
        "t_length",
    ]
    oracle = TfidfVectorizer(binary=True, smooth_idf=False, min_df=2)
    expected = oracle.fit_transform([text or "" for text in texts]).toarray()
    found = encoder.transform(pl.DataFrame({"t": texts}))
    assert_allclose(found, np.c_[expected, np.log10([3, 4, 4, 1, 3, 2])])


@pytest.mark.parametrize("output", ["onehot", "codes"])
def test_prose_is_found_and_survives_saving(output, tmp_path):
    table = pl.DataFrame({"text": SENTENCES, "port": ["S", "C"] * 12, "age": range(24)})
    dense = TableEncoder(output, knots=3).fit(table)
    assert dense.kinds_ == ["text", "category", "number"]
    assert "text_has_000" in dense.get_feature_names_out()
    plainfit.save(TableEncoder(output, knots=3, sparse=True).fit(table), tmp_path / "e.plainfit")
    sparse = plainfit.load(tmp_path / "e.plainfit")
    for rows in (table, table.with_columns(text=None)):
        assert_array_equal(sparse.transform(rows).toarray(), dense.transform(rows))
    assert TableEncoder(text_features=[]).fit(table).kinds_[0] == "category"
    with pytest.raises(ValueError, match="text_features"):
        TableEncoder(text_features=["txet"]).fit(table)


def test_ramps_span_the_broken_lines_and_stay_in_range():
    encoder = TableEncoder(standardize=False, knots=2).fit([[0], [1], [2], [6], [10], [NAN]])
    assert list(encoder.get_feature_names_out()) == [
        "x0",
        "x0_missing",
        "x0_above_0.0",
        "x0_above_2.0",
    ]
    expected = [[0, 0, 0, 0], [1, 0, 0.5, 0], [4, 0, 1, 0.25], [10, 0, 1, 1], [3.8, 1, 1, 0.225]]
    assert_allclose(encoder.transform([[-5], [1], [4], [1e9], [NAN]]), expected)


@pytest.mark.parametrize("sparse", [False, True])
def test_a_long_table_is_encoded_on_several_threads_as_its_rows_are(sparse):
    repeated = pl.concat([TABLE] * 15_000)
    with joblib.parallel_config(n_jobs=3):
        found = TableEncoder(sparse=sparse).fit_transform(repeated)[-4:]
    assert_allclose(
        found.toarray() if sparse else found, TableEncoder().fit_transform(TABLE), atol=1e-9
    )
