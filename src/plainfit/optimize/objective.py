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
        curvatures = np.empty((design.rows.n_rows, len(theta)))
        value, gradient = self._pass(theta, self.loss, design.y, design.weights, curvatures)
        return Point(theta, value + self.penalty.value(theta[:, :-1]), gradient, curvatures)

    def hessian_times(self, point: Point, vector: Floats) -> Floats:
        """One pass: the gradient of a weighted squared loss is this product."""
        if not self.is_softmax:
            zeros, unused = np.zeros(len(point.curvatures)), np.empty(point.curvatures.shape)
            zeros.flags.writeable = point.curvatures.flags.writeable = False
            return self._pass(vector, Squared(), zeros, point.curvatures.ravel(), unused)[1]
        arguments = self.design.uncentred(vector), point.curvatures
        product = self.design.rows.reduce(_softmax_product, *arguments, cost=len(vector))
        return self._finished(product, vector)

    def _pass(
        self, theta: Floats, loss: Loss, y: Floats, weights: Floats, curvatures: Floats
    ) -> tuple[float, Floats]:
        """The loss and the gradient. Each block fills in its own rows' `curvatures`."""
        design, rows = self.design, self.design.rows
        fused = len(theta) == 1 and not self.is_softmax and y.ndim == 1 and design.kernel_rows
        arguments = design.uncentred(theta), loss, y, weights, curvatures
        with np.errstate(invalid="ignore", over="ignore"):
            if fused:
                value, gradient = rows.reduce(_fused_sums, fused, *arguments, cost=pass_cost(rows))
            else:
                value, gradient = rows.reduce(_sums, *arguments, cost=2 * len(theta))
            return value, self._finished(gradient, theta)

    def _finished(self, gradient: Floats, theta: Floats) -> Floats:
        gradient = self.design.centred(gradient)
        gradient[:, :-1] += self.penalty.l2 * theta[:, :-1]
        return gradient


def _sums(
    block: Block, theta: Floats, loss: Loss, y: Floats, weights: Floats, curvatures: Floats
) -> tuple[float, Floats]:
    scores, shares = block_scores(block, theta), weights[block.rows, None]
    with np.errstate(invalid="ignore", over="ignore"):
        values, slopes, bends = loss.derivatives(y[block.rows].reshape(len(scores), -1), scores)
        np.multiply(shares, bends, out=curvatures[block.rows])
        return (shares * values).sum(), block_gradient(block, shares * slopes)


def _fused_sums(
    block: Block,
    kernel_rows: Any,
    theta: Floats,
    loss: Loss,
    y: Floats,
    weights: Floats,
    curvatures: Floats,
) -> tuple[float, Floats]:
    rows, gradient, scratch = block.rows, np.zeros(theta.size + LANES), np.empty(TILE_ROWS)
    data = kernel_rows[rows.start], y[rows], weights[rows]
    value = add_loss_and_gradient(*data, loss, theta[0], gradient, curvatures[rows, 0], scratch)
    return value, gradient[None, : theta.size]


def _softmax_product(block: Block, vector: Floats, curvatures: Floats) -> Floats:
    moves, masses = block_scores(block, vector), curvatures[block.rows]
    moves -= (np.einsum("ik,ik->i", masses, moves) / block.weights)[:, None]
    moves *= masses
    return block_gradient(block, moves)
