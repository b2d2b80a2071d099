"""The Hessian of an objective: whole, one class at a time, or only its diagonal.

It only steers the steps, so it may come from a sample of the rows. The optimum stays exact.
"""

from collections.abc import Callable, Iterator
from functools import cache, singledispatch
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf, dpotrs

from plainfit._data.blocks import MAX_BLOCK_ROWS, Block, read_only
from plainfit._data.gram import Products
from plainfit._data.moments import require_finite
from plainfit._data.panels import mirrored
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import kernel
from plainfit.optimize.design import Design
from plainfit.optimize.objective import Objective, Point

type Solve = Callable[[Floats], Floats]

# Rough costs, in the time that a pass spends on one dense cell.
_FLOPS_A_CELL = 32
_CELLS_A_SPARSE_CELL = 4
_CELLS_A_ROW = 16
_CELLS_A_CALL = 300_000

_FEW_ROWS = 1024
_MAX_FIRST, _SCRAMBLE = 32_771, 20_011  # Primes.
_LIFTS = [1e-14 * 100.0**power for power in range(9)]


@singledispatch
def hessian(objective: Objective, point: Point, n_sample: int | None = None) -> Floats:
    """The second derivatives in `theta.ravel()`, from about `n_sample` rows or from all.

    Under softmax, each pair of classes has a sample of its own.
    """
    design = objective.design
    if objective.is_softmax:
        matrix = _softmax_gram(design, point.curvatures, n_sample)
    else:
        matrix = weighted_gram(design, point.curvatures[:, 0], n_sample, point.total_curvature)
    diagonal = matrix.ravel()[:: len(matrix) + 1]
    require_finite(diagonal, design.rows.X)
    diagonal.reshape(point.theta.shape)[:, :-1] += objective.penalty.l2
    return np.asarray(matrix)


@singledispatch
def class_hessians(objective: Objective, point: Point, n_sample: int) -> Iterator[Floats]:
    """The blocks on the Hessian's diagonal, one for each output."""
    penalty = np.diag(np.append(np.full(point.theta.shape[1] - 1, objective.penalty.l2), 0.0))
    by_class = own_curvatures(objective, point).T
    return (weighted_gram(objective.design, each, n_sample) + penalty for each in by_class)


@singledispatch
def curvature_sums(objective: Objective, point: Point) -> tuple[Floats, Floats]:
    """Σ curvature·z and Σ curvature·z², in the shape of `theta`: without the penalty, the Hessian's
    row for each intercept, and its diagonal."""
    design, own = objective.design, own_curvatures(objective, point)
    sums = np.empty((2, *point.theta.shape))
    sums[..., :-1] = design.rows.reduce(_curved_sums, design, own, cost=2 * own.shape[1])
    sums[..., -1] = own.sum(axis=0) * design.ones
    require_finite(sums[1], design.rows.X)
    return sums[0], sums[1]


def own_curvatures(objective: Objective, point: Point) -> Floats:
    """Each row's weighted curvature in each of its scores."""
    if not objective.is_softmax:
        return point.curvatures
    masses = point.curvatures  # 1 − p would cancel, so add up the other classes instead.
    others = masses @ (1 - np.eye(masses.shape[1]))
    return np.asarray(masses * others / objective.design.weights[:, None])


def weighted_gram(
    design: Design, weights: Floats, n_sample: int | None = None, total: float | None = None
) -> Floats:
    """Zᵀ·diag(weights)·Z, in C order. `total` is the sum of the weights, if that is known."""
    if (Z := design.whole) is not None:
        with np.errstate(invalid="ignore", over="ignore"):
            return np.asarray((Z.T * weights) @ Z)
    rate, share = None, 1.0
    if n_sample is not None and n_sample < len(weights):
        if design.prominence is not None:
            total = float(weights @ design.prominence)
        total = weights.sum() if total is None else total
        rate, share = float(n_sample / (total or 1)), n_sample / len(weights)

    def products(block: Block) -> Floats:
        return _BlockSampler(block, design).products(weights[block.rows], rate)

    rows = design.rows
    drawing = rows.n_rows / rows.n_cells  # Even a small sample looks at every weight.
    return mirrored(rows.reduce(products, cost=drawing + share * (1 + rows.n_columns / 16)))


