"""Operations that combine the lanes of one vector, whose length is a power of two."""

from typing import Any

from llvmlite import ir
from numba import types

from plainfit._runtime.intrinsics import intrinsic
from plainfit._runtime.simd.lanewise import Emit, emit_add, emit_maximum, emit_minimum
from plainfit._runtime.simd.vector import shuffled


def _reduction(combine: Emit, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rest = args[0]
        while half := rest.type.count // 2:
            low, high = (list(range(start, start + half)) for start in (0, half))
            halves = shuffled(builder, rest, rest, low), shuffled(builder, rest, rest, high)
            rest = combine(builder, *halves)
        return builder.extract_element(rest, ir.IntType(32)(0))

    return vector.dtype(vector), emit


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    return _reduction(emit_add, vector)


@intrinsic
def lane_min(_: Any, vector: Any) -> Any:
    """The smallest lane of a vector without NaN."""
    return _reduction(emit_minimum, vector)


@intrinsic
def lane_max(_: Any, vector: Any) -> Any:
    """The largest lane of a vector without NaN."""
    return _reduction(emit_maximum, vector)


@intrinsic
def running_sum(_: Any, vector: Any) -> Any:
    """As `np.cumsum`, by adding the vector to itself moved 1, 2, 4, … lanes along."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, lanes, step = args[0], vector.lanes, 1
        while step < lanes:
            moved = shuffled(
                builder, sums.type(None), sums, [lanes - step + i for i in range(lanes)]
            )
            sums, step = emit_add(builder, sums, moved), 2 * step
        return sums

    return vector(vector), emit


@intrinsic
def mask_bits(_: Any, mask: Any) -> Any:
    """An int64 whose bit i is set where lane i of a comparison is true."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), emit
