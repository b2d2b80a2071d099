"""Arrays of small integers that put rows in order, and searches in them, a vector at a time."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numpy.typing import NDArray

from plainfit._runtime.intrinsics import element_address, intrinsic, lowest_bit
from plainfit._runtime.kernels import inline
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.simd.across import lane_max, lane_min, mask_bits
from plainfit._runtime.simd.lanewise import maximum, minimum, where
from plainfit._runtime.simd.partial import compress, load_first, store_first
from plainfit._runtime.simd.products import count_bits
from plainfit._runtime.simd.vector import REGISTER_BYTES, Vector, load, splat, store

type Keys = NDArray[np.uint32]

NO_KEY = 2**31 - 1  # Greater than any key. Vectors compare as signed.

KEY_LANES = max(8, REGISTER_BYTES // 4)
KEY_PLACES = np.arange(KEY_LANES, dtype=np.uint32)


def new_keys(n_keys: int, *n_arrays: int) -> Keys:
    """An array of keys, or several, with room for a vector to run past the end."""
    return np.zeros((*n_arrays, n_keys + KEY_LANES), np.uint32)


@intrinsic
def load_word(_: Any, store: Any, offset: Any) -> Any:
    """Four bytes from any offset, as one number. Numba runs only where the low byte comes first."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if config.BOUNDSCHECK:
            size = context.make_array(store)(context, builder, args[0]).nitems
            cgutils.do_boundscheck(context, builder, builder.add(args[1], cgutils.intp_t(3)), size)
        address = element_address(context, builder, store, *args)
        return builder.load(builder.bitcast(address, ir.IntType(32).as_pointer()), align=1)

    return types.uint32(store, types.intp), emit


@inline
def _is_inside(first: int, n_keys: int) -> Vector:
    return load(KEY_PLACES, 0, KEY_LANES) < n_keys - first


@inline
def nearest_keys(keys: Keys, n_keys: int, at_most: int, above: int) -> tuple[Any, Any]:
    """The greatest key that is at most one bound, and the least that is above another."""
    greatest, least = splat(np.uint32(0), KEY_LANES), splat(np.uint32(NO_KEY), KEY_LANES)
    for first in range(0, n_keys, KEY_LANES):
        keep_loop_plain()
        these, inside = load(keys, first, KEY_LANES), _is_inside(first, n_keys)
        greatest = where(inside & (these <= at_most), maximum(these, greatest), greatest)
        least = where(inside & (these > above), minimum(these, least), least)
    return np.int64(lane_max(greatest)), np.int64(lane_min(least))


@inline
def key_range(keys: Keys, n_keys: int) -> tuple[Any, Any]:
    """The least and the greatest key."""
    greatest, least = nearest_keys(keys, n_keys, NO_KEY, -1)
    return least, greatest


@inline
def position_of(keys: Keys, wanted: int) -> Any:
    """The first place of a key that is known to be there."""
    first = 0
    while True:
        found = mask_bits(load(keys, first, KEY_LANES) == wanted)
        if found:
            return first + lowest_bit(found)
        first += KEY_LANES


@inline
def count_smaller(keys: Keys, n_keys: int, counts: Keys) -> None:
    """Rank a few keys by comparing each with all."""
    for first in range(0, n_keys, KEY_LANES):
        these, smaller = load(keys, first, KEY_LANES), splat(np.uint32(0), KEY_LANES)
        for i in range(n_keys):
            keep_loop_plain()
            smaller = where(these > keys[i], smaller + 1, smaller)
        store(counts, first, smaller)


@inline
def partition(rows: Keys, keys: Keys, least: int, greatest: int) -> int:
    """Move the rows whose keys lie in a range to the front, and return their number.

    Stable, so that later gathers still walk memory forwards. Spent keys hold the other rows.
    """
    n_left = n_right = 0
    for first in range(0, len(rows), KEY_LANES):
        keep_loop_plain()
        some, these = (
            load_first(rows, first, len(rows) - first, KEY_LANES),
            load(keys, first, KEY_LANES),
        )
        inside = _is_inside(first, len(rows))
        is_left = inside & (these >= least) & (these <= greatest)
        count = count_bits(mask_bits(is_left))
        # Over rows already read.
        store_first(rows, n_left, len(rows) - first, compress(is_left, some))
        store(keys, n_right, compress((these < least) | (these > greatest), some))
        n_left, n_right = n_left + count, n_right + KEY_LANES - count
    for first in range(0, len(rows) - n_left, KEY_LANES):
        keep_loop_plain()
        store_first(rows, n_left + first, len(rows) - n_left - first, load(keys, first, KEY_LANES))
    return n_left
