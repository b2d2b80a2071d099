"""The two ways to hold a tree's rows in panels: exactly, or as sketches that screen.

Each gives scores for a tile, the bar that a score must not exceed if its row is within a limit, the
same for the gap to a box, and the true distance behind a score.
"""

from typing import NamedTuple

from plainfit._distance.sketch import SketchBound
from plainfit._distance.terms import (
    ROUNDING,
    UNDERFLOW,
    Array,
    FusedSquaredGaps,
    PairedProducts,
    Term,
    quick_squared_distance,
    squared_chord,
    squared_distance,
)
from plainfit._distance.tiles import FLOAT_LANES, INTEGER_LANES, Six, tile
from plainfit._runtime.dot import dot
from plainfit._runtime.kernels import compiled_methods
from plainfit._runtime.simd.vector import load, splat

_PRODUCTS = PairedProducts()


class QueryRows(NamedTuple):
    exact: Array
    scored: Array  # As the micro-kernel reads them.
    halves: Array  # Of their sketches, if any.
    placed: Array  # On the tree's axes.
    homes: Array  # The node that each falls in.


@compiled_methods
class ExactPoints(NamedTuple):
    term: Term
    panels: Array

    def tile_scores(self, queries: QueryRows, picks: Six, panel: int) -> Six:
        return tile(self.term, queries.scored, picks, self.panels, panel, splat(0.0, FLOAT_LANES))

    def score_bar(self, queries: QueryRows, query: int, limit: float) -> float:
        return limit * ROUNDING

    def box_reach(self, limit: float) -> float:
        return limit * ROUNDING

    def true_distance(
        self, queries: QueryRows, query: int, row: int, score: float, limit: float
    ) -> float:
        return score


@compiled_methods
class SketchedPoints(NamedTuple):
    term: FusedSquaredGaps
    panels: Array
    halves: Array
    bound: SketchBound
    X: Array
    is_cosine: bool

    def tile_scores(self, queries: QueryRows, picks: Six, panel: int) -> Six:
        halves = load(self.halves, panel * INTEGER_LANES, INTEGER_LANES)
        return tile(_PRODUCTS, queries.scored, picks, self.panels, panel, halves)

    def score_bar(self, queries: QueryRows, query: int, limit: float) -> float:
        return self.bound.sketch_bar(limit) - queries.halves[query]

    def box_reach(self, limit: float) -> float:
        return self.bound.sketch_reach(limit)

    def true_distance(
        self, queries: QueryRows, query: int, row: int, score: float, limit: float
    ) -> float:
        """It is exact to the last bit only if it is within the limit."""
        X, Q = self.X, queries.exact
        if self.is_cosine:
            return squared_chord(dot(X[row], Q[query]), X, row, Q, query)
        rough = quick_squared_distance(X, row, Q, query)
        return rough if rough > limit * ROUNDING + UNDERFLOW else squared_distance(X, row, Q, query)
