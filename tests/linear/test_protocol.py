"""What every linear estimator owes: scikit-learn's protocol, clear errors, files, the command."""

import doctest
import inspect
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import sklearn.linear_model
import sklearn.svm
from numpy.testing import assert_equal
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import plainfit
from plainfit import linear_model
from plainfit.preprocessing import StandardScaler
from plainfit.svm import LinearSVC
from tests.linear.tables import noisy, signs, table

PUBLIC = [getattr(linear_model, name) for name in linear_model.__all__]
CLASSES = [*(each for each in PUBLIC if hasattr(each, "fit")), LinearSVC]
QUICK = {"alphas": 3, "cv": 2}
# Defaults that we keep, where scikit-learn has dropped, deprecated or respelled them.
KEPT = {
    "LogisticRegression": {"penalty": "deprecated", "C": 1, "dual": False, "intercept_scaling": 1},
    "LogisticRegressionCV": {
        "Cs": 10,
        "l1_ratios": None,
        "dual": False,
        "intercept_scaling": 1,
        "use_legacy_attributes": False,
    },
}


def quick(cls):
    if cls.__name__.endswith("CV") and cls is not linear_model.RidgeCV:
        return cls(**{name: value for name, value in QUICK.items() if name in cls().get_params()})
    return cls()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore:SGD.*still improving")
@pytest.mark.parametrize("cls", [*CLASSES, StandardScaler])
def test_scikit_learns_checks(cls):
    names = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    random = dict.fromkeys(names, "tested on average") if "SGD" in cls.__name__ else None
    check_estimator(quick(cls), expected_failed_checks=random)


@pytest.mark.parametrize("cls", CLASSES)
def test_parameters_and_defaults_are_scikit_learns(cls):
    module = sklearn.svm if cls is LinearSVC else sklearn.linear_model
    ours, theirs = (
        inspect.signature(each).parameters for each in (cls, getattr(module, cls.__name__))
    )
    kept = KEPT.get(cls.__name__, {})
    assert [name for name in ours if name in theirs or name not in kept][: len(theirs)] == [*theirs]
    for name in theirs.keys() - kept.keys() - {"tol", "max_iter"}:
        assert theirs[name].default in (ours[name].default, "warn"), name
    assert {name: ours[name].default for name in kept} == kept


@pytest.mark.parametrize("cls", CLASSES)
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_bad_cell_is_located(cls, value, word):
    for kind, shape in [("plain", ()), ("wide", (400, 0)), ("sparse", ()), ("plain", (33_000, 4))]:
        X, signal = table(kind, *shape)
        X = X.toarray() if kind == "sparse" else X
        X[17, 3], weights = value, 1.0 * (np.arange(len(X)) != 17)
        X = scipy.sparse.csr_array(X) if kind == "sparse" else X
        for sample_weight in (None, weights):
            with pytest.raises(ValueError, match=f"{word}, first at row 17, column 3"):
                quick(cls).fit(X, signs(signal) > 0, sample_weight=sample_weight)


@pytest.mark.parametrize("order", "CF")
def test_a_bad_cell_is_located_in_predict_even_where_the_coefficient_is_zero(order):
    X, signal = table("plain", 20_000)
    model, X = linear_model.Lasso(alpha=1e3).fit(X, signal), np.array(X, order=order)
    X[5, 2] = np.nan
    for rows in (X[:6], X):
        with pytest.raises(ValueError, match="NaN, first at row 5, column 2"):
            model.predict(rows)


@pytest.mark.parametrize("cls", CLASSES)
def test_an_impossible_parameter_is_named(cls):
    X, signal = table("plain")
    unused = {"copy_X", "precompute", "dual", "intercept_scaling", "solver_options", "verbose"}
    unused |= {"random_state", "n_jobs", "decay", "power_t", "eta0"}
    for name in cls().get_params().keys() - unused:
        with pytest.raises(ValueError, match=f"'{name}'|`?{name}"):
            quick(cls).set_params(**{name: "nonsense"}).fit(X, signs(signal) > 0)


