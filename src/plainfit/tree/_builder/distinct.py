"""Two ways to rank the values of columns. A tile is (n_columns, n_rows), and holds no NaN."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.intrinsics import bit_length, float_bits
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.loops import keep_loop_plain
from plainfit.tree._nodes import hash_float, pack

type Pairs = NDArray[np.uint64]

_BYTE_VALUES = 256
_HASH_BITS = 12
_SIGN_BIT = np.uint64(1 << 63)
_MAX_MOVES_PER_ROW = 4


def rank_by_hashing(tile: NDArray[Any]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The ranks of the columns with few values; and each column's highest, or else -1."""
    ranks, highest = np.empty(tile.shape, np.uint8), np.empty(len(tile), np.int64)
    slots, seen = np.empty(1 << _HASH_BITS, np.int16), np.empty(_BYTE_VALUES)
    _rank_few_values(tile, slots, seen, ranks, highest)
    return ranks, highest


@kernel
def _rank_few_values(
    tile: NDArray[Any],
    slots: NDArray[np.int16],
    seen: NDArray[np.float64],
    ranks: NDArray[np.uint8],
    highest: NDArray[np.int64],
) -> None:
    for j in range(len(tile)):
        n_values = _number_values(tile[j], slots, seen, ranks[j])
        highest[j], rank_of_number = n_values - 1, slots
        for number in range(n_values):
            n_smaller = 0
            for other in range(n_values):
                n_smaller += seen[other] < seen[number]
            rank_of_number[number] = n_smaller
        for row in range(ranks.shape[1] if n_values else 0):
            keep_loop_plain()
            ranks[j, row] = rank_of_number[ranks[j, row]]


@inline
def _number_values(
    column: NDArray[Any], slots: NDArray[np.int16], seen: NDArray[Any], numbers: NDArray[np.uint8]
) -> int:
    """Number the distinct values as they appear. Return their count, or 0 if a byte is too few."""
    slots.fill(-1)
    n_seen = 0
    for row in range(len(column)):
        value = np.float64(column[row])
        slot = hash_float(value, _HASH_BITS)
        while slots[slot] >= 0 and seen[np.uint16(slots[slot])] != value:
            slot = (slot + np.uint64(1)) % np.uint64(1 << _HASH_BITS)
        if slots[slot] < 0:
            if n_seen == _BYTE_VALUES:
                return 0
            slots[slot], seen[n_seen] = n_seen, value
            n_seen += 1
        numbers[row] = slots[slot]
    return n_seen


def rank_by_sorting(tile: NDArray[Any], columns: NDArray[np.intp]) -> tuple[Pairs, NDArray[Any]]:
    """For some columns: `pack(rank, row)` for each row, and the highest rank.

    NumPy sorts integers several times faster than it finds their order. So each row's index rides
    in place of its value's last bits, and the few values that those bits part are put right after.
    """
    pairs = np.empty((len(columns), tile.shape[1]), np.uint64)
    highest, ordered = np.empty(len(columns), np.int64), np.empty_like(tile[0])
    _write_keys(tile, columns, pairs)
    pairs.sort()
    _rank_nearly_sorted(tile, columns, pairs, ordered, highest)
    for j in np.flatnonzero(highest < 0):
        pairs[j], one = tile[columns[j]].argsort(), slice(j, j + 1)
        _rank_nearly_sorted(tile, columns[one], pairs[one], ordered, highest[one])
    return pairs, highest


@inline
def _row_mask(n_rows: int) -> Any:
    return np.uint64((1 << bit_length(n_rows)) - 1)


@kernel
def _write_keys(tile: NDArray[Any], columns: NDArray[np.intp], keys: Pairs) -> None:
    row_mask = _row_mask(tile.shape[1])
    for j, column in enumerate(columns):
        for row in range(tile.shape[1]):
            bits = float_bits(tile[np.uint64(column), row])
            rising = ~bits if bits & _SIGN_BIT else bits | _SIGN_BIT
            keys[j, row] = rising & ~row_mask | np.uint64(row)


@kernel
def _rank_nearly_sorted(
    tile: NDArray[Any],
    columns: NDArray[np.intp],
    pairs: Pairs,
    ordered: NDArray[Any],
    highest: NDArray[np.int64],
) -> None:
    """Turn keys into pairs. The highest rank is -1 where too many were out of order."""
    for j, column in enumerate(columns):
        rank, rows = -1, pairs[j]
        if _finish_sorting(tile[column], rows, ordered):
            previous = np.nan
            for i in range(len(rows)):
                keep_loop_plain()
                rank, previous = rank + (ordered[i] != previous), ordered[i]
                rows[i] = pack(rank, rows[i])
        highest[j] = rank


@inline
def _finish_sorting(column: NDArray[Any], rows: Pairs, ordered: NDArray[Any]) -> bool:
    """An insertion sort, which leaves bare rows in place of their keys, unless it gives up."""
    row_mask, n_moves = _row_mask(len(rows)), 0
    for i in range(len(rows)):
        row, place = rows[i] & row_mask, i
        while place and ordered[np.uint64(place - 1)] > column[row]:
            ordered[place], rows[place] = ordered[place - 1], rows[place - 1]
            place, n_moves = place - 1, n_moves + 1
        ordered[np.uint64(place)], rows[np.uint64(place)] = column[row], row
        if n_moves > _MAX_MOVES_PER_ROW * len(rows):
            return False
    return True
