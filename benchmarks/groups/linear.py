"""Linear models. Quality is −log(objective), so a difference of 1e-6 is one part in a million.

The fastest peer's tolerance is about the loosest that brings it within that of the optimum, at
scale 1. plainfit runs with its defaults.
"""

import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
import scipy.special
import sklearn.linear_model as sk
import sklearn.svm
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer

import plainfit.linear_model as ours
import plainfit.svm
from benchmarks.data import fashion_mnist, scaled_rows, table
from benchmarks.peers import optional
from benchmarks.trial import OURS, Trial

type Objective = Callable[[Any, np.ndarray, np.ndarray], float]  # model, scores, y
EQUAL = 1e-6


def peer(module: str, name: str, **settings: Any) -> Any:
    cls = optional(module, name)
    return cls and cls(**settings)


intelex, skglm = partial(peer, "sklearnex.linear_model"), partial(peer, "skglm")


def fitting(
    X: Any, y: np.ndarray, models: dict[str, Any], objective: Objective, **limits: float
) -> Trial:
    def fit(model: Any) -> Any:
        with warnings.catch_warnings(action="ignore"):
            return model.fit(X, y)

    def quality(model: Any) -> float:
        scores = np.asarray(X @ np.atleast_2d(model.coef_).T) + model.intercept_
        return -np.log(objective(model, np.squeeze(scores), y))

    runs = {who: partial(fit, model) for who, model in models.items() if model is not None}
    return Trial(runs, quality, "−log objective", limits.pop("tolerance", EQUAL), **limits)


def penalised(loss: Callable[..., np.ndarray], l1: float = 0, l2: float = 0) -> Objective:
    return lambda model, scores, y: (
        loss(scores, y).sum() + l1 * abs(model.coef_).sum() + l2 * np.square(model.coef_).sum() / 2
    )


