"""The dot product inside kernels, where NumPy's would call BLAS."""

from typing import Any

from numpy.typing import NDArray

from plainfit._runtime.kernels import vector_sums


@vector_sums
def dot(a: NDArray[Any], b: NDArray[Any]) -> float:
    """Σ a·b over the length of `a`. `b` may be longer."""
    total = 0.0
    for at in range(len(a)):
        total += a[at] * b[at]
    return total
