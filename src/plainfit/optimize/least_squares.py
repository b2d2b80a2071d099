"""Least squares and ridge: minimise Σ weight·(y − X·coef − intercept)² + alpha·Σcoef²."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from scipy.linalg.lapack import dtrtri

from plainfit._data.blocks import Rows
from plainfit._data.gram import Scatter
from plainfit._runtime.arrays import Floats
from plainfit.optimize.dual_ridge import dual_ridge
from plainfit.optimize.factorisation import Factorisation, factorise, ridge_solver
from plainfit.optimize.fewer_columns import fewer_columns
from plainfit.optimize.hessian import Solve
from plainfit.optimize.lasso import LassoPath
from plainfit.optimize.minimise import Fit, Model, Problem, joined
from plainfit.optimize.newton import Limits
from plainfit.optimize.refinement import exact_pulls
from plainfit.optimize.row_space import repays_products, row_space
from plainfit.optimize.sparse_least_squares import iterate
from plainfit.optimize.steps import MAX_FACTORED
from plainfit.penalties import Penalty

_ALWAYS_DIRECT = 400
_ALWAYS_REFINED_CELLS = 1 << 14
_REFINED_CONDITIONS = 1e5, 1e26


class LeastSquares(NamedTuple):
    """A fit. Without a penalty, a direct solver also leaves a root of the centred Gram matrix."""

    fit: Fit
    root: Floats | None = None


def least_squares(
    problem: Problem, alphas: Floats, limits: Limits, positive: bool = False
) -> LeastSquares:
    """Solve for y : (n_rows, n_outputs), with an alpha for each output.

    Where many coefficients fit equally well, the result is the one with the least norm.
    """
    if positive:
        outputs = _each_output(problem, alphas)
        fits = [LassoPath(each, True).solve(Penalty(l2=alpha), limits) for each, alpha in outputs]
        return LeastSquares(joined(fits))
    if _is_large_and_sparse(problem.X) and (space := fewer_columns(problem.X, merge=True)):
        fit, _ = _solve(problem._replace(X=space.coordinates), alphas, limits)
        return LeastSquares(Fit(*space.to_model(fit.coef, fit.intercept), *fit[2:]))
    return _solve(problem, alphas, limits)


def _each_output(problem: Problem, alphas: Floats) -> Iterator[tuple[Problem, float]]:
    return ((problem._replace(y=y), alpha) for y, alpha in zip(problem.y.T, alphas, strict=True))


def _is_large_and_sparse(X: Any) -> bool:
    return not isinstance(X, np.ndarray) and min(X.shape) > _ALWAYS_DIRECT


def _solve(problem: Problem, alphas: Floats, limits: Limits) -> LeastSquares:
    """Iterate where that pays. Where it fails, a direct solver takes over if X is small enough."""
    X = problem.X
    if _is_large_and_sparse(X):
        fits = [iterate(each, alpha, limits) for each, alpha in _each_output(problem, alphas)]
        if min(X.shape) > MAX_FACTORED or all(each.converged for each in fits):
            return LeastSquares(joined(fits))
    if X.shape[1] <= X.shape[0]:
        return solve_tall(Ridges.of(problem), alphas)
    if repays_products(X) and alphas.all() and (fit := dual_ridge(problem, alphas)):
        return LeastSquares(fit)
    space = row_space(X, problem.fit_intercept)
    fit, root = solve_tall(Ridges.of(problem._replace(X=space.coordinates)), alphas)
    return LeastSquares(Fit(*space.to_model(fit.coef, fit.intercept)), root)


def ridge_path(problem: Problem, alphas: Floats) -> list[Model]:
    """The solution for each alpha in turn, sharing the passes over the data where they can be."""
    X, n_outputs = problem.X, problem.y.shape[1]
    if _is_large_and_sparse(X):
        limits = Limits(1e-12, 1000)
        return [least_squares(problem, np.full(n_outputs, each), limits).fit[:2] for each in alphas]
    if X.shape[1] <= X.shape[0]:
        return list(map(Ridges.of(problem).solve, alphas))
    space = row_space(X, problem.fit_intercept)
    return [
        space.to_model(*each) for each in ridge_path(problem._replace(X=space.coordinates), alphas)
    ]


class _Solved(NamedTuple):
    """The coefficients; and of XᵀX + alpha·I, what solves with it and its condition."""

    coef: Floats
    solve: Solve
    condition: float


class Ridges:
    """Solutions for any alpha, from one pass over tall data."""

    def __init__(self, rows: Rows, fit_intercept: bool, sums: Scatter) -> None:
        self.rows, self.fit_intercept, self.sums = rows, fit_intercept, sums
        self.factors: Factorisation | None = None

    @classmethod
    def of(cls, problem: Problem) -> "Ridges":
        return cls(problem.as_rows(), problem.fit_intercept, problem.scatter())

    def solve(self, alpha: float) -> Model:
        coef, solve, condition = self._by_gram(alpha) or self._by_factors(alpha)
        mean, width = self.sums.mean, self.rows.n_columns
        intercept = mean[width:] - coef @ mean[:width]
        low, high = _REFINED_CONDITIONS
        if (condition > low or self.rows.n_cells <= _ALWAYS_REFINED_CELLS) and condition < high:
            for _ in range(1 + (condition > 1e8) + (condition > 1e16)):
                coef, intercept = self._refined(coef, intercept, solve, alpha)
        return coef, intercept

    def _by_gram(self, alpha: float) -> _Solved | None:
        width, products = self.rows.n_columns, self.sums.products
        if not (alpha and (found := ridge_solver(products[:width, :width], alpha))):
            return None
        solve, condition = found
        return _Solved(solve(products[:width, width:]).T, solve, condition)

    def _by_factors(self, alpha: float) -> _Solved:
        factors = self.factors = self.factors or factorise(self.rows, self.fit_intercept, self.sums)
        inverse, target = factors.inverse, factors.target
        if alpha and factors.root.size:
            # With coef = inverse·t, the objective is |t − target|² + alpha·|inverse·t|². Taking the
            # largest rows first keeps their least squares solution accurate in any units.
            stacked = np.vstack([np.eye(len(factors.root)), np.sqrt(alpha) * inverse])
            order = np.argsort(-abs(stacked).max(axis=1))
            R, pivots = scipy.linalg.qr(stacked[order], mode="r", pivoting=True)
            turn = dtrtri(R[: len(pivots)])[0]
            inverse, target = inverse[:, pivots] @ turn, turn.T @ target[pivots]
        coef = (inverse @ target).T
        return _Solved(coef, lambda vectors: inverse @ (inverse.T @ vectors), factors.condition)

    def _refined(self, coef: Floats, intercept: Floats, solve: Solve, alpha: float) -> Model:
        """One Newton step from an exact gradient wins back the digits that factoring lost."""
        sums = self.sums
        pulls, mean = exact_pulls(self.rows, coef, intercept), sums.mean[: coef.shape[1]]
        step = solve((pulls[:, :-1] - pulls[:, -1:] * mean - alpha * coef).T).T
        lift = pulls[:, -1] / sums.weight * self.fit_intercept - step @ mean
        return coef + step, intercept + lift


def solve_tall(ridges: Ridges, alphas: Floats) -> LeastSquares:
    coef, intercept = ridges.solve(float(alphas[0]))
    for alpha in set(alphas.tolist()) - {alphas[0]}:
        chosen = alphas == alpha
        coef[chosen], intercept[chosen] = (each[chosen] for each in ridges.solve(alpha))
    return LeastSquares(Fit(coef, intercept), ridges.factors.root if ridges.factors else None)
