"""Models that are a product with a matrix: linear models, PCA and the scaler."""

from typing import Any

import numpy as np

from plainfit._data.precision import unrounded
from plainfit._linear.fitting import dense_coef
from plainfit.store.onnx.features import Features
from plainfit.store.onnx.graph import Outputs, Value, labels_at


def linear_regressor(model: Any, X: Features) -> Outputs:
    scores = _scores(model, X)
    return {"prediction": scores.column(0) if np.ndim(model.coef_) == 1 else scores}


def poisson_regressor(model: Any, X: Features) -> Outputs:
    return {"prediction": _scores(model, X).column(0).apply("Exp")}


def linear_classifier(model: Any, X: Features) -> Outputs:
    scores, is_binary = _scores(model, X), len(model.classes_) == 2
    by_class = scores * np.array([-1.0, 1]) if is_binary else scores
    outputs = {
        "prediction": labels_at(by_class.argmax(), model.classes_),
        "scores": scores.column(0) if is_binary else scores,
    }
    if hasattr(model, "predict_proba"):
        outputs["probabilities"] = _probabilities(by_class, getattr(model, "loss", None), is_binary)
    return outputs


def scaler(model: Any, X: Features) -> Outputs:
    """The same operations in the same order, so that a tree after it sees the same bits."""
    centre = model.mean_ if model.with_mean else np.zeros(model.n_features_in_)
    scale = model.scale_ if model.with_std else np.ones(model.n_features_in_)
    return {"transformed": (X.matrix() - centre) * (1 / scale)}


def pca(model: Any, X: Features) -> Outputs:
    return {"transformed": (X.matrix() - model._mean) @ (model._axes.T / model._scales())}


def _scores(model: Any, X: Features) -> Value:
    coef, intercept = dense_coef(model), unrounded(model, "intercept_")
    return X.matrix() @ coef.T + np.broadcast_to(intercept, len(coef)).astype(np.float64)


def _probabilities(by_class: Value, loss: str | None, is_binary: bool) -> Value:
    """Of two classes, `by_class` holds −score and score."""
    if loss == "modified_huber":
        shares = by_class.apply("Clip", -1, 1) + 1
        shares = shares.along_rows("ReduceMax").apply("Greater", 0).where(shares, 1)
        return shares / shares.along_rows("ReduceSum")
    if is_binary:
        by_class = by_class.apply("Min", 0)  # Their difference is then the score.
    elif loss == "log_loss":  # One class against the rest: the softmax of log(sigmoid(scores)).
        tails = (0 - by_class.apply("Abs")).apply("Exp") + 1
        by_class = by_class.apply("Min", 0) - tails.apply("Log")
    return by_class.apply("Softmax", axis=1)
