"""Dense or sparse rows against so few centres that every distance is simply measured."""

from typing import NamedTuple

import numpy as np

from plainfit._data.blocks import read_only, row_slices
from plainfit._distance.inputs import squared_length
from plainfit._distance.sparse import SparseLines
from plainfit._distance.terms import CANCELLED, Array, SquaredGaps
from plainfit._distance.tiles import (
    TILE_ROWS,
    blank_panels,
    fill_panels,
    six_from,
    store_tile,
    tile,
)
from plainfit._runtime.cores import count_threads
from plainfit._runtime.intrinsics import choose, lowest_bit
from plainfit._runtime.kernels import inline, kernel, subroutine
from plainfit._runtime.simd.across import lane_min, mask_bits
from plainfit._runtime.simd.lanewise import fma
from plainfit._runtime.simd.vector import Vector, load, splat, store
from plainfit._runtime.threads import parallel_map

LANES = 8
_GAPS = SquaredGaps()


class PaneledCentres(NamedTuple):
    exact: Array
    panels: Array
    norms: Array  # Squared, one a lane. Only sparse rows need them.


def paneled_centres(centres: Array) -> PaneledCentres:
    centres, panels = read_only(centres, np.float64), blank_panels(centres.shape, np.float64, LANES)
    fill_panels(centres, np.arange(len(centres)), panels)
    return PaneledCentres(centres, panels, np.empty(len(panels) * LANES))


def centres_for_sparse(n_cells: int, centres: Array) -> PaneledCentres:
    """Panels are left out if the rows have too few cells to repay them."""
    if n_cells > centres.shape[1]:
        readied = paneled_centres(centres)
    else:
        norms = np.empty(len(centres) + -len(centres) % LANES)
        readied = PaneledCentres(read_only(centres, np.float64), np.empty((0, 0, LANES)), norms)
    n_threads = count_threads(work=centres.size / 4)
    parts = row_slices(len(centres), len(centres) // n_threads)
    parallel_map(lambda at: _fill_norms(readied.exact[at], readied.norms[at]), parts, n_threads)
    readied.norms[len(centres) :] = readied.norms[len(centres) - 1]
    return readied


@kernel
def _fill_norms(centres: Array, norms: Array) -> None:
    for i in range(len(centres)):
        norms[i] = squared_length(centres[i])


def squares_to_centres(X: Array | SparseLines, centres: PaneledCentres) -> Array:
    """The squared distance from each row to each centre. Spare columns repeat the last."""
    if isinstance(X, SparseLines):
        squares = np.empty((len(X.starts) - 1, len(centres.norms)))
        _fill_sparse_squares(X, centres, squares)
    else:
        squares = np.empty((len(X), len(centres.norms)))
        _fill_dense_squares(X, centres.panels, squares)
    return squares


@kernel
def _fill_dense_squares(X: Array, panels: Array, squares: Array) -> None:
    for first in range(0, len(X), TILE_ROWS):
        picks = six_from(first, len(X))
        for panel in range(len(panels)):
            sums = tile(_GAPS, X, picks, panels, panel, splat(0.0, LANES))
            store_tile(squares, picks, panel * LANES, sums)


@kernel
def _fill_sparse_squares(X: SparseLines, centres: PaneledCentres, squares: Array) -> None:
    last = len(centres.exact) - 1
    for first in range(0, len(centres.norms), LANES):
        for i in range(len(squares)):
            places = X.places[X.starts[i] : X.starts[i + 1]]
            values = X.values[X.starts[i] : X.starts[i + 1]]
            products = _products(places, values, centres, first, squares[i])
            alone = squared_length(values) + load(centres.norms, first, LANES)
            store(squares[i], first, alone - 2 * products)
            lost = mask_bits(alone - 2 * products < CANCELLED * alone)
            while lost:
                centre, lost = first + lowest_bit(lost), lost & (lost - 1)
                squares[i, centre] = _merged_square(
                    places, values, centres.exact[min(centre, last)]
                )


@inline
def _products(
    places: Array, values: Array, centres: PaneledCentres, first: int, scratch: Array
) -> Vector:
    """Of a sparse row with the centres from `first` on."""
    if not len(centres.panels):
        for place in range(first, first + LANES):
            centre, product = centres.exact[min(place, len(centres.exact) - 1)], splat(0.0, 1)
            for at in range(len(places)):
                product = fma(load(centre, places[at], 1), values[at], product)
            store(scratch, place, product)
        return load(scratch, first, LANES)
    panel, products = centres.panels[first // LANES], splat(0.0, LANES)
    for at in range(len(places)):
        products = fma(load(panel, places[at] * LANES, LANES), values[at], products)
    return products


@subroutine
def _merged_square(places: Array, values: Array, centre: Array) -> float:
    total, at = 0.0, 0
    for column in range(len(centre)):
        is_stored = at < len(places) and places[at] == column
        total += ((values[at] if is_stored else 0.0) - centre[column]) ** 2
        at += is_stored
    return total


@kernel
def fill_first_minima(squares: Array, places: Array) -> None:
    """`squares.argmin(axis=1)`, which NumPy does slowly for short rows."""
    width = squares.shape[1]
    for i in range(len(squares)):
        place, least = 0, np.inf
        for first in range(0, width, LANES):
            some = load(squares, i * width + first, LANES)
            lowest = lane_min(some)
            place = choose(lowest < least, first + lowest_bit(mask_bits(some == lowest)), place)
            least = min(lowest, least)
        places[i] = place
