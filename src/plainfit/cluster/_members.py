"""Blocks of rows as k-means sees them, dense or sparse. Each keeps its own labels."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from plainfit._data.blocks import Block, Rows, read_only
from plainfit._data.features import Matrix
from plainfit._distance import centres as engine
from plainfit._distance.inputs import cells_per_row, is_sparse
from plainfit._distance.sketch import Frame
from plainfit._distance.sparse import (
    DenseCentres,
    SparseLines,
    dense_centres,
    fill_squares_to_centres,
    sparse_lines,
)
from plainfit._distance.terms import Array
from plainfit._runtime.kernels import compiled_methods, kernel, vector_sums

NO_LABEL = -1
# A cluster's totals are its weighted sum about the origin, and then these.
WEIGHT, COUNT, MAGNITUDE = -3, -2, -1

_MOST_BLOCK_CELLS, _LEAST_BLOCK_WORK = 1 << 22, 1 << 21


class Members:
    """All the rows, and passes over their blocks."""

    def __init__(
        self, X: Matrix, weights: Array | None, n_clusters: int, n_jobs: int | None
    ) -> None:
        self.X, self.cost = X, (1 + n_clusters / 16) * (1 + 8 / cells_per_row(X))
        self.weights = read_only(np.ones(X.shape[0]) if weights is None else weights)
        self.rows = Rows(
            X, None, self.weights, block_rows=_block_rows(X, n_clusters), n_jobs=n_jobs
        )
        self.readied: Callable[[Array], Any]
        self.blocks: list[Any]
        if is_sparse(X):
            self.origin, self.readied = np.zeros((1, X.shape[1])), dense_centres
            self.blocks = self.rows.map(SparseBlock)
        else:
            frame = Frame(X)
            self.origin, self.readied = frame.origin, partial(engine.sketch_centres, frame)
            self.blocks = self.rows.map(DenseBlock, frame, cost=4)

    def each(self, method: str, *arguments: Any) -> list[Any]:
        """Call a method of every block."""
        return self.rows.map(self._calling(method), *arguments, cost=self.cost)

    def total(self, method: str, *arguments: Any) -> Any:
        """Call a method of every block, and add up the results in order."""
        return self.rows.reduce(self._calling(method), *arguments, cost=self.cost)

    def _calling(self, method: str) -> Callable[..., Any]:
        def task(block: Block, *arguments: Any) -> Any:
            own = self.blocks[block.rows.start // self.rows.block_rows]
            return getattr(own, method)(*arguments)

        return task

    def labels(self) -> Array:
        return np.concatenate([block.labels for block in self.blocks])

    def distances(self, centres: Any) -> Array:
        """Each row's squared distance to the centre that it is labelled with."""
        return np.concatenate(self.each("distances_to_own", centres))

    def inertia(self, centres: Any) -> float:
        return float((self.weights * self.distances(centres)).sum())

    def dense_rows(self, rows: Any) -> Array:
        return np.asarray(self.X[rows].toarray() if is_sparse(self.X) else self.X[rows], np.float64)


