import re

import numpy as np
import polars as pl
import pytest
import sklearn.tree
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn.datasets import load_diabetes, load_iris, load_wine

import plainfit.tree
from plainfit.ensemble import RandomForestClassifier
from plainfit.tree import DecisionTreeClassifier, export_graphviz, export_text, plot_tree


def fit_both(task):
    X, y = (load_wine if task == "Classifier" else load_diabetes)(return_X_y=True)
    X, weights = X.astype(np.float32), np.random.default_rng(0).integers(1, 1000, len(y))
    return [
        getattr(library, f"DecisionTree{task}")(max_depth=3, min_samples_leaf=20).fit(X, y, weights)
        for library in (plainfit.tree, sklearn.tree)
    ]


def new_axes():
    return FigureCanvasAgg(Figure()).figure.subplots()


@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
@pytest.mark.parametrize(
    "options", [{}, {"max_depth": 1}, {"show_weights": True}, {"spacing": 1, "decimals": 1}]
)
def test_text_is_scikit_learns(task, options):
    ours, theirs = fit_both(task)
    assert export_text(ours, **options) == sklearn.tree.export_text(theirs, **options)


def test_text_names_categories_and_missing_values():
    X = pl.DataFrame({"town": ["a", None, "b", "c", "c"] * 9, "age": [1, None, 1, 1, None] * 9})
    model = DecisionTreeClassifier().fit(X, ["no", "no", "yes", "yes", "maybe"] * 9)
    assert export_text(model, feature_names=X.columns).splitlines() == [
        "|--- town in {a, missing}",
        "|   |--- class: no",
        "|--- town not in {a, missing}",
        "|   |--- age is not missing",
        "|   |   |--- class: yes",
        "|   |--- age is missing",
        "|   |   |--- class: maybe",
    ]


@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
@pytest.mark.parametrize("options", [{"filled": True}, {"label": "root", "proportion": True}])
def test_plot_has_scikit_learns_captions_in_boxes_that_do_not_overlap(task, options):
    ours, theirs = fit_both(task)
    ax = new_axes()
    boxes = plot_tree(ours, ax=ax, **options)
    captions = [box.get_text() for box in sklearn.tree.plot_tree(theirs, ax=new_axes(), **options)]
    # Its counts come back from shares with rounding errors, and then print as floats.
    expected = [re.sub(r"\.0\b", "", text) for text in captions]
    assert [re.sub(r"\.0\b", "", box.get_text()) for box in boxes] == expected
    ax.figure.canvas.draw()
    extents = [box.get_bbox_patch().get_window_extent() for box in boxes if box.get_bbox_patch()]
    assert [extent.count_overlaps(extents) for extent in extents] == [1] * (len(boxes) - 2)


def test_plot_cuts_off_deep_branches_and_shows_dollar_signs_as_text():
    model = DecisionTreeClassifier().fit([[0], [1], [2]], [0, 1, 1])
    ax = new_axes()
    boxes = plot_tree(model, ax=ax, max_depth=0, feature_names=[r"$\pay$"], class_names=["n", "y"])
    ax.figure.canvas.draw()
    last_lines = [box.get_text().split("\n")[-1].strip() for box in boxes]
    assert last_lines == ["class = y", "(...)", "True", "(...)", "False"]


def test_wrong_model_or_names_are_explained():
    forest = RandomForestClassifier(2).fit([[0], [1]], [0, 1])
    with pytest.raises(ValueError, match=r"estimators_\[0\]"):
        export_text(forest)
    with pytest.raises(ValueError, match="must contain 1 elements"):
        export_text(forest.estimators_[0], feature_names=["a", "b"])


@pytest.mark.parametrize(
    "options", [{}, {"node_ids": True, "proportion": True}, {"label": "root", "precision": 1}]
)
def test_graphviz_says_what_scikit_learn_says_of_the_same_tree(options):
    model = DecisionTreeClassifier(max_depth=3, random_state=0).fit(*load_iris(return_X_y=True))
    options = options | {"class_names": list("abc"), "feature_names": list("wxyz")}
    assert export_graphviz(model, **options) == sklearn.tree.export_graphviz(model, **options)


def test_names_stay_text_in_graphviz(tmp_path):
    model = DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    options = {"feature_names": ['"<b>\\'], "filled": True, "leaves_parallel": True}
    export_graphviz(model, tmp_path / "tree.dot", **options)
    assert r'label="\"<b>\\ <= 0.5' in (tmp_path / "tree.dot").read_text()
    as_html = export_graphviz(model, special_characters=True, **options)
    assert "label=<&quot;&lt;b&gt;\\ &le; 0.5<br/>" in as_html
    assert "{rank=same ; 1; 2}" in as_html


@pytest.mark.parametrize(
    ("task", "colours", "leaves"),
    [
        ("Classifier", ["red", (0, 0, 1)], ["ff0000", "0000ff"]),
        ("Regressor", ["red"], ["ffffff", "ff0000"]),
    ],
)
def test_nodes_take_the_colours_given(task, colours, leaves):
    model = getattr(plainfit.tree, f"DecisionTree{task}")().fit([[0], [1]], [0, 1])
    text = export_graphviz(model, filled=True, fill_colors=colours)
    assert re.findall(r'fillcolor="#(\w+)"', text)[1:] == leaves
    with pytest.raises(ValueError, match="fill_colors has 3 elements"):
        export_graphviz(model, filled=True, fill_colors=["red"] * 3)
