"""Passes that add up counts by class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows, read_only
from plainfit._data.compressed import Compressed, compressed
from plainfit._data.labels import Codes
from plainfit._data.limits import MAX_CATEGORY_COUNTS
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import kernel
from plainfit.naive_bayes._bayes_rule import log_shares


def weights_of(block: Block) -> Floats:
    return read_only(np.ones(len(block.y)) if block.weights is None else block.weights)


def labelled_rows(X: Any, codes: Codes, weights: Floats | None, n_totals: int) -> Rows:
    """Rows in blocks of enough cells to repay clearing and adding up each block's totals."""
    rows = Rows(X, codes, weights)
    rows.block_rows = max(rows.block_rows, 2 * n_totals * rows.n_rows // rows.n_cells)
    return rows


def class_sums(block: Block, n_classes: int) -> Floats:
    """Σ w·x over the rows of each class, dense or CSR, of shape (n_classes, n_features)."""
    sums, codes = np.zeros((n_classes, block.X.shape[1])), read_only(block.y)
    if isinstance(block.X, np.ndarray):
        _add_dense_rows(read_only(block.X, np.float64), codes, weights_of(block), sums)
    else:
        _add_sparse_rows(compressed(block.X), codes, weights_of(block), sums)
    return sums


@kernel
def _add_dense_rows(X: Floats, codes: Codes, weights: Floats, sums: Floats) -> None:
    for i in range(len(codes)):
        own, weight = codes[i], weights[i]
        for j in range(X.shape[1]):
            sums[own, j] += weight * X[i, j]


@kernel
def _add_sparse_rows(X: Compressed, codes: Codes, weights: Floats, sums: Floats) -> None:
    for i in range(len(codes)):
        own, weight = sums[codes[i]], weights[i]
        for at in range(X.starts[i], X.starts[i + 1]):
            own[X.places[at]] += weight * X.values[at]


def category_counts(
    X: NDArray[Any], codes: Codes, weights: Floats | None, sizes: Any, n_classes: int
) -> list[Floats]:
    """For each column, the weight of each class and category, of shape (n_classes, its size).

    A cell that is not from 0 to its column's size less 1, such as NaN, is skipped.
    """
    if n_classes * np.sum(sizes, dtype=np.float64) > MAX_CATEGORY_COUNTS:
        raise ValueError(
            f"A column has {max(sizes):,.0f} categories, and with {n_classes} classes that needs "
            f"over {MAX_CATEGORY_COUNTS:,} counts. Number categories from 0, or drop identifiers."
        )
    starts = np.append(0, np.cumsum(sizes, dtype=np.intp))

    def count(block: Block) -> Floats:
        table, cells = np.zeros((n_classes, starts[-1])), read_only(block.X, np.float64)
        _add_categories(cells, read_only(block.y), weights_of(block), starts, table)
        return table

    table = labelled_rows(X, codes, weights, n_classes * starts[-1]).reduce(count, cost=2)
    return np.split(table, starts[1:-1], axis=1)


def added(earlier: list[Floats], later: list[Floats]) -> list[Floats]:
    """Two results of `category_counts` together. Either may have more categories."""

    def add(narrow: Floats, wide: Floats) -> Floats:
        return wide + np.pad(narrow, [(0, 0), (0, wide.shape[1] - narrow.shape[1])])

    return [add(*sorted(pair, key=np.size)) for pair in zip(earlier, later, strict=True)]


@kernel
def _add_categories(
    X: Floats, codes: Codes, weights: Floats, starts: NDArray[np.intp], table: Floats
) -> None:
    for i in range(len(codes)):
        own, weight = table[codes[i]], weights[i]
        for j in range(X.shape[1]):
            if 0 <= X[i, j] < starts[j + 1] - starts[j]:
                own[starts[j] + int(X[i, j])] += weight


class CategoryTable:
    """Every category's log probability in each class, with `alpha` added to the counts."""

    def __init__(self, counts: list[Floats], alpha: Floats) -> None:
        self.starts = np.cumsum([0, *(each.shape[1] for each in counts)], dtype=np.intp)
        sizes = np.diff(self.starts)
        smoothed = np.concatenate(counts, axis=1) + alpha.repeat(sizes)
        totals = np.column_stack([each.sum(axis=1) for each in counts]) + alpha * sizes
        self.table = log_shares(smoothed, totals.repeat(sizes, axis=1)).T.copy()

    def by_column(self) -> list[Floats]:
        return np.split(self.table.T, self.starts[1:-1], axis=1)

    def log_likelihoods(self, X: NDArray[Any]) -> Floats:
        """The sum over the cells that are known categories, of shape (n_classes, n_samples)."""
        sums = np.zeros((len(X), self.table.shape[1]))
        _look_up(read_only(X, np.float64), read_only(self.starts), read_only(self.table), sums)
        return sums.T


@kernel
def _look_up(X: Floats, starts: NDArray[np.intp], table: Floats, sums: Floats) -> None:
    for i in range(len(X)):
        for j in range(X.shape[1]):
            if 0 <= X[i, j] < starts[j + 1] - starts[j]:
                category = starts[j] + int(X[i, j])
                for c in range(table.shape[1]):
                    sums[i, c] += table[category, c]
