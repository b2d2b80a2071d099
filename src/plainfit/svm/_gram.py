"""The kernel matrix of the training rows, which is never held whole."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

import numpy as np

from plainfit._data.blocks import read_only, row_slices
from plainfit._data.features import Matrix
from plainfit._distance.dense import DenseSums
from plainfit._distance.inputs import cells_per_row, is_sparse
from plainfit._distance.matrix import Strip, dense_strip_rows
from plainfit._distance.measures import Gaussian, Measure, Precomputed, Sums
from plainfit._distance.terms import Array
from plainfit._distance.tiles import INTEGER_LANES, unsigned
from plainfit._runtime.kernels import kernel
from plainfit._runtime.threads import parallel_map
from plainfit.svm._gaussian import fill_gaussian_rows

_NO_SLOT = -1
_ROWS_AT_ONCE = 96
_WORK_PER_THREAD = 1 << 19
_LOOK_UP_WORK = 20  # Reading one value from a kept row takes about this many operations.
_SPARSE_STRIP, _GAUSSIAN_STRIP_CELLS = 1 << 12, 1 << 21


class Gram:
    """Blocks of K for the chosen rows of X. Subclasses add `product`, which is coefs @ K[rows]."""

    def __init__(self, measure: Measure, X: Matrix, rows: Array) -> None:
        self.measure, self.n_rows = measure, len(rows)
        if isinstance(measure, Precomputed):
            self.X, self.places, self.Y = X, rows, rows[:, None]
        else:
            self.X = self.Y = X[rows]
            self.places = np.arange(len(rows))

    def block(self, rows: Array) -> Array:
        """K[rows][:, rows]"""
        return self.values(rows, self.against(rows))

    def against(self, columns: Any) -> Sums:
        return self.measure.against(self.Y[columns])

    def values(self, rows: Any, sums_with: Sums) -> Array:
        """K[rows], in the columns that `sums_with` is against and perhaps spare ones."""
        with np.errstate(all="ignore"):
            return self.measure.finish(sums_with(self.X[self.places[rows]]))


class LinearGram(Gram):
    def product(self, rows: Array, coefs: Array) -> Array:
        return self.X @ (coefs @ self.X[rows])


class CachedGram(Gram):
    """It keeps the rows of K that were used last, as many as fit in `cache_bytes`."""

    def __init__(
        self, measure: Measure, X: Matrix, rows: Array, cache_bytes: float, n_threads: int
    ) -> None:
        super().__init__(measure, X, rows)
        self.n_threads, self.clock = n_threads, 0
        row_bytes = self.n_rows * np.dtype(measure.dtype).itemsize
        n_slots = int(min(self.n_rows, max(2, cache_bytes / row_bytes)))
        width = self.n_rows + -self.n_rows % INTEGER_LANES  # Room for whole panels.
        self.cache: Array = np.empty((n_slots, width), measure.dtype)
        self.slot_of = np.full(self.n_rows + 1, _NO_SLOT)  # Empty slots own the spare entry.
        self.owners, self.last_used = np.full(n_slots, self.n_rows), np.zeros(n_slots, np.intp)
        self.pair_work = measure.pair_work(cells_per_row(self.Y))

    def block(self, rows: Array) -> Array:
        """Dear values are looked up, if either of their two rows is kept."""
        is_dear = is_sparse(self.Y) or self.pair_work >= _LOOK_UP_WORK
        if not (is_dear and self.measure.is_symmetric):
            return self._computed_block(rows)
        slots, K = self.slot_of[rows], np.empty((len(rows), len(rows)), self.cache.dtype)
        missing = np.flatnonzero(slots == _NO_SLOT)
        among_missing = self._computed_block(rows[missing]) if len(missing) else K
        _assemble_block(self.cache, slots, rows, missing, among_missing, K)
        return K

    def _computed_block(self, rows: Array) -> Array:
        n_threads = min(self.n_threads, len(rows) ** 2 * self.pair_work // _WORK_PER_THREAD)
        if n_threads < 2:
            return super().block(rows)
        K, sums_with = np.empty((len(rows), len(rows)), self.cache.dtype), self.against(rows)

        def fill(part: slice) -> None:
            K[part] = self.values(rows[part], sums_with)[:, : len(rows)]

        parallel_map(fill, row_slices(len(rows), _ROWS_AT_ONCE), n_threads)
        return K

    def product(self, rows: Array, coefs: Array) -> Array:
        total = np.zeros(self.n_rows)
        for part in row_slices(len(rows), len(self.cache)):
            self._add_rows(rows[part], coefs[part], total)
        return total

    def _add_rows(self, rows: Array, coefs: Array, total: Array) -> None:
        missing = self._reserve_slots(rows)
        fill, slots = self._filler(missing), self.slot_of[rows]

        def add_strip(strip: Strip) -> None:
            fill(*strip)
            _add_multiples(self.cache, slots, coefs, strip[0].start, total[strip[0]])

        work = (len(missing) * self.pair_work + len(rows)) * self.n_rows
        parallel_map(add_strip, self._strips, min(self.n_threads, work // _WORK_PER_THREAD))

    @cached_property
    def _strips(self) -> list[Strip]:
        """Equal runs of columns, as many for each thread, with their rows laid out."""
        n_strips = self.n_threads * -(-self.n_rows // (self._longest_strip() * self.n_threads))
        step = -(-self.n_rows // n_strips)
        parts = row_slices(self.n_rows, step + -step % INTEGER_LANES)
        return parallel_map(lambda part: (part, self.against(part)), parts, self.n_threads)

    def _longest_strip(self) -> int:
        """Its rows, and a batch's values with them, stay in the cache."""
        return _SPARSE_STRIP if is_sparse(self.Y) else dense_strip_rows(self.Y.shape[1])

    def _filler(self, rows: Array) -> Callable[[slice, Any], None]:
        """A function that puts one strip of these rows' values into their slots."""
        batches = [
            (self.slot_of[rows[part]], self.X[self.places[rows[part]]])
            for part in row_slices(len(rows), _ROWS_AT_ONCE)
        ]

        def fill(columns: slice, sums_with: Sums) -> None:
            for slots, X in batches:
                with np.errstate(all="ignore"):
                    values = self.measure.finish(sums_with(X))
                self.cache[slots, columns] = values[:, : columns.stop - columns.start]

        return fill

    def _reserve_slots(self, rows: Array) -> Array:
        """Give every row a slot, and return those whose values are not in theirs yet."""
        self.clock += 1
        slots = self.slot_of[rows]
        self.last_used[slots[slots != _NO_SLOT]] = self.clock
        missing = rows[slots == _NO_SLOT]
        stalest = np.argpartition(self.last_used, len(missing) - 1)[: len(missing)]
        self.slot_of[self.owners[stalest]] = _NO_SLOT
        self.slot_of[missing], self.owners[stalest] = stalest, missing
        self.last_used[stalest] = self.clock
        return missing


