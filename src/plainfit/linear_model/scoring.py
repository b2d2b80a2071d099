"""The `scoring` parameter of the cross-validated models, by scikit-learn's names."""

from collections.abc import Callable
from typing import Any

from plainfit import metrics
from plainfit._data.parameters import refuse

Scorer = Callable[[Any, Any, Any, Any], float]  # model, X, y, weights; higher is better.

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
        return lambda model, X, y, weights: float(
            scoring(model, X, y) if weights is None else scoring(model, X, y, sample_weight=weights)
        )
    if scoring is None:
        return lambda model, X, y, weights: float(model.score(X, y, weights))
    known = _FOR_CLASSIFIERS if is_classifier else _FOR_REGRESSORS
    if not isinstance(scoring, str) or scoring not in known:
        wanted = "a scorer such as sklearn.metrics.get_scorer(name), or one of " + ", ".join(known)
        raise refuse("scoring", scoring, wanted)
    name, method, options = known[scoring]
    metric, sign = getattr(metrics, name), -1 if scoring.startswith("neg_") else 1

    def score(model: Any, X: Any, y: Any, weights: Any) -> float:
        labels = {"labels": model.classes_} if method == "predict_proba" else {}
        found = metric(y, getattr(model, method)(X), sample_weight=weights, **options, **labels)
        return sign * float(found)

    return score
