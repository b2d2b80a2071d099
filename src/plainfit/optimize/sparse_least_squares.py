"""Least squares and ridge on a large sparse X, which is only ever multiplied by vectors."""

from collections import deque

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit.losses.formulas import Squared
from plainfit.optimize.conjugate import Product, iterates
from plainfit.optimize.design import Design
from plainfit.optimize.hessian import curvature_sums
from plainfit.optimize.minimise import Fit, Problem, minimise
from plainfit.optimize.newton import Limits, first_point
from plainfit.optimize.objective import Objective
from plainfit.optimize.steps import MAX_FACTORED
from plainfit.penalties import Penalty

_MAX_RIDGE_STEPS = 100  # Columns in unlike units need the preconditioner of Newton's method.
_FIRST_STEPS, _MAX_PROBES = 40, 300
_LAST_STEPS = 10  # What so many steps gained stands for what is left (Hestenes and Stiefel, 1952).
_PERFECT = 1e-4  # A loss below this share of a constant's counts as this share.
_FOUND_AGAIN = 1e-4


def iterate(problem: Problem, alpha: float, limits: Limits) -> Fit:
    """Steps in the user's units stay in the span of the rows, where the answer is."""
    start, (n_rows, n_columns) = None, problem.X.shape
    if alpha == 0 or n_columns > n_rows:
        equations = _NormalEquations(problem, alpha, limits.tol)
        if alpha == 0:
            fit = _least_norm(equations)
        else:
            fit = equations.improve(np.asarray, min(limits.max_iter, _MAX_RIDGE_STEPS))
        if fit.converged or (alpha == 0 and min(n_rows, n_columns) <= MAX_FACTORED):
            return fit
        start = (fit.coef, fit.intercept) if alpha == 0 else None
    return minimise(problem, Squared(), Penalty(l2=alpha), limits, start=start)


def _least_norm(equations: "_NormalEquations") -> Fit:
    """Scaling the columns is far quicker, but would change which of several best fits is found."""
    n_rows, n_columns = equations.design.rows.X.shape
    if n_columns >= n_rows:
        return equations.improve(np.asarray, n_rows // 2)
    if (fit := equations.improve(np.asarray, _FIRST_STEPS)).converged:
        return fit
    precondition = equations.scaled if equations.has_one_solution() else np.asarray
    return equations.improve(precondition, n_columns // 2)


class _NormalEquations:
    """(Aᵀ·A + alpha·I)·coef = Aᵀ·√w·y for A = √w·(X − mean), and the best solution so far."""

    def __init__(self, problem: Problem, alpha: float, tol: float) -> None:
        self.design = design = Design(*problem)
        self.objective = Objective(design, Squared(), Penalty(l2=alpha))
        self.alpha, self.tol, self.n_iter = alpha, tol, 0
        constant = np.zeros((1, design.rows.n_columns + 1))
        constant[0, -1] = design.average.mean * design.ones
        self.point = first_point(self.objective, constant)
        self.floor = _PERFECT * self.point.value * (alpha == 0)
        firsts, seconds = (each[0, :-1] for each in curvature_sums(self.objective, self.point))
        self.means = firsts * (design.ones / design.average.weight)
        squares = seconds - firsts * self.means
        self.inverse_squares = 1 / np.where(squares > 0, squares, np.inf)

    def times(self, coef: Floats) -> Floats:
        """A step keeps the mean score, so the intercept's part of the product is 0."""
        return self.objective.hessian_times(self.point, self._as_step(coef))[0, :-1]

    def scaled(self, vector: Floats) -> Floats:
        return self.inverse_squares * vector

    def improve(self, precondition: Product, max_iter: int) -> Fit:
        """Take up to so many steps of conjugate gradients."""
        gains: deque[float] = deque(maxlen=_LAST_STEPS)
        value, is_done = self.point.value, True
        for count, found in enumerate(iterates(self.times, self._downhill(), precondition)):
            gains.append(found.gain / 2)
            value -= gains[-1] if count else 0
            # L2 bounds the gap. Without it, stop at once when only rounding is left to gain.
            gap = found.size / (2 * self.alpha) if self.alpha else min(sum(gains), 1e6 * gains[-1])
            if gap <= self._enough(value) or count == max_iter:
                is_done = gap <= self._enough(value)
                break
        self.point = self.objective.at(self.point.theta + self._as_step(found.x))
        self.n_iter += count
        left = self._downhill()  # Gains in the user's units are blind to columns in small ones.
        gap = float(left @ (left / self.alpha if self.alpha else self.scaled(left))) / 2
        converged = is_done and bool(gap <= 10 * self._enough(self.point.value) < np.inf)
        return Fit(*self.design.to_model(self.point.theta), self.n_iter, converged)

    def has_one_solution(self) -> bool:
        """Whether random coefficients can be found again from their scores."""
        sizes = np.sqrt(self.inverse_squares)
        noise = np.random.default_rng(0).standard_normal(len(sizes)) * (sizes > 0)

        def times(standardised: Floats) -> Floats:
            return sizes * self.times(sizes * standardised)

        for count, (found, size, _) in enumerate(iterates(times, times(noise), np.asarray)):
            miss = np.vdot(noise - found, noise - found)
            if miss <= _FOUND_AGAIN**2:
                return True
            if size <= 1e-12 * miss or count == _MAX_PROBES:  # What is missing changes no score.
                break
        return False

    def _enough(self, value: float) -> float:
        return self.tol * max(value, self.floor)

    def _downhill(self) -> Floats:
        gradient = self.point.gradient[0]
        return np.asarray(gradient[-1] * self.means - gradient[:-1])

    def _as_step(self, coef: Floats) -> Floats:
        return np.concatenate([coef, [-(self.means @ coef)]])[None]
