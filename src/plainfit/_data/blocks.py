"""Rows as blocks: how a batch solver sees its data.

A pass runs a task on each block and combines the results in order. The blocks' size depends on the
data alone, so any number of threads gives the same bits. A task that reads only its block and its
arguments, and returns its result, could run wherever the block is kept.
"""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from plainfit._runtime.cores import count_threads, single_threaded_blas
from plainfit._runtime.locks import exclusive
from plainfit._runtime.threads import parallel_map

_MIN_BLOCK_CELLS = 1 << 18  # Enough that Python's share of a task does not show.
_MAX_BLOCK_CELLS = 1 << 20
_WANTED_BLOCKS = 8
_MIN_BLOCK_ROWS = 256
MAX_BLOCK_ROWS = 1 << 15  # So that a few numbers a row still fit in the cache.
# BLAS keeps less work than this on one thread by itself, and telling it to takes 10 µs.
_BLAS_THREADS_FROM = 1 << 16


def row_slices(n_rows: int, block_rows: int) -> list[slice]:
    """Consecutive blocks of `block_rows` rows; the last may be shorter."""
    step = max(1, block_rows)
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def read_only(array: NDArray[Any], dtype: DTypeLike | None = None) -> NDArray[Any]:
    """A C-ordered, read-only view or copy. Numba would compile writable arrays separately."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


class Block(NamedTuple):
    """Consecutive rows of X and of its companions: views, with X in the layout that it came in."""

    X: Any
    y: Any
    weights: Any
    rows: slice


def add(total: Any, part: Any) -> Any:
    """Add numbers, arrays, or tuples of them. An array on the left is added to in place."""
    if isinstance(total, tuple):
        return tuple(map(add, total, part))
    total += part
    return total


class Rows:
    """A checked matrix, dense or CSR, with an optional target and optional weights.

    >>> rows = Rows(np.arange(6.0).reshape(3, 2), weights=np.array([1.0, 0, 2]), block_rows=2)
    >>> rows.reduce(lambda block: block.weights @ block.X)
    array([ 8., 11.])
    >>> rows.stack(lambda block, coef: block.X @ coef, np.ones(2))
    array([1., 5., 9.])

    In each pass, `cost` is the task's rough number of operations for each stored cell, which
    decides whether threads pay. Tasks may call BLAS: it is held to one thread meanwhile.
    """

    def __init__(
        self,
        X: Any,
        y: NDArray[Any] | None = None,
        weights: NDArray[np.float64] | None = None,
        *,
        block_rows: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.X, self.y, self.weights, self.n_jobs = X, y, weights, n_jobs
        self.n_rows, self.n_columns = X.shape
        self.is_sparse = not isinstance(X, np.ndarray)
        self.n_cells = max(1, X.size)  # A sparse matrix's size counts its stored cells.
        self.block_rows = block_rows or self._usual_block_rows()

    def _usual_block_rows(self) -> int:
        cells = min(max(self.n_cells // _WANTED_BLOCKS, _MIN_BLOCK_CELLS), _MAX_BLOCK_CELLS)
        cells = max(cells, _WANTED_BLOCKS * self.n_columns)  # Results may be that long.
        most = min(max(-(-cells * self.n_rows // self.n_cells), _MIN_BLOCK_ROWS), MAX_BLOCK_ROWS)
        return _even_block_rows(self.n_rows, most)

    @cached_property
    def blocks(self) -> list[Block]:
        return [
            Block(_row_view(self.X, rows), _part(self.y, rows), _part(self.weights, rows), rows)
            for rows in row_slices(self.n_rows, self.block_rows)
        ]

    def map[Result](
        self, task: Callable[..., Result], *arguments: Any, cost: float = 1
    ) -> list[Result]:
        """`task(block, *arguments)` for each block, in order."""
        if self._is_tiny(cost):
            return [task(self.blocks[0], *arguments)]
        return self._run(lambda index: task(self.blocks[index], *arguments), cost)

    def stack(self, task: Callable[..., Any], *arguments: Any, cost: float = 1) -> NDArray[Any]:
        """As `map`, for a task that returns an array with one entry a row: the arrays, joined."""
        parts = self.map(task, *arguments, cost=cost)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def reduce(
        self,
        task: Callable[..., Any],
        *arguments: Any,
        combine: Callable[[Any, Any], Any] = add,
        cost: float = 1,
    ) -> Any:
        """As `map`, with the results combined in order. Only a few are in memory at once."""
        if self._is_tiny(cost):
            return task(self.blocks[0], *arguments)
        fold = _OrderedFold(combine)
        self._run(lambda index: fold.include(index, task(self.blocks[index], *arguments)), cost)
        return fold.total

    def coarser(self, most_rows: int) -> "Rows":
        """The same rows in blocks of up to this many, unless they are about as long already."""
        if most_rows <= self.block_rows or self.n_rows <= 2 * self.block_rows:
            return self
        block_rows = _even_block_rows(self.n_rows, min(most_rows, self.n_rows - 1))
        return Rows(self.X, self.y, self.weights, block_rows=block_rows, n_jobs=self.n_jobs)

    def finer(self, most_rows: int) -> "Rows":
        """The same rows in blocks of up to this many."""
        if most_rows >= self.block_rows:
            return self
        block_rows = _even_block_rows(self.n_rows, most_rows)
        return Rows(self.X, self.y, self.weights, block_rows=block_rows, n_jobs=self.n_jobs)

    def take(self, indices: NDArray[np.intp]) -> "Rows":
        """A copy of the chosen rows."""
        companions = _part(self.y, indices), _part(self.weights, indices)
        return Rows(self.X[indices], *companions, n_jobs=self.n_jobs)

    def _is_tiny(self, cost: float) -> bool:
        """Whether arranging a pass would take about as long as its one task."""
        return len(self.blocks) == 1 and cost * self.n_cells < _BLAS_THREADS_FROM

    def _run[Result](self, task: Callable[[int], Result], cost: float) -> list[Result]:
        indices = range(len(self.blocks))
        n_threads = count_threads(self.n_jobs, work=cost * self.n_cells)
        if cost * self.n_cells < _BLAS_THREADS_FROM:
            return parallel_map(task, indices, n_threads)
        with single_threaded_blas():
            return parallel_map(task, indices, n_threads)


class _OrderedFold:
    """Combines results by their index, in whatever order threads deliver them."""

    def __init__(self, combine: Callable[[Any, Any], Any]) -> None:
        self.combine, self.lock = combine, threading.RLock()
        self.early: dict[int, Any] = {}
        self.count = 0
        self.total: Any = None

    @exclusive
    def include(self, index: int, result: Any) -> None:
        self.early[index] = result
        while self.count in self.early:
            part = self.early.pop(self.count)
            self.total = self.combine(self.total, part) if self.count else part
            self.count += 1


def _even_block_rows(n_rows: int, most: int) -> int:
    """Equal blocks, in an even number, let threads finish together."""
    n_blocks = 2 * -(-n_rows // (2 * most))
    return most if n_rows <= most else -(-n_rows // n_blocks)


def _part(companion: NDArray[Any] | None, rows: Any) -> Any:
    return None if companion is None else companion[rows]


def _row_view(X: Any, rows: slice) -> Any:
    if rows.stop - rows.start == X.shape[0]:
        return X
    if isinstance(X, np.ndarray):
        return X[rows]
    # SciPy's slicing and its constructor would both copy the cells.
    view = type(X)((rows.stop - rows.start, X.shape[1]), dtype=X.dtype)
    first, last = X.indptr[rows.start], X.indptr[rows.stop]
    view.data, view.indices = X.data[first:last], X.indices[first:last]
    view.indptr = X.indptr[rows.start : rows.stop + 1] - first
    return view
