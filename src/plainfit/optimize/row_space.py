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
from plainfit._data.features import check_finite

Floats = NDArray[np.float64]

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


def row_space(X: Any, fit_intercept: bool) -> RowSpace:
    """With an intercept only the rows' differences matter, so the first row is the origin."""
    check_finite(X)
    n_rows, n_columns = X.shape
    is_sparse = scipy.sparse.issparse(X)
    origin = np.ravel(X[:1].toarray() if is_sparse else X[0]).astype(np.float64) * fit_intercept
    is_large = n_rows * n_rows * n_columns > _QUICK_QR_WORK and n_rows > 1
    if is_large and (found := _by_products(X, origin, fit_intercept)):
        return found
    used = np.unique(X.indices) if is_sparse else np.arange(n_columns)
    return _by_reflections(X[:, used].toarray() if is_sparse else X, origin, used)


def _by_products(X: Any, origin: Floats, fit_intercept: bool) -> RowSpace | None:
    """From the Cholesky factor of the rows' products, unless those have lost too many digits."""
    if isinstance(X, np.ndarray):
        columns = Rows(X.T, origin, block_rows=_COLUMNS_A_BLOCK)
    else:
        columns = Rows(X.T.tocsr(), origin, block_rows=X.shape[1])
    skipped = int(fit_intercept)  # The first row less itself is 0.

    def differences(block: Block) -> Any:
        if isinstance(X, np.ndarray):
            return block.X[:, skipped:] - block.y[:, None]
        first = block.X[:, np.zeros(X.shape[0] - skipped, np.intp)]
        return block.X[:, skipped:].astype(np.float64) - first * skipped

    def block_products(block: Block) -> Any:
        Z = differences(block)
        return Z.T @ Z if isinstance(Z, np.ndarray) else (Z.T @ Z).toarray()

    products = columns.reduce(block_products, cost=X.shape[0])
    lower, failed = dpotrf(products.T, lower=True)
    if failed or dpocon(lower, abs(products).sum(axis=0).max(), "L")[0] < _MIN_INVERSE_CONDITION:
        return None

    def expand(coef: Floats) -> Floats:
        mixes = scipy.linalg.solve_triangular(lower, coef.T, "T", lower=True)
        return np.ascontiguousarray(columns.stack(lambda block: differences(block) @ mixes).T)

    return RowSpace(origin, np.vstack([np.zeros((skipped, len(lower))), lower]), expand)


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
