"""A tree in Graphviz's DOT language."""

import html
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from plainfit.tree._boxes import Captions, deepest_level, node_colours
from plainfit.tree._describe import fitted_tree, is_leaf
from plainfit.tree._structure import Tree


def export_graphviz(
    decision_tree: Any,
    out_file: Any = None,
    *,
    max_depth: int | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    label: str = "all",
    filled: bool = False,
    leaves_parallel: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = False,
    special_characters: bool = False,
    precision: int = 3,
    fontname: str = "helvetica",
    fill_colors: Any = None,
) -> str | None:
    """Describe a fitted tree for Graphviz, which `dot -Tsvg` then draws.

    Parameters
    ----------
    decision_tree : DecisionTreeClassifier or DecisionTreeRegressor
    out_file : path or open text file, optional
        Without one, the text is returned.
    leaves_parallel : bool, default=False
        Draw all the leaves on one level.
    rotate : bool, default=False
        Grow from left to right.
    special_characters : bool, default=False
        Write "≤" for "<=", in Graphviz's HTML labels. Names stay text either way.
    fontname : str, default="helvetica"
    max_depth, feature_names, class_names, label, filled, impurity, node_ids, proportion, rounded, \
precision, fill_colors
        As for `plot_tree`.

    Examples
    --------
    >>> from plainfit.tree import DecisionTreeRegressor
    >>> model = DecisionTreeRegressor().fit([[1], [3]], [10, 20])
    >>> print(export_graphviz(model, label="none", impurity=False).splitlines()[3])
    0 [label="x[0] <= 2.0\\n2\\n15.0"] ;
    """
    tree, deepest = fitted_tree(decision_tree), deepest_level(max_depth)
    captions = Captions.of_model(
        decision_tree, feature_names, class_names, label, precision, impurity, node_ids, proportion
    )
    colours = node_colours(decision_tree, fill_colors) if filled else None
    font, styles = f"fontname={_quoted(fontname)}", ["filled"] * filled + ["rounded"] * rounded
    shape = f"shape=box, style={_quoted(', '.join(styles))}" if styles else "shape=box"
    statements, ends = [f"node [{shape}, {font}]", f"edge [{font}]", *["rankdir=LR"] * rotate], []

    for node, parent, depth in _walk(tree, deepest):
        lines = captions.lines(node) if depth <= deepest else ["(...)"]
        fill = "" if colours is None else f", fillcolor={_hexadecimal(colours[node])}"
        statements.append(f"{node} [label={_label(lines, special_characters)}{fill}]")
        if node:
            answer = _answer(node == tree.children_left[0], rotate) if depth == 1 else ""
            statements.append(f"{parent} -> {node}{answer}")
        if is_leaf(tree, node) or depth > deepest:
            ends.append(str(node))
    if leaves_parallel:
        statements.append(f"{{rank=same ; {'; '.join(ends)}}}")

    text = "digraph Tree {\n" + "".join(f"{each} ;\n" for each in statements) + "}"
    if out_file is None:
        return text
    if isinstance(out_file, str | os.PathLike):
        Path(out_file).write_text(text, encoding="utf-8")
    else:
        out_file.write(text)
    return None


def _walk(tree: Tree, deepest: float) -> Iterator[tuple[int, int, int]]:
    """Each node that is drawn, with its parent and depth; left before right."""
    pending = [(0, 0, 0)]
    while pending:
        yield (place := pending.pop())
        node, _, depth = place
        if depth <= deepest and not is_leaf(tree, node):
            children = tree.children_right[node], tree.children_left[node]
            pending += [(int(child), node, depth + 1) for child in children]


def _label(lines: list[str], as_html: bool) -> str:
    if not as_html:
        return _quoted("\n".join(lines))
    return "<" + "<br/>".join(map(html.escape, lines)).replace(" &lt;= ", " &le; ") + ">"


def _answer(is_left: bool, rotate: bool) -> str:
    angle = 45 if is_left != rotate else -45
    return f' [labeldistance=2.5, labelangle={angle}, headlabel="{is_left}"]'


def _quoted(text: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"}
    return '"' + "".join(escapes.get(character, character) for character in text) + '"'


def _hexadecimal(colour: Any) -> str:
    return _quoted("#" + bytes(round(255 * share) for share in colour).hex())
