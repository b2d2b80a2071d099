"""Fitted models as ONNX graphs. The graphs' inputs and outputs are described in docs/onnx.md."""

from typing import Any

from plainfit._runtime.extras import require_extra


def to_onnx(model: Any) -> Any:
    """Translate a fitted model into ONNX, to predict where Python does not run.

    The graph computes in float64, as the model does.

    Parameters
    ----------
    model : a fitted estimator
        A linear model, tree, forest, KMeans, PCA, GaussianNB, StandardScaler or TableEncoder; a
        Pipeline of these; or a linear model or forest from `plainfit.train`.

    Returns
    -------
    onnx.ModelProto
        It takes the matrix "X", or one input a column if some hold strings. It gives whichever of
        "prediction", "probabilities", "scores" and "transformed" the model has.

    Raises
    ------
    ValueError
        Naming the estimator or the column that cannot be translated.

    Examples
    --------
    >>> import onnxruntime
    >>> from plainfit.linear_model import LinearRegression
    >>> graph = to_onnx(LinearRegression().fit([[0], [1]], [1, 3]))
    >>> onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"X": [[2.0]]})
    [array([5.])]
    """
    require_extra("onnx", "Export to ONNX")
    from plainfit.store.onnx.models import translate

    return translate(model)
