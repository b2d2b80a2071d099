"""Which estimators can be translated, and how a pipeline's steps follow one another."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from google.protobuf.message import EncodeError  # type: ignore[import-untyped]
from sklearn.utils.validation import check_is_fitted

from plainfit.store.classes import ESTIMATORS, PIPELINES, is_listed
from plainfit.store.onnx import centres, linear, tables, trees
from plainfit.store.onnx.features import Columns, Features, column_names
from plainfit.store.onnx.graph import DOUBLE, Graph, Outputs


def translate(model: Any) -> Any:
    steps = list(_steps_of(model))
    if not steps:
        raise ValueError("The pipeline has no step that does anything, so nothing to export.")
    for step in steps:
        _translator_of(step)
        check_is_fitted(step)
    graph = Graph()
    outputs = _outputs_of(steps[0], _inputs_of(steps[0], graph))
    for step in steps[1:]:
        outputs = _outputs_of(step, Features(outputs["transformed"]))
    metadata = {"features": json.dumps(column_names(steps[0]))}
    if hasattr(steps[-1], "classes_"):
        metadata["classes"] = json.dumps(steps[-1].classes_.tolist())
    try:
        return graph.finish(type(model).__name__, outputs, metadata)
    except EncodeError:
        raise ValueError("The model is too large for an ONNX file, which may have 2 GB.") from None


def _steps_of(model: Any) -> Iterator[Any]:
    if is_listed(model, PIPELINES):
        for _, step in model.steps:
            if step not in (None, "passthrough"):
                yield from _steps_of(step)
    else:
        yield model


def _inputs_of(model: Any, graph: Graph) -> Features:
    if hasattr(model, "readings_"):
        markers = [reading.missing for reading in model.readings_.values()]
        return Columns(graph, column_names(model), markers)
    if hasattr(model, "kinds_") or (
        hasattr(model, "is_categorical_") and trees.takes_strings(model)
    ):
        return Columns(graph, column_names(model))
    return Features(graph.input("X", DOUBLE, model.n_features_in_))


def _outputs_of(model: Any, X: Features) -> Outputs:
    return _translator_of(model)(model, X)


def _translator_of(model: Any) -> Callable[[Any, Features], Outputs]:
    name = type(model).__name__
    if name in _TRANSLATORS and is_listed(model, ESTIMATORS):
        return _TRANSLATORS[name]
    raise ValueError(
        f"{type(model).__module__.partition('.')[0]}'s {name} cannot be exported to ONNX. "
        "plainfit's linear models, trees, forests, KMeans, PCA, GaussianNB and StandardScaler can, "
        "and what `train` makes with --model linear or --model forest."
    )


_NAMES_OF_TRANSLATOR: dict[Callable[..., Outputs], str] = {
    linear.linear_regressor: "LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet ElasticNetCV "
    "HuberRegressor QuantileRegressor SGDRegressor",
    linear.poisson_regressor: "PoissonRegressor",
    linear.linear_classifier: "LogisticRegression LogisticRegressionCV LinearSVC SGDClassifier",
    linear.scaler: "StandardScaler",
    linear.pca: "PCA",
    centres.kmeans: "KMeans",
    centres.gaussian_bayes: "GaussianNB",
    trees.tree_regressor: "DecisionTreeRegressor RandomForestRegressor",
    trees.tree_classifier: "DecisionTreeClassifier RandomForestClassifier",
    tables.table_encoder: "TableEncoder",
    partial(tables.table_classifier, translate=_outputs_of): "TableClassifier",
    partial(tables.table_regressor, translate=_outputs_of): "TableRegressor",
}
_TRANSLATORS = {
    name: translator for translator, names in _NAMES_OF_TRANSLATOR.items() for name in names.split()
}
