"""Coordinate descent on the dual of a linear SVM, for wide or sparse X (Hsieh et al., 2008).

With more columns than rows, as with text, it needs a few cheap sweeps where Newton's method needs
many. The free intercept is the multiplier of Σ dual·y = 0, and is updated along with the duals.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.compressed import Compressed, compressed
from plainfit._runtime.arrays import Floats
from plainfit._runtime.dot import dot
from plainfit._runtime.intrinsics import prefetch
from plainfit._runtime.kernels import compiled_methods, kernel
from plainfit._runtime.random import RandomStream, random_stream
from plainfit.losses.formulas import SquaredHinge
from plainfit.optimize.design import Design
from plainfit.optimize.kinks import solve_hinge
from plainfit.optimize.minimise import solve_smooth
from plainfit.optimize.newton import Limits
from plainfit.optimize.objective import Objective, Solution
from plainfit.optimize.sparse_rows import add_row, fetch_row, row_dot, squared_lengths
from plainfit.optimize.stochastic_kernel import ROWS_AHEAD, shuffle

_SWEEPS_A_CHECK, _MOST_SHRINKING = 6, 3  # The fewer rows are swept, the more often.
_MIN_COLUMNS, _MAX_DENSE_ROWS_A_COLUMN = 512, 2


class _Duals(NamedTuple):
    """For each row: its dual, the dual's upper bound, what the squared hinge adds to its curvature,
    and its whole curvature."""

    values: Floats
    highest: Floats
    softness: Floats
    curvatures: Floats


class _Patience(NamedTuple):
    """How long the dual may take. Its pace is that of the last `n_watched` checks, if any."""

    most_checks: int
    n_watched: int | None

    def is_too_slow(self, gaps: list[float], n_left: int, goal: float) -> bool:
        if self.n_watched is None or len(gaps) <= self.n_watched:
            return False
        pace = min(gaps[-1] / gaps[-1 - self.n_watched], 1) ** (1 / self.n_watched)
        return bool(gaps[-1] * pace**n_left > goal)


def _patience(design: Design, is_squared: bool) -> _Patience:
    """On sparse rows, Newton's method is quick for the squared hinge and slow for the hinge."""
    if not design.rows.is_sparse:
        return _Patience(150, 20)
    return _Patience(10, 1) if is_squared else _Patience(150, None)


@compiled_methods
class _SparseSweep(NamedTuple):
    X: Compressed

    def fetch_row(self, i: int) -> None:
        fetch_row(self.X, i)

    def dot_row(self, i: int, coef: Floats) -> float:
        return row_dot(self.X, i, coef)

    def add_multiple(self, i: int, factor: float, coef: Floats) -> None:
        add_row(self.X, i, factor, coef)


@compiled_methods
class _DenseSweep(NamedTuple):
    X: Floats

    def fetch_row(self, i: int) -> None:
        prefetch(self.X, i * self.X.shape[1])

    def dot_row(self, i: int, coef: Floats) -> float:
        return dot(self.X[i], coef)

    def add_multiple(self, i: int, factor: float, coef: Floats) -> None:
        row = self.X[i]
        for j in range(len(row)):
            coef[j] += factor * row[j]


def solve_svm(objective: Objective, theta: Floats | None, limits: Limits) -> Solution:
    """Minimise a hinge or squared hinge loss: by the dual while that is quick, else by Newton."""
    rows, is_squared = objective.design.rows, isinstance(objective.loss, SquaredHinge)
    is_wide = rows.is_sparse or rows.n_rows <= _MAX_DENSE_ROWS_A_COLUMN * rows.n_columns
    if is_wide and rows.n_columns > _MIN_COLUMNS and not objective.penalty.l1:
        found = _descend_dual(objective, limits, is_squared)
        if found.converged:
            return found
        theta = found.theta if np.isfinite(found.theta).all() else None
    return (solve_smooth if is_squared else solve_hinge)(objective, theta, limits)


def _swept(design: Design) -> tuple[_SparseSweep | _DenseSweep, Floats]:
    """The centred rows, and their squared lengths."""
    if design.rows.is_sparse:
        return _SparseSweep(cells := compressed(design.rows.X)), squared_lengths(cells)
    with np.errstate(over="ignore", invalid="ignore"):
        X = np.subtract(design.rows.X, design.centre, order="C")
        return _DenseSweep(X), np.vecdot(X, X)


def _descend_dual(objective: Objective, limits: Limits, is_squared: bool) -> Solution:
    design, X = objective.design, objective.design.rows.X
    y, costs = design.y, design.weights / objective.penalty.l2
    softness = is_squared / (2 * costs)
    cells, lengths = _swept(design)
    theta, stream, rows = np.zeros((1, X.shape[1] + 1)), random_stream(0), np.arange(len(y))
    if not np.isfinite(lengths).all():
        return Solution(theta, 0, False)
    stiffness = design.ones * (0.1 * lengths.mean() or 1.0)
    highest = np.full(len(y), np.inf) if is_squared else costs
    duals = _Duals(np.zeros(len(y)), highest, softness, lengths + softness + stiffness)
    patience, gaps = _patience(design, is_squared), []
    n_checks = min(limits.max_iter, patience.most_checks)
    for n_iter in range(1, n_checks + 1):
        n_sweeps = _SWEEPS_A_CHECK * min(len(y) // max(1, len(rows)), _MOST_SHRINKING)
        balance = _sweep(cells, y, duals, rows, stream, stiffness, n_sweeps, theta[0])
        scores, half_norm = design.scores(theta)[:, 0], theta[0, :-1] @ theta[0, :-1] / 2
        value = costs @ objective.loss.derivatives(y, scores)[0] + half_norm
        bound = duals.values @ (1 - softness * duals.values / 2) - half_norm
        limits.advance()
        gaps.append(gap := value - bound + design.ones * abs(balance) * (1 + abs(theta[0, -1])))
        if gap <= limits.tol * value:
            return Solution(theta, n_iter, True)
        if patience.is_too_slow(gaps, n_checks - n_iter, limits.tol * value):
            break  # At this pace, Newton's method will be there sooner.
        # Skip the rows that rest on a bound and are well clear of leaving it.
        slopes = y * scores - 1 + softness * duals.values
        inward = np.where(
            duals.values == 0, -slopes, np.where(duals.values == highest, slopes, abs(slopes))
        )
        rows = np.flatnonzero(inward >= -inward.max())
    return Solution(theta, limits.max_iter, False)


@kernel
def _sweep(
    X: _SparseSweep | _DenseSweep,
    y: Floats,
    duals: _Duals,
    rows: NDArray[np.intp],
    stream: RandomStream,
    stiffness: float,
    n_sweeps: int,
    theta: Floats,
) -> float:
    """Sweep over `rows` so many times, and return the balance Σ dual·y."""
    balance = dot(y, duals.values)
    for _ in range(n_sweeps):
        shuffle(rows, stream)
        for turn, i in enumerate(rows):
            X.fetch_row(rows[min(turn + ROWS_AHEAD, len(rows) - 1)])
            score, old = X.dot_row(i, theta) + theta[-1] + stiffness * balance, duals.values[i]
            slope = y[i] * score - 1 + duals.softness[i] * old
            duals.values[i] = min(max(old - slope / duals.curvatures[i], 0.0), duals.highest[i])
            change = y[i] * (duals.values[i] - old)
            if change != 0:
                balance += change
                X.add_multiple(i, change, theta)
        theta[-1] += stiffness * balance
    return balance
