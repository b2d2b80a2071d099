"""Sending rows down trees.

One row alone would wait for each node in turn, and mispredict every other branch. So hundreds
descend together, a level at a time and with no branch, while their next nodes are fetched.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import choose, lowest_bit, prefetch
from plainfit._runtime.kernels import compiled_methods, inline, kernel, subroutine
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.simd.across import mask_bits
from plainfit._runtime.simd.vector import load
from plainfit.tree._cells import Cells, find
from plainfit.tree._nodes import BIT_SET_SIZE, high_half, low_half, pack
from plainfit.tree._packed import (
    ABOVE_THRESHOLD,
    IS_MISSING,
    MEMBERS,
    OUTSIDE_BIT_SET,
    OUTSIDE_LIST,
    RECORDS,
    SHORT_VALUES,
    TEST_BITS,
    Packed,
    places_of,
    span,
)

Indices = NDArray[np.uint32]

_QUEUE = 4096  # Descents listed at once,
_CONVOY = 256  # and those of them that move together: their nodes fit the fastest cache.
_LEVELS_PER_ROUND = 4  # Between looks at which have arrived.
_MASK_LANES = 64
_NODES_PER_CACHE_LINE = 4


class Queue(NamedTuple):
    """A descent is one row on its way down one tree."""

    places: NDArray[np.uint64]  # The node that each has reached.
    tickets: NDArray[np.uint64]  # pack(slot, row)
    leaves: NDArray[np.uint64]  # By slot
    rules: NDArray[np.uint64]  # These three are for the convoy alone.
    tests: Indices
    values: Floats


def new_queue() -> Queue:
    places, tickets, leaves = np.empty((3, _QUEUE), np.uint64)
    rules, tests = np.empty(_CONVOY, np.uint64), np.zeros(_CONVOY, np.uint32)
    return Queue(places, tickets, leaves, rules, tests, np.empty(_CONVOY))


class Trip(NamedTuple):
    """Some rows, through some trees. Slots count rows within trees."""

    first_tree: int
    stop_tree: int
    rows: Indices


@inline
def _read_nodes(packed: Packed, X: Cells, queue: Queue, first: int, size: int) -> None:
    """Note each node's test and the cell that it asks for, and move to its left child."""
    places, tickets = queue.places[first:], queue.tickets[first:]
    for i in range(size):
        keep_loop_plain()
        node, row = packed.nodes[places[i]], low_half(tickets[i])
        rule, test, place = node.rule, node.test, places[i] + node.step
        prefetch(packed.nodes, place)
        queue.values[i] = X.cell(row, test >> TEST_BITS)
        queue.rules[i], queue.tests[i], places[i] = rule, test, place


@inline
def _turn_right(queue: Queue, first: int, size: int) -> None:
    """Move on to the right child where a test says so. This loop vectorises."""
    places = queue.places[first:]
    for i in range(size):
        value, rule = queue.values[i], queue.rules[i]
        code = np.int32(min(value if value > 0 else 0.0, BIT_SET_SIZE))
        is_in_set = (rule >> np.uint64(code & (BIT_SET_SIZE - 1))) & np.uint64(code < BIT_SET_SIZE)
        facts = choose(is_in_set != 0, 0, OUTSIDE_BIT_SET)
        facts |= choose(value > np.uint64(rule).view(np.float64), ABOVE_THRESHOLD, 0)
        places[i] += np.uint64(queue.tests[i] & choose(np.isnan(value), IS_MISSING, facts) != 0)


@inline
def _search_lists(packed: Packed, trip: Trip, queue: Queue, first: int, size: int) -> None:
    """As `_turn_right`, for the few tests that have a list of categories."""
    for start in range(0, size, _MASK_LANES):
        keep_loop_plain()
        waiting = mask_bits(load(queue.tests, start, _MASK_LANES) & OUTSIDE_LIST > 0)
        while waiting:
            i, waiting = np.uint64(start + lowest_bit(waiting)), waiting & (waiting - 1)
            if i < size and not np.isnan(queue.values[i]):
                descent, rule = np.uint64(first) + i, queue.rules[i]
                tree = trip.first_tree + high_half(queue.tickets[descent]) // len(trip.rows)
                offset = packed.starts[np.uint64(tree), MEMBERS]
                code = np.uint32(min(max(queue.values[i], 0.0), 2.0**31))
                found = find(
                    packed.members, offset + high_half(rule), offset + low_half(rule), code
                )
                queue.places[descent] += np.uint64(found < 0)


