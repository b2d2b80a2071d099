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
    return {name: np.asarray(getattr(model, name)(X)).tolist() for name in methods}


def set_if_present(model, **parameters):
    return model.set_params(**{k: v for k, v in parameters.items() if k in model.get_params()})


def fit(name):
    if name in ("TableClassifier", "TableRegressor"):
        target = LABELS if name == "TableClassifier" else AMOUNTS
        return plainfit.train(TABLE.with_columns(y=target), target="y", model="tree")
    model = set_if_present(find_class(name, ESTIMATORS)(), n_estimators=3, random_state=0)
    set_if_present(model, probability=True)
    return model.fit(input_for(name), AMOUNTS if is_regressor(model) else LABELS)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        path = SAMPLES / f"v{FORMAT_VERSION}" / f"{name}.plainfit"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            plainfit.save(model := fit(name), path)
            path.with_suffix(".json").write_text(json.dumps(answers(model)) + "\n")
