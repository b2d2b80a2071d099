"""exp and log1p: NumPy's in Python, and in kernels series that a loop can vectorise.

A call to the C library would hold a loop to one number at a time. The series are good to a few
units in the last place.
"""

import math
from typing import Any

import numpy as np
from numba.extending import overload

from plainfit._runtime.kernels import INLINED, vector_sums

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # The first has 21 spare bits.
_EXP_SERIES = np.array([1 / math.factorial(n) for n in range(16)])
_ATANH_SERIES = np.array([1 / (2 * n + 1) for n in range(16)])
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023
_ROUNDER = 1.5 * 2.0**_MANTISSA_BITS  # Adding it leaves the nearest integer in the lowest bits.


def exp(x: Any) -> Any:
    """eˣ, with no warning when it overflows. In kernels it is 0 below −708."""
    with np.errstate(over="ignore"):
        return np.exp(x)


def log1p(x: Any) -> Any:
    """log(1 + x), for finite x ≥ 0."""
    return np.log1p(x)


@vector_sums
def _cubic(series: Any, first: int, x: float) -> Any:
    low, high = series[first] + series[first + 1] * x, series[first + 2] + series[first + 3] * x
    return low + high * (x * x)


@vector_sums
def _polynomial(series: Any, x: float) -> Any:
    """Of 16 terms, by Estrin's scheme. A loop here would stop the caller's from vectorising."""
    fourth = (x * x) * (x * x)
    low = _cubic(series, 0, x) + _cubic(series, 4, x) * fourth
    high = _cubic(series, 8, x) + _cubic(series, 12, x) * fourth
    return low + high * (fourth * fourth)


@overload(exp, jit_options=INLINED, strict=False)
def _exp_in_kernels(x: Any) -> Any:
    def compiled(x: Any) -> Any:
        bounded = 710.0 if x > 710 else x
        rounded = bounded * (1 / math.log(2)) + _ROUNDER
        halvings = rounded - _ROUNDER
        rest = bounded - halvings * _LN2_HIGH - halvings * _LN2_LOW
        bits = (np.float64(rounded).view(np.int64) + _EXPONENT_BIAS) << _MANTISSA_BITS
        result = _polynomial(_EXP_SERIES, rest) * np.int64(bits).view(np.float64)
        return 0.0 if x < -708 else result

    return compiled


@overload(log1p, jit_options=INLINED, strict=False)
def _log1p_in_kernels(x: Any) -> Any:
    def compiled(x: Any) -> Any:
        bits = np.float64((1 + x) * math.sqrt(2)).view(np.int64)
        halvings = (bits >> _MANTISSA_BITS) - _EXPONENT_BIAS
        shrink = np.int64((_EXPONENT_BIAS - halvings) << _MANTISSA_BITS).view(np.float64)
        rest = x * shrink + (shrink - 1)
        ratio = rest / (2 + rest)  # log(1 + rest) = 2·atanh(ratio)
        series = _polynomial(_ATANH_SERIES, ratio * ratio)
        return halvings * math.log(2) + 2 * ratio * series

    return compiled
