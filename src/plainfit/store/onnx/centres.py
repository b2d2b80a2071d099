"""Models that measure each row against a few centres: k-means and Gaussian naive Bayes."""

from typing import Any

import numpy as np

from plainfit.store.onnx.features import Features
from plainfit.store.onnx.graph import Outputs, labels_at


def kmeans(model: Any, X: Features) -> Outputs:
    rows, centres = X.matrix(), np.asarray(model._centres, np.float64)
    if model._metric == "cosine":
        lengths = rows.along_rows("ReduceSumSquare").apply("Sqrt")
        directions = centres / np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-300)
        distances = (1 - (rows / lengths.apply("Max", 1e-300)) @ directions.T).apply("Max", 0)
        nearest = (0 - distances).argmax()
    else:
        # Subtract first: |x|² − 2x·c + |c|² cancels to noise far from the origin.
        gaps = [(rows - centre).along_rows("ReduceSumSquare") for centre in centres]
        squares = X.graph.side_by_side(gaps)
        distances, nearest = squares.apply("Sqrt"), (0 - squares).argmax()
    return {"prediction": nearest, "transformed": distances}


def gaussian_bayes(model: Any, X: Features) -> Outputs:
    rows, (means, steepnesses, log_peaks) = X.matrix(), model._normals
    squares = [
        ((rows - mean) * steepness).along_rows("ReduceSumSquare")
        for mean, steepness in zip(means, steepnesses, strict=True)
    ]
    joint = log_peaks.sum(axis=1) + model._log_prior - X.graph.side_by_side(squares)
    return {
        "prediction": labels_at(joint.argmax(), model.classes_),
        "probabilities": joint.apply("Softmax", axis=1),
    }
