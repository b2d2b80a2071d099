"""e⁻ˣ on vectors of float32 or float64, good to a unit or two in the last place.

Left to vectorise the scalar series of `elementary`, LLVM fills only part of the widest registers.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir

from plainfit._runtime.intrinsics import call_llvm, intrinsic
from plainfit._runtime.simd.lanewise import lanewise

_DEGREES = {32: 7, 64: 13}  # Of the series, for |x| ≤ ½ ln 2.
_LN2_PARTS = {32: (0.693359375, -2.12194440e-4), 64: (0.6931471803691238, 1.9082149292705877e-10)}


@intrinsic
def decay(_: Any, x: Any) -> Any:
    """e⁻ˣ for x ≥ 0, as 2ⁿ·eʳ. It is 0 where it would be subnormal."""
    width = x.dtype.bitwidth
    kind = np.finfo(f"float{width}")

    def emit(builder: Any, x: Any) -> Any:
        floats, integers = x.type, ir.VectorType(ir.IntType(width), x.type.count)
        name = f"llvm.fmuladd.v{floats.count}{floats.element.intrinsic_name}"

        def fma(*operands: Any) -> Any:
            vectors = (floats(each) if isinstance(each, float) else each for each in operands)
            return call_llvm(builder, name, floats, *vectors)

        # Adding this leaves the nearest integer, plus the exponent's bias, in the lowest bits.
        rounder = 1.5 * 2.0**kind.nmant + kind.maxexp - 1
        rounded = fma(x, -1 / math.log(2), rounder)
        n, (high, low) = builder.fsub(rounded, floats(rounder)), _LN2_PARTS[width]
        minus_r, series = fma(n, low, fma(n, high, x)), 0.0
        for power in range(_DEGREES[width], -1, -1):
            series = fma(series, minus_r, (-1) ** power / math.factorial(power))
        bits = builder.shl(builder.bitcast(rounded, integers), integers(int(kind.nmant)))
        result = builder.fmul(series, builder.bitcast(bits, floats))
        vanishes = builder.fcmp_ordered(">", x, floats(-math.log(kind.tiny)))
        return builder.select(vanishes, floats(0.0), result)

    return lanewise(emit, x)
