"""Small jobs that between them reach the kernels of everyday use."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import scipy.sparse

import plainfit
from plainfit._runtime.arrays import Floats

# Narrow and wide tables, and small and large ones, take different routes.
_SHAPES = ((200, 3), (3000, 20))


def _tables() -> Iterator[tuple[Any, Floats]]:
    """Tables of each shape and precision, each with a target."""
    rng = np.random.default_rng(0)
    for shape in _SHAPES:
        X = rng.random(shape)
        y = X[:, 0] + rng.random(len(X))
        yield from [(X, y), (X.astype(np.float32), y)]
    yield scipy.sparse.random(200, 100, density=0.05, format="csr", random_state=0), y[:200]


def _use(model: Any, X: Any, y: Floats) -> None:
    tags = model.__sklearn_tags__()
    if scipy.sparse.issparse(X) and not tags.input_tags.sparse:
        return
    two_and_three_classes = [y > 1, np.digitize(y, [0.8, 1.2])]
    for target in two_and_three_classes if tags.classifier_tags else [y]:
        model.fit(X, target)
        for method in ("predict", "predict_proba", "transform"):
            for rows in (X[:1], X) if hasattr(model, method) else ():
                getattr(model, method)(rows)


def _estimators(*paths: str, **settings: Any) -> None:
    for path in paths:
        module, name = path.split(".")
        for X, y in _tables():
            _use(getattr(import_module(f"plainfit.{module}"), name)(**settings), X, y)


def _measures() -> None:
    from plainfit import feature_selection, metrics

    for X, y in _tables():
        metrics.pairwise_distances(X[:200])
        metrics.silhouette_score(X, y > 1)
        feature_selection.mutual_info_classif(X if isinstance(X, np.ndarray) else X > 0, y > 1)
        if isinstance(X, np.ndarray):
            feature_selection.mutual_info_regression(X, y)


def _untidy_table() -> dict[str, Any]:
    rng = np.random.default_rng(0)
    numbers, kinds = rng.random((8, 1000)), rng.choice(list("abcdefghij"), 1000)
    numbers[1, ::10] = np.nan
    amount = numbers[0] + (kinds == "a") + rng.random(1000)
    columns = {f"x{place}": column for place, column in enumerate(numbers)}
    return columns | {"kind": kinds, "amount": amount}


def _training(family: str | None) -> None:
    table = _untidy_table()
    for target in (np.where(table["amount"] > 1, "yes", "no"), table["amount"]):
        if family != "bayes" or target.dtype.kind == "U":
            plainfit.train(table | {"amount": target}, "amount", model=family, explain=not family)


def _commands() -> None:
    _training(None)
    plainfit.find_clusters(_untidy_table())


FOR_TRAINING = tuple(f"train-{family}" for family in ("forest", "knn", "svm", "bayes"))
_linear = "LinearRegression", "Ridge", "Lasso", "LogisticRegression", "HuberRegressor"
_bayes = "GaussianNB", "BernoulliNB", "MultinomialNB"

# The slowest come first, so that the processes finish together.
EXERCISES: dict[str, Callable[[], None]] = {
    "linear": partial(_estimators, *(f"linear_model.{name}" for name in _linear), "svm.LinearSVC"),
    "forests": partial(
        _estimators,
        "ensemble.RandomForestClassifier",
        "ensemble.RandomForestRegressor",
        n_estimators=2,
    ),
    "neighbors": partial(
        _estimators, "neighbors.KNeighborsClassifier", "neighbors.KNeighborsRegressor"
    ),
    "sgd": partial(_estimators, "linear_model.SGDRegressor", "linear_model.SGDClassifier"),
    "svc": partial(_estimators, "svm.SVC", probability=True),
    "kmeans": partial(_estimators, "cluster.KMeans"),
    "trees": partial(_estimators, "tree.DecisionTreeClassifier", "tree.DecisionTreeRegressor"),
    "bayes": partial(_estimators, *(f"naive_bayes.{name}" for name in _bayes)),
    "pca": partial(_estimators, "decomposition.PCA", n_components=2),
    "scaler": partial(_estimators, "preprocessing.StandardScaler", with_mean=False),
    "metrics": _measures,
    **{name: partial(_training, name.removeprefix("train-")) for name in FOR_TRAINING},
    "commands": _commands,
}


def exercise(name: str) -> None:
    EXERCISES[name]()
