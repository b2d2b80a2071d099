"""A tree as a Matplotlib drawing."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from plainfit._data.parameters import check_choice, check_integer
from plainfit.tree._describe import check_names, conditions, fitted_tree, is_leaf, name_classes
from plainfit.tree._structure import Tree

_BOX_SHARE = 0.8  # Of the room that a node has, so that arrows show between the boxes.
_MAX_FONT_SIZE = 14


def plot_tree(
    decision_tree: Any,
    *,
    max_depth: int | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    label: str = "all",
    filled: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rounded: bool = False,
    precision: int = 3,
    ax: Any = None,
    fontsize: float | None = None,
) -> list[Any]:
    """Draw a fitted tree, and return its annotations. Rows that meet a node's test go left.

    Parameters
    ----------
    decision_tree : DecisionTreeClassifier or DecisionTreeRegressor
    max_depth : int, default=None
        Deeper branches are drawn as "(...)".
    feature_names : list of str, default=None
    class_names : list of str or True, default=None
        If given, each node names its most common class. True uses the classes themselves.
    label : {"all", "root", "none"}, default="all"
        Where to say what each number is.
    filled : bool, default=False
        Colour the nodes by class and purity, or by value.
    impurity, node_ids, proportion, rounded : bool
        Show impurities, show nodes' numbers, show shares rather than counts, round the boxes.
    precision : int, default=3
    ax : Axes, default=None
        The current axes by default. They are cleared first.
    fontsize : float, default=None
        By default, the largest at which the boxes fit.
    """
    import matplotlib.pyplot as plt

    tree = fitted_tree(decision_tree)
    check_choice("label", label, ("all", "root", "none"))
    deepest = math.inf if max_depth is None else check_integer("max_depth", max_depth, at_least=0)
    if feature_names is None:
        feature_names = [f"x[{j}]" for j in range(tree.n_features)]
    captions = _Captions(
        model=decision_tree,
        features=check_names("feature_names", feature_names, tree.n_features),
        classes=_classes_to_show(decision_tree, class_names),
        precision=check_integer("precision", precision, at_least=0),
        impurity=impurity,
        node_ids=node_ids,
        proportion=proportion,
    )
    places, n_columns, n_levels = _lay_out(tree, deepest)
    colours = _colours(decision_tree) if filled else None

    ax = ax or plt.gca()
    ax.clear()
    ax.set_axis_off()
    boxes: dict[int, Any] = {}
    for node, place in places.items():
        is_shown = place.depth <= deepest
        is_labelled = label == "all" or (label == "root" and node == 0)
        colour = "0.85" if not is_shown else "white" if colours is None else colours[node]
        arrow = (
            {"arrowstyle": "<-", "patchB": boxes[place.parent].get_bbox_patch()} if node else None
        )
        above = places[place.parent]
        boxes[node] = ax.annotate(
            captions.of(node, is_labelled) if is_shown else "(...)",
            xy=((above.column + 0.5) / n_columns, 1 - (above.depth + 0.5) / n_levels),
            xytext=((place.column + 0.5) / n_columns, 1 - (place.depth + 0.5) / n_levels),
            xycoords="axes fraction",
            ha="center",
            va="center",
            color="black",
            fontsize=fontsize,
            parse_math=False,  # Names and categories are text, even with dollar signs.
            bbox={"boxstyle": "round" if rounded else "square", "facecolor": colour},
            arrowprops=arrow,
        )
    if fontsize is None:
        _fit_font(list(boxes.values()), ax, n_columns, n_levels)
    return list(boxes.values())


def _classes_to_show(model: Any, class_names: Any) -> list[str] | None:
    if class_names is None or class_names is False:
        return None
    return name_classes(model, None if class_names is True else class_names)


@dataclass
class _Captions:
    model: Any
    features: list[str]
    classes: list[str] | None
    precision: int
    impurity: bool
    node_ids: bool
    proportion: bool

    def of(self, node: int, is_labelled: bool) -> str:
        tree = self.model.tree_
        lines = [f"node #{node}" if is_labelled else f"#{node}"] * self.node_ids
        if not is_leaf(tree, node):
            threshold = str(round(tree.threshold[node], self.precision))
            lines.append(conditions(self.model, node, self.features, threshold)[0])
        for name, shown in self._figures(tree, node).items():
            lines.append(f"{name} = {shown}" if is_labelled else shown)
        return "\n".join(lines)

    def _figures(self, tree: Tree, node: int) -> dict[str, str]:
        figures, n_rows, value = {}, tree.n_node_samples[node], tree.value[node]
        if self.impurity:
            figures[self.model.criterion] = str(round(tree.impurity[node], self.precision))
        figures["samples"] = (
            f"{n_rows / tree.n_node_samples[0]:.1%}" if self.proportion else f"{n_rows}"
        )
        if is_classifier(self.model) and not self.proportion:
            value = value * tree.weighted_n_node_samples[node]
        shown = value.round(self.precision).squeeze()
        is_counts = is_classifier(self.model) and not self.proportion and (shown % 1 == 0).all()
        figures["value"] = str((shown.astype(int) if is_counts else shown).tolist())
        if self.classes:
            figures["class"] = self.classes[value[0].argmax()]
        return figures


@dataclass
class _Place:
    parent: int
    depth: int
    column: float = 0.0


def _lay_out(tree: Tree, deepest: float) -> tuple[dict[int, _Place], int, int]:
    """Give each end of a branch a column of its own, and centre each parent over its children."""
    places, pending, n_columns = {}, [(0, _Place(0, 0))], 0
    while pending:
        node, place = pending.pop()
        places[node] = place
        if is_leaf(tree, node) or place.depth > deepest:
            place.column, n_columns = n_columns, n_columns + 1
        else:
            children = int(tree.children_right[node]), int(tree.children_left[node])
            pending += [(child, _Place(node, place.depth + 1)) for child in children]
    for node, place in reversed(places.items()):
        if node:
            places[place.parent].column += place.column / 2
    return places, n_columns, 1 + max(place.depth for place in places.values())


def _colours(model: Any) -> Any:
    """A hue for each node's class, paler the closer the runner-up; or paler the lower its value."""
    from matplotlib import colormaps

    tree = model.tree_
    values, palette = tree.value[:, 0], np.array(colormaps["tab10"](range(10)))[:, :3]
    if tree.max_n_classes > 1:
        second, first = np.sort(values)[:, -2:].T
        hues, strength = palette[values.argmax(axis=1) % 10], (first - second) / (1 - second)
    else:
        hues, strength = palette[1], (values[:, 0] - values.min()) / (np.ptp(values) or 1)
    return 1 - 0.7 * strength[:, None] * (1 - hues)


def _fit_font(boxes: list[Any], ax: Any, n_columns: int, n_levels: int) -> None:
    from matplotlib.text import Text

    room = ax.get_window_extent().size / (n_columns, n_levels)
    largest = np.max([Text.get_window_extent(box).size for box in boxes], axis=0)
    size = boxes[0].get_fontsize() * _BOX_SHARE * (room / largest).min()
    for box in boxes:
        box.set_fontsize(np.clip(size, 1, _MAX_FONT_SIZE))
