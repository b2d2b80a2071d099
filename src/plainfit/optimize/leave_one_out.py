"""Ridge's leave-one-out errors for many alphas, without refitting (Rifkin and Lippert, 2007).

Leaving a row out multiplies its residual by 1 / (1 − leverage), and one SVD gives both for any
alpha. On wide or sparse data, inverting the products of the rows or columns gives them more
cheaply, if that is accurate.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows
from plainfit._data.gram import Scatter, scatter
from plainfit._runtime.arrays import Floats
from plainfit.optimize.design import dense_slabs, slab_rows
from plainfit.optimize.dual_ridge import MAX_CONDITION, DualProblem
from plainfit.optimize.factorisation import by_cholesky, factorise, plus_identity
from plainfit.optimize.minimise import Fit, Problem

MAX_SIDE, _MIN_SQUARE_SIDE = 20_000, 200
_MIN_EIGENVALUE_SHARE = 1e-7
_MAX_LEVERAGE = 1 - 1e-4
_CHOLESKYS_AN_EIGH = 6


class LeftOut(NamedTuple):
    """`errors` is as from `leave_one_out_errors`. `fit` takes each output's index among alphas."""

    errors: Floats
    fit: Callable[[NDArray[np.intp]], Fit]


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
    sums = scatter(rows, centred=fit_intercept)
    if rows.is_sparse and (found := _sparse_errors(rows, sums, fit_intercept, alphas)) is not None:
        return found
    _, root, target, inverse, _, _ = factorise(rows, fit_intercept, sums)
    turn, squares = _left_singular_vectors(root)
    lost = alphas / (squares[:, None] + alphas)  # The share of each axis that ridge gives up.
    axes, loadings = inverse @ turn, turn.T @ target
    is_saturated = len(root) + fit_intercept == len(y)

    # From here on, rows run along the last axis, where NumPy is fastest.
    errors = np.empty((y.shape[1], len(alphas), len(y)))

    def fill(block: Block) -> None:
        for part, slab in dense_slabs(block.X):
            U = axes.T @ (slab - sums.mean[: len(axes)]).T
            shares = 1.0 if block.weights is None else block.weights[part]
            # What least squares leaves, which is exactly nothing if it can fit every row.
            residuals = (block.y[part] - sums.mean[len(axes) :]).T - loadings.T @ U
            shrunk = np.stack([(lost.T * each) @ U for each in loadings.T])
            squares = np.square(U, out=U)
            leverages = shares * (fit_intercept / sums.weight + squares.sum(axis=0))
            free = (1 - leverages).clip(0) * (not is_saturated) + shares * (lost.T @ squares)
            shrunk += residuals[:, None] * (not is_saturated)
            np.divide(shrunk, free, out=errors[..., block.rows][..., part])

    rows.map(fill, cost=len(axes))
    return errors.transpose(2, 0, 1)


def _sparse_errors(rows: Rows, sums: Scatter, fit_intercept: bool, alphas: Floats) -> Floats | None:
    """The errors without making X dense, unless too many digits would be lost.

    Let P invert XᵀX + alpha·I, for centred X. Then a row x has the leverage x·P·xᵀ.
    """
    width = rows.n_columns
    gram, moments = sums.products[:width, :width], sums.products[:width, width:]
    means, target = sums.mean[:width], np.asarray(rows.y) - sums.mean[width:]
    sizes = gram.diagonal() + sums.weight * means**2  # What rounding is relative to.
    weights = 1.0 if rows.weights is None else rows.weights[:, None]
    found = []
    for inverses in _inverses(gram, alphas):
        if not _is_accurate(inverses.diagonals(), sizes):
            return None
        axes, shares = np.ascontiguousarray(inverses.axes), inverses.shares
        squares = rows.stack(_squares_along, axes, means @ axes, shares, cost=width)
        leverages = weights * (fit_intercept / sums.weight + squares)
        if leverages.max() > _MAX_LEVERAGE:
            return None
        fitted = np.stack([rows.X @ coef - means @ coef for coef in inverses.times(moments)], 1)
        found.append((target[:, :, None] - fitted) / (1 - leverages)[:, None])
    return np.concatenate(found, axis=2)


def _squares_along(block: Block, axes: Floats, origin: Floats, shares: Floats) -> Floats:
    slabs = slab_rows(block.X.shape[0], len(axes))
    return np.concatenate([np.square(block.X[each] @ axes - origin) @ shares for each in slabs])


def suits_duals(n_rows: int, n_columns: int) -> bool:
    """Whether X is wide, or large and so nearly square that its SVD would take longer."""
    return n_rows < n_columns or _MIN_SQUARE_SIDE <= n_rows <= min(1.5 * n_columns, MAX_SIDE)


def left_out_by_duals(problem: Problem, alphas: Floats) -> LeftOut | None:
    """Every alpha's errors and model, unless the rows' products have lost too many digits.

    In the terms of `dual_ridge`, the errors are duals / diag(P).
    """
    dual = DualProblem(problem)
    if not np.isfinite(dual.sizes).all():
        return None
    duals, diagonals = [], []
    for axes, shares in _inverses(dual.products, alphas):
        inverses = _Inverses(dual.beside_intercept(axes), shares)
        diagonals.append(inverses.diagonals())
        if not _is_accurate(diagonals[-1], dual.sizes):
            return None
        duals.append(np.stack(inverses.times(dual.target), 1))
    by_alpha = np.concatenate(duals, axis=2)
    errors = by_alpha / (np.hstack(diagonals) * dual.roots)[:, None]
    outputs = np.arange(problem.y.shape[1])
    return LeftOut(errors, lambda chosen: dual.fit(by_alpha[:, outputs, chosen]))


class _Inverses(NamedTuple):
    """axes·diag(s)·axesᵀ for each column s of the shares, which is NaN if there is no inverse."""

    axes: Floats
    shares: Floats

    def diagonals(self) -> Floats:
        return np.square(self.axes) @ self.shares

    def times(self, vectors: Floats) -> list[Floats]:
        """For each column of `vectors`, its product with each inverse."""
        return [self.axes @ (self.shares * each[:, None]) for each in vectors.T @ self.axes]


def _is_accurate(diagonals: Floats, sizes: Floats) -> bool:
    return bool((sizes @ diagonals < MAX_CONDITION).all())


def _inverses(products: Floats, alphas: Floats) -> Iterator[_Inverses]:
    """Those of products + alpha·I, for one alpha or several at a time."""
    if len(alphas) > _CHOLESKYS_AN_EIGH:
        squares, axes = np.linalg.eigh(products)
        lifted = squares[:, None] + alphas
        yield _Inverses(axes, 1 / np.where(lifted > 0, lifted, np.nan))
        return
    for alpha in alphas:
        found = by_cholesky(plus_identity(products, alpha))
        shares = np.full((len(products), 1), 1.0 if found else np.nan)
        yield _Inverses(found[1] if found else products, shares)


def _left_singular_vectors(root: Floats) -> tuple[Floats, Floats]:
    """The left singular vectors and the squared singular values."""
    squares, turn = np.linalg.eigh(root @ root.T)
    if not squares.size or squares[0] > _MIN_EIGENVALUE_SHARE * squares[-1]:
        return turn, squares
    # Large columns first, which keeps the small singular values accurate.
    turn, lengths, _ = scipy.linalg.svd(root[:, np.argsort(-abs(root).sum(axis=0))], False)
    return turn, lengths**2
