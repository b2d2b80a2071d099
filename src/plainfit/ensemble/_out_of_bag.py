"""Judging each tree on the rows that it never saw."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import row_slices
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import compiled_methods
from plainfit._runtime.progress import Advance
from plainfit._runtime.threads import StopFlag, interruptible_map, parallel_map
from plainfit.ensemble._bagging import Bagging
from plainfit.tree._cells import Cells
from plainfit.tree._descent import Indices
from plainfit.tree._nodes import UNDEFINED
from plainfit.tree._structure import Tree
from plainfit.tree._trees import Trees

# A tree, some rows and the leaves that they reach -> each row's error.
type RowErrors = Callable[[Tree, Indices, Indices], Floats]

_ROWS_PER_BATCH = 1 << 23  # Over all of its trees.


class OutOfBag(NamedTuple):
    trees: Trees
    seeds: list[int]
    bagging: Bagging
    X: Cells
    n_threads: int

    def mean_values(self) -> Floats:
        """Each row's mean value in the trees that left it out; NaN if none did."""

        n_rows = self.bagging.n_rows
        sums, counts = np.zeros((n_rows, self.trees.packed.values.shape[1])), np.zeros(n_rows)

        def add_trees(trees: range, left_out: list[Indices], block: slice) -> None:
            for tree, rows in zip(trees, left_out, strict=True):
                rows = rows[
                    slice(*rows.searchsorted(np.array([block.start, block.stop], np.uint32)))
                ]
                self.trees.add_values_of(tree, self.X, rows, sums)
                counts[rows] += 1

        # Threads share out the rows, not the trees, so that each row's sum has a fixed order.
        blocks = row_slices(n_rows, -(-n_rows // self.n_threads))
        for batch in row_slices(len(self.trees), _ROWS_PER_BATCH // n_rows):
            left_out = parallel_map(self.bagging.left_out, self.seeds[batch], self.n_threads)
            task = partial(add_trees, range(batch.start, batch.stop), left_out)
            parallel_map(task, blocks, self.n_threads)
        with np.errstate(invalid="ignore"):
            return sums / counts[:, None]

    def importances(self, row_errors: RowErrors, advance: Advance) -> Floats:
        """How much a tree's error grows, on average, when a column is shuffled among its rows."""

        def judge(index: int, stop: StopFlag) -> Floats | None:
            return self._shuffle_each_column(index, row_errors, stop)

        by_tree = interruptible_map(judge, range(len(self.trees)), self.n_threads, advance)
        if not (judged := [each for each in by_tree if each is not None]):
            raise ValueError("No row is out of bag. Lower max_samples, or grow more trees.")
        return np.mean(judged, axis=0)

    def _shuffle_each_column(
        self, index: int, row_errors: RowErrors, stop: StopFlag
    ) -> Floats | None:
        tree, seed = self.trees[index], self.seeds[index]
        rows = self.bagging.left_out(seed)
        if not len(rows):
            return None
        weights = None if self.bagging.weights is None else self.bagging.weights[rows]
        donors = np.empty(self.bagging.n_rows, np.uint32)
        donors[rows] = np.random.default_rng(seed).permutation(rows)

        def error(feature: int) -> float:
            cells: Any = ShuffledCells(self.X, feature, donors)
            leaves = self.trees.leaves_in(index, cells, rows)
            return float(np.average(row_errors(tree, rows, leaves), weights=weights))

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
