"""The design matrix Z = [X − centre, 1], which solvers reach only through passes."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows, read_only, row_slices
from plainfit._data.compressed import compressed, shifted
from plainfit._data.moments import rough_centre
from plainfit._data.vectors import mapped, summed
from plainfit._runtime.arrays import Floats
from plainfit.optimize.row_kernels import DenseRows, SparseRows
from plainfit.optimize.scores import SMALL_CELLS, all_scores, block_gradient

_SPARSE_BLOCK_CELLS = 1 << 16  # A sparse cell takes several times as long as a dense one.
_MAX_COPIED_CELLS = 1 << 21
_RARE_SAMPLE, _HANDFUL = 1000, 5
_SLAB_CELLS = 1 << 20
EVEN_SPREADS = 30  # Columns within this factor of each other need no scaling.
# Subtracting centre·coef after X·coef loses as many digits as the centre is spreads away from 0.
_MAX_SPREADS = 1e4


class Average(NamedTuple):
    """The rows' total weight, and their weighted mean of y."""

    weight: float
    mean: float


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
        elif X.size <= SMALL_CELLS or (fit_intercept and _is_far(X, self.origin)):
            X = np.subtract(X, self.origin, order="C")
        else:
            self.centre = self.origin
        self._is_centred = not self.centre.any()
        if weights is None:
            weights = mapped(lambda piece: np.ones(len(piece)), y, n_jobs=n_jobs)
        self._hold(X, y, weights, n_jobs)

    def _hold(self, X: Any, y: Floats, weights: Floats, n_jobs: int | None) -> None:
        held = getattr(self, "rows", None)
        self.y, self.weights = read_only(y, np.float64), read_only(weights)
        self.rows = _in_blocks(Rows(X, self.y, self.weights, n_jobs=n_jobs))
        vars(self).pop("average", None)
        if X is not getattr(held, "X", None):
            for name in ("whole", "kernel_rows", "prominence", "rare_columns", "is_wide_and_even"):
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
        return self._holding(X, self.y[indices], weights * (self.average.weight / weights.sum()))

    def on_columns(self, columns: NDArray[np.intp]) -> "Design":
        """A copy of some of the columns."""
        X = self.rows.X[:, columns] if self.rows.is_sparse else self.rows.stack(_columns, columns)
        other = self._holding(X, self.y, self.weights)
        other.origin, other.centre = self.origin[columns], self.centre[columns]
        return other

    def summed(self, task: Callable[[Floats, Floats], Any]) -> Any:
        """Add up `task(y, weights)` over stretches of the rows."""
        return summed(task, self.y, self.weights, n_jobs=self.rows.n_jobs)

    @cached_property
    def average(self) -> Average:
        """The mean of a constant is exact."""
        first = self.y[0]
        weight, total, n_others = self.summed(
            lambda y, weights: (weights.sum(), weights @ y, np.count_nonzero(y != first))
        )
        return Average(float(weight), float(total / weight if n_others else first))

    @cached_property
    def whole(self) -> Floats | None:
        """Z itself, if it is so small that one product with it is quicker than any pass."""
        rows = self.rows
        if rows.is_sparse or rows.n_cells > SMALL_CELLS:
            return None
        Z = np.empty((rows.n_rows, rows.n_columns + 1), order="F")
        Z[:, :-1], Z[:, -1] = rows.X if self._is_centred else rows.X - self.centre, self.ones
        return Z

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

    @cached_property
    def is_wide_and_even(self) -> bool:
        """Whether X is sparse, with more columns than rows and no cell far above the usual size."""
        X = self.rows.X
        if not (self.rows.is_sparse and X.shape[1] > X.shape[0] and X.nnz):
            return False
        sizes = abs(X.data)
        return bool(sizes.max() <= EVEN_SPREADS * np.median(sizes[:: X.nnz // 1000 + 1]))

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
        if self._is_centred and self.ones and theta.flags.c_contiguous:
            return theta
        result = theta.copy()
        result[:, -1] = theta[:, -1] * self.ones - theta[:, :-1] @ self.centre
        return result

    def centred(self, gradient: Floats) -> Floats:
        """Turn a gradient on [X, 1] into one on Z, in place."""
        if not self.ones:
            gradient[:, -1] = 0
        elif not self._is_centred:
            gradient[:, :-1] -= gradient[:, -1:] * self.centre
        return gradient

    def scores(self, theta: Floats) -> Floats:
        """Z @ theta.T"""
        if self.whole is not None:
            return self.whole @ theta.T
        return all_scores(self.rows, self.uncentred(theta))

    def pulls(self, slopes: Floats) -> Floats:
        """slopes.T @ Z"""
        if self.whole is not None:
            return slopes.T @ self.whole
        return self.centred(self.rows.reduce(lambda each: block_gradient(each, slopes[each.rows])))


def _in_blocks(rows: Rows) -> Rows:
    """Sparse rows in smaller blocks than usual, if each still repays its own gradient."""
    n_pairs = rows.n_cells // (2 * max(_SPARSE_BLOCK_CELLS, 8 * rows.n_columns))
    if not (rows.is_sparse and 0 < n_pairs < 8):
        return rows
    block_rows = min(-(-rows.n_rows // (2 * n_pairs)), rows.block_rows)
    return Rows(rows.X, rows.y, rows.weights, block_rows=block_rows, n_jobs=rows.n_jobs)


def dense_slabs(X: Any, width: int | None = None) -> Iterator[tuple[slice, NDArray[Any]]]:
    """A block as dense pieces, small enough to be worked on at `width` numbers a row."""
    for rows in slab_rows(X.shape[0], width or X.shape[1]):
        yield rows, X[rows] if isinstance(X, np.ndarray) else X[rows].toarray()


def slab_rows(n_rows: int, width: int) -> list[slice]:
    return row_slices(n_rows, max(_SLAB_CELLS // width, 256))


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
