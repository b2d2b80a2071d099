"""Dense or sparse rows against so few centres that every distance is simply measured."""

from typing import NamedTuple

import numpy as np

from plainfit._data.blocks import read_only, row_slices
from plainfit._distance.inputs import LARGEST, check_magnitudes, squared_length
from plainfit._distance.sparse import SparseLines
from plainfit._distance.terms import CANCELLED, Array, SquaredGaps
from plainfit._distance.tiles import (
    TILE_ROWS,
    blank_panels,
    fill_panels,
    six_from,
    store_tile,
    tile,
    unsigned,
)
from plainfit._runtime.cores import count_threads
from plainfit._runtime.intrinsics import choose, lowest_bit, prefetch
from plainfit._runtime.kernels import kernel, subroutine
from plainfit._runtime.simd.across import lane_min, mask_bits
from plainfit._runtime.simd.lanewise import fma
from plainfit._runtime.simd.vector import load, splat, store
from plainfit._runtime.threads import parallel_map

LANES = 8
_ROWS_AT_ONCE = 16 * TILE_ROWS  # Their distances stay in the nearest cache.
_CELLS_AHEAD = unsigned(32)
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
    """Panels are left out if the rows have too few cells to repay them. Norms check the centres."""
    if n_cells > centres.shape[1]:
        readied = paneled_centres(centres)
    else:
        norms = np.empty(len(centres) + -len(centres) % LANES)
        readied = PaneledCentres(read_only(centres, np.float64), np.empty((0, 0, LANES)), norms)
    n_threads = count_threads(work=centres.size / 4)
    parts = row_slices(len(centres), len(centres) // n_threads)
    parallel_map(lambda at: _fill_norms(readied.exact[at], readied.norms[at]), parts, n_threads)
    if not readied.norms[: len(centres)].max() <= LARGEST**2:
        check_magnitudes(centres, "cluster_centers_")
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
        if len(centres.panels):
            _fill_products_by_panel(X, centres.panels, squares)
        else:
            _fill_products_by_centre(X, centres.exact, squares)
        _products_to_squares(X, centres, squares)
    else:
        squares = np.empty((len(X), len(centres.norms)))
        _fill_dense_squares(X, centres.panels, squares)
    return squares


def fill_nearest(X: Array | SparseLines, centres: PaneledCentres, labels: Array) -> None:
    """The number of each row's nearest centre; of several, the lowest."""
    if isinstance(X, SparseLines):
        _fill_first_minima(squares_to_centres(X, centres), labels)
    else:
        _label_dense_rows(X, centres.panels, np.empty((_ROWS_AT_ONCE, len(centres.norms))), labels)


@kernel
def _label_dense_rows(X: Array, panels: Array, squares: Array, labels: Array) -> None:
    for first in range(0, len(X), len(squares)):
        last = first + len(squares)
        _fill_dense_squares(X[first:last], panels, squares)
        _fill_first_minima(squares, labels[first:last])


@kernel
def _fill_dense_squares(X: Array, panels: Array, squares: Array) -> None:
    for first in range(0, len(X), TILE_ROWS):
        picks = six_from(first, len(X))
        for panel in range(len(panels)):
            sums = tile(_GAPS, X, picks, panels, panel, splat(0.0, LANES))
            store_tile(squares, picks, panel * LANES, sums)


@kernel
def _fill_products_by_panel(X: SparseLines, panels: Array, products: Array) -> None:
    for panel in range(len(panels)):
        for i in range(len(products)):
            total = splat(0.0, LANES)
            for at in range(unsigned(X.starts[i]), unsigned(X.starts[i + 1])):
                total = fma(load(panels[panel], X.places[at] * LANES, LANES), X.values[at], total)
            store(products[i], panel * LANES, total)


@kernel
def _fill_products_by_centre(X: SparseLines, centres: Array, products: Array) -> None:
    last = unsigned(len(X.places) - 1)
    for place in range(products.shape[1]):
        centre = centres[min(place, len(centres) - 1)]
        for i in range(len(products)):
            total = splat(0.0, 1)
            for at in range(unsigned(X.starts[i]), unsigned(X.starts[i + 1])):
                prefetch(centre, X.places[min(at + _CELLS_AHEAD, last)])
                total = fma(load(centre, X.places[at], 1), X.values[at], total)
            store(products[i], place, total)


@kernel
def _products_to_squares(X: SparseLines, centres: PaneledCentres, sums: Array) -> None:
    """‖x‖² − 2x·c + ‖c‖², measured afresh where that cancels."""
    for i in range(len(sums)):
        cells = slice(X.starts[i], X.starts[i + 1])
        norm = squared_length(X.values[cells])
        for first in range(0, len(centres.norms), LANES):
            alone = norm + load(centres.norms, first, LANES)
            squares = alone - 2 * load(sums[i], first, LANES)
            store(sums[i], first, squares)
            lost = mask_bits(squares < CANCELLED * alone)
            while lost:
                place, lost = first + lowest_bit(lost), lost & (lost - 1)
                centre = centres.exact[min(place, len(centres.exact) - 1)]
                sums[i, place] = _merged_square(X.places[cells], X.values[cells], centre)


@subroutine
def _merged_square(places: Array, values: Array, centre: Array) -> float:
    total, start = 0.0, 0
    for at, column in enumerate(places):
        total += squared_length(centre[start:column]) + (values[at] - centre[column]) ** 2
        start = column + 1
    return total + squared_length(centre[start:])


@kernel
def _fill_first_minima(squares: Array, places: Array) -> None:
    """`squares.argmin(axis=1)`, which NumPy does slowly for short rows."""
    width = squares.shape[1]
    for i in range(len(places)):
        place, least = 0, np.inf
        for first in range(0, width, LANES):
            some = load(squares, i * width + first, LANES)
            lowest = lane_min(some)
            place = choose(lowest < least, first + lowest_bit(mask_bits(some == lowest)), place)
            least = min(lowest, least)
        places[i] = place
