import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from plainfit._data.blocks import Rows


@pytest.fixture(params=[np.asarray, np.asfortranarray, scipy.sparse.csr_array])
def stored(request):
    return request.param


def table(n_rows=1000):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 7)) * (rng.uniform(size=(n_rows, 7)) < 0.4)
    return X, rng.normal(size=n_rows), rng.uniform(size=n_rows)


def weighted_products(block):
    return block.weights.sum(), block.X.T @ (block.weights * block.y)


def test_a_pass_sees_every_row_once_with_its_companions(stored):
    X, y, weights = table()
    rows = Rows(stored(X), y, weights, block_rows=64)
    total, products = rows.reduce(weighted_products)
    assert_allclose(total, weights.sum())
    assert_allclose(products, X.T @ (weights * y))
    assert_allclose(rows.stack(lambda block: block.X @ np.ones(7)), X.sum(axis=1), atol=1e-12)


def test_any_thread_count_gives_the_same_bits(stored):
    X, y, weights = table(20_000)
    alone, shared = (
        Rows(stored(X), y, weights, block_rows=100, n_jobs=n).reduce(weighted_products, cost=1e3)
        for n in (1, 5)
    )
    assert alone[0] == shared[0]
    assert_array_equal(alone[1], shared[1])


def test_sparse_blocks_are_views():
    X = scipy.sparse.csr_array(table()[0])
    assert all(np.shares_memory(each.X.data, X.data) for each in Rows(X, block_rows=64).blocks)
