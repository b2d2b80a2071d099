"""Data frames as users have them: joined, and with columns of every type."""

import datetime
import itertools
from decimal import Decimal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from plainfit.cluster import KMeans
from plainfit.ensemble import RandomForestRegressor
from plainfit.linear_model import LinearRegression
from plainfit.naive_bayes import MixedNB
from plainfit.preprocessing import StandardScaler
from tests.scale_out.samples import frame_in_pieces

generator = np.random.default_rng(0)
FRAME = pd.DataFrame(generator.normal(size=(400, 2)), columns=["a", "b"])
FRAME = FRAME.assign(key=generator.integers(40, size=400), y=2 * FRAME.a + FRAME.b)
DATES = pd.Timestamp("2020-01-01") + pd.to_timedelta(FRAME.key, "D")
QUANTITIES = {
    "timestamps": DATES,
    "timestamps with a zone": DATES.dt.tz_localize("UTC"),
    "dates": DATES.dt.date.astype("date32[pyarrow]"),
    "durations": DATES - DATES.min(),
    "decimals": FRAME.key.map(Decimal).astype(pd.ArrowDtype(pa.decimal128(5))),
}


@pytest.fixture(params=["threads", "cluster"])
def joined(request):
    if request.param == "cluster":
        request.getfixturevalue("client")
    keys = dd.from_pandas(pd.DataFrame({"key": range(40), "z": 1}), npartitions=4)
    return dd.from_pandas(FRAME, npartitions=4).merge(keys, on="key", broadcast=False)


def test_rows_keep_their_targets_and_labels_after_a_join(joined):
    X, y, in_memory = joined[["a", "b"]], joined.y, FRAME[["a", "b"]]
    model = make_pipeline(StandardScaler(), LinearRegression()).fit(X, y)
    assert_allclose(model.predict(in_memory), FRAME.y)
    assert model.score(X, y) == pytest.approx(1)
    means = KMeans(3, init=in_memory[:3].to_numpy())
    assert_allclose(clone(means).fit(X).cluster_centers_, means.fit(in_memory).cluster_centers_)


def test_arrays_that_would_be_shuffled_apart_are_refused(joined):
    with pytest.raises(ValueError, match="shuffle X and y apart"):
        LinearRegression().fit(joined[["a", "b"]].values, joined.y.values)
    settled = joined.persist()
    model = LinearRegression().fit(settled[["a", "b"]].values, settled.y.values)
    assert_allclose(model.coef_, [2, 1])


def test_k_means_refuses_rows_that_change_their_order(in_process):
    turns, X = itertools.count(), FRAME[["a", "b"]].to_numpy()
    rolling = dask.delayed(lambda: np.roll(X, next(turns), axis=0))()
    with pytest.raises(ValueError, match="changed their order"):
        KMeans(3).fit(da.from_delayed(rolling, X.shape, float))


@pytest.mark.parametrize("name", QUANTITIES)
def test_a_forest_learns_from_times_and_decimals(name, in_process):
    X = pd.DataFrame({"x": QUANTITIES[name].where(FRAME.index >= 10)})
    y = (X.x.notna() & (FRAME.key > 20)) * 1.0
    model = RandomForestRegressor(3, bootstrap=False).fit(frame_in_pieces(X), y)
    assert model.is_categorical_ is None
    assert_array_equal(model.predict(frame_in_pieces(X)), y)
    assert_array_equal(model.predict(X), y)


def test_a_forest_does_not_pass_over_objects_that_are_no_strings(in_process):
    X = pd.DataFrame({"x": [datetime.date(2020, 1, 1 + key % 28) for key in FRAME.key]})
    with dask.config.set({"dataframe.convert-string": False}):
        lazy = frame_in_pieces(X)
    with pytest.raises(ValueError, match="Give it its type"):
        RandomForestRegressor(1).fit(lazy, FRAME.y)


@pytest.mark.parametrize("column", [DATES, FRAME.key.map("k{}".format)], ids=["dates", "strings"])
def test_a_linear_model_names_a_column_that_is_not_of_numbers(column, in_process):
    with pytest.raises(ValueError, match=r"Column 'x' of X holds .* takes numbers"):
        LinearRegression().fit(frame_in_pieces(FRAME.assign(x=column)), FRAME.y)


@pytest.mark.parametrize("weights", [None, np.arange(400) % 3], ids=["plain", "weighted"])
def test_mixed_bayes_chooses_distributions_by_all_the_rows(weights, in_process):
    random, row = np.random.default_rng(1), np.arange(400)
    X = pd.DataFrame(
        {
            "size": FRAME.a.where(row > 100),
            "flag": FRAME.b > 0,
            "count": random.poisson(3, 400),
            "count but for one": np.where(row == 398, 7.5, random.poisson(30, 400)),
            "flag at first": np.where(row < 300, row % 2, 50),
            "few in each part": row // 25 - 8,
            "wait": random.exponential(size=400),
            "word": pd.Series(np.array(list("zyxw"))[row // 100]).where(row > 20),
            "day": DATES,
            "code": FRAME.key,
        }
    )
    y, model = np.sort(FRAME.key.to_numpy() % 3), MixedNB(distributions={"code": "categorical"})
    found = clone(model).fit(frame_in_pieces(X), y, sample_weight=weights)
    expected = clone(model).fit(X, y, sample_weight=weights)
    assert found.get_params() == model.get_params()
    assert found.distributions_ == expected.distributions_
    assert found.categories_ == expected.categories_
    assert_allclose(found.predict_joint_log_proba(X), expected.predict_joint_log_proba(X))
    assert_array_equal(found.predict(frame_in_pieces(X)), expected.predict(X))


def test_predictions_can_become_a_column_of_their_frame(in_process):
    lazy, model = dd.from_pandas(FRAME, 3), LinearRegression().fit(FRAME[["a", "b"]], FRAME.y)
    assert_allclose(lazy.assign(guess=model.predict(lazy[["a", "b"]])).guess.compute(), FRAME.y)
