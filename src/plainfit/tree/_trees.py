"""The trees of one model, and sending many rows down them on several threads."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from plainfit._data.blocks import row_slices
from plainfit._data.features import Matrix
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map
from plainfit.tree._cells import Cells, cells_of
from plainfit.tree._routes import Routes, plan_routes
from plainfit.tree._routing import Indices, add_values, find_leaves, new_convoy
from plainfit.tree._structure import Tree

_WORK_PER_DESCENT = 40
# A long block makes good use of each tree once it is in the cache, but must stay there itself.
_BLOCK_CELLS, _MIN_BLOCK_ROWS = 1 << 20, 256
_MAX_BLOCK_DESCENTS = 1 << 23  # A fraction of a second, for Ctrl-C.


class Trees(tuple[Tree, ...]):
    """Every X must have been checked."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Trees, (tuple(self),)

    @cached_property
    def _routes(self) -> Routes:
        n_nodes = sum(tree.node_count for tree in self)
        return plan_routes([tree.arrays for tree in self], count_threads(work=n_nodes))

    def mean_values(self, X: Matrix, n_jobs: int | None) -> Floats:
        """The trees' mean values for each row. They add up in order, on any number of threads."""
        routes = self._routes
        sums = np.zeros((X.shape[0], routes.values.shape[1]))

        def add(cells: Cells, rows: Indices) -> None:
            add_values(routes, 0, len(self), cells, rows, new_convoy(), sums)

        self._each_block(X, n_jobs, add)
        sums /= len(self)
        return sums

    def leaves(self, X: Matrix, n_jobs: int | None) -> Indices:
        """The node that each row ends in: (n_trees, n_rows)."""
        routes, leaves = self._routes, np.empty((len(self), X.shape[0]), np.uint32)

        def find(cells: Cells, rows: Indices) -> None:
            find_leaves(routes, 0, cells, rows, new_convoy(), leaves)

        self._each_block(X, n_jobs, find)
        return leaves

    def add_values_of(self, tree: int, X: Cells, rows: Indices, sums: Floats) -> None:
        """Add to `sums[rows]` what one tree predicts for those rows."""
        add_values(self._routes, tree, tree + 1, X, rows, new_convoy(), sums)

    def leaves_in(self, tree: int, X: Cells, rows: Indices) -> Indices:
        """The nodes of one tree that some rows, in ascending order, end in."""
        leaves = np.empty((1, rows[-1] + 1), np.uint32)
        find_leaves(self._routes, tree, X, rows, new_convoy(), leaves)
        return leaves[0, rows]

    def _each_block(
        self, X: Matrix, n_jobs: int | None, task: Callable[[Cells, Indices], None]
    ) -> None:
        n_rows = X.shape[0]
        n_threads = count_threads(n_jobs, work=n_rows * len(self) * _WORK_PER_DESCENT)
        longest = min(_BLOCK_CELLS * n_rows // max(X.size, 1), _MAX_BLOCK_DESCENTS // len(self))
        n_blocks = n_threads * -(-n_rows // (n_threads * max(longest, _MIN_BLOCK_ROWS)))
        cells, rows = cells_of(X), np.arange(n_rows, dtype=np.uint32)
        blocks = row_slices(n_rows, -(-n_rows // n_blocks))
        parallel_map(lambda block: task(cells, rows[block]), blocks, n_threads)
