"""Conjugate gradients: solve times(x) = goal for a symmetric matrix with no negative curvature."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import daxpy

from plainfit._runtime.arrays import Floats

type Product = Callable[[Floats], Floats]


class Iterate(NamedTuple):
    """size : residual·precondition(residual). gain : how far x·goal rose in the last step."""

    x: Floats
    size: float
    gain: float


def iterates(times: Product, goal: Floats, precondition: Product) -> Iterator[Iterate]:
    """From x = 0, one for each product, until no curvature is left. `x` is updated in place."""
    x, residual = np.zeros(goal.shape), np.array(goal, np.float64, order="C")
    direction = precondition(residual).copy()
    size, gain = float(np.vdot(residual, direction)), np.inf
    while True:
        yield Iterate(x, size, gain)
        product = times(direction)
        curvature = float(np.vdot(direction, product))
        if not curvature > 1e-30 * size > 0:
            return
        length, previous = size / curvature, size
        daxpy(direction.ravel(), x.ravel(), a=length)  # In place: x += length·direction
        daxpy(product.ravel(), residual.ravel(), a=-length)
        steered = precondition(residual)
        size, gain = float(np.vdot(residual, steered)), length * previous
        direction *= size / previous
        direction += steered


def conjugate_gradients(
    times: Product, goal: Floats, precondition: Product, tol: float, max_iter: int
) -> tuple[Floats, int]:
    """Go on until the residual shrinks by `tol`. Return x and the products used."""
    for count, (x, size, _) in enumerate(iterates(times, goal, precondition)):
        if not count:
            enough = tol * tol * size
        if size <= enough or count == max_iter:
            return x, count
    return (x if count else precondition(goal)), count
