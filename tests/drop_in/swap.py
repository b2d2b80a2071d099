"""Give scikit-learn's test files our names where they ask for scikit-learn's.

Only the test files see the swap, and each only for the family that it tests. The rest of
scikit-learn stays as it is, so whatever a test compares with is still an independent oracle.
"""

import builtins
import functools
import importlib
import inspect
import sys
from types import ModuleType

# Our modules, and the test files that get their names.
FAMILIES = {
    ("cluster",): ["cluster/tests/test_k_means.py"],
    ("decomposition",): ["decomposition/tests/test_pca.py"],
    ("ensemble", "tree"): ["ensemble/tests/test_forest.py", "tree/tests/test_monotonic_tree.py"],
    ("feature_selection",): ["feature_selection/tests/test_mutual_info.py"],
    ("linear_model",): [
        "linear_model/_glm/tests/test_glm.py",
        "linear_model/tests/test_base.py",
        "linear_model/tests/test_common.py",
        "linear_model/tests/test_coordinate_descent.py",
        "linear_model/tests/test_huber.py",
        "linear_model/tests/test_logistic.py",
        "linear_model/tests/test_quantile.py",
        "linear_model/tests/test_ridge.py",
        "linear_model/tests/test_sag.py",
        "linear_model/tests/test_sgd.py",
        "linear_model/tests/test_sparse_coordinate_descent.py",
    ],
    ("metrics", "metrics.pairwise"): [
        "metrics/cluster/tests/test_common.py",
        "metrics/cluster/tests/test_supervised.py",
        "metrics/cluster/tests/test_unsupervised.py",
        "metrics/tests/test_classification.py",
        "metrics/tests/test_common.py",
        "metrics/tests/test_pairwise.py",
        "metrics/tests/test_ranking.py",
        "metrics/tests/test_regression.py",
    ],
    ("naive_bayes",): ["tests/test_naive_bayes.py"],
    ("neighbors",): [
        "neighbors/tests/test_neighbors.py",
        "neighbors/tests/test_neighbors_pipeline.py",
    ],
    ("preprocessing",): ["preprocessing/tests/test_common.py", "preprocessing/tests/test_data.py"],
    ("svm",): ["svm/tests/test_sparse.py", "svm/tests/test_svm.py"],
    ("tree",): ["tree/tests/test_export.py", "tree/tests/test_split.py", "tree/tests/test_tree.py"],
}
FAMILY_OF_FILE = {file: family for family, files in FAMILIES.items() for file in files}

# Those of our names that have been called since this was last cleared.
called = set()


def install():
    """From now on, the import statements of the test files give our names."""
    plain_import = builtins.__import__
    family_of_module = {
        "sklearn." + file.removesuffix(".py").replace("/", "."): family
        for file, family in FAMILY_OF_FILE.items()
    }

    def swapping_import(name, globals=None, locals=None, fromlist=(), level=0):
        module = plain_import(name, globals, locals, fromlist, level)
        family = family_of_module.get((globals or {}).get("__name__"))
        return swapped(module, family) if family else module

    builtins.__import__ = swapping_import


def swapped(value, family):
    if isinstance(value, ModuleType) and value.__name__.partition(".")[0] == "sklearn":
        return view_of(value, family)
    return replacements(family).get(id(value), value)


def view_of(module, family):
    class View:
        def __getattr__(self, name):
            return swapped(getattr(module, name), family)

        def __setattr__(self, name, value):
            setattr(module, name, value)

        @property
        def __dict__(self):  # Where `monkeypatch` looks for the value to put back.
            return vars(module)

    return View()


@functools.cache
def replacements(family):
    """Our classes and functions, by the identity of their namesakes."""
    found = {}
    for path in family:
        ours = importlib.import_module(f"plainfit.{path}")
        theirs = importlib.import_module(f"sklearn.{path}")
        for name in ours.__all__:
            if hasattr(theirs, name):
                found[id(getattr(theirs, name))] = watched(getattr(ours, name))
    return found


@functools.cache
def watched(ours):
    """Make a function, or the building and fitting of an estimator, leave a mark in `called`."""
    if hasattr(ours, "marks"):
        return ours
    if inspect.isclass(ours):
        for method in ("__init__", "fit", "partial_fit"):
            if inspect.isfunction(inspect.getattr_static(ours, method, None)):
                setattr(ours, method, marking(getattr(ours, method), ours.__name__))
        return ours
    # Pickle finds a function by its name, so the wrapper has to take the original's place.
    wrapper = marking(ours, ours.__name__)
    setattr(sys.modules[ours.__module__], ours.__name__, wrapper)
    return wrapper


def marking(function, name):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        called.add(name)
        return function(*args, **kwargs)

    wrapper.marks = name
    return wrapper
