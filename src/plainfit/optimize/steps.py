"""Two ways to find Newton's step −H⁻¹·g: a factored Hessian, and conjugate gradients."""

from collections import deque

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit.losses.formulas import Squared
from plainfit.optimize.conjugate import conjugate_gradients
from plainfit.optimize.hessian import (
    Solve,
    class_hessians,
    curvature_sums,
    factor,
    hessian,
    passes_for_hessian,
)
from plainfit.optimize.objective import Objective, Point

MAX_FACTORED = 4096  # Parameters in one dense Hessian.
_MAX_FACTORED_AT_ONCE, _MAX_FACTORED_CLASSES = 512, 12
_SLOW = 0.1  # The share of the gain that is left after a step that went badly.
_NEAR = 0.01  # A Hessian has hardly aged while the objective has fallen by less than this share.
_MIN_SAMPLE, _MOST_SCALING = 4096, 4.0
_DEAR, _MAX_PATIENCE = 3, 16  # In passes.
_MAX_PRODUCTS = 1000
_FAINT = 0.01  # A penalty, beside the loss's curvature.
_BOUND_SLACK, _THOROUGH = 100, 1e-3
# On words, part of the loss's diagonal does better than all of it (Hsia, Chiang and Lin, 2018).
_SPARSE_DIAGONAL_SHARE = 0.3


def smooth_steps(
    objective: Objective, theta: Floats, is_rough: bool
) -> "FactoredSteps | ConjugateSteps":
    if theta.size <= _MAX_FACTORED_AT_ONCE and len(theta) <= _MAX_FACTORED_CLASSES:
        return FactoredSteps(objective, theta.shape)
    return ConjugateSteps(objective, len(theta), is_rough)


