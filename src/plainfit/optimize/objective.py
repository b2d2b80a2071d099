"""What a batch solver minimises: Σ weight·loss(y, score) + penalty(coef).

Solvers read rows only through `Objective` and the functions marked `singledispatch`. `_dask.py`
runs each of those on partitions.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._data.blocks import Block, read_only
from plainfit._runtime.arrays import Floats
from plainfit.losses.formulas import CrossEntropy, Loss, Squared, cross_entropies
from plainfit.optimize.design import Design
from plainfit.optimize.row_kernels import SPARE, add_loss_and_gradient
from plainfit.optimize.scores import block_gradient, block_scores, pass_cost
from plainfit.optimize.sparse_rows import add_curved_product
from plainfit.penalties import Penalty


class Point(NamedTuple):
    """The objective at `theta`. The gradient leaves out L1, which has none at 0.

    curvatures : (n_rows, n_outputs), the loss's, times the rows' weights.
    """

    theta: Floats
    value: float
    gradient: Floats
    curvatures: Floats
    total_curvature: float
    largest_curvature: float


class Sums(NamedTuple):
    """What some rows add to a `Point`."""

    value: float
    gradient: Floats
    total_curvature: float
    largest_curvature: float

    @np.errstate(invalid="ignore", over="ignore")  # A step may go too far.
    def plus(self, other: "Sums") -> "Sums":
        return Sums(
            self.value + other.value,
            self.gradient + other.gradient,
            self.total_curvature + other.total_curvature,
            max(self.largest_curvature, other.largest_curvature),
        )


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
        value, gradient, *bends = self._pass(theta, self.loss, design.y, design.weights, curvatures)
        return Point(theta, value + self.penalty.value(theta[:, :-1]), gradient, curvatures, *bends)

    def hessian_times(self, point: Point, vector: Floats) -> Floats:
        """One pass."""
        design, rows, curvatures = self.design, self.design.rows, point.curvatures
        arguments = design.uncentred(vector), curvatures
        if self.is_softmax:
            product = rows.reduce(_softmax_product, *arguments, cost=len(vector))
        elif rows.is_sparse:
            with np.errstate(invalid="ignore", over="ignore"):
                product = rows.reduce(_sparse_product, design, *arguments, cost=pass_cost(rows))
        else:  # The gradient of a weighted squared loss is this product.
            zeros, weights = read_only(np.zeros(rows.n_rows)), read_only(curvatures.ravel())
            return self._pass(vector, Squared(), zeros, weights, np.empty_like(curvatures)).gradient
        return self._finished(product, vector)

    @np.errstate(invalid="ignore", over="ignore")
    def _pass(
        self, theta: Floats, loss: Loss, y: Floats, weights: Floats, curvatures: Floats
    ) -> Sums:
        """Only the gradient counts the penalty. Each block fills in its own rows' `curvatures`."""
        design, rows = self.design, self.design.rows
        fused = len(theta) == 1 and not self.is_softmax and y.ndim == 1 and design.kernel_rows
        arguments = design.uncentred(theta), loss, y, weights, curvatures
        sums: Sums
        if fused:
            sums = rows.reduce(
                _fused_sums, fused, *arguments, combine=Sums.plus, cost=pass_cost(rows)
            )
        else:
            task = _softmax_sums if self.is_softmax else _sums
            sums = rows.reduce(task, *arguments, combine=Sums.plus, cost=2 * len(theta))
        self._finished(sums.gradient, theta)
        return sums

    def _finished(self, gradient: Floats, theta: Floats) -> Floats:
        """In place."""
        pull = self.penalty.l2 * theta
        pull[:, -1] = 0
        gradient = self.design.centred(gradient)
        gradient += pull
        return gradient


def _sums(
    block: Block, theta: Floats, loss: Loss, y: Floats, weights: Floats, curvatures: Floats
) -> Sums:
    scores, shares = block_scores(block, theta), weights[block.rows, None]
    with np.errstate(invalid="ignore", over="ignore"):
        values, slopes, bends = loss.derivatives(y[block.rows].reshape(len(scores), -1), scores)
        bends = np.multiply(shares, bends, out=curvatures[block.rows])
        gradient = block_gradient(block, shares * slopes)
        return Sums((shares * values).sum(), gradient, bends.sum(), bends.max())


def _softmax_sums(
    block: Block, theta: Floats, loss: Loss, y: Floats, weights: Floats, curvatures: Floats
) -> Sums:
    """As `_sums`, without its copies of the scores. A row's masses add up to its weight."""
    slopes, masses = block_scores(block, theta), curvatures[block.rows]
    shares = weights[block.rows]
    values = cross_entropies(y[block.rows], shares, slopes, masses)
    return Sums(values.sum(), block_gradient(block, slopes), shares.sum(), shares.max())


def _fused_sums(
    block: Block,
    kernel_rows: Any,
    theta: Floats,
    loss: Loss,
    y: Floats,
    weights: Floats,
    curvatures: Floats,
) -> Sums:
    rows, gradient = block.rows, np.zeros(theta.size + SPARE)
    data = kernel_rows[rows.start], y[rows], weights[rows]
    value, *bends = add_loss_and_gradient(*data, loss, theta[0], gradient, curvatures[rows, 0])
    return Sums(value, gradient[None, : theta.size], *bends)


def _sparse_product(block: Block, design: Design, vector: Floats, curvatures: Floats) -> Floats:
    rows: Any = design.kernel_rows[block.rows.start]
    product = np.zeros(vector.shape)
    add_curved_product(rows.X, read_only(curvatures[block.rows, 0]), vector[0], product[0])
    return product


def _softmax_product(block: Block, vector: Floats, curvatures: Floats) -> Floats:
    moves, masses = block_scores(block, vector), curvatures[block.rows]
    moves -= (np.einsum("ik,ik->i", masses, moves) / block.weights)[:, None]
    moves *= masses
    return block_gradient(block, moves)
