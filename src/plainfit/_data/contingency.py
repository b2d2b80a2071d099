"""How often each pair of labels occurs together."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import add, row_slices
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map

_BLOCK_ROWS = 1 << 16
_MAX_BLOCK_TABLE = 1 << 12


class Coded(NamedTuple):
    """A column of labels: row i holds `labels[codes[i] - offset]`. A label may go unused.

    The offset lets small whole numbers stand as their own codes, without a copy.
    """

    labels: NDArray[Any]
    codes: NDArray[Any]
    offset: int = 0

    def places(self, rows: slice = slice(None)) -> NDArray[np.intp]:
        """The rows' indices in `labels`, as a new array."""
        places = self.codes[rows].astype(np.intp)
        if self.offset:
            places -= self.offset
        return places

    def marks(self, place: int) -> NDArray[np.bool_]:
        """Which rows hold the label at this index."""
        return np.asarray(self.codes == place + self.offset)


class Contingency(NamedTuple):
    """The cells that some row falls in: each one's two label indices, and its rows' weight."""

    first: NDArray[np.intp]
    second: NDArray[np.intp]
    weight: Floats

    def mutual_information(self) -> float:
        """Σ p(a, b)·log(p(a, b) / (p(a)·p(b))), in nats."""
        kept = self.weight > 0
        first, second, weight = self.first[kept], self.second[kept], self.weight[kept]
        of_first, of_second = np.bincount(first, weight), np.bincount(second, weight)
        if min(np.count_nonzero(of_first), np.count_nonzero(of_second)) < 2:
            return 0.0
        total = weight.sum()
        lift = (weight / of_first[first]) / (of_second[second] / total)
        return max(0.0, float((weight * np.log(lift)).sum() / total))


def contingency(first: Coded, second: Coded, weights: Floats | None = None) -> Contingency:
    """Count the rows in each cell. Time and memory grow with the rows, however many the labels."""
    n_rows, width = len(first.codes), len(second.labels)
    n_cells = len(first.labels) * width

    def cells_of(rows: slice) -> NDArray[np.intp]:
        cells = first.places(rows)
        cells *= width
        cells += second.places(rows)
        return cells

    def count(rows: slice) -> tuple[NDArray[Any], ...]:
        cells = cells_of(rows)
        chosen = [None] if weights is None else [None, weights[rows]]
        return tuple(np.bincount(cells, each, minlength=n_cells) for each in chosen)

    if n_cells > max(n_rows, _MAX_BLOCK_TABLE):
        used, cell_of_row = np.unique(cells_of(slice(None)), return_inverse=True)
        totals = np.bincount(cell_of_row, weights)
    else:
        blocks = row_slices(n_rows, max(_BLOCK_ROWS, _BLOCK_ROWS * n_cells // _MAX_BLOCK_TABLE))
        tables, *others = parallel_map(count, blocks, count_threads(work=n_rows))
        for other in others:
            tables = add(tables, other)
        used = np.flatnonzero(tables[0])
        totals = tables[-1][used]
    return Contingency(used // width, used % width, totals.astype(np.float64))
