"""The kernel matrix of the training rows, which is never held whole."""

from functools import cached_property
from typing import Any

import numpy as np

from plainfit._data.blocks import row_slices
from plainfit._data.features import Matrix
from plainfit._distance.matrix import Targets
from plainfit._distance.measures import Measure, Precomputed, Sums
from plainfit._distance.terms import Array
from plainfit._runtime.kernels import kernel
from plainfit._runtime.threads import parallel_map

_NO_SLOT = -1
_ROWS_AT_ONCE = 96
_WORK_PER_THREAD = 1 << 19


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
        self.cache: Array = np.empty((n_slots, self.n_rows), measure.dtype)
        self.slot_of = np.full(self.n_rows + 1, _NO_SLOT)  # Empty slots own the spare entry.
        self.owners, self.last_used = np.full(n_slots, self.n_rows), np.zeros(n_slots, np.intp)

    @cached_property
    def targets(self) -> Targets:
        return Targets(self.measure, self.Y, self.n_threads)

    def product(self, rows: Array, coefs: Array) -> Array:
        total = np.zeros(self.n_rows)
        for part in row_slices(len(rows), len(self.cache)):
            self._add_rows(rows[part], coefs[part], total)
        return total

    def _add_rows(self, rows: Array, coefs: Array, total: Array) -> None:
        missing = self._reserve_slots(rows)
        batches = [
            (self.slot_of[missing[part]], self.X[self.places[missing[part]]])
            for part in row_slices(len(missing), _ROWS_AT_ONCE)
        ]
        slots = self.slot_of[rows]

        def add_strip(strip: tuple[slice, Sums]) -> None:
            columns, sums_with = strip
            for new_slots, X in batches:
                with np.errstate(all="ignore"):
                    values = self.measure.finish(sums_with(X))
                self.cache[new_slots, columns] = values[:, : columns.stop - columns.start]
            _add_multiples(self.cache, slots, coefs, columns.start, total[columns])

        work = len(missing) * self.targets.work_per_row + len(rows) * self.n_rows
        parallel_map(add_strip, self.targets.strips, min(self.n_threads, work // _WORK_PER_THREAD))

    def _reserve_slots(self, rows: Array) -> Array:
        """Give every row a slot, and return those whose values are not in theirs yet."""
        self.clock += 1
        slots = self.slot_of[rows]
        self.last_used[slots[slots != _NO_SLOT]] = self.clock
        missing = rows[slots == _NO_SLOT]
        stalest = np.argsort(self.last_used, kind="stable")[: len(missing)]
        self.slot_of[self.owners[stalest]] = _NO_SLOT
        self.slot_of[missing], self.owners[stalest] = stalest, missing
        self.last_used[stalest] = self.clock
        return missing


def check_kernel_values(values: Any) -> Any:
    if not np.isfinite(values).all():
        raise ValueError(
            "The kernel's values are not finite. Scale the columns, or lower gamma or degree."
        )
    return values


@kernel
def _add_multiples(cache: Array, slots: Array, coefs: Array, first: int, total: Array) -> None:
    for at in range(len(slots)):
        values, coef = cache[slots[at], first:], coefs[at]
        for column in range(len(total)):
            total[column] += coef * values[column]
