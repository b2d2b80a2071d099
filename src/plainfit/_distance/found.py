"""What a search keeps for each query: its k nearest rows, and any others within its limit."""

from typing import NamedTuple

import numpy as np

from plainfit._distance.terms import ROUNDING, Array
from plainfit._distance.tiles import unsigned
from plainfit._runtime.intrinsics import choose, lowest_bit
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.simd.across import mask_bits
from plainfit._runtime.simd.lanewise import maximum, minimum, where
from plainfit._runtime.simd.vector import Vector, load, store
from plainfit._runtime.threads import StopFlag

_LANES = 8
_NO_ROW = np.iinfo(np.intp).max
_ROOM_FOR_OTHERS = 1 << 20
_SHORT = 128  # Up to here, sliding a sorted list along is quicker than a heap's branches.


class Wanted(NamedTuple):
    """The k nearest rows, and with `others` those tied with the k-th. With k = 0, all in reach."""

    k: int
    others: bool


class FoundSoFar(NamedTuple):
    """Distances here are a measure's sums, before any root is taken."""

    k: int
    distances: Array  # For each query, a list or heap with the farthest first, and then padding.
    rows: Array
    limits: Array  # The k-th distance so far, or the radius.
    is_rooted: bool  # Whether sums that have the same square root are equally far.
    own_rows: Array  # The row that each query must not find, or -1.
    other_queries: Array
    other_rows: Array
    other_distances: Array
    n_others: Array  # One count. If it outgrows the arrays above, the search is void.
    stop: StopFlag  # So it is once this is raised.


def nothing_found(
    wanted: Wanted, limits: Array, is_rooted: bool, own_rows: Array, n_rows: int, stop: StopFlag
) -> FoundSoFar:
    shape = len(limits), wanted.k + -wanted.k % _LANES + 1
    room = min(len(limits) * n_rows, max(n_rows, _ROOM_FOR_OTHERS)) if wanted.others else 0
    others = np.empty(room, np.intp), np.empty(room, np.intp), np.empty(room)
    nearest = np.full(shape, -np.inf), np.full(shape, _NO_ROW)
    nearest[0][:, : wanted.k] = np.inf
    return FoundSoFar(
        wanted.k, *nearest, limits, is_rooted, own_rows, *others, np.zeros(1, np.intp), stop
    )


@inline
def is_void(found: FoundSoFar) -> bool:
    return bool(found.n_others[0] > len(found.other_rows))


@inline
def offer(found: FoundSoFar, query: int, row: int, distance: float) -> None:
    """Keep a row if it is near enough. Of rows equally far, the lowest are kept."""
    if found.is_rooted:
        distance = np.sqrt(distance) ** 2
    if distance > found.limits[query] or row == found.own_rows[query]:
        return
    if found.k:
        last_distance, last_row = found.distances[query, 0], found.rows[query, 0]
        if _is_before(distance, row, last_distance, last_row):
            if found.k <= _SHORT:
                _slide(found, query, row, distance)
            else:
                _sink(found, query, found.k, row, distance)
            found.limits[query] = found.distances[query, 0]
            row, distance = last_row, last_distance
    if len(found.other_rows) and distance <= found.limits[query] and row != _NO_ROW:
        at = found.n_others[0]
        found.n_others[0] += 1
        if not is_void(found):
            found.other_queries[at], found.other_rows[at] = query, row
            found.other_distances[at] = distance


@inline
def _is_before(distance: float, row: int, other_distance: Vector, other_row: Vector) -> Vector:
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))


@inline
def _slide(found: FoundSoFar, query: int, row: int, distance: float) -> None:
    """Drop the first of a list that runs from the farthest to the nearest, and insert a row."""
    first = int(np.intp(query)) * found.rows.shape[1]
    for at in range(first, first + found.k, _LANES):
        distances, rows = load(found.distances, at, _LANES), load(found.rows, at, _LANES)
        nearer, nearer_rows = (
            load(found.distances, at + 1, _LANES),
            load(found.rows, at + 1, _LANES),
        )
        kept_rows = where(_is_before(distance, row, distances, rows), row, rows)
        is_passed = _is_before(distance, row, nearer, nearer_rows)
        store(found.rows, at, where(is_passed, nearer_rows, kept_rows))
        store(found.distances, at, maximum(minimum(distances, distance), nearer))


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
    if found.k > _SHORT:
        _sort_heaps(found)
    step = 1 if found.k > _SHORT else -1
    distances, rows = (
        each[:, : found.k][:, ::step].copy() for each in (found.distances, found.rows)
    )
    return distances, rows


@kernel
def _sort_heaps(found: FoundSoFar) -> None:
    distances, rows = found.distances, found.rows
    for query in range(len(rows)):
        for size in range(found.k - 1, 0, -1):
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
        for first in range(0, n_rows, _LANES):
            near = (1 << min(_LANES, n_rows - first)) - 1
            if first + _LANES <= n_rows:
                distances = load(block, query * block.shape[1] + first, _LANES)
                near = mask_bits(distances <= found.limits[query] * ROUNDING)
            while near:
                at, near = first + lowest_bit(near), near & (near - 1)
                offer(found, query, first_row + at, block[query, at])
