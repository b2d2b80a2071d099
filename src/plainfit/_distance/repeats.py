"""Queries that repeat one another. On such data each has many ties, and one answer serves all."""

from typing import Any

import numpy as np

from plainfit._data.blocks import Rows
from plainfit._data.features import Matrix
from plainfit._distance.inputs import is_sparse
from plainfit._distance.sketch import evenly_spaced
from plainfit._distance.terms import Array

_FEW_ROWS, _SAMPLE_ROWS, _SAMPLE_COLUMNS = 256, 512, 64
_MIXERS = np.random.default_rng(0).integers(2**64, size=4099, dtype=np.uint64) | 1
_LEAST_REPEATS = 0.02  # In a sample, which has far fewer than the whole.


def without_repeats(X: Matrix | None) -> tuple[Matrix | None, Any]:
    """Some rows of X, and the index that makes X of them again. Rare repeats are left in."""
    if X is None or X.shape[0] < _FEW_ROWS:
        return X, slice(None)
    sample = evenly_spaced(X, _SAMPLE_ROWS)
    glimpse = sample if is_sparse(X) else evenly_spaced(sample.T, _SAMPLE_COLUMNS).T
    if not (_has_repeats(glimpse) and _has_repeats(sample)):
        return X, slice(None)
    digests = Rows(X).stack(lambda block: _digests(block.X))
    kinds, places = np.unique(digests, return_inverse=True)
    examples = np.empty(len(kinds), np.intp)
    examples[places] = np.arange(len(places))  # `return_index` would need a slower, stable sort.
    distinct = X[examples]
    is_same = Rows(X, places).map(lambda block: _is_same(block.X, distinct[block.y]))
    return (distinct, places) if all(is_same) else (X, slice(None))


def _has_repeats(X: Matrix) -> bool:
    digests = np.sort(_digests(X))
    return bool(np.count_nonzero(digests[1:] == digests[:-1]) >= _LEAST_REPEATS * len(digests))


def _digests(X: Matrix) -> Array:
    cells = X.data if is_sparse(X) else X
    bits = cells.view(f"u{cells.itemsize}")
    folded = bits ^ (bits >> 4 * cells.itemsize)  # A float's low bits are often all 0.
    if not is_sparse(X):
        return np.asarray(folded @ _mixers(np.arange(X.shape[1], dtype=np.uint64)))
    running = np.append(np.uint64(0), folded * _mixers(X.indices.astype(np.uint64))).cumsum()
    return np.diff(running[X.indptr])


def _mixers(columns: Array) -> Array:
    laps, places = np.divmod(columns, len(_MIXERS))
    return np.asarray(_MIXERS[places] * (2 * laps + 1))


def _is_same(X: Matrix, Y: Matrix) -> bool:
    if not is_sparse(X):
        return np.array_equal(X, Y)
    return all(np.array_equal(getattr(X, a), getattr(Y, a)) for a in ("indptr", "indices", "data"))
