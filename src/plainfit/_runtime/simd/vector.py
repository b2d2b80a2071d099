"""The vector type, and moving vectors to and from arrays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import models, register_model
from numpy.typing import DTypeLike, NDArray

from plainfit._runtime.intrinsics import element_address, intrinsic
from plainfit._runtime.numba_private import cpu_features

type Vector = Any  # For annotations: vectors exist only inside kernels.

REGISTER_BYTES = 64 if "+avx512f" in cpu_features() else 32 if "+avx" in cpu_features() else 16
_CACHE_LINE = 64


class VectorType(types.Type):
    """Numba's type for `lanes` numbers, or `lanes` booleans from a comparison."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(name=f"Vector({dtype}x{lanes})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    return aligned(np.zeros, shape, dtype)


def aligned(
    allocate: Callable[..., NDArray[Any]], shape: int | tuple[int, ...], dtype: DTypeLike
) -> NDArray[Any]:
    """`allocate(shape, dtype)`, starting on a cache line. NumPy's own would split wide loads."""
    size = (math.prod(shape) if isinstance(shape, tuple) else shape) * np.dtype(dtype).itemsize
    spare = allocate(size + _CACHE_LINE, np.uint8)
    start = -spare.ctypes.data % _CACHE_LINE
    return spare[start : start + size].view(dtype).reshape(shape)


def shuffled(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    """Emit the vector of lanes `picks` out of `first` followed by `second`."""
    return builder.shuffle_vector(first, second, ir.VectorType(cgutils.int32_t, len(picks))(picks))


def as_vector(context: Any, builder: Any, value: Any, source: Any, vector: VectorType) -> Any:
    """Emit `value` as a vector, repeating it if it is a scalar."""
    if isinstance(source, VectorType):
        return value
    blank = context.get_value_type(vector)(ir.Undefined)
    scalar = context.cast(builder, value, source, vector.dtype)
    first = builder.insert_element(blank, scalar, cgutils.int32_t(0))
    return shuffled(builder, first, blank, [0] * vector.lanes)


def _is_contiguous(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C"


def _address(context: Any, builder: Any, array: Any, args: Any, vector: VectorType) -> Any:
    if config.BOUNDSCHECK:
        size = context.make_array(array)(context, builder, args[0]).nitems
        for offset in (args[1], builder.add(args[1], cgutils.intp_t(vector.lanes - 1))):
            cgutils.do_boundscheck(context, builder, offset, size)
    element = element_address(context, builder, array, args[0], args[1])
    return builder.bitcast(element, context.get_value_type(vector).as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """The vector `array.flat[offset : offset + lanes]`, for a constant `lanes`."""
    if not (_is_contiguous(array) and isinstance(lanes, types.IntegerLiteral)):
        return None
    vector = VectorType(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args, vector), align=1)

    return vector(array, types.intp, lanes), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector, starting at `array.flat[offset]`."""
    if not (_is_contiguous(array) and array.mutable and vector.dtype == array.dtype):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args, vector), align=1)

    return types.void(array, types.intp, vector), emit


@intrinsic
def splat(_: Any, scalar: Any, lanes: Any) -> Any:
    """A vector of the scalar's own type, with the scalar in each of a constant number of lanes."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = VectorType(types.unliteral(scalar), lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return as_vector(context, builder, args[0], vector.dtype, vector)

    return vector(vector.dtype, lanes), emit


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    """`vector[index]`."""
    return vector.dtype(vector, types.intp), lambda _, builder, __, args: builder.extract_element(
        *args
    )


@intrinsic
def to_float64(_: Any, vector: Any) -> Any:
    """A vector of any number type, converted."""
    result = VectorType(types.float64, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(vector.dtype, types.Float):
            convert = builder.fpext
        else:
            convert = builder.sitofp if vector.dtype.signed else builder.uitofp
        return args[0] if vector == result else convert(args[0], context.get_value_type(result))

    return result(vector), emit
