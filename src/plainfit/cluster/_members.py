"""The rows being clustered, and passes over their blocks."""

from collections.abc import Callable
from functools import cached_property, partial, reduce
from operator import methodcaller
from typing import Any

import numpy as np

from plainfit._data.blocks import Block, Rows, add, read_only
from plainfit._data.features import Matrix
from plainfit._data.moments import column_moments, rough_centre
from plainfit._distance.centres import sketch_centres
from plainfit._distance.few import LANES, centres_for_sparse, paneled_centres
from plainfit._distance.inputs import cells_per_row, is_sparse
from plainfit._distance.sketch import Frame
from plainfit._distance.terms import Array
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map
from plainfit.cluster._blocks import SketchedBlock
from plainfit.cluster._draws import places
from plainfit.cluster._measured import MeasuredBlock

_FEW_VECTORS, _FEW_CENTRES = 1 << 17, 32
_MOST_BLOCK_CELLS, _LEAST_BLOCK_WORK = 1 << 22, 1 << 22
_LEAST_WORK_WITHOUT_TOTALS = 1 << 20
_CACHED_CELLS = 1 << 17
_LEAST_CENTRES = 16  # Against fewer, a row takes little less time.


class Members:
    """`readied(centres)` puts centres in the form that the blocks' methods take.

    Sketching the rows costs about as much as measuring them against a few centres, so it is
    skipped if that is all that will be done, `once`.
    """

    readied: Callable[[Array], Any]
    _block: Callable[[Block], Any]

    def __init__(
        self,
        X: Matrix,
        weights: Array | None,
        n_clusters: int,
        n_jobs: int | None,
        once: bool = False,
    ) -> None:
        if weights is None and once:  # No kernel then reads them.
            self.X, self.weights = X, np.broadcast_to(1.0, X.shape[0])
        else:
            self.X, self.weights = X, read_only(np.ones(X.shape[0]) if weights is None else weights)
        is_brief = X.size * -(-n_clusters // LANES) <= _FEW_VECTORS
        is_measured = is_sparse(X) or is_brief or (once and n_clusters <= _FEW_CENTRES)
        cost = (1 + n_clusters / 16) * (1 + 8 / cells_per_row(X)) / (1 if is_sparse(X) else 2)
        self.n_threads = count_threads(n_jobs, work=cost * _delay(X) * X.size)
        block_rows = _block_rows(X, n_clusters, is_measured, once)
        self.rows = Rows(X, None, self.weights, block_rows=block_rows, n_jobs=n_jobs)
        if is_measured:
            is_centred = not (once or is_sparse(X))
            self.origin = read_only((rough_centre(X) if is_centred else np.zeros(X.shape[1]))[None])
            self.readied = partial(centres_for_sparse, X.size) if is_sparse(X) else paneled_centres
            self._block = partial(MeasuredBlock, origin=self.origin)
        else:
            frame = Frame(X)
            self.origin, self.readied = frame.origin, partial(sketch_centres, frame)
            self._block = partial(SketchedBlock, frame=frame)

    @cached_property
    def blocks(self) -> list[Any]:
        return self.rows.map(self._block, cost=4)

    def in_passing(self, ask: Callable[[Any, Any], Array], centres: Array) -> Array:
        """`ask(block, readied centres)` of each block, joined. The blocks are not kept."""
        readied = self.readied(centres)

        def task(block: Block) -> Array:
            return ask(self._block(block), readied)

        return np.concatenate(parallel_map(task, self.rows.blocks, self.n_threads))

    def each(self, method: str, *arguments: Any) -> list[Any]:
        """Call a method of every block."""
        return parallel_map(methodcaller(method, *arguments), self.blocks, self.n_threads)

    def total(self, method: str, *arguments: Any) -> Any:
        """Call a method of every block, and add up the results in order."""
        return reduce(add, self.each(method, *arguments))

    def forget_labels(self) -> None:
        for block in self.blocks:
            block.forget_labels()

    def labels(self) -> Array:
        return np.concatenate([block.labels for block in self.blocks])

    def inertia(self, centres: Any) -> float:
        return float(self.total("inertia", centres))

    def dense_rows(self, rows: Any) -> Array:
        return np.asarray(self.X[rows].toarray() if is_sparse(self.X) else self.X[rows], np.float64)

    def total_variance(self) -> float:
        rows = Rows(self.X, None, self.weights, n_jobs=self.rows.n_jobs)
        return float(column_moments(rows).variance.sum())

    def farthest(self, centres: Any, count: int) -> Array:
        """Up to `count` rows that have weight and lie farthest from their own centres."""
        distances = np.concatenate(self.each("distances_to_own", centres))
        return farthest_first(np.where(self.weights > 0, distances, 0.0), count)

    def draw_distinct(self, count: int, random: Any) -> Array:
        """Different rows, each with a chance in proportion to its weight."""
        weights = self.weights
        has_too_few = np.count_nonzero(weights) < count
        return random.choice(len(weights), count, replace=has_too_few, p=weights / weights.sum())

    def draw_by_weight(self, fractions: Array) -> Array:
        return places(self.weights, None, fractions)[0]

    def draw_by_distance(self, inertias: Array, fractions: Array) -> Array:
        """Find each fraction's block first, so that only those blocks' rows need be summed."""
        if len(inertias) == 1:
            return places(self.weights, self.blocks[0].to_seeds, fractions)[0]
        homes, within = places(inertias, None, fractions)
        rows = homes * self.rows.block_rows
        for at, block in enumerate(self.blocks[home] for home in homes):
            rows[at] += places(block.weights, block.to_seeds, within[at, None])[0][0]
        return rows


def farthest_first(distances: Array, count: int) -> Array:
    """The places of up to `count` of the largest distances that are above 0."""
    largest = np.argpartition(-distances, min(count, len(distances)) - 1)[:count]
    largest = largest[np.lexsort((largest, -distances[largest]))]
    return largest[distances[largest] > 0]


def _delay(X: Matrix) -> int:
    """With more columns than cells, each cell waits for its part of a centre to leave memory."""
    return 32 if X.size <= X.shape[1] and is_sparse(X) else 1


def _block_rows(X: Matrix, n_clusters: int, is_measured: bool, once: bool) -> int:
    """About sixteen blocks, unless they would be too small to repay a task and its totals."""
    n_rows, width = X.shape[0], cells_per_row(X)
    row_work = max(n_clusters, _LEAST_CENTRES) * (width // 4 + 2) * _delay(X)
    least_work = _LEAST_WORK_WITHOUT_TOTALS if once else _LEAST_BLOCK_WORK
    wanted = max(-(-n_rows // 16), least_work // row_work)
    most = _MOST_BLOCK_CELLS // width
    if is_measured and (is_sparse(X) or not X.flags.c_contiguous):  # Squares or copies are made.
        most = _CACHED_CELLS // max(n_clusters, width, 16)
    n_totals = 0 if once else n_clusters * X.shape[1]
    n_blocks = -(-n_rows // max(min(wanted, most), n_totals // width, 1))
    n_blocks += n_blocks % 2 if n_blocks > 1 else 0
    return int(-(-n_rows // n_blocks))
