"""The design matrix Z = [X − centre, 1], which solvers reach only through passes."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows, read_only, row_slices
from plainfit._data.compressed import compressed, shifted
from plainfit._data.dense import add_to_rows
from plainfit._data.moments import rough_centre
from plainfit._runtime.arrays import Floats
from plainfit.optimize.row_kernels import DenseRows, SparseRows, fill_scores

_SMALL_CELLS = 1 << 14
_MAX_COPIED_CELLS = 1 << 21
_RARE_SAMPLE, _HANDFUL = 1000, 5
_SLAB_CELLS = 1 << 20
# Subtracting centre·coef after X·coef loses as many digits as the centre is spreads away from 0.
_MAX_SPREADS = 1e4


class Design:
    """Rows with positive weights, and the coordinates that solvers work in.

    Solvers' parameters `theta` have one row for each output: the coefficients, and then the score
    at the centre. Without an intercept the centre is 0 and so is Z's last column, `ones`.
    """

    def __init__(
        self,
        X: Any,
        y: Floats,
        weights: Floats | None,
        fit_intercept: bool,
        n_jobs: int | None = None,
        origin: Floats | None = None,
    ) -> None:
        self.ones = float(fit_intercept)
        if origin is None:
            origin = rough_centre(X, weights) if fit_intercept else np.zeros(X.shape[1])
        self.origin = origin
        self.centre = np.zeros_like(self.origin)  # The part of the origin that X still holds.
        if not isinstance(X, np.ndarray):
            X = shifted(X.astype(np.float64, copy=False), self.origin)
        elif X.size <= _SMALL_CELLS or (fit_intercept and _is_far(X, self.origin)):
            X = np.subtract(X, self.origin, order="C")
        else:
            self.centre = self.origin
        self._hold(X, y, np.ones(len(y)) if weights is None else weights, n_jobs)

    def _hold(self, X: Any, y: Floats, weights: Floats, n_jobs: int | None) -> None:
        rows = Rows(X, read_only(y, np.float64), read_only(weights), n_jobs=n_jobs)
        held, self.rows = getattr(self, "rows", None), rows
        if X is not getattr(held, "X", None):
            for name in ("kernel_rows", "prominence", "rare_columns"):
                vars(self).pop(name, None)

    def _holding(self, X: Any, y: Floats, weights: Floats) -> "Design":
        other = copy(self)
        other._hold(X, y, weights, self.rows.n_jobs)
        return other

    def with_target(self, y: Floats) -> "Design":
        return self._holding(self.rows.X, y, self.weights)

    def sample(self, indices: NDArray[np.intp]) -> "Design":
        """Some of the rows, weighted to stand for all."""
        X, weights = self.rows.X[indices], self.weights[indices]
        X = np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X
        return self._holding(X, self.y[indices], weights * (self.weights.sum() / weights.sum()))

    def on_columns(self, columns: NDArray[np.intp]) -> "Design":
        """A copy of some of the columns."""
        X = self.rows.X[:, columns] if self.rows.is_sparse else self.rows.stack(_columns, columns)
        other = self._holding(X, self.y, self.weights)
        other.origin, other.centre = self.origin[columns], self.centre[columns]
        return other

    @property
    def y(self) -> Any:
        return self.rows.y

    @property
    def weights(self) -> Any:
        return self.rows.weights

    @cached_property
    def kernel_rows(self) -> dict[int, DenseRows | SparseRows]:
        """Each block as kernels take it, by its first row. Empty if they do not take its layout."""
        if self.rows.is_sparse:
            return {each.rows.start: SparseRows(compressed(each.X)) for each in self.rows.blocks}
        if self.rows.X.flags.c_contiguous or self.rows.n_cells <= _MAX_COPIED_CELLS:
            return {each.rows.start: DenseRows(read_only(each.X)) for each in self.rows.blocks}
        return {}

    @cached_property
    def prominence(self) -> Floats | None:
        """How much more often than others each row should be sampled, or None if all are alike.

        A few rows hold nearly all of a rare column. This gives them as much of the sample as the
        column has of the parameters.
        """
        rare = np.flatnonzero(self.rare_columns)
        if not rare.size:
            return None
        totals = self.rows.reduce(lambda block: self._squares(block, rare).sum(axis=0))
        shares = self.rows.n_rows / self.rows.n_columns / np.where(totals > 0, totals, np.inf)
        return 1 + self.rows.stack(lambda block: self._squares(block, rare) @ shares)

    @cached_property
    def rare_columns(self) -> NDArray[np.bool_]:
        """Those whose spread, in a sample, comes from a handful of rows or from none."""
        few = self.rows.X[:: max(1, self.rows.n_rows // _RARE_SAMPLE)]
        with np.errstate(over="ignore", invalid="ignore"):
            squares = np.square((few.toarray() if self.rows.is_sparse else few) - self.centre)
            return np.asarray(squares.sum(axis=0) <= _HANDFUL * squares.max(axis=0))

    def _squares(self, block: Block, columns: NDArray[np.intp]) -> Any:
        cells = take_columns(block.X, columns)
        if self.rows.is_sparse:
            return scipy.sparse.csr_array(cells).power(2)
        with np.errstate(over="ignore"):
            return np.square(cells - self.centre[columns])

    def to_theta(self, coef: Floats, intercept: Floats) -> Floats:
        return np.column_stack([coef, (intercept + coef @ self.origin) * self.ones])

    def to_model(self, theta: Floats) -> tuple[Floats, Floats]:
        """The coefficients and intercepts in the user's coordinates."""
        coef = theta[:, :-1].copy()
        return coef, theta[:, -1] * self.ones - coef @ self.origin

    def uncentred(self, theta: Floats) -> Floats:
        """The parameters that give the same scores on [X, 1]."""
        if self.rows.is_sparse and self.ones and theta.flags.c_contiguous:
            return theta
        result = theta.copy()
        result[:, -1] = theta[:, -1] * self.ones - theta[:, :-1] @ self.centre
        return result

    def centred(self, gradient: Floats) -> Floats:
        """Turn a gradient on [X, 1] into one on Z, in place."""
        if not self.rows.is_sparse:
            gradient[:, :-1] -= gradient[:, -1:] * self.centre
        gradient[:, -1] *= self.ones
        return gradient

    def scores(self, theta: Floats) -> Floats:
        """Z @ theta.T"""
        return all_scores(self.rows, self.uncentred(theta))

    def pulls(self, slopes: Floats) -> Floats:
        """slopes.T @ Z"""
        return self.centred(self.rows.reduce(lambda each: block_gradient(each, slopes[each.rows])))


