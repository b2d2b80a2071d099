"""Neighbours, k-means, kernel SVMs and silhouettes, for float32 and for float64 input."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sklearn.cluster
import sklearn.metrics
import sklearn.neighbors
import sklearn.svm
from sklearn.datasets import make_blobs, make_classification

import plainfit.cluster
import plainfit.metrics
import plainfit.neighbors
import plainfit.svm
from benchmarks.data import fashion_mnist, scaled_rows
from benchmarks.peers import optional
from benchmarks.trial import OURS, Trial

K = 5
ITERATIONS = 30

type Pair = tuple[np.ndarray, np.ndarray]


def fashion(part: str, n_rows: int, scale: float) -> Pair:
    return tuple(each[scaled_rows(n_rows, scale) % len(each)] for each in fashion_mnist(part))


def fashion_queries(scale: float) -> Pair:
    return fashion("train", 60_000, scale)[0], fashion("t10k", 5000, scale)[0]


def generated_queries(draw: Callable[[int], np.ndarray], *sizes: int) -> Callable[[float], Pair]:
    def load(scale: float) -> Pair:
        n_rows, n_queries = (max(20, round(size * scale)) for size in sizes)
        return tuple(np.split(draw(n_rows + n_queries), [n_rows]))

    return load


def classes_in_30_columns(n_rows: int) -> np.ndarray:
    return make_classification(n_rows, 30, n_informative=20, n_redundant=0, random_state=0)[0]


def normal(n_columns: int, n_rows: int) -> np.ndarray:
    return np.random.default_rng(0).normal(size=(n_rows, n_columns))


def neighbours(load: Callable[[float], Pair], dtype: str, scale: float) -> Trial:
    """Building the index and finding five neighbours. Quality is their true mean distance."""
    X, Q = (np.ascontiguousarray(each, dtype) for each in load(scale))
    intelex = optional("sklearnex.neighbors", "NearestNeighbors")
    faiss, kd_tree = optional("faiss", "knn"), optional("pykdtree.kdtree", "KDTree")
    is_narrow = X.shape[1] < 10

    def search(cls: Any) -> np.ndarray:
        model = cls(n_neighbors=K, algorithm="kd_tree" if is_narrow else "brute", n_jobs=-1)
        return model.fit(X).kneighbors(Q)[1]

    runs = {OURS: partial(search, plainfit.neighbors.NearestNeighbors)}
    runs |= {"intelex": partial(search, intelex)} if intelex else {}
    if is_narrow and kd_tree:
        runs["pykdtree"] = lambda: kd_tree(X).query(Q, K)[1]
    if not is_narrow and faiss and dtype == "float32":  # It has no float64.
        runs["faiss"] = lambda: faiss(Q, X, K)[1]
    if not is_narrow or len(runs) == 1:
        runs["scikit-learn"] = partial(search, sklearn.neighbors.NearestNeighbors)

    def quality(rows: np.ndarray) -> float:
        gaps = (X[column].astype(np.float64) - Q for column in rows.T)
        return -np.log(np.mean([np.linalg.norm(each, axis=1).mean() for each in gaps]))

    # Peers that work in float32 miss a few neighbours. They are let off, and so still compete.
    return Trial(runs, quality, "−log mean distance", 1e-6)


def blobs(n_rows: int, n_columns: int, n_clusters: int, scale: float) -> Pair:
    n_rows = max(2 * n_clusters, round(n_rows * scale))
    return make_blobs(n_rows, n_columns, centers=n_clusters, cluster_std=4.0, random_state=0)


def kmeans(
    load: Callable[[float], Pair], n_clusters: int, is_seeded: bool, dtype: str, scale: float
) -> Trial:
    """Thirty iterations from given centres; or with `is_seeded`, every default."""
    X = np.ascontiguousarray(load(scale)[0], dtype)
    start = X[np.random.default_rng(0).choice(len(X), n_clusters, replace=False)]
    settings = {"init": start, "max_iter": ITERATIONS, "tol": 0}
    settings = {"random_state": 0} if is_seeded else settings
    intelex, faiss = optional("sklearnex.cluster", "KMeans"), optional("faiss", "Kmeans")

    def fit(cls: Any, **more: Any) -> np.ndarray:
        return cls(n_clusters, **settings, **more).fit(X).cluster_centers_

    def fit_faiss() -> np.ndarray:
        every_row = {"min_points_per_centroid": 1, "max_points_per_centroid": len(X)}
        model = faiss(X.shape[1], n_clusters, niter=ITERATIONS, **every_row)
        model.train(X, init_centroids=start)
        return model.centroids

    runs = {OURS: partial(fit, plainfit.cluster.KMeans)}
    runs |= {"intelex": partial(fit, intelex)} if intelex else {}
    runs |= {"faiss": fit_faiss} if faiss and dtype == "float32" and not is_seeded else {}
    runs["scikit-learn"] = partial(fit, sklearn.cluster.KMeans)
    runs["scikit-learn, Elkan"] = partial(fit, sklearn.cluster.KMeans, algorithm="elkan")

    def quality(centres: np.ndarray) -> float:
        distances = sklearn.metrics.pairwise_distances_argmin_min(X, centres.astype(dtype))[1]
        return -np.log(np.square(distances, dtype=np.float64).sum())

    # Other starts end in other local optima, a few percent apart.
    return Trial(runs, quality, "−log inertia", 0.03 if is_seeded else 1e-3)


def svc(is_predicting: bool, dtype: str, scale: float) -> Trial:
    (X, y), (X_test, y_test) = (fashion(part, 10_000, scale) for part in ("train", "t10k"))
    X, X_test = X.astype(dtype) / 255, X_test.astype(dtype) / 255
    peer = optional("sklearnex.svm", "SVC")
    models = {
        OURS: plainfit.svm.SVC(),
        "intelex" if peer else "scikit-learn": (peer or sklearn.svm.SVC)(),
    }
    noise = 2 * np.sqrt(0.9 * 0.1 / len(y_test))
    if is_predicting:
        runs = {who: partial(model.fit(X, y).predict, X_test) for who, model in models.items()}
        return Trial(runs, lambda labels: np.mean(labels == y_test), "accuracy", noise)
    runs = {who: partial(model.fit, X, y) for who, model in models.items()}
    return Trial(runs, lambda model: model.score(X_test, y_test), "accuracy", noise)


def silhouette(dtype: str, scale: float) -> Trial:
    X, labels = blobs(20_000, 30, 10, scale)
    libraries = {OURS: plainfit.metrics, "scikit-learn": sklearn.metrics}
    runs = {
        who: partial(library.silhouette_score, X.astype(dtype), labels)
        for who, library in libraries.items()
    }
    return Trial(runs, float, "silhouette", 1e-6, flops=2 * len(X) * X.size)


_IMAGES, _BLOBS = partial(fashion, "train", 60_000), partial(blobs, 1_000_000, 16, 100)
_IN_ANY_TYPE = {
    "KNN, Fashion-MNIST": partial(neighbours, fashion_queries),
    "KNN, 200k×30": partial(neighbours, generated_queries(classes_in_30_columns, 200_000, 10_000)),
    "KNN, unstructured": partial(
        neighbours, generated_queries(partial(normal, 64), 100_000, 10_000)
    ),
    "KNN, 1M×3": partial(neighbours, generated_queries(partial(normal, 3), 1_000_000, 500_000)),
    "k-means, Fashion-MNIST": partial(kmeans, _IMAGES, 64, False),
    "k-means, 1M×16": partial(kmeans, _BLOBS, 100, False),
    "k-means with defaults, 200k×16": partial(kmeans, partial(blobs, 200_000, 16, 100), 100, True),
    "SVC fit": partial(svc, False),
    "SVC predict": partial(svc, True),
    "silhouette": silhouette,
}
WORKLOADS = {
    f"{name}, {dtype}": partial(build, dtype)
    for dtype in ("float32", "float64")
    for name, build in _IN_ANY_TYPE.items()
}
