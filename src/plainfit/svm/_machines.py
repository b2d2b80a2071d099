"""The margins of new rows under every pair's machine, and the classes' votes."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import scipy.sparse

from plainfit._data.blocks import Block, Rows, read_only, row_slices
from plainfit._data.features import Matrix
from plainfit._data.moments import rough_centre
from plainfit._distance.inputs import best_stored, cells_per_row, is_sparse, stored_like
from plainfit._distance.matrix import Targets, run_parts
from plainfit._distance.measures import Gaussian, Measure
from plainfit._distance.terms import Array
from plainfit._runtime.cores import count_threads
from plainfit.svm._gaussian import GaussianMachines
from plainfit.svm._gram import check_kernel_values
from plainfit.svm._single import shrunk, worst_error

NO_WINNER = -1
_SCREEN_FROM_ROWS, _SCREEN_FROM_WORK = 256, 1 << 26
_BLOCK_WORK, _BLOCK_MARGINS, _BLOCK_STEP = 1 << 23, 1 << 18, 96


class Machines:
    """`vectors` and the columns of `coefs` go class by class."""

    def __init__(
        self, measure: Any, vectors: Matrix, coefs: Array, n_support: Array, intercepts: Array
    ) -> None:
        self.measure, self.vectors, self.coefs = measure, vectors, coefs
        self.n_support, self.intercepts = n_support, intercepts
        self.starts = np.array([0, *accumulate(n_support.tolist())])
        classes = np.arange(len(n_support))
        self.first, self.second = np.nonzero(classes[:, None] < classes)

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the targets, whose panels suit one processor only.
        return Machines, (self.measure, self.vectors, self.coefs, self.n_support, self.intercepts)

    @cached_property
    def _targets(self) -> Targets:
        return Targets(self.measure, best_stored(self.vectors), n_jobs=1)

    def _gaussian(self, vectors: Array, gamma: float) -> GaussianMachines:
        return GaussianMachines(
            read_only(vectors), read_only(self.coefs), self.starts, float(gamma)
        )

    def _is_dense_gaussian(self, X: Matrix) -> bool:
        return isinstance(self.measure, Gaussian) and not (is_sparse(X) or is_sparse(self.vectors))

    @cached_property
    def normals(self) -> Matrix:
        """For a linear kernel: each pair's weights of the columns, sparse if the vectors are."""
        X = self.vectors.astype(np.float64)
        if is_sparse(X):
            one_each = scipy.sparse.eye_array(X.shape[0], format="csc")
            by_pair = self._pair_sums([(slice(0, X.shape[0]), one_each)], X.shape[0]).T
            return scipy.sparse.csc_array(scipy.sparse.csr_array(by_pair) @ X)
        if len(X):
            X -= rough_centre(X)  # The coefficients sum to 0, so an origin would only cancel.
        return self._pair_sums([(slice(0, X.shape[0]), X.T)], X.shape[1]).T

    def _pair_sums(self, blocks: Iterable[tuple[slice, Array]], n_rows: int) -> Array:
        sums = np.zeros((len(self.n_support), n_rows, len(self.coefs)))
        for columns, values in blocks:
            for own, (start, end) in enumerate(pairwise(self.starts.tolist())):
                start, end = max(start, columns.start), min(end, columns.stop)
                if start < end:
                    part = values[:, start - columns.start : end - columns.start]
                    sums[own] += part @ self.coefs[:, start:end].T
        return (sums[self.first, :, self.second - 1] + sums[self.second, :, self.first]).T

    def decide(
        self, X: Matrix, decision: Callable[[Array], Array], n_jobs: int | None, verbose: int
    ) -> Array:
        """`decision(margins)` for a block of rows at a time, joined."""
        if type(self.measure) is Measure:
            return self._decide_linear(X, decision, n_jobs)
        if self._is_dense_gaussian(X):
            margins_of = self._gaussian(self.vectors, self.measure.gamma).margins
        else:
            margins_of = self._blockwise_margins

        def decide(rows: Matrix) -> Array:
            with np.errstate(all="ignore"):
                margins = margins_of(rows) + self.intercepts
            return decision(check_kernel_values(margins))

        return self._by_blocks(decide, X, n_jobs, verbose)

    def _blockwise_margins(self, X: Matrix) -> Array:
        return self._pair_sums(self._targets.blocks(X), X.shape[0])

    def _by_blocks(
        self, task: Callable[[Matrix], Array], X: Matrix, n_jobs: int | None, verbose: int
    ) -> Array:
        pair_work = self.measure.pair_work(cells_per_row(self.vectors) + len(self.coefs))
        work = 1 + self.vectors.shape[0] * pair_work
        if self._is_dense_gaussian(X):
            wanted = min(_BLOCK_WORK // work, _BLOCK_MARGINS // max(len(self.first), X.shape[1]))
            step = max(1, wanted // _BLOCK_STEP) * _BLOCK_STEP
        else:
            step = self._targets.block_rows(X.shape[1])
        n_threads, parts = count_threads(n_jobs, X.shape[0] * work), row_slices(X.shape[0], step)
        progress = "Predicting" if verbose else ""
        return np.concatenate(run_parts(lambda rows: task(X[rows]), parts, n_threads, progress))

    def _decide_linear(
        self, X: Matrix, decision: Callable[[Array], Array], n_jobs: int | None
    ) -> Array:
        normals = self.normals.T
        rows = Rows(
            X, block_rows=1 + (1 << 18) // max(cells_per_row(X), len(self.first)), n_jobs=n_jobs
        )

        def decide(block: Block) -> Array:
            products = stored_like(block.X @ normals, self.intercepts)
            return decision(products + self.intercepts)

        return rows.stack(decide, cost=len(self.first))

    def clear_winners(self, X: Matrix, n_jobs: int | None, verbose: int) -> Array:
        """The class that float32 proves to win all of its pairs, or NO_WINNER, for each row."""
        n_rows, n_columns = X.shape
        is_long = n_rows >= _SCREEN_FROM_ROWS and n_rows * self.vectors.size >= _SCREEN_FROM_WORK
        if not (is_long and self._is_dense_gaussian(X)):
            return np.full(n_rows, NO_WINNER)
        origin, gamma = rough_centre(self.vectors), self.measure.gamma
        vectors, reach = shrunk(self.vectors, origin, gamma)
        sizes = Machines(self.measure, vectors, abs(self.coefs), self.n_support, self.intercepts)
        total_sizes = sizes._pair_sums([(slice(0, len(vectors)), np.ones((1, len(vectors))))], 1)
        rough = self._gaussian(vectors, 1.0)

        def screen(rows: Array) -> Array:
            queries, lengths = shrunk(rows, origin, gamma)
            with np.errstate(all="ignore"):  # Whatever has overflowed proves nothing below.
                margins = rough.margins(queries) + self.intercepts
                errors = worst_error(lengths + reach.max(), n_columns)[:, None] * total_sizes
            wins = self._by_class(margins > errors, margins < -errors)
            return np.where(wins.max(axis=1) == len(self.coefs), wins.argmax(axis=1), NO_WINNER)

        return self._by_blocks(screen, X, n_jobs, verbose)

    def votes(self, margins: Array) -> Array:
        """How many pairs each class wins, shaped (n_rows, n_classes)."""
        return self._by_class(margins >= 0, margins < 0)

    def scores(self, margins: Array) -> Array:
        """The votes, plus less than ⅓ for the sum of the margins, which breaks their ties."""
        confidence = self._by_class(margins, -margins)
        return self.votes(margins) + confidence / (3 * (np.abs(confidence) + 1))

    def _by_class(self, for_first: Array, for_second: Array) -> Array:
        n_rows, n_classes = len(for_first), len(self.n_support)
        table = np.zeros((n_classes, n_classes, n_rows))
        table[self.second, self.first], table[self.first, self.second] = for_first.T, for_second.T
        return table.sum(axis=0).T
