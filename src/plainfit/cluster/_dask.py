"""The rows being clustered, on Dask's partitions. Each partition is one sketched block."""

import copy
import zlib
from functools import partial
from typing import Any

import numpy as np

from plainfit._dask.inputs import Inputs, check_inputs, example_row, reweighted
from plainfit._dask.partitions import Partitions, as_rows, weights_in
from plainfit._dask.tasks import Piece, combined, computed, kept_on_a_cluster
from plainfit._data.blocks import Block, add, read_only
from plainfit._data.features import check_columns, check_fitted
from plainfit._data.moments import Moments, column_moments
from plainfit._distance.centres import sketch_centres
from plainfit._distance.inputs import check_magnitudes, check_points, unit_rows
from plainfit._distance.sketch import Frame
from plainfit._distance.terms import Array
from plainfit.cluster._blocks import SketchedBlock
from plainfit.cluster._draws import places
from plainfit.cluster._members import farthest_first
from plainfit.cluster.seeding import check_n_clusters

type Attributes = dict[str, Any]

_FRAME_ROWS = 1024
_HOLD_X = ("rows", "addends")
_FIXED = (*_HOLD_X, "weights")  # A block's other attributes change from pass to pass.
_WRITES_IN_PLACE = "accept_seed"  # To `nearest`. The other methods replace what they change.


class PartitionedMembers:
    """Stands for `Members`.

    A pass does not change a block, but makes its next state from the last. So Dask can rebuild the
    state that a dead worker held.
    """

    def __init__(self, rows: Partitions) -> None:
        self.rows = rows
        self._moments = rows.total(_checked_moments, combine=Moments.merged)
        frame = Frame(rows.spread(_FRAME_ROWS).X)
        self.origin, self.readied = frame.origin, partial(sketch_centres, frame)
        self._sketches = kept_on_a_cluster(rows.pieces(_sketch, frame))
        self.forget_labels()

    def forget_labels(self) -> None:
        self._states: list[Piece | None] = [None] * len(self._sketches)

    def each(self, method: str, *arguments: Any) -> list[Any]:
        return computed(self._advance(method, arguments))

    def total(self, method: str, *arguments: Any) -> Any:
        return combined(self._advance(method, arguments), add)

    def _advance(self, method: str, arguments: Any) -> list[Piece]:
        self._states, results = self.rows.keeping(_call, method, arguments, along=self._blocks)
        return results

    @property
    def _blocks(self) -> list[list[Any]]:
        return [self._sketches, self._states]

    def labels(self) -> None:
        """They stay on the workers."""

    def inertia(self, centres: Any) -> float:
        return float(self.rows.total(_inertia, centres, along=self._blocks))

    def total_variance(self) -> float:
        return float(self._moments.variance.sum())

    def dense_rows(self, rows: Any) -> Array:
        if not len(rows):
            return np.empty((0, self.rows.n_columns))
        return np.asarray(self.rows.take(np.asarray(rows)).X, np.float64)

    def farthest(self, centres: Any, count: int) -> Array:
        found = self.rows.each(_farthest, centres, count, along=self._blocks)
        rows, distances = map(np.concatenate, zip(*found, strict=True))
        return np.asarray(rows[farthest_first(distances, count)] if len(rows) else rows)

    def draw_by_weight(self, fractions: Array) -> Array:
        weights = np.array([part.weight for part in self.rows.parts], np.float64)
        return self._draw(weights, fractions, [None] * len(weights))

    def draw_by_distance(self, inertias: Array, fractions: Array) -> Array:
        return self._draw(inertias, fractions, self._states)

    def draw_distinct(self, count: int, random: Any) -> Array:
        drawn: dict[int, None] = {}
        for _ in range(count):  # Rows of great weight can be drawn again and again.
            if len(drawn) < count:
                fractions = random.uniform(size=count - len(drawn))
                drawn.update(dict.fromkeys(self.draw_by_weight(fractions).tolist()))
        return np.resize(list(drawn), count)

    def _draw(self, totals: Array, fractions: Array, states: list[Any]) -> Array:
        homes, within = places(totals, None, fractions)
        pieces = [
            self.rows.piece(home, _places, within[homes == home], own=[states[home]])
            for home in np.unique(homes)
        ]
        return np.asarray(np.concatenate(computed(pieces))[homes.argsort(kind="stable").argsort()])


def members_on_partitions(model: Any, X: Any, sample_weight: Any, metric: str) -> Any:
    check_columns(model, example_row(X), reset=True)
    if metric == "cosine":
        rows = Inputs(X, None, sample_weight, read=_directions).partitions()
        rows = reweighted(rows, _has_direction, "X")
    else:
        rows = Inputs(X, None, sample_weight).partitions()
    check_n_clusters(model.n_clusters, rows.n_rows)
    return PartitionedMembers(rows)


def score_on_partitions(model: Any, X: Any, sample_weight: Any) -> float:
    check_fitted(model, "cluster_centers_")
    rows = check_inputs(model, X, None, sample_weight, reset=False).partitions()
    bare = type(model)(metric=model._metric)
    bare._metric, bare.cluster_centers_ = model._metric, model._centres
    bare.n_features_in_ = model.n_features_in_
    return float(rows.total(_score, bare))


def _score(block: Block, model: Any) -> float:
    return float(model.score(block.X, sample_weight=block.weights))


def _directions(X: Any) -> Array:
    return np.asarray(unit_rows(check_points(X)))


def _has_direction(X: Array) -> Array:
    return np.asarray(X.any(axis=1), np.float64)


def _checked_moments(block: Block) -> Moments:
    check_magnitudes(block.X)
    return column_moments(as_rows(block))


def _sketch(block: Block, frame: Frame) -> Attributes:
    """Without X, which Dask holds already."""
    whole = vars(SketchedBlock(block._replace(weights=weights_in(block)), frame))
    return {"weights": whole["weights"]} | {name: whole[name]._replace(X=None) for name in _HOLD_X}


def _restored(block: Block, sketch: Attributes, state: Any) -> SketchedBlock:
    labelled, X = object.__new__(SketchedBlock), read_only(block.X)
    vars(labelled).update(sketch | {name: sketch[name]._replace(X=X) for name in _HOLD_X})
    order = zlib.crc32(X[:: len(X) // _FRAME_ROWS + 1].tobytes())  # It tells if labels still fit.
    if state is None:
        labelled.forget_labels()
    elif state[0]["order"] != order:
        raise ValueError("The rows changed their order between passes. Call X.persist() first.")
    vars(labelled).update(state[0] if state else {"order": order})
    return labelled


def _call(
    block: Block, sketch: Attributes, state: Any, method: str, arguments: Any
) -> tuple[Attributes, Any]:
    labelled = _restored(block, sketch, state)
    if method == _WRITES_IN_PLACE:
        labelled.nearest = copy.deepcopy(labelled.nearest)
    result = getattr(labelled, method)(*arguments)
    return {name: each for name, each in vars(labelled).items() if name not in _FIXED}, result


def _inertia(block: Block, sketch: Attributes, state: Any, centres: Any) -> float:
    return _restored(block, sketch, state).inertia(centres)


def _farthest(
    block: Block, sketch: Attributes, state: Any, centres: Any, count: int
) -> tuple[Array, Array]:
    distances = _restored(block, sketch, state).distances_to_own(centres)
    rows = np.sort(farthest_first(distances, count))
    return block.rows.start + rows, distances[rows]


def _places(block: Block, state: Any, fractions: Array) -> Array:
    to_seeds = None if state is None else state[0]["to_seeds"]
    return np.asarray(block.rows.start + places(weights_in(block), to_seeds, fractions)[0])
