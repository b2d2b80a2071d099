"""The main loop of CART: open a node, split it, and queue its children.

Breiman, Friedman, Olshen and Stone, "Classification and Regression Trees", 1984.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.intrinsics import float_bits, stop_requested
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.threads import StopFlag
from plainfit.tree._builder.criteria import ROUNDING
from plainfit.tree._builder.frontier import (
    Records,
    pop_offer,
    push_children,
    push_offer,
    write_task,
)
from plainfit.tree._builder.keys import Keys
from plainfit.tree._builder.limits import Limits
from plainfit.tree._builder.splits import UNDECIDED, Splitter, apply_split, best_split
from plainfit.tree._builder.targets import Floats, Summary
from plainfit.tree._cells import Cells
from plainfit.tree._nodes import (
    LEAF,
    THRESHOLD,
    UNDEFINED,
    TreeArrays,
    high_half,
    low_half,
    make_leaf,
)

OUT_OF_ROOM = -1

_NO_PARENT = -1


@kernel
def grow(
    splitter: Splitter,
    row_weights: Floats,
    limits: Limits,
    all_rows: Keys,
    stack: Records,
    heap: Records,
    tree: TreeArrays,
    stop: StopFlag,
) -> tuple[int, int]:
    """Grow a tree on the rows that have weight, and return its numbers of nodes and of members.

    Growth is depth first, or with `best_first` takes the best split on offer. The number of nodes
    is OUT_OF_ROOM if the tree's arrays are too small. `set_thresholds` finishes the tree.
    """
    write_task(stack[0], _NO_PARENT, False, 0, 0, _list_rows(row_weights, all_rows))
    n_tasks, n_offers, n_leaves, n_nodes, n_members = 1, 0, 1, 0, 0
    while n_tasks and not stop_requested(stop):
        n_tasks -= 1
        task = stack[n_tasks]
        rows = all_rows[task.start : task.stop]
        if n_nodes == len(tree.nodes) or n_members + len(rows) > len(tree.members):
            return OUT_OF_ROOM, 0

        node, loss = _open_node(splitter, rows, row_weights, tree, n_nodes)
        _link_to_parent(tree, task, n_nodes)
        if _may_split(node, task.depth, limits):
            split = best_split(splitter, rows, node, loss, limits, stop)
            if (
                split.column.feature != UNDEFINED
                and split.gain + ROUNDING * loss >= limits.min_gain
            ):
                record = tree.nodes[n_nodes]
                n_left, n_members = apply_split(
                    splitter, rows, split, record, tree.members, n_members
                )
                _write_offer(heap[0], split.merit, n_nodes, task, n_left)
                if limits.best_first:
                    push_offer(heap, n_offers)
                    n_offers += 1
                else:
                    n_tasks = push_children(stack, n_tasks, heap[0])
        n_nodes += 1

        if n_offers and not n_tasks and n_leaves < limits.max_leaves:
            pop_offer(heap, n_offers)
            n_tasks = push_children(stack, n_tasks, heap[0])
            n_offers, n_leaves = n_offers - 1, n_leaves + 1

    for waiting in range(n_offers):
        make_leaf(tree.nodes[heap[1 + waiting].parent])
    return n_nodes, n_members


@inline
def _list_rows(row_weights: Floats, rows: Keys) -> int:
    n_rows = 0
    for row in range(len(row_weights)):
        rows[np.uint64(n_rows)] = row
        n_rows += row_weights[row] > 0
    return n_rows


@inline
def _open_node(
    splitter: Splitter, rows: Keys, row_weights: Floats, tree: TreeArrays, index: int
) -> tuple[Summary, float]:
    """Record a node as a leaf, and return its summary and its loss."""
    targets, value = splitter.targets, tree.values[index]
    node = targets.load_node(rows, row_weights, value)
    loss = splitter.cutter.measure(targets, rows, node, splitter.sorter, value)
    make_leaf(tree.nodes[index])
    tree.weights[index], tree.n_samples[index] = node.weight, node.n_rows
    tree.impurities[index] = loss / (node.weight * targets.count_outputs())
    return node, loss


@inline
def _link_to_parent(tree: TreeArrays, task: Any, index: int) -> None:
    if task.parent == _NO_PARENT:
        return
    parent = tree.nodes[task.parent]
    if not task.is_left:
        parent.right = index
        return
    parent.left = index
    if parent.missing_left == UNDECIDED:
        parent.missing_left = 2 * tree.weights[index] > (1 + ROUNDING) * tree.weights[task.parent]


@inline
def _may_split(node: Summary, depth: int, limits: Limits) -> bool:
    is_large = node.n_rows >= limits.min_samples_split and node.weight >= 2 * limits.min_weight_leaf
    return is_large and not node.is_pure and depth < limits.max_depth


@inline
def _write_offer(offer: Any, merit: float, index: int, task: Any, n_left: int) -> None:
    offer.merit, offer.parent, offer.depth = merit, index, task.depth + 1
    offer.start, offer.middle, offer.stop = task.start, task.start + n_left, task.stop


@kernel
def set_thresholds(nodes: NDArray[Any], X: Cells) -> None:
    """Replace each pair of neighbouring rows by the value midway between them."""
    for index in range(len(nodes)):
        node = nodes[index]
        if node.left != LEAF and node.kind == THRESHOLD:
            below = X.cell(high_half(node.rule), node.feature)
            above = X.cell(low_half(node.rule), node.feature)
            if np.isnan(above) or np.isnan(below):
                # The split parts the missing from the rest, whichever side they took.
                threshold = np.inf if np.isnan(above) else -np.inf
            else:
                middle = below / 2 + above / 2
                threshold = middle if below <= middle < above else below
            node.rule = float_bits(threshold)
