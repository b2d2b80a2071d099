"""The pruning scheme: 64 nearby queries walk the tree together, each one a bit of a mask.

A query leaves the walk at any box that lies beyond its limit. Where boxes prune little, as with
many columns, most queries reach most leaves, and the walk becomes a blocked brute-force search.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._distance.found import FoundSoFar, is_void, offer
from plainfit._distance.points import QueryRows
from plainfit._distance.terms import Array
from plainfit._distance.tiles import FLOAT_LANES, TILE_ROWS, Six, cell, store_tile, unsigned
from plainfit._distance.tree import KdTree
from plainfit._runtime.intrinsics import lowest_bit, stop_requested
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.simd.across import mask_bits
from plainfit._runtime.simd.lanewise import maximum, minimum
from plainfit._runtime.simd.products import count_bits, lane_count
from plainfit._runtime.simd.vector import Vector, aligned_zeros, load, splat

GROUP = 64
type Points = Any  # ExactPoints or SketchedPoints.


class QueryGroup(NamedTuple):
    """Scratch space for one walk."""

    columns: Array  # (n_axes, GROUP)
    homes: Array
    reaches: Array
    bars: Array
    picks: Array  # The queries in the current tile.
    waiting: Array  # For each, a mask of the panel's rows that are yet to be offered.
    scores: Array  # (TILE_ROWS, lanes)
    stack: Array  # Nodes to visit, each with its mask.


def new_group(points: Points, tree: KdTree) -> QueryGroup:
    floats = aligned_zeros((tree.lows.shape[1] + 1, GROUP))
    lanes, dtype = points.panels.shape[2], points.panels.dtype
    return QueryGroup(
        columns=floats[1:],
        homes=np.zeros(GROUP, np.int32),
        reaches=floats[0],
        bars=np.zeros(GROUP, dtype),
        picks=np.zeros(TILE_ROWS, np.intp),
        waiting=np.zeros(TILE_ROWS, np.int64),
        scores=np.zeros((TILE_ROWS, lanes), dtype),
        stack=np.zeros((GROUP + 64, 2), np.int64),
    )


@kernel
def search_tree(
    points: Points, tree: KdTree, queries: QueryRows, group: QueryGroup, found: FoundSoFar
) -> None:
    for first in range(0, len(queries.homes), GROUP):
        height = _start_walk(points, queries, first, group, found)
        while height and not (is_void(found) or stop_requested(found.stop)):
            height -= 1
            node = group.stack[height, 0]
            active = _within_reach(points, tree, group, node, group.stack[height, 1])
            if active and node < len(tree.cuts):
                height = _push_children(tree, group, node, active, height)
            elif active:
                leaf = node - len(tree.cuts)
                _scan_leaf(points, tree, leaf, queries, first, active, group, found)


@inline
def _start_walk(
    points: Points, queries: QueryRows, first: int, group: QueryGroup, found: FoundSoFar
) -> int:
    """Stack the root, and above it each query's home, which gives it a tight limit early."""
    everyone = 0
    for member in range(min(GROUP, len(queries.homes) - first)):
        everyone |= 1 << member
        group.homes[member] = queries.homes[first + member]
        for axis in range(len(group.columns)):
            group.columns[axis, member] = queries.placed[first + member, axis]
        _note_limit(points, queries, first, member, group, found)
    height = _push(group, 0, 1, everyone & ~_at_home(group, 1))
    while everyone:
        home = int(group.homes[lowest_bit(everyone)])
        height = _push(group, height, home, everyone & _at_home(group, home))
        everyone &= ~_at_home(group, home)
    return height


@inline
def _at_home(group: QueryGroup, node: int) -> int:
    return mask_bits(load(group.homes, 0, GROUP) == node)


@inline
def _push(group: QueryGroup, height: int, node: int, active: int) -> int:
    group.stack[height, 0], group.stack[height, 1] = node, active
    return height + (active != 0)


@inline
def _push_children(tree: KdTree, group: QueryGroup, node: int, active: int, height: int) -> int:
    """The child that most of the queries are nearer to comes off the stack first."""
    on_the_right = mask_bits(load(group.columns, tree.axes[node] * GROUP, GROUP) >= tree.cuts[node])
    near = 2 * node + (2 * count_bits(active & on_the_right) > count_bits(active))
    height = _push(group, height, near ^ 1, active & ~_at_home(group, near ^ 1))
    return _push(group, height, near, active & ~_at_home(group, near))


