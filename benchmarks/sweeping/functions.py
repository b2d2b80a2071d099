"""Each public metric that scikit-learn has too. Quality is agreement with scikit-learn's answer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import scipy.special

from benchmarks.peers import optional
from benchmarks.sweeping.estimators import JUDGE, LIBRARIES
from benchmarks.sweeping.tables import Shape, draw
from benchmarks.trial import Trial

type Arguments = Callable[[np.random.Generator, int], tuple[Any, ...]]
ITEMS_IN_A_QUERY = 10


def _labels(rng: np.random.Generator, n_rows: int, n_classes: int = 2) -> tuple[Any, Any]:
    truth = rng.permutation(n_rows) % n_classes
    return truth, np.where(rng.random(n_rows) < 0.7, truth, rng.permutation(truth))


def _scores(rng: np.random.Generator, n_rows: int, n_classes: int = 2) -> tuple[Any, Any]:
    truth = rng.permutation(n_rows) % n_classes
    logits = np.eye(n_classes)[truth] + rng.standard_normal((n_rows, n_classes))
    chances = scipy.special.softmax(logits, axis=1)
    return truth, chances[:, 1].copy() if n_classes == 2 else chances


def _numbers(rng: np.random.Generator, n_rows: int) -> tuple[Any, Any]:
    truth = rng.lognormal(size=n_rows)
    return truth, truth + rng.standard_normal(n_rows)


def _rankings(rng: np.random.Generator, n_rows: int) -> tuple[Any, Any]:
    relevance = rng.integers(4, size=(max(2, n_rows // ITEMS_IN_A_QUERY), ITEMS_IN_A_QUERY))
    return relevance, relevance + rng.standard_normal(relevance.shape)


METRICS: dict[str, Arguments] = {
    **dict.fromkeys(["accuracy_score", "precision_score", "recall_score", "f1_score"], _labels),
    **dict.fromkeys(["confusion_matrix", "classification_report", "mutual_info_score"], _labels),
    **dict.fromkeys(["roc_auc_score", "roc_curve", "precision_recall_curve"], _scores),
    **dict.fromkeys(["average_precision_score", "log_loss", "hinge_loss"], _scores),
    **dict.fromkeys(["mean_squared_error", "root_mean_squared_error", "r2_score"], _numbers),
    **dict.fromkeys(["mean_absolute_error", "mean_absolute_percentage_error"], _numbers),
    **dict.fromkeys(["dcg_score", "ndcg_score"], _rankings),
}
# What each needs in order to take more than two classes.
MANY_CLASSES = {
    **{name: {} for name in ("accuracy_score", "confusion_matrix", "log_loss", "hinge_loss")},
    "f1_score": {"average": "macro"},
    "roc_auc_score": {"multi_class": "ovr"},
}
COLUMN_FORMS = {"arrays": np.asarray, "pandas": pd.Series, "Polars": pl.Series, "lists": list}

# Functions of a table: the module, the kind of target, and the most rows to give them.
TABLE_FUNCTIONS = {
    **dict.fromkeys(
        [
            *("euclidean_distances", "manhattan_distances", "cosine_distances"),
            *("cosine_similarity", "linear_kernel", "polynomial_kernel", "rbf_kernel"),
        ],
        ("metrics.pairwise", None, 2000),
    ),
    "pairwise_distances": ("metrics", None, 2000),
    "silhouette_score": ("metrics", "classes", 5000),
    "mutual_info_classif": ("feature_selection", "classes", 2000),
    "mutual_info_regression": ("feature_selection", "numbers", 2000),
}


def _digest(answer: Any) -> float:
    """One number that depends on all of an answer."""
    if isinstance(answer, str):
        return float(sum(answer.encode()))
    parts = answer if isinstance(answer, tuple) else [answer]
    return float(sum(np.nan_to_num(part, posinf=0).mean(dtype=np.float64) for part in parts))


def _trial(module: str, name: str, tolerance: float, *arguments: Any, **options: Any) -> Trial:
    found = {who: optional(f"{library}.{module}", name) for who, library in LIBRARIES.items()}
    runs = {who: partial(call, *arguments, **options) for who, call in found.items() if call}
    expected = _digest(runs[JUDGE]())

    def agreement(answer: Any) -> float:
        return -abs(_digest(answer) - expected) / (1 + abs(expected))

    return Trial(runs, agreement, "−difference", tolerance, judge=JUDGE)


def scoring(
    name: str, n_rows: int, scale: float, form: str = "arrays", n_classes: int = 2
) -> Trial:
    rng, n_rows = np.random.default_rng(0), max(round(n_rows * scale), min(n_rows, 200))
    if n_classes > 2:
        return _trial(
            "metrics", name, 1e-9, *METRICS[name](rng, n_rows, n_classes), **MANY_CLASSES[name]
        )
    arguments = METRICS[name](rng, n_rows)
    columns = [COLUMN_FORMS[form](each) if each.ndim == 1 else each for each in arguments]
    return _trial("metrics", name, 1e-9, *columns)


def of_table(name: str, shape: Shape, scale: float) -> Trial:
    module, target, most_rows = TABLE_FUNCTIONS[name]
    rows = draw(shape.scaled(min(scale, scale * most_rows / shape.rows)))[0]
    arguments = [rows.X, rows.targets[target]] if target else [rows.X]
    # Mutual information breaks ties with random noise.
    return _trial(module, name, 0.01 if module == "feature_selection" else 1e-5, *arguments)
