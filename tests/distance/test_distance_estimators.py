"""What every estimator owes: scikit-learn's protocol, a model file, and a place in `train`."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import plainfit
from plainfit.cluster import KMeans
from plainfit.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors
from plainfit.svm import SVC

WEIGHT_CHECKS = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]


def corners(X, n_clusters, random_state):
    """Starts that do not depend on the rows' order or weights."""
    return np.eye(n_clusters, X.shape[1])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("estimator", "is_random"),
    [
        (NearestNeighbors(), False),
        (KNeighborsClassifier(), False),
        (KNeighborsRegressor(), False),
        (KNeighborsClassifier(metric="precomputed"), False),
        (KMeans(2), True),
        (KMeans(2, init=corners, n_init=1), False),
        (SVC(tol=1e-12), False),
        (SVC(kernel="precomputed"), False),
        (SVC(probability=True), True),
    ],
    ids=lambda value: type(value).__name__,  # A function prints its address, which varies.
)
def test_scikit_learns_checks_pass(estimator, is_random):
    excused = dict.fromkeys(WEIGHT_CHECKS if is_random else [], "The draws depend on the rows.")
    if getattr(estimator, "metric", None) == "precomputed":
        names = [f"check_estimator_sparse_{kind}" for kind in ("array", "matrix")]
        excused = dict.fromkeys(names, "A random graph leaves some rows without neighbours.")
    check_estimator(estimator, expected_failed_checks=excused, on_skip=None)


MODELS = [
    NearestNeighbors(metric="cosine"),
    KNeighborsClassifier(weights="distance", p=1),
    KNeighborsRegressor(),
    KMeans(3, metric="cosine", random_state=0),
    SVC(probability=True, random_state=0),
    SVC(kernel="linear"),
]
X = scipy.sparse.random_array((45, 60), density=0.1, rng=0, format="csr")
y = np.arange(45) % 3


def answers(model, rows):
    methods = "kneighbors", "predict", "predict_proba", "decision_function", "transform"
    return [getattr(model, name)(rows) for name in methods if hasattr(model, name)]


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        *((model, rows) for model in MODELS for rows in (X, X.toarray())),
        (KNeighborsRegressor(metric="mahalanobis", metric_params={"V": np.eye(60)}), X.toarray()),
        (SVC(kernel="precomputed"), (X @ X.T).toarray()),
    ],
)
def test_a_saved_model_gives_the_same_answers(model, rows, tmp_path):
    model = clone(model).fit(rows, y)
    plainfit.save(model, tmp_path / "model.plainfit")
    loaded = plainfit.load(tmp_path / "model.plainfit")
    assert_equal(answers(loaded, rows), answers(model, rows))
    assert vars(loaded).keys() == vars(model).keys()


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_a_state_with_an_array_cut_short_or_out_of_range_is_refused(model):
    model = clone(model).fit(X.toarray(), y)
    state = model._export_state()
    holder = state["outputs"][0] if "outputs" in state else state
    arrays = {name: value for name, value in holder.items() if isinstance(value, np.ndarray)}
    assert arrays
    for name, value in arrays.items():
        is_index = name in ("labels", "support", "n_support")
        holder[name] = value + 1000 if is_index else value[..., :-1]
        with pytest.raises(ValueError, match=r"shape|not a|range|inconsistent"):
            model._import_state(state)
        holder[name] = value


def test_a_stored_sparse_column_out_of_range_is_refused():
    model = NearestNeighbors().fit(X)
    state = model._export_state()
    state["rows"]["columns"] = X.indices + 60
    with pytest.raises(ValueError, match="indices must be <"):
        model._import_state(state)


@pytest.mark.parametrize(("family", "target"), [("knn", "side"), ("knn", "small"), ("svm", "side")])
def test_train_scales_the_columns(family, target):
    small, large = np.random.default_rng(0).normal(size=(2, 400)) * [[1e-3], [1e6]]
    table = {"copy": small, "large": large, "small": small, "side": np.where(small > 0, "r", "l")}
    model = plainfit.train(table, target=target, model=family, features=["copy", "large"])
    scores = model.training_["scores"]
    assert scores["accuracy" if target == "side" else "r2"] > 0.9
