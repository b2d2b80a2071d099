"""Freeze a sample file for each named estimator: python tests/store/make_samples.py CLASS...

A sample that exists is never replaced. Beside it goes what the model answered when it was saved.
"""

import json
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.base import is_regressor

import plainfit
from plainfit.store.classes import ESTIMATORS, find_class
from plainfit.store.model_file import FORMAT_VERSION
from plainfit.table_model.intervals import ErrorBands

SAMPLES = Path(__file__).parent / "samples"
METHODS = ("predict", "predict_proba", "decision_function", "transform", "kneighbors")
ROWS = range(160)

# Made by arithmetic, not by a generator whose numbers might change.
TABLE = pl.DataFrame(
    {
        "size": [None if row % 11 == 0 else row * 37 % 101 / 7 for row in ROWS],
        "colour": [("red", "grün", None)[row % 3] for row in ROWS],
        "shop": [f"shop {row * 7 % 80}" for row in ROWS],
        "day": [date(2024, 1, 1) + timedelta(row * 13 % 90) for row in ROWS],
    }
)
MATRIX = np.array([[row * 37 % 101 / 7, row % 3, row * 13 % 90] for row in ROWS])
AMOUNTS = np.array([row * 37 % 101 / 9 + row % 3 + row * 7 % 80 % 5 for row in ROWS])
LABELS = np.array(["low", "middle", "high"])[np.digitize(AMOUNTS, [6, 11])]


def input_for(name):
    """Models that take categories and missing cells get them."""
    return TABLE if name.startswith(("Table", "DecisionTree", "RandomForest", "Mixed")) else MATRIX


def answers(model):
    X = input_for(type(model).__name__)[::16]
    methods = [name for name in METHODS if hasattr(model, name)]
    methods += ["predict_interval"] if getattr(model, "errors_", None) else []
    return {name: np.asarray(getattr(model, name)(X)).tolist() for name in methods}


def set_if_present(model, **parameters):
    return model.set_params(**{k: v for k, v in parameters.items() if k in model.get_params()})


def part(name, **parameters):
    return find_class(name, ESTIMATORS)(**parameters)


def member(name, output="onehot", **parameters):
    """With words and broken lines, so that the sample holds every kind of column."""
    encoder = part("TableEncoder", output=output, knots=3, text_features=["shop"])
    estimator = set_if_present(part(name), n_estimators=3, random_state=0)
    return part("TableMember", encoder=encoder, estimator=estimator, **parameters)


def fit_table_model(name):
    """A blend that uses all that `train` can put into one."""
    if name == "TableClassifier":
        members = [
            member("RandomForestClassifier", "codes", calibration=(0.005, 1.3, -0.2)),
            member("LogisticRegression", max_rows=100),
        ]
        model = part(name, members=members, shares=[0.6, 0.35], positive=True, threshold=0.2)
        return model.fit(TABLE, AMOUNTS > 9)
    members = [
        member("RandomForestRegressor", "codes", base=member("Ridge")),
        member("KernelRidgeRegressor"),
    ]
    model = part(name, members=members, shares=[0.7, 0.25], log_shift=1.0, log_factor=1.02)
    model.fit(TABLE, AMOUNTS)
    model.errors_ = ErrorBands.fit(np.log1p(AMOUNTS), np.log1p(model.predict(TABLE)))
    return model


def fit(name):
    if name in ("TableClassifier", "TableRegressor"):
        return fit_table_model(name)
    if name == "TableMember":
        return member("Ridge").fit(TABLE, AMOUNTS)
    model = set_if_present(part(name), n_estimators=3, random_state=0)
    set_if_present(model, probability=True)
    return model.fit(input_for(name), AMOUNTS if is_regressor(model) else LABELS)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        path = SAMPLES / f"v{FORMAT_VERSION}" / f"{name}.plainfit"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            plainfit.save(model := fit(name), path)
            path.with_suffix(".json").write_text(json.dumps(answers(model)) + "\n")
