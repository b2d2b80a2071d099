"""The route for a few queries or a few wide rows, which would not repay laying out the rows.

One matrix product gives ½‖x − q‖² = ½‖x‖² − x·q + ½‖q‖² to within a known error. Only the rows that
this cannot rule out are measured.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._data.blocks import read_only, row_slices
from plainfit._distance.dense import DenseSums
from plainfit._distance.found import FoundSoFar, offer
from plainfit._distance.inputs import squared_length
from plainfit._distance.sketch import evenly_spaced
from plainfit._distance.terms import ROUNDING, Array, PlainProducts
from plainfit._distance.tiles import unsigned
from plainfit._runtime.cores import count_threads
from plainfit._runtime.intrinsics import lowest_bit
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.simd.across import mask_bits
from plainfit._runtime.simd.lanewise import minimum
from plainfit._runtime.simd.vector import Vector, load, store
from plainfit._runtime.threads import parallel_map

MOST_QUERIES = 128

_LANES = 16
_STRIP_SCORES, _STRIP_WORK = 1 << 18, 1 << 32
_CELLS_AT_ONCE = 1 << 19
_LARGEST_HALF = 1e30  # Products stay finite in float32.


def resolves_rows(X: Array, dtype: Any) -> bool:
    """False if this type's error would hide the distances, as it does far from the origin."""
    sample = evenly_spaced(X, 8).astype(np.float64)
    gaps = sample[1:] - sample[:-1]
    typical = np.sort(np.vecdot(gaps, gaps))[len(gaps) // 2]
    largest, (error, least_error) = np.vecdot(sample, sample).max() / 2, _errors(X.shape[1], dtype)
    return bool(largest < _LARGEST_HALF and error * largest + least_error < typical / 256)


def _errors(n_columns: int, dtype: Any) -> tuple[float, float]:
    """A score is off by this share of the row's half and the query's, or near 0 by this amount.

    Each of its two sums rounds once a column, in any order.
    """
    precision, n_roundings = np.finfo(dtype), n_columns + 16
    return n_roundings * float(precision.eps), n_roundings * float(precision.tiny)


class ProductRoute:
    """Euclidean neighbours among dense rows X. Many queries repay a copy of X in float32."""

    task_queries = MOST_QUERIES

    def __init__(self, X: Array, n_jobs: int | None, *, has_many_queries: bool) -> None:
        # Threads share the queries if there are many, and otherwise the rows.
        self.X, self.work_per_query = read_only(X), X.size // 16 if has_many_queries else 0
        self.n_jobs = 1 if has_many_queries else n_jobs
        is_single = has_many_queries and resolves_rows(X, np.float32)
        with np.errstate(over="ignore"):
            self.rounded = read_only(X, np.float32 if is_single else None)
        self.error, self.least_error = _errors(X.shape[1], self.rounded.dtype)
        # The first scan finds the halves, while it has the rows in the cache.
        self.halves, self.has_halves = np.empty(len(X), self.rounded.dtype), False

    def place(self, Q: Array, k: int) -> tuple[Array, Array]:
        return Q, np.arange(len(Q))

    def scan(self, Q: Array, picked: Array, found: FoundSoFar) -> None:
        exact = read_only(Q[picked[0] : picked[-1] + 1], np.float64)
        strip_rows = min(_STRIP_SCORES // max(len(exact), _LANES), 1 + _STRIP_WORK // exact.size)
        n_wanted = found.k and found.k + int(found.own_rows[0] >= 0)
        products_with = DenseSums(PlainProducts(), exact, self.rounded.dtype)
        _fill_halves(exact, halves := np.empty(len(exact)))
        with np.errstate(all="ignore"):
            for rows in row_slices(len(self.X), strip_rows):
                strip = self._multiply(rows, products_with, len(exact))
                is_safe = halves + float(strip.halves.max()) < _LARGEST_HALF
                errors = np.where(is_safe, self.error * halves + self.least_error, np.inf)
                bars = found.limits * (ROUNDING / 2) - halves
                if 0 < n_wanted <= len(strip.halves) and np.isinf(found.limits).any():
                    bars = np.minimum(bars, _reached_by(n_wanted, strip) + errors)
                near, queries = _pairs_within(bars + errors, strip)
                _offer_pairs(self.X, rows.start + near, exact, queries, found)
        self.has_halves = True

    def _multiply(self, rows: slice, products_with: DenseSums, n_queries: int) -> "ProductStrip":
        X, halves, width = self.rounded[rows], self.halves[rows], products_with.width
        products = np.empty(len(X) * width + _LANES, X.dtype)
        table = products[:-_LANES].reshape(len(X), width)

        def fill(part: slice) -> None:
            if not self.has_halves:
                _fill_halves(X[part], halves[part])
            products_with.fill(X[part], table[part])

        n_threads = count_threads(self.n_jobs, work=X.size * width / 64)
        part_rows = min(-(-len(X) // n_threads), max(_LANES, _CELLS_AT_ONCE // X.shape[1]))
        parallel_map(fill, row_slices(len(X), part_rows), n_threads)
        return ProductStrip(halves, self.error, products, width, n_queries)


@kernel
def _fill_halves(X: Array, halves: Array) -> None:
    for i in range(len(X)):
        halves[i] = squared_length(X[i]) / 2


class ProductStrip(NamedTuple):
    """Some rows against the queries. A score is ½‖x‖² − x·q, which ranks a query's rows."""

    halves: Array
    error: float  # As a share of a half.
    products: Array  # (n_rows, width) flattened, and then a vector's worth of spare cells.
    width: int
    n_queries: int


@inline
def _scores(strip: ProductStrip, row: int, first: int, side: int) -> Vector:
    """With the row's part of their error added, or for a `side` of −1 taken off."""
    half = strip.halves[row] * (1 + side * strip.error)
    return half - load(strip.products, row * strip.width + first, _LANES)


def _reached_by(n_rows: int, strip: ProductStrip) -> Array:
    """For each query, a low score that `n_rows` rows do not exceed: each the best of a group."""
    minima = np.full((4 * n_rows, strip.n_queries + _LANES), np.inf, strip.products.dtype)
    _lower_minima(strip, minima)
    return np.sort(minima[:, : strip.n_queries], axis=0)[n_rows - 1]


@kernel
def _lower_minima(strip: ProductStrip, minima: Array) -> None:
    for row in range(len(strip.halves)):
        group = row % len(minima) * minima.shape[1]
        for first in range(0, strip.n_queries, _LANES):
            least = minimum(load(minima, group + first, _LANES), _scores(strip, row, first, 1))
            store(minima, group + first, least)


def _pairs_within(bars: Array, strip: ProductStrip) -> tuple[Array, Array]:
    """The rows and queries whose score is not above the query's bar. NaN rules nothing out."""
    padded = np.zeros(len(bars) + _LANES, strip.products.dtype)
    padded[: len(bars)] = bars
    rows, queries = np.empty((2, len(strip.halves) * len(bars)), np.intp)
    n_pairs = _list_pairs(padded, strip, rows, queries)
    return rows[:n_pairs], queries[:n_pairs]


@kernel
def _list_pairs(bars: Array, strip: ProductStrip, rows: Array, queries: Array) -> int:
    n_pairs = 0
    for row in range(len(strip.halves)):
        for first in range(0, strip.n_queries, _LANES):
            near = ~mask_bits(_scores(strip, row, first, -1) > load(bars, first, _LANES))
            near &= (1 << min(_LANES, strip.n_queries - first)) - 1
            while near:
                rows[n_pairs], queries[n_pairs] = row, first + lowest_bit(near)
                n_pairs, near = n_pairs + 1, near & (near - 1)
    return n_pairs


@kernel
def _offer_pairs(X: Array, rows: Array, Q: Array, queries: Array, found: FoundSoFar) -> None:
    for first in range(0, len(rows), 4):
        distances = _four_squared_distances(X, rows, Q, queries, first)
        for at in range(first, min(first + 4, len(rows))):
            offer(found, unsigned(queries[at]), rows[at], distances[at - first])


@inline
def _four_squared_distances(
    X: Array, rows: Array, Q: Array, queries: Array, first: int
) -> tuple[float, ...]:
    """`squared_distance` of four pairs side by side, since each sum waits for its last term."""
    last = len(rows) - 1
    i, j, k, m = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
    xa, xb, xc, xd = X[rows[i]], X[rows[j]], X[rows[k]], X[rows[m]]
    qa, qb, qc, qd = Q[queries[i]], Q[queries[j]], Q[queries[k]], Q[queries[m]]
    a = b = c = d = 0.0
    for column in range(X.shape[1]):
        a += (xa[column] - qa[column]) ** 2
        b += (xb[column] - qb[column]) ** 2
        c += (xc[column] - qc[column]) ** 2
        d += (xd[column] - qd[column]) ** 2
    return a, b, c, d
