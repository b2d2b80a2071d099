"""Rows times parameters, and slopes times rows: the two halves of every pass."""

from typing import Any

import numpy as np

from plainfit._data.blocks import Block, Rows, read_only
from plainfit._data.compressed import compressed
from plainfit._data.dense import add_to_rows
from plainfit._data.sparse_products import sparse_product
from plainfit._runtime.arrays import Floats
from plainfit.optimize.row_kernels import DenseRows, SparseRows, fill_scores

SMALL_CELLS = 1 << 14  # On so few, the time goes into calls rather than into arithmetic.
FEW_OUTPUTS = 3  # For more, BLAS repays its copying of X.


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
    if len(coef) == 1 and (rows := _kernel_rows(X)):
        fill_scores(rows, read_only(coef), theta[0, -1], scores.reshape(1, -1))
        return scores
    with np.errstate(invalid="ignore", over="ignore"):
        if not isinstance(X, np.ndarray):
            scores[:] = X @ coef.T
        elif X.shape[1] > 128:  # BLAS prefers this order then.
            scores[:] = (coef @ X.T).T
        else:
            np.matmul(X, coef.T, out=scores)
        return add_to_rows(scores, theta[:, -1])


def by_output(X: Any, coef: Floats) -> Floats:
    """coef @ X.T"""
    is_dense = isinstance(X, np.ndarray)
    if len(coef) <= (FEW_OUTPUTS if is_dense else 1) and (rows := _kernel_rows(X)):
        scores = np.empty((len(coef), X.shape[0]))
        fill_scores(rows, read_only(coef), 0.0, scores)
        return scores
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(coef @ X.T if is_dense else sparse_product(X, coef.T).T)


def _kernel_rows(X: Any) -> DenseRows | SparseRows | None:
    """X for `fill_scores`, if that is the quicker way."""
    if X.size <= SMALL_CELLS or X.dtype == np.bool_:
        return None
    if not isinstance(X, np.ndarray):
        return SparseRows(compressed(X))
    return DenseRows(read_only(X)) if X.flags.c_contiguous else None


def block_gradient(block: Block, slopes: Floats) -> Floats:
    """slopes.T @ [X, 1]"""
    with np.errstate(invalid="ignore", over="ignore"):
        return np.concatenate([slopes.T @ block.X, (np.ones(len(slopes)) @ slopes)[:, None]], 1)
