"""Arrays as tensors that are smaller, and give back every bit.

An array is cut into pieces. Each but the shortest is stored in the narrowest type that holds it
exactly, and, where one value fills much of it, as a bit mask and the other values. Every cell takes
at least one bit of the file, so a file cannot unpack to more than 64 times its size.
"""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import row_slices
from plainfit._data.state import require
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map

type Tensors = dict[str, NDArray[Any]]
type _Piece = tuple[slice, NDArray[Any], NDArray[Any] | None]  # Its cells, its values and its mask.

_CELLS_PER_PIECE = 1 << 18
_MOST_AXES, _LONGEST_AXIS = 32, 2**63
_SAMPLE_CELLS = 512
_LEAST_BITS_SAVED = 4  # For each cell, by a mask, which costs one bit and some time.
_NARROW_INTEGERS = {
    dtype: (np.iinfo(dtype).min, np.iinfo(dtype).max)
    for dtype in (np.uint8, np.int8, np.uint16, np.int16, np.uint32, np.int32)
}
_DTYPE = re.compile(r"b1|[iu][1248]|f[248]|[US][1-9]\d*|[Mm]8(\[\w+\])?")


def can_pack(dtype: np.dtype[Any]) -> bool:
    return bool(_DTYPE.fullmatch(dtype.str[1:]))


def pack(array: NDArray[Any], tensors: Tensors) -> dict[str, Any]:
    """Add an array's pieces to `tensors`, and return the JSON that describes it."""
    cells = _as_numbers(np.ascontiguousarray(array, array.dtype.newbyteorder("=")))
    blocks = [cells[rows] for rows in row_slices(len(cells), _CELLS_PER_PIECE)]
    packed = parallel_map(_pack_piece, blocks, count_threads(work=len(cells)))
    pieces = []
    for block, parts in zip(blocks, packed, strict=True):
        piece: dict[str, Any] = {"cells": len(block)}
        for role, tensor in parts.items():
            piece[role] = name = str(len(tensors))
            tensors[name] = tensor
        pieces.append(piece)
    return {"dtype": array.dtype.str[1:], "shape": list(array.shape), "pieces": pieces}


def unpack(description: dict[str, Any], tensors: Tensors) -> NDArray[Any]:
    """Rebuild an array, taking its pieces out of `tensors` so that none can be used twice."""
    require(_DTYPE.fullmatch(description["dtype"]), "an array has an unknown type")
    dtype, shape = np.dtype(description["dtype"]), description["shape"]
    are_lengths = all(type(length) is int and 0 <= length < _LONGEST_AXIS for length in shape)
    require(are_lengths and len(shape) <= _MOST_AXES, "an array has an impossible shape")
    pieces, n_cells = [], 0
    for piece in description["pieces"]:
        values, count = tensors.pop(piece["values"]), piece["cells"]
        mask = tensors.pop(piece["mask"]) if "mask" in piece else None
        stored, expected = (values, count) if mask is None else (mask, (count + 7) // 8)
        require(count > 0 and stored.shape == (expected,), "an array's piece has the wrong length")
        pieces.append((slice(n_cells, n_cells + count), values, mask))
        n_cells += count
    cell_type = _cell_type(dtype)
    is_whole = math.prod(shape) * dtype.itemsize == n_cells * cell_type.itemsize
    require(is_whole, "an array's pieces do not fill its shape")

    cells = _joined(pieces, n_cells, cell_type)
    if dtype.kind in "bU":
        greatest = 1 if dtype.kind == "b" else 0x10FFFF
        require(cells.max(initial=0) <= greatest, "an array holds values that its type cannot")
    return cells.view(dtype).reshape(shape)


def _joined(pieces: list[_Piece], n_cells: int, cell_type: np.dtype[Any]) -> NDArray[Any]:
    match pieces:
        case [(_, values, None)] if np.can_cast(values.dtype, cell_type):
            return values.astype(cell_type, copy=False)
    cells, n_threads = np.empty(n_cells, cell_type), count_threads(work=n_cells)
    parallel_map(lambda piece: _unpack_piece(cells[piece[0]], *piece[1:]), pieces, n_threads)
    return cells


def _cell_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype({"b": "u1", "S": "u1", "U": "u4", "M": "i8", "m": "i8"}.get(dtype.kind, dtype))


def _as_numbers(array: NDArray[Any]) -> NDArray[Any]:
    """A flat view in which strings are their code points, and dates their ticks."""
    return array.reshape(-1).view(_cell_type(array.dtype))


def _bits(cells: NDArray[Any]) -> NDArray[Any]:
    """Compared as bits, NaN equals itself and -0.0 differs from 0.0."""
    return cells.view(f"u{cells.itemsize}")


def _pack_piece(cells: NDArray[Any]) -> Tensors:
    if len(cells) < _SAMPLE_CELLS:
        return {"values": cells}  # Packing would take longer than writing them.
    sample = cells[:: len(cells) // _SAMPLE_CELLS | 1]
    commonest, count = _commonest(sample)
    least_bytes = _narrowest(sample).itemsize
    narrowed = _narrowest if least_bytes < cells.itemsize else np.asarray
    if 8 * least_bytes * count / len(sample) < _LEAST_BITS_SAVED:
        return {"values": narrowed(cells)}
    differs = _bits(cells) != _bits(commonest)
    values = np.concatenate([commonest, cells.compress(differs)])
    return {"values": narrowed(values), "mask": np.packbits(differs)}


def _commonest(cells: NDArray[Any]) -> tuple[NDArray[Any], int]:
    """An array of the one commonest value, and its count."""
    ordered = np.sort(_bits(cells))
    counts = np.arange(1, len(cells) + 1) - ordered.searchsorted(ordered)
    last = counts.argmax()
    return ordered[last : last + 1].view(cells.dtype), int(counts[last])


def _unpack_piece(cells: NDArray[Any], values: NDArray[Any], mask: NDArray[Any] | None) -> None:
    with np.errstate(all="ignore"):
        if mask is None:
            cells[:] = values
            return
        differing = np.flatnonzero(np.unpackbits(mask, count=len(cells)).view(bool))
        require(values.shape == (1 + len(differing),), "an array's mask does not fit its values")
        cells[:] = values[0]
        cells[differing] = values[1:].astype(cells.dtype)


def _narrowest(cells: NDArray[Any]) -> NDArray[Any]:
    low, high = cells.min().item(), cells.max().item()
    holding = [each for each, ends in _NARROW_INTEGERS.items() if ends[0] <= low <= high <= ends[1]]
    candidates = [*holding[:1], np.float32] if cells.dtype.kind == "f" else holding[:1]
    for dtype in candidates:
        if np.dtype(dtype).itemsize < cells.itemsize:
            with np.errstate(all="ignore"):
                narrow = cells.astype(dtype)
            if cells.dtype.kind != "f" or (_bits(narrow.astype(cells.dtype)) == _bits(cells)).all():
                return narrow
    return cells
