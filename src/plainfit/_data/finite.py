"""The check that every cell is a finite number."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import row_slices
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map

_CELLS_PER_BLOCK = 1 << 20


def check_finite(array: Any, name: str = "X", *, allow_nan: bool = False) -> None:
    """Refuse infinity and NaN in a dense or sparse array, and say where the first is."""
    cells = array if isinstance(array, np.ndarray) else array.data
    if cells.dtype.kind != "f":
        return

    def is_bad(block: NDArray[Any]) -> NDArray[np.bool_]:
        return np.isinf(block) if allow_nan else ~np.isfinite(block)

    def has_bad(block: NDArray[Any]) -> bool:
        return bool(np.isinf(block).any() if allow_nan else not np.isfinite(block).all())

    if cells.size <= _CELLS_PER_BLOCK:
        found = has_bad(cells)
    else:
        flat = cells.ravel(order="K") if cells.flags.forc else cells
        blocks = [flat[rows] for rows in row_slices(len(flat), _CELLS_PER_BLOCK // flat[0].size)]
        found = any(parallel_map(has_bad, blocks, count_threads(work=cells.size / 4)))
    if not found:
        return

    if cells is array:
        place = np.unravel_index(is_bad(cells).argmax(), cells.shape)
        value = cells[place]
    else:
        entries = array.tocoo()
        first = is_bad(entries.data).argmax()
        place, value = (entries.row[first], entries.col[first]), entries.data[first]
    where = ", ".join(f"{axis} {at}" for axis, at in zip(("row", "column"), place, strict=False))
    if np.isnan(value):
        cure = "Fill or drop the missing values."
        raise ValueError(f"Input {name} contains NaN, first at {where}. {cure}")
    raise ValueError(f"Input {name} contains infinity, first at {where}. Replace or drop it.")
