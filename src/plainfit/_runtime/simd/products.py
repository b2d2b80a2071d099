"""What a register-blocked product of two matrices needs."""

from typing import Any

from llvmlite import ir
from numba import types

from plainfit._runtime.intrinsics import call_llvm, intrinsic
from plainfit._runtime.simd.lanewise import lanewise
from plainfit._runtime.simd.vector import REGISTER_BYTES, VectorType, shuffled


@intrinsic
def lane_count(_: Any, vector: Any) -> Any:
    """The length of a vector, as a constant that `load` and `splat` accept."""
    count = types.IntegerLiteral(vector.lanes)
    return count(vector), lambda context, *_: context.get_constant(types.intp, vector.lanes)


@intrinsic
def add_pair_products(_: Any, a: Any, b: Any, total: Any) -> Any:
    """`total + a₀b₀ + a₁b₁`, where each int32 lane of `a` and `b` holds two int16.

    On x86 LLVM recognises this as one multiply-add, which does twice the work of a float32 one.
    """

    def emit(builder: Any, a: Any, b: Any, total: Any) -> Any:
        count = 2 * total.type.count
        narrow, wide = (ir.VectorType(ir.IntType(bits), count) for bits in (16, 32))
        products = builder.mul(*(builder.sext(builder.bitcast(x, narrow), wide) for x in (a, b)))
        even, odd = (shuffled(builder, products, products, [*range(i, count, 2)]) for i in (0, 1))
        return builder.add(total, builder.add(even, odd))

    return lanewise(emit, a, b, total) if total.dtype == types.int32 else None


def _float_function(name: str, *operands: Any) -> Any:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = vectors[0].type
        full_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
        return call_llvm(builder, full_name, kind, *vectors)

    return lanewise(emit, *operands)


@intrinsic
def absolute(_: Any, a: Any) -> Any:
    return _float_function("fabs", a)


@intrinsic
def power(_: Any, base: Any, exponent: Any) -> Any:
    return _float_function("pow", base, exponent)


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    """How many lanes of a `mask_bits` are set."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def wide_zeros(_: Any, array: Any) -> Any:
    """A vector of zeros of the array's type, two registers wide."""
    vector = VectorType(array.dtype, 2 * REGISTER_BYTES * 8 // array.dtype.bitwidth)
    return vector(array), lambda context, *_: context.get_value_type(vector)(None)
