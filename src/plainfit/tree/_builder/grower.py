"""Growing trees from one data set, on any number of threads."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import row_slices
from plainfit._data.features import Matrix
from plainfit._runtime.arrays import Floats
from plainfit._runtime.progress import Advance, no_progress
from plainfit._runtime.random import random_stream
from plainfit._runtime.threads import StopFlag, interruptible_map, new_stop_flag, parallel_map
from plainfit.tree._builder import criteria
from plainfit.tree._builder.branches import can_share, grow_together
from plainfit.tree._builder.categories import new_categories
from plainfit.tree._builder.growth import plant
from plainfit.tree._builder.keys import Keys, new_keys
from plainfit.tree._builder.limits import Limits
from plainfit.tree._builder.medians import new_medians, rank_targets
from plainfit.tree._builder.ranking import rank_dense
from plainfit.tree._builder.sorting import new_sorter
from plainfit.tree._builder.sparse import rank_sparse
from plainfit.tree._builder.splits import Splitter
from plainfit.tree._builder.tallies import new_tallies
from plainfit.tree._builder.targets import new_classes, new_numbers
from plainfit.tree._builder.trends import new_trends
from plainfit.tree._builder.workshop import Workshop, part_of
from plainfit.tree._cells import DenseCells, cells_of
from plainfit.tree._nodes import TreeArrays
from plainfit.tree._packed import (
    NOT_POOLED,
    POOLED_ENTROPY,
    POOLED_SQUARES,
    Packed,
    join,
    starts_of,
)
from plainfit.tree._packing import pack_trees
from plainfit.tree._pruning import prune

_CRITERIA: dict[str, type[criteria.Criterion]] = {
    "gini": criteria.Gini,
    "entropy": criteria.Entropy,
    "log_loss": criteria.Entropy,
    "squared_error": criteria.SquaredError,
    "poisson": criteria.PoissonDeviance,
}
_POOLINGS = {
    "gini": POOLED_SQUARES,
    "squared_error": POOLED_SQUARES,
    "entropy": POOLED_ENTROPY,
    "log_loss": POOLED_ENTROPY,
}
_BATCH_CELLS = 200_000  # Rows × columns × trees.
_ROWS_PER_LEAF = 8  # In a full tree of few classes.
_BRIEF_STEPS = 2 * 10**8  # Even a tree as deep as it has rows then ends before Ctrl-C is missed.


class Grower:
    """Ranks the columns once, and then grows `n_trees` on them.

    y : (n_outputs, n_rows); numbers, or labels as indices into a node's `n_values` values.
    limits : with weights and gains as shares of a tree's whole weight.
    signs : for each column, whether a node's first value must rise (1) or fall (-1) with it.
    is_lean : keep records of the leaves alone, if those of the splits follow from them.
    """

    def __init__(
        self,
        X: Matrix,
        is_categorical: NDArray[np.bool_],
        y: NDArray[Any],
        n_values: int,
        criterion: str,
        limits: Limits,
        signs: NDArray[np.int8] | None,
        ccp_alpha: float,
        is_lean: bool,
        n_trees: int,
        n_threads: int,
    ) -> None:
        self.cells = cells = cells_of(X)
        if isinstance(cells, DenseCells):
            most_leaves = min(limits.max_leaves, 2 ** min(limits.max_depth, 32))
            fullness = min(most_leaves * _ROWS_PER_LEAF / len(X), 1.0)
            self.columns: Any = rank_dense(cells.X, n_trees * fullness, n_threads)
        else:
            self.columns = rank_sparse(cells, X.shape[1])
        self.is_categorical = is_categorical
        self.codes = parallel_map(
            _codes_in, [X[:, j] for j in is_categorical.nonzero()[0]], n_threads
        )
        self.y, self.n_values, self.criterion, self.limits = y, n_values, criterion, limits
        self.target_ranks = rank_targets(y) if criterion == "absolute_error" else None
        self.signs, self.ccp_alpha, self.n_threads = signs, ccp_alpha, n_threads
        can_pool = is_lean and signs is None  # A bound may have moved a split's value.
        self.pooling = _POOLINGS.get(criterion, NOT_POOLED) if can_pool else NOT_POOLED

    def grow_trees(
        self,
        seeds: Sequence[int],
        weigh_rows: Callable[[Sequence[int]], Floats],
        advance: Advance = no_progress,
    ) -> list[Packed]:
        """Grow a tree for each seed. `weigh_rows(seeds)` gives (n_seeds, n_rows) weights."""
        n_cells = self.y.shape[1] * len(self.is_categorical)
        is_brief = self.y.shape[1] * n_cells * self.n_values <= _BRIEF_STEPS
        # Small trees come in batches, or Python's share of each would outweigh the kernel's.
        batch_size = max(1, min(_BATCH_CELLS // n_cells, -(-len(seeds) // self.n_threads)))
        batches = [seeds[part] for part in row_slices(len(seeds), batch_size)]
        team_size = self._count_team(len(seeds))
        idle: list[list[Workshop]] = []

        def take_team() -> list[Workshop]:
            try:
                return idle.pop()
            except IndexError:  # Each thread makes its own, so that none waits for all.
                return [self._new_workshop(batch_size) for _ in range(team_size)]

        def grow_batch(batch: Sequence[int], stop: StopFlag) -> Any:
            team = take_team()
            trees = self._grow(team, batch, weigh_rows(batch), stop)
            idle.append(team)
            for _ in batch:
                advance()
            return trees

        if (is_brief and team_size == 1) or not seeds:
            return parallel_map(partial(grow_batch, stop=new_stop_flag()), batches, self.n_threads)
        # An empty batch compiles on this thread, where Ctrl-C can reach it.
        idle.append(take_team())
        self._grow(idle[0][:1], [], np.ones((1, 1)), new_stop_flag())
        return interruptible_map(grow_batch, batches, self.n_threads)

    def _count_team(self, n_trees: int) -> int:
        """How many threads grow each tree. Monotonic bounds pass from node to node on one."""
        if (
            n_trees
            and self.signs is None
            and can_share(self.limits, self.y.shape[1], self.n_values)
        ):
            return max(self.n_threads // n_trees, 1)
        return 1

    def _grow(
        self, team: list[Workshop], seeds: Sequence[int], weights: Floats, stop: StopFlag
    ) -> Packed | None:
        # Squares of extreme weights would overflow or vanish. A power of two changes no digit.
        heaviest, unit = weights.max(), 1.0
        if not 2.0**-30 < heaviest < 2.0**60:
            unit = 2.0 ** math.floor(math.log2(heaviest))
            weights = weights / unit
        saplings = plant(seeds, weights)
        if len(team) == 1:
            grown, starts = team[0].grow(saplings, self.limits, stop)
        elif tree := grow_together(team, saplings, self.limits, stop):
            grown, starts = tree, _starts_of_one(tree)
        if stop[0]:
            return None
        if not self.ccp_alpha or not len(seeds):
            return pack_trees(grown, starts, self.pooling, unit)
        pruned = (prune(part_of(grown, *ends), self.ccp_alpha) for ends in pairwise(starts))
        return join([pack_trees(each, _starts_of_one(each), self.pooling, unit) for each in pruned])

    def _new_workshop(self, n_trees: int) -> Workshop:
        return Workshop(self._new_splitter(), self.cells, self.limits, n_trees, self.n_values)

    def _new_splitter(self) -> Splitter:
        n_rows = self.y.shape[1]
        if self.y.dtype.kind == "f":
            targets: Any = new_numbers(self.y, centred=self.criterion != "poisson")
        else:
            targets = new_classes(self.y, self.n_values)
        trends = new_trends(self.signs, n_rows, self.n_values)
        if self.target_ranks is None:
            criterion = _CRITERIA[self.criterion](targets.totals)
            cutter: Any = new_tallies(criterion, trends, self.n_values, n_rows)
        else:
            cutter = new_medians(self.target_ranks, trends)
        return Splitter(
            columns=self.columns.for_one_thread(),
            targets=targets,
            cutter=cutter,
            categories=new_categories(self.is_categorical, self.codes),
            sorter=new_sorter(n_rows),
            features=np.arange(len(self.is_categorical), dtype=np.uint32),
            constant_in=np.zeros((len(self.is_categorical), 2), np.uint32),
            ranks=new_keys(n_rows, 2),
            keys=new_keys(n_rows),
            stream=random_stream(0),
        )


def _codes_in(column: Floats) -> Keys:
    counts = np.bincount(column[~np.isnan(column)].astype(np.intp))
    return np.flatnonzero(counts).astype(np.uint32)


def _starts_of_one(tree: TreeArrays) -> NDArray[np.int64]:
    return starts_of(np.array([[len(tree.nodes), len(tree.nodes), len(tree.members)]], np.int64))
