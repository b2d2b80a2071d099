"""Rows times parameters, and slopes times rows: the two halves of every pass."""

from typing import Any

import numpy as np

from plainfit._data.blocks import Block, Rows, read_only
from plainfit._data.dense import add_to_rows
from plainfit._runtime.arrays import Floats
from plainfit.optimize.row_kernels import DenseRows, fill_scores

SMALL_CELLS = 1 << 14  # On so few, the time goes into calls rather than into arithmetic.


def pass_cost(rows: Rows) -> float:
    """The `cost` of taking one output's loss and gradient."""
    return (2.5 if rows.is_sparse else 0.3) + 4 * rows.n_rows / rows.n_cells


def all_scores(rows: Rows, theta: Floats) -> Floats:
    """[X, 1] @ theta.T"""
    scores = np.empty((rows.n_rows, len(theta)))
    cost = len(theta) * pass_cost(rows) / 2
    rows.map(lambda block: block_scores(block, theta, scores[block.rows]), cost=cost)
    return scores


def block_scores(block: Block, theta: Floats, out: Any = None) -> Floats:
    X, coef = block.X, theta[:, :-1]
    scores: Floats = np.empty((X.shape[0], len(theta))) if out is None else out
    is_dense = isinstance(X, np.ndarray)
    if len(coef) == 1 and is_dense and X.flags.c_contiguous and X.size > SMALL_CELLS:
        fill_scores(DenseRows(read_only(X)), read_only(theta[0]), scores[:, 0])
        return scores
    with np.errstate(invalid="ignore", over="ignore"):
        if not is_dense:
            scores[:] = X @ coef.T
        elif X.shape[1] > 128:  # BLAS prefers this order then.
            scores[:] = (coef @ X.T).T
        else:
            np.matmul(X, coef.T, out=scores)
        return add_to_rows(scores, theta[:, -1])


def block_gradient(block: Block, slopes: Floats) -> Floats:
    """slopes.T @ [X, 1]"""
    with np.errstate(invalid="ignore", over="ignore"):
        return np.concatenate([slopes.T @ block.X, (np.ones(len(slopes)) @ slopes)[:, None]], 1)
