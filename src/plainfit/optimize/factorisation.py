"""A tall least squares problem as a small square one, by the cheapest route that is accurate.

The Gram matrix costs one fast pass, but squares the condition number. Where that leaves too few
digits, its doubtful directions are tested on the data. If they are not exact dependencies between
columns, a QR factorisation takes over.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf, dpotrs, dpstrf, dtrtri, dtrtrs

from plainfit._data.blocks import Block, Rows
from plainfit._data.gram import Scatter, scatter
from plainfit._runtime.arrays import Floats
from plainfit.optimize.design import dense_slabs
from plainfit.optimize.hessian import Solve
from plainfit.optimize.row_space import rounding_noise

_MAX_GRAM_CONDITION = 1e10
_NEGLIGIBLE_SHARE = 1e-9
_PROBES = 8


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
    scaled = rows, sums, scale, noise * scale
    root, target, inverse, null = _by_pivots(*scaled) or _by_qr(*scaled)
    aliased = np.linalg.norm(null, axis=1) > _NEGLIGIBLE_SHARE
    condition = float(np.vdot(inverse, inverse))
    null = _without_constants(null, varies) * (scale * aliased)[:, None]
    inverse = _least_norm(inverse * scale[:, None], null)
    return Factorisation(sums, root * spreads, target, inverse, aliased, condition)


class _Scaled(NamedTuple):
    """A factorisation of columns scaled to length 1. `null` has orthonormal columns."""

    root: Floats
    target: Floats
    inverse: Floats
    null: Floats


def _by_pivots(rows: Rows, sums: Scatter, scale: Floats, noise: Floats) -> _Scaled | None:
    """By Cholesky with pivots, if the columns left over are exactly made of the others."""
    width = len(scale)
    products = sums.products[:width] * scale[:, None]
    upper, pivots, rank, _ = dpstrf((products[:, :width] * scale).T, tol=1 / _MAX_GRAM_CONDITION)
    if not rank:
        return None
    root = np.triu(upper[:rank])[:, pivots.argsort()]
    basis, others = np.split(pivots - 1, [rank])
    inverse = np.zeros((width, rank))
    inverse[basis] = dtrtri(root[:, basis])[0]
    condition = np.vdot(inverse, inverse)
    if condition * max(1 / _MAX_GRAM_CONDITION, noise.max() ** 2) >= 1:
        return None
    null = -inverse @ root[:, others]
    null[others] = np.eye(len(others))
    null = np.linalg.qr(null).Q
    lengths = np.sqrt(rows.reduce(_squared_lengths, sums.mean, null * scale[:, None], cost=8))
    # A dependency is only as exact as the other columns are independent.
    slack = 1e-15 * min(np.sqrt(condition * width), 1e3)
    if (lengths > np.linalg.norm(null * noise[:, None], axis=0) + slack).any():
        return None
    return _Scaled(root, inverse.T @ products[:, width:], inverse, null)


def _by_qr(rows: Rows, sums: Scatter, scale: Floats, noise: Floats) -> _Scaled:
    width = len(scale)
    R = rows.reduce(_triangle, sums.mean, combine=_stacked_triangle, cost=width)
    R = np.vstack([R, np.zeros((max(0, width - len(R)), R.shape[1]))])
    left, lengths, right = scipy.linalg.svd(R[:width, :width] * scale)
    is_real = lengths > np.maximum(np.linalg.norm(right * noise, axis=1), 1e-15)
    kept, lengths, target = right[is_real], lengths[is_real, None], left.T @ R[:width, width:]
    return _Scaled(kept * lengths, target[is_real], (kept / lengths).T, right[~is_real].T)


def by_cholesky(gram: Floats) -> tuple[Floats, Floats, float] | None:
    """The root of a Gram matrix, its inverse and its condition, unless that is too large."""
    root, failed = dpotrf(gram.T)
    if failed:
        return None
    inverse = dtrtri(root)[0]
    condition = float(gram.diagonal() @ np.einsum("ij,ij->i", inverse, inverse))
    return (root, inverse, condition) if condition < _MAX_GRAM_CONDITION else None


def ridge_solver(
    gram: Floats, alpha: float, sizes: Floats | None = None
) -> tuple[Solve, float] | None:
    """What solves with A = gram + alpha·I, and A's condition, unless that is too large.

    The condition is sizes @ diag(A⁻¹), by default with diag(A) as the sizes. Inverting A would
    double the time, so random vectors estimate it (Hutchinson, 1989). They fall a hundredfold short
    about once in ten million times.
    """
    lifted = plus_identity(gram, alpha)
    sizes = lifted.diagonal() if sizes is None else sizes
    probes = _probes(len(gram)) * np.sqrt(sizes.clip(0))
    root, failed = dpotrf(lifted.T, clean=False, overwrite_a=True)
    if failed:
        return None
    images = dtrtrs(root, probes.T, trans=1)[0].T
    condition = float(np.vdot(images, images)) / len(probes)
    if not condition < _MAX_GRAM_CONDITION:
        return None
    return lambda vectors: dpotrs(root, vectors)[0], condition


def plus_identity(gram: Floats, alpha: float) -> Floats:
    lifted = gram.copy()
    lifted.flat[:: len(gram) + 1] += alpha
    return lifted


@lru_cache(1)
def _probes(size: int) -> Floats:
    return np.random.default_rng(0).standard_normal((_PROBES, size))


def _without_constants(null: Floats, varies: NDArray[np.bool_]) -> Floats:
    """A basis of the dependencies between the other columns, which `null` may mix with theirs."""
    if varies.all() or not null.size:
        return null
    directions, lengths, _ = np.linalg.svd(null * varies[:, None], full_matrices=False)
    return directions[:, lengths > 0.5]  # Each length is 0 or 1.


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
