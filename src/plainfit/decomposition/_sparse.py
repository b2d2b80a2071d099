"""A few axes of sparse data, by ARPACK. The mean comes off each product, so X stays sparse."""

from typing import Any

import numpy as np

from plainfit._data.blocks import Block, Rows, read_only
from plainfit._data.compressed import compressed, shifted
from plainfit._data.moments import column_moments, rough_centre
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import single_threaded_blas
from plainfit._runtime.kernels import kernel
from plainfit.decomposition._arpack import Product, largest_eigenpairs
from plainfit.decomposition._spectrum import Axes
from plainfit.optimize.row_kernels import TILE_ROWS, SparseRows

_BLOCK_CELLS, _MOST_BLOCKS = 1 << 17, 64


def sparse_axes(rows: Rows, count: int) -> Axes:
    """From AᵀA or AAᵀ, whichever is smaller, where A = √w·(X − mean)."""
    weight, mean, variance = column_moments(rows)
    if not (total := float(weight @ variance)):
        return Axes(np.empty((0, rows.n_columns)), np.empty(0), total, mean)
    centre = rough_centre(rows.X, rows.weights)
    X, offset = shifted(rows.X, centre).astype(np.float64, copy=False), mean - centre
    weights = np.ones(rows.n_rows) if rows.weights is None else rows.weights
    if rows.n_rows >= rows.n_columns:
        squares, axes = _arpack(_scatter_product(X, weights, offset), rows.n_columns, count)
        return Axes(axes, squares, total, mean)

    roots, shares, turned = np.sqrt(weights), weights / weights.sum(), X.T

    def direction(mixture: Floats) -> Floats:
        """Aᵀ·mixture. Factors that sum to 0 cancel the mean."""
        return np.asarray(turned @ (roots * mixture - shares * (roots @ mixture)))

    def product(mixture: Floats) -> Floats:
        scores = X @ direction(mixture)
        return np.asarray(roots * (scores - shares @ scores))

    squares, mixtures = _arpack(product, rows.n_rows, count)
    axes = np.array([direction(mixture) for mixture in mixtures])
    return Axes(axes / np.linalg.norm(axes, axis=1, keepdims=True), squares, total, mean)


def _arpack(product: Product, size: int, count: int) -> tuple[Floats, Floats]:
    with single_threaded_blas():
        values, vectors = largest_eigenpairs(product, size, count)
    kept = values > 1e3 * np.spacing(values[0])
    return values[kept], vectors[kept]


def _scatter_product(X: Any, weights: Floats, mean: Floats) -> Product:
    """The product with Σ w·(x − mean)(x − mean)ᵀ, in one pass over the rows x."""
    n_blocks = min(1 + X.nnz // max(_BLOCK_CELLS, 8 * X.shape[1]), _MOST_BLOCKS)
    n_blocks += n_blocks % 2 if n_blocks > 1 else 0
    rows = Rows(X, None, read_only(weights), block_rows=-(-X.shape[0] // n_blocks))
    cells = {block.rows.start: SparseRows(compressed(block.X)) for block in rows.blocks}

    def of_block(block: Block, vector: Floats, level: float) -> tuple[Floats, float]:
        image, scores = np.zeros(len(vector)), np.empty(TILE_ROWS)
        own = cells[block.rows.start]
        return image, _add_scaled_rows(own, block.weights, vector, level, scores, image)

    def product(vector: Floats) -> Floats:
        image, total = rows.reduce(of_block, read_only(vector), mean @ vector, cost=2)
        return np.asarray(image - total * mean)

    return product


@kernel
def _add_scaled_rows(
    X: SparseRows, weights: Floats, vector: Floats, level: float, scores: Floats, image: Floats
) -> float:
    """Add w·(x·vector − level)·x to `image` for each row x. Return the sum of those factors."""
    total = 0.0
    for first in range(0, len(weights), len(scores)):
        factors = scores[: len(weights) - first]
        X.fill_dots(first, vector, factors)
        for at in range(len(factors)):
            factors[at] = weights[first + at] * (factors[at] - level)
            total += factors[at]
        X.add_rows(first, factors, image)
    return total