class FactoredSteps:
    """Steps from a Hessian of sampled rows, corrected by L-BFGS while it is reused.

    An old Hessian is scaled to the rows' present total curvature. Each step then shrinks the gap by
    about (sampled rows / parameters). When one does much worse, the Hessian is taken anew: from a
    larger sample, up to every row, if its age cannot be to blame.
    """

    def __init__(self, objective: Objective, shape: tuple[int, ...]) -> None:
        self.objective, self.n_outputs, self.size = objective, shape[0], shape[0] * shape[1]
        self.n_rows = objective.design.rows.n_rows
        # Unpenalised estimates are quoted to many digits, which an exact Hessian's last step gives.
        fewest = _MIN_SAMPLE * (4 if objective.penalty == (0, 0) else 1)
        wanted = max(min(300 * self.size, self.n_rows // 8), 20 * self.size, fewest)
        self.n_sample = wanted * 2 // max(2, self.n_outputs)  # For each pair of classes.
        self.history: deque[tuple[Floats, Floats, float]] = deque(maxlen=20)
        self.solve: Solve | None = None
        self.is_exact, self.is_on_course, self.last_gain = False, False, np.inf
        self.total_curvature = self.value = 0.0  # Where the Hessian was taken.

    def propose(self, point: Point, enough: float) -> tuple[Floats, float]:
        self.is_exact = self.is_on_course = False
        if self.solve is not None and (cost := self._cost()) > 1:
            step, gain = _with_gain(point, self._step(point, self.solve))
            is_slow = gain > _SLOW * self.last_gain and len(self.history) >= min(
                cost, _MAX_PATIENCE
            )
            is_small = gain <= min(enough, _SLOW * self.last_gain)
            self.is_on_course = is_small and self._can_be_trusted(point, cost)
            if not is_slow and (gain > enough or self.is_on_course):
                self.last_gain = gain
                return step, gain
            self.is_on_course = False
            if self.value - point.value < _NEAR * self.value or gain <= enough:
                self.n_sample *= 2
        self.is_exact = 2 * self.n_sample > self.n_rows
        n_sample = None if self.is_exact else self.n_sample
        self.solve = factor(hessian(self.objective, point, n_sample))
        self.total_curvature, self.value = point.total_curvature, point.value
        self.history.clear()
        step, self.last_gain = _with_gain(point, self._step(point, self.solve))
        return step, self.last_gain

    def learn(self, before: Point, after: Point, length: float) -> None:
        if length < 1:
            self.solve = None
            self.n_sample = self.n_rows if length < 0.01 else 4 * self.n_sample
        moved, change = after.theta - before.theta, after.gradient - before.gradient
        if (curvature := np.vdot(moved, change)) > 0:
            self.history.append((moved, change, float(curvature)))

    def _can_be_trusted(self, point: Point, cost: float) -> bool:
        """When few rows bend, one more or less can hide the gap from an old Hessian."""
        is_sampled = 2 * self.n_sample <= self.n_rows
        if not is_sampled and (cost < _DEAR or self.objective.design.rare_columns.any()):
            return False
        return bool(point.total_curvature > 10 * self.size * point.largest_curvature)

    def _cost(self) -> float:
        """In passes. A new sample is never free: it would replace what L-BFGS has learned."""
        cost = passes_for_hessian(self.objective.design, self.n_outputs, self.n_sample)
        return cost if 2 * self.n_sample > self.n_rows else 1 + cost

    def _step(self, point: Point, solve: Solve) -> Floats:
        """The two-loop recursion (Nocedal, 1980)."""
        vector, shares = -point.gradient, []
        for moved, change, curvature in reversed(self.history):
            shares.append(np.vdot(moved, vector) / curvature)
            vector = vector - shares[-1] * change
        step = solve(vector.ravel()).reshape(vector.shape)
        if self.history:
            flattening = self.total_curvature / (point.total_curvature or np.inf)
            step *= min(max(flattening, 1 / _MOST_SCALING), _MOST_SCALING)
        for moved, change, curvature in self.history:
            step += (shares.pop() - np.vdot(change, step) / curvature) * moved
        return _balanced(self.objective, step)


class ConjugateSteps:
    """Steps by conjugate gradients, one pass each, for more parameters than are quick to factor.

    The preconditioner starts as a diagonal. Whenever the passes since it was made have cost as much
    as factoring would, it is replaced by factors, so the total is within twice the better choice.
    """

    is_exact, is_on_course = True, False

    def __init__(self, objective: Objective, n_outputs: int, is_rough: bool) -> None:
        self.objective, design, self.is_rough = objective, objective.design, is_rough
        width = design.rows.n_columns + 1
        self.n_sample, self.passes = 8 * width, 0
        self.factors: Solve | None = None
        self.patience = np.inf
        if n_outputs * width**2 <= 2 * MAX_FACTORED**2 and width <= MAX_FACTORED:
            self.patience = passes_for_hessian(design, n_outputs, self.n_sample, by_class=True)
        self.progress = 1.0

    def propose(self, point: Point, enough: float) -> tuple[Floats, float]:
        if self.passes > self.patience:
            self.factors = None  # Free the old ones first.
            self.factors, self.passes = self._factored(point), 0
        precondition = self.factors or self._diagonal(point)
        # Far from the optimum a rough step serves, unless the loss is its own quadratic model.
        wanted = 0 if isinstance(self.objective.loss, Squared) else max(self.progress, 4e-4)
        size = float(np.vdot(point.gradient, precondition(point.gradient)))
        needed = 0.01 * enough / size if size > 0 else 1
        step, gain = self._solve(point, precondition, min(max(wanted, needed) ** 0.5, 0.3))
        # A rough step can miss most of the gap. L2 bounds the gap by |gradient|² / (2·l2); failing
        # that, only a thorough search may end the fit.
        bound = np.vdot(point.gradient, point.gradient) / 2
        is_doubtful = bound > _BOUND_SLACK * enough * self.objective.penalty.l2
        if gain <= enough and is_doubtful and not self.is_rough:
            return self._solve(point, precondition, _THOROUGH)
        return step, gain

    def _solve(self, point: Point, precondition: Solve, tol: float) -> tuple[Floats, float]:
        max_iter = int(min(_MAX_PRODUCTS, max(50, self.patience)))
        step, passes = conjugate_gradients(
            lambda vector: self.objective.hessian_times(point, vector),
            -point.gradient,
            lambda vector: _balanced(self.objective, precondition(vector)),
            tol,
            max_iter,
        )
        self.passes += passes + 1
        self.n_sample *= 4 if passes == max_iter and self.factors else 1
        return _with_gain(point, step)

    def learn(self, before: Point, after: Point, length: float) -> None:
        self.progress = max(before.value - after.value, 0) / before.value

    def _diagonal(self, point: Point) -> Solve:
        """The Hessian's diagonal, in coordinates centred so that the intercept stands apart."""
        firsts, seconds = curvature_sums(self.objective, point)
        means = firsts * _inverse(seconds[:, -1:])
        diagonal = np.maximum(seconds - firsts * means, 1e-12 * seconds)
        diagonal[:, -1], means[:, -1] = seconds[:, -1], 0
        diagonal *= _SPARSE_DIAGONAL_SHARE if self.objective.design.rows.is_sparse else 1
        l2, usual = self.objective.penalty.l2, diagonal[:, :-1].mean()
        # Scaling the columns would lead out of the rows' span, and only L2 would lead back.
        if l2 < _FAINT * usual and self.objective.design.is_wide_and_even:
            diagonal[:, :-1] = usual
        diagonal[:, :-1] += l2
        inverse = _inverse(diagonal)

        def solve(vector: Floats) -> Floats:
            result = (vector - means * vector[:, -1:]) * inverse
            result[:, -1] -= np.vecdot(means, result)
            return np.asarray(result)

        return solve

    def _factored(self, point: Point) -> Solve:
        solvers = [factor(each) for each in class_hessians(self.objective, point, self.n_sample)]
        return lambda vector: np.array([f(each) for f, each in zip(solvers, vector, strict=True)])


def _inverse(values: Floats) -> Floats:
    return np.asarray(1 / np.where(values > 0, values, np.inf))


def _with_gain(point: Point, step: Floats) -> tuple[Floats, float]:
    return step, float(-np.vdot(point.gradient, step) / 2)


def _balanced(objective: Objective, step: Floats) -> Floats:
    """Adding the same to every class changes no probability, and the least L2 is at a sum of 0."""
    return step - step.mean(axis=0) if objective.is_softmax else step
