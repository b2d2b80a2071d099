"""A block of rows with its labels, and the kind that screens the centres by sketches."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from plainfit._data.blocks import Block
from plainfit._distance import centres as engine
from plainfit._distance.candidates import accept_centre, none_so_far, try_centres
from plainfit._distance.sketch import Frame
from plainfit._distance.terms import Array
from plainfit.cluster._totals import NO_LABEL, DenseAddends, move_rows


class LabelledBlock(ABC):
    to_seeds: Array  # While seeding, each row's squared distance to the nearest seed.

    def __init__(self, block: Block, addends: Any) -> None:
        self.weights, self.addends = block.weights, addends
        self.forget_labels()

    def forget_labels(self) -> None:
        self.labels = np.full(len(self.weights), NO_LABEL, np.int32)

    def reassign(self, centres: Any) -> tuple[Array, int]:
        """Label each row anew. Return the change in the totals, and how many rows moved."""
        old = self.labels
        self.relabel(centres)
        change = np.zeros((len(centres.exact), centres.exact.shape[1] + 3))
        return change, move_rows(self.addends, self.weights, old, self.labels, change)

    def distances_to_own(self, centres: Any) -> Array:
        distances = np.empty(len(self.labels))
        engine.fill_distances_to_own(self.addends.X, centres.exact, self.labels, distances)
        return distances

    def inertia(self, centres: Any) -> float:
        return float(np.einsum("i,i", self.weights, self.distances_to_own(centres)))

    def nearest_labels(self, centres: Any) -> Array:
        self.relabel(centres)
        return self.labels

    def nearest_squares(self, centres: Any) -> Array:
        self.relabel(centres)
        return self.distances_to_own(centres)

    @abstractmethod
    def relabel(self, centres: Any) -> None: ...

    @abstractmethod
    def start_seeding(self, first: Any) -> float:
        """Return the block's inertia with this one seed."""

    @abstractmethod
    def try_seeds(self, candidates: Any) -> Array:
        """How much each candidate would lower the block's inertia."""

    @abstractmethod
    def accept_seed(self, candidates: Any, best: int) -> float:
        """Add one of the candidates just tried to the seeds, and return the block's inertia."""


class SketchedBlock(LabelledBlock):
    def __init__(self, block: Block, frame: Frame) -> None:
        self.rows = engine.sketch_rows(frame, block.X)
        super().__init__(block, DenseAddends(self.rows.X, frame.origin))

    def relabel(self, centres: engine.SketchedCentres) -> None:
        self.labels = engine.nearest_centres(self.rows, centres)

    def start_seeding(self, first: engine.SketchedCentres) -> float:
        self.nearest = none_so_far(self.rows)
        self.masks = np.full((1, len(self.rows.panels)), -1)
        return self.accept_seed(first, 0)

    def try_seeds(self, candidates: engine.SketchedCentres) -> Array:
        gains, self.masks = try_centres(self.rows, self.weights, candidates, self.nearest)
        return gains

    def accept_seed(self, candidates: engine.SketchedCentres, best: int) -> float:
        self.to_seeds = self.nearest.distances  # Between Dask's workers, the two part company.
        seed = candidates.exact[best, None]
        return accept_centre(self.rows, self.weights, seed, self.masks[best], self.nearest)
