"""Dask's tasks, as passes use them. A `Piece` is the delayed result of one.

No task changes its arguments, so Dask may spill any piece, or make it again when a worker dies.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.base import get_scheduler
from dask.core import flatten
from numpy.typing import NDArray

type Piece = Any
type Combine = Callable[[Any, Any], Any]

_FAN_IN = 16  # The most results that one process holds while it combines them.


def later(task: Callable[..., Any], *pieces: Any) -> Piece:
    """The piece `task(*pieces)`. Bind plain values with `partial`, or Dask will search them."""
    return dask.delayed(task, pure=False)(*pieces)


def shared(value: Any) -> Piece:
    """A value that is sent to the scheduler once, however many tasks take it."""
    return dask.delayed(value, pure=False, traverse=False)


def as_array(pieces: Sequence[Piece], like: NDArray[Any]) -> Any:
    """A Dask array of pieces that are like this one, but for their unknown lengths."""
    shape = (np.nan, *like.shape[1:])
    return da.concatenate([da.from_delayed(each, shape, meta=like) for each in pieces])


def computed(pieces: Sequence[Piece]) -> list[Any]:
    return list(dask.compute(*pieces, optimize_graph=False))


def combined(pieces: Sequence[Piece], combine: Combine) -> Any:
    """Combine results in a fixed order, so that any set of workers gives the same bits."""
    while len(pieces) > _FAN_IN:
        groups = (pieces[first : first + _FAN_IN] for first in range(0, len(pieces), _FAN_IN))
        pieces = [later(partial(_fold, combine), *group) for group in groups]
    return _fold(combine, *computed(pieces))


def _fold(combine: Combine, first: Any, *others: Any) -> Any:
    return reduce(combine, others, copy.deepcopy(first))  # `combine` may add to it in place.


def kept(pieces: Sequence[Piece]) -> list[Piece]:
    """Compute the pieces once, and leave them wherever the scheduler runs its tasks."""
    if client := _client():
        return list(client.persist(list(pieces), optimize_graph=False))
    return list(dask.persist(*pieces, optimize_graph=False))


def kept_on_a_cluster(pieces: Sequence[Piece]) -> list[Piece]:
    """For pieces as large as the data. Workers can spill them to disk; this process cannot."""
    return kept(pieces) if _client() else list(pieces)


def is_on_workers(collection: Any) -> bool:
    """Whether the caller has persisted the collection on a cluster."""
    if not _client():
        return False
    from distributed import futures_of

    held = {future.key for future in futures_of(collection)}
    return held.issuperset(flatten(collection.__dask_keys__()))


def _client() -> Any:
    """The cluster's client, or None if Dask runs its tasks on this machine's threads."""
    owner = getattr(get_scheduler(), "__self__", None)
    return owner if hasattr(owner, "scheduler_info") else None


@contextmanager
def in_partition(number: int | None, remark: str = "") -> Iterator[None]:
    """Errors count rows from the start of their partition, so say which that is."""
    try:
        yield
    except ValueError as error:
        if number is None:
            raise
        raise ValueError(f"In partition {number}{remark}: {error}") from None
