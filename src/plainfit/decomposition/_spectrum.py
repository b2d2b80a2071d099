"""Axes, and the eigenvalues that they come from."""

from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg

from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import single_threaded_blas
from plainfit.decomposition._arpack import largest_eigenpairs

# An eigenvalue is known to about eps times the largest, so below this share it has few digits.
_TRUSTED = 1e-7
_TRUSTED_IN_FLOAT32, _LEAST_IN_FLOAT32 = 1e-4, 1e-25  # Below the second, products may underflow.
_ITERATE_FROM = 400
_THREADS_FROM = 1500  # On less, BLAS's threads save little, and then spin in the way of ours.


class Axes(NamedTuple):
    """Unit directions as rows; the squares of A along each, falling, and along all; the mean."""

    directions: Floats
    squares: Floats
    total: float
    mean: Floats


def count_for_share(squares: Floats, total: float, share: float) -> int:
    """The fewest axes that hold more than this share of the total."""
    return min(int(squares.cumsum().searchsorted(share * total, "right")) + 1, len(squares))


def leading(symmetric: Floats, count: int) -> tuple[Floats, Any]:
    """The largest eigenvalues, falling, and their vectors as rows."""
    size, count = len(symmetric), max(count, 1)
    if size >= _ITERATE_FROM and count < size / 10 and symmetric.trace() > 0:
        product = partial(scipy.linalg.blas.dsymv, 1.0, np.asfortranarray(symmetric.T))
        with single_threaded_blas() if size < _THREADS_FROM else nullcontext():
            values, vectors = largest_eigenpairs(product, size, count)
        return np.maximum(values, 0), vectors
    if size > 100 and count < size / 6:
        chosen = (size - count, size - 1)
        values, vectors = scipy.linalg.eigh(symmetric, subset_by_index=chosen, check_finite=False)
    else:
        values, vectors = np.linalg.eigh(symmetric)
    return np.maximum(values[::-1][:count], 0), vectors.T[::-1][:count]


def count_trusted(squares: Floats) -> int:
    return int(np.count_nonzero(squares > _TRUSTED * squares[0]))


def holds_in_float32(squares: Floats) -> bool:
    """Whether products in float32 leave all of these falling eigenvalues enough digits."""
    return bool(squares[-1] > _TRUSTED_IN_FLOAT32 * squares[0] > _LEAST_IN_FLOAT32)
