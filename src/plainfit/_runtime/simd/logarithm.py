"""ln x on vectors of float64, good to a few units in the last place.

LLVM's own would call the C library once for each lane.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir

from plainfit._runtime.intrinsics import call_llvm, intrinsic
from plainfit._runtime.simd.lanewise import lanewise

_MANTISSA_BITS = 52
_BITS_OF_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_DEGREE = 19  # Of the series, for |s| ≤ 0.172.


@intrinsic
def log(_: Any, x: Any) -> Any:
    """ln x, for a positive x that is neither subnormal nor infinite.

    With x = 2ⁿ·m and m between √½ and √2, it is n ln 2 + 2 atanh s, where s = (m − 1) / (m + 1).
    """

    def emit(builder: Any, x: Any) -> Any:
        floats, integers = x.type, ir.VectorType(ir.IntType(64), x.type.count)
        fma = f"llvm.fmuladd.v{floats.count}f64"
        bits, shift = builder.bitcast(x, integers), integers(_MANTISSA_BITS)
        n = builder.ashr(builder.sub(bits, integers(_BITS_OF_ROOT_HALF)), shift)
        m = builder.bitcast(builder.sub(bits, builder.shl(n, shift)), floats)
        s = builder.fdiv(builder.fsub(m, floats(1.0)), builder.fadd(m, floats(1.0)))
        square, series = builder.fmul(s, s), floats(2 / _DEGREE)
        for power in range(_DEGREE - 2, 0, -2):
            series = call_llvm(builder, fma, floats, series, square, floats(2 / power))
        whole = builder.fmul(builder.sitofp(n, floats), floats(math.log(2)))
        return call_llvm(builder, fma, floats, series, s, whole)

    return lanewise(emit, x) if x.dtype.bitwidth == 64 else None
