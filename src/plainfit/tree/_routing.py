"""Sending rows down trees: where their cells come from, and where their leaves go."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import prefetch
from plainfit._runtime.kernels import compiled_methods, inline, kernel
from plainfit._runtime.loops import keep_loop_plain
from plainfit.tree._abreast import ABREAST, descend_abreast
from plainfit.tree._cells import Cells, DenseCells, SparseCells
from plainfit.tree._descent import QUEUE, Indices, Places, Queue, Trip, descend, queue_in, walk
from plainfit.tree._nodes import high_half, low_half
from plainfit.tree._packed import RECORDS, SHORT_VALUES, Packed, places_of, span

_NODES_PER_CACHE_LINE = 4
_TILE_ROWS = np.arange(QUEUE, dtype=np.uint32)

# A source of cells has `find_leaves`, which fills `queue.leaves` and says if it met an infinity.


@compiled_methods
class Tiled(NamedTuple):
    """Consecutive rows of any type and layout. Read in order, they reach the cache fastest."""

    X: NDArray[Any]
    tile: Floats
    has_subsets: bool  # Whether any tree tests a category.

    def find_leaves(self, packed: Packed, trip: Trip, queue: Queue) -> bool:
        first, n_rows = np.int64(trip.rows[0]), len(trip.rows)
        if self.tile.strides[0] >= self.tile.strides[1]:
            has_infinity, has_nan = _copy_rows(self.X, first, n_rows, self.tile)
        else:
            has_infinity, has_nan = _copy_columns(self.X, first, n_rows, self.tile)
        if has_nan or self.has_subsets or n_rows < ABREAST:
            in_tile = Trip(trip.first_tree, trip.stop_tree, _TILE_ROWS[:n_rows])
            descend(packed, in_tile, DenseCells(self.tile), queue)
        else:
            for t in range(trip.stop_tree - trip.first_tree):
                root = places_of(packed, trip.first_tree + t).start
                descend_abreast(packed.nodes, root, self.tile, n_rows, queue.leaves[t * n_rows :])
        return has_infinity


@inline
def _copy_rows(X: NDArray[Any], first: Any, n_rows: int, tile: Floats) -> tuple[bool, bool]:
    has_infinity = has_nan = False
    for i in range(n_rows):
        for j in range(X.shape[1]):
            tile[i, j] = value = np.float64(X[np.uint64(first + i), j])
            has_infinity |= abs(value) == np.inf
            has_nan |= np.isnan(value)
    return has_infinity, has_nan


@inline
def _copy_columns(X: NDArray[Any], first: Any, n_rows: int, tile: Floats) -> tuple[bool, bool]:
    has_infinity = has_nan = False
    for j in range(X.shape[1]):
        for i in range(n_rows):
            tile[i, j] = value = np.float64(X[np.uint64(first + i), j])
            has_infinity |= abs(value) == np.inf
            has_nan |= np.isnan(value)
    return has_infinity, has_nan


@compiled_methods
class Scattered(NamedTuple):
    """Sparse rows, each spread out in its turn."""

    X: SparseCells
    zeros: Floats  # (n_features,)

    def find_leaves(self, packed: Packed, trip: Trip, queue: Queue) -> bool:
        has_infinity = False
        for i, row in enumerate(trip.rows):
            entries = slice(self.X.row_starts[row], self.X.row_starts[row + 1])
            features, values = self.X.features[entries], self.X.values[entries]
            for entry in range(len(features)):
                keep_loop_plain()
                self.zeros[np.uint32(features[entry])] = values[entry]
                has_infinity |= abs(values[entry]) == np.inf
            for t in range(trip.stop_tree - trip.first_tree):
                queue.leaves[t * len(trip.rows) + i] = walk(packed, trip.first_tree + t, self.zeros)
            for feature in features:
                keep_loop_plain()
                self.zeros[np.uint32(feature)] = 0.0
        return has_infinity


@compiled_methods
class InPlace(NamedTuple):
    """Any rows, whose cells were checked before."""

    X: Cells

    def find_leaves(self, packed: Packed, trip: Trip, queue: Queue) -> bool:
        descend(packed, trip, self.X, queue)
        return False


@compiled_methods
class LeafNumbers(NamedTuple):
    """Takes the leaves' numbers: `numbers[tree - first_tree, row]`."""

    numbers: Indices
    first_tree: int

    def take(self, packed: Packed, tree: int, rows: Indices, leaves: Places) -> None:
        numbers = self.numbers[tree - self.first_tree]
        for i in range(len(rows)):
            keep_loop_plain()
            numbers[rows[i]] = packed.numbers[leaves[i]]


@compiled_methods
class ValueSums(NamedTuple):
    """Adds the leaves' values to `sums[row - first_row]`."""

    sums: Floats
    first_row: int

    def take(self, packed: Packed, tree: int, rows: Indices, leaves: Places) -> None:
        values, n_values = packed.values[span(packed, tree, RECORDS)], self.sums.shape[1]
        if n_values == 1:  # A constant length leaves no inner loop.
            _add_values(self, packed, values, rows, leaves, 1)
        elif n_values == SHORT_VALUES:
            _add_values(self, packed, values, rows, leaves, SHORT_VALUES)
        else:
            _add_values(self, packed, values, rows, leaves, n_values)


@inline
def _add_values(
    to: ValueSums, packed: Packed, values: Floats, rows: Indices, leaves: Places, n_values: int
) -> None:
    for i in range(len(rows)):
        rule, sums = packed.nodes[leaves[i]].rule, to.sums[np.uint64(rows[i] - to.first_row)]
        if n_values > SHORT_VALUES and high_half(rule):
            sums[np.uint32(high_half(rule) - 1)] += 1.0
        else:
            for j in range(n_values):
                sums[j] += values[low_half(rule), j]


@kernel
def send_rows(
    packed: Packed,
    whole: Trip,
    at_once: tuple[int, int],
    source: Tiled | Scattered | InPlace,
    to: LeafNumbers | ValueSums,
    queue_space: NDArray[np.uint64],
) -> bool:
    """Tell `to` each row's leaves in order. Return whether a cell was infinite.

    at_once : numbers of trees and of rows, whose product is at most QUEUE.
    """
    queue, (n_trees, n_rows), has_infinity = queue_in(queue_space), at_once, False
    for first in range(whole.first_tree, whole.stop_tree, n_trees):
        stop = min(first + n_trees, whole.stop_tree)
        _fetch_trees(packed, first, stop, len(whole.rows))
        for start in range(0, len(whole.rows), n_rows):
            rows = whole.rows[start : start + n_rows]
            has_infinity |= source.find_leaves(packed, Trip(first, stop, rows), queue)
            for tree in range(first, stop):
                to.take(packed, tree, rows, queue.leaves[(tree - first) * len(rows) :])
    return has_infinity


@inline
def _fetch_trees(packed: Packed, first: int, stop: int, n_rows: int) -> None:
    """If most of their nodes will be needed, they come from memory fastest in order."""
    start, end = places_of(packed, first).start, places_of(packed, stop - 1).stop
    if 2 * _NODES_PER_CACHE_LINE * n_rows * (stop - first) > end - start:
        for place in range(start, end, _NODES_PER_CACHE_LINE):
            keep_loop_plain()
            prefetch(packed.nodes, place)
