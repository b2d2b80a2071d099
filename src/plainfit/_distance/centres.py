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
    fill_panels,
    six_from,
    store_tile,
    tile,
    unsigned,
)
from plainfit._runtime.intrinsics import lowest_bit
from plainfit._runtime.kernels import inline, kernel, subroutine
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


def _blank_scores(centres: SketchedCentres) -> Array:
    return np.empty((len(centres.exact), LANES), np.int32)


def nearest_centres(rows: SketchedRows, centres: SketchedCentres) -> Array:
    """The number of each row's nearest centre; of several, the lowest."""
    labels = np.empty(len(rows.halves), np.int32)
    _label_rows(rows, centres, _blank_scores(centres), labels)
    return labels[: len(rows.X)]


@inline
def _score_panel(rows: SketchedRows, panel: int, centres: SketchedCentres, scores: Array) -> None:
    halves = load(rows.halves, panel * LANES, LANES)
    for first in range(0, len(scores), TILE_ROWS):
        picks = six_from(first, len(scores))
        store_tile(
            scores, picks, 0, tile(_PRODUCTS, centres.negated, picks, rows.panels, panel, halves)
        )


@inline
def _scores_of(centres: SketchedCentres, centre: int, scores: Array) -> Vector:
    return load(scores, centre * LANES, LANES) + cell(centres.halves, centre)


@inline
def _filled_lanes(rows: SketchedRows, panel: int) -> int:
    return (1 << min(LANES, len(rows.X) - panel * LANES)) - 1


@kernel
def _label_rows(rows: SketchedRows, centres: SketchedCentres, scores: Array, labels: Array) -> None:
    for panel in range(len(rows.panels)):
        _score_panel(rows, panel, centres, scores)
        best = second = splat(np.int32(FARTHEST), LANES)
        winner = splat(np.int32(0), LANES)
        for centre in range(len(scores)):
            score = _scores_of(centres, centre, scores)
            second = minimum(second, maximum(best, score))
            winner, best = where(score < best, centre, winner), minimum(score, best)
        store(labels, panel * LANES, winner)

        # A pulled row or centre may be farther than its sketch says, by any amount.
        doubts = mask_bits(
            _sketched_length(second) - _sketched_length(best) <= 2 * rows.bound.slack
        )
        doubts |= mask_bits(load(rows.pulled, panel * LANES, LANES) > 0)
        for centre in centres.pulled:
            doubts |= mask_bits(winner == centre)
        doubts &= _filled_lanes(rows, panel)
        while doubts:
            row, doubts = panel * LANES + lowest_bit(doubts), doubts & (doubts - 1)
            labels[row] = _settle(rows, row, centres, scores, labels[row])


@inline
def _sketched_length(score: Vector) -> Vector:
    return sqrt(maximum(2 * to_float64(score), 0))


@subroutine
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


class NearestSoFar(NamedTuple):
    """Each row's squared distance to the nearest of the centres so far, and that as a bar."""

    distances: Array
    bars: Array


def none_so_far(rows: SketchedRows) -> NearestSoFar:
    return NearestSoFar(np.full(len(rows.X), np.inf), np.full(len(rows.halves), FARTHEST, np.int32))


def try_centres(
    rows: SketchedRows, weights: Array, centres: SketchedCentres, nearest: NearestSoFar
) -> tuple[Array, Array]:
    """How much each centre would lower Σ weight × distance, and its rows as one mask a panel."""
    gains, masks = (
        np.zeros(len(centres.exact)),
        np.empty((len(centres.exact), len(rows.panels)), int),
    )
    _try_centres(rows, weights, centres, nearest, _blank_scores(centres), gains, masks)
    return gains, masks


@kernel
def _try_centres(
    rows: SketchedRows,
    weights: Array,
    centres: SketchedCentres,
    nearest: NearestSoFar,
    scores: Array,
    gains: Array,
    masks: Array,
) -> None:
    for panel in range(len(rows.panels)):
        _score_panel(rows, panel, centres, scores)
        bars = load(nearest.bars, panel * LANES, LANES)
        for centre in range(len(scores)):
            hopeful = mask_bits(_scores_of(centres, centre, scores) <= bars) & _filled_lanes(
                rows, panel
            )
            masks[centre, panel], gain = hopeful, 0.0
            while hopeful:
                row, hopeful = (
                    unsigned(panel * LANES + lowest_bit(hopeful)),
                    hopeful & (hopeful - 1),
                )
                distance = quick_squared_distance(rows.X, row, centres.exact, centre)
                gain += weights[row] * max(nearest.distances[row] - distance, 0.0)
            gains[centre] += gain


@kernel
def accept_centre(rows: SketchedRows, centre: Array, masks: Array, nearest: NearestSoFar) -> None:
    """Bring the masked rows up to date with a centre of shape (1, n_columns)."""
    for panel in range(len(masks)):
        hopeful = masks[panel] & _filled_lanes(rows, panel)
        while hopeful:
            row, hopeful = unsigned(panel * LANES + lowest_bit(hopeful)), hopeful & (hopeful - 1)
            distance = min(quick_squared_distance(rows.X, row, centre, 0), nearest.distances[row])
            nearest.distances[row], nearest.bars[row] = distance, rows.bound.sketch_bar(distance)


@kernel
def fill_distances_to_own(X: Array, centres: Array, labels: Array, distances: Array) -> None:
    for row in range(len(X)):
        distances[row] = quick_squared_distance(X, row, centres, labels[row])
