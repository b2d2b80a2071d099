"""Moving the cells of a row, which may not fill its last vector, or may be of another type."""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils

from plainfit._runtime.intrinsics import call_llvm, element_address, intrinsic
from plainfit._runtime.simd.vector import VectorType, as_vector


@intrinsic
def load_first(_: Any, array: Any, offset: Any, count: Any, lanes: Any) -> Any:
    """As `load`, but lanes from `count` on are 0, and their memory is not read."""
    if not (array.layout == "C" and isinstance(lanes, types.IntegerLiteral)):
        return None
    vector = VectorType(array.dtype, lanes.literal_value)
    counts = VectorType(types.int32, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (cells, start, wanted, _), width = args, cgutils.intp_t(vector.lanes)
        if config.BOUNDSCHECK:
            read = builder.select(builder.icmp_signed("<", wanted, width), wanted, width)
            size = context.make_array(array)(context, builder, cells).nitems
            with builder.if_then(builder.icmp_signed(">", read, read.type(0))):
                for at in (start, builder.add(start, builder.sub(read, read.type(1)))):
                    cgutils.do_boundscheck(context, builder, at, size)
        places = context.get_value_type(counts)(list(range(vector.lanes)))
        limit = as_vector(context, builder, wanted, types.intp, counts)
        result = context.get_value_type(vector)
        address = element_address(context, builder, array, cells, start)
        kind = "f" if isinstance(array.dtype, types.Float) else "i"
        name = f"llvm.masked.load.v{vector.lanes}{kind}{array.dtype.bitwidth}.p0"
        mask, alignment = builder.icmp_signed("<", places, limit), ir.IntType(32)(1)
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
