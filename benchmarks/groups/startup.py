"""Whole processes that do little. The budget is a ratio of 1 for help, and 1 / 1.3 for a fit."""

import subprocess
import sys
from functools import partial

from benchmarks.trial import OURS, Trial

ONE_FIT = """
import numpy as np
from {library}.{module} import {name}
X = np.random.default_rng(0).normal(size=(200, 10))
y = X[:, 0] > 0
print(np.mean({name}().fit(X, y).predict(X) == y))
"""
CLASSIFIERS = {
    "ensemble": "RandomForestClassifier",
    "linear_model": "LogisticRegression",
    "svm": "SVC",
    "neighbors": "KNeighborsClassifier",
    "naive_bayes": "GaussianNB",
}


def python(*arguments: str) -> bytes:
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True).stdout


def helping(scale: float) -> Trial:
    runs = {
        OURS: partial(python, "-m", "plainfit.cli", "--help"),
        "Typer and Rich": partial(python, "-c", "import typer, rich.console; print('Usage')"),
    }
    return Trial(runs, lambda output: b"Usage" in output, "printed", 0)


def one_fit(module: str, name: str, scale: float) -> Trial:
    runs = {
        who: partial(python, "-c", ONE_FIT.format(library=library, module=module, name=name))
        for who, library in {OURS: "plainfit", "scikit-learn": "sklearn"}.items()
    }
    return Trial(runs, float, "accuracy", 0.01)


WORKLOADS = {"plainfit --help": helping} | {
    f"one small {name}": partial(one_fit, module, name) for module, name in CLASSIFIERS.items()
}
