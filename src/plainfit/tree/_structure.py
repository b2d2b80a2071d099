"""A fitted tree, with the arrays that scikit-learn's `tree_` has."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from plainfit._data.blocks import read_only
from plainfit._data.features import Matrix, check_matrix
from plainfit._runtime.kernels import kernel
from plainfit.tree._nodes import (
    BIT_SET,
    BIT_SET_SIZE,
    LEAF,
    MEMBER_LIST,
    THRESHOLD,
    UNDEFINED,
    TreeArrays,
    high_half,
    low_half,
)
from plainfit.tree._packing import unpack_tree

if TYPE_CHECKING:
    from plainfit.tree._trees import Trees


class Tree:
    """A binary tree as read-only arrays with one entry a node. Node 0 is the root.

    Attributes
    ----------
    children_left, children_right : ndarray of shape (node_count,)
        -1 at a leaf.
    feature : ndarray of shape (node_count,)
        The column that a node tests; -2 at a leaf.
    threshold : ndarray of shape (node_count,)
        Rows go left if their value is at most this. It is -2 at a leaf, and NaN where the node
        tests a category: see `left_categories`.
    missing_go_to_left : ndarray of shape (node_count,)
    value : ndarray of shape (node_count, n_outputs, max_n_classes)
        Each class's share of the node's weight, or the number that the node predicts.
    impurity, n_node_samples, weighted_n_node_samples : ndarray of shape (node_count,)
    node_count, capacity, n_leaves, max_depth, n_features, n_outputs, max_n_classes : int
    n_classes : ndarray of shape (n_outputs,)
    """

    def __init__(self, alone: "Trees") -> None:
        self._alone, self.n_features, self.n_classes = alone, alone.n_features, alone.n_classes

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, (self._alone,)

    @cached_property
    def arrays(self) -> TreeArrays:
        return TreeArrays(*map(read_only, unpack_tree(self._alone.packed, self.n_outputs)))

    @property
    def node_count(self) -> int:
        return int(self._alone.node_starts[1])

    capacity = node_count

    @property
    def n_leaves(self) -> int:
        return (self.node_count + 1) // 2

    @property
    def max_depth(self) -> int:
        return int(self.compute_node_depths().max()) - 1

    @property
    def n_outputs(self) -> int:
        return len(self.n_classes)

    @property
    def max_n_classes(self) -> int:
        return int(self.n_classes.max())

    @property
    def children_left(self) -> NDArray[np.int32]:
        return self.arrays.nodes["left"]

    @property
    def children_right(self) -> NDArray[np.int32]:
        return self.arrays.nodes["right"]

    @property
    def feature(self) -> NDArray[np.int32]:
        return self.arrays.nodes["feature"]

    @cached_property
    def threshold(self) -> NDArray[np.float64]:
        nodes = self.arrays.nodes
        thresholds = np.where(nodes["kind"] == THRESHOLD, nodes["rule"].view(np.float64), np.nan)
        return read_only(np.where(nodes["left"] == LEAF, UNDEFINED, thresholds))

    @property
    def missing_go_to_left(self) -> NDArray[np.int16]:
        return self.arrays.nodes["missing_left"]

    @property
    def value(self) -> NDArray[np.float64]:
        return self.arrays.values.reshape(self.node_count, self.n_outputs, -1)

    @property
    def impurity(self) -> NDArray[np.float64]:
        return self.arrays.impurities

    @property
    def n_node_samples(self) -> NDArray[np.int32]:
        return self.arrays.n_samples

    @property
    def weighted_n_node_samples(self) -> NDArray[np.float64]:
        return self.arrays.weights

    def apply(self, X: Any) -> NDArray[np.intp]:
        """The leaf that each row reaches. X is numeric, with indices for categories."""
        return self._alone.leaves(self._checked(X), None)[0].astype(np.intp)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The `value` of each row's leaf, less the axis of outputs if there is only one."""
        values = self._alone.mean_values(self._checked(X), None)
        return values if self.n_outputs == 1 else values.reshape(len(values), self.n_outputs, -1)

    def decision_path(self, X: Any) -> Any:
        """A sparse (n_rows, node_count) matrix with a 1 at each node that a row passes."""
        return self.paths_to(self.apply(X))

    def _checked(self, X: Any) -> Matrix:
        X = check_matrix(X, sparse="csr", values="unchecked")
        if X.shape[1] != self.n_features:
            raise ValueError(f"X has {X.shape[1]} features, but the tree has {self.n_features}.")
        return X

    def left_categories(self, node: int) -> NDArray[np.intp] | None:
        """The categories that go left, as indices into the column's `categories_`.

        All others go right, those never seen included. None if the node tests no category.
        """
        kind, rule = self.arrays.nodes["kind"][node], self.arrays.nodes["rule"][node]
        if kind == BIT_SET:
            return np.flatnonzero((rule >> np.arange(BIT_SET_SIZE, dtype=np.uint64)) & 1)
        if kind == MEMBER_LIST:
            return self.arrays.members[high_half(rule) : low_half(rule)].astype(np.intp)
        return None

    def compute_node_depths(self) -> NDArray[np.intp]:
        """Each node's depth, counting the root as 1."""
        depths = np.ones(self.node_count, np.intp)
        _fill_depths(self.arrays.nodes, depths)
        return depths

    def compute_feature_importances(self, normalize: bool = True) -> NDArray[np.float64]:
        """The weighted decrease in impurity that each column's splits bring."""
        losses = self.impurity * (self.arrays.weights / self.arrays.weights[0])
        splits = np.flatnonzero(self.children_left != LEAF)
        gains = losses[splits] - losses[self.children_left[splits]]
        gains -= losses[self.children_right[splits]]
        totals = np.bincount(self.feature[splits], gains.clip(min=0), self.n_features).astype(float)
        return totals / totals.sum() if normalize and totals.any() else totals

    def paths_to(self, leaves: NDArray[Any]) -> Any:
        """A sparse (n_rows, node_count) matrix with a 1 at each node on the way to each leaf."""
        parents = np.zeros(self.node_count, np.intp)
        splits = np.flatnonzero(self.children_left != LEAF)
        parents[self.children_left[splits]] = parents[self.children_right[splits]] = splits
        ends = self.compute_node_depths()[leaves].cumsum()
        path, places, nodes = np.zeros(ends[-1], np.intp), ends - 1, leaves
        while (below_root := nodes > 0).any():
            places, nodes = places[below_root], nodes[below_root]
            path[places] = nodes
            places, nodes = places - 1, parents[nodes]
        shape = len(leaves), self.node_count
        return scipy.sparse.csr_matrix((np.ones_like(path), path, np.append(0, ends)), shape)


@kernel
def _fill_depths(nodes: NDArray[Any], depths: NDArray[np.intp]) -> None:
    for index in range(len(nodes)):
        if nodes[index].left != LEAF:
            depths[nodes[index].left] = depths[nodes[index].right] = depths[index] + 1