def squared(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (scores - y) ** 2 / 2


def log_loss(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    if scores.ndim == 1:
        return np.logaddexp(0, (1 - 2 * y) * scores)
    return -scipy.special.log_softmax(scores, axis=1)[np.arange(len(y)), y]


@cache
def tall(scale: float, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """500k×100, and a score that a third of its columns make. Five factors correlate them."""
    tall.cache_clear()
    rng, n_rows = np.random.default_rng(0), round(500_000 * scale)
    X = rng.standard_normal((n_rows, 100))
    if kind != "scaled":
        X += rng.standard_normal((n_rows, 5)) @ rng.standard_normal((5, 100))
    if kind == "rare":
        X[:, :10] = 300 * rng.exponential(size=(n_rows, 10)) * (rng.random((n_rows, 10)) < 2e-4)
    signal = X @ (
        rng.standard_normal(100) * (np.arange(100) % 3 == 0) / np.maximum(abs(X).max(0), 30)
    )
    if kind == "unscaled":
        X += rng.uniform(-3, 3, 100)
        X *= 10 ** rng.uniform(-2, 2, 100)
    return X, 2 * signal / signal.std()


def amounts(signal: np.ndarray) -> np.ndarray:
    return signal + np.random.default_rng(1).standard_t(3, len(signal))


def classes(signal: np.ndarray) -> np.ndarray:
    return 1 * (np.random.default_rng(1).logistic(size=len(signal)) < signal + 0.5)


def least_squares(name: str, scale: float, from_frame: bool = False) -> Trial:
    X, signal = tall(scale, "correlated")
    models = {
        OURS: getattr(ours, name)(),
        "intelex": intelex(name),
        "scikit-learn": getattr(sk, name)(),
    }
    objective, flops = penalised(squared, l2=name == "Ridge"), len(X) * (X.shape[1] + 1) ** 2
    X = pd.DataFrame(X) if from_frame else X
    return fitting(X, amounts(signal), models, objective, flops=flops)


def tall_lasso(scale: float, alpha: float = 0.01) -> Trial:
    X, signal = tall(scale, "correlated")
    models = {
        OURS: ours.Lasso(alpha),
        "scikit-learn": sk.Lasso(alpha, precompute=True, tol=1e-3),
        "skglm": skglm("Lasso", alpha=alpha, tol=1e-4),
    }
    objective, flops = penalised(squared, l1=alpha * len(X)), len(X) * (X.shape[1] + 1) ** 2
    return fitting(X, amounts(signal), models, objective, flops=flops)


def wide(scale: float) -> tuple[np.ndarray, np.ndarray, float]:
    """2,000×20,000 with neighbouring columns correlated, y, and the alpha that zeroes them all."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((max(20, round(2000 * scale)), 20_000))
    X[:, 1:] += 0.7 * X[:, :-1].copy()
    y = X[:, ::200] @ rng.standard_normal(100) + 3 * rng.standard_normal(len(X))
    return X, y, abs((y - y.mean()) @ X).max() / len(X)


def wide_lasso(scale: float) -> Trial:
    X, y, largest = wide(scale)
    alpha = largest / 20
    models = {
        OURS: ours.Lasso(alpha),
        "skglm": skglm("Lasso", alpha=alpha, tol=1e-2),
        "scikit-learn": sk.Lasso(alpha, tol=1e-3),
    }
    return fitting(X, y, models, penalised(squared, l1=alpha * len(X)))


def lasso_path(scale: float) -> Trial:
    X, y, _ = wide(scale)
    grid = {"alphas": 30, "eps": 0.02, "cv": 3}
    models = {OURS: ours.LassoCV(**grid), "scikit-learn": sk.LassoCV(**grid, tol=1e-4, n_jobs=-1)}

    def objective(model: Any, scores: np.ndarray, y: np.ndarray) -> float:
        return penalised(squared, l1=model.alpha_ * len(y))(model, scores, y)

    return fitting(X, y, models, objective)


def logistic(kind: str, scale: float, from_frame: bool = False) -> Trial:
    X, signal = tall(scale, kind)
    models = {
        OURS: ours.LogisticRegression(),
        "newton-cholesky": sk.LogisticRegression(solver="newton-cholesky", tol=1e-3),
        "glum": peer(
            "glum",
            "GeneralizedLinearRegressor",
            family="binomial",
            alpha=1 / len(X),
            l1_ratio=0,
            gradient_tol=1e-3,
        ),
    }
    if kind == "scaled":  # Elsewhere L-BFGS is still far off after hundreds of passes.
        models["intelex"] = intelex("LogisticRegression", tol=1e-1)
        models["scikit-learn"] = sk.LogisticRegression(tol=1e-4)
    X = pd.DataFrame(X) if from_frame else X
    return fitting(X, classes(signal), models, penalised(log_loss, l2=1))


def documents(scale: float) -> tuple[Any, np.ndarray]:
    """TF-IDF of 100k documents of 60 words, drawn from 100k by Zipf's law."""
    rng, n_rows, n_words = np.random.default_rng(0), round(100_000 * scale), 100_000
    words = (n_words ** rng.random(n_rows * 60)).astype(np.int32) - 1
    rows = np.arange(n_rows, dtype=np.int32).repeat(60)
    counts = scipy.sparse.csr_matrix((np.ones(len(words)), (rows, words)), (n_rows, n_words))
    X = TfidfTransformer().fit_transform(counts)
    return X, classes(X @ (8 * rng.standard_normal(n_words) * (rng.random(n_words) < 0.2)))


def messages(scale: float) -> tuple[Any, np.ndarray]:
    data = table("sms_spam")
    data = data[scaled_rows(len(data), scale)]
    X = TfidfVectorizer(ngram_range=(1, 2)).fit_transform(data[:, 0])
    return X, 1 * (data["target"] == "spam").to_numpy()


def text_logistic(
    load: Callable[[float], tuple[Any, np.ndarray]], tol: float, scale: float
) -> Trial:
    models = {  # scikit-learn's L-BFGS takes twenty times as long.
        OURS: ours.LogisticRegression(C=10),
        "newton-cg": sk.LogisticRegression(C=10, solver="newton-cg", tol=tol),
    }
    return fitting(*load(scale), models, penalised(log_loss, l2=0.1))


def softmax(scale: float) -> Trial:
    pixels, labels = fashion_mnist("train")
    rows = np.arange(round(20_000 * scale)) % len(labels)
    models = {
        OURS: ours.LogisticRegression(),
        "newton-cg": sk.LogisticRegression(solver="newton-cg", tol=1e-5),
        "intelex": intelex("LogisticRegression", tol=1e-6, max_iter=600),
    }
    # newton-cg stops about 2e-6 short, and is by far the faster peer. Let it count.
    objective = penalised(log_loss, l2=1)
    return fitting(pixels[rows] / 255, labels[rows], models, objective, tolerance=1e-5)


def linear_svc(scale: float) -> Trial:
    X, signal = tall(scale, "correlated")
    models = {OURS: plainfit.svm.LinearSVC(), "scikit-learn": sklearn.svm.LinearSVC(tol=1e-2)}
    objective = penalised(lambda scores, y: np.maximum(0, 1 - (2 * y - 1) * scores) ** 2, l2=1)
    return fitting(X, classes(signal), models, objective)


def huber(scale: float) -> Trial:
    def objective(model: Any, scores: np.ndarray, y: np.ndarray) -> float:
        losses = 1 + 2 * scipy.special.huber(model.epsilon, (y - scores) / model.scale_)
        return model.scale_ * losses.sum() + model.alpha * model.coef_ @ model.coef_

    X, signal = tall(scale, "scaled")
    models = {OURS: ours.HuberRegressor(), "scikit-learn": sk.HuberRegressor(tol=100)}
    return fitting(X, amounts(signal), models, objective)


def descent(name: str, scale: float) -> Trial:
    X, signal = tall(scale, "scaled")
    is_regression = name == "SGDRegressor"
    settings = {"max_iter": 5, "tol": None, "random_state": 0}
    settings |= {} if is_regression else {"loss": "log_loss"}
    models = {OURS: getattr(ours, name)(**settings), "scikit-learn": getattr(sk, name)(**settings)}
    y, loss = (amounts(signal), squared) if is_regression else (classes(signal), log_loss)
    return fitting(X, y, models, penalised(loss, l2=1e-4 * len(X)), tolerance=0.01)


WORKLOADS = {
    "least squares, 500k×100": partial(least_squares, "LinearRegression"),
    "ridge, 500k×100": partial(least_squares, "Ridge"),
    "ridge from a frame, 500k×100": partial(least_squares, "Ridge", from_frame=True),
    "lasso, 500k×100": tall_lasso,
    "LinearSVC, 500k×100": linear_svc,
    "lasso, 2,000×20,000": wide_lasso,
    "lasso path, 2,000×20,000": lasso_path,
    "logistic, unscaled": partial(logistic, "unscaled"),
    "logistic from a frame, unscaled": partial(logistic, "unscaled", from_frame=True),
    "logistic, rare large values": partial(logistic, "rare"),
    "logistic, scaled": partial(logistic, "scaled"),
    "Huber, 500k×100": huber,
    "SGD regression, 5 epochs": partial(descent, "SGDRegressor"),
    "SGD logistic, 5 epochs": partial(descent, "SGDClassifier"),
    "logistic, 100k documents": partial(text_logistic, documents, 1e-5),
    "logistic, SMS messages": partial(text_logistic, messages, 1e-6),
    "softmax, Fashion-MNIST 20k": softmax,
}
