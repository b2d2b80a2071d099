"""A tall least squares problem as a small square one, by the cheapest route that is accurate.

The Gram matrix costs one fast pass, but squares the condition number. Where that leaves too few
digits, its doubtful directions are tested on the data. If they are not exact dependencies between
columns, a QR factorisation takes over.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf, dtrtri

from plainfit._data.blocks import Block, Rows
from plainfit._data.gram import Scatter, scatter
from plainfit._runtime.arrays import Floats
from plainfit.optimize.design import dense_slabs
from plainfit.optimize.row_space import rounding_noise

_MAX_GRAM_CONDITION = 1e10
_NEGLIGIBLE_SHARE = 1e-9


class Factorisation(NamedTuple):
    """For centred, weighted X and y, |X·coef − y|² is |root·coef − target|² plus a constant.

    root : (rank, n_columns); target : (rank, n_outputs)
    inverse : (n_columns, rank), the pseudo-inverse of `root`, so inverse·inverseᵀ is that of XᵀX.
    aliased : which columns are constant, or part of a dependency.
    condition : the sum of the variance inflation factors, about the Gram matrix's condition.
    """

    sums: Scatter
    root: Floats
    target: Floats
    inverse: Floats
    aliased: NDArray[np.bool_]
    condition: float


def factorise(rows: Rows, fit_intercept: bool, sums: Scatter | None = None) -> Factorisation:
    sums = sums or scatter(rows, centred=fit_intercept)
    width = rows.n_columns
    gram, moments = sums.products[:width, :width], sums.products[:width, width:]
    spreads = np.sqrt(gram.diagonal().clip(0))
    sizes = np.hypot(spreads, np.sqrt(sums.weight) * sums.mean[:width])
    noise = rounding_noise(rows.X.dtype, spreads, sizes, width)
    if found := by_cholesky(gram):
        root, inverse, condition = found
        if condition * (noise / spreads).max() ** 2 < 1:
            return Factorisation(sums, root, inverse.T @ moments, inverse, spreads == 0, condition)

    varies = spreads > 0
    scale = varies / np.where(varies, spreads, 1)
    squares, axes = np.linalg.eigh(gram * scale * scale[:, None])
    is_real = squares > 1 / _MAX_GRAM_CONDITION
    lengths = np.sqrt(squares.clip(0))
    noises = np.linalg.norm(axes * (noise * scale)[:, None], axis=0)
    if not is_real.all():
        doubtful = axes[:, ~is_real] * scale[:, None]
        lengths[~is_real] = np.sqrt(rows.reduce(_squared_lengths, sums.mean, doubtful, cost=8))
        # An eigenvector is only as exact as its eigenvalue is far from the others.
        noises[~is_real] += 1e-15 * min(squares[-1] / lengths[is_real].min(initial=1), 1e3)
    if (is_real | (lengths <= noises)).all():
        target = axes.T @ (moments * scale[:, None]) / np.where(lengths > 0, lengths, 1)[:, None]
    else:
        R = rows.reduce(_triangle, sums.mean, combine=_stacked_triangle, cost=width)
        R = np.vstack([R, np.zeros((max(0, width - len(R)), R.shape[1]))])
        left, lengths, right = scipy.linalg.svd(R[:width, :width] * scale)
        axes, target = right.T, left.T @ R[:width, width:]
        noises = np.linalg.norm(axes * (noise * scale)[:, None], axis=0)
    is_real = lengths > np.maximum(noises, 1e-15)
    kept, lengths, null = axes[:, is_real], lengths[is_real], axes[:, ~is_real]
    aliased = np.linalg.norm(null, axis=1) > _NEGLIGIBLE_SHARE
    inverse = _least_norm(kept * scale[:, None] / lengths, null * (scale * aliased)[:, None])
    root = (kept * spreads[:, None] * lengths).T
    return Factorisation(sums, root, target[is_real], inverse, aliased, float(sum(lengths**-2)))


def by_cholesky(gram: Floats) -> tuple[Floats, Floats, float] | None:
    """The root of a Gram matrix, its inverse and its condition, unless that is too large."""
    root, failed = dpotrf(gram.T)
    if failed:
        return None
    inverse = dtrtri(root)[0]
    condition = float(gram.diagonal() @ np.einsum("ij,ij->i", inverse, inverse))
    return (root, inverse, condition) if condition < _MAX_GRAM_CONDITION else None


def _least_norm(inverse: Floats, null: Floats) -> Floats:
    """Of all the coefficients that fit equally well, keep those nearest 0 in the user's units."""
    if not (null.any() and inverse.size):
        return inverse
    return np.asarray(inverse - null @ np.linalg.lstsq(null, inverse, rcond=1e-12)[0])


def _squared_lengths(block: Block, mean: Floats, directions: Floats) -> Floats:
    total = np.zeros(directions.shape[1])
    for rows, slab in dense_slabs(block.X):
        squares = np.square((slab - mean[: slab.shape[1]]) @ directions)
        total += squares.sum(axis=0) if block.weights is None else block.weights[rows] @ squares
    return total


def _triangle(block: Block, mean: Floats) -> Floats:
    """The R of the QR factorisation of the centred, weighted [X, y]."""
    R = np.empty((0, len(mean)))
    for rows, slab in dense_slabs(block.X):
        A = (slab if block.y is None else np.column_stack([slab, block.y[rows]])) - mean
        if block.weights is not None:
            A *= np.sqrt(block.weights[rows, None])
        R = _stacked_triangle(R, A)
    return R


def _stacked_triangle(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(np.linalg.qr(np.vstack([top, bottom]), mode="r"))
