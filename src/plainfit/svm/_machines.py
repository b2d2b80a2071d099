"""The margins of new rows under every pair's machine, and the classes' votes."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse

from plainfit._data.blocks import Block, Rows
from plainfit._data.features import Matrix
from plainfit._data.moments import rough_centre
from plainfit._distance.inputs import best_stored, cells_per_row, is_sparse, stored_like
from plainfit._distance.matrix import Targets
from plainfit._distance.measures import Gaussian, Measure
from plainfit._distance.terms import Array
from plainfit.svm._gram import check_kernel_values
from plainfit.svm._single import SingleGaussian, shrunk, worst_error

NO_WINNER = -1
_SCREEN_FROM_ROWS, _SCREEN_FROM_WORK = 256, 1 << 24


class Machines:
    """`vectors` and the columns of `coefs` go class by class."""

    def __init__(
        self, measure: Measure, vectors: Matrix, coefs: Array, n_support: Array, intercepts: Array
    ) -> None:
        self.measure, self.vectors, self.coefs = measure, vectors, coefs
        self.n_support, self.intercepts = n_support, intercepts
        self.ends = np.cumsum(n_support).tolist()
        self.first, self.second = np.triu_indices(len(n_support), 1)

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the targets, whose panels suit one processor only.
        return Machines, (self.measure, self.vectors, self.coefs, self.n_support, self.intercepts)

    @cached_property
    def _targets(self) -> Targets:
        return Targets(self.measure, best_stored(self.vectors))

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
        sums = np.zeros((len(self.ends), n_rows, len(self.coefs)))
        for columns, values in blocks:
            for own, (start, end) in enumerate(pairwise([0, *self.ends])):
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
        parts: dict[int, Array] = {}

        def task(rows: slice) -> None:
            blocks = self._targets.blocks(X[rows])
            with np.errstate(all="ignore"):
                margins = self._pair_sums(blocks, rows.stop - rows.start) + self.intercepts
            parts[rows.start] = decision(check_kernel_values(margins))

        self._targets.for_rows(X, task, n_jobs, "Predicting" if verbose else None)
        return np.concatenate([parts[start] for start in sorted(parts)])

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
        winners = np.full(X.shape[0], NO_WINNER)
        is_dense = not (is_sparse(X) or is_sparse(self.vectors))
        is_long = (
            X.shape[0] * self.vectors.size >= _SCREEN_FROM_WORK and X.shape[0] >= _SCREEN_FROM_ROWS
        )
        if not (isinstance(self.measure, Gaussian) and is_dense and is_long):
            return winners
        origin, gamma = rough_centre(self.vectors), self.measure.gamma
        vectors, reach = shrunk(self.vectors, origin, gamma)
        sizes = Machines(self.measure, vectors, abs(self.coefs), self.n_support, self.intercepts)
        total_sizes = sizes._pair_sums([(slice(0, len(vectors)), np.ones((1, len(vectors))))], 1)
        targets = Targets(SingleGaussian(), vectors)

        def screen(rows: slice) -> None:
            queries, lengths = shrunk(X[rows], origin, gamma)
            with np.errstate(all="ignore"):  # Whatever has overflowed proves nothing below.
                margins = self._pair_sums(targets.blocks(queries), len(queries)) + self.intercepts
                errors = worst_error(lengths + reach.max(), X.shape[1])[:, None] * total_sizes
            wins = self._by_class(margins > errors, margins < -errors)
            winners[rows] = np.where(
                wins.max(axis=1) == len(self.coefs), wins.argmax(axis=1), NO_WINNER
            )

        targets.for_rows(X, screen, n_jobs, "Predicting" if verbose else None)
        return winners

    def votes(self, margins: Array) -> Array:
        """How many pairs each class wins, shaped (n_rows, n_classes)."""
        return self._by_class(margins >= 0, margins < 0)

    def scores(self, margins: Array) -> Array:
        """The votes, plus less than ⅓ for the sum of the margins, which breaks their ties."""
        confidence = self._by_class(margins, -margins)
        return self.votes(margins) + confidence / (3 * (np.abs(confidence) + 1))

    def _by_class(self, for_first: Array, for_second: Array) -> Array:
        n_rows, n_classes = len(for_first), len(self.ends)
        table = np.zeros((n_classes, n_classes, n_rows))
        table[self.second, self.first], table[self.first, self.second] = for_first.T, for_second.T
        return table.sum(axis=0).T
