"""The least squares gradient in twice the precision of float64, for iterative refinement.

Each sum is a pair: its rounded value, and what rounding lost (Ogita, Rump and Oishi, "Accurate sum
and dot product", 2005).
"""

from typing import Any

import numpy as np

from plainfit._data.blocks import Block, Rows, read_only
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import inline, kernel
from plainfit.optimize.design import dense_slabs

type Pair = tuple[Any, Any]

_SPLITTER = 2.0**27 + 1


def exact_pulls(rows: Rows, coef: Floats, intercept: Floats) -> Floats:
    """(weights·(y − X @ coef.T − intercept)).T @ [X, 1], as if rounded once at the end."""
    high, low = rows.reduce(_block_pulls, coef, intercept, combine=_add_pairs, cost=20 * len(coef))
    return np.asarray(high + low)


def _block_pulls(block: Block, coef: Floats, intercept: Floats) -> Pair:
    n_rows, n_columns = block.X.shape
    high, low = np.zeros((2, len(coef), n_columns + 1))
    y, weights = block.y.reshape(n_rows, -1), block.weights
    weights = read_only(np.ones(n_rows) if weights is None else weights)
    for rows, slab in dense_slabs(block.X):
        X = read_only(slab, np.float64)
        for c in range(len(coef)):
            data = X, read_only(y[rows, c]), weights[rows]
            _add_pulls(*data, read_only(coef[c]), intercept[c], high[c], low[c])
    return high, low


@inline
def _two_sum(a: Any, b: Any) -> Pair:
    total = a + b
    of_b = total - a
    return total, (a - (total - of_b)) + (b - of_b)


@inline
def _add_pairs(a: Pair, b: Pair) -> Pair:
    total, lost = _two_sum(a[0], b[0])
    return total, a[1] + (b[1] + lost)


@inline
def _halves(a: float) -> Pair:
    """Two numbers of 26 bits each that add up to `a`, so that their products are exact."""
    spread = _SPLITTER * a
    high = spread - (spread - a)
    return high, a - high


@inline
def _times(a: float, b: Pair) -> Pair:
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b[0])
    product = a * b[0]
    lost = (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low
    return product, lost + a * b[1]


@kernel
def _add_pulls(
    X: Floats, y: Floats, weights: Floats, coef: Floats, intercept: float, high: Floats, low: Floats
) -> None:
    for i in range(len(X)):
        residual = _two_sum(y[i], -intercept)
        for j in range(len(coef)):
            residual = _add_pairs(residual, _times(X[i, j], (-coef[j], 0.0)))
        pull = _times(weights[i], _two_sum(residual[0], residual[1]))
        for j in range(len(coef)):
            high[j], low[j] = _add_pairs((high[j], low[j]), _times(X[i, j], pull))
        high[-1], low[-1] = _add_pairs((high[-1], low[-1]), pull)
