"""Fitted rows that have many copies. Each group of copies is searched for, and votes, as one."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from plainfit._distance.index import Index, Neighbours
from plainfit._distance.measures import Precomputed
from plainfit._distance.repeats import without_repeats
from plainfit._distance.terms import Array
from plainfit._runtime.kernels import kernel

NO_ROW = -1
_LEAST_COPIES = 8  # Of the average row. Fewer are quicker listed than grouped.


class Ties(NamedTuple):
    """One entry for each row, or group of copies, at a query's k-th distance."""

    owners: Array  # The query's place in its part.
    voters: Array
    left_out: Array | None = None  # The query itself, if it is in the group; otherwise NO_ROW.


class Nearest(NamedTuple):
    """The k nearest rows of some queries, and all those that are as far as the last."""

    distances: Array
    rows: Array
    ties: Ties
    n_tied: Array  # In rows, for each query.


class Copies:
    """`index` holds one row of each group, and `groups` has the group of each fitted row."""

    def __init__(self, index: Index, groups: Array) -> None:
        self.index, self.groups, self.sizes = index, groups, np.bincount(groups)
        self.members = np.argsort(groups.astype(np.min_scalar_type(index.n_rows)), kind="stable")
        self.starts = np.cumsum(self.sizes) - self.sizes

    def nearest_rows(self, part: Neighbours, k: int, are_fitted_rows: bool) -> Nearest:
        """Turn nearest groups into nearest rows. A fitted row is not its own neighbour."""
        n_queries, n_groups = part.rows.shape
        own = self.groups[part.queries] if are_fitted_rows else np.full(n_queries, NO_ROW)
        sizes = self.sizes[part.rows] - (part.rows == own[:, None])
        before = np.cumsum(sizes, axis=1) - sizes
        taken = np.clip(k - before, 0, sizes).ravel()
        slots = np.repeat(np.arange(sizes.size), taken).reshape(n_queries, k)
        distances, groups = part.distances.take(slots), part.rows.take(slots)
        places = self.starts[groups] + np.arange(k) - before.take(slots)
        places += (groups == own[:, None]) & (self.members[places] >= part.queries[:, None])

        owners = np.append(np.repeat(np.arange(n_queries), n_groups), part.other_queries)
        is_tied = np.append(part.distances, part.other_distances) == distances[owners, -1]
        owners, voters = owners[is_tied], np.append(part.rows, part.other_rows)[is_tied]
        is_own = voters == own[owners]
        left_out = np.where(is_own, part.queries[owners], NO_ROW) if are_fitted_rows else None
        n_tied = np.bincount(owners, self.sizes[voters] - is_own, n_queries)
        return Nearest(distances, self.members[places], Ties(owners, voters, left_out), n_tied)

    def class_counts(self, outputs: list[tuple[Array, Array]]) -> list[scipy.sparse.csr_array]:
        """For each output's classes and codes, how many rows of each class each group has."""
        ones, n_groups = np.ones(len(self.groups)), len(self.sizes)
        return [
            scipy.sparse.csr_array((ones, (self.groups, codes)), shape=(n_groups, len(classes)))
            for classes, codes in outputs
        ]

    def sums(self, outputs: Array) -> list[Array]:
        """For each output's targets, each group's sum."""
        return [np.bincount(self.groups, targets) for targets in outputs]

    def sums_of_the_rest(self, values: Array) -> Array:
        """For each row, the sum over its copies. Subtracting it from a total could cancel."""
        rest = np.zeros(len(values))
        _add_earlier_and_later(self.groups, values.copy(), np.zeros((2, len(self.sizes))), rest)
        return rest


class Voters:
    """The fitted rows as voters. Like the index's tree, groups wait for the first query.

    `add_up(copies)` gives what each group contributes to a vote.
    """

    def __init__(self, index: Index, add_up: Callable[[Copies], list[Any]]) -> None:
        self._index, self._add_up = index, add_up

    @cached_property
    def copies(self) -> Copies | None:
        """The rows in groups, if they have enough copies to repay that."""
        if isinstance(self._index.measure, Precomputed):
            return None
        distinct, groups = without_repeats(self._index.X)
        if isinstance(groups, slice) or np.bincount(groups)[groups].mean() < _LEAST_COPIES:
            return None
        return Copies(Index(self._index.measure, distinct), groups)

    @cached_property
    def totals(self) -> list[Any]:
        """Each output's contributions by group, or nothing without groups."""
        return self._add_up(self.copies) if self.copies else []


@kernel
def _add_earlier_and_later(groups: Array, values: Array, running: Array, rest: Array) -> None:
    for step in range(len(values)):
        for side, row in enumerate((step, len(values) - 1 - step)):
            rest[row] += running[side, groups[row]]
            running[side, groups[row]] += values[row]
