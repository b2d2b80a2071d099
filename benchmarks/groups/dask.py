"""Fits on a cluster of one worker process a core, on this machine.

Against the fit in memory, a ratio of 0.67 is an overhead of 1.5. The rows are on the workers before
the clock starts. The memory that the harness prints is this process's, not the workers'.
"""

import logging
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import dask
import dask.array as da
import joblib
import numpy as np
from distributed import Client
from sklearn.base import clone

from benchmarks.data import MissingDataError
from benchmarks.peers import optional
from benchmarks.trial import OURS, Trial
from plainfit._dask.scheduler import local_cluster
from plainfit.cluster import KMeans
from plainfit.decomposition import PCA
from plainfit.ensemble import RandomForestClassifier
from plainfit.linear_model import LogisticRegression, Ridge
from plainfit.metrics import log_loss
from plainfit.naive_bayes import GaussianNB

IN_MEMORY = "in memory"
N_WORKERS = joblib.cpu_count()
LARGE_PARTITION, USUAL_PARTITION, SMALL_PARTITION = 400e6, 128e6, 32e6  # Bytes.
SMALL_WORKER_BYTES = 600e6  # Python and its libraries take half of this.
N_CENTRES, N_ITERATIONS = 100, 10
JUDGED_ROWS = 100_000


@cache
def cluster(n_workers: int = N_WORKERS, memory_limit: float | str = "auto") -> Client:
    logging.getLogger("distributed").setLevel(logging.ERROR)
    workers = local_cluster(n_workers=n_workers, threads_per_worker=1, memory_limit=memory_limit)
    return Client(workers, set_as_default=False)  # Dask closes both when this process ends.


def _cells(n_rows: int, n_columns: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).random((n_rows, n_columns))


def _labels(X: np.ndarray) -> np.ndarray:
    scores = (X - 0.5) @ np.sin(np.arange(X.shape[1]))
    return (scores + np.random.default_rng(int(X[0, 0] * 1e9)).logistic(size=len(X)) > 0) * 1


class Table:
    """The same rows on a cluster and in memory."""

    def __init__(self, n_rows: float, n_columns: int, client: Client, size: float) -> None:
        n_parts = N_WORKERS * int(np.ceil(8 * n_rows * n_columns / size / N_WORKERS))
        shape, self.client = (int(n_rows) // n_parts, n_columns), client
        parts = [dask.delayed(_cells)(*shape, seed) for seed in range(n_parts)]
        X = da.concatenate([da.from_delayed(each, shape, float) for each in parts])
        y = X.map_blocks(_labels, drop_axis=1, meta=np.empty(0, int))
        self.lazy = client.persist([X, y])
        client.compute([each.sum() for each in self.lazy], sync=True)
        self.X, self.y = np.empty(X.shape), np.empty(len(y), int)
        for seed in range(n_parts):
            rows = slice(seed * shape[0], (seed + 1) * shape[0])
            self.X[rows] = _cells(*shape, seed)
            self.y[rows] = _labels(self.X[rows])
        self.judged = self.X[:: -(-len(y) // JUDGED_ROWS)], self.y[:: -(-len(y) // JUDGED_ROWS)]

    def on_cluster(self, model: Any) -> Any:
        with dask.config.set(scheduler=self.client), self.client.as_current():
            return clone(model).fit(*self.lazy)

    def in_memory(self, model: Any) -> Any:
        return clone(model).fit(self.X, self.y)

    def against_memory(self, model: Any) -> Trial:
        runs = {OURS: partial(self.on_cluster, model), IN_MEMORY: partial(self.in_memory, model)}
        tolerance = 0.01 if isinstance(model, RandomForestClassifier) else 1e-4
        return Trial(runs, lambda fitted: fitted.score(*self.judged), "score", tolerance)


@lru_cache(maxsize=2)  # One to warm up on, and one to time.
def _table(n_rows: float, n_columns: int, size: float = USUAL_PARTITION) -> Table:
    return Table(n_rows, n_columns, cluster(), size)


def overhead(
    model: Any, n_rows: int, n_columns: int, size: float = LARGE_PARTITION
) -> Callable[[float], Trial]:
    return lambda scale: _table(n_rows * scale, n_columns, size).against_memory(model)


def beyond_memory(scale: float) -> Trial:
    """The rows take four times the memory of the only worker, so most wait on disk."""
    n_rows = 4 * SMALL_WORKER_BYTES / (8 * 100) * scale
    table = Table(n_rows, 100, cluster(1, SMALL_WORKER_BYTES), SMALL_PARTITION)
    return table.against_memory(Ridge())


def _dask_ml(module: str, name: str) -> Any:
    if not (found := optional(f"dask_ml.{module}", name)):
        raise MissingDataError("dask-ml is not installed")
    return found


def logistic_against_dask_ml(scale: float) -> Trial:
    peer, table = _dask_ml("linear_model", "LogisticRegression"), _table(1e6 * scale, 100)
    models = {OURS: LogisticRegression(), "dask-ml": peer(solver="lbfgs")}

    def quality(model: Any) -> float:
        scores = table.X @ np.ravel(model.coef_) + model.intercept_
        penalty = np.sum(model.coef_**2) / (2 * len(scores))
        return -log_loss(table.y, 1 / (1 + np.exp(-scores))) - penalty

    runs = {name: partial(table.on_cluster, model) for name, model in models.items()}
    return Trial(runs, quality, "-objective", 1e-5)


def kmeans_against_dask_ml(scale: float) -> Trial:
    peer, table = _dask_ml("cluster", "KMeans"), _table(1e6 * scale, 16)
    options = {"init": _cells(N_CENTRES, 16, 999), "max_iter": N_ITERATIONS, "tol": 0}
    models = {OURS: KMeans(N_CENTRES, **options), "dask-ml": peer(N_CENTRES, **options)}

    def quality(model: Any) -> float:
        centres = KMeans(N_CENTRES, init=model.cluster_centers_, max_iter=1, tol=0)
        return -centres.fit(table.X).inertia_ / len(table.X)

    runs = {name: partial(table.on_cluster, model) for name, model in models.items()}
    return Trial(runs, quality, "-inertia", 1e-4)


LLOYD = KMeans(N_CENTRES, init=_cells(N_CENTRES, 16, 999), max_iter=N_ITERATIONS, tol=0)
WORKLOADS = {
    "ridge 4M×100": overhead(Ridge(), 4_000_000, 100),
    "logistic 4M×100": overhead(LogisticRegression(), 4_000_000, 100),
    "PCA 4M×100": overhead(PCA(10), 4_000_000, 100),
    "GaussianNB 4M×100": overhead(GaussianNB(), 4_000_000, 100),
    "logistic 4M×100, in partitions of 128 MB": overhead(
        LogisticRegression(), 4_000_000, 100, USUAL_PARTITION
    ),
    "k-means 8M×16, k=100, 10 iterations": overhead(LLOYD, 8_000_000, 16),
    "k-means 8M×16, k=8, seeding and 10 iterations": overhead(
        KMeans(8, max_iter=10, tol=0, random_state=0), 8_000_000, 16
    ),
    "forest 400k×16": overhead(RandomForestClassifier(20, random_state=0), 400_000, 16),
    "ridge on 4× the worker's memory": beyond_memory,
    "logistic 1M×100, against dask-ml": logistic_against_dask_ml,
    "k-means 1M×16, against dask-ml": kmeans_against_dask_ml,
}
