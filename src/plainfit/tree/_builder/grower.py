"""Growing trees from one data set, on any number of threads."""

import math
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.features import Matrix
from plainfit._runtime.progress import Advance, no_progress
from plainfit._runtime.random import random_stream
from plainfit._runtime.threads import StopFlag, interruptible_map, new_stop_flag
from plainfit.tree._builder import criteria
from plainfit.tree._builder.categories import new_categories
from plainfit.tree._builder.frontier import OFFER, TASK
from plainfit.tree._builder.growth import OUT_OF_ROOM, grow, set_thresholds
from plainfit.tree._builder.keys import Keys, new_keys
from plainfit.tree._builder.limits import Limits
from plainfit.tree._builder.medians import new_medians, rank_targets
from plainfit.tree._builder.ranking import rank_columns
from plainfit.tree._builder.sorting import new_sorter
from plainfit.tree._builder.splits import Splitter
from plainfit.tree._builder.tallies import new_tallies
from plainfit.tree._builder.targets import Floats, new_classes, new_numbers
from plainfit.tree._cells import cells_of
from plainfit.tree._nodes import NODE, TreeArrays
from plainfit.tree._pruning import prune

_CRITERIA: dict[str, type[criteria.Criterion]] = {
    "gini": criteria.Gini,
    "entropy": criteria.Entropy,
    "log_loss": criteria.Entropy,
    "squared_error": criteria.SquaredError,
    "poisson": criteria.PoissonDeviance,
}
_FIRST_ROOM_IN_VALUES = 1 << 26
_BRIEF_WORK = 1_000_000  # Cells in all trees; so few take a moment, and need no thread to wait on.


class Grower:
    """Ranks the columns once, and then grows any number of trees on them.

    y : (n_outputs, n_rows); numbers, or labels as indices into a node's `n_values` values.
    limits : with weights and gains as shares of a tree's whole weight.
    """

    def __init__(
        self,
        X: Matrix,
        is_categorical: NDArray[np.bool_],
        y: NDArray[Any],
        n_values: int,
        criterion: str,
        limits: Limits,
        ccp_alpha: float,
        n_threads: int,
    ) -> None:
        self.cells, self.columns = cells_of(X), rank_columns(X, n_threads)
        self.is_categorical = is_categorical
        self.codes = [_codes_in(X[:, j]) for j in np.flatnonzero(is_categorical)]
        self.y, self.n_values, self.criterion, self.limits = y, n_values, criterion, limits
        self.target_ranks = rank_targets(y) if criterion == "absolute_error" else None
        self.ccp_alpha, self.n_threads = ccp_alpha, n_threads

    def grow_trees(
        self,
        seeds: Sequence[int],
        weigh_rows: Callable[[int], Floats],
        advance: Advance = no_progress,
    ) -> list[TreeArrays]:
        """Grow a tree for each seed, on the rows' weights that `weigh_rows(seed)` gives."""
        idle = [_Workshop(self) for _ in range(max(1, min(self.n_threads, len(seeds))))]

        def grow_one(seed: int, stop: StopFlag) -> TreeArrays:
            workshop = idle.pop()
            tree = workshop.grow(weigh_rows(seed), seed, stop)
            idle.append(workshop)
            advance()
            return prune(tree, self.ccp_alpha) if self.ccp_alpha and not stop[0] else tree

        if len(idle) == 1 and self.y.shape[1] * len(self.is_categorical) <= _BRIEF_WORK:
            return list(map(partial(grow_one, stop=new_stop_flag()), seeds))
        # An empty run compiles on this thread, where Ctrl-C can reach it.
        idle[0].grow(np.ones(1), 0, np.ones(1, np.uint8))
        return interruptible_map(grow_one, seeds, self.n_threads)

    def new_splitter(self) -> Splitter:
        n_rows = self.y.shape[1]
        if self.y.dtype.kind == "f":
            targets: Any = new_numbers(self.y, centred=self.criterion != "poisson")
        else:
            targets = new_classes(self.y, self.n_values)
        if self.target_ranks is None:
            cutter: Any = new_tallies(_CRITERIA[self.criterion](targets.totals), self.n_values)
        else:
            cutter = new_medians(self.target_ranks)
        return Splitter(
            columns=self.columns,
            targets=targets,
            cutter=cutter,
            categories=new_categories(self.is_categorical, self.codes),
            sorter=new_sorter(n_rows),
            features=np.empty(len(self.is_categorical), np.uint32),
            ranks=np.stack([new_keys(n_rows), new_keys(n_rows)]),
            keys=new_keys(n_rows),
            stream=random_stream(0),
        )


