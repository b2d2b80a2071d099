"""PCA, naive Bayes, scaling, mutual information and metrics."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sklearn.decomposition
import sklearn.feature_selection
import sklearn.metrics
import sklearn.naive_bayes
import sklearn.preprocessing
from sklearn.datasets import make_classification

import plainfit.decomposition
import plainfit.feature_selection
import plainfit.metrics
import plainfit.naive_bayes
import plainfit.preprocessing
from benchmarks.data import fashion_mnist, scaled_rows
from benchmarks.peers import optional
from benchmarks.trial import OURS, Trial

COMPONENTS = 50


def both(module: str, name: str, run: Callable[[Any], Any]) -> dict[str, Callable[[], Any]]:
    """`run`, given our function or class of this name, and given scikit-learn's."""
    libraries = {OURS: plainfit, "scikit-learn": sklearn}
    return {
        who: partial(run, getattr(getattr(lib, module), name)) for who, lib in libraries.items()
    }


def rows(n_rows: int, scale: float) -> int:
    return max(20, round(n_rows * scale))


def pca(dtype: str, divisor: int, scale: float) -> Trial:
    """Fitting. Quality is the share of the variance that lies in the components' span."""
    X = fashion_mnist("train")[0][scaled_rows(60_000, scale)].astype(dtype) / divisor

    def fit(cls: Any) -> np.ndarray:
        return cls(min(COMPONENTS, len(X) - 1)).fit(X).components_

    def quality(components: np.ndarray) -> float:
        basis = np.linalg.qr(components.T.astype(np.float64))[0]
        return (X @ basis).var(axis=0).sum() / X.var(axis=0, dtype=np.float64).sum()

    runs = both("decomposition", "PCA", fit)
    if intelex := optional("sklearnex.decomposition", "PCA"):
        runs["intelex"] = partial(fit, intelex)
    flops = 0 if divisor == 1 else X.size * min(X.shape)  # Whole numbers need no floating point.
    return Trial(runs, quality, "variance kept", 1e-8, flops=flops, precision=dtype)


def measurements(scale: float) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    y = rng.integers(5, size=rows(500_000, scale))
    X = rng.standard_normal((len(y), 100))
    X += rng.normal(0, 0.15, (5, 100))[y]
    return X, y


def gaussian_nb(scale: float) -> Trial:
    """Fitting, and then the probabilities of the same rows."""
    X, y = measurements(scale)
    runs = both("naive_bayes", "GaussianNB", lambda cls: cls().fit(X, y).predict_proba(X))
    return Trial(
        runs, lambda p: -sklearn.metrics.log_loss(y, p), "−log loss", 1e-8, bytes_read=2 * X.nbytes
    )


def scaler(scale: float) -> Trial:
    X, _ = measurements(scale)
    runs = both("preprocessing", "StandardScaler", lambda cls: cls().fit_transform(X))
    return Trial(
        runs, lambda Z: -abs(Z.std(axis=0) - 1).max(), "−error", 1e-9, bytes_read=3 * X.nbytes
    )


def mutual_information(task: str, scale: float) -> Trial:
    X, y = make_classification(rows(50_000, scale), 30, n_informative=10, random_state=0)
    y = y if task == "classif" else X[:, :5].sum(axis=1)
    name = f"mutual_info_{task}"
    runs = both("feature_selection", name, lambda score: score(X, y, random_state=0, n_jobs=-1))
    return Trial(runs, np.mean, "mean nats", 1e-6)


def metric(name: str, n_rows: int, scale: float) -> Trial:
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=rows(n_rows, scale))
    scores = truth + rng.normal(size=len(truth))
    guess = (scores > 0.5).astype(np.int64) if name == "f1_score" else scores
    return Trial(both("metrics", name, lambda score: score(truth, guess)), float, name, 1e-12)


WORKLOADS = {
    "PCA, pixels 0 to 255, float64": partial(pca, "float64", 1),
    "PCA, pixels 0 to 1, float64": partial(pca, "float64", 255),
    "PCA, pixels 0 to 1, float32": partial(pca, "float32", 255),
    "GaussianNB": gaussian_nb,
    "StandardScaler": scaler,
    "mutual information, classes": partial(mutual_information, "classif"),
    "mutual information, numbers": partial(mutual_information, "regression"),
    "F1": partial(metric, "f1_score", 10_000_000),
    "ROC AUC": partial(metric, "roc_auc_score", 10_000_000),
}
