"""A fitted tree's nodes in words, for the functions that show it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from plainfit._data.parameters import refuse
from plainfit.tree._estimators import DecisionTree
from plainfit.tree._nodes import LEAF
from plainfit.tree._structure import Tree

_MAX_LISTED_CATEGORIES = 8


def fitted_tree(model: Any) -> Tree:
    if not isinstance(model, DecisionTree):
        wanted = "one of plainfit's decision trees, such as a forest's estimators_[0]"
        raise refuse("decision_tree", model, wanted)
    return model.tree_


def check_names(parameter: str, names: Any, n_wanted: int) -> list[str]:
    if isinstance(names, str) or len(names) != n_wanted:
        found = "one string" if isinstance(names, str) else len(names)
        raise ValueError(f"{parameter} must contain {n_wanted} elements, got {found}.")
    return [str(name) for name in names]


def name_classes(model: Any, class_names: Any) -> list[str] | None:
    """The names of the classes, if the model predicts one class a row."""
    if not is_classifier(model) or model.n_outputs_ > 1:
        return None
    names = model.classes_ if class_names is None else class_names
    return check_names("class_names", names, model.n_classes_)


def is_leaf(tree: Tree, node: int) -> bool:
    return bool(tree.children_left[node] == LEAF)


def conditions(model: Any, node: int, names: Sequence[str], threshold: str) -> tuple[str, str]:
    """What holds for the rows that go left and right, given the threshold as it is to be shown."""
    tree = model.tree_
    feature = tree.feature[node]
    name, codes = names[feature], tree.left_categories(node)
    if codes is not None:
        categories = [*model.categories_[feature], "unseen"]
        listed = [str(categories[code]) for code in codes[:_MAX_LISTED_CATEGORIES]]
        listed += [f"{len(codes) - len(listed)} more"] * (len(codes) > len(listed))
        subset = "{" + ", ".join(listed + ["missing"] * int(tree.missing_go_to_left[node])) + "}"
        return f"{name} in {subset}", f"{name} not in {subset}"
    if np.isinf(tree.threshold[node]):
        sides = f"{name} is missing", f"{name} is not missing"
        return sides if tree.missing_go_to_left[node] else (sides[1], sides[0])
    return f"{name} <= {threshold}", f"{name} >  {threshold}"
