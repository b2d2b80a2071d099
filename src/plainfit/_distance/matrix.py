"""A measure between all pairs of rows, one block at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from plainfit._data.blocks import row_slices
from plainfit._data.features import Matrix
from plainfit._distance.inputs import cells_per_row, check_width, is_sparse, stored_like
from plainfit._distance.measures import Measure, Precomputed, Sums
from plainfit._distance.terms import Array
from plainfit._runtime.cores import count_threads, single_threaded_blas
from plainfit._runtime.progress import progress_bar
from plainfit._runtime.threads import parallel_map

type Strip = tuple[slice, Sums]

_BLOCK_CELLS = 1 << 17  # It stays in the cache between steps, and outlasts their share of Python.
_STRIP_CELLS = 1 << 18
_STRIP_STEP = 96  # Whole tiles, and whole panels of any width.
_DENSE_STRIP, _SQUARE_STRIP, _SPARSE_STRIP = 11 * _STRIP_STEP, 3 * _STRIP_STEP, 1 << 15
_LEAST_TILES = 8  # For each time that a strip is read from memory.
_MAX_TASK_WORK = 1 << 30


class Targets:
    """Prepared rows Y, in strips that are laid out once for any number of comparisons."""

    def __init__(
        self, measure: Measure, Y: Matrix, n_jobs: int | None, longest: int = _DENSE_STRIP
    ) -> None:
        self.measure, self.like, self.n_jobs = measure, Y[:1], measure.threads(n_jobs)
        self.n_rows, n_columns = Y.shape
        self.work_per_row = self.n_rows * measure.pair_work(cells_per_row(Y))
        self.strip_rows = _SPARSE_STRIP if is_sparse(Y) else dense_strip_rows(n_columns, longest)
        self.strips: list[Strip] = parallel_map(
            lambda columns: (columns, measure.against(Y[columns])),
            row_slices(self.n_rows, self.strip_rows),
            count_threads(self.n_jobs, work=Y.size),
        )

    def block_rows(self, n_columns: int) -> int:
        """How many rows of this width to compare at once."""
        widest = max(min(self.strip_rows, self.n_rows), 1 if is_sparse(self.like) else n_columns)
        step = self.measure.rows_at_once
        cached = max(_LEAST_TILES * step, _BLOCK_CELLS // widest)
        return max(1, min(cached, _MAX_TASK_WORK // max(1, self.work_per_row)) // step) * step

    def blocks(self, X: Matrix) -> Iterator[tuple[slice, Array]]:
        """Each strip's place among the rows of Y, and its values with the prepared rows X."""
        X = stored_like(X, self.like)
        return ((strip[0], self.values(X, strip)) for strip in self.strips)

    def values(self, X: Matrix, strip: Strip) -> Array:
        columns, sums_with = strip
        return self.measure.finish(sums_with(X))[:, : columns.stop - columns.start]

    def for_rows(self, X: Matrix, task: Callable[[slice], None], progress: str = "") -> None:
        """Call `task(rows)`, on any thread, for as many rows of X at a time as suit `blocks`."""
        if not isinstance(self.measure, Precomputed):
            check_width(X, self.like)
        parts = row_slices(X.shape[0], self.block_rows(X.shape[1]))
        run_parts(task, parts, self.threads_for(X), progress)

    def threads_for(self, X: Matrix) -> int:
        return count_threads(self.n_jobs, work=X.shape[0] * self.work_per_row)

    def matrix(self, X: Matrix, dtype: DTypeLike = np.float64) -> Array:
        """All the values, shaped (len(X), len(Y))."""
        values = np.empty((X.shape[0], self.n_rows), dtype)

        def fill(rows: slice) -> None:
            for columns, block in self.blocks(X[rows]):
                values[rows, columns] = block

        self.for_rows(X, fill)
        return values


def dense_strip_rows(n_columns: int, longest: int = _DENSE_STRIP) -> int:
    return min(max(1, _STRIP_CELLS // n_columns // _STRIP_STEP) * _STRIP_STEP, longest)


def run_parts(
    task: Callable[[Any], Any], parts: Sequence[Any], n_threads: int, progress: str = ""
) -> list[Any]:
    """`parallel_map` for tasks that use NumPy and BLAS, with a bar if `progress` names one."""
    with progress_bar(progress, len(parts), show=bool(progress)) as advance:
        if min(n_threads, len(parts)) <= 1:
            return parallel_map(task, parts, 1, advance)
        on_errors: Any = np.geterr()  # Other threads would not know the caller's.
        with single_threaded_blas():
            return parallel_map(np.errstate(**on_errors)(task), parts, n_threads, advance)


def square_matrix(measure: Measure, X: Matrix, dtype: DTypeLike, n_jobs: int | None) -> Array:
    """The values of prepared rows with each other. A block also serves as its mirror image."""
    if is_sparse(X) or not measure.is_symmetric:
        return Targets(measure, X, n_jobs).matrix(X, dtype)
    targets, values = Targets(measure, X, n_jobs, _SQUARE_STRIP), np.empty((len(X), len(X)), dtype)

    def fill(strips: tuple[Strip, Strip]) -> None:
        (rows, _), (columns, _) = strips
        values[rows, columns] = block = targets.values(X[rows], strips[1])
        if rows != columns:
            values[columns, rows] = block.T

    run_parts(fill, list(combinations_with_replacement(targets.strips, 2)), targets.threads_for(X))
    return values
