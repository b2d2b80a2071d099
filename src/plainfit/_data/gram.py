"""The Gram matrix: the weighted products of every pair of columns, in one pass."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from plainfit._data.blocks import Block, Rows, read_only
from plainfit._data.compressed import Compressed, compressed, shifted
from plainfit._data.dense import dense
from plainfit._data.dense_products import Places, add_dense_products, add_narrow_products
from plainfit._data.moments import require_finite, rough_centre
from plainfit._data.panels import (
    TILE_ROWS,
    FloatPanels,
    mirrored,
    workspace,
)
from plainfit._data.wide_products import wide_products, write_rows
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import kernel

# On tall blocks of up to this many columns, our kernel is faster than centring and calling BLAS.
_MAX_KERNEL_COLUMNS = 1024
_MIN_KERNEL_CELLS, _MAX_NARROW_WIDTH = 1 << 12, 8
_DENSIFY_FROM = 0.2
_ROWS_A_COLUMN, _MAX_BLOCK_CELLS = 6, 1 << 22  # A block must repay the making of its result.


class Scatter(NamedTuple):
    """The total weight, the means, and Σ w·(a − mean)(a − mean)ᵀ of the rows a = [X, y]."""

    weight: float
    mean: Floats
    products: Floats

    def merged(self, other: "Scatter") -> "Scatter":
        """As `Moments.merged`, for every pair of columns."""
        weight, step = self.weight + other.weight, other.mean - self.mean
        between = self.weight / weight * other.weight * np.outer(step, step)
        mean = self.mean + other.weight / weight * step
        return Scatter(weight, mean, self.products + other.products + between)


def scatter(rows: Rows, *, centred: bool = True) -> Scatter:
    """The scatter of X, with the columns of `rows.y`, if any, after those of X.

    X is float32 or float64, dense in any layout or CSR. The pass also refuses NaN and infinity.
    Unless `centred`, the means are taken to be 0.
    """
    centre = rough_centre(rows.X, rows.weights)
    if rows.y is not None:
        centre = np.append(centre, rough_centre(rows.y, rows.weights))
    centre = centre * centred
    found = scatter_about(centre, float_products(rows, centre), centred=centred)
    require_finite(found.products.diagonal(), rows.X)
    return found


def scatter_about(centre: Floats, lower: Floats, *, centred: bool = True) -> Scatter:
    """The scatter, unchecked, from a triangle as in `Products`. It takes over that memory."""
    lower, width, weight = np.ascontiguousarray(lower), len(centre), lower[-1, -1]
    with np.errstate(invalid="ignore", over="ignore"):
        offset = lower[-1, :-1] / weight * centred
    products = lower.ravel()[: width * width].reshape(width, width)
    _recentre(lower, offset, weight, products)
    return Scatter(weight, centre + offset, mirrored(products))


@kernel
def _recentre(lower: Floats, offset: Floats, weight: float, products: Floats) -> None:
    """The two may share their memory, since no cell moves to a later place."""
    for i in range(len(offset)):
        for j in range(i + 1):
            products[i, j] = lower[i, j] - offset[i] * offset[j] * weight


def float_products(rows: Rows, centre: Floats, dtype: DTypeLike = np.float64) -> Floats:
    """The triangle of `Products`, for all the rows."""
    if not rows.is_sparse and len(centre) >= _MAX_KERNEL_COLUMNS:
        return wide_products(rows, centre, dtype)
    return sum_over_blocks(rows, partial(_block_products, centre=centre, dtype=dtype))


@np.errstate(invalid="ignore", over="ignore")
def sum_over_blocks(rows: Rows, products: Callable[[Block], Floats]) -> Any:
    """The total of a task that gives each block a cell for every pair of columns."""
    row_cells = rows.n_cells / rows.n_rows
    blocks = rows.coarser(min(_ROWS_A_COLUMN * rows.n_columns, int(_MAX_BLOCK_CELLS / row_cells)))
    return blocks.reduce(products, cost=1 + row_cells / 16)


def _block_products(block: Block, centre: Floats, dtype: DTypeLike) -> Floats:
    roots = None if block.weights is None else np.sqrt(block.weights)
    return Products(block.X, centre, y=block.y, dtype=dtype).lower(roots)


class Products:
    """The lower triangle of Aᵀ·diag(weights)·A, for A = [[X, y] − centre, ones].

    It is prepared once for several choices of rows and weights.

    dtype : the precision of the products, which float32 makes twice as fast. Sums are in float64.
    """

    def __init__(
        self,
        X: Any,
        centre: Floats,
        *,
        y: Floats | None = None,
        ones: float = 1.0,
        dtype: DTypeLike = np.float64,
    ) -> None:
        n_rows, n_columns = X.shape
        is_full = not isinstance(X, np.ndarray) and X.size >= _DENSIFY_FROM * n_rows * n_columns
        self.X, self.centre, self.ones = X.toarray() if is_full else X, centre, ones
        self.y = np.empty((n_rows, 0)) if y is None else y.reshape(n_rows, -1)
        self.width, self.dtype = len(centre) + 1, dtype

    def lower(self, roots: Floats | None, chosen: Places | None = None) -> Floats:
        """The triangle, which the next call may overwrite.

        chosen : the rows to take, if not all; roots : the square roots of those rows' weights.
        """
        X, y, width = self.X, self.y, self.width
        count = X.shape[0] if chosen is None else len(chosen)
        roots = np.ones(count) if roots is None else roots
        is_few = count * X.shape[1] < _MIN_KERNEL_CELLS
        if is_few or width > _MAX_KERNEL_COLUMNS or not isinstance(X, np.ndarray):
            X, y = (X, y) if chosen is None else (X[chosen], y[chosen])
            return _products_without_panels(X, y, self.centre, self.ones, roots)
        add_products, data, room, lower = self._prepared
        lower.fill(0)
        add_products(*data, np.arange(count) if chosen is None else chosen, roots, room, lower)
        return lower[:width, :width]

    @cached_property
    def _prepared(self) -> tuple[Any, Any, Any, Floats]:
        """The kernel, its arguments that stay the same, its scratch, and room for its result."""
        width = self.width
        add_products: Any
        room: Any
        if width > _MAX_NARROW_WIDTH:
            cells, lower = workspace(width, self.dtype)
            add_products, room = add_dense_products, FloatPanels(cells)
        else:
            lower = np.zeros((width, width))
            add_products, room = add_narrow_products, np.empty((width, TILE_ROWS))
        shift = np.zeros(len(lower))
        shift[: width - 1], shift[width - 1] = self.centre, -self.ones
        return add_products, (dense(self.X), read_only(self.y, np.float64), shift), room, lower


def _products_without_panels(
    X: Any, y: Floats, centre: Floats, ones: float, roots: Floats
) -> Floats:
    n_columns, width = X.shape[1], len(centre) + 1
    if isinstance(X, np.ndarray):
        A = write_rows(X, y, centre, ones, roots, np.empty((len(roots), width)))
        with np.errstate(invalid="ignore", over="ignore"):
            return A.T @ A
    extra, lower = np.full((len(roots), width - n_columns), ones), np.zeros((width, width))
    extra[:, :-1] = y - centre[n_columns:]
    _add_sparse_products(compressed(shifted(X, centre[:n_columns])), extra, roots, lower)
    return lower


@kernel
def _add_sparse_products(X: Compressed, extra: Floats, roots: Floats, lower: Floats) -> None:
    n_extra = extra.shape[1]
    n_columns = len(lower) - n_extra
    for i in range(len(roots)):
        weight = roots[i] * roots[i]
        for at in range(X.starts[i], X.starts[i + 1]):
            j, weighted = X.places[at], weight * X.values[at]
            for before in range(X.starts[i], at + np.uint64(1)):
                lower[j, X.places[before]] += weighted * X.values[before]
            for e in range(n_extra):
                lower[n_columns + e, j] += weighted * extra[i, e]
        for e in range(n_extra):
            for f in range(e + 1):
                lower[n_columns + e, n_columns + f] += weight * extra[i, e] * extra[i, f]
