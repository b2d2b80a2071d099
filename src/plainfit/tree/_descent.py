"""Finding the leaves that some rows reach in some trees.

One row alone would wait for each node in turn, and mispredict every other branch. So hundreds
descend together, a level at a time and with no branch, while their next nodes are fetched.
Where it can, a tile of rows takes the shorter way in `_abreast`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import choose, lowest_bit, prefetch
from plainfit._runtime.kernels import inline, subroutine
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
    TEST_BITS,
    Packed,
    places_of,
)

type Indices = NDArray[np.uint32]
type Places = NDArray[np.uint64]  # In `Packed.nodes`

QUEUE = 4096  # Descents listed at once,
_CONVOY = 256  # and those of them that move together: their nodes fit the fastest cache.
_LEVELS_PER_ROUND = 4  # Between looks at which have arrived.
_MASK_LANES = 64


class Trip(NamedTuple):
    """Some rows, through some trees. The leaves are reported in slots, tree after tree."""

    first_tree: int
    stop_tree: int
    rows: Indices


class Queue(NamedTuple):
    """A descent is one row on its way down one tree."""

    places: Places  # The node that each has reached.
    tickets: NDArray[np.uint64]  # pack(slot, row)
    leaves: Places  # By slot
    rules: NDArray[np.uint64]  # These three are for the convoy alone.
    values: Floats
    tests: Indices


def new_queue_space() -> NDArray[np.uint64]:
    return np.empty(3 * (QUEUE + _CONVOY), np.uint64)


@inline
def queue_in(space: NDArray[np.uint64]) -> Queue:
    """Cut in the kernel, since each array that Python makes and passes costs a microsecond."""
    rest = space[3 * QUEUE :]
    return Queue(
        space[:QUEUE],
        space[QUEUE : 2 * QUEUE],
        space[2 * QUEUE : 3 * QUEUE],
        rest[:_CONVOY],
        rest[_CONVOY : 2 * _CONVOY].view(np.float64),
        rest[2 * _CONVOY :].view(np.uint32),
    )


@inline
def is_above(rule: Any, value: float) -> Any:
    return value > np.uint64(rule).view(np.float64)


@inline
def _goes_right(rule: Any, test: Any, value: float) -> Any:
    """The answer of any test but a list's, with no branch."""
    code = np.int32(min(value if value > 0 else 0.0, BIT_SET_SIZE))
    is_in_set = (rule >> np.uint64(code & (BIT_SET_SIZE - 1))) & np.uint64(code < BIT_SET_SIZE)
    facts = choose(is_in_set != 0, 0, OUTSIDE_BIT_SET)
    facts |= choose(is_above(rule, value), ABOVE_THRESHOLD, 0)
    return test & choose(np.isnan(value), IS_MISSING, facts) != 0


@inline
def _is_outside_list(packed: Packed, tree: Any, rule: Any, value: float) -> Any:
    if np.isnan(value):
        return False
    code, offset = np.uint32(min(max(value, 0.0), 2.0**31)), packed.starts[np.uint64(tree), MEMBERS]
    return find(packed.members, offset + high_half(rule), offset + low_half(rule), code) < 0


@subroutine
def descend(packed: Packed, trip: Trip, X: Cells, queue: Queue) -> None:
    """Fill `queue.leaves`. The convoy slides along the queue, as those in it arrive."""
    first, n_listed = 0, _list_descents(packed, trip, queue)
    while first < n_listed:
        size = min(_CONVOY, n_listed - first)
        for _ in range(_LEVELS_PER_ROUND):
            keep_loop_plain()
            _step_left(packed, X, queue, first, size)
            _turn_right(queue, first, size)
            if len(packed.members):
                _turn_right_by_lists(packed, trip, queue, first, size)
        first = _drop_arrived(packed, queue, first, size)


@inline
def _list_descents(packed: Packed, trip: Trip, queue: Queue) -> int:
    """Row after row, so that a convoy needs few of them."""
    n_trees, n_rows = trip.stop_tree - trip.first_tree, len(trip.rows)
    roots = queue.leaves  # Not yet needed for its own purpose.
    for t in range(n_trees):
        keep_loop_plain()
        roots[t] = places_of(packed, trip.first_tree + t).start
    for i in range(n_rows):
        for t in range(n_trees):
            keep_loop_plain()
            descent = np.uint64(i * n_trees + t)
            queue.places[descent] = roots[t]
            queue.tickets[descent] = pack(t * n_rows + i, trip.rows[i])
    return n_trees * n_rows


@inline
def _step_left(packed: Packed, X: Cells, queue: Queue, first: int, size: int) -> None:
    """Note each node's test and the cell that it asks for, and move to its left child."""
    places, tickets = queue.places[first:], queue.tickets[first:]
    for i in range(size):
        keep_loop_plain()
        node = packed.nodes[places[i]]
        rule, test, place = node.rule, node.test, places[i] + node.step
        prefetch(packed.nodes, place)
        queue.values[i] = X.cell(low_half(tickets[i]), test >> TEST_BITS)
        queue.rules[i], queue.tests[i], places[i] = rule, test, place


@inline
def _turn_right(queue: Queue, first: int, size: int) -> None:
    """Move on to the right child where the test says so. This loop vectorises."""
    places = queue.places[first:]
    for i in range(size):
        places[i] += np.uint64(_goes_right(queue.rules[i], queue.tests[i], queue.values[i]))


@inline
def _turn_right_by_lists(packed: Packed, trip: Trip, queue: Queue, first: int, size: int) -> None:
    for start in range(0, size, _MASK_LANES):
        keep_loop_plain()
        waiting = mask_bits(load(queue.tests, start, _MASK_LANES) & OUTSIDE_LIST > 0)
        while waiting and start + lowest_bit(waiting) < size:
            i, waiting = np.uint64(start + lowest_bit(waiting)), waiting & (waiting - 1)
            descent = np.uint64(first) + i
            tree = trip.first_tree + high_half(queue.tickets[descent]) // np.uint32(len(trip.rows))
            is_right = _is_outside_list(packed, tree, queue.rules[i], queue.values[i])
            queue.places[descent] += np.uint64(is_right)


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


@inline
def walk(packed: Packed, tree: int, row: Floats) -> Any:
    """The leaf of one row, by itself.

    This is quicker for a sparse row. Its way is long, and nearly always that of a zero, so the
    processor guesses it well.
    """
    place = np.uint64(places_of(packed, tree).start)
    while packed.nodes[place].step:
        node = packed.nodes[place]
        value, place = row[node.test >> TEST_BITS], place + node.step
        if node.test & ABOVE_THRESHOLD and value <= np.uint64(node.rule).view(np.float64):
            continue
        if node.test & OUTSIDE_LIST:
            place += np.uint64(_is_outside_list(packed, tree, node.rule, value))
        place += np.uint64(_goes_right(node.rule, node.test, value))
    return place
