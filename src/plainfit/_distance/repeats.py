"""Queries that repeat one another. On such data each has many ties, and one answer serves all."""

from typing import Any

import numpy as np

from plainfit._data.features import Matrix
from plainfit._distance.sketch import evenly_spaced
from plainfit._distance.terms import Array

_FEW_ROWS, _SAMPLE_ROWS, _MANY_COLUMNS = 256, 512, 256
_MIXERS = np.random.default_rng(0).integers(2**64, size=_MANY_COLUMNS, dtype=np.uint64) | 1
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
    bits = X.view(f"u{X.itemsize}")
    folded = bits ^ (bits >> 4 * X.itemsize)  # A float's low bits are often all 0.
    return folded @ _MIXERS[: X.shape[1]]
