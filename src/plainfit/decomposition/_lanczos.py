"""The leading eigenvectors of AᵀA, from products of A with a few vectors at a time.

Golub and Underwood, "The block Lanczos method for computing eigenvalues", 1977.
"""

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit.decomposition._arpack import Product

_SPARE_VECTORS = 6
# Of each residual, against its eigenvalue. The eigenvalue's own error is about its square.
_TOLERANCE = 1e-7


def block_lanczos(
    product: Product, size: int, count: int, max_vectors: int
) -> tuple[Floats, Floats] | None:
    """The largest eigenvalues and their vectors as rows, or None if they need too many vectors.

    `product` multiplies a matrix of `size` columns by AᵀA.
    """
    width = count + _SPARE_VECTORS
    basis, projected = np.empty((0, size)), np.empty((0, 0))
    # A fixed start is as good as any, and gives every fit the same bits.
    block = _orthonormal(np.random.default_rng(0).normal(size=(width, size)))
    while len(basis) + width <= max_vectors:
        basis = np.concatenate([basis, block])
        image = product(block)
        overlaps = image @ basis.T
        projected = np.pad(projected, (0, width))
        projected[-width:] = overlaps
        spectrum, mixtures = np.linalg.eigh(projected, UPLO="L")
        values, mixtures = spectrum[::-1][:count], mixtures.T[::-1][:count]

        outside = image - overlaps @ basis
        residuals = np.linalg.norm(mixtures[:, -width:] @ outside, axis=1)
        if (residuals <= _TOLERANCE * values).all():
            return values, mixtures @ basis
        if len(basis) >= 3 * width and _is_slow(values[-1], spectrum[-width], max_vectors / width):
            break
        block = _orthonormal(outside)
        block = _orthonormal(block - (block @ basis.T) @ basis)  # Once leaves rounding behind.
    return None


def _is_slow(last_wanted: float, last_spare: float, n_steps: float) -> bool:
    """Whether the gap is too narrow: a step divides residuals by about exp(2·√(relative gap))."""
    return bool(last_wanted - last_spare < last_spare * (np.log(_TOLERANCE) / n_steps / 2) ** 2)


def _orthonormal(vectors: Floats) -> Floats:
    return np.linalg.qr(vectors.T)[0].T
