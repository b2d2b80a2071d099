"""Ranks against NumPy's, and sparse trees against their dense twins."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from sklearn.base import clone

from plainfit.ensemble import RandomForestClassifier, RandomForestRegressor
from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor
from plainfit.tree._builder.ranking import rank_dense


@pytest.mark.parametrize("n_rows", [1, 300, 140_000])
def test_both_copies_hold_the_ranks_of_the_values(n_rows):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=n_rows)
    columns = [
        noise,
        rng.integers(-3, 3, n_rows) * 0.0,  # Both zeros
        rng.integers(256, size=n_rows),
        np.where(noise > 1, np.nan, rng.integers(-500, 500, n_rows)),
        -1 + 1e-13 * noise,  # Only the last bits differ: everywhere,
        rng.integers(n_rows, size=n_rows) * (1 + 1e-15 * noise),  # or here and there.
    ]
    ranks = rank_dense(np.column_stack(columns), n_trees=100, n_threads=2)
    for column, (by_column, by_row, width) in zip(columns, ranks.layouts.tolist(), strict=True):
        copies = [(by_column, width)] + [(by_row, ranks.row_bytes)] * bool(ranks.small_node)
        for first, step in copies:
            places = first + step * np.arange(n_rows)[:, None] + np.arange(width)
            found = ranks.store[places] @ 256 ** np.arange(width)
            assert_array_equal(found, np.unique(column, return_inverse=True)[1])


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(min_samples_leaf=3),
        DecisionTreeClassifier(splitter="random"),
        DecisionTreeRegressor(max_leaf_nodes=60),
        RandomForestClassifier(3),
        RandomForestRegressor(3, max_features=5),
    ],
    ids=str,
)
def test_sparse_matrix_grows_the_trees_of_its_dense_twin(model):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 40)) * (rng.random((900, 40)) < np.geomspace(1, 0.002, 40))
    X[:, ::3], X[:, 1::3] = np.round(X[:, ::3]), np.abs(X[:, 1::3])
    y = 10**7 * np.digitize(X @ rng.normal(size=40) + rng.normal(size=900), [-1, 1])
    X[::9, 5] = np.nan
    sparse = scipy.sparse.csr_array(X)
    sparse.data[::50] = 0  # Stored zeros
    model, weights = clone(model).set_params(random_state=0), rng.integers(3, size=900)
    expected = clone(model).fit(sparse.toarray(), y, weights).apply(sparse.toarray())
    assert_array_equal(model.fit(sparse, y, weights).apply(sparse), expected)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64])
@pytest.mark.parametrize("form", [scipy.sparse.csr_matrix, scipy.sparse.coo_array])
def test_sparse_counts_act_as_their_floats(form, dtype):
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.4, (200, 9)).astype(dtype), rng.integers(2, size=200)
    model = RandomForestClassifier(3, random_state=0)
    expected = clone(model).fit(X.astype(float), y).apply(X.astype(float))
    assert_array_equal(model.fit(form(X), y).apply(form(X)), expected)


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, scipy.sparse.csr_array])
def test_prediction_refuses_infinity_in_any_cell(form):
    X = np.random.default_rng(0).normal(size=(3000, 4))
    model = DecisionTreeRegressor(max_depth=1).fit(X, X[:, 0])
    X[2999, 3] = -np.inf
    with pytest.raises(ValueError, match="infinity, first at row 2999, column 3"):
        model.predict(form(X))
