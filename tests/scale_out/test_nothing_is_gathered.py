"""Whatever is given a Dask collection either works on its partitions or says that it cannot."""

import importlib
import inspect
import subprocess
import sys

import dask
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

import plainfit
from plainfit.preprocessing import StandardScaler
from tests.scale_out.samples import frame_in_pieces, in_pieces

PACKAGES = (
    "cluster decomposition ensemble feature_selection linear_model losses metrics metrics.pairwise "
    "naive_bayes neighbors penalties preprocessing stats svm tree"
)
FIT_ON_PARTITIONS = (
    "LinearRegression Ridge Lasso ElasticNet LogisticRegression PoissonRegressor KMeans PCA "
    "GaussianNB MultinomialNB BernoulliNB CategoricalNB StandardScaler RandomForestClassifier "
    "RandomForestRegressor MixedNB"
)
generator = np.random.default_rng(0)
X = generator.random((60, 2))
y = generator.integers(2, size=60)


def public():
    for package in PACKAGES.split():
        module = importlib.import_module(f"plainfit.{package}")
        names = getattr(module, "__all__", None) or [
            name
            for name, each in vars(module).items()
            if name[0] != "_" and getattr(each, "__module__", "") == module.__name__
        ]
        yield from ((f"{package}.{name}", getattr(module, name)) for name in names)


ESTIMATORS = {
    each.__name__: each
    for _, each in public()
    if inspect.isclass(each) and issubclass(each, BaseEstimator)
}
FUNCTIONS = {name: each for name, each in public() if inspect.isfunction(each)}


@pytest.fixture(autouse=True)
def no_computing():
    def fail(*arguments, **options):
        pytest.fail("The collection was computed.")

    with dask.config.set(scheduler=fail):
        yield


@pytest.fixture(params=["array", "frame"])
def lazy(request):
    if request.param == "array":
        return in_pieces
    return lambda values: frame_in_pieces((pd.DataFrame if values.ndim > 1 else pd.Series)(values))


@pytest.mark.parametrize("name", sorted(ESTIMATORS.keys() - set(FIT_ON_PARTITIONS.split())))
def test_other_estimators_refuse_to_fit(name, lazy):
    with pytest.raises(TypeError, match="is a Dask collection"):
        ESTIMATORS[name]().fit(lazy(X), lazy(y))


@pytest.mark.parametrize("name", ["Ridge", "GaussianNB", "RandomForestRegressor"])
def test_X_in_memory_needs_y_and_weights_in_memory(name, lazy):
    with pytest.raises(TypeError, match="y is a Dask collection"):
        ESTIMATORS[name]().fit(X, lazy(y))
    with pytest.raises(TypeError, match="sample_weight is a Dask collection"):
        ESTIMATORS[name]().fit(X, y, sample_weight=lazy(y))


@pytest.mark.parametrize("name", [*FIT_ON_PARTITIONS.split(), "SGDRegressor", "NearestNeighbors"])
def test_methods_stay_lazy_or_refuse(name, lazy):
    model = ESTIMATORS[name]().fit(X, y)
    for method_name in ("predict", "predict_proba", "transform", "inverse_transform", "apply"):
        if hasattr(model, method_name):
            assert dask.is_dask_collection(getattr(model, method_name)(lazy(X)))
    for method_name in ("decision_path", "kneighbors"):
        if hasattr(model, method_name):
            with pytest.raises(TypeError, match="is a Dask collection"):
                getattr(model, method_name)(lazy(X))


def test_a_data_frame_as_output_is_refused(lazy):
    scaler = StandardScaler().set_output(transform="pandas").fit(X)
    with pytest.raises(TypeError, match="not to a pandas data frame"):
        scaler.transform(lazy(X))


def required(function):
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.default is each.empty and each.kind < 2]


NO_DATA = ("tree.", "stats.ab_sample_size", "stats.silhouette_verdict")
CELL_BY_CELL = ("losses.sigmoid", "penalties.soft_threshold")  # NumPy keeps these lazy.


@pytest.mark.parametrize(
    "name", [name for name in FUNCTIONS if not name.startswith(NO_DATA + CELL_BY_CELL)]
)
def test_functions_refuse(name, lazy):
    others = {"n_clusters": 2, "estimator": ESTIMATORS["Ridge"]()}
    arguments = [
        others.get(each, lazy(X if each in ("X", "Y") else y)) for each in required(FUNCTIONS[name])
    ]
    with pytest.raises(TypeError, match="is a Dask collection"):
        FUNCTIONS[name](*arguments)


def test_a_table_is_no_dask_frame():
    with pytest.raises(TypeError, match="is a Dask collection"):
        plainfit.train(frame_in_pieces(pd.DataFrame({"x": X[:, 0], "y": y})), "y")


def test_estimators_do_not_import_dask():
    program = (
        f"import importlib, sys\nfor name in {PACKAGES.split()}:\n"
        "    module = importlib.import_module('plainfit.' + name)\n"
        "    [getattr(module, each) for each in getattr(module, '__all__', [])]\n"
        "assert 'dask' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
