"""What a batch solver minimises: Σ weight·loss(y, score) + penalty(coef).

Solvers read rows only through `Objective` and the functions marked `singledispatch`. `_dask.py`
runs each of those on partitions.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._data.blocks import Block
from plainfit._runtime.arrays import Floats
from plainfit.losses.formulas import CrossEntropy, Loss, Squared
from plainfit.optimize.design import Design, block_gradient, block_scores, pass_cost
from plainfit.optimize.row_kernels import LANES, TILE_ROWS, add_loss_and_gradient
from plainfit.penalties import Penalty


class Point(NamedTuple):
    """The objective at `theta`. The gradient leaves out L1, which has none at 0.

    curvatures : (n_rows, n_outputs), the loss's, times the rows' weights.
    """

    theta: Floats
    value: float
    gradient: Floats
    curvatures: Floats


class Solution(NamedTuple):
    theta: Floats
    n_iter: int
    converged: bool


class Objective(NamedTuple):
    """With `positive`, the coefficients may not be negative."""

    design: Design
    loss: Loss
    penalty: Penalty
    positive: bool = False

    @property
    def is_softmax(self) -> bool:
        return isinstance(self.loss, CrossEntropy)

    def at(self, theta: Floats) -> Point:
        """One pass."""
        design = self.design
        value, gradient, parts = self._pass(theta, self.loss, design.y, design.weights)
        curvatures = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return Point(theta, value + self.penalty.value(theta[:, :-1]), gradient, curvatures)

    def hessian_times(self, point: Point, vector: Floats) -> Floats:
        """One pass: the gradient of a weighted squared loss is this product."""
        if not self.is_softmax:
            zeros = np.zeros(len(point.curvatures))
            zeros.flags.writeable = point.curvatures.flags.writeable = False
            return self._pass(vector, Squared(), zeros, point.curvatures.ravel())[1]
        arguments = self.design.uncentred(vector), point.curvatures
        product = self.design.rows.reduce(_softmax_product, *arguments, cost=len(vector))
        return self._finished(product, vector)

    def _pass(self, theta: Floats, loss: Loss, y: Floats, weights: Floats) -> tuple[Any, ...]:
        design = self.design
        fused = len(theta) == 1 and not self.is_softmax and y.ndim == 1 and design.kernel_rows
        arguments = design.uncentred(theta), loss, y, weights
        with np.errstate(invalid="ignore", over="ignore"):
            if fused:
                cost = pass_cost(design.rows)
                value, gradient, parts = design.rows.reduce(
                    _fused_sums, *arguments, fused, cost=cost
                )
            else:
                value, gradient, parts = design.rows.reduce(_sums, *arguments, cost=2 * len(theta))
            return value, self._finished(gradient, theta), parts

    def _finished(self, gradient: Floats, theta: Floats) -> Floats:
        gradient = self.design.centred(gradient)
        gradient[:, :-1] += self.penalty.l2 * theta[:, :-1]
        return gradient


def _sums(block: Block, theta: Floats, loss: Loss, y: Floats, weights: Floats) -> tuple[Any, ...]:
    scores, shares = block_scores(block, theta), weights[block.rows, None]
    with np.errstate(invalid="ignore", over="ignore"):
        values, slopes, curvatures = loss.derivatives(
            y[block.rows].reshape(len(scores), -1), scores
        )
        value = (shares * values).sum()
        return value, block_gradient(block, shares * slopes), [shares * curvatures]


def _fused_sums(
    block: Block, theta: Floats, loss: Loss, y: Floats, weights: Floats, kernel_rows: Any
) -> tuple[Any, ...]:
    rows = block.rows
    gradient, curvatures = np.zeros(theta.size + LANES), np.empty(rows.stop - rows.start)
    data = kernel_rows[rows.start], y[rows], weights[rows]
    value = add_loss_and_gradient(*data, loss, theta[0], gradient, curvatures, np.empty(TILE_ROWS))
    return value, gradient[None, : theta.size], [curvatures[:, None]]


def _softmax_product(block: Block, vector: Floats, curvatures: Floats) -> Floats:
    moves, masses = block_scores(block, vector), curvatures[block.rows]
    moves -= (np.einsum("ik,ik->i", masses, moves) / block.weights)[:, None]
    moves *= masses
    return block_gradient(block, moves)
