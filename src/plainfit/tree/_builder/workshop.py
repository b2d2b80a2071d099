"""One thread's arrays, used again for each of its trees. Pages never touched cost nothing."""

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.threads import StopFlag
from plainfit.tree._builder.frontier import OFFER, TASK
from plainfit.tree._builder.growth import Agenda, Saplings, grow_trees, set_thresholds
from plainfit.tree._builder.limits import Limits
from plainfit.tree._builder.splits import Splitter
from plainfit.tree._cells import Cells
from plainfit.tree._nodes import NODE, TreeArrays

_FIRST_ROOM_IN_VALUES = 1 << 26


class Workshop:
    """For up to `n_trees` at a time, whose nodes each hold `n_values`."""

    def __init__(
        self, splitter: Splitter, X: Cells, limits: Limits, n_trees: int, n_values: int
    ) -> None:
        n_rows = len(splitter.targets.weights)
        self.splitter, self.X, self.n_values = splitter, X, n_values
        self.agenda = Agenda(
            stack=np.empty(min(n_rows, limits.max_depth) + 2, TASK),
            heap=np.empty(min(n_rows, limits.max_leaves) + 2 if limits.best_first else 1, OFFER),
        )
        self.most_nodes = 2 * n_rows * n_trees
        self._make_room(_FIRST_ROOM_IN_VALUES // n_values + 1, self.most_nodes)

    def _make_room(self, n_nodes: int, n_members: int) -> None:
        n_nodes = min(n_nodes, self.most_nodes)
        self.room = TreeArrays(
            nodes=np.empty(n_nodes, NODE),
            values=np.empty((n_nodes, self.n_values)),
            weights=np.empty(n_nodes),
            impurities=np.empty(n_nodes),
            n_samples=np.empty(n_nodes, np.int32),
            members=np.empty(n_members, np.uint32),
        )

    def grow(
        self, saplings: Saplings, limits: Limits, stop: StopFlag
    ) -> tuple[TreeArrays, NDArray[np.int64]]:
        """The trees end to end, and their starts as in `Packed`. The next call overwrites them."""
        starts = np.zeros((len(saplings.roots) + 1, 3), np.int64)
        while not grow_trees(self.splitter, saplings, limits, self.agenda, self.room, starts, stop):
            self._make_room(4 * len(self.room.nodes), 4 * len(self.room.members))
            _restore_order(saplings)
        grown = part_of(self.room, starts[0], starts[-1])
        set_thresholds(grown.nodes, self.X)
        return grown, starts


def _restore_order(saplings: Saplings) -> None:
    """Undo the splits, so that a second try adds up the rows in the same order."""
    for rows, root in zip(saplings.rows, saplings.roots, strict=True):
        rows[root["start"] : root["stop"]].sort()


def part_of(trees: TreeArrays, start: NDArray[np.int64], end: NDArray[np.int64]) -> TreeArrays:
    """A view of the trees between two rows of their starts."""
    nodes, _, members = map(slice, start.tolist(), end.tolist())
    return TreeArrays._make([*(each[nodes] for each in trees[:-1]), trees.members[members]])
