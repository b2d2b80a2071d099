"""The axes of data with more rows than columns, from its scatter."""

import numpy as np

from plainfit._data.blocks import Block, Rows
from plainfit._data.gram import Scatter, scatter
from plainfit._runtime.arrays import Floats
from plainfit.decomposition._narrow import single_scatter, whole_scatter
from plainfit.decomposition._spectrum import (
    Axes,
    count_for_share,
    count_trusted,
    holds_in_float32,
    leading,
)

_NARROW_FROM_COLUMNS, _NARROW_FROM_CELLS = 100, 1 << 20
_REFINEMENTS = 2


def from_scatter(rows: Rows, count: int, share: float | None) -> Axes:
    is_heavy = (
        not rows.is_sparse
        and rows.n_columns >= _NARROW_FROM_COLUMNS
        and rows.n_cells >= _NARROW_FROM_CELLS
    )
    found = whole_scatter(rows) if is_heavy else None
    is_few = share is not None or count < rows.n_columns / 4
    is_single = is_heavy and is_few and rows.X.dtype == np.float32
    if not found and is_single and (rough := single_scatter(rows)):
        axes, needed = _decompose(rough, count, share)
        if holds_in_float32(axes.squares[: max(needed, 1)]):
            return axes
    return axes_of(found or scatter(rows), rows, count, share)


def axes_of(found: Scatter, rows: Rows, count: int, share: float | None) -> Axes:
    """The rows are read again only if some of the axes are tiny beside the first."""
    axes, count = _decompose(found, count, share)
    if count_trusted(axes.squares) >= count or not axes.total:
        return axes
    if len(axes.squares) < rows.n_columns:
        axes, _ = _decompose(found, rows.n_columns, None)
    return _refined(rows, axes, count)


def _decompose(found: Scatter, count: int, share: float | None) -> tuple[Axes, int]:
    """The leading axes, and how many of them are needed."""
    total = found.products.trace()
    squares, directions = leading(found.products, count)
    needed = count if share is None else count_for_share(squares, total, share)
    return Axes(directions, squares, total, found.mean), needed


def _refined(rows: Rows, axes: Axes, count: int) -> Axes:
    """Find small axes again from the data's part along them, where no large one drowns them."""
    directions, squares, total, mean = axes
    sure = 0
    for _ in range(_REFINEMENTS):
        sure += count_trusted(squares[sure:])
        if sure >= count:
            break
        rest = directions[sure:]
        inner = rows.reduce(_scatter_along, mean, rest, cost=1 + len(rest) / 8)
        squares[sure:], turn = leading(inner, len(rest))
        directions[sure:] = turn @ rest
    order = np.argsort(-squares, kind="stable")
    return Axes(directions[order], squares[order], total, mean)


def _scatter_along(block: Block, mean: Floats, directions: Floats) -> Floats:
    X = block.X if isinstance(block.X, np.ndarray) else block.X.toarray()
    scores = (X - mean) @ directions.T
    if block.weights is not None:
        scores *= np.sqrt(block.weights)[:, None]
    return np.asarray(scores.T @ scores)
