"""Sorting keys without a branch to mispredict."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.intrinsics import bit_length
from plainfit._runtime.kernels import inline
from plainfit._runtime.loops import keep_loop_plain
from plainfit.tree._builder.keys import Keys
from plainfit.tree._nodes import high_half, pack

_MAX_DIGIT_BITS = 11


class Sorter(NamedTuple):
    """After `sort_keys`, `pairs[0]` holds `pack(key, position)` in ascending order."""

    pairs: NDArray[np.uint64]
    digit_starts: Keys


def new_sorter(n_keys: int) -> Sorter:
    """It has room for one more, which a branchless listing may overrun."""
    return Sorter(np.empty((2, n_keys + 1), np.uint64), np.empty(1 << _MAX_DIGIT_BITS, np.uint32))


@inline
def sort_keys(sorter: Sorter, keys: Keys, low: int, high: int) -> None:
    """A stable radix sort of keys between `low` and `high`, least significant digit first."""
    key_bits = bit_length(high - low)
    widest = min(max(bit_length(len(keys)), 4), _MAX_DIGIT_BITS)
    n_passes = (key_bits + widest - 1) // widest
    digit_bits = (key_bits + n_passes - 1) // max(n_passes, 1)
    source = sorter.pairs[n_passes & 1, : len(keys)]
    target = sorter.pairs[~n_passes & 1, : len(keys)]
    for i in range(len(keys)):
        source[i] = pack(keys[i], i)
    for done in range(n_passes):
        _sort_by_digit(
            source, target, sorter.digit_starts[: 1 << digit_bits], low, done * digit_bits
        )
        source, target = target, source


@inline
def _digit(pair: np.uint64, low: int, shift: int, n_digits: int) -> Any:
    return np.uint64(((high_half(pair) - low) >> shift) & (n_digits - 1))


@inline
def _sort_by_digit(
    source: NDArray[np.uint64], target: NDArray[np.uint64], starts: Keys, low: int, shift: int
) -> None:
    starts.fill(0)
    for pair in source:
        keep_loop_plain()
        starts[_digit(pair, low, shift, len(starts))] += 1
    placed = 0
    for digit in range(len(starts)):
        keep_loop_plain()
        starts[digit], placed = placed, placed + starts[digit]
    for pair in source:
        keep_loop_plain()
        digit = _digit(pair, low, shift, len(starts))
        target[starts[digit]] = pair
        starts[digit] += 1
