"""Copies of a large X, which every core helps to make."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from plainfit._data.blocks import row_slices
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map

_CELLS_AT_ONCE = 1 << 19


def converted(X: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """`X.astype(dtype)`"""
    if X.size <= _CELLS_AT_ONCE:
        return X.astype(dtype)
    copy = np.empty_like(X, dtype)
    source, target = (X, copy) if copy.flags.c_contiguous else (X.T, copy.T)
    parts = row_slices(len(source), _CELLS_AT_ONCE // source.shape[1])
    parallel_map(
        lambda part: np.copyto(target[part], source[part], "unsafe"),
        parts,
        count_threads(work=X.size),
    )
    return copy


def chosen_rows(X: Any, rows: NDArray[np.intp], n_jobs: int | None = None) -> Any:
    """`X[rows]`, to be read only: rows that lie together are not copied."""
    if len(rows) and 0 <= rows[0] == rows[-1] - len(rows) + 1 and (np.diff(rows) == 1).all():
        return X[rows[0] : rows[-1] + 1]
    if not isinstance(X, np.ndarray) or len(rows) * X.shape[1] <= _CELLS_AT_ONCE:
        return X[rows]
    copy = np.empty((len(rows), X.shape[1]), X.dtype)

    def fill(part: slice) -> None:
        copy[part] = X[rows[part]]

    parts = row_slices(len(rows), _CELLS_AT_ONCE // 8 // X.shape[1])  # Each stays in the cache.
    parallel_map(fill, parts, count_threads(n_jobs, work=copy.size))
    return copy
