"""A tree as a Matplotlib drawing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from plainfit.tree._boxes import Captions, deepest_level, node_colours
from plainfit.tree._describe import fitted_tree, is_leaf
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
    fill_colors: Any = None,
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
    fill_colors : list of Matplotlib colours, default=None
        With `filled`, the colour of each class, or the one colour of a regressor.
    """
    import matplotlib.pyplot as plt

    tree = fitted_tree(decision_tree)
    deepest = deepest_level(max_depth)
    captions = Captions.of_model(
        decision_tree, feature_names, class_names, label, precision, impurity, node_ids, proportion
    )
    places, n_columns, n_levels = _lay_out(tree, deepest)
    colours = node_colours(decision_tree, fill_colors) if filled else None

    ax = ax or plt.gca()
    ax.clear()
    ax.set_axis_off()
    boxes: dict[int, Any] = {}
    drawn = []
    for node, place in places.items():
        is_shown = place.depth <= deepest
        colour = "0.85" if not is_shown else "white" if colours is None else colours[node]
        arrow = (
            {"arrowstyle": "<-", "patchB": boxes[place.parent].get_bbox_patch()} if node else None
        )
        here, above = (
            np.array([(each.column + 0.5) / n_columns, 1 - (each.depth + 0.5) / n_levels])
            for each in (place, places[place.parent])
        )
        boxes[node] = ax.annotate(
            "\n".join(captions.lines(node)) if is_shown else "(...)",
            xy=above,
            xytext=here,
            xycoords="axes fraction",
            ha="center",
            va="center",
            color="black",
            parse_math=False,  # Names and categories are text, even with dollar signs.
            bbox={"boxstyle": "round" if rounded else "square", "facecolor": colour},
            arrowprops=arrow,
        )
        drawn.append(boxes[node])
        if place.depth == 1:
            drawn.append(_name_branch(ax, node == tree.children_left[0], (here + above) / 2))
    size = fontsize or _fitting_font_size(list(boxes.values()), ax, n_columns, n_levels)
    for each in drawn:
        each.set_fontsize(size)
    return drawn


def _name_branch(ax: Any, is_left: bool, middle: Any) -> Any:
    """The spaces keep the word off the arrow."""
    text, side = ("True  ", "right") if is_left else ("  False", "left")
    return ax.annotate(text, middle, xycoords="axes fraction", ha=side)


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


def _fitting_font_size(boxes: list[Any], ax: Any, n_columns: int, n_levels: int) -> float:
    from matplotlib.text import Text

    room = ax.get_window_extent().size / (n_columns, n_levels)
    largest = np.max([Text.get_window_extent(box).size for box in boxes], axis=0)
    size = boxes[0].get_fontsize() * _BOX_SHARE * (room / largest).min()
    return float(np.clip(size, 1, _MAX_FONT_SIZE))
