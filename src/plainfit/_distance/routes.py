"""The routes to a query's nearest rows. They differ in speed, and not in what they find.

Each has `place`, which readies a batch of queries and orders it so that neighbours are adjacent,
and `scan`, which offers some of those queries every row that could be near enough.
"""

from collections.abc import Callable
from contextlib import nullcontext
from enum import IntEnum
from typing import Any

import numpy as np

from plainfit._data.blocks import Block, Rows, read_only, row_slices
from plainfit._data.features import Matrix
from plainfit._distance.found import FoundSoFar, offer_block
from plainfit._distance.inputs import is_sparse
from plainfit._distance.matrix import Targets
from plainfit._distance.measures import Cosine, Measure, SquaredEuclidean
from plainfit._distance.points import ExactPoints, QueryRows, SketchedPoints
from plainfit._distance.products import MOST_QUERIES, ProductRoute, resolves_rows
from plainfit._distance.search import GROUP, Points, new_group, search_tree
from plainfit._distance.sketch import MAIN_AXES, Frame, Sketch, evenly_spaced
from plainfit._distance.terms import Array, FusedSquaredGaps
from plainfit._distance.tiles import (
    FLOAT_LANES,
    INTEGER_LANES,
    TILE_ROWS,
    blank_panels,
    fill_panels,
)
from plainfit._distance.tree import KdTree, build_tree, descend
from plainfit._runtime.cores import count_threads, single_threaded_blas
from plainfit._runtime.threads import parallel_map

_FEW_COLUMNS = 7  # Up to here, boxes prune so well that a screen has little left to save.
_FEW_ROWS, _FEW_CELLS = 128, 1 << 15
_WIDE, _SHORT = 64, 2048  # Measuring the rows that pass a sketch would take longer than a product.
_CELLS_AT_ONCE = 1 << 18
_EXACT_LEAF_ROWS, _SKETCHED_LEAF_ROWS = 16, 256
_PROJECT_FROM_ROWS = 4096
_MAX_TASK_QUERIES = 4096
_TASK_WORK = 1 << 28


class Effort(IntEnum):
    """How far the rows are laid out. Each value is the number of queries that repays it."""

    NONE = 0
    PANELS = MOST_QUERIES + 1
    TREE = 513


def choose_route(measure: Measure, X: Matrix, effort: Effort, n_jobs: int | None) -> Any:
    """Index the prepared rows X."""
    thorough = effort is Effort.TREE
    if is_sparse(X) or measure.search_term is None:
        return BlockRoute(measure, X, n_jobs)
    if isinstance(measure, Cosine):
        return SketchedRoute(X, thorough, n_jobs, is_cosine=True)
    n_rows, n_columns = X.shape
    repays_screen = n_rows > _FEW_ROWS and n_columns > _FEW_COLUMNS and X.size > _FEW_CELLS
    if isinstance(measure, SquaredEuclidean) and repays_screen:
        suits_products = effort is Effort.NONE or (n_columns >= _WIDE and n_rows <= _SHORT)
        if suits_products and resolves_rows(X, X.dtype):
            return ProductRoute(X, n_jobs, has_many_queries=effort is not Effort.NONE)
        route = SketchedRoute(X, thorough, n_jobs, is_cosine=False)
        if route.resolves_leaves():
            return route
    return ExactRoute(measure, X, thorough, n_jobs)


class BlockRoute:
    """Every distance is measured, one block at a time."""

    def __init__(self, measure: Measure, X: Matrix, n_jobs: int | None) -> None:
        self.targets = Targets(measure, X, n_jobs)
        self.work_per_query = self.targets.work_per_row
        self.task_queries = self.targets.block_rows(X.shape[1])

    def place(self, Q: Matrix, k: int) -> tuple[Matrix, Array]:
        return Q, np.arange(Q.shape[0])

    def scan(self, Q: Matrix, picked: Array, found: FoundSoFar) -> None:
        Q = Q[picked[0] : picked[-1] + 1]
        for rows, sums_with in self.targets.strips:
            if found.stop[0]:
                return
            offer_block(found, sums_with(Q), rows.start, rows.stop - rows.start)