def _block_rows(X: Matrix, n_clusters: int) -> int:
    """About sixteen blocks, unless they would be too small to repay a task and its totals."""
    width = cells_per_row(X)
    least = max(_LEAST_BLOCK_WORK // (n_clusters * (width + 8)), n_clusters * X.shape[1] // width)
    most = _MOST_BLOCK_CELLS // (max(width, n_clusters) if is_sparse(X) else width)
    return int(max(1, least, min(-(-X.shape[0] // 16), most)))


class _Block:
    addends: Any

    def __init__(self, block: Block) -> None:
        self.weights, self.n_columns = block.weights, block.X.shape[1]
        self.forget_labels()

    def forget_labels(self) -> None:
        self.labels = np.full(len(self.weights), NO_LABEL, np.int32)

    def relabel(self, centres: Any) -> None:
        raise NotImplementedError

    def reassign(self, centres: Any) -> tuple[Array, int]:
        """Label each row anew. Return the change in the totals, and how many rows moved."""
        old = self.labels
        self.relabel(centres)
        change = np.zeros((len(centres.exact), self.n_columns + 3))
        return change, _move_rows(self.addends, self.weights, old, self.labels, change)


class DenseBlock(_Block):
    def __init__(self, block: Block, frame: Frame) -> None:
        super().__init__(block)
        self.rows = engine.sketch_rows(frame, block.X)
        self.addends = DenseAddends(self.rows.X, frame.origin)

    def relabel(self, centres: engine.SketchedCentres) -> None:
        self.labels = engine.nearest_centres(self.rows, centres)

    def distances_to_own(self, centres: engine.SketchedCentres) -> Array:
        distances = np.empty(len(self.labels))
        engine.fill_distances_to_own(self.rows.X, centres.exact, self.labels, distances)
        return distances

    def start_seeding(self, first: engine.SketchedCentres) -> float:
        self.nearest = engine.none_so_far(self.rows)
        self.masks = np.full((1, len(self.rows.panels)), -1)
        return self.accept_seed(first, 0)

    def try_seeds(self, candidates: engine.SketchedCentres) -> Array:
        gains, self.masks = engine.try_centres(self.rows, self.weights, candidates, self.nearest)
        return gains

    def accept_seed(self, candidates: engine.SketchedCentres, best: int) -> float:
        engine.accept_centre(
            self.rows, candidates.exact[best, None], self.masks[best], self.nearest
        )
        self.to_seeds = self.nearest.distances
        return float(self.weights @ self.to_seeds)


class SparseBlock(_Block):
    def __init__(self, block: Block) -> None:
        super().__init__(block)
        self.addends = SparseAddends(sparse_lines(block.X))

    def _squares(self, centres: DenseCentres) -> Array:
        squares = np.empty((len(self.weights), len(centres.exact)))
        fill_squares_to_centres(self.addends.X, centres, squares)
        return squares

    def relabel(self, centres: DenseCentres) -> None:
        self.labels = self._squares(centres).argmin(axis=1).astype(np.int32)

    def distances_to_own(self, centres: DenseCentres) -> Array:
        return self._squares(centres)[np.arange(len(self.labels)), self.labels]

    def start_seeding(self, first: DenseCentres) -> float:
        self.tried = self._squares(first)
        return self.accept_seed(first, 0)

    def try_seeds(self, candidates: DenseCentres) -> Array:
        self.tried = np.minimum(self._squares(candidates), self.to_seeds[:, None])
        return self.weights @ (self.to_seeds[:, None] - self.tried)

    def accept_seed(self, candidates: DenseCentres, best: int) -> float:
        self.to_seeds: Array = self.tried[:, best].copy()
        return float(self.weights @ self.to_seeds)


@vector_sums
def _add_dense_row(X: Array, row: int, origin: Array, weight: float, total: Array) -> float:
    magnitude = 0.0
    for column in range(X.shape[1]):
        value = X[row, column] - origin[0, column]
        total[column] += weight * value
        magnitude += abs(value)
    return magnitude


@compiled_methods
class DenseAddends(NamedTuple):
    X: Array
    origin: Array

    def add_to_cluster(self, row: int, weight: float, total: Array) -> float:
        """Add the weighted row to `total`, and return the sum of its absolute values."""
        return _add_dense_row(self.X, row, self.origin, weight, total)


@compiled_methods
class SparseAddends(NamedTuple):
    X: SparseLines

    def add_to_cluster(self, row: int, weight: float, total: Array) -> float:
        magnitude = 0.0
        for at in range(self.X.starts[row], self.X.starts[row + 1]):
            total[self.X.places[at]] += weight * self.X.values[at]
            magnitude += abs(self.X.values[at])
        return magnitude


@kernel
def _move_rows(addends: Any, weights: Array, old: Array, new: Array, change: Array) -> int:
    n_moved = 0
    for row in range(len(new)):
        if old[row] != new[row] and weights[row] > 0:
            n_moved += 1
            for cluster, sign in ((new[row], 1.0), (old[row], -1.0)):
                if cluster != NO_LABEL:
                    total, weight = change[cluster], sign * weights[row]
                    total[MAGNITUDE] += weight * addends.add_to_cluster(row, weight, total)
                    total[WEIGHT] += weight
                    total[COUNT] += sign
    return n_moved
