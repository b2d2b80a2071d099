import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

from plainfit._data.copies import chosen_rows, converted

X = np.random.default_rng(0).integers(-99, 99, (70_001, 18))


@pytest.mark.parametrize(
    "source", [X, np.asfortranarray(X), X[::-1, ::2], X.reshape(1, -1), X > 0, X[:9]]
)
def test_a_converted_matrix_keeps_its_cells_and_its_order(source):
    copy, expected = converted(source, np.float64), source.astype(np.float64)
    assert_array_equal(copy, expected, strict=True)
    assert copy.strides == expected.strides


@pytest.mark.parametrize(
    "rows", [[], [4], [3, 4, 5], [3, 3, 5], [3, 5, 4, 6], [-2, -1, 0], np.arange(70_001)[::-2]]
)
def test_chosen_rows_are_those_of_indexing(rows):
    rows = np.array(rows, np.intp)
    assert_array_equal(chosen_rows(X, rows), X[rows])
    assert_array_equal(chosen_rows(csr_array(X), rows).toarray(), X[rows])
