"""The text and the colour of each node's box, for `plot_tree` and `export_graphviz`."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier

from plainfit._data.parameters import check_choice, check_integer
from plainfit.tree._describe import check_names, conditions, is_leaf, name_classes
from plainfit.tree._structure import Tree


def deepest_level(max_depth: Any) -> float:
    return math.inf if max_depth is None else check_integer("max_depth", max_depth, at_least=0)


@dataclass
class Captions:
    model: Any
    features: list[str]
    classes: list[str] | None
    label: str
    precision: int
    impurity: bool
    node_ids: bool
    proportion: bool

    @classmethod
    def of_model(
        cls, model: Any, features: Any, classes: Any, label: Any, precision: Any, *flags: bool
    ) -> Self:
        """From a user's parameters, in the order of the fields."""
        if features is None:
            features = [f"x[{j}]" for j in range(model.n_features_in_)]
        has_classes = classes is not None and classes is not False
        return cls(
            model,
            check_names("feature_names", features, model.n_features_in_),
            name_classes(model, None if classes is True else classes) if has_classes else None,
            check_choice("label", label, ("all", "root", "none")),
            check_integer("precision", precision, at_least=0),
            *flags,
        )

    def lines(self, node: int) -> list[str]:
        tree = self.model.tree_
        is_labelled = self.label == "all" or (self.label == "root" and node == 0)
        lines = [f"node #{node}" if is_labelled else f"#{node}"] * self.node_ids
        if not is_leaf(tree, node):
            threshold = str(round(tree.threshold[node], self.precision))
            lines.append(conditions(self.model, node, self.features, threshold)[0])
        for name, shown in self._figures(tree, node).items():
            lines.append(f"{name} = {shown}" if is_labelled else shown)
        return lines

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


def node_colours(model: Any, fill_colors: Any) -> Any:
    """A hue for each node's class, paler the closer the runner-up; or paler the lower its value."""
    tree = model.tree_
    values, palette = tree.value[:, 0], _palette(tree.max_n_classes, fill_colors)
    if tree.max_n_classes > 1:
        second, first = np.sort(values)[:, -2:].T
        hues, strength = palette[values.argmax(axis=1)], (first - second) / (1 - second)
    else:
        hues, strength = palette[0], (values[:, 0] - values.min()) / (np.ptp(values) or 1)
    return 1 - strength[:, None] * (1 - hues)


def _palette(n_classes: int, fill_colors: Any) -> Any:
    """Red, green and blue for each class. A regressor counts as one."""
    from matplotlib import colormaps, colors

    if fill_colors is None:
        hues = colormaps["tab10"](np.arange(n_classes) % 10 if n_classes > 1 else [1])[:, :3]
        return 1 - 0.7 * (1 - hues)  # Pale enough for black text.
    if len(fill_colors) != n_classes:
        raise ValueError(
            f"fill_colors has {len(fill_colors)} elements but tree has {n_classes} classes. "
            "Give one colour for each class, or a list of one for a regressor."
        )
    return np.array([colors.to_rgb(each) for each in fill_colors])
