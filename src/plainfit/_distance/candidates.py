"""Candidates for one more centre. Only the rows that a sketch cannot rule out are measured."""

from typing import NamedTuple

import numpy as np

from plainfit._distance.centres import (
    LANES,
    SketchedCentres,
    SketchedRows,
    filled_lanes,
    score_panel,
    scores_of,
)
from plainfit._distance.sketch import FARTHEST
from plainfit._distance.terms import Array, quick_squared_distance
from plainfit._distance.tiles import unsigned
from plainfit._runtime.dot import dot
from plainfit._runtime.intrinsics import lowest_bit, prefetch
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.simd.across import mask_bits
from plainfit._runtime.simd.vector import load

_PANELS_AT_ONCE = 16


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
    scores = np.empty((len(gains), LANES), np.int32)
    _try_centres(rows, weights, centres, nearest, scores, _blank_list(), gains, masks)
    return gains, masks


def accept_centre(
    rows: SketchedRows, weights: Array, centre: Array, masks: Array, nearest: NearestSoFar
) -> float:
    """Update the masked rows for a centre of shape (1, n_columns). Return Σ weight × distance."""
    return _accept_centre(rows, weights, centre, masks, _blank_list(), nearest)


def _blank_list() -> Array:
    return np.empty(_PANELS_AT_ONCE * LANES, np.uintp)


@kernel
def _try_centres(
    rows: SketchedRows,
    weights: Array,
    centres: SketchedCentres,
    nearest: NearestSoFar,
    scores: Array,
    listed: Array,
    gains: Array,
    masks: Array,
) -> None:
    for first in range(0, len(rows.panels), _PANELS_AT_ONCE):
        for panel in range(first, min(first + _PANELS_AT_ONCE, len(rows.panels))):
            score_panel(rows, panel, centres, scores)
            bars = load(nearest.bars, panel * LANES, LANES)
            for centre in range(len(scores)):
                masks[centre, panel] = mask_bits(scores_of(centres, centre, scores) <= bars)
        for centre in range(len(scores)):
            gain = 0.0
            for row in listed[: _list_rows(rows, masks[centre], first, listed)]:
                distance = quick_squared_distance(rows.X, row, centres.exact, centre)
                gain += weights[row] * max(nearest.distances[row] - distance, 0.0)
            gains[centre] += gain


@kernel
def _accept_centre(
    rows: SketchedRows,
    weights: Array,
    centre: Array,
    masks: Array,
    listed: Array,
    nearest: NearestSoFar,
) -> float:
    for first in range(0, len(masks), _PANELS_AT_ONCE):
        for row in listed[: _list_rows(rows, masks, first, listed)]:
            distance = min(quick_squared_distance(rows.X, row, centre, 0), nearest.distances[row])
            nearest.distances[row], nearest.bars[row] = distance, rows.bound.sketch_bar(distance)
    return dot(weights, nearest.distances)


@inline
def _list_rows(rows: SketchedRows, masks: Array, first: int, listed: Array) -> int:
    """List and count the masked rows of a few panels, which then come from memory together."""
    count, width = 0, rows.X.shape[1]
    for panel in range(first, min(first + _PANELS_AT_ONCE, len(masks))):
        mask = masks[panel] & filled_lanes(rows, panel)
        while mask:
            row, mask = panel * LANES + lowest_bit(mask), mask & (mask - 1)
            prefetch(rows.X, row * width)
            prefetch(rows.X, (row + 1) * width - 1)
            listed[unsigned(count)], count = row, count + 1
    return count
