"""How large fits gain from more cores, and grow with more rows.

python -m benchmarks.cores
"""

import heapq
import time
import timeit
from collections.abc import Callable
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from sklearn.base import is_classifier
from threadpoolctl import threadpool_limits

from plainfit import (
    cluster,
    decomposition,
    ensemble,
    linear_model,
    naive_bayes,
    neighbors,
    svm,
    tree,
)

N_COLUMNS, MANY_CORES, N_QUERIES = 20, 16, 10_000


class Job(NamedTuple):
    model: Any
    n_rows: int
    # A tree's threads wait on each other's branches, so its tasks cannot run one by one.
    can_project: bool = True


JOBS = {
    "forest of 32": Job(ensemble.RandomForestClassifier(32), 1_000_000),
    "one tree": Job(tree.DecisionTreeClassifier(), 1_000_000, can_project=False),
    "least squares": Job(linear_model.LinearRegression(), 5_000_000),
    "LassoCV": Job(linear_model.LassoCV(), 5_000_000),
    "logistic": Job(linear_model.LogisticRegression(), 5_000_000),
    "Huber": Job(linear_model.HuberRegressor(), 5_000_000),
    "PCA": Job(decomposition.PCA(5), 5_000_000),
    "GaussianNB": Job(naive_bayes.GaussianNB(), 5_000_000),
    "k-means": Job(cluster.KMeans(50, max_iter=30, tol=0, random_state=0), 1_000_000),
    "KNN": Job(neighbors.KNeighborsClassifier(), 500_000),
    "SVC": Job(svm.SVC(), 30_000),
}


def best_seconds(run: Callable[[], Any]) -> float:
    return min(timeit.repeat(run, number=1, repeat=3))


def projected_gain(run: Callable[[], Any]) -> float:
    """Run every task on this thread, and deal their times out to MANY_CORES on paper.

    This finds serial stretches. It knows nothing of memory's speed, or of Python's lock.
    """
    saved = 0.0

    def one_by_one(job: Any, n_threads: int, caller_works: bool) -> list[Any]:
        nonlocal saved
        busy_until = [0.0] * n_threads
        for index, item in enumerate(job.items):
            began = time.perf_counter() - saved  # A task may share out tasks of its own.
            job.results[index] = job.task(item, job.stop)
            heapq.heapreplace(busy_until, busy_until[0] + time.perf_counter() - saved - began)
        saved += sum(busy_until) - max(busy_until)
        return job.results

    with (
        threadpool_limits(1),
        patch("plainfit._runtime.threads._Job.run", one_by_one),
        patch("plainfit._runtime.cores._usable_cores", lambda: MANY_CORES),
    ):
        seconds = timeit.timeit(run, number=1)
    return seconds / (seconds - saved)


def describe(job: Job, X: np.ndarray, numbers: np.ndarray) -> str:
    y = numbers > 0 if is_classifier(job.model) else numbers

    def run(n_rows: int = job.n_rows) -> None:
        job.model.fit(X[:n_rows], y[:n_rows])
        if hasattr(job.model, "kneighbors"):
            job.model.predict(X[-N_QUERIES:])

    tenth, seconds = best_seconds(lambda: run(job.n_rows // 10)), best_seconds(run)
    with threadpool_limits(1):
        alone = best_seconds(run)
    projected = f"{max(projected_gain(run) for _ in range(2)):.1f}x" if job.can_project else "-"
    return (
        f"{job.n_rows:>9,} {seconds:7.3f} s {alone / seconds:9.1f}x {projected:>9} "
        f"{seconds / tenth:8.0f}x"
    )


def main() -> None:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(max(job.n_rows for job in JOBS.values()), N_COLUMNS))
    numbers = X[:, :5].sum(axis=1) + X[:, 0] * X[:, 1] + rng.normal(size=len(X))
    print(f"{'':14}{'rows':>9} {'time':>9} {'all cores':>10} {MANY_CORES:>3} cores  10x rows")
    for name, job in JOBS.items():
        print(f"{name:14}{describe(job, X, numbers)}", flush=True)


if __name__ == "__main__":
    main()
