"""Single machine instructions that Numba has no name for. Only kernels can call them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic


def intrinsic(definition: Any) -> Any:
    """Numba's `intrinsic`, with constant arguments visible to the definition."""
    return numba_intrinsic(prefer_literal=True)(definition)


def element_address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    """Emit the address of `array.flat[offset]`."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(data, [offset])


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call to one of LLVM's own functions."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


@intrinsic
def stop_requested(_: Any, stop: Any) -> Any:
    """Whether a stop flag is raised. A plain `stop[0]` might be hoisted out of its loop."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flag = element_address(context, builder, stop, args[0], cgutils.intp_t(0))
        return cgutils.is_not_null(builder, builder.load_atomic(flag, "monotonic", 1))

    return types.boolean(stop), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The index of the lowest set bit, or 64. Clear that bit with `bits &= bits - 1`."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(
        args[0], cgutils.false_bit
    )


@intrinsic
def bit_length(_: Any, bits: Any) -> Any:
    """The number of bits that a non-negative integer needs, as `int.bit_length`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(64), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.int64), emit


@intrinsic
def float_bits(_: Any, number: Any) -> Any:
    """The bits of a float64, as a uint64."""
    return types.uint64(types.float64), lambda _, builder, __, args: builder.bitcast(
        args[0], ir.IntType(64)
    )


@intrinsic
def choose(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false` without a branch, for a condition hard to predict."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    result = typing.unify_types(types.unliteral(if_true), types.unliteral(if_false))
    return result(types.boolean, result, result), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start to fetch the cache line of `array.flat[offset]`. It never faults."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(
            element_address(context, builder, array, *args), cgutils.voidptr_t
        )
        for_reading, into_every_cache, as_data = map(cgutils.int32_t, (0, 3, 1))
        hints = for_reading, into_every_cache, as_data
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, *hints)

    return types.void(array, types.intp), emit
