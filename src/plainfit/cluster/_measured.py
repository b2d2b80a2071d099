"""A block of rows that are measured in full against every centre."""

import numpy as np

from plainfit._data.blocks import Block, read_only
from plainfit._distance.few import LANES, PaneledCentres, fill_nearest, squares_to_centres
from plainfit._distance.inputs import is_sparse
from plainfit._distance.sparse import sparse_lines
from plainfit._distance.terms import Array
from plainfit._runtime.kernels import kernel
from plainfit._runtime.simd.lanewise import fma, maximum
from plainfit._runtime.simd.vector import load, splat, store
from plainfit.cluster._blocks import LabelledBlock
from plainfit.cluster._totals import DenseAddends, SparseAddends


class MeasuredBlock(LabelledBlock):
    def __init__(self, block: Block, origin: Array) -> None:
        if is_sparse(block.X):
            super().__init__(block, SparseAddends(sparse_lines(block.X)))
        else:
            super().__init__(block, DenseAddends(read_only(block.X), origin))

    def squares(self, centres: PaneledCentres) -> Array:
        return squares_to_centres(self.addends.X, centres)

    def relabel(self, centres: PaneledCentres) -> None:
        self.labels = np.empty_like(self.labels)
        fill_nearest(self.addends.X, centres, self.labels)

    def distances_to_own(self, centres: PaneledCentres) -> Array:
        if not isinstance(self.addends, SparseAddends):
            return super().distances_to_own(centres)
        return self.squares(centres)[np.arange(len(self.labels)), self.labels]

    def start_seeding(self, first: PaneledCentres) -> float:
        self.to_seeds, self.tried = np.full(len(self.weights), np.inf), self.squares(first)
        return self.accept_seed(first, 0)

    def try_seeds(self, candidates: PaneledCentres) -> Array:
        self.tried, gains = self.squares(candidates), np.empty(len(candidates.norms))
        _fill_gains(self.tried, self.weights, self.to_seeds, gains)
        return gains[: len(candidates.exact)]

    def accept_seed(self, candidates: PaneledCentres, best: int) -> float:
        inertia = _lower_to(self.tried, best, self.weights, self.to_seeds)
        del self.tried
        return inertia


@kernel
def _fill_gains(squares: Array, weights: Array, to_seeds: Array, gains: Array) -> None:
    for first in range(0, len(gains), LANES):
        total = splat(0.0, LANES)
        for row in range(len(squares)):
            saved = to_seeds[row] - load(squares, row * len(gains) + first, LANES)
            total = fma(maximum(saved, 0.0), weights[row], total)
        store(gains, first, total)


@kernel
def _lower_to(squares: Array, seed: int, weights: Array, to_seeds: Array) -> float:
    inertia = 0.0
    for row in range(len(squares)):
        to_seeds[row] = min(squares[row, seed], to_seeds[row])
        inertia += weights[row] * to_seeds[row]
    return inertia
