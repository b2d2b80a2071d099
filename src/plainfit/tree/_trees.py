"""The trees of one model, and sending many rows down them on several threads."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import read_only, row_slices
from plainfit._data.features import Matrix
from plainfit._data.finite import check_finite
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map
from plainfit.tree._cells import Cells, DenseCells, cells_of
from plainfit.tree._descent import QUEUE, Indices, Trip, new_queue_space
from plainfit.tree._packed import (
    NODES,
    OUTSIDE_BIT_SET,
    OUTSIDE_LIST,
    PACKED_NODE,
    Packed,
    join,
    some_trees,
)
from plainfit.tree._routing import InPlace, LeafNumbers, Scattered, Tiled, ValueSums, send_rows
from plainfit.tree._structure import Tree

_WORK_PER_DESCENT = 30
_MAX_BLOCK_WORK = 1 << 28  # A fraction of a second, for Ctrl-C.
_BLOCK_VALUES = 1 << 18
_TILE_CELLS, _MIN_TILE_ROWS = 1 << 15, 16
_CACHED_NODES, _COLUMNS_PER_TREE, _MAX_TREES_AT_ONCE = 1 << 18, 8, 64


class Trees:
    """Every X must have been checked, but for infinities. Indexing gives a new `Tree` each time."""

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
        for batch in row_slices(len(self), max(_BLOCK_VALUES // self.n_features, n_threads)):
            trees = range(batch.start, batch.stop)
            for shares in parallel_map(self._importances_in, trees, n_threads):
                total += shares
        return total

    @cached_property
    def _has_subsets(self) -> bool:
        tests = np.bitwise_or.reduce(self.packed.nodes["test"])
        return bool(tests & (OUTSIDE_BIT_SET | OUTSIDE_LIST))

    def _importances_in(self, tree: int) -> Floats:
        return self[tree].compute_feature_importances()

    def only(self, tree: int) -> "Trees":
        """A view of one tree."""
        return Trees(some_trees(self.packed, tree, tree + 1), self.n_features, self.n_classes)

    def map_means(
        self, X: Matrix, n_jobs: int | None, finish: Callable[[Floats], NDArray[Any]]
    ) -> NDArray[Any]:
        """Apply `finish` to the trees' mean values, a block of rows at a time, and join up."""

        def task(send: Callable[[Any], None], block: slice) -> NDArray[Any]:
            sums = np.zeros((block.stop - block.start, self.packed.values.shape[1]))
            return finish(self._average(send, block, sums))

        parts = self._map_blocks(X, n_jobs, task)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def mean_values(self, X: Matrix, n_jobs: int | None) -> Floats:
        """The trees' mean values for each row. They add up in order, on any number of threads."""
        means = np.zeros((X.shape[0], self.packed.values.shape[1]))
        self._map_blocks(X, n_jobs, lambda send, block: self._average(send, block, means[block]))
        return means

    def leaves(self, X: Matrix, n_jobs: int | None) -> Indices:
        """The node that each row ends in: (n_trees, n_rows)."""
        leaves = LeafNumbers(np.empty((len(self), X.shape[0]), np.uint32), 0)
        self._map_blocks(X, n_jobs, lambda send, _: send(leaves))
        return leaves.numbers

    def add_values_of(self, tree: int, X: Cells, rows: Indices, sums: Floats) -> None:
        """Add to `sums[rows]` what one tree predicts for those rows."""
        self._send_down_one(tree, X, rows, ValueSums(sums, 0))

    def leaves_in(self, tree: int, X: Cells, rows: Indices) -> Indices:
        """The nodes of one tree that some rows, in ascending order, end in."""
        leaves = LeafNumbers(np.empty((1, rows[-1] + 1), np.uint32), tree)
        self._send_down_one(tree, X, rows, leaves)
        return leaves.numbers[0, rows]

    def _send_down_one(self, tree: int, X: Cells, rows: Indices, to: Any) -> None:
        trip = Trip(tree, tree + 1, rows)
        send_rows(self.packed, trip, (1, QUEUE), InPlace(X), to, new_queue_space())

    def _average(self, send: Callable[[Any], None], block: slice, zeros: Floats) -> Floats:
        send(ValueSums(zeros, block.start))
        zeros /= len(self)
        return zeros

    def _map_blocks[Result](
        self, X: Matrix, n_jobs: int | None, task: Callable[[Callable[[Any], None], slice], Result]
    ) -> list[Result]:
        """Return `task(send, block)` for blocks of rows. `send(to)` tells `to` their leaves."""
        n_rows, cells = X.shape[0], cells_of(X)
        row_work = len(self) * _WORK_PER_DESCENT + X.size // n_rows
        n_threads = count_threads(n_jobs, work=n_rows * row_work)
        # A long block makes good use of each tree once it is in the cache.
        longest = min(_BLOCK_VALUES // self.packed.values.shape[1], _MAX_BLOCK_WORK // row_work)
        n_blocks = n_threads * -(-n_rows // (n_threads * max(longest, 1)))
        blocks = row_slices(n_rows, -(-n_rows // n_blocks))

        def run(block: slice) -> Result:
            return task(partial(self._send_block, X, cells, block), block)

        return parallel_map(run, blocks, n_threads)

    def _send_block(self, X: Matrix, cells: Cells, block: slice, to: Any) -> None:
        rows = np.arange(block.start, block.stop, dtype=np.uint32)
        n_trees, n_rows = self._count_at_once(len(rows))
        if isinstance(cells, DenseCells):
            order: Any = "F" if abs(X.strides[0]) < abs(X.strides[1]) else "C"
            tile = np.empty((n_rows, self.n_features), order=order)
            source: Any = Tiled(cells.X, tile, self._has_subsets)
        else:
            source = Scattered(cells, np.zeros(self.n_features))
        trip = Trip(0, len(self), rows)
        if send_rows(self.packed, trip, (n_trees, n_rows), source, to, new_queue_space()):
            check_finite(X, allow_nan=True)  # Raises the usual error.

    def _count_at_once(self, n_rows: int) -> tuple[int, int]:
        """How many trees and rows go together. Both should stay in the cache."""
        most_rows = min(max(_TILE_CELLS // self.n_features, _MIN_TILE_ROWS), n_rows)
        in_cache = _CACHED_NODES * len(self) // len(self.packed.nodes)
        worth_the_copy = self.n_features // _COLUMNS_PER_TREE
        n_trees = min(max(in_cache, worth_the_copy, 1), _MAX_TREES_AT_ONCE)
        n_trees = min(max(n_trees, QUEUE // n_rows), len(self))  # Few rows can take more.
        return n_trees, min(QUEUE // n_trees, most_rows)
