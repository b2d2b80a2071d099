"""Work on one number a row, such as y or the weights. On millions of rows it needs every core."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from plainfit._data.blocks import add, row_slices
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map

_PIECE = 1 << 17  # A few of these fit in the cache.


def summed(
    task: Callable[..., Any],
    *vectors: NDArray[Any],
    combine: Callable[[Any, Any], Any] = add,
    n_jobs: int | None = None,
) -> Any:
    """`task(*pieces)` for each stretch of the vectors, combined in order.

    >>> float(summed(np.dot, np.arange(4.0), np.ones(4)))
    6.0
    """
    if len(vectors[0]) <= _PIECE:
        return task(*vectors)
    pieces = [[each[rows] for each in vectors] for rows in row_slices(len(vectors[0]), _PIECE)]
    n_threads = count_threads(n_jobs, work=len(vectors[0]))
    return reduce(combine, parallel_map(lambda each: task(*each), pieces, n_threads))


def mapped(
    formula: Callable[..., Any],
    *vectors: NDArray[Any],
    dtype: DTypeLike = np.float64,
    n_jobs: int | None = None,
) -> NDArray[Any]:
    """`formula(*vectors)`, for one that gives each row a value of its own.

    >>> mapped(lambda y: 2 * y - 1, np.array([0, 1, 1]))
    array([-1.,  1.,  1.])
    """

    if len(vectors[0]) <= _PIECE:
        return np.asarray(formula(*vectors), dtype)

    def fill(out: NDArray[Any], *pieces: NDArray[Any]) -> int:
        out[:] = formula(*pieces)
        return 0

    result = np.empty(len(vectors[0]), dtype)
    summed(fill, result, *vectors, n_jobs=n_jobs)
    return result


def extremes(vector: NDArray[Any], n_jobs: int | None = None) -> tuple[float, float]:
    """The least and the greatest of numbers that are not NaN."""
    low, high = summed(
        lambda piece: (piece.min(), piece.max()),
        vector,
        combine=lambda a, b: (min(a[0], b[0]), max(a[1], b[1])),
        n_jobs=n_jobs,
    )
    return float(low), float(high)
