"""Ridge's leave-one-out errors for many alphas, without refitting (Rifkin and Lippert, 2007).

Leaving a row out multiplies its residual by 1 / (1 − leverage), and one SVD gives both for any
alpha.
"""

from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows
from plainfit.optimize.design import dense_slabs
from plainfit.optimize.factorisation import factorise
from plainfit.optimize.minimise import Problem

Floats = NDArray[np.float64]

MAX_SIDE = 20_000
_MIN_EIGENVALUE_SHARE = 1e-7


def check_size(X: Any) -> None:
    n_rows, n_columns = X.shape
    if min(X.shape) > MAX_SIDE or n_rows < 2:
        raise ValueError(
            f"Leave-one-out needs at least 2 rows, and at most {MAX_SIDE:,} rows or columns, but X "
            f"has n_samples={n_rows} and {n_columns} columns. Pass cv=5 for a large X."
        )


def leave_one_out_errors(problem: Problem, alphas: Floats) -> Floats:
    """y less its prediction from the other rows, of shape (n_rows, n_outputs, n_alphas).

    X has no more columns than rows.
    """
    X, y, weights, fit_intercept, _ = problem
    rows = Rows(X, y, weights)
    sums, root, target, inverse, _, _ = factorise(rows, fit_intercept)
    turn, squares = _principal_axes(root)
    lost = alphas / (squares[:, None] + alphas)  # The share of each axis that ridge gives up.
    axes, loadings = inverse @ turn, turn.T @ target
    is_saturated = len(root) + fit_intercept == len(y)

    def errors(block: Block) -> Floats:
        found = []
        for part, slab in dense_slabs(block.X):
            U = (slab - sums.mean[: len(axes)]) @ axes
            shares = 1.0 if block.weights is None else block.weights[part, None]
            # What least squares leaves, which is exactly nothing if it can fit every row.
            residuals = (block.y[part] - sums.mean[len(axes) :] - U @ loadings) * (not is_saturated)
            leverages = shares * (fit_intercept / sums.weight + (U * U).sum(axis=1, keepdims=True))
            free = (1 - leverages).clip(0) * (not is_saturated) + shares * (U * U @ lost)
            shrunk = np.stack([U @ (lost * each[:, None]) for each in loadings.T], axis=1)
            found.append((residuals[:, :, None] + shrunk) / free[:, None, :])
        return np.concatenate(found)

    return rows.stack(errors, cost=len(axes))


def _principal_axes(root: Floats) -> tuple[Floats, Floats]:
    """The left singular vectors and the squared singular values."""
    squares, turn = np.linalg.eigh(root @ root.T)
    if not squares.size or squares[0] > _MIN_EIGENVALUE_SHARE * squares[-1]:
        return turn, squares
    # Large columns first, which keeps the small singular values accurate.
    turn, lengths, _ = scipy.linalg.svd(root[:, np.argsort(-abs(root).sum(axis=0))], False)
    return turn, lengths**2
