"""Moving the cells of a row, which may not fill its last vector, or may be of another type."""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils

from plainfit._runtime.intrinsics import call_llvm, element_address, intrinsic
from plainfit._runtime.kernels import inline
from plainfit._runtime.simd.products import lane_count
from plainfit._runtime.simd.vector import REGISTER_BYTES, Vector, VectorType, as_vector, store

_HAS_MASKS = REGISTER_BYTES == 64  # AVX-512 has instructions for all of these.
_TABLE_LANES = 8


@intrinsic
def load_first(_: Any, array: Any, offset: Any, count: Any, lanes: Any) -> Any:
    """As `load`, but lanes from `count` on are 0, and their memory is not read."""
    if not (array.layout == "C" and isinstance(lanes, types.IntegerLiteral)):
        return None
    vector = VectorType(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, mask = _first_cells(context, builder, array, vector, args)
        name, alignment = f"llvm.masked.load.{_suffix(vector)}.p0", ir.IntType(32)(1)
        result = context.get_value_type(vector)
        return call_llvm(builder, name, result, address, alignment, mask, result(None))

    return vector(array, types.intp, types.intp, lanes), emit


@intrinsic
def narrowed(_: Any, vector: Any, array: Any) -> Any:
    """A float64 vector in the type of a float array."""
    result = VectorType(array.dtype, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wanted = context.get_value_type(result)
        return args[0] if vector == result else builder.fptrunc(args[0], wanted)

    return result(vector, array), emit


@inline
def store_first(array: Any, offset: int, count: int, vector: Vector) -> None:
    """As `store`, but lanes from `count` on are not written."""
    if count >= lane_count(vector):  # Some processors take ten times as long with a mask.
        store(array, offset, vector)
    else:
        _store_masked(array, offset, count, vector)


@intrinsic
def _store_masked(_: Any, array: Any, offset: Any, count: Any, vector: Any) -> Any:
    if not (array.layout == "C" and array.mutable and vector.dtype == array.dtype):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, mask = _first_cells(context, builder, array, vector, args)
        name, alignment = f"llvm.masked.store.{_suffix(vector)}.p0", ir.IntType(32)(1)
        call_llvm(builder, name, ir.VoidType(), args[3], address, alignment, mask)

    return types.void(array, types.intp, types.intp, vector), emit


@intrinsic
def compress(_: Any, mask: Any, vector: Any) -> Any:
    """`vector[mask]`, followed by anything."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not _HAS_MASKS and vector.lanes == _TABLE_LANES:
            return _compress_by_table(builder, *args)
        name, kind = f"llvm.experimental.vector.compress.{_suffix(vector)}", args[1].type
        return call_llvm(builder, name, kind, args[1], args[0], kind(None))

    return vector(mask, vector), emit


def _compress_by_table(builder: Any, mask: Any, vector: Any) -> Any:
    """LLVM would move one lane at a time through memory. It makes one shuffle of this."""
    lanes, byte = range(_TABLE_LANES), ir.IntType(8)
    orders = [sorted(lanes, key=lambda lane: ~bits >> lane & 1) for bits in range(1 << len(lanes))]
    order_type = ir.VectorType(byte, len(lanes))
    content = ir.ArrayType(order_type, len(orders))(list(map(order_type, orders)))
    table = cgutils.global_constant(builder, "orders", content)
    bits = builder.zext(builder.bitcast(mask, byte), cgutils.int32_t)
    order = builder.load(builder.gep(table, [cgutils.int32_t(0), bits]))
    order, result = builder.zext(order, ir.VectorType(cgutils.int32_t, len(lanes))), vector
    for lane in map(cgutils.int32_t, lanes):
        cell = builder.extract_element(vector, builder.extract_element(order, lane))
        result = builder.insert_element(result, cell, lane)
    return result


def _first_cells(
    context: Any, builder: Any, array: Any, vector: VectorType, args: Any
) -> tuple[Any, Any]:
    """Emit the address and the mask of a vector's first lanes, given (array, offset, count)."""
    (cells, start, wanted, _), width = args, cgutils.intp_t(vector.lanes)
    if config.BOUNDSCHECK:
        used = builder.select(builder.icmp_signed("<", wanted, width), wanted, width)
        size = context.make_array(array)(context, builder, cells).nitems
        with builder.if_then(builder.icmp_signed(">", used, used.type(0))):
            for at in (start, builder.add(start, builder.sub(used, used.type(1)))):
                cgutils.do_boundscheck(context, builder, at, size)
    counts = VectorType(types.int32, vector.lanes)
    places = context.get_value_type(counts)(list(range(vector.lanes)))
    limit = as_vector(context, builder, wanted, types.intp, counts)
    address = element_address(context, builder, array, cells, start)
    return address, builder.icmp_signed("<", places, limit)


def _suffix(vector: VectorType) -> str:
    kind = "f" if isinstance(vector.dtype, types.Float) else "i"
    return f"v{vector.lanes}{kind}{vector.dtype.bitwidth}"
