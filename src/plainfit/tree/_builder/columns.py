"""The columns as the builder reads them: the ranks of a node's rows, one column at a time.

Equal values share a rank, ranks have no gaps, and missing values rank last.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.kernels import compiled_methods, inline
from plainfit._runtime.loops import keep_loop_plain
from plainfit.tree._builder.keys import NO_KEY, Keys, key_range
from plainfit.tree._cells import find


class Column(NamedTuple):
    """A column whose ranks for the node at hand are in one of two buffers, `slot`."""

    feature: int
    slot: int
    low: int
    high: int


@compiled_methods
class DenseRanks(NamedTuple):
    """A column is in `narrow` if its ranks fit a byte, and else in `wide`.

    Both are (n_features, n_rows); the parts not used are never touched, so they take no memory.
    A small node's rows lie so far apart in a column that each would cost a cache miss. So a large
    table is also kept by rows, where a small node's rows stay in the cache for its whole branch.
    """

    narrow: NDArray[np.uint8]
    wide: NDArray[np.uint32]
    is_narrow: NDArray[np.bool_]
    missing_ranks: NDArray[np.int64]  # NO_KEY where nothing is missing
    narrow_by_row: NDArray[np.uint8]
    wide_by_row: NDArray[np.uint32]
    places_in_row: Keys
    small_node: int

    def gather(self, feature: int, rows: Keys, ranks: Keys) -> tuple[int, int]:
        """Write the ranks of the ascending `rows` to `ranks`, and return the least and greatest.

        Where those are equal, `ranks` may be left as it was.
        """
        if len(rows) <= self.small_node:
            place = self.places_in_row[feature]
            if self.is_narrow[feature]:
                _take(self.narrow_by_row[:, place], rows, ranks)
            else:
                _take(self.wide_by_row[:, place], rows, ranks)
        elif self.is_narrow[feature]:
            _take(self.narrow[feature], rows, ranks)
        else:
            _take(self.wide[feature], rows, ranks)
        return key_range(ranks, len(rows))


@inline
def _take(column: NDArray[Any], rows: Keys, ranks: Keys) -> None:
    for i in range(len(rows)):
        keep_loop_plain()
        ranks[i] = column[rows[i]]


@compiled_methods
class SparseRanks(NamedTuple):
    """The ranks of the stored cells, column after column, and each column's rank of zero."""

    column_starts: NDArray[np.int64]
    stored_rows: Keys
    stored_ranks: Keys
    zero_ranks: NDArray[np.int64]
    missing_ranks: NDArray[np.int64]

    def gather(self, feature: int, rows: Keys, ranks: Keys) -> tuple[int, int]:
        start, stop = self.column_starts[feature], self.column_starts[feature + 1]
        zero, n_found, low, high = self.zero_ranks[feature], 0, NO_KEY, 0
        # Walk the shorter list and search the longer.
        walk_rows = len(rows) < stop - start
        for step in range(min(len(rows), stop - start)):
            if walk_rows:
                i, entry = step, find(self.stored_rows, start, stop, rows[step])
            else:
                i, entry = find(rows, 0, len(rows), self.stored_rows[start + step]), start + step
            if min(i, entry) >= 0:
                if n_found == 0:
                    ranks[: len(rows)].fill(zero)
                ranks[i] = rank = int(np.int64(self.stored_ranks[entry]))
                n_found, low, high = n_found + 1, min(low, rank), max(high, rank)
        return (low, high) if n_found == len(rows) else (min(low, zero), max(high, zero))


Ranks = DenseRanks | SparseRanks
