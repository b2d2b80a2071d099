"""The principal axes: the eigenvectors of the scatter AᵀA, where A = √w·(X − mean).

Every route gives the same axes. They differ in which shapes of X they are quick on.
"""

from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows, row_slices
from plainfit._data.moments import column_moments
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import single_threaded_blas
from plainfit.decomposition._lanczos import block_lanczos
from plainfit.decomposition._sparse import sparse_axes
from plainfit.decomposition._spectrum import (
    Axes,
    count_for_share,
    count_trusted,
    holds_in_float32,
    leading,
)
from plainfit.decomposition._tall import from_scatter

_ITERATE_FROM = 1000  # Rows and columns. Up to here, the whole scatter is cheap to factorise.
_ITERATE_SPARSE_FROM = 300
_FIRST_SPARSE_COUNT = 32
_SLAB_CELLS = 1 << 18
_SAFE_IN_FLOAT32 = 1e20


def principal_axes(rows: Rows, count: int, share: float | None = None) -> Axes:
    """At least the first `count` axes, or enough for a `share` of the total, if A has so many."""
    narrow = min(rows.n_rows, rows.n_columns)
    if rows.is_sparse and rows.n_columns > _ITERATE_SPARSE_FROM:
        tried = count if share is None else _FIRST_SPARSE_COUNT
        while tried < narrow / 4:
            axes = sparse_axes(rows, max(tried, 1))
            if share is None or axes.squares.sum() > share * axes.total:
                return axes
            tried *= 4
    elif narrow > _ITERATE_FROM and (found := _by_iteration(rows, count)):
        return found
    if rows.n_rows < rows.n_columns:
        return _from_row_products(rows, count, share)
    return from_scatter(rows, count, share)


def _from_row_products(rows: Rows, count: int, share: float | None) -> Axes:
    """For wide data. If AAᵀu = λu, then Aᵀu / √λ is an axis."""
    mean = column_moments(rows).mean
    A = _centred(rows.X, mean, rows.weights)
    products = A @ A.T
    total = products.trace()
    most = len(A) - 1  # Centring takes away one dimension.
    squares, mixtures = leading(products, min(count, most))
    count = len(squares) if share is None else count_for_share(squares, total, share)
    if count_trusted(squares) < count:
        directions, lengths, _ = scipy.linalg.svd(A.T, full_matrices=False, overwrite_a=True)
        return Axes(directions.T, lengths**2, total, mean)
    scaled = mixtures[:count] / np.sqrt(squares[:count, None])
    return Axes(scaled @ A, squares[:count], total, mean)


def _by_iteration(rows: Rows, count: int) -> Axes | None:
    """For a few axes of a large dense matrix; None if they settle too slowly to pay."""
    narrow = min(rows.n_rows, rows.n_columns)
    if count > narrow / 64:
        return None
    weight, mean, variance = column_moments(rows)
    total = float(weight @ variance)

    def iterate(centre: NDArray[Any]) -> tuple[Floats, Floats] | None:
        def product(vectors: Floats) -> Floats:
            return np.asarray(rows.reduce(_times_scatter, centre, vectors, cost=len(vectors) / 4))

        with single_threaded_blas():
            return block_lanczos(product, rows.n_columns, max(count, 1), max_vectors=narrow // 7)

    is_single = rows.X.dtype == np.float32 and 1 / _SAFE_IN_FLOAT32 < total < _SAFE_IN_FLOAT32
    found = iterate(mean.astype(np.float32) if is_single else mean)
    if found and is_single and not holds_in_float32(found[0]):
        found = iterate(mean)
    if found is None or count_trusted(found[0]) < count:
        return None
    return Axes(found[1], found[0], total, mean)


def _times_scatter(block: Block, mean: NDArray[Any], vectors: Floats) -> Floats:
    """vectors·AᵀA in the mean's precision, from slabs that stay in the cache for both products."""
    vectors = vectors.astype(mean.dtype, copy=False)
    image, slab_rows = np.zeros_like(vectors), max(_SLAB_CELLS // len(mean), 2 * len(vectors))
    # New memory for each slab would take as long as its products.
    room = np.empty_like(block.X[:slab_rows], mean.dtype)
    for part in row_slices(len(block.X), slab_rows):
        X, weights = block.X[part], None if block.weights is None else block.weights[part]
        A = _centred(X, mean, weights, room[: len(X)])
        image += (A @ vectors.T).T @ A
    return image.astype(np.float64, copy=False)


def _centred(X: Any, mean: Floats, weights: Floats | None, out: Floats | None = None) -> Floats:
    """Rows of A."""
    A = np.subtract(X if isinstance(X, np.ndarray) else X.toarray(), mean, out=out)
    if weights is not None:
        A *= np.sqrt(weights)[:, None]
    return np.asarray(A)
