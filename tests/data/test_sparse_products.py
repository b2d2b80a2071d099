import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

from plainfit._data.sparse_products import sparse_product


@pytest.mark.parametrize("width", [0, 1, 3, 8, 13, 40])
def test_the_product_is_that_of_the_dense_rows(width):
    X = scipy.sparse.random_array((50, 30), density=0.05, rng=0, format="csr")
    matrix = np.random.default_rng(0).normal(size=(30, width))
    assert_allclose(sparse_product(X, matrix), X.toarray() @ matrix, atol=1e-14)