@inline
def _drop_arrived(packed: Packed, queue: Queue, first: int, size: int) -> int:
    """Report the leaves, close ranks towards the end, and return the first still under way."""
    free = np.uint64(first + size - 1)
    for descent in range(first + size - 1, first - 1, -1):
        keep_loop_plain()
        place, ticket = queue.places[np.uint64(descent)], queue.tickets[np.uint64(descent)]
        queue.places[free], queue.tickets[free] = place, ticket
        queue.leaves[high_half(ticket)] = place
        free -= np.uint64(packed.nodes[place].step != 0)
    return int(np.int64(free) + 1)


@subroutine
def _descend(packed: Packed, trip: Trip, X: Cells, queue: Queue) -> None:
    """Fill `queue.leaves`. The convoy slides along the queue, as those in it arrive."""
    n_listed = 0
    for tree in range(trip.first_tree, trip.stop_tree):
        places, tickets = queue.places[n_listed:], queue.tickets[n_listed:]
        root = places_of(packed, tree).start
        for i in range(len(trip.rows)):
            places[i], tickets[i] = root, pack(n_listed + i, trip.rows[i])
        n_listed += len(trip.rows)
    first = 0
    while first < n_listed:
        size = min(_CONVOY, n_listed - first)
        for _ in range(_LEVELS_PER_ROUND):
            keep_loop_plain()
            _read_nodes(packed, X, queue, first, size)
            _turn_right(queue, first, size)
            if len(packed.members):
                _search_lists(packed, trip, queue, first, size)
        first = _drop_arrived(packed, queue, first, size)


@inline
def _fetch_tree(packed: Packed, tree: int, n_rows: int) -> None:
    """If most of a tree will be needed, it comes from memory fastest in order."""
    own = places_of(packed, tree)
    if 2 * _NODES_PER_CACHE_LINE * n_rows > own.stop - own.start:
        for place in range(own.start, own.stop, _NODES_PER_CACHE_LINE):
            prefetch(packed.nodes, place)


@kernel
def send_rows(
    packed: Packed, first_tree: int, stop_tree: int, X: Cells, rows: Indices, queue: Queue, to: Any
) -> None:
    """Send rows down a range of trees, and tell `to` their leaves, tree after tree.

    Many rows take one tree at a time, which keeps it in the cache. Few rows take several.
    """
    trees_at_once = max(_QUEUE // max(len(rows), 1), 1)
    for first in range(first_tree, stop_tree, trees_at_once):
        _fetch_tree(packed, first, len(rows))
        for start in range(0, len(rows), _QUEUE):
            trip = Trip(first, min(first + trees_at_once, stop_tree), rows[start : start + _QUEUE])
            _descend(packed, trip, X, queue)
            for tree in range(trip.first_tree, trip.stop_tree):
                to.take(packed, tree, trip.rows, queue.leaves[(tree - first) * len(trip.rows) :])


@compiled_methods
class LeafNumbers(NamedTuple):
    """Takes the leaves' numbers: `numbers[tree - first_tree, row]`."""

    numbers: Indices
    first_tree: int

    def take(self, packed: Packed, tree: int, rows: Indices, leaves: NDArray[np.uint64]) -> None:
        numbers = self.numbers[tree - self.first_tree]
        for i in range(len(rows)):
            keep_loop_plain()
            numbers[rows[i]] = packed.numbers[leaves[i]]


@compiled_methods
class ValueSums(NamedTuple):
    """Adds the leaves' values to `sums[row - first_row]`."""

    sums: Floats
    first_row: int

    def take(self, packed: Packed, tree: int, rows: Indices, leaves: NDArray[np.uint64]) -> None:
        values, n_values = packed.values[span(packed, tree, RECORDS)], self.sums.shape[1]
        for i in range(len(rows)):
            rule, sums = (
                packed.nodes[leaves[i]].rule,
                self.sums[np.uint64(rows[i] - self.first_row)],
            )
            value = values[low_half(rule)]
            if n_values <= SHORT_VALUES:
                for j in range(SHORT_VALUES):
                    if j < n_values:
                        sums[j] += value[j]
            elif high_half(rule):
                sums[np.uint32(high_half(rule) - 1)] += 1.0
            else:
                for j in range(n_values):
                    sums[j] += value[j]
