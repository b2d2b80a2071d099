from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.utils import check_array

from plainfit._data.features import check_features, check_matrix
from plainfit._data.labels import factorize
from plainfit._data.parameters import check_integer, check_number, draw_seed
from plainfit._data.targets import check_labels, check_numbers, check_weights, class_weights


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_array_is_not_copied(dtype):
    X = np.ones((4, 6), dtype, order="F")[::2]
    assert check_features(SimpleNamespace(), X, reset=True) is X


@pytest.mark.parametrize(
    "make", [np.asarray, np.asfortranarray, pd.DataFrame, scipy.sparse.csc_array]
)
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("n_rows", [9, 400_000])
def test_cell_that_is_not_finite_is_located(make, value, word, n_rows):
    X = np.zeros((n_rows, 3))
    X[-2, 2] = value
    with pytest.raises(ValueError, match=f"{word}, first at row {n_rows - 2}, column 2"):
        check_matrix(make(X), sparse="csr")


def test_lazy_frame_is_told_to_collect():
    with pytest.raises(TypeError, match=r"X\.collect\(\)"):
        check_features(SimpleNamespace(), pl.LazyFrame({"a": [1]}), reset=True)


def test_masked_cell_is_missing():
    X = check_matrix(np.ma.array([[1, 2]], mask=[[False, True]]), values="finite or NaN")
    assert np.isnan(X).tolist() == [[False, True]]


def test_sparse_duplicates_are_summed_in_a_copy():
    X = scipy.sparse.csr_array(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3]), shape=(1, 3))
    checked = check_matrix(X, sparse="csr")
    assert (checked.indices.tolist(), checked.data.tolist()) == ([0, 2], [2, 5])
    assert X.indices.tolist() == [2, 0, 2]


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_unsorted_sparse_input_keeps_its_format_and_values(layout):
    X = getattr(scipy.sparse, f"{layout}_array")(([1.0, 2, 3, 4], [1, 0, 1, 0], [0, 2, 4]))
    checked = check_matrix(X, sparse=layout)
    assert (checked.format, checked.indices.tolist()) == (layout, [0, 1, 0, 1])
    assert checked.toarray().tolist() == X.toarray().tolist()


def test_sparse_index_out_of_range_is_refused():
    X = scipy.sparse.csr_array(np.eye(2))
    X.indices[1] = 9
    with pytest.raises(ValueError, match="indices"):
        check_matrix(X, sparse="csr")


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array, lambda v: np.array(v, object)])
@pytest.mark.parametrize("values", [["a", "b", "é"], [-4, 7, 10**12], [0.5, 1.5, 2.5]])
@pytest.mark.parametrize("repeats", [1, 1000])
def test_factorize_sorts_values_and_marks_the_missing(make, values, repeats):
    column = make([values[2], None, values[0], values[1], values[0]] * repeats)
    found, codes = factorize(pa.chunked_array([column]) if make is pa.array else column)
    assert found.tolist() == values
    assert codes.tolist() == [2, -1, 0, 1, 0] * repeats


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.uint64])
def test_factorize_handles_the_ends_of_each_integer_type(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    for pair in ([low, high], [high - 1, high]):
        found, codes = factorize(np.array(pair[::-1] * 20, dtype))
        assert (found.tolist(), codes.tolist()) == (pair, [1, 0] * 20)


@pytest.mark.parametrize(
    ("values", "dtype", "kind"), [([False, True], "boolean", "b"), ([-4, 7], "Int64", "i")]
)
def test_nullable_labels_keep_their_type(values, dtype, kind):
    classes, _ = check_labels(pd.Series(values, dtype=dtype), 2)
    assert (classes.tolist(), classes.dtype.kind) == (values, kind)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", None], "missing label, first at row 1"),
        (["a", np.nan], "missing label, first at row 1"),
        (pd.Series([pd.NA, 1], dtype="Int64"), "missing label, first at row 0"),
        ([0.5, 1.0], "continuous"),
        ([1, 2, 3], "X has 2 rows but y has 3"),
        ([[1, 2], [3, 4]], "1d array"),
    ],
)
def test_impossible_labels_are_explained(y, message):
    with pytest.raises(ValueError, match=message):
        check_labels(y, 2)


def test_missing_number_in_y_is_located():
    with pytest.raises(ValueError, match="y contains NaN, first at row 1"):
        check_numbers(pd.Series([1, None], dtype="Int64"), 2)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -2], "-2 at row 1"),
        ([0, 0], "zero"),
        ([1], "2 rows"),
        ([1e308, 1e308], "Rescale"),
        ([1, np.nan], "NaN"),
    ],
)
def test_impossible_weights_are_explained(weights, message):
    with pytest.raises(ValueError, match=message):
        check_weights(weights, 2)


def test_balanced_classes_count_rows_by_their_weights():
    classes, codes = check_labels(list("aabc"), 4)
    assert class_weights("balanced", classes, codes, np.array([1, 3, 1, 0.0])).tolist() == [
        0.625,
        2.5,
        0,
    ]


def test_misspelt_class_weight_is_refused_but_an_absent_class_is_not():
    classes, codes = check_labels(["no", "yes"], 2)
    with pytest.raises(ValueError, match="'Yes'"):
        class_weights({"Yes": 5}, classes, codes, None)
    assert class_weights({"no": 1, "yes": 5, "maybe": 2}, classes, codes, None).tolist() == [1, 5]


@pytest.mark.parametrize("value", [True, "1", None, np.nan, np.inf, -1])
def test_parameter_errors_say_what_is_wanted(value):
    with pytest.raises(ValueError, match="'alpha' parameter must be a number that is at least 0"):
        check_number("alpha", value, at_least=0)
    with pytest.raises(TypeError, match="whole number of at least 1"):
        check_integer("k", value, at_least=1)


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_generator_gives_a_new_but_repeatable_seed_each_time(make):
    generator = make(0)
    assert draw_seed(generator) == draw_seed(make(0)) != draw_seed(generator)


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("kinds", ["ff", "fd", "ld", "if", "ll", "?d", "??", "Bf"])
def test_frames_of_numbers_are_read_as_scikit_learn_reads_them(library, kinds):
    frame = library.DataFrame({f"x{j}": np.array([0, 1, 3], kind) for j, kind in enumerate(kinds)})
    expected = check_array(frame, dtype=[np.float64, np.float32])
    np.testing.assert_array_equal(check_matrix(frame), expected, strict=True)
