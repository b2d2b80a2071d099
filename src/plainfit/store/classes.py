"""The only classes that a model file may name. A name, once released, is never removed."""

import importlib
from typing import Any

# To make an estimator savable, give it the two methods of `_data.state` and add it here.
ESTIMATORS = {
    "DecisionTreeClassifier": "plainfit.tree",
    "DecisionTreeRegressor": "plainfit.tree",
    "KMeans": "plainfit.cluster",
    "KNeighborsClassifier": "plainfit.neighbors",
    "KNeighborsRegressor": "plainfit.neighbors",
    "NearestNeighbors": "plainfit.neighbors",
    "RandomForestClassifier": "plainfit.ensemble",
    "RandomForestRegressor": "plainfit.ensemble",
    "SVC": "plainfit.svm",
    "TableClassifier": "plainfit.table_model",
    "TableEncoder": "plainfit.preprocessing",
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
