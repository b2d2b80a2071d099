"""Epochs of descent on a linear model: over all rows at once, or a few at a time."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows, read_only, row_slices
from plainfit._data.compressed import compressed
from plainfit._runtime.arrays import Floats
from plainfit._runtime.random import random_stream
from plainfit._runtime.simd.vector import aligned_zeros
from plainfit.losses.formulas import CrossEntropy, Loss
from plainfit.optimize.descent import descent_step
from plainfit.optimize.design import Design
from plainfit.optimize.minimise import Problem
from plainfit.optimize.objective import Objective
from plainfit.optimize.schedules import Schedule
from plainfit.optimize.scores import all_scores
from plainfit.optimize.sparse_rows import squared_lengths
from plainfit.optimize.standardisation import Standardisation
from plainfit.optimize.stochastic_kernel import AllScores, EachScore, Steps, run_epoch, shuffle
from plainfit.optimize.stochastic_rows import AVERAGED, LANES, DenseDescent, SparseDescent, Weights
from plainfit.penalties import Penalty

_CELLS_A_CALL = 1 << 26  # Then Python has a turn, to see Ctrl-C.


class Plan(NamedTuple):
    """How to descend. `passive` is `EachScore`'s reach and softness; the rest is as in `Steps`."""

    loss: Loss
    penalty: Penalty
    schedule: Schedule
    batch_size: int
    stiffness: float
    average_from: float
    passive: tuple[float, float]


@dataclass
class Progress:
    """Where a descent stands: all that is needed to go on with more rows."""

    standard: Standardisation
    theta: Floats
    sums: Floats
    n_averaged: int = 0
    n_updates: int = 0

    def result(self) -> Floats:
        return self.sums / self.n_averaged if self.n_averaged else self.theta


def targets_by_output(y: Floats, loss: Loss, n_outputs: int) -> Floats:
    """For one class against the rest, a column of ±1 for each class."""
    if n_outputs == 1 or isinstance(loss, CrossEntropy):
        return y
    return np.where(y[:, None] == np.arange(n_outputs), 1.0, -1.0)


class MeanLoss:
    """The weighted mean loss of some rows, as a function of `theta`."""

    def __init__(
        self, problem: Problem, loss: Loss, standard: Standardisation, n_outputs: int
    ) -> None:
        self.rows, self.loss, self.standard = Rows(problem.X), loss, standard
        self.y = targets_by_output(problem.y, loss, n_outputs).reshape(len(problem.y), -1)
        self.weights = problem.weights

    def __call__(self, theta: Floats) -> float:
        scores = all_scores(self.rows, np.column_stack(self.standard.to_model(theta)))
        values = self.loss.derivatives(self.y, scores)[0].sum(axis=1)
        return float(np.average(values, weights=self.weights))


class BatchEpochs:
    """One step an epoch, from one pass over the rows. The loss is the one before the step."""

    def __init__(self, problem: Problem, plan: Plan, progress: Progress) -> None:
        y = targets_by_output(problem.y, plan.loss, len(progress.theta))
        self.objective = Objective(Design(*problem._replace(y=y)), plan.loss, Penalty())
        self.plan, self.progress = plan, progress
        self.penalty = progress.standard.on_theta(plan.penalty)

    def __call__(self, share: float) -> tuple[Floats, float]:
        progress, design = self.progress, self.objective.design
        centre, scale = progress.standard
        coef, offset = progress.theta[:, :-1] / scale, centre - design.origin
        point = self.objective.at(np.column_stack([coef, progress.theta[:, -1] - coef @ offset]))
        gradient = point.gradient / design.rows.n_rows
        gradient[:, :-1] = (gradient[:, :-1] - gradient[:, -1:] * offset) / scale
        loss = point.value / design.rows.n_rows + self.penalty.value(progress.theta)

        rate = share * self.plan.schedule.rate_after(progress.n_updates)
        progress.theta = descent_step(progress.theta, gradient, rate, self.penalty)
        progress.n_updates += 1
        if progress.n_updates >= self.plan.average_from:
            progress.sums = progress.sums + progress.theta
            progress.n_averaged += 1
        return progress.result(), loss


