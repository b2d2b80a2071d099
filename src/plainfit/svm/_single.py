"""The Gaussian kernel in float32, which is twice as fast, with a bound on its error."""

import numpy as np

from plainfit._distance.measures import Gaussian
from plainfit._distance.terms import Array

ROUNDOFF = 2.0**-24


class SingleGaussian(Gaussian):
    """It takes rows from `shrunk`, where gamma is 1."""

    dtype = np.float32

    def __init__(self) -> None:
        super().__init__(1.0)


def shrunk(X: Array, origin: Array, gamma: float) -> tuple[Array, Array]:
    """(X − origin) √gamma in float32, and its rows' lengths, which may have overflowed."""
    rows = np.empty(X.shape, np.float32)
    with np.errstate(all="ignore"):
        np.subtract(X, origin, out=rows, casting="same_kind")
        rows *= np.float32(np.sqrt(gamma))
        return rows, np.sqrt(np.einsum("ij,ij->i", rows, rows), dtype=np.float64)


def worst_error(lengths: Array, n_columns: int) -> Array:
    """How far a kernel value can be off, for two rows whose lengths add up to `lengths`.

    Summing moves s = ‖x − y‖² by (n_columns + 3) roundoffs of s at most, and rounding the rows
    moves it by 8 √s × lengths of them. The kernel damps both: s·e⁻ˢ and √s·e⁻ˢ are below ½.
    """
    return ROUNDOFF * (n_columns / 2 + 4 * lengths + 16)
