"""Trees laid out for prediction, so that as little as possible must be fetched."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.intrinsics import choose
from plainfit._runtime.kernels import compiled_methods, inline, kernel
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.threads import parallel_map
from plainfit.tree._nodes import LEAF, NODE, THRESHOLD, TreeArrays

# Rows of values longer than this are worth skipping when all that they hold is one class.
SHORT_VALUES = 2


@compiled_methods
class Routes(NamedTuple):
    """Tree after tree, with splits and leaves apart. Indices count from their own tree's start."""

    splits: NDArray[np.void]  # A child is the index of a split, or ~index of a leaf.
    members: NDArray[np.uint32]
    leaf_nodes: NDArray[np.uint32]  # Each leaf's number among the tree's nodes.
    value_rows: NDArray[np.int32]  # Each leaf's row of `values`, or ~class if it has only one.
    values: NDArray[np.float64]  # Rows past a tree's last are never touched, so take no memory.
    is_numeric: NDArray[np.bool_]  # By tree: no split tests a category.
    split_starts: NDArray[np.int64]  # (n_trees + 1,)
    member_starts: NDArray[np.int64]  # (n_trees + 1,)

    def first_leaf(self, tree: int) -> Any:
        return self.split_starts[tree] + tree  # A tree has one more leaf than it has splits.


def plan_routes(trees: list[TreeArrays], n_threads: int) -> Routes:
    split_starts = np.cumsum([0, *(len(tree.nodes) // 2 for tree in trees)], dtype=np.int64)
    n_leaves = split_starts[-1] + len(trees)
    routes = Routes(
        splits=np.empty(split_starts[-1], NODE),
        members=np.concatenate([tree.members for tree in trees]),
        leaf_nodes=np.empty(n_leaves, np.uint32),
        value_rows=np.empty(n_leaves, np.int32),
        values=np.empty((n_leaves, trees[0].values.shape[1])),
        is_numeric=np.empty(len(trees), np.bool_),
        split_starts=split_starts,
        member_starts=np.cumsum([0, *(len(tree.members) for tree in trees)], dtype=np.int64),
    )

    def lay_out(index: int) -> None:
        nodes, values = trees[index].nodes, trees[index].values
        _lay_out(routes, index, nodes, values, np.empty(len(nodes), np.int32))

    parallel_map(lay_out, range(len(trees)), n_threads)
    return routes


@kernel
def _lay_out(
    routes: Routes,
    tree: int,
    nodes: NDArray[Any],
    values: NDArray[np.float64],
    addresses: NDArray[np.int32],
) -> None:
    splits = routes.splits[routes.split_starts[tree] :]
    leaf_nodes = routes.leaf_nodes[routes.first_leaf(tree) :]
    n_splits = n_leaves = 0
    for index in range(len(nodes)):
        is_leaf = nodes[index].left == LEAF
        addresses[index], leaf_nodes[n_leaves] = choose(is_leaf, ~n_leaves, n_splits), index
        n_splits, n_leaves = n_splits + (not is_leaf), n_leaves + is_leaf

    routes.is_numeric[tree] = True
    for index in range(len(nodes)):
        if addresses[index] >= 0:
            splits[addresses[index]] = nodes[index]
            split = splits[addresses[index]]
            split.left, split.right = addresses[split.left], addresses[split.right]
            routes.is_numeric[tree] &= split.kind == THRESHOLD
    _copy_leaf_values(routes, routes.first_leaf(tree), n_leaves, values)


@inline
def _copy_leaf_values(
    routes: Routes, first: int, n_leaves: int, values: NDArray[np.float64]
) -> None:
    n_rows, width = 0, values.shape[1]
    for leaf in range(first, first + n_leaves):
        value = values[routes.leaf_nodes[leaf]]
        sole_class = _sole_class(value) if width > SHORT_VALUES else -1
        routes.value_rows[leaf] = ~sole_class if sole_class >= 0 else n_rows
        if sole_class < 0:
            for j in range(width):
                keep_loop_plain()
                routes.values[first + n_rows, j] = value[j]
            n_rows += 1


@inline
def _sole_class(value: NDArray[np.float64]) -> Any:
    """Where a row of values holds a lone 1, or else -1."""
    n_nonzero, last_one = 0, -1
    for j in range(len(value)):
        n_nonzero += value[j] != 0
        last_one = max(last_one, j if value[j] == 1 else -1)
    return last_one if n_nonzero == 1 else -1
