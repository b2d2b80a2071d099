"""Many rows against a few centres. Sketches screen, and float64 decides whatever is in doubt."""

from typing import NamedTuple

import numpy as np

from plainfit._data.blocks import read_only
from plainfit._distance.sketch import FARTHEST, Frame, SketchBound
from plainfit._distance.terms import (
    ROUNDING,
    UNDERFLOW,
    Array,
    PairedProducts,
    quick_squared_distance,
    squared_distance,
)
from plainfit._distance.tiles import (
    INTEGER_LANES,
    TILE_ROWS,
    blank_panels,
    cell,
    fetch,
    fill_panels,
    six_from,
    store_tile,
    tile,
)
from plainfit._runtime.intrinsics import lowest_bit
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.simd.across import mask_bits
from plainfit._runtime.simd.lanewise import maximum, minimum, sqrt, where
from plainfit._runtime.simd.vector import Vector, load, splat, store, to_float64

LANES = INTEGER_LANES
_PRODUCTS = PairedProducts()


class SketchedRows(NamedTuple):
    """Rows, with their sketches in panels. Arrays of one entry a row are padded to whole panels."""

    X: Array
    panels: Array
    halves: Array
    pulled: Array
    bound: SketchBound


class SketchedCentres(NamedTuple):
    exact: Array
    negated: Array
    halves: Array
    pulled: Array  # The numbers of those centres that lay outside the ball.


def sketch_rows(frame: Frame, X: Array) -> SketchedRows:
    sketch = frame.draw(X := read_only(X))
    panels = blank_panels((len(X), frame.depth // 2), np.int32)
    fill_panels(sketch.pairs(), np.arange(len(X)), panels)
    halves, pulled = np.zeros(len(panels) * LANES, np.int32), np.zeros(len(panels) * LANES, np.int8)
    halves[: len(X)], pulled[: len(X)] = sketch.halves, sketch.pulled
    return SketchedRows(X, panels, halves, pulled, frame.bound)


def sketch_centres(frame: Frame, centres: Array) -> SketchedCentres:
    sketch = frame.draw(centres := read_only(centres, np.float64))
    return SketchedCentres(centres, sketch.pairs(-1), sketch.halves, np.flatnonzero(sketch.pulled))


def nearest_centres(rows: SketchedRows, centres: SketchedCentres) -> Array:
    """The number of each row's nearest centre; of several, the lowest."""
    labels = np.empty(len(rows.halves), np.int32)
    _label_rows(rows, centres, np.empty((2, len(centres.exact), LANES), np.int32), labels)
    return labels[: len(rows.X)]


@inline
def score_panel(rows: SketchedRows, panel: int, centres: SketchedCentres, scores: Array) -> None:
    halves, size = load(rows.halves, panel * LANES, LANES), rows.panels[0].size
    share = size * TILE_ROWS // len(scores)  # Of the next panel, which arrives meanwhile.
    for first in range(0, len(scores), TILE_ROWS):
        fetch(rows.panels, (panel + 1) * size + first // TILE_ROWS * share, share)
        picks = six_from(first, len(scores))
        store_tile(
            scores, picks, 0, tile(_PRODUCTS, centres.negated, picks, rows.panels, panel, halves)
        )


@inline
def scores_of(centres: SketchedCentres, centre: int, scores: Array) -> Vector:
    return load(scores, centre * LANES, LANES) + cell(centres.halves, centre)


@inline
def filled_lanes(rows: SketchedRows, panel: int) -> int:
    return (1 << min(LANES, len(rows.X) - panel * LANES)) - 1


@kernel
def _label_rows(rows: SketchedRows, centres: SketchedCentres, scores: Array, labels: Array) -> None:
    """Doubts are settled a panel late, when their rows have come from memory."""
    doubts = 0
    for panel in range(len(rows.panels) + 1):
        earlier = doubts
        if panel < len(rows.panels):
            doubts = _label_panel(rows, panel, centres, scores[panel % 2], labels)
            _fetch_rows(rows.X, panel, doubts)
        while earlier:
            row, earlier = (panel - 1) * LANES + lowest_bit(earlier), earlier & (earlier - 1)
            labels[row] = _settle(rows, row, centres, scores[1 - panel % 2], labels[row])


@inline
def _label_panel(
    rows: SketchedRows, panel: int, centres: SketchedCentres, scores: Array, labels: Array
) -> int:
    """Label a panel's rows by their sketches, and return a mask of those in doubt."""
    score_panel(rows, panel, centres, scores)
    best = second = splat(np.int32(FARTHEST), LANES)
    winner = splat(np.int32(0), LANES)
    for centre in range(len(scores)):
        score = scores_of(centres, centre, scores)
        second = minimum(second, maximum(best, score))
        winner, best = where(score < best, centre, winner), minimum(score, best)
    store(labels, panel * LANES, winner)

    reach = sqrt(maximum(2 * to_float64(best), 0)) + 2 * rows.bound.slack
    doubts = mask_bits(2 * to_float64(second) <= reach * reach)
    # A pulled row or centre may be farther than its sketch says, by any amount.
    doubts |= mask_bits(load(rows.pulled, panel * LANES, LANES) > 0)
    for centre in centres.pulled:
        doubts |= mask_bits(winner == centre)
    return doubts & filled_lanes(rows, panel)


@inline
def _fetch_rows(X: Array, panel: int, mask: int) -> None:
    while mask:
        row, mask = panel * LANES + lowest_bit(mask), mask & (mask - 1)
        fetch(X, row * X.shape[1], X.shape[1])


@inline
def _settle(
    rows: SketchedRows, row: int, centres: SketchedCentres, scores: Array, favourite: int
) -> int:
    X, exact = rows.X, centres.exact
    winner, least = int(favourite), quick_squared_distance(X, row, exact, favourite)
    bar = rows.bound.sketch_bar(least * ROUNDING)
    for centre in range(len(scores)):
        if scores[centre, row % LANES] + centres.halves[centre] > bar or centre == favourite:
            continue
        distance = quick_squared_distance(X, row, exact, centre)
        is_nearer = distance < least
        if max(distance, least) <= min(distance, least) * ROUNDING + UNDERFLOW:
            new, old = (
                squared_distance(X, row, exact, centre),
                squared_distance(X, row, exact, winner),
            )
            is_nearer = new < old or (new == old and centre < winner)
        if is_nearer:
            winner, least = centre, distance
    return winner


@kernel
def fill_distances_to_own(X: Array, centres: Array, labels: Array, distances: Array) -> None:
    for row in range(len(X)):
        distances[row] = quick_squared_distance(X, row, centres, labels[row])
