"""Least squares and ridge on a large sparse X, which is only ever multiplied by vectors."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from plainfit._data.blocks import Rows
from plainfit._data.compressed import shifted
from plainfit._data.moments import column_moments, rough_centre
from plainfit._runtime.arrays import Floats
from plainfit.losses.formulas import Squared
from plainfit.optimize.minimise import Fit, Problem, minimise
from plainfit.optimize.newton import Limits
from plainfit.optimize.steps import MAX_FACTORED, conjugate_gradients
from plainfit.penalties import Penalty

_MAX_DUAL_STEPS = 100  # Columns in unlike units need the preconditioner of Newton's method.


def iterate(problem: Problem, alpha: float, limits: Limits) -> Fit:
    """Only steps in the user's units end at the least norm, so without a penalty try those."""
    start, (n_rows, n_columns) = None, problem.X.shape
    if alpha == 0:
        fit = _by_lsqr(problem, limits.tol)
        if fit.converged or min(n_rows, n_columns) <= MAX_FACTORED:
            return fit
        start = fit.coef, fit.intercept
    elif n_columns > n_rows and (fit := _by_duals(problem, alpha, limits)).converged:
        return fit
    return minimise(problem, Squared(), Penalty(l2=alpha), limits, start=start)


class _Centred:
    """A = √w·(X − mean) and goal = √w·(y − mean), without filling X in."""

    def __init__(self, problem: Problem) -> None:
        X, y, weights, fit_intercept, _ = problem
        weights = np.ones(len(y)) if weights is None else weights
        shares = weights * (fit_intercept / weights.sum())
        self.origin = rough_centre(X, weights) * fit_intercept
        self.Z = shifted(X, self.origin).astype(np.float64, copy=False)
        self.Z_T, self.roots, self.shares = self.Z.T, np.sqrt(weights), shares
        self.level = shares @ y
        self.goal = self.roots * (y - self.level)

    def times(self, coef: Floats) -> Floats:
        scores = self.Z @ coef
        return np.asarray(self.roots * (scores - self.shares @ scores))

    def transposed_times(self, residuals: Floats) -> Floats:
        pulls = self.roots * residuals
        return np.asarray(self.Z_T @ (pulls - self.shares * pulls.sum()))

    def fit(self, coef: Floats, n_iter: int, converged: bool) -> Fit:
        intercept = self.level - self.shares @ (self.Z @ coef) - self.origin @ coef
        return Fit(coef[None], np.array([intercept]), n_iter, converged)


@np.errstate(invalid="ignore", over="ignore")
def _by_duals(problem: Problem, alpha: float, limits: Limits) -> Fit:
    """Solve (A·Aᵀ + alpha·I)·duals = goal, which has one unknown a row. Then coef = Aᵀ·duals.

    The squared residual of these equations is the duality gap.
    """
    A = _Centred(problem)
    duals, n_iter = conjugate_gradients(
        lambda duals: A.times(A.transposed_times(duals)) + alpha * duals,
        A.goal,
        np.copy,
        np.sqrt(limits.tol) / 30,
        min(limits.max_iter, _MAX_DUAL_STEPS),
    )
    coef = A.transposed_times(duals)
    residuals = A.goal - A.times(coef)
    gap, value = np.square(residuals - alpha * duals).sum(), residuals @ residuals
    return A.fit(coef, n_iter, bool(gap <= limits.tol * (value + alpha * coef @ coef) < np.inf))


def _by_lsqr(problem: Problem, tol: float) -> Fit:
    X, _, weights, fit_intercept, _ = problem
    moments = column_moments(Rows(X, weights=weights))
    A = _Centred(problem)
    matrix, goal = LinearOperator(X.shape, A.times, A.transposed_times, dtype=np.float64), A.goal
    coef, _, n_iter, *_ = lsqr(matrix, goal, 0, tol, tol, conlim=0, iter_lim=min(X.shape) // 2)
    # LSQR's own test is blind to columns in small units.
    residuals = goal - A.times(coef)
    squares = moments.weight * (moments.variance + (not fit_intercept) * moments.mean**2)
    gain = np.sum(A.transposed_times(residuals) ** 2 / np.where(squares > 0, squares, np.inf))
    return A.fit(coef, n_iter, bool(gain <= tol * (residuals @ residuals + 1e-6 * (goal @ goal))))
