"""A collection as a list of pieces, and y or the weights cut again where X's partitions end."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import dask
import numpy as np
from numpy.typing import NDArray

from plainfit._dask.tasks import Piece, computed, in_partition, later, shared
from plainfit._data.lazy import is_dask

type Check = Callable[[Any, int], NDArray[Any]]

# Dask's usual shuffles, which joins and sorts make, leave rows in the order in which they arrive.
_ORDERLY_SHUFFLES = {"dataframe.shuffle.method": "tasks"}
_TASKS_OF_USUAL_SHUFFLES = ("zpartd", "shuffle-barrier")


class Column:
    """Runs of consecutive rows: a collection's partitions, or all of something in memory."""

    def __init__(self, values: Any, name: str) -> None:
        self.name, self.is_lazy = name, is_dask(values)
        self.lengths: list[int] | None = None
        if not self.is_lazy:
            values = values if hasattr(values, "shape") else np.asarray(values)
            self.pieces, self.lengths = [shared(values)], [values.shape[0]]
        elif hasattr(values, "chunks"):
            if values.ndim > 1 and values.numblocks[1] > 1:
                values = values.rechunk({1: -1})
            self.pieces = list(values.to_delayed(optimize_graph=False).ravel())
            self.lengths = None if np.isnan(values.shape[0]) else list(values.chunks[0])
        else:
            with dask.config.set(_ORDERLY_SHUFFLES):  # Optimised, X and y could be cut otherwise.
                self.pieces = values.to_delayed(optimize_graph=False)

    def each(self, task: Callable[[Any], Any]) -> list[Piece]:
        return [
            later(partial(_located, task, self._number(index)), piece)
            for index, piece in enumerate(self.pieces)
        ]

    def beside(self, X: "Column", check: Check) -> list[Piece | None]:
        """For each partition of X, `check(values, n_rows)` of the same rows, if it has any."""
        assert self.lengths is not None
        assert X.lengths is not None
        starts, X_starts = np.cumsum([0, *self.lengths]), np.cumsum([0, *X.lengths])
        if starts[-1] != X_starts[-1]:
            raise ValueError(
                f"Found inconsistent numbers of samples: X has {X_starts[-1]} rows but "
                f"{self.name} has {starts[-1]}."
            )
        pieces: list[Piece | None] = []
        for first, stop in pairwise(X_starts):
            overlaps = np.flatnonzero(np.maximum(starts[:-1], first) < np.minimum(starts[1:], stop))
            spans = [(self._number(i), first - starts[i], stop - starts[i]) for i in overlaps]
            join = partial(_joined, check, spans)
            sources = (self.pieces[i] for i in overlaps)
            pieces.append(later(join, *sources) if spans else None)
        return pieces

    def _number(self, index: Any) -> int | None:
        return int(index) if self.is_lazy else None


def check_same_order(X: Column, other: Column) -> None:
    """Arrays that were made from one shuffled frame each repeat its shuffle."""
    if X.is_lazy and other.is_lazy and _usual_shuffles(X) != _usual_shuffles(other):
        raise ValueError(
            f"Dask would shuffle X and {other.name} apart, after a join or a sort, so their rows "
            "might not match. Pass columns of the frame itself, or persist it before you split it."
        )


def _usual_shuffles(column: Column) -> set[str]:
    names = (key[0] if isinstance(key, tuple) else key for key in column.pieces[0].dask)
    return {name for name in names if str(name).startswith(_TASKS_OF_USUAL_SHUFFLES)}


def measure(columns: list[Column]) -> None:
    """Find the lengths that Dask does not know, as it does not know a data frame's."""
    unknown = [column for column in columns if column.lengths is None]
    lengths = iter(computed([piece for column in unknown for piece in column.each(len)]))
    for column in unknown:
        column.lengths = [next(lengths) for _ in column.pieces]


def _located(task: Callable[[Any], Any], number: int | None, values: Any) -> Any:
    with in_partition(number):
        return task(values)


def _joined(check: Check, spans: list[Any], *sources: Any) -> NDArray[Any]:
    parts = []
    for (number, first, stop), source in zip(spans, sources, strict=True):
        values = getattr(source, "iloc", source)[max(first, 0) : stop]
        with in_partition(number, f", counting from its row {first}" * int(first > 0)):
            parts.append(check(values, len(values)))
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
