"""Judging each tree on the rows that it never saw."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import row_slices
from plainfit._runtime.kernels import compiled_methods
from plainfit._runtime.progress import Advance
from plainfit._runtime.threads import StopFlag, interruptible_map, parallel_map
from plainfit.ensemble._bagging import Bagging, Floats
from plainfit.tree._cells import Cells
from plainfit.tree._nodes import UNDEFINED
from plainfit.tree._routing import Indices
from plainfit.tree._structure import Tree

# A tree, some rows and the leaves that they reach -> each row's error.
RowErrors = Callable[[Tree, Indices, Indices], Floats]


class OutOfBag(NamedTuple):
    trees: list[Tree]
    seeds: list[int]
    bagging: Bagging
    X: Cells
    n_threads: int

    def mean_values(self) -> Floats:
        """Each row's mean value in the trees that left it out; NaN if none did."""

        def descend(index: int) -> tuple[Tree, Indices, Indices]:
            rows, tree = self.bagging.left_out(self.seeds[index]), self.trees[index]
            leaves = np.empty(self.bagging.n_rows, np.uint32)
            tree.find_leaves(self.X, rows, leaves)
            return tree, rows, leaves

        sums = np.zeros((self.bagging.n_rows, self.trees[0].arrays.values.shape[1]))
        counts = np.zeros(self.bagging.n_rows)
        indices = range(len(self.trees))
        for batch in row_slices(len(indices), 4 * self.n_threads):
            for tree, rows, leaves in parallel_map(descend, indices[batch], self.n_threads):
                tree.add_values(rows, leaves, sums)
                counts[rows] += 1
        with np.errstate(invalid="ignore"):
            return sums / counts[:, None]

    def importances(self, row_errors: RowErrors, advance: Advance) -> Floats:
        """How much a tree's error grows, on average, when a column is shuffled among its rows."""

        def judge(index: int, stop: StopFlag) -> Floats | None:
            return self._shuffle_each_column(self.trees[index], self.seeds[index], row_errors, stop)

        by_tree = interruptible_map(judge, range(len(self.trees)), self.n_threads, advance)
        if not (judged := [each for each in by_tree if each is not None]):
            raise ValueError("No row is out of bag. Lower max_samples, or grow more trees.")
        return np.mean(judged, axis=0)

    def _shuffle_each_column(
        self, tree: Tree, seed: int, row_errors: RowErrors, stop: StopFlag
    ) -> Floats | None:
        rows = self.bagging.left_out(seed)
        if not len(rows):
            return None
        weights = None if self.bagging.weights is None else self.bagging.weights[rows]
        donors, leaves = np.empty((2, self.bagging.n_rows), np.uint32)
        donors[rows] = np.random.default_rng(seed).permutation(rows)

        def error(feature: int) -> float:
            cells: Any = ShuffledCells(self.X, feature, donors)
            tree.find_leaves(cells, rows, leaves)
            return float(np.average(row_errors(tree, rows, leaves[rows]), weights=weights))

        rises, unshuffled = np.zeros(tree.n_features), error(UNDEFINED)
        for feature in np.unique(tree.feature[tree.feature != UNDEFINED]).tolist():
            if stop[0]:
                break
            rises[feature] = error(feature) - unshuffled
        return rises


@compiled_methods
class ShuffledCells(NamedTuple):
    """X, with one column's cells taken from other rows. Nothing is copied, so X may be sparse."""

    X: Cells
    shuffled: int
    donors: NDArray[np.uint32]

    def cell(self, row: Any, feature: Any) -> Any:
        return self.X.cell(self.donors[row] if feature == self.shuffled else row, feature)