class GaussianGram(CachedGram):
    """For dense rows, a strip takes one compiled call, so threads seldom wait for Python."""

    def _longest_strip(self) -> int:
        return 1 + _GAUSSIAN_STRIP_CELLS // int(self.Y.shape[1])

    def _filler(self, rows: Array) -> Callable[[slice, Any], None]:
        X, slots = read_only(self.X[rows], self.cache.dtype), self.slot_of[rows]
        gamma = float(cast(Gaussian, self.measure).gamma)

        def fill(columns: slice, strip: DenseSums) -> None:
            fill_gaussian_rows(X, strip.panels, gamma, slots, columns.start, self.cache)

        return fill


def check_kernel_values(values: Any) -> Any:
    if not np.isfinite(values).all():
        raise ValueError(
            "The kernel's values are not finite. Scale the columns, or lower gamma or degree."
        )
    return values


@kernel
def _assemble_block(
    cache: Array, slots: Array, rows: Array, missing: Array, among_missing: Array, K: Array
) -> None:
    for i in range(len(rows)):
        if slots[i] != _NO_SLOT:
            kept = cache[slots[i]]
            for j in range(len(rows)):
                K[i, j] = kept[unsigned(rows[j])]
    for at, i in enumerate(missing):
        for j in range(len(rows)):
            K[i, j] = K[j, i]
        for other, j in enumerate(missing):
            K[i, j] = among_missing[at, other]


@kernel
def _add_multiples(cache: Array, slots: Array, coefs: Array, first: int, total: Array) -> None:
    """Add Σ coef × kept row to `total`, in order. Four rows at once come from memory sooner."""
    for at in range(0, len(slots) - 3, 4):
        a, b = cache[slots[at]][first:], cache[slots[at + 1]][first:]
        c, d = cache[slots[at + 2]][first:], cache[slots[at + 3]][first:]
        p, q, r, s = coefs[at], coefs[at + 1], coefs[at + 2], coefs[at + 3]
        for j in range(len(total)):
            total[j] = total[j] + p * a[j] + q * b[j] + r * c[j] + s * d[j]
    for at in range(len(slots) // 4 * 4, len(slots)):
        a, p = cache[slots[at]][first:], coefs[at]
        for j in range(len(total)):
            total[j] += p * a[j]
