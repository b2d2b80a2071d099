"""The main loop of CART: open a node, split it, and queue its children.

Breiman, Friedman, Olshen and Stone, "Classification and Regression Trees", 1984.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import float_bits, stop_requested
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.random import random_bits
from plainfit._runtime.threads import StopFlag
from plainfit.tree._builder.frontier import (
    NO_PARENT,
    TASK,
    Records,
    pop_offer,
    push_children,
    push_offer,
)
from plainfit.tree._builder.keys import Keys
from plainfit.tree._builder.limits import ROUNDING, Limits
from plainfit.tree._builder.partition import UNDECIDED, apply_split
from plainfit.tree._builder.splits import Splitter, best_split
from plainfit.tree._builder.targets import Summary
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
from plainfit.tree._packed import MEMBERS, NODES, RECORDS

_OUT_OF_ROOM = -1


class Saplings(NamedTuple):
    """Trees that are yet to grow. Each field has an entry for each."""

    roots: Records
    rows: Keys  # Those that have weight; as the tree grows, they are grouped by node.
    row_weights: Floats
    weights: Floats  # The sum of those


class Agenda(NamedTuple):
    """The nodes still to open."""

    stack: Records
    heap: Records


def plant(seeds: Sequence[int], row_weights: Floats) -> Saplings:
    """A sapling for each seed and row of weights."""
    roots = np.array([(NO_PARENT, False, 0, 0, 0, seed) for seed in seeds], TASK)
    rows = np.empty(row_weights.shape, np.uint32)
    saplings = Saplings(roots, rows, row_weights, np.empty(len(seeds)))
    _list_rows(saplings)
    return saplings


@kernel
def _list_rows(saplings: Saplings) -> None:
    for tree in range(len(saplings.roots)):
        rows, row_weights, n_rows, weight = saplings.rows[tree], saplings.row_weights[tree], 0, 0.0
        for row in range(len(row_weights)):
            keep_loop_plain()
            rows[np.uint64(n_rows)] = row
            n_rows, weight = n_rows + (row_weights[row] > 0), weight + row_weights[row]
        saplings.roots[tree].stop, saplings.weights[tree] = n_rows, weight


@kernel
def grow_trees(
    splitter: Splitter,
    saplings: Saplings,
    shares: Limits,
    agenda: Agenda,
    room: TreeArrays,
    starts: NDArray[np.int64],
    stop: StopFlag,
) -> bool:
    """Grow the trees one after another in `room`, if they fit.

    `starts` is filled as in `Packed`. Thresholds are not yet set.
    """
    node_end = member_end = 0
    for index in range(len(saplings.roots)):
        splitter.constant_in.fill(0)
        agenda.stack[0] = saplings.roots[index]
        rows, row_weights = saplings.rows[index], saplings.row_weights[index]
        limits = shares.scaled_to(saplings.weights[index], splitter.targets.count_outputs())
        tree = TreeArrays(
            room.nodes[node_end:],
            room.values[node_end:],
            room.weights[node_end:],
            room.impurities[node_end:],
            room.n_samples[node_end:],
            room.members[member_end:],
        )
        n_nodes, n_members = _grow(splitter, rows, row_weights, limits, agenda, tree, stop)
        if n_nodes == _OUT_OF_ROOM:
            return False
        starts[index + 1, NODES] = starts[index + 1, RECORDS] = node_end = node_end + n_nodes
        starts[index + 1, MEMBERS] = member_end = member_end + n_members
    return True


@inline
def _grow(
    splitter: Splitter,
    all_rows: Keys,
    row_weights: Floats,
    limits: Limits,
    agenda: Agenda,
    tree: TreeArrays,
    stop: StopFlag,
) -> tuple[int, int]:
    """Grow depth first, or with `best_first` take the best split on offer each time."""
    (stack, heap), trends = agenda, splitter.cutter.trends
    n_tasks, n_offers, n_leaves, n_nodes, n_members = 1, 0, 1, 0, 0
    while n_tasks and not stop_requested(stop):
        n_tasks -= 1
        task = stack[n_tasks]
        rows = all_rows[task.start : task.stop]
        if n_nodes == len(tree.nodes) or n_members + len(rows) > len(tree.members):
            return _OUT_OF_ROOM, 0

        node, loss = _open_node(splitter, rows, row_weights, tree, n_nodes)
        trends.enter_node(task, splitter.targets.origin(rows), tree.values[n_nodes])
        _link_to_parent(tree, task, n_nodes)
        if _may_split(node, task.depth, limits):
            splitter.stream[0] = task.seed
            heap[0].seed = random_bits(splitter.stream)  # For the children
            split = best_split(splitter, task, rows, node, loss, limits, stop)
            if (
                split.column.feature != UNDEFINED
                and split.gain + ROUNDING * loss >= limits.min_gain
            ):
                record = tree.nodes[n_nodes]
                n_left, n_members = apply_split(
                    splitter, rows, split, record, tree.members, n_members
                )
                _write_offer(heap[0], split.merit, n_nodes, task, n_left)
                trends.split_node(splitter, split.column.feature, heap[0], all_rows, row_weights)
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
def _open_node(
    splitter: Splitter, rows: Keys, row_weights: Floats, tree: TreeArrays, index: int
) -> tuple[Summary, float]:
    """Record a node as a leaf, and return its summary and its loss."""
    targets, value = splitter.targets, tree.values[index]
    node = targets.load_node(rows, row_weights, value)
    # Below 0, where rounding can take it, the tolerance for ties would rule out the best cut too.
    loss = max(splitter.cutter.measure(targets, rows, node, splitter.sorter, value), 0.0)
    make_leaf(tree.nodes[index])
    tree.weights[index], tree.n_samples[index] = node.weight, node.n_rows
    tree.impurities[index] = loss / (node.weight * targets.count_outputs())
    return node, loss


@inline
def _link_to_parent(tree: TreeArrays, task: Any, index: int) -> None:
    if task.parent == NO_PARENT:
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
