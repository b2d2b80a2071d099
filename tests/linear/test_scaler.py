import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.preprocessing
from numpy.testing import assert_allclose, assert_array_equal

from plainfit.preprocessing import StandardScaler
from tests.linear.tables import dense, table


@pytest.mark.parametrize("with_std", [True, False])
@pytest.mark.parametrize(
    "stored", [np.array, np.asfortranarray, scipy.sparse.csr_array, scipy.sparse.csc_matrix]
)
def test_it_matches_scikit_learn_in_one_go_and_in_batches(stored, with_std):
    X, weights = dense(table("sparse unscaled")[0]), np.arange(120) % 4 / 2
    X[::9, 2] = np.nan
    settings = {"with_std": with_std, "with_mean": not scipy.sparse.issparse(stored(X))}
    expected = sklearn.preprocessing.StandardScaler(**settings).fit(
        stored(X), sample_weight=weights
    )
    stream = StandardScaler(**settings)
    for rows in (slice(2), slice(2, 70), slice(70, None)):
        stream.partial_fit(stored(X[rows]), sample_weight=weights[rows])
    for found in (stream, StandardScaler(**settings).fit(stored(X), sample_weight=weights)):
        for name in ("mean_", "var_", "scale_", "n_samples_seen_"):
            if getattr(expected, name) is None:
                assert getattr(found, name) is None
            else:
                assert_allclose(getattr(found, name), getattr(expected, name))
        scaled = found.transform(stored(X))
        assert type(scaled) is type(stored(X))
        assert_allclose(dense(scaled), dense(expected.transform(stored(X))))
        assert_allclose(dense(found.inverse_transform(scaled)), X, atol=1e-10)


def test_scaler_tells_a_constant_column_from_a_tiny_one():
    pattern = np.tile([-1.0, 1.0], 150)
    rounded = 1 + 20 * np.spacing(1.0) * pattern  # As a sum of many shares is.
    X = np.column_stack([np.full(300, 73.3), rounded, 1e-20 * pattern, 1e12 + pattern])
    assert_allclose(StandardScaler().fit_transform(X), np.outer(pattern, [0, 0, 1, 1]), atol=1e-9)


def test_many_rows_do_not_make_a_constant_of_timestamps():
    scaler = StandardScaler().fit([[1.7e9 - 2], [1.7e9 + 2]], sample_weight=[1e8, 1e8])
    assert scaler.scale_ == [2]


def test_a_state_saved_without_its_limit_on_rounding_keeps_its_scale():
    scaler = StandardScaler().fit(1e15 + np.tile([[-2.0], [2.0]], (150, 1)))
    assert scaler.scale_ == [1]
    scaler._import_state(scaler._moments._asdict())
    assert scaler.scale_ == [2]


def test_frames_keep_their_names_and_float32_stays():
    frame = pd.DataFrame({"a": [1, 3], "b": [0, 4]}, dtype=np.float32)
    scaler = StandardScaler().set_output(transform="pandas")
    expected = pd.DataFrame({"a": [-1, 1], "b": [-1, 1]}, dtype=np.float32)
    pd.testing.assert_frame_equal(scaler.fit_transform(frame), expected)
    assert_array_equal(scaler.inverse_transform(expected.to_numpy()), frame)


def test_what_it_refuses():
    scaler = StandardScaler().fit(np.eye(2))
    with pytest.raises(ValueError, match="infinity, first at row 0, column 1"):
        scaler.transform([[0, np.inf]])
    with pytest.raises(ValueError, match="with_mean=False"):
        scaler.fit(scipy.sparse.eye(2))


@pytest.mark.parametrize("places", [[2, 0, 1, 2, 0], [2, 0, 2, 1, 0]])
def test_sparse_cells_may_be_unsorted_or_stored_twice(places):
    X = scipy.sparse.csr_array((np.arange(1.0, 6), places, [0, 3, 5, 5]), shape=(3, 3))
    scaler = StandardScaler(with_mean=False).fit(X)
    assert X.indices.tolist() == places
    assert_allclose(scaler.var_, X.toarray().var(axis=0))
