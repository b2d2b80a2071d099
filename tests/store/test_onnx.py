"""onnxruntime predicts from an exported graph what the model predicts."""

import json
import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler as TheirScaler

import plainfit
from plainfit import linear_model as linear
from plainfit.cli import app
from plainfit.cluster import KMeans
from plainfit.decomposition import PCA
from plainfit.ensemble import RandomForestClassifier, RandomForestRegressor
from plainfit.naive_bayes import GaussianNB, MultinomialNB
from plainfit.preprocessing import StandardScaler, TableEncoder
from plainfit.svm import LinearSVC
from plainfit.table_model import TableClassifier, TableMember, TableRegressor
from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor

METHODS = {
    "prediction": "predict",
    "probabilities": "predict_proba",
    "scores": "decision_function",
    "transformed": "transform",
}
generator = np.random.default_rng(0)
X = generator.normal(size=(300, 4)) * [1, 10, 0.1, 1] + [0, 1e3, 0, 5]
signal = X[:, 0] + (X[:, 1] - 1e3) / 10 + generator.normal(size=300) / 2
TARGETS = {
    "number": signal,
    "numbers": np.column_stack([signal, X[:, 2]]),
    "count": generator.poisson(np.exp(signal / 3)),
    "yes": signal > 0,
    "class": np.array(["low", "mid", "élevé"])[np.digitize(signal, [-0.7, 0.7])],
    None: None,
}


def assert_same(model, rows, exact=False):
    graph = plainfit.to_onnx(model)
    onnx.checker.check_model(graph, full_check=True)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    feeds = {each.name: cells_for(each, rows) for each in session.get_inputs()}
    names = [each.name for each in session.get_outputs()]
    assert names == [name for name, method in METHODS.items() if hasattr(model, method)]
    for name, found in zip(names, session.run(None, feeds), strict=True):
        expected = getattr(model, METHODS[name])(rows)
        assert found.shape == expected.shape
        if expected.dtype.kind == "f":
            assert_allclose(found, expected, *((1e-14, 0) if exact else (1e-9, 1e-11)))
        else:
            assert_array_equal(found, expected)


def cells_for(given, rows):
    if given.name == "X":
        return np.asarray(rows, np.float64)
    column = rows[given.name.removeprefix("input_")]
    if given.type == "tensor(string)":
        return column.astype(object).fillna("").to_numpy(object)
    return column.astype(float).to_numpy()


