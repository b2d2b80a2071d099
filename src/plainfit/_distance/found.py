"""What a search keeps for each query: its k nearest rows, and any others within its limit."""

from typing import NamedTuple

import numpy as np

from plainfit._distance.terms import ROUNDING, Array
from plainfit._distance.tiles import unsigned
from plainfit._runtime.intrinsics import choose
from plainfit._runtime.kernels import inline, kernel

_NO_ROW = np.iinfo(np.intp).max
_ROOM_FOR_OTHERS = 1 << 20
_SHORT = 12  # A heap this small is kept fully sorted, which takes more steps but no branches.


class Wanted(NamedTuple):
    """The k nearest rows, and with `others` those tied with the k-th. With k = 0, all in reach."""

    k: int
    others: bool


class FoundSoFar(NamedTuple):
    """Distances here are a measure's sums, before any root is taken."""

    distances: Array  # (n_queries, k): heaps with the farthest first.
    rows: Array
    limits: Array  # The k-th distance so far, or the radius.
    is_rooted: bool  # Whether sums that have the same square root are equally far.
    own_rows: Array  # The row that each query must not find, or -1.
    other_queries: Array
    other_rows: Array
    other_distances: Array
    n_others: Array  # One count. If it outgrows the arrays above, the search is void.


def nothing_found(
    wanted: Wanted, limits: Array, is_rooted: bool, own_rows: Array, n_rows: int
) -> FoundSoFar:
    shape = len(limits), wanted.k
    room = min(len(limits) * n_rows, max(n_rows, _ROOM_FOR_OTHERS)) if wanted.others else 0
    others = np.empty(room, np.intp), np.empty(room, np.intp), np.empty(room)
    heaps = np.full(shape, np.inf), np.full(shape, _NO_ROW)
    return FoundSoFar(*heaps, limits, is_rooted, own_rows, *others, np.zeros(1, np.intp))


@inline
def is_void(found: FoundSoFar) -> bool:
    return bool(found.n_others[0] > len(found.other_rows))


@inline
def offer(found: FoundSoFar, query: int, row: int, distance: float) -> None:
    """Keep a row if it is near enough. Of rows equally far, the heap keeps the lowest."""
    if found.is_rooted:
        distance = np.sqrt(distance) ** 2
    if distance > found.limits[query] or row == found.own_rows[query]:
        return
    k = found.rows.shape[1]
    if k:
        last_distance, last_row = found.distances[query, 0], found.rows[query, 0]
        if _is_before(distance, row, last_distance, last_row):
            if k <= _SHORT:
                _slide(found, query, row, distance)
            else:
                _sink(found, query, k, row, distance)
            found.limits[query] = found.distances[query, 0]
            row, distance = last_row, last_distance
    if len(found.other_rows) and distance <= found.limits[query] and row != _NO_ROW:
        at = found.n_others[0]
        found.n_others[0] += 1
        if not is_void(found):
            found.other_queries[at], found.other_rows[at] = query, row
            found.other_distances[at] = distance


@inline
def _is_before(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))


@inline
def _slide(found: FoundSoFar, query: int, row: int, distance: float) -> None:
    """Replace the first of a list that runs from the farthest to the nearest."""
    distances, rows, was_nearer = found.distances[query], found.rows[query], True
    for at in range(len(rows) - 1):
        is_nearer = _is_before(distance, row, distances[at + 1], rows[at + 1])
        distances[at] = max(min(distance, distances[at]), distances[at + 1])
        rows[at] = choose(is_nearer, rows[at + 1], choose(was_nearer, row, rows[at]))
        was_nearer = is_nearer
    last = unsigned(len(rows) - 1)
    distances[last], rows[last] = (
        min(distance, distances[last]),
        choose(was_nearer, row, rows[last]),
    )


@inline
def _sink(found: FoundSoFar, query: int, size: int, row: int, distance: float) -> None:
    """Replace the top of a heap of `size` entries."""
    distances, rows, at = found.distances[query], found.rows[query], 0
    while 2 * at + 1 < size:
        left, right = unsigned(2 * at + 1), unsigned(min(2 * at + 2, size - 1))
        is_right = _is_before(distances[left], rows[left], distances[right], rows[right])
        child = choose(is_right, right, left)
        if _is_before(distances[child], rows[child], distance, row):
            break
        distances[unsigned(at)], rows[unsigned(at)] = distances[child], rows[child]
        at = int(np.intp(child))
    distances[unsigned(at)], rows[unsigned(at)] = distance, row


def nearest_first(found: FoundSoFar) -> tuple[Array, Array]:
    """The k distances and rows of each query, in order."""
    if found.rows.shape[1] <= _SHORT:
        return found.distances[:, ::-1].copy(), found.rows[:, ::-1].copy()
    _sort_heaps(found)
    return found.distances, found.rows


@kernel
def _sort_heaps(found: FoundSoFar) -> None:
    distances, rows = found.distances, found.rows
    for query in range(len(rows)):
        for size in range(rows.shape[1] - 1, 0, -1):
            row, distance = rows[query, size], distances[query, size]
            rows[query, size], distances[query, size] = rows[query, 0], distances[query, 0]
            _sink(found, query, size, row, distance)


@kernel
def put_rows(target: Array, places: Array, rows: Array) -> None:
    """`target[places] = rows`, while other threads run."""
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            target[unsigned(places[i]), j] = rows[i, j]


@kernel
def offer_block(found: FoundSoFar, block: Array, first_row: int, n_rows: int) -> None:
    """Offer each query the `n_rows` distances that start its row of `block`."""
    for query in range(len(block)):
        for at in range(n_rows):
            if block[query, at] <= found.limits[query] * ROUNDING:
                offer(found, query, first_row + at, block[query, at])