def passes_for_hessian(
    design: Design, n_outputs: int, n_rows: int, *, by_class: bool = False
) -> float:
    """About how many passes take as long as to form and factor a Hessian from `n_rows` rows."""
    rows, width = design.rows, design.rows.n_columns + 1
    cells = rows.n_cells * (_CELLS_A_SPARSE_CELL * n_outputs if rows.is_sparse else 1)
    a_pass = cells + n_outputs * (rows.n_cells / 8 + _CELLS_A_ROW * rows.n_rows) + _CELLS_A_CALL
    a_row = width * width / _FLOPS_A_CELL + 2 * width + _CELLS_A_ROW
    if rows.is_sparse:
        a_row = min(a_row, _CELLS_A_SPARSE_CELL * (rows.n_cells / rows.n_rows) ** 2)
    a_gram = min(n_rows, rows.n_rows) * a_row + 50 * width**2 + _CELLS_A_CALL / 3
    if by_class:
        return float(n_outputs * (a_gram + width**3 / _FLOPS_A_CELL) / a_pass)
    n_grams = max(1, n_outputs * (n_outputs - 1) // 2)
    return float((n_grams * a_gram + (n_outputs * width) ** 3 / _FLOPS_A_CELL) / a_pass)


def factor(matrix: Floats) -> Solve:
    """Return a function that applies the inverse. The matrix may be singular, and is overwritten.

    Scaling the diagonal to 1 takes the columns' units out of the problem. A parameter that has no
    curvature does not move.
    """
    matrix, scale = np.ascontiguousarray(matrix), np.empty(len(matrix))
    _scale_to_unit_diagonal(matrix, scale)
    for lift in _LIFTS:
        matrix.ravel()[:: len(matrix) + 1] = 1 + lift
        root, failed = dpotrf(matrix.T, lower=True, clean=False)
        if not failed:
            break
    return lambda vector: scale * dpotrs(root, scale * vector, lower=True)[0]


@kernel
def _scale_to_unit_diagonal(matrix: Floats, scale: Floats) -> None:
    for j in range(len(scale)):
        scale[j] = 1 / np.sqrt(matrix[j, j]) if matrix[j, j] > 0 else 0.0
    for i in range(len(scale)):
        for j in range(len(scale)):
            matrix[i, j] = matrix[i, j] * scale[j] * scale[i]


class _BlockSampler:
    def __init__(self, block: Block, design: Design) -> None:
        self.gram, self.start = Products(block.X, design.centre, ones=design.ones), block.rows.start
        self.design, self.rows = design, block.rows

    def products(self, weights: Floats, rate: float | None, turn: int = 0) -> Floats:
        """Of every row or, at a `rate`, of rows drawn in proportion to what they add."""
        n_rows = len(weights)
        if rate is None:
            if n_rows <= _FEW_ROWS or 4 * np.count_nonzero(is_bent := weights != 0) >= 3 * n_rows:
                return self.gram.lower(np.sqrt(weights))
            chosen = np.flatnonzero(is_bent)
            return self.gram.lower(np.sqrt(weights[chosen]), chosen)
        prominence = self.design.prominence
        sizes = weights if prominence is None else weights * prominence[self.rows]
        uniforms = _uniforms()[(self.start * _SCRAMBLE + turn * n_rows) % _MAX_FIRST :]
        chosen, roots = np.empty(n_rows, np.intp), np.empty(n_rows)
        count = _draw(read_only(weights), read_only(sizes), rate, uniforms, chosen, roots)
        return self.gram.lower(roots[:count], chosen[:count])


@kernel
def _draw(
    weights: Floats,
    sizes: Floats,
    rate: float,
    uniforms: Floats,
    chosen: NDArray[np.intp],
    roots: Floats,
) -> int:
    """Choose each row with the chance rate·size, and return how many were chosen.

    `roots` are those of the weights that let the chosen stand for all.
    """
    count = 0
    for i in range(len(sizes)):
        chosen[count] = i
        count += uniforms[i] < rate * sizes[i]
    for k in range(count):
        roots[k] = np.sqrt(weights[chosen[k]] / min(rate * sizes[chosen[k]], 1.0))
    return count


@cache
def _uniforms() -> Floats:
    """Each block reads its own stretch. Starting a generator would take as long as its products."""
    return np.random.default_rng(0).random(_MAX_FIRST + MAX_BLOCK_ROWS)


def _softmax_gram(design: Design, masses: Floats, n_sample: int | None) -> Floats:
    """Σ weight·(diag(p) − p·pᵀ) ⊗ z·zᵀ, summed over pairs of classes so that nothing cancels."""
    n_classes, width = masses.shape[1], design.rows.n_columns + 1
    pairs, rates = list(combinations(range(n_classes), 2)), None
    if n_sample is not None and n_sample < len(masses):
        factors = (1 if design.prominence is None else design.prominence) / design.weights
        rates = n_sample / ((masses * factors[:, None]).T @ masses).clip(1e-200)

    def products(block: Block) -> Floats:
        roots = np.divide(masses[block.rows].T, np.sqrt(block.weights), order="C")
        sampler, by_pair = _BlockSampler(block, design), np.empty((len(pairs), width, width))
        for turn, (a, b) in enumerate(pairs):
            rate = None if rates is None else rates[a, b]
            by_pair[turn] = sampler.products(roots[a] * roots[b], rate, turn)
        return by_pair

    total = np.zeros((n_classes, width, n_classes, width))
    if design.whole is None:
        by_pair = list(map(mirrored, design.rows.reduce(products, cost=n_classes * width)))
    else:
        shares = masses.T / design.weights
        by_pair = [weighted_gram(design, shares[a] * masses[:, b]) for a, b in pairs]
    for (a, b), part in zip(pairs, by_pair, strict=True):
        total[a, :, b] = total[b, :, a] = -part
        total[a, :, a] += part
        total[b, :, b] += part
    return total.reshape(n_classes * width, -1)


def _curved_sums(block: Block, design: Design, weights: Floats) -> Floats:
    weights = read_only(weights[block.rows])
    if design.rows.is_sparse:
        sums = np.zeros((len(design.centre), weights.shape[1], 2))
        _add_sparse_curved_sums(design.kernel_rows[block.rows.start].X, weights, sums)
        return sums.T
    if weights.shape[1] == 1 and design.kernel_rows:  # For several, BLAS repays the copy below.
        sums, X = np.zeros((2, 1, len(design.centre))), design.kernel_rows[block.rows.start].X
        _add_dense_curved_sums(X, read_only(design.centre), weights[:, 0], *sums[:, 0])
        return sums
    with np.errstate(over="ignore", invalid="ignore"):
        Z = block.X - design.centre
        return np.array([weights.T @ Z, weights.T @ np.square(Z, out=Z)])


@kernel
def _add_dense_curved_sums(
    X: Any, centre: Floats, weights: Floats, firsts: Floats, seconds: Floats
) -> None:
    for i in range(len(weights)):
        weight = weights[i]
        for j in range(len(centre)):
            value = X[i, j] - centre[j]
            firsts[j] += weight * value
            seconds[j] += weight * (value * value)


@kernel
def _add_sparse_curved_sums(X: Any, weights: Floats, sums: Floats) -> None:
    for i in range(len(weights)):
        for c in range(weights.shape[1]):
            weight = weights[i, c]
            for at in range(X.starts[i], X.starts[i + 1]):
                j, value = X.places[at], X.values[at]
                sums[j, c, 0] += weight * value
                sums[j, c, 1] += weight * value * value
