"""Sparse columns as the builder reads them.

Most of a node's rows are zero in most columns. But one side of any cut has no zeros, so the stored
cells alone show what a column can gain. Only one that could win is spread out over all the node's
rows, and cut just as its dense twin would be.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import read_only
from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import choose, prefetch
from plainfit._runtime.kernels import compiled_methods, inline, kernel
from plainfit._runtime.loops import keep_loop_plain
from plainfit.tree._builder.columns import CONSTANT, HOPELESS, UNKNOWN
from plainfit.tree._builder.distinct import rank_by_sorting
from plainfit.tree._builder.keys import NO_KEY, Keys, key_range
from plainfit.tree._builder.limits import Limits
from plainfit.tree._builder.tallies import Search
from plainfit.tree._cells import SparseCells, find
from plainfit.tree._nodes import high_half, low_half, pack

type Pairs = NDArray[np.uint64]

_STEPS_PER_SEARCH = 8  # Walking so many of a column's cells takes as long as searching one row.
_CELLS_AHEAD = 32


@compiled_methods
class SparseRanks(NamedTuple):
    """A column has two tails: its negative cells, and its positive ones. Each runs towards zero."""

    X: SparseCells
    cell_ranks: Keys  # Beside `X.values`
    tails: Pairs  # pack(rank, row)
    tail_starts: NDArray[np.int64]  # (2 × n_features + 1,)
    zero_ranks: Keys
    missing_ranks: NDArray[np.int64]
    # Rows are numbered anew in each node, from where the last left off: `numbered[0]` to `[1]`.
    row_numbers: NDArray[np.int64]
    numbered: NDArray[np.int64]

    def for_one_thread(self) -> "SparseRanks":
        return self._replace(row_numbers=self.row_numbers.copy(), numbered=self.numbered.copy())

    def enter_node(self, rows: Keys) -> None:
        first = self.numbered[1]
        self.numbered[0], self.numbered[1] = first, first + len(rows)
        for i in range(len(rows)):
            self.row_numbers[rows[i]] = first + i

    def screen(self, feature: int, splitter: Any, search: Search, limits: Limits) -> int:
        n_rows = search.node.n_rows
        is_plain = self.missing_ranks[feature] == NO_KEY and not limits.random_cuts
        if not (is_plain and _is_short(self, feature, n_rows)):
            return UNKNOWN
        verdict, pairs = CONSTANT, splitter.sorter.pairs[0]
        for tail in range(2 * feature, 2 * feature + 2):
            keep_loop_plain()
            n_cells = _list_cells(self, tail, pairs)
            if n_cells:
                if splitter.cutter.may_beat(splitter.targets, search, limits, pairs[:n_cells]):
                    return UNKNOWN
                verdict = HOPELESS
        return verdict

    def gather(self, feature: int, rows: Keys, ranks: Keys) -> tuple[int, int]:
        zero = self.zero_ranks[feature]
        if _is_short(self, feature, len(rows)):
            ranks[: len(rows)].fill(zero)
            start, stop = self.tail_starts[2 * feature], self.tail_starts[2 * feature + 2]
            for cell in self.tails[start:stop]:
                i = self.row_numbers[low_half(cell)] - self.numbered[0]
                if i >= 0:
                    ranks[i] = high_half(cell)
        else:
            for i, row in enumerate(rows):
                start, stop = self.X.row_starts[row], self.X.row_starts[row + 1]
                entry = find(self.X.features, start, stop, feature)
                ranks[i] = choose(entry >= 0, self.cell_ranks[entry], zero)
        return key_range(ranks, len(rows))


@inline
def _is_short(columns: SparseRanks, feature: int, n_rows: int) -> Any:
    n_cells = columns.tail_starts[2 * feature + 2] - columns.tail_starts[2 * feature]
    return n_cells <= _STEPS_PER_SEARCH * n_rows


@inline
def _list_cells(columns: SparseRanks, tail: int, pairs: Pairs) -> Any:
    """List and count a tail's cells in the node, as pack(rank, position in the node)."""
    n_found, first = np.uint64(0), columns.numbered[0]
    for entry in range(columns.tail_starts[tail], columns.tail_starts[tail + 1]):
        keep_loop_plain()
        cell = columns.tails[np.uint64(entry)]
        position = columns.row_numbers[low_half(cell)] - first
        pairs[n_found] = pack(high_half(cell), np.uint32(position))
        n_found += np.uint64(position >= 0)
    return np.int64(n_found)