MODELS = {
    "least squares": (linear.LinearRegression(), "numbers"),
    "ridge": (linear.Ridge(fit_intercept=False), "number"),
    "lasso": (linear.Lasso(0.1), "number"),
    "ridge cv": (linear.RidgeCV(), "number"),
    "huber": (linear.HuberRegressor(), "number"),
    "poisson": (linear.PoissonRegressor(), "count"),
    "logistic": (linear.LogisticRegression(), "yes"),
    "softmax": (linear.LogisticRegression(), "class"),
    "linear svc": (LinearSVC(), "class"),
    "sgd": (linear.SGDRegressor(random_state=0), "number"),
    "one against the rest": (linear.SGDClassifier("log_loss", random_state=0), "class"),
    "modified huber": (linear.SGDClassifier("modified_huber", random_state=0), "class"),
    "k-means": (KMeans(5, random_state=0), None),
    "cosine k-means": (
        make_pipeline(StandardScaler(), KMeans(3, metric="cosine", random_state=0)),
        None,
    ),
    "pca": (PCA(3, whiten=True), None),
    "bayes": (GaussianNB(), "class"),
    "a class of no chance": (GaussianNB(priors=[0.5, 0, 0.5]), "class"),
    "scaler": (StandardScaler(with_mean=False), None),
    "tree": (DecisionTreeClassifier(), "class"),
    "one leaf": (DecisionTreeRegressor(min_samples_split=1000), "number"),
    "forest": (RandomForestRegressor(5, random_state=0), "numbers"),
    "pipeline": (
        Pipeline(
            [
                ("nested", make_pipeline(StandardScaler(), PCA(1))),
                ("nothing", "passthrough"),
                ("scale", StandardScaler()),
                ("last", linear.LogisticRegression()),
            ]
        ),
        "yes",
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_the_same_predictions(name):
    model, target = MODELS[name]
    assert_same(model.fit(X, TARGETS[target]), np.vstack([X, 3 * X - 2 * X.mean(axis=0)]))


def test_k_means_far_from_the_origin_and_between_two_centres():
    model = KMeans(2, init=[[1e9], [1e9 + 1]]).fit([[1e9], [1e9 + 1]])
    assert_same(model, 1e9 + np.array([[0.5], [0.4999], [0.5001]]))


def test_a_constant_column_has_no_say_in_naive_bayes():
    rows = np.column_stack([X, np.ones(len(X))])
    assert_same(GaussianNB().fit(rows, TARGETS["class"]), rows + 0.5)


def at_and_beside_thresholds(model, rows):
    """For each split, a row that reaches it, with the split's cell on, above and below the cut."""
    probes = []
    for each in getattr(model, "estimators_", [model]):
        tree, reaches = each.tree_, each.decision_path(rows).toarray().argmax(axis=0)
        for node in np.flatnonzero((tree.children_left >= 0) & np.isfinite(tree.threshold)):
            cut = tree.threshold[node]
            for value in (np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf), np.nan):
                probes.append(rows[reaches[node]].copy())
                probes[-1][tree.feature[node]] = value
    return np.array(probes)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (DecisionTreeRegressor(), "number"),
        (RandomForestClassifier(6, min_samples_leaf=3, random_state=0), "class"),
    ],
    ids=["tree", "forest"],
)
def test_at_and_beside_every_threshold(model, target):
    rows = X * [1, 1e-9, 1e200, 1] + [0, 1, 0, 0]  # float32 could tell none of the second apart.
    rows[np.random.default_rng(1).random(rows.shape) < 0.1] = np.nan
    probes = at_and_beside_thresholds(model.fit(rows, TARGETS[target]), rows)
    assert len(probes) > 500
    assert_same(model, probes, exact=True)


def test_a_tree_after_the_scaler_sees_the_same_bits():
    model = make_pipeline(StandardScaler(), DecisionTreeRegressor()).fit(X, signal)
    probes = np.nan_to_num(at_and_beside_thresholds(model[-1], model[0].transform(X)))
    assert_same(model, model[0].inverse_transform(probes), exact=True)


def mixed_table(n_rows, seed, n_towns=150):
    generator = np.random.default_rng(seed)
    town, floor = generator.integers(n_towns, size=n_rows), generator.integers(6, size=n_rows)
    size = generator.lognormal(size=n_rows)
    value = np.sin(town) + floor % 3 + np.log(size) + generator.normal(size=n_rows) / 4
    table = pd.DataFrame(
        {
            "town": [f"t{each}" for each in town],
            "colour": generator.choice(["red", "grün", "blue"], n_rows),
            "floor": floor,
            "prediction": size,  # The name of an output.
        }
    ).mask(generator.random((n_rows, 4)) < 0.08)
    return table.astype({"floor": "category"}), value


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeRegressor(),
        RandomForestClassifier(5, random_state=0),
        make_pipeline(TableEncoder(knots=3, max_categories=20), linear.Ridge()),
    ],
    ids=["tree", "forest", "encoder"],
)
def test_categories_that_are_known_missing_or_new(model):
    table, value = mixed_table(3000, 0)
    model.fit(table, value > 1 if hasattr(model, "predict_proba") else value)
    new = mixed_table(1000, 1, n_towns=170)[0]
    new["floor"] = new["floor"].cat.rename_categories({5.0: 5.5})
    assert_same(model, new)


def test_categories_that_are_numbers_stay_in_one_matrix():
    rows = np.column_stack([np.arange(300) % 7 / 10, X[:, 0]]).astype(np.float32)
    model = DecisionTreeRegressor(categorical_features=[0]).fit(rows, signal + rows[:, 0])
    assert_same(model, np.array([[0.1, 0], [0.3, 1], [0.35, 0], [np.nan, np.nan]]), exact=True)


