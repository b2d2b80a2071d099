"""The leading eigenvectors of a scatter that is known only by its product with a vector."""

from collections.abc import Callable

import numpy as np
import scipy.linalg
import scipy.sparse.linalg

from plainfit._runtime.arrays import Floats

type Product = Callable[[Floats], Floats]

# Of each residual, against its eigenvalue. The eigenvalue's own error is about its square.
_TOLERANCE, _ROUGH_TOLERANCE = 1e-10, 1e-4
_TIED = 1e-9


def largest_eigenpairs(product: Product, size: int, count: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues, falling, and their vectors as rows.

    One run of ARPACK can miss copies of a repeated eigenvalue, such as the dummies of equally
    common categories have. So it runs again beside the vectors found, until nothing larger is left.
    """
    random = np.random.default_rng(0)  # Every fit gets the same bits.
    # ARPACK's tolerance is relative only above a fixed size, so work in units of about the largest.
    unit = float(scipy.linalg.norm(product(random.normal(size=size)))) / np.sqrt(size)

    def run(product: Product, count: int, tolerance: float) -> tuple[Floats, Floats]:
        shape, start = (size, size), random.normal(size=size)
        matrix = scipy.sparse.linalg.LinearOperator(shape, lambda v: product(v) / unit, dtype=float)
        values, vectors = scipy.sparse.linalg.eigsh(
            matrix, count, which="LA", v0=start, tol=tolerance
        )
        return values[::-1] * unit, np.ascontiguousarray(vectors.T[::-1])

    values, vectors = run(product, count, _TOLERANCE)
    for _ in range(count):
        bar = values[-1] * (1 + _TIED) + 1e3 * np.spacing(values[0])
        rest = _deflated(product, vectors, values - bar / 2)
        if (missed := run(rest, 1, _ROUGH_TOLERANCE)[0][0]) <= bar:
            break
        more = run(rest, max(1, int((values < missed).sum())), _TOLERANCE)
        is_new = more[0] > bar
        values, vectors = np.append(values, more[0][is_new]), np.vstack([vectors, more[1][is_new]])
        best = np.argsort(-values, kind="stable")[:count]
        values, vectors = values[best], vectors[best]
    return values, vectors


def _deflated(product: Product, vectors: Floats, amounts: Floats) -> Product:
    """The same matrix, with these eigenvectors' eigenvalues lowered by these amounts."""
    return lambda v: product(v) - (amounts * (vectors @ v)) @ vectors