class StochasticEpochs:
    """A step for each batch. The loss is the mean of each row's just before its step."""

    def __init__(self, problem: Problem, plan: Plan, progress: Progress, seed: int | None) -> None:
        """Without a seed, the rows stay in order."""
        X, y, weights, fit_intercept, _ = problem
        self.plan, self.progress = plan, progress
        self.steps = Steps(plan.schedule, plan.stiffness, float(fit_intercept), plan.average_from)
        self.penalty = progress.standard.on_theta(plan.penalty)
        self.stream = None if seed is None else random_stream(seed)
        self.order = np.arange(len(y))
        self.targets = np.column_stack([y, np.ones(len(y)) if weights is None else weights])
        self.moves = np.empty((plan.batch_size, len(progress.theta)))
        self.intercepts = np.array([progress.theta[:, -1], progress.sums[:, -1]])
        self.width = X.shape[1]
        self.rows = self._kernel_rows(X)
        is_softmax = isinstance(plan.loss, CrossEntropy)
        self.loss = AllScores() if is_softmax else EachScore(plan.loss, *plan.passive)
        rows_a_call = _CELLS_A_CALL * len(y) // max(1, X.size * len(progress.theta))
        calls = row_slices(len(y), max(1, rows_a_call // len(self.moves)) * len(self.moves))
        self.calls = [self.order[rows] for rows in calls]

    def __call__(self, share: float) -> tuple[Floats, float]:
        progress, weights, steps, total = self.progress, self.rows.weights, self.steps, 0.0
        if self.stream is not None:
            shuffle(self.order, self.stream)
        if share != 1:
            slower = steps.schedule._replace(initial=share * steps.schedule.initial)
            steps = steps._replace(schedule=slower)
        for order in self.calls:
            t = progress.n_updates
            total += run_epoch(
                self.rows, order, self.targets, self.loss, steps, t, self.intercepts, self.moves
            )
            progress.n_updates += -(-len(order) // len(self.moves))
        progress.theta = self._as_theta(weights.coef, self.intercepts[0])
        progress.n_averaged = int(weights.clock[AVERAGED])
        if progress.n_averaged:
            progress.sums = self._as_theta(weights.sums, self.intercepts[1])
        return progress.result(), total / len(self.order) + self.penalty.value(progress.theta)

    def _as_theta(self, coef: Floats, intercept: Floats) -> Floats:
        return np.concatenate([coef[:, : self.width], intercept[:, None]], axis=1)

    def _kernel_rows(self, X: Any) -> DenseDescent | SparseDescent:
        progress, is_dense = self.progress, isinstance(X, np.ndarray)
        room = self.width + -self.width % LANES * is_dense

        def padded(values: Floats) -> Floats:
            copy = aligned_zeros((*values.shape[:-1], room))
            copy[..., : self.width] = values[..., : self.width]
            return copy

        strengths = np.broadcast_arrays(*self.penalty)
        coef, sums, l1, l2 = map(padded, (progress.theta, progress.sums, *strengths))
        clock = np.array([1.0, progress.n_averaged, 0.0])
        some = np.sort(l2[:: len(l2) // 99 + 1])
        usual_l2 = float(some[len(some) // 2])
        weights = Weights(coef, np.zeros_like(coef), sums, l1, l2, bool(l1.any()), usual_l2, clock)
        if is_dense:
            centre, scale = progress.standard
            batch = aligned_zeros((len(self.moves), room))
            return DenseDescent(by_row(X), padded(centre), padded(1 / scale), batch, weights)
        is_lazy = (l2 != usual_l2) | (weights.has_l1 or self.plan.average_from < np.inf)
        seen = np.tile(clock[:2], (X.shape[1] * is_lazy.any(), 1))
        Z = progress.standard.apply(X)
        cells = compressed(Z)
        is_mixed = is_lazy.any() and not is_lazy.all()
        lazy = compressed(_only_columns(Z, is_lazy)) if is_mixed else cells
        return SparseDescent(cells, squared_lengths(cells), seen, lazy, weights)


def _only_columns(X: Any, is_kept: NDArray[np.bool_]) -> Any:
    """A sparse X with the other columns emptied."""
    kept = np.flatnonzero(is_kept).astype(X.indices.dtype)
    some = X[:, kept]
    return type(X)((some.data, kept[some.indices], some.indptr), X.shape)


def by_row(X: NDArray[Any]) -> NDArray[Any]:
    """X in C order. Copying a cache-sized piece at a time is several times faster than NumPy."""
    if X.flags.c_contiguous:
        return read_only(X)
    copy = np.empty(X.shape, X.dtype)

    def fill(block: Block) -> None:
        for rows in row_slices(len(block.X), 256):
            copy[block.rows][rows] = block.X[rows]

    Rows(X).map(fill)
    return read_only(copy)
