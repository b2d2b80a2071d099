"""Queries that repeat one another. On such data each has many ties, and one answer serves all."""

from typing import Any

import numpy as np

from plainfit._data.features import Matrix
from plainfit._distance.sketch import evenly_spaced
from plainfit._distance.terms import Array

_FEW_ROWS, _SAMPLE_ROWS, _MANY_COLUMNS = 64, 512, 256
_LEAST_REPEATS = 0.02  # In a sample, which has far fewer than the whole.


def without_repeats(X: Matrix | None) -> tuple[Matrix | None, Any]:
    """Some rows of X, and the index that makes X of them again. Rare repeats are left in."""
    if not isinstance(X, np.ndarray) or len(X) < _FEW_ROWS or X.shape[1] > _MANY_COLUMNS:
        return X, slice(None)
    sample = np.sort(_digests(evenly_spaced(X, _SAMPLE_ROWS)))
    if np.mean(sample[1:] == sample[:-1]) < _LEAST_REPEATS:
        return X, slice(None)
    _, firsts, places = np.unique(_digests(X), return_index=True, return_inverse=True)
    distinct = X[firsts]
    return (distinct, places) if np.array_equal(distinct[places], X) else (X, slice(None))


def _digests(X: Array) -> Array:
    digests = np.zeros(len(X), np.uint64)
    for column in X.view(f"u{X.itemsize}").T:
        digests += column
        digests ^= digests >> 32
        digests *= 0x9E3779B97F4A7C15
        digests ^= digests >> 32
    return digests