def rank_sparse(X: SparseCells, n_features: int) -> SparseRanks:
    n_rows = len(X.row_starts) - 1
    ordered, n_negative, n_positive, missing = _in_order(X.values)
    columns = SparseRanks(
        X=X,
        cell_ranks=np.empty(len(ordered), np.uint32),
        tails=np.empty(n_negative + n_positive, np.uint64),
        tail_starts=np.zeros(2 * n_features + 1, np.int64),
        zero_ranks=np.empty(n_features, np.uint32),
        missing_ranks=np.full(n_features, NO_KEY, np.int64),
        row_numbers=np.full(n_rows, -1, np.int64),
        numbered=np.zeros(2, np.int64),
    )
    _size_tails(X, columns.tail_starts[1:])
    free = columns.tail_starts.cumsum(out=columns.tail_starts).copy()
    _list_tails(columns, ordered, n_negative, n_positive, free)
    del ordered
    _rank_tails(columns, np.arange(n_rows, dtype=np.uint32).repeat(np.diff(X.row_starts)), missing)
    return columns


class _Order(NamedTuple):
    cells: Pairs  # pack(rank among all cells, index), rising
    n_negative: int
    n_positive: int  # The missing count as positive, and rank last.
    missing_rank: int


def _in_order(cells: Floats) -> _Order:
    if not len(cells):
        return _Order(np.empty(0, np.uint64), 0, 0, NO_KEY)
    values = read_only(np.where(np.isnan(cells), np.inf, cells) if np.isnan(cells.max()) else cells)
    (ordered,), (highest,) = rank_by_sorting(values[None], np.zeros(1, np.intp))
    missing = int(highest) if values.max() == np.inf else NO_KEY
    return _Order(ordered, int((values < 0).sum()), int((values > 0).sum()), missing)


@kernel
def _size_tails(X: SparseCells, sizes: NDArray[np.int64]) -> None:
    for entry, value in enumerate(X.values):
        sizes[2 * X.features[entry] + (not value < 0)] += value != 0


@kernel
def _list_tails(
    columns: SparseRanks, ordered: Pairs, n_negative: int, n_positive: int, free: NDArray[Any]
) -> None:
    """Deal the ordered cells out to the tails, for `_rank_tails` to replace."""
    features, last = columns.X.features, len(ordered) - 1
    for side, count in enumerate((n_negative, n_positive)):
        for step in range(count):
            ahead = min(step + _CELLS_AHEAD, last)
            prefetch(features, low_half(ordered[last - ahead if side else ahead]))
            cell = ordered[last - step if side else step]
            tail = 2 * features[low_half(cell)] + side
            columns.tails[free[tail]] = cell
            free[tail] += 1


@kernel
def _rank_tails(columns: SparseRanks, rows: Keys, missing: int) -> None:
    starts = columns.tail_starts
    for feature in range(len(columns.zero_ranks)):
        start, middle, stop = starts[2 * feature], starts[2 * feature + 1], starts[2 * feature + 2]
        n_ranks = _rank_rising(columns, columns.tails[start:middle], rows, 0)
        columns.zero_ranks[feature] = n_ranks
        n_ranks += stop - start < len(columns.row_numbers)
        has_missing = stop > middle and high_half(columns.tails[middle]) == missing
        n_ranks = _rank_rising(columns, columns.tails[middle:stop][::-1], rows, n_ranks)
        if has_missing:
            columns.missing_ranks[feature] = n_ranks - 1
    for entry, value in enumerate(columns.X.values):
        if value == 0:
            columns.cell_ranks[entry] = columns.zero_ranks[columns.X.features[entry]]


@inline
def _rank_rising(columns: SparseRanks, tail: Pairs, rows: Keys, n_ranks: Any) -> Any:
    """Give out ranks from `n_ranks` on, and return how many there then are."""
    previous = np.int64(-1)
    for i, cell in enumerate(tail):
        n_ranks, previous = n_ranks + (high_half(cell) != previous), np.int64(high_half(cell))
        entry = low_half(cell)
        columns.cell_ranks[entry], tail[i] = n_ranks - 1, pack(n_ranks - 1, rows[entry])
    return n_ranks
