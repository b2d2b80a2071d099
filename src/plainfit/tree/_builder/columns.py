"""Dense columns as the builder reads them: the ranks of a node's rows, one column at a time.

Equal values share a rank, ranks have no gaps, and missing values rank last.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.kernels import compiled_methods
from plainfit._runtime.loops import keep_loop_plain
from plainfit.tree._builder.keys import Keys, key_range, load_word

# What is known of a column in a node before its ranks are gathered.
UNKNOWN, CONSTANT, HOPELESS = range(3)

# Where a column's first rank lies in each copy, and how many bytes a rank takes.
LAYOUT = np.dtype([(name, np.int64) for name in ("by_column", "by_row", "width")])


class Column(NamedTuple):
    """A column whose ranks for the node at hand are in one of two buffers, `slot`."""

    feature: int
    slot: int
    low: int
    high: int


@compiled_methods
class DenseRanks(NamedTuple):
    """Each column's ranks, in as few bytes as they need.

    A small node's rows lie so far apart in a column that each would cost a cache miss. So a large
    table is also kept by rows, where a small node's rows stay in the cache for its whole branch.
    """

    store: NDArray[np.uint8]
    layouts: NDArray[np.void]
    missing_ranks: NDArray[np.int64]  # NO_KEY where nothing is missing
    row_bytes: int
    small_node: int

    def for_one_thread(self) -> "DenseRanks":
        return self

    def enter_node(self, rows: Keys) -> None:
        pass

    def screen(self, feature: int, splitter: Any, search: Any, limits: Any) -> int:
        return UNKNOWN

    def gather(self, feature: int, rows: Keys, ranks: Keys) -> tuple[int, int]:
        """Write the ranks of the ascending `rows` to `ranks`, and return the least and greatest."""
        layout, is_small = self.layouts[np.uint64(feature)], len(rows) <= self.small_node
        first = layout.by_row if is_small else layout.by_column
        step = self.row_bytes if is_small else layout.width
        mask = (1 << 8 * layout.width) - 1
        for i in range(len(rows)):
            keep_loop_plain()
            ranks[i] = load_word(self.store, first + step * np.int64(rows[i])) & mask
        return key_range(ranks, len(rows))
