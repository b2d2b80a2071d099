"""A tree as indented text."""

from typing import Any

from sklearn.base import is_classifier

from plainfit._data.parameters import check_flag, check_integer
from plainfit.tree._describe import check_names, conditions, fitted_tree, is_leaf, name_classes
from plainfit.tree._structure import Tree


def export_text(
    decision_tree: Any,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    max_depth: int = 10,
    spacing: int = 3,
    decimals: int = 2,
    show_weights: bool = False,
) -> str:
    """Write out a fitted tree's rules.

    Parameters
    ----------
    decision_tree : DecisionTreeClassifier or DecisionTreeRegressor
    feature_names, class_names : list of str, default=None
        By default "feature_0" and so on, and the classes themselves.
    max_depth : int, default=10
        Deeper branches are summed up in one line.
    spacing, decimals : int, default=3 and 2
    show_weights : bool, default=False
        Whether a leaf shows the weight of each class.

    Examples
    --------
    >>> from plainfit.tree import DecisionTreeClassifier
    >>> model = DecisionTreeClassifier().fit([[1], [2], [8]], ["no", "no", "yes"])
    >>> print(export_text(model, feature_names=["dose"]), end="")
    |--- dose <= 5.00
    |   |--- class: no
    |--- dose >  5.00
    |   |--- class: yes
    """
    tree = fitted_tree(decision_tree)
    check_integer("max_depth", max_depth, at_least=0)
    check_integer("spacing", spacing, at_least=1)
    check_integer("decimals", decimals, at_least=0)
    check_flag("show_weights", show_weights)
    if feature_names is None:
        feature_names = [f"feature_{j}" for j in range(tree.n_features)]
    names = check_names("feature_names", feature_names, tree.n_features)
    classes = name_classes(decision_tree, class_names)

    lines = []
    pending: list[tuple[int | str, int]] = [(0, 0)]  # Nodes, and the lines that lead to them.
    while pending:
        item, depth = pending.pop()
        if isinstance(item, str):
            line = item
        elif is_leaf(tree, item):
            line = _outcome(decision_tree, item, classes, decimals, show_weights)
        elif depth > max_depth:
            line = f"truncated branch of depth {_count_levels(tree, item)}"
        else:
            left, right = conditions(
                decision_tree, item, names, f"{tree.threshold[item]:.{decimals}f}"
            )
            pending += [(int(tree.children_right[item]), depth + 1), (right, depth)]
            pending += [(int(tree.children_left[item]), depth + 1), (left, depth)]
            continue
        lines.append(f"{('|' + ' ' * spacing) * depth}|{'-' * spacing} {line}\n")
    return "".join(lines)


def _outcome(
    model: Any, leaf: int, classes: list[str] | None, decimals: int, show_weights: bool
) -> str:
    def listed(numbers: Any) -> str:
        return "[" + ", ".join(f"{number:.{decimals}f}" for number in numbers) + "]"

    value = model.tree_.value[leaf]
    if not is_classifier(model):
        return f"value: {listed(value[:, 0])}"
    if classes is None:
        chosen = zip(model.classes_, value.argmax(axis=1), strict=True)
        label = "[" + ", ".join(str(each[index]) for each, index in chosen) + "]"
    else:
        label = classes[value[0].argmax()]
    weights = " ".join(map(listed, value * model.tree_.weighted_n_node_samples[leaf]))
    return f"weights: {weights} class: {label}" if show_weights else f"class: {label}"


def _count_levels(tree: Tree, node: int) -> int:
    level, n_levels = [node], 0
    while level:
        splits = [each for each in level if not is_leaf(tree, each)]
        level, n_levels = [*tree.children_left[splits], *tree.children_right[splits]], n_levels + 1
    return n_levels
