"""The leading eigenvectors of AᵀA, from products of A with a few vectors at a time.

Golub and Underwood, "The block Lanczos method for computing eigenvalues", 1977.
"""

import numpy as np

from plainfit._data.targets import Floats

_SPARE_VECTORS = 6
# Of each residual, against its eigenvalue. The eigenvalue's own error is about its square.
_TOLERANCE = 1e-7


def block_lanczos(A: Floats, count: int, max_vectors: int) -> tuple[Floats, Floats] | None:
    """The largest eigenvalues and their vectors as rows, or None if they need too many vectors."""
    width = count + _SPARE_VECTORS
    basis, projected = np.empty((0, A.shape[1])), np.empty((0, 0))
    # A fixed start is as good as any, and gives every fit the same bits.
    block = _orthonormal(np.random.default_rng(0).normal(size=(width, A.shape[1])))
    while len(basis) + width <= max_vectors:
        basis = np.concatenate([basis, block])
        image = (block @ A.T) @ A
        overlaps = image @ basis.T
        projected = np.pad(projected, (0, width))
        projected[-width:] = overlaps
        values, mixtures = np.linalg.eigh(projected, UPLO="L")
        values, mixtures = values[::-1][:count], mixtures.T[::-1][:count]

        outside = image - overlaps @ basis
        residuals = np.linalg.norm(mixtures[:, -width:] @ outside, axis=1)
        if (residuals <= _TOLERANCE * values).all():
            return values, mixtures @ basis
        block = _orthonormal(outside)
        block = _orthonormal(block - (block @ basis.T) @ basis)  # Once leaves rounding behind.
    return None


def _orthonormal(vectors: Floats) -> Floats:
    return np.linalg.qr(vectors.T)[0].T