def _codes_in(column: Floats) -> Keys:
    counts = np.bincount(column[~np.isnan(column)].astype(np.intp))
    return np.flatnonzero(counts).astype(np.uint32)


class _Workshop:
    """One thread's arrays, used again for each of its trees. Pages never touched cost nothing."""

    def __init__(self, grower: Grower) -> None:
        n_rows = grower.y.shape[1]
        self.grower, self.splitter = grower, grower.new_splitter()
        self.rows = np.empty(n_rows, np.uint32)
        self.stack = np.empty(min(n_rows, grower.limits.max_depth) + 2, TASK)
        self.heap = np.empty(min(n_rows, grower.limits.max_leaves) + 2, OFFER)
        self._make_room(min(2 * n_rows, _FIRST_ROOM_IN_VALUES // grower.n_values + 1), 2 * n_rows)

    def _make_room(self, n_nodes: int, n_members: int) -> None:
        self.tree = TreeArrays(
            nodes=np.empty(n_nodes, NODE),
            values=np.empty((n_nodes, self.grower.n_values)),
            weights=np.empty(n_nodes),
            impurities=np.empty(n_nodes),
            n_samples=np.empty(n_nodes, np.int32),
            members=np.empty(n_members, np.uint32),
        )

    def grow(self, weights: Floats, seed: int, stop: StopFlag) -> TreeArrays:
        # Squares of extreme weights would overflow or vanish. A power of two changes no digit.
        total, unit = float(weights.sum()), 1.0
        if not 2.0**-30 < total < 2.0**60:
            unit = 2.0 ** math.floor(math.log2(total))
            weights, total = weights / unit, total / unit
        limits = self._limits_for(total)

        while True:
            self.splitter.stream[0] = seed
            self.splitter.features[:] = np.arange(len(self.splitter.features))
            n_nodes, n_members = grow(
                self.splitter, weights, limits, self.rows, self.stack, self.heap, self.tree, stop
            )
            if n_nodes != OUT_OF_ROOM:
                return self._copy_out(n_nodes, n_members, unit)
            n_nodes = min(4 * len(self.tree.nodes), 2 * len(self.rows))
            self._make_room(n_nodes, 4 * len(self.tree.members))

    def _limits_for(self, total_weight: float) -> Limits:
        shares = self.grower.limits
        least_weight = shares.min_weight_leaf * total_weight * (1 - criteria.ROUNDING)
        return shares._replace(
            min_weight_leaf=max(least_weight, sys.float_info.min),
            min_gain=shares.min_gain * total_weight * len(self.grower.y) or -math.inf,
        )

    def _copy_out(self, n_nodes: int, n_members: int, weight_unit: float) -> TreeArrays:
        nodes, values, weights, impurities, n_samples, members = self.tree
        set_thresholds(nodes[:n_nodes], self.grower.cells)
        return TreeArrays(
            nodes=nodes[:n_nodes].view(np.uint8).copy().view(NODE),  # Not field by field.
            values=values[:n_nodes].copy(),
            weights=weights[:n_nodes] * weight_unit,
            impurities=impurities[:n_nodes].copy(),
            n_samples=n_samples[:n_nodes].copy(),
            members=members[:n_members].copy(),
        )