@pytest.mark.parametrize("family", ["linear", "forest"])
@pytest.mark.parametrize("task", ["two classes", "three classes", "logarithm"])
def test_a_model_from_train(family, task):
    table, value = mixed_table(400, 0, n_towns=12)
    targets = {
        "two classes": (np.where(value > 2, "dear", "cheap"), {"cost_fn": 4}),
        "three classes": (np.digitize(value, [0.5, 1.5]), {}),
        "logarithm": (np.exp(value), {"log_target": True}),
    }
    table["y"], options = targets[task]
    table = table.astype({"floor": float})
    model = plainfit.train(table, "y", model=family, **options)
    new = mixed_table(300, 1, n_towns=14)[0].astype({"floor": float})
    new.loc[:5, "colour"] = "NA"
    assert_same(model, new)


def test_blends_with_calibration_and_a_base():
    table, value = mixed_table(400, 0, n_towns=12)
    table = table.astype({"floor": float})
    codes, spline = TableEncoder("codes"), TableEncoder(knots=4)
    members = [
        TableMember(codes, DecisionTreeClassifier(max_depth=4), calibration=(0.01, 0.7, 0.2)),
        TableMember(spline, linear.LogisticRegression()),
    ]
    assert_same(TableClassifier(members, [0.5, 0.3]).fit(table, np.digitize(value, [0, 2])), table)
    base = TableMember(spline, linear.Ridge())
    members = [TableMember(codes, DecisionTreeRegressor(max_depth=3), base=base)]
    assert_same(TableRegressor(members, [0.9]).fit(table, value), table)


class Derived(linear.Ridge):
    pass


DATED = pd.DataFrame({"sold": pd.date_range("2024-01-01", periods=300), "size": X[:, 0]})
REFUSED = {
    "plainfit's MultinomialNB": lambda: MultinomialNB().fit(abs(X), TARGETS["yes"]),
    "sklearn's StandardScaler": lambda: make_pipeline(TheirScaler(), PCA()).fit(X),
    "Derived": lambda: Derived().fit(X, signal),
    "'sold' holds dates or durations": lambda: DecisionTreeRegressor().fit(DATED, signal),
    "'sold' holds dates,": lambda: TableEncoder().fit(DATED),
    "DecisionTreeClassifier of several": lambda: DecisionTreeClassifier().fit(X, X > 0),
}


@pytest.mark.parametrize("name", REFUSED)
def test_anything_else_is_refused_by_name(name):
    with pytest.raises(ValueError, match=name):
        plainfit.to_onnx(REFUSED[name]())


def test_an_unfitted_model_is_refused():
    with pytest.raises(NotFittedError):
        plainfit.to_onnx(linear.Ridge())


def export(tmp_path, model, *options):
    plainfit.save(model, tmp_path / "m.plainfit")
    paths = str(tmp_path / "m.plainfit"), "--onnx", str(tmp_path / "m.onnx")
    return CliRunner().invoke(app, ["export", *paths, *options])


def test_the_command(tmp_path):
    model = GaussianNB().fit(X, TARGETS["class"])
    printed = json.loads(export(tmp_path, model, "--json").stdout)
    assert printed["inputs"] == {"X": "double[rows, 4]"}
    assert printed["outputs"] == {"prediction": "string[rows]", "probabilities": "double[rows, 3]"}
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    assert_array_equal(session.run(["prediction"], {"X": X})[0], model.predict(X))
    classes = session.get_modelmeta().custom_metadata_map["classes"]
    assert json.loads(classes) == model.classes_.tolist()


def test_the_command_refuses_without_writing(tmp_path):
    result = export(tmp_path, MultinomialNB().fit(abs(X), TARGETS["yes"]))
    assert (result.exit_code, "MultinomialNB cannot be exported" in result.stderr) == (2, True)
    assert not (tmp_path / "m.onnx").exists()


def test_a_missing_extra_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    model = PCA().fit(X)
    with pytest.raises(ImportError, match=r'pip install "\.\[onnx\]"'):
        plainfit.to_onnx(model)
    result = export(tmp_path, model)
    assert (result.exit_code, 'pip install ".[onnx]"' in result.stderr) == (2, True)


@pytest.mark.parametrize("model", [linear.Ridge(), PCA(2), KMeans(3, random_state=0)], ids=repr)
def test_a_fit_to_float32_is_exported_unrounded(model):
    assert_same(model.fit(X.astype(np.float32), signal.astype(np.float32)), X)