@inline
def _within_reach(points: Points, tree: KdTree, group: QueryGroup, node: int, active: int) -> int:
    """Those of the active queries whose limit reaches the node's box."""
    reached = 0
    for member in range(0, GROUP, FLOAT_LANES):
        if (active >> member) & ((1 << FLOAT_LANES) - 1):
            total = splat(0.0, FLOAT_LANES)
            for axis in range(len(group.columns)):
                at = load(group.columns, axis * GROUP + member, FLOAT_LANES)
                corner = node * len(group.columns) + axis
                nearest = minimum(maximum(at, cell(tree.lows, corner)), cell(tree.highs, corner))
                total = points.term.add_term(total, at, nearest)
            reached |= mask_bits(total <= load(group.reaches, member, FLOAT_LANES)) << member
    return active & reached


@inline
def _scan_leaf(
    points: Points,
    tree: KdTree,
    leaf: int,
    queries: QueryRows,
    first: int,
    active: int,
    group: QueryGroup,
    found: FoundSoFar,
) -> None:
    lanes, picks = points.panels.shape[2], group.picks
    panels = range(tree.starts[leaf] // lanes, -(-tree.starts[leaf + 1] // lanes))
    while active:
        n_picks, member = min(TILE_ROWS, count_bits(active)), 0
        for slot in range(TILE_ROWS):
            member = lowest_bit(active) if active else member
            picks[slot], active = first + member, active & (active - 1)
        six = picks[0], picks[1], picks[2], picks[3], picks[4], picks[5]
        for panel in panels:
            scores = points.tile_scores(queries, six, panel)
            if _any_passed(scores, six, group.bars, first):
                store_tile(group.scores, (0, 1, 2, 3, 4, 5), 0, scores)
                _settle(points, tree, panel, queries, first, n_picks, scores[0], group, found)


@inline
def _any_passed(scores: Six, picks: Six, bars: Array, first: int) -> bool:
    passed = scores[0] <= cell(bars, picks[0] - first)
    for slot in range(1, TILE_ROWS):
        passed |= scores[slot] <= cell(bars, picks[slot] - first)
    return bool(mask_bits(passed))


@inline
def _settle(
    points: Points,
    tree: KdTree,
    panel: int,
    queries: QueryRows,
    first: int,
    n_picks: int,
    like: Vector,
    group: QueryGroup,
    found: FoundSoFar,
) -> None:
    """Offer each picked query the panel's rows that pass its bar, which falls as it goes.

    The queries take turns, so that one's work overlaps another's wait for its new bar.
    """
    lanes, busy = lane_count(like), 0
    for slot in range(n_picks):
        group.waiting[slot] = (1 << min(lanes, len(tree.order) - panel * lanes)) - 1
        busy |= _is_still_busy(group, slot, first, like) << slot
    while busy:
        turns, busy = busy, 0
        while turns:
            slot, turns = lowest_bit(turns), turns & (turns - 1)
            at = lowest_bit(cell(group.waiting, slot))
            group.waiting[unsigned(slot)] ^= 1 << at
            row, score = cell(tree.order, panel * lanes + at), cell(group.scores, slot * lanes + at)
            query = unsigned(cell(group.picks, slot))
            distance = points.true_distance(queries, query, row, score, found.limits[query])
            offer(found, query, row, distance)
            _note_limit(points, queries, first, cell(group.picks, slot) - first, group, found)
            busy |= _is_still_busy(group, slot, first, like) << slot


@inline
def _note_limit(
    points: Points,
    queries: QueryRows,
    first: int,
    member: int,
    group: QueryGroup,
    found: FoundSoFar,
) -> None:
    limit = cell(found.limits, first + member)
    group.bars[unsigned(member)] = points.score_bar(queries, unsigned(first + member), limit)
    group.reaches[unsigned(member)] = points.box_reach(limit)


@inline
def _is_still_busy(group: QueryGroup, slot: int, first: int, like: Vector) -> int:
    """Strike from a pick's waiting rows those above its bar, and return 1 if any is left."""
    scores = load(group.scores, slot * lane_count(like), lane_count(like))
    bar = cell(group.bars, cell(group.picks, slot) - first)
    group.waiting[unsigned(slot)] &= mask_bits(scores <= bar)
    return int(cell(group.waiting, slot) != 0)
