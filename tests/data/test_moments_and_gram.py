import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

from plainfit._data.blocks import Rows
from plainfit._data.gram import Products, scatter
from plainfit._data.moments import column_moments

LAYOUTS = [np.asarray, np.asfortranarray, scipy.sparse.csr_array]


def table(n_rows, n_columns):
    """Mostly zeros, but for a column far from the origin and a constant one."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns)) * (rng.uniform(size=(n_rows, n_columns)) < 0.05)
    X[:, 0], X[:, 1] = 1e9 + rng.normal(size=n_rows), 73.3
    return X, rng.normal(5, 1, n_rows), rng.uniform(size=n_rows) * (rng.uniform(size=n_rows) < 0.8)


@pytest.mark.parametrize("stored", LAYOUTS)
@pytest.mark.parametrize("shape", [(9, 3), (1001, 62), (7000, 37), (801, 1160)])
def test_scatter_is_the_weighted_covariance(stored, shape):
    X, y, weights = table(*shape)
    found = scatter(Rows(stored(X), y, weights))
    both = np.column_stack([X, y])
    expected = np.cov((both - both[0]).T, aweights=weights, bias=True)
    assert_allclose(found.products / found.weight, expected, atol=1e-13)
    assert_allclose(found.mean, np.average(both, axis=0, weights=weights), rtol=1e-13, atol=1e-15)
    assert found.products[1, 1] == 0


@pytest.mark.parametrize("stored", LAYOUTS)
def test_moments_skip_missing_cells_and_merge(stored):
    X, _, weights = table(500, 6)
    X[:400, 0] = X[::7, 3] = np.nan
    halves = (Rows(stored(X[h]), weights=weights[h]) for h in (slice(300), slice(300, None)))
    first, second = (column_moments(rows, skip_nan=True) for rows in halves)
    whole = column_moments(Rows(stored(X), weights=weights), skip_nan=True)
    for j, column in enumerate(X.T):
        cells, kept = column[~np.isnan(column)], weights[~np.isnan(column)]
        variance = np.cov(cells - cells[0], aweights=kept, bias=True)
        for found in (whole, first.merged(second)):
            expected = kept.sum(), np.average(cells, weights=kept), variance
            assert_allclose([each[j] for each in found], expected, rtol=1e-10)


@pytest.mark.parametrize("stored", LAYOUTS)
@pytest.mark.parametrize("summarise", [scatter, column_moments])
@pytest.mark.parametrize("n_columns", [40, 1100])
@pytest.mark.parametrize(
    ("value", "message"),
    [(np.nan, "NaN.*row 5"), (np.inf, "infinity.*row 5"), (1e200, "too large")],
)
def test_the_passes_refuse_what_is_not_finite(stored, summarise, n_columns, value, message):
    X = table(1000, n_columns)[0]
    X[5, 2] = value
    with pytest.raises(ValueError, match=message):
        summarise(Rows(stored(X)))


@pytest.mark.parametrize("stored", LAYOUTS)
@pytest.mark.parametrize("n_columns", [3, 16, 45])
def test_products_of_chosen_rows_and_several_targets(stored, n_columns):
    rng = np.random.default_rng(0)
    X, y, centre = rng.random((3000, n_columns)), rng.random((3000, 2)), rng.random(n_columns + 2)
    chosen, weights = np.flatnonzero(rng.random(3000) < 0.6), rng.random(3000)
    X[np.setdiff1d(np.arange(3000), chosen)] = np.nan  # No neighbour of a chosen row may be read.
    A = np.column_stack([np.column_stack([X, y]) - centre, np.ones(3000)])[chosen]
    found = Products(stored(X), centre, y=y).lower(np.sqrt(weights[chosen]), chosen)
    assert_allclose(np.tril(found), np.tril(A.T * weights[chosen] @ A), atol=1e-10)