@pytest.mark.parametrize("cls", [*CLASSES, StandardScaler])
def test_a_saved_model_comes_back_whole(cls, tmp_path):
    X, signal = table("unscaled")
    model = quick(cls).fit(X, np.digitize(noisy(signal), [-1, 1]))
    plainfit.save(model, tmp_path / "model.plainfit")
    assert_equal(public(plainfit.load(tmp_path / "model.plainfit")), public(model))


def public(model):
    return {name: value for name, value in vars(model).items() if not name.startswith("_")}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("coef", np.zeros((1, 7))),
        ("coef", np.full((1, 8), np.nan)),
        ("intercept", np.zeros(2)),
        ("classes", np.arange(3)),
        ("stream", {"centre": np.zeros(7)}),
    ],
)
def test_a_state_that_no_fit_could_make_is_refused(key, value):
    X, signal = table("plain")
    model = linear_model.SGDClassifier().fit(X, signs(signal))
    other = clone(model)
    other.n_features_in_ = 8
    with pytest.raises(ValueError, match=r"coef|intercept|centre"):
        other._import_state(model._export_state() | {key: value})


@pytest.mark.parametrize(("target", "metric"), [("amount", "r2"), ("label", "accuracy")])
def test_the_command_trains_a_linear_model(target, metric, tmp_path):
    X, signal = table("unscaled", 400, 2)
    bonus = np.tile([0, 3], 200)
    y = signal + bonus if target == "amount" else np.where(signal + bonus > 1, "yes", "no")
    rows = [f"{a},{b},{'xyzw'[c]},{d}" for (a, b), c, d in zip(X, bonus, y, strict=True)]
    (tmp_path / "t.csv").write_text("\n".join([f"a,b,group,{target}", *rows]))
    command = [
        Path(sys.executable).with_name("plainfit"),
        "train",
        "t.csv",
        "--target",
        target,
        "--json",
    ]
    command += ["--model", "linear", "--out", "m.plainfit"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(result.stdout)["scores"][metric] > 0.9
    assert plainfit.load(tmp_path / "m.plainfit").members_[0].estimator_.coef_.size == 4


def test_importing_stays_light():
    program = (
        "import sys; from plainfit.svm import LinearSVC; from plainfit.linear_model import Ridge;"
        "from plainfit.preprocessing import StandardScaler;"
        "assert not {'polars', 'matplotlib', 'plainfit.svm.svc'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("page", ["linear-models", "gradient-descent", "inference", "scaling"])
def test_the_manuals_examples(page):
    found = doctest.testfile(f"../../docs/{page}.md")
    assert found.attempted > 0
    assert found.failed == 0


@pytest.mark.parametrize("n_classes", [4, 40])
def test_many_rows_get_their_softmax_and_the_first_of_their_best_classes(n_classes):
    X = np.random.default_rng(0).choice([-2000.0, 0, 1, 30, 2000], size=(20_001, n_classes))
    model = linear_model.LogisticRegression().fit(np.eye(n_classes), np.arange(n_classes))
    model.coef_, model.intercept_ = np.eye(n_classes), np.zeros(n_classes)
    assert model.predict(X).tolist() == X.argmax(axis=1).tolist()
    np.testing.assert_allclose(model.predict_proba(X), softmax(X, axis=1), rtol=1e-13)
    X[-1, -1] = np.nan
    with pytest.raises(ValueError, match=f"row 20000, column {n_classes - 1}"):
        model.predict(X)


@pytest.mark.parametrize("n_rows", [3, 300])
@pytest.mark.parametrize("coef", [[[1, -2]], [[1, 0], [0, 2], [-1, 1]]])
def test_coefficients_may_be_set_as_lists(coef, n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, 2))
    scores = X @ np.transpose(coef) + 0.5
    scores = scores if len(coef) > 1 else np.column_stack([np.zeros(n_rows), scores])
    n_classes = scores.shape[1]
    model = linear_model.LogisticRegression().fit(X, np.arange(n_rows) % n_classes)
    model.coef_, model.intercept_ = coef, [0.5] * len(coef)
    assert model.predict(X).tolist() == scores.argmax(axis=1).tolist()
    np.testing.assert_allclose(model.predict_proba(X), softmax(scores, axis=1))
