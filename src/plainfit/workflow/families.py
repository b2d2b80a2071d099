"""The families of model that `train` offers.

To add one, add a line to FAMILIES, and its estimators to `store.classes`:

    "knn": Family("neighbors", "KNeighborsClassifier", "KNeighborsRegressor", "onehot"),

`train` sets `random_state`, `verbose` and `categorical_features` on estimators that have them, and
reports log loss and probabilities for those with `predict_proba`.

`plainfit --help` imports this module, so it imports nothing heavy.
"""

import importlib
from collections.abc import Mapping
from typing import Any, NamedTuple

CLASSIFICATION, REGRESSION = TASKS = ("classification", "regression")


class Family(NamedTuple):
    """A pair of estimators in one of plainfit's modules; None for a task that it cannot do.

    encoding : TableEncoder's `output`. "codes" keeps categories whole and missing cells as NaN;
        "onehot" gives 0/1 columns and standardised, filled numbers.
    classifier_settings, regressor_settings : parameters other than the defaults.
    smoothing : TableClassifier's. 0 suits probabilities that are fitted rather than counted.
    """

    module: str
    classifier: str | None
    regressor: str | None
    encoding: str
    classifier_settings: Mapping[str, Any] = {}
    regressor_settings: Mapping[str, Any] = {}
    smoothing: float = 0.01


# At most 100,000 leaves a tree: beyond that, a forest mostly spends memory on learning noise.
_BOUNDED = {"min_samples_leaf": 1e-5}
_MOST_SHARES_A_TREE = 1e6  # Every leaf holds a share for every class.

FAMILIES = {
    "forest": Family(
        "ensemble", "RandomForestClassifier", "RandomForestRegressor", "codes", _BOUNDED, _BOUNDED
    ),
    "tree": Family("tree", "DecisionTreeClassifier", "DecisionTreeRegressor", "codes"),
    "linear": Family("linear_model", "LogisticRegression", "Ridge", "onehot", smoothing=0),
    "knn": Family("neighbors", "KNeighborsClassifier", "KNeighborsRegressor", "onehot"),
    "svm": Family("svm", "SVC", None, "onehot", {"probability": True}, smoothing=0),
    "bayes": Family("naive_bayes", "MixedNB", None, "codes"),
}
DEFAULT_FAMILY = "forest"


def new_estimator(name: str, task: str, n_classes: int = 0) -> Any:
    """The family's unfitted estimator for a task."""
    family = FAMILIES[name]
    class_name, settings = {
        CLASSIFICATION: (family.classifier, family.classifier_settings),
        REGRESSION: (family.regressor, family.regressor_settings),
    }[task]
    if class_name is None:
        raise ValueError(f"The {name} model cannot do {task}. Choose another --model or --task.")
    if settings is _BOUNDED:
        least_share = max(settings["min_samples_leaf"], n_classes / _MOST_SHARES_A_TREE)
        settings = {"min_samples_leaf": least_share}
    return getattr(importlib.import_module(f"plainfit.{family.module}"), class_name)(**settings)


def set_if_present(estimator: Any, **parameters: Any) -> Any:
    """Set those of the parameters that the estimator has, and return it."""
    known = estimator.get_params(deep=False)
    return estimator.set_params(
        **{name: value for name, value in parameters.items() if name in known}
    )