class _TreeRoute:
    points: Points
    tree: KdTree

    def __init__(self, X: Array, n_jobs: int | None) -> None:
        self.n_jobs, self.n_threads = n_jobs, count_threads(n_jobs, work=X.size / 4 + 8 * len(X))
        n_rows, n_columns = X.shape
        self.rows_visited = min(n_rows, 64 << min(n_columns, 32))
        self.work_per_query = 500 + self.rows_visited * (4 + n_columns) // 32
        n_groups = _TASK_WORK // (GROUP * self.work_per_query)
        self.task_queries = min(max(1, n_groups) * GROUP, _MAX_TASK_QUERIES)

    def _fill_panels(self, panels: Array, fill: Callable[[slice, Array], None], width: int) -> None:
        """Call `fill(places in the tree's order, their panels)` for a few panels at a time."""
        lanes, n_rows = panels.shape[2], len(self.tree.order)

        def task(part: slice) -> None:
            fill(slice(part.start * lanes, min(part.stop * lanes, n_rows)), panels[part])

        parts = row_slices(len(panels), _CELLS_AT_ONCE // (lanes * width))
        with single_threaded_blas() if self.n_threads > 1 else nullcontext():
            parallel_map(task, parts, self.n_threads)

    def _homes(self, placed: Array, k: int) -> tuple[Array, Array]:
        """Each query's smallest node with 2k rows or more, and an order that groups them."""
        depth = len(self.tree.cuts).bit_length() - 1
        level = min(depth, max(1, len(self.tree.order) // max(1, 2 * k)).bit_length() - 1)
        homes = np.ones(len(placed), np.int32)
        if level == 0:
            return homes, np.arange(len(placed))
        parallel_map(
            lambda rows: descend(self.tree, placed[rows], level, homes[rows]),
            row_slices(len(placed), _MAX_TASK_QUERIES),
            count_threads(self.n_jobs, work=level * len(placed)),
        )
        keys = (homes >> max(0, level - 16)).astype(np.uint16)  # NumPy sorts these by radix.
        return homes, np.argsort(keys, kind="stable")

    def _search(self, queries: QueryRows, found: FoundSoFar) -> None:
        search_tree(self.points, self.tree, queries, new_group(self.points, self.tree), found)


class ExactRoute(_TreeRoute):
    """A tree whose leaves are measured in float64."""

    def __init__(self, measure: Measure, X: Array, thorough: bool, n_jobs: int | None) -> None:
        super().__init__(X, n_jobs)
        work = self.rows_visited * measure.pair_work(X.shape[1]) // 4
        self.work_per_query = max(self.work_per_query, work)
        self.task_queries = min(
            self.task_queries, max(1, _TASK_WORK // (TILE_ROWS * work)) * TILE_ROWS
        )
        X = read_only(X)
        leaf_rows = _EXACT_LEAF_ROWS << min(3, X.shape[1] // 4) if thorough else len(X)
        self.tree = build_tree(X, FLOAT_LANES, min(leaf_rows, len(X)), self.n_threads)
        self.points = ExactPoints(measure.search_term, blank_panels(X.shape, np.float64))
        self._fill_panels(
            self.points.panels,
            lambda at, into: fill_panels(X, self.tree.order[at], into),
            X.shape[1],
        )

    def place(self, Q: Array, k: int) -> tuple[Any, Array]:
        homes, order = self._homes(Q := read_only(Q), k)
        return (Q, homes), order

    def scan(self, placed: Any, picked: Array, found: FoundSoFar) -> None:
        Q, homes = (each.take(picked, axis=0) for each in placed)
        Q = Q.astype(np.float64, copy=False)
        self._search(QueryRows(Q, Q, homes[:0], Q, homes), found)


class SketchedRoute(_TreeRoute):
    """A tree of sketches, which screen the rows before any is measured."""

    def __init__(self, X: Array, thorough: bool, n_jobs: int | None, *, is_cosine: bool) -> None:
        super().__init__(X, n_jobs)
        X = read_only(X)
        self.frame = Frame(X, project=thorough and len(X) >= _PROJECT_FROM_ROWS)
        # The rows are sketched twice, which spares holding all their sketches beside the panels.
        self.main_axes, placed = np.arange(0), np.empty((len(X), 0), np.int16)
        if thorough:
            spreads = self.frame.draw(evenly_spaced(X, 128)).coordinates.var(axis=0)
            self.main_axes = np.argsort(-spreads[: self.frame.n_axes])[:MAIN_AXES]
            placed = self._sketch(self.frame.on_axes(self.main_axes), X).coordinates
        leaf_rows = _SKETCHED_LEAF_ROWS if thorough else len(X)
        placed = read_only(placed[:, : len(self.main_axes)])
        self.tree = build_tree(placed, INTEGER_LANES, leaf_rows, self.n_threads)
        del placed

        panels = blank_panels((len(X), self.frame.depth // 2), np.int32)
        halves = np.zeros(len(panels) * INTEGER_LANES, np.int32)

        def fill(places: slice, into: Array) -> None:
            sketch = self.frame.draw(
                X.take(self.tree.order[places], axis=0) if thorough else X[places]
            )
            fill_panels(sketch.pairs(), np.arange(len(sketch.halves)), into)
            halves[places] = sketch.halves

        self._fill_panels(panels, fill, X.shape[1])
        bound = self.frame.bound
        self.points = SketchedPoints(FusedSquaredGaps(), panels, halves, bound, X, is_cosine)

    def resolves_leaves(self) -> bool:
        """False if rows crowd into a few cells of the sketch, as in tight groups far apart."""
        if len(self.tree.cuts) == 1:
            return True
        leaves = slice(len(self.tree.cuts), None)  # There is no node 0, so its row is unset.
        sides = self.tree.highs[leaves] - self.tree.lows[leaves]
        return bool(np.median(np.linalg.norm(sides, axis=1)) > 8 * self.frame.bound.slack)

    def _sketch(self, frame: Frame, X: Array) -> Sketch:
        if X.size <= _CELLS_AT_ONCE:
            return frame.draw(X)
        sketch = frame.blank(len(X))

        def draw(block: Block) -> None:
            frame.draw(block.X, Sketch(*(each[block.rows] for each in sketch)))

        Rows(X, n_jobs=self.n_jobs).map(draw)
        return sketch

    def place(self, Q: Array, k: int) -> tuple[QueryRows, Array]:
        sketch = self._sketch(self.frame, Q)
        placed = read_only(sketch.coordinates.take(self.main_axes, axis=1))
        homes, order = self._homes(placed, k)
        return QueryRows(read_only(Q), sketch.pairs(-1), sketch.halves, placed, homes), order

    def scan(self, placed: QueryRows, picked: Array, found: FoundSoFar) -> None:
        queries = QueryRows(*(each.take(picked, axis=0) for each in placed))
        self._search(queries._replace(exact=queries.exact.astype(np.float64, copy=False)), found)
