"""A wide problem as a square one.

With an L2 penalty or the least norm, the best coefficients are a combination of the rows. So a
solver can work on the rows' coordinates in an orthonormal basis of their span.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse
from numpy.typing import NDArray
from scipy.linalg.lapack import dpocon, dpotrf

from plainfit._data.blocks import Block, Rows
from plainfit._data.finite import check_finite
from plainfit._runtime.arrays import Floats

_QUICK_QR_WORK = 1e7
_COLUMNS_A_BLOCK = 1024
_MIN_INVERSE_CONDITION = 1e-7


class RowSpace(NamedTuple):
    """X − origin = coordinates·Qᵀ for orthonormal Q, and `expand(coef)` is coef·Qᵀ."""

    origin: Floats
    coordinates: Floats
    expand: Callable[[Floats], Floats]

    def to_model(self, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """A model of the coordinates as a model of X."""
        full = self.expand(coef)
        return full, intercept - full @ self.origin

    def from_model(self, X: Any, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """A model of the coordinates that gives the rows of X the same scores."""
        level = coef @ self.origin
        return np.linalg.lstsq(self.coordinates, X @ coef.T - level)[0].T, intercept + level


class RowDifferences:
    """Z = X − origin, read by columns.

    With an intercept only the rows' differences matter, so the first row is the origin.
    """

    def __init__(self, X: Any, fit_intercept: bool) -> None:
        self.origin, self.fit_intercept = _origin(X, fit_intercept), fit_intercept
        if isinstance(X, np.ndarray):
            self.columns = Rows(X.T, self.origin, block_rows=X.shape[1]).finer(_COLUMNS_A_BLOCK)
        else:
            self.columns = Rows(X.T.tocsr(), self.origin, block_rows=X.shape[1])

    def products(self) -> Floats:
        """Z·Zᵀ"""
        return np.asarray(self.columns.reduce(self._products, cost=self.columns.n_columns))

    def mixed(self, mixes: Floats) -> Floats:
        """mixesᵀ·Z"""
        return np.ascontiguousarray(self.columns.stack(lambda each: self._part(each) @ mixes).T)

    def _products(self, block: Block) -> Any:
        part = self._part(block)
        with np.errstate(over="ignore", invalid="ignore"):
            return (part.T @ part).toarray() if self.columns.is_sparse else part.T @ part

    def _part(self, block: Block) -> Any:
        if not self.columns.is_sparse:
            return block.X - block.y[:, None]
        first = block.X[:, np.zeros(self.columns.n_columns, np.intp)]
        return block.X.astype(np.float64) - first * int(self.fit_intercept)


def repays_products(X: Any) -> bool:
    """Whether a wide X is so large that its rows' products are worth trying before a QR."""
    n_rows, n_columns = X.shape
    return bool(n_rows * n_rows * n_columns > _QUICK_QR_WORK and n_rows > 1)


def row_space(X: Any, fit_intercept: bool) -> RowSpace:
    check_finite(X)
    if repays_products(X) and (found := _by_products(RowDifferences(X, fit_intercept))):
        return found
    is_sparse, origin = scipy.sparse.issparse(X), _origin(X, fit_intercept)
    used = np.unique(X.indices) if is_sparse else np.arange(X.shape[1])
    return _by_reflections(X[:, used].toarray() if is_sparse else X, origin, used)


def _origin(X: Any, fit_intercept: bool) -> Floats:
    first = X[0] if isinstance(X, np.ndarray) else X[:1].toarray()
    return np.ravel(first).astype(np.float64) * fit_intercept


def _by_products(Z: RowDifferences) -> RowSpace | None:
    """From the Cholesky factor of the rows' products, unless those have lost too many digits."""
    skipped = int(Z.fit_intercept)  # The first row less itself is 0.
    products = Z.products()[skipped:, skipped:]
    lower, failed = dpotrf(products.T, lower=True)
    if failed or dpocon(lower, abs(products).sum(axis=0).max(), "L")[0] < _MIN_INVERSE_CONDITION:
        return None

    def expand(coef: Floats) -> Floats:
        mixes = scipy.linalg.solve_triangular(lower, coef.T, "T", lower=True)
        return Z.mixed(np.vstack([np.zeros((skipped, len(coef))), mixes]))

    return RowSpace(Z.origin, np.vstack([np.zeros((skipped, len(lower))), lower]), expand)


def _by_reflections(X: NDArray[Any], origin: Floats, used: NDArray[np.intp]) -> RowSpace:
    """From a pivoted QR. Taking large columns first keeps small ones accurate beside them."""
    Z = X - origin[used]
    spreads = np.linalg.norm(Z, axis=0)
    order = np.argsort(-spreads, kind="stable")
    Q, R, pivots = scipy.linalg.qr(Z[:, order].T, mode="economic", pivoting=True, overwrite_a=True)
    noise = rounding_noise(X.dtype, spreads, np.linalg.norm(X, axis=0), len(X))[order]
    is_real = abs(R.diagonal()) > np.linalg.norm(Q * noise[:, None], axis=0)
    basis = np.zeros((len(origin), max(1, int(is_real.sum()))))
    coordinates = np.zeros((len(X), basis.shape[1]))
    if is_real.any():
        basis[used[order]], coordinates[pivots] = Q[:, is_real], R[is_real].T
    return RowSpace(origin, coordinates, lambda coef: coef @ basis.T)


def rounding_noise(dtype: Any, spreads: Floats, sizes: Floats, count: int) -> Floats:
    """The norm of each column's rounding errors: of storing it, and of factoring `count` vectors.

    `spreads` and `sizes` are the columns' norms, with and without centring.
    """
    storing = np.finfo(dtype).eps * sizes * (spreads > 0)
    return np.asarray(storing + np.finfo(float).eps * (64 + 4 * count) * spreads)
