"""Hints to LLVM about loops."""

from typing import Any

from llvmlite import ir
from numba import types

from plainfit._runtime.intrinsics import intrinsic


@intrinsic
def keep_loop_plain(_: Any) -> Any:
    """Stop the loop that calls this from being unrolled or vectorised.

    Those put several tests of the length before a loop, which cost more than they save when the
    length is mostly small and hard to predict. They also lengthen compilation.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
        builder.call(nothing, [], attrs=("convergent", "nounwind"))

    return types.void(), emit


@intrinsic
def keep_own_registers(_: Any) -> Any:
    """Stop the subroutine that calls this from being inlined.

    Inside a long kernel, a loop that needs every register would have to spill some.
    """
    return types.void(), lambda _, builder, *__: builder.function.attributes.add("noinline")
