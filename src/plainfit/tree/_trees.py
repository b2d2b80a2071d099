"""The trees of one model, and sending many rows down them on several threads."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import read_only, row_slices
from plainfit._data.features import Matrix
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map
from plainfit.tree._cells import Cells, cells_of
from plainfit.tree._packed import NODES, PACKED_NODE, Packed, join, some_trees
from plainfit.tree._routing import Indices, LeafNumbers, ValueSums, new_queue, send_rows
from plainfit.tree._structure import Tree

Result = TypeVar("Result")

_WORK_PER_DESCENT = 20
# A long block makes good use of each tree once it is in the cache, but must stay there itself.
_BLOCK_CELLS, _MIN_BLOCK_ROWS = 1 << 20, 256
_MAX_BLOCK_DESCENTS = 1 << 23  # A fraction of a second, for Ctrl-C.


class Trees:
    """Every X must have been checked. Only `first` is kept once it has been spelled out."""

    def __init__(self, packed: Packed, n_features: int, n_classes: NDArray[np.intp]) -> None:
        # A pickle may come from a machine with the other byte order.
        packed = packed._replace(nodes=packed.nodes.astype(PACKED_NODE, copy=False))
        self.packed = Packed(*map(read_only, join([packed])))
        self.n_features, self.n_classes = n_features, n_classes

    def __reduce__(self) -> tuple[Any, ...]:
        return Trees, (self.packed, self.n_features, self.n_classes)

    def __len__(self) -> int:
        return len(self.packed.poolings)

    def __getitem__(self, index: int) -> Tree:
        return Tree(self.only(range(len(self))[index]))

    def __iter__(self) -> Iterator[Tree]:
        return map(self.__getitem__, range(len(self)))

    @cached_property
    def first(self) -> Tree:
        return self[0]

    @property
    def node_starts(self) -> NDArray[np.int64]:
        """The number of nodes before each tree, and in all: (n_trees + 1,)."""
        return self.packed.starts[:, NODES].copy()

    @cached_property
    def importances(self) -> Floats:
        """The sum over the trees of each column's share of the decrease in impurity."""
        total, n_threads = np.zeros(self.n_features), count_threads(work=len(self.packed.nodes))
        for batch in row_slices(len(self), max(_BLOCK_CELLS // self.n_features, n_threads)):
            trees = range(batch.start, batch.stop)
            for shares in parallel_map(self._importances_in, trees, n_threads):
                total += shares
        return total

    def _importances_in(self, tree: int) -> Floats:
        return self[tree].compute_feature_importances()

    def only(self, tree: int) -> "Trees":
        """A view of one tree."""
        return Trees(some_trees(self.packed, tree, tree + 1), self.n_features, self.n_classes)

    def map_means(
        self, X: Matrix, n_jobs: int | None, finish: Callable[[Floats], NDArray[Any]]
    ) -> NDArray[Any]:
        """Apply `finish` to the trees' mean values, a block of rows at a time, and join up."""

        def task(cells: Cells, block: slice) -> NDArray[Any]:
            sums = np.zeros((block.stop - block.start, self.packed.values.shape[1]))
            return finish(self._average(cells, block, sums))

        parts = self._map_blocks(X, n_jobs, task)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def mean_values(self, X: Matrix, n_jobs: int | None) -> Floats:
        """The trees' mean values for each row. They add up in order, on any number of threads."""
        means = np.zeros((X.shape[0], self.packed.values.shape[1]))
        self._map_blocks(X, n_jobs, lambda cells, block: self._average(cells, block, means[block]))
        return means

    def leaves(self, X: Matrix, n_jobs: int | None) -> Indices:
        """The node that each row ends in: (n_trees, n_rows)."""
        leaves = LeafNumbers(np.empty((len(self), X.shape[0]), np.uint32), 0)
        self._map_blocks(X, n_jobs, lambda cells, block: self._send_block(cells, block, leaves))
        return leaves.numbers

    def add_values_of(self, tree: int, X: Cells, rows: Indices, sums: Floats) -> None:
        """Add to `sums[rows]` what one tree predicts for those rows."""
        send_rows(self.packed, tree, tree + 1, X, rows, new_queue(), ValueSums(sums, 0))

    def leaves_in(self, tree: int, X: Cells, rows: Indices) -> Indices:
        """The nodes of one tree that some rows, in ascending order, end in."""
        leaves = LeafNumbers(np.empty((1, rows[-1] + 1), np.uint32), tree)
        send_rows(self.packed, tree, tree + 1, X, rows, new_queue(), leaves)
        return leaves.numbers[0, rows]

    def _average(self, X: Cells, block: slice, zeros: Floats) -> Floats:
        self._send_block(X, block, ValueSums(zeros, block.start))
        zeros /= len(self)
        return zeros

    def _send_block(self, X: Cells, block: slice, to: LeafNumbers | ValueSums) -> None:
        rows = np.arange(block.start, block.stop, dtype=np.uint32)
        send_rows(self.packed, 0, len(self), X, rows, new_queue(), to)

    def _map_blocks(
        self, X: Matrix, n_jobs: int | None, task: Callable[[Cells, slice], Result]
    ) -> list[Result]:
        n_rows, cells = X.shape[0], cells_of(X)
        n_threads = count_threads(n_jobs, work=n_rows * len(self) * _WORK_PER_DESCENT)
        row_cells = X.size // n_rows + self.packed.values.shape[1]
        longest = min(_BLOCK_CELLS // row_cells, _MAX_BLOCK_DESCENTS // len(self))
        n_blocks = n_threads * -(-n_rows // (n_threads * max(longest, _MIN_BLOCK_ROWS)))
        blocks = row_slices(n_rows, -(-n_rows // n_blocks))
        return parallel_map(lambda block: task(cells, block), blocks, n_threads)
