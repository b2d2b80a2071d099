"""Passes over partitions. Each runs the code of the pass in memory, on one partition at a time."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from plainfit._dask.tasks import (
    Combine,
    Piece,
    combined,
    computed,
    in_partition,
    kept,
    kept_on_a_cluster,
    later,
)
from plainfit._data.blocks import Block, Rows, add, read_only
from plainfit._data.gram import Scatter, scatter
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import single_threaded_blas

type Task = Callable[..., Any]

MAX_SCATTER_COLUMNS = 4096  # Each partition's scatter then takes 134 MB.


class Partition(NamedTuple):
    """Its number in the collection, its pieces, and how many of its rows have how much weight."""

    number: int
    X: Piece
    y: Piece | None
    weights: Piece | None
    n_rows: int
    weight: float


class Partitions:
    """Checked rows, as `Rows` are, but on Dask's workers. Rows without weight are left out.

    A task gets a whole partition as one `Block`. Then come the partition's own entries of any
    lists in `along`, and then the arguments.
    """

    is_sparse = False

    def __init__(self, parts: Sequence[Partition], n_columns: int, dtype: DTypeLike) -> None:
        self.parts = [part for part in parts if part.n_rows]
        if not self.parts:
            raise ValueError("Every row's weight is zero, so there is nothing to learn from.")
        self.starts = np.cumsum([0, *(part.n_rows for part in self.parts)])
        self.n_rows, self.n_columns = int(self.starts[-1]), n_columns
        self.shape, self.n_cells = (self.n_rows, n_columns), self.n_rows * n_columns
        self.total_weight = sum(part.weight for part in self.parts)
        self.X = np.empty((0, n_columns), dtype)  # The rows that this process holds.

    def without_X(self) -> "Partitions":
        """With y in X's place, so that a pass over y alone does not fetch X back from disk."""
        return Partitions([part._replace(X=part.y) for part in self.parts], 1, np.float64)

    def with_y(self, convert: Task) -> "Partitions":
        pieces = kept_on_a_cluster([later(convert, part.y) for part in self.parts])
        parts = [part._replace(y=y) for part, y in zip(self.parts, pieces, strict=True)]
        return Partitions(parts, self.n_columns, self.X.dtype)

    def pieces(self, task: Task, *arguments: Any, along: Sequence[Any] = ()) -> list[Piece]:
        """The task's result on each partition, not yet computed."""
        indices = range(len(self.parts))
        return [self.piece(i, task, *arguments, own=[each[i] for each in along]) for i in indices]

    def piece(self, index: int, task: Task, *arguments: Any, own: Sequence[Any] = ()) -> Piece:
        part = self.parts[index]
        run = partial(_run, task, arguments, part.number, int(self.starts[index]))
        return later(run, part.X, part.y, part.weights, *own)

    def each(self, task: Task, *arguments: Any, along: Sequence[Any] = ()) -> list[Any]:
        return computed(self.pieces(task, *arguments, along=along))

    def total(
        self, task: Task, *arguments: Any, along: Sequence[Any] = (), combine: Combine = add
    ) -> Any:
        return combined(self.pieces(task, *arguments, along=along), combine)

    def keeping(
        self, task: Task, *arguments: Any, along: Sequence[Any] = ()
    ) -> tuple[list[Piece], list[Piece]]:
        """For a task that returns a pair: what is to stay beside the partition, and a result.

        Return the pairs, for later tasks to take `along`, and the results.
        """
        pairs = kept(self.pieces(task, *arguments, along=along))
        return pairs, [later(itemgetter(1), pair) for pair in pairs]

    def reduce(self, task: Task, *arguments: Any, combine: Combine = add, cost: float = 1) -> Any:
        """As `Rows.reduce`."""
        return self.total(_reduce, task, arguments, combine, cost, combine=combine)

    def scatter(self, *, centred: bool = True) -> Scatter:
        if self.n_columns > MAX_SCATTER_COLUMNS:
            raise ValueError(
                f"On Dask's partitions this model takes at most {MAX_SCATTER_COLUMNS:,} columns, "
                f"but X has {self.n_columns:,}. Choose fewer, or fit in memory."
            )
        return Scatter(*self.total(_scatter, centred, combine=Scatter.merged))

    def take(self, indices: NDArray[np.intp]) -> Block:
        """Bring a few rows to this process, in the order given."""
        homes = self.starts.searchsorted(indices, "right") - 1
        pieces = [
            self.piece(home, rows_at, indices[homes == home] - self.starts[home])
            for home in np.unique(homes)
        ]
        by_home = stacked(*computed(pieces))
        return rows_at(by_home, homes.argsort(kind="stable").argsort())

    def spread(self, count: int) -> Block:
        """About `count` rows from all over."""
        return self.take(np.arange(0, self.n_rows, -(-self.n_rows // count)))


def as_rows(block: Block) -> Rows:
    """A partition in blocks that fit the cache. Dask gives each task one thread."""
    return Rows(block.X, block.y, block.weights, n_jobs=1)


def weights_in(block: Block) -> Floats:
    return _ones(len(block.X)) if block.weights is None else read_only(block.weights)


@lru_cache(maxsize=2)  # Dask's workers return freed memory at once, so each new array is slow.
def _ones(count: int) -> Floats:
    return read_only(np.ones(count))


def rows_at(block: Block, rows: NDArray[Any]) -> Block:
    return Block._make([*(None if each is None else each[rows] for each in block[:3]), block.rows])


def stacked(*blocks: Block) -> Block:
    columns = zip(*(block[:3] for block in blocks), strict=True)
    X, y, weights = (None if each[0] is None else np.concatenate(each) for each in columns)
    return Block(X, y, weights, slice(None))


def _run(
    task: Task, arguments: Any, number: int, start: int, X: Any, y: Any, weights: Any, *own: Any
) -> Any:
    block, remark = Block(X, y, weights, slice(None)), ""
    if weights is not None and not weights.all():
        block, remark = rows_at(block, weights > 0), ", among the rows that have weight"
    with in_partition(number, remark), single_threaded_blas():
        return task(block._replace(rows=slice(start, start + len(block.X))), *own, *arguments)


def _reduce(block: Block, task: Task, arguments: Any, combine: Combine, cost: float) -> Any:
    return as_rows(block).reduce(task, *arguments, combine=combine, cost=cost)


def _scatter(block: Block, centred: bool) -> Scatter:
    return scatter(as_rows(block), centred=centred)
