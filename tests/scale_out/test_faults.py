"""Dead workers, absent schedulers and bad input."""

import os
import time

import dask.array as da
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed.protocol import deserialize_bytes, serialize_bytes
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

from plainfit._dask import partitions, tasks
from plainfit._dask.scheduler import LOOPBACK
from plainfit.cluster import KMeans
from plainfit.decomposition import PCA
from plainfit.linear_model import LogisticRegression, PoissonRegressor, Ridge
from plainfit.naive_bayes import GaussianNB
from plainfit.preprocessing import StandardScaler
from tests.scale_out.samples import frame_in_pieces, in_pieces, table

FATAL_PASS = 4
SOLVERS = pytest.mark.parametrize(
    ("model", "attribute"),
    [(LogisticRegression(), "coef_"), (KMeans(6, random_state=0), "cluster_centers_")],
    ids=["logistic", "k-means"],
)


@SOLVERS
def test_a_worker_killed_in_mid_fit_changes_no_bit(model, attribute, client, monkeypatch):
    X, targets, _ = table()
    data = in_pieces(X), in_pieces(targets["class"])
    expected = getattr(model.fit(*data), attribute)
    calls, victims, computed = [], [], tasks.computed

    def computed_after_a_death(pieces):
        calls.append(None)
        if len(calls) == FATAL_PASS:
            victims.append(kill_the_fullest_worker(client))
        return computed(pieces)

    monkeypatch.setattr(tasks, "computed", computed_after_a_death)
    assert_array_equal(getattr(model.fit(*data), attribute), expected)
    assert victims
    assert len(calls) > FATAL_PASS


def kill_the_fullest_worker(client):
    held = client.has_what()
    victim = max(held, key=lambda worker: len(held[worker]))
    client.run(os._exit, 1, workers=[victim], on_error="ignore")
    deadline = time.monotonic() + 120
    while victim in client.nthreads():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return victim


@SOLVERS
def test_state_may_move_between_workers(model, attribute, in_process, monkeypatch):
    X, targets, _ = table()
    data = in_pieces(X), in_pieces(targets["class"])
    expected = getattr(model.fit(*data), attribute)

    def kept(pieces):
        values = tasks.computed(pieces)
        return [tasks.shared(deserialize_bytes(serialize_bytes(each))) for each in values]

    monkeypatch.setattr(partitions, "kept", kept)
    assert_array_equal(getattr(model.fit(*data), attribute), expected)


def test_the_local_cluster_listens_on_loopback_only(client, two_workers):
    pids = [os.getpid(), *client.run(os.getpid).values()]
    sockets = [each for pid in pids for each in psutil.Process(pid).net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {LOOPBACK}


@pytest.mark.parametrize(
    "model",
    [
        Ridge(),
        LogisticRegression(),
        PoissonRegressor(),
        KMeans(2),
        PCA(),
        GaussianNB(),
        StandardScaler(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_bad_cell_is_located(model, in_process):
    X, targets, _ = table()
    X[13, 2] = np.inf
    with pytest.raises(ValueError, match=r"partition 2: .*infinity, first at row 3, column 2"):
        model.fit(in_pieces(X), in_pieces(targets["count"]))


@pytest.mark.parametrize(
    ("model", "y", "weights", "message"),
    [
        (Ridge(), np.ones(1499), None, "X has 1500 rows but y has 1499"),
        (Ridge(), None, None, "requires y to be passed"),
        (Ridge(), np.ones(1500), np.zeros(1500), "weight is zero"),
        (Ridge(), np.ones(1500), -np.ones(1500), "must not be negative"),
        (PoissonRegressor(), np.arange(1500) - 1, None, r"partition 1: .*y\[0\] is -1"),
        (LogisticRegression(), np.ones(1500), None, "only one class: 1.0"),
        (LogisticRegression(), np.arange(1500) / 2, None, "continuous"),
        (KMeans(1501), None, None, "should be >= n_clusters"),
    ],
)
def test_bad_targets_and_weights(model, y, weights, message, in_process):
    with pytest.raises(ValueError, match=message):
        model.fit(in_pieces(table()[0]), in_pieces(y), sample_weight=in_pieces(weights))


def test_no_rows_or_one_dimension(in_process):
    with pytest.raises(ValueError, match="X has no rows"):
        PCA().fit(da.zeros((0, 3)))
    with pytest.raises(ValueError, match="2 dimensions"):
        PCA().fit(da.zeros(5))


def test_a_lazy_prediction_checks_columns_at_once_and_outlives_a_new_fit(in_process):
    X, targets, _ = table()
    frame = pd.DataFrame(X, columns=list("abcde"))
    with pytest.raises(NotFittedError):
        Ridge().predict(in_pieces(X))
    model = Ridge().fit(frame, targets["number"])
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame_in_pieces(frame[list("edcba")]))
    lazy, expected = model.predict(frame_in_pieces(frame)), model.predict(frame)
    model.fit(frame, targets["count"])
    assert lazy.compute() == pytest.approx(expected)
