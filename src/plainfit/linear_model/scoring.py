"""The `scoring` parameter of the cross-validated models, by scikit-learn's names."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import get_config

from plainfit import metrics
from plainfit._data.parameters import refuse

type Scorer = Callable[[Any, Any, Any, Any], float]  # model, X, y, weights; higher is better.

# Each name's metric, the model's method that feeds it, and its options.
_FOR_REGRESSORS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "r2": ("r2_score", "predict", {}),
    **{
        f"neg_{name}_error": (f"{name}_error", "predict", {})
        for name in (
            "mean_squared",
            "root_mean_squared",
            "mean_absolute",
            "mean_absolute_percentage",
        )
    },
}
_FOR_CLASSIFIERS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "accuracy": ("accuracy_score", "predict", {}),
    "balanced_accuracy": ("recall_score", "predict", {"average": "macro"}),
    "neg_log_loss": ("log_loss", "predict_proba", {}),
    "roc_auc": ("roc_auc_score", "decision_function", {}),
    **{
        f"roc_auc_{scheme}{suffix}": (
            "roc_auc_score",
            "predict_proba",
            {"multi_class": scheme, "average": average},
        )
        for scheme in ("ovr", "ovo")
        for suffix, average in (("", "macro"), ("_weighted", "weighted"))
    },
    "average_precision": ("average_precision_score", "decision_function", {}),
    **{name: (f"{name}_score", "predict", {}) for name in ("f1", "precision", "recall")},
    **{
        f"{name}_{average}": (f"{name}_score", "predict", {"average": average})
        for name in ("f1", "precision", "recall")
        for average in ("macro", "micro", "weighted")
    },
}


def find_scorer(scoring: Any, *, is_classifier: bool) -> Scorer:
    """None means the model's own `score`."""
    if callable(scoring):
        if not _wants_weights(scoring):
            return lambda model, X, y, _: float(scoring(model, X, y))
        return lambda model, X, y, weights: float(
            scoring(model, X, y) if weights is None else scoring(model, X, y, sample_weight=weights)
        )
    if scoring is None:
        return lambda model, X, y, weights: float(model.score(X, y, weights))
    known = _FOR_CLASSIFIERS if is_classifier else _FOR_REGRESSORS
    others = (
        {"neg_brier_score": _neg_brier_score}
        if is_classifier
        else {"explained_variance": _explained_variance}
    )
    if isinstance(scoring, str) and scoring in others:
        return others[scoring]
    if not isinstance(scoring, str) or scoring not in known:
        names = ", ".join([*known, *others])
        wanted = f"a scorer such as sklearn.metrics.get_scorer(name), or one of {names}"
        raise refuse("scoring", scoring, wanted)
    name, method, options = known[scoring]
    metric, sign = getattr(metrics, name), -1 if scoring.startswith("neg_") else 1

    def score(model: Any, X: Any, y: Any, weights: Any) -> float:
        labels = {"labels": model.classes_} if method == "predict_proba" else {}
        answers = getattr(model, method)(X)
        if labels and len(model.classes_) == 2 and name == "roc_auc_score":
            answers = answers[:, 1]
        return sign * float(metric(y, answers, sample_weight=weights, **options, **labels))

    return score


def _wants_weights(scorer: Any) -> bool:
    """Under metadata routing, one of scikit-learn's scorers gets them only if it has asked."""
    if get_config()["enable_metadata_routing"] and hasattr(scorer, "get_metadata_routing"):
        return bool(scorer.get_metadata_routing().consumes("score", ["sample_weight"]))
    return True


def _explained_variance(model: Any, X: Any, y: Any, weights: Any) -> float:
    """R² once the mean error is forgiven."""
    predicted = model.predict(X)
    bias = np.average(y - predicted, axis=0, weights=weights)
    return float(metrics.r2_score(y, predicted + bias, sample_weight=weights))


def _neg_brier_score(model: Any, X: Any, y: Any, weights: Any) -> float:
    """The squared error of the probabilities: of one class of two, or else summed over all."""
    truth = np.equal.outer(np.ravel(y), model.classes_)
    error = metrics.mean_squared_error(truth, model.predict_proba(X), sample_weight=weights)
    return -float(error) * (len(model.classes_) if len(model.classes_) > 2 else 1)
