"""The only classes that a model file may name. A name, once released, is never removed."""

import importlib
from typing import Any

# To make an estimator savable, give it the two methods of `_data.state` and add it here.
ESTIMATORS = {
    "BernoulliNB": "plainfit.naive_bayes",
    "CategoricalNB": "plainfit.naive_bayes",
    "DecisionTreeClassifier": "plainfit.tree",
    "DecisionTreeRegressor": "plainfit.tree",
    "ElasticNet": "plainfit.linear_model",
    "ElasticNetCV": "plainfit.linear_model",
    "GaussianNB": "plainfit.naive_bayes",
    "HuberRegressor": "plainfit.linear_model",
    "KMeans": "plainfit.cluster",
    "KNeighborsClassifier": "plainfit.neighbors",
    "KNeighborsRegressor": "plainfit.neighbors",
    "KernelRidgeClassifier": "plainfit.table_model",
    "KernelRidgeRegressor": "plainfit.table_model",
    "Lasso": "plainfit.linear_model",
    "LassoCV": "plainfit.linear_model",
    "LinearRegression": "plainfit.linear_model",
    "LinearSVC": "plainfit.svm",
    "LogisticRegression": "plainfit.linear_model",
    "LogisticRegressionCV": "plainfit.linear_model",
    "MixedNB": "plainfit.naive_bayes",
    "MultinomialNB": "plainfit.naive_bayes",
    "NearestNeighbors": "plainfit.neighbors",
    "PCA": "plainfit.decomposition",
    "PoissonRegressor": "plainfit.linear_model",
    "QuantileRegressor": "plainfit.linear_model",
    "RandomForestClassifier": "plainfit.ensemble",
    "RandomForestRegressor": "plainfit.ensemble",
    "Ridge": "plainfit.linear_model",
    "RidgeCV": "plainfit.linear_model",
    "SGDClassifier": "plainfit.linear_model",
    "SGDRegressor": "plainfit.linear_model",
    "SVC": "plainfit.svm",
    "StandardScaler": "plainfit.preprocessing",
    "TableClassifier": "plainfit.table_model",
    "TableEncoder": "plainfit.preprocessing",
    "TableMember": "plainfit.table_model",
    "TableRegressor": "plainfit.table_model",
}

# Values of a `cv` parameter that their constructor's arguments describe in full.
SPLITTERS = dict.fromkeys(
    [
        "GroupKFold",
        "KFold",
        "LeaveOneOut",
        "ShuffleSplit",
        "StratifiedGroupKFold",
        "StratifiedKFold",
        "StratifiedShuffleSplit",
        "TimeSeriesSplit",
    ],
    "sklearn.model_selection",
)

PIPELINES = {"Pipeline": "sklearn.pipeline"}

BIT_GENERATORS = dict.fromkeys(["PCG64", "PCG64DXSM", "MT19937", "SFC64"], "numpy.random")


def find_class(name: str, listed: dict[str, str]) -> Any:
    if name not in listed:
        raise ValueError(f"it names the class {name!r}, which this version does not know")
    return getattr(importlib.import_module(listed[name]), name)


def is_listed(value: object, listed: dict[str, str]) -> bool:
    """Whether the value is of a listed class itself: not a subclass, and not a namesake."""
    name = type(value).__name__
    return name in listed and type(value) is find_class(name, listed)
