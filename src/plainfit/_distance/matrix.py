"""A measure between all pairs of rows, one block at a time."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import DTypeLike

from plainfit._data.blocks import row_slices
from plainfit._data.features import Matrix
from plainfit._distance.inputs import cells_per_row, check_width, is_sparse, stored_like
from plainfit._distance.measures import Measure, Precomputed
from plainfit._distance.terms import Array
from plainfit._runtime.cores import count_threads, single_threaded_blas
from plainfit._runtime.progress import progress_bar
from plainfit._runtime.threads import parallel_map

_BLOCK_CELLS = 1 << 16  # Half a megabyte, which stays in the cache between steps.
_DENSE_STRIP, _SPARSE_STRIP = 1 << 10, 1 << 15
_MAX_TASK_WORK = 1 << 30


class Targets:
    """Prepared rows Y, in strips that are laid out once for any number of comparisons."""

    def __init__(self, measure: Measure, Y: Matrix, strip_rows: int | None = None) -> None:
        self.measure, self.like = measure, Y[:1]
        self.n_rows = Y.shape[0]
        self.work_per_row = self.n_rows * measure.pair_work(cells_per_row(Y))
        self.strip_rows = strip_rows or (_SPARSE_STRIP if is_sparse(Y) else _DENSE_STRIP)
        self.strips = [
            (columns, measure.against(Y[columns]))
            for columns in row_slices(self.n_rows, self.strip_rows)
        ]

    def block_rows(self, n_columns: int) -> int:
        """How many rows of this width to compare at once."""
        widest = max(min(self.strip_rows, self.n_rows), 1 if is_sparse(self.like) else n_columns)
        step = self.measure.rows_at_once
        cached = max(2 * step, _BLOCK_CELLS // widest)
        return max(1, min(cached, _MAX_TASK_WORK // max(1, self.work_per_row)) // step) * step

    def blocks(self, X: Matrix) -> Iterator[tuple[slice, Array]]:
        """Each strip's place among the rows of Y, and its values with the prepared rows X."""
        X = stored_like(X, self.like)
        for columns, sums_with in self.strips:
            yield columns, self.measure.finish(sums_with(X))[:, : columns.stop - columns.start]

    def for_rows(
        self,
        X: Matrix,
        task: Callable[[slice], None],
        n_jobs: int | None,
        progress: str | None = None,
    ) -> None:
        """Call `task(rows)`, on any thread, for as many rows of X at a time as suit `blocks`."""
        if not isinstance(self.measure, Precomputed):
            check_width(X, self.like)
        parts = row_slices(X.shape[0], self.block_rows(X.shape[1]))
        n_threads = count_threads(self.measure.threads(n_jobs), work=X.shape[0] * self.work_per_row)

        with progress_bar(progress or "", len(parts), show=bool(progress)) as advance:
            if n_threads == 1:
                parallel_map(task, parts, 1, advance)
                return
            with single_threaded_blas():
                parallel_map(task, parts, n_threads, advance)

    def matrix(self, X: Matrix, dtype: DTypeLike = np.float64, n_jobs: int | None = None) -> Array:
        """All the values, shaped (len(X), len(Y))."""
        values = np.empty((X.shape[0], self.n_rows), dtype)
        on_errors = np.geterr()  # Other threads would not know the caller's.

        def fill(rows: slice) -> None:
            with np.errstate(**on_errors):
                for columns, block in self.blocks(X[rows]):
                    values[rows, columns] = block

        self.for_rows(X, fill, n_jobs)
        return values