def pass_cost(rows: Rows) -> float:
    """The `cost` of taking one output's loss and gradient."""
    return (1.5 if rows.is_sparse else 0.3) + 4 * rows.n_rows / rows.n_cells


def all_scores(rows: Rows, uncentred: Floats) -> Floats:
    """[X, 1] @ uncentred.T"""
    return rows.stack(block_scores, uncentred, cost=len(uncentred) * pass_cost(rows) / 2)


def block_scores(block: Block, uncentred: Floats) -> Floats:
    X, coef = block.X, uncentred[:, :-1]
    is_dense = isinstance(X, np.ndarray)
    if len(coef) == 1 and is_dense and X.flags.c_contiguous and X.size > _SMALL_CELLS:
        scores = np.empty((len(X), 1))
        fill_scores(DenseRows(read_only(X)), read_only(uncentred[0]), scores[:, 0])
        return scores
    with np.errstate(invalid="ignore", over="ignore"):
        is_wide = is_dense and X.shape[1] > 128  # BLAS prefers this order then.
        dots = np.ascontiguousarray((coef @ X.T).T if is_wide else X @ coef.T)
        return add_to_rows(dots, uncentred[:, -1])


def block_gradient(block: Block, slopes: Floats) -> Floats:
    """slopes.T @ [X, 1]"""
    with np.errstate(invalid="ignore", over="ignore"):
        return np.concatenate([slopes.T @ block.X, (np.ones(len(slopes)) @ slopes)[:, None]], 1)


def dense_slabs(X: Any, width: int | None = None) -> Iterator[tuple[slice, NDArray[Any]]]:
    """A block as dense pieces, small enough to be worked on at `width` numbers a row."""
    width = width or X.shape[1]
    for rows in row_slices(X.shape[0], max(_SLAB_CELLS // width, 256)):
        yield rows, X[rows] if isinstance(X, np.ndarray) else X[rows].toarray()


def _columns(block: Block, columns: NDArray[np.intp]) -> Any:
    return np.ascontiguousarray(take_columns(block.X, columns))


def take_columns(X: Any, columns: NDArray[np.intp]) -> Any:
    """X[:, columns], by whichever call is fast for the layout."""
    by_row = isinstance(X, np.ndarray) and X.flags.c_contiguous
    return X.take(columns, axis=1) if by_row else X[:, columns]


def typical_spreads(X: NDArray[Any], centre: Floats) -> Floats:
    """Each column's mean distance from its centre, over a few rows."""
    return np.asarray(abs(X[:: max(1, len(X) // 32)] - centre).mean(axis=0))


def _is_far(X: NDArray[Any], centre: Floats) -> bool:
    spreads = typical_spreads(X, centre)
    return bool((abs(centre) > _MAX_SPREADS * np.where(spreads > 0, spreads, 1)).any())
