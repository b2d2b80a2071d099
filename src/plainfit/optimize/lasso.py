"""Squared loss with an L1 penalty. Its Hessian never changes, so it is computed only once.

For tall data that is one pass, after which any penalty is solved without the data. For wide data
the Gram matrix covers a working set, which grows by the columns that the residuals pull on most.

Products lose what nearly equal columns differ by. A wide duality gap shows that, and then the
general solver finishes from the rows.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Block
from plainfit._data.compressed import scale_cells
from plainfit._data.gram import Scatter
from plainfit._data.moments import require_finite
from plainfit._runtime.arrays import Floats
from plainfit.losses.formulas import Squared
from plainfit.optimize.cholesky_updates import empty_factor
from plainfit.optimize.coordinates import Coordinates, descend_coordinates
from plainfit.optimize.design import Design, take_columns
from plainfit.optimize.factorisation import ridge_solver
from plainfit.optimize.minimise import Fit, Model, Problem, minimise
from plainfit.optimize.newton import Limits
from plainfit.optimize.objective import Objective
from plainfit.optimize.proximal_newton import FIRST_COLUMNS, SWEEP_SHARE, excess_pulls, strongest
from plainfit.optimize.scores import block_gradient
from plainfit.optimize.steps import MAX_FACTORED
from plainfit.penalties import Penalty

_MAX_WHOLE_COLUMNS = 1024
_PRODUCTS_A_CELL = 4
_TRUSTED_GAP = 1e-4  # As a share of the objective. The true gap is then about its square.
# As shares of a constant's loss. Chasing less sends dependent columns' coefficients adrift.
_PERFECT, _ROUNDING = 1e-20, 1e-24
_ROUNDED_LOSS = 1e-10  # A Gram matrix gives no smaller share of it to five digits.
_LEAST_TOL, _EPS = 1e-12, np.finfo(np.float64).eps
_TIE = 1e-10  # A copy of a column in use pulls exactly as hard as the penalty, but for rounding.


class Standing(NamedTuple):
    """At some coefficients: half the residuals' sum of squares, and its gradient."""

    loss: float
    gradient: Floats


class NeedsRowsError(Exception):
    """A path that has only sums cannot tell some columns apart."""


type OnRows = Callable[[Penalty, Limits, Model], Fit]


def _ask_for_rows(penalty: Penalty, limits: Limits, start: Model) -> Fit:
    raise NeedsRowsError


def _on_own_rows(
    problem: Problem, positive: bool, penalty: Penalty, limits: Limits, start: Model
) -> Fit:
    return minimise(problem, Squared(), penalty, limits, start=start, positive=positive)


class LassoPath:
    """Minimises Σ weight·residual² / 2 + penalty for one penalty after another, each from the last.

    `coef` holds the current coefficients, and `standing` the loss there. Given `sums`, the scatter
    of [X, y], it reads no rows: where it needs them it calls `on_rows`.
    """

    def __init__(
        self,
        problem: Problem,
        positive: bool,
        start: Floats | None = None,
        sums: Scatter | None = None,
        on_rows: OnRows = _ask_for_rows,
    ) -> None:
        self.problem, self.positive = problem, positive
        self.on_rows = partial(_on_own_rows, problem, positive) if sums is None else on_rows
        self.can_factor: dict[float, bool] = {}  # The working set's Gram matrix, by L2.
        n_rows, width = problem.X.shape
        self.coef, self.l2 = np.zeros(width), 0.0
        is_narrow = width <= 2 * FIRST_COLUMNS or width <= min(n_rows // 4, _MAX_WHOLE_COLUMNS)
        self.has_rows, self.has_gram = sums is None, True
        self.is_whole = is_narrow or not self.has_rows
        self.is_sparse = not isinstance(problem.X, np.ndarray)
        if self.is_whole:
            self._summarise(sums)
        else:
            self._hold_rows()
        self.factor = empty_factor(len(self.gram))
        if start is not None and start.any():
            self.coef = start.clip(0) if positive else start.copy()
            if not self.is_whole:
                self._include(np.flatnonzero(self.coef))
        self.standing = self._standing()
        require_finite(self.standing.gradient + self.standing.loss, problem.X)

    def solve(self, penalty: Penalty, limits: Limits) -> Fit:
        if self.is_whole and self._tells_columns_apart(Penalty()):  # No gap needs a check.
            return self._solve_whole(penalty, limits)
        before = self.coef.copy()
        with np.errstate(over="ignore", invalid="ignore"):
            fit = (self._solve_whole if self.is_whole else self._solve_growing)(penalty, limits)
            if not self.has_gram or (fit.converged and self._has_small_gap(penalty, limits)):
                return fit
        if self._tells_columns_apart(penalty):  # With little penalty, even a solved gap is wide.
            return fit
        if not fit.converged:  # It may have run away.
            self.coef = before
        start, limits = self._model(), limits._replace(tol=max(limits.tol, _LEAST_TOL))
        if self.has_rows:
            self._hold_rows()
            self.is_whole = self.has_gram = False
        return self._solve_on_rows(penalty, limits, start)

    def _has_small_gap(self, penalty: Penalty, limits: Limits) -> bool:
        value = max(self.standing.loss + penalty.value(self.coef), _ROUNDED_LOSS * self.null_loss)
        return self.duality_gap(penalty) <= max(_TRUSTED_GAP, math.sqrt(limits.tol)) * value

    def _tells_columns_apart(self, penalty: Penalty) -> bool:
        size, l2 = len(self.columns), float(penalty.l2)
        if size and l2 not in self.can_factor:
            self.can_factor[l2] = ridge_solver(self.gram[:size, :size], l2) is not None
        return not size or self.can_factor[l2]

    def _solve_growing(self, penalty: Penalty, limits: Limits) -> Fit:
        is_solved = is_stuck = False
        for n_iter in range(limits.max_iter + 1):
            pulls = excess_pulls(self.standing.gradient, penalty.l1, self.positive)
            pulls[self.columns] = -np.inf
            outside = int(np.sum(pulls > _TIE * penalty.l1))
            is_done = (is_solved and not outside) or self._is_perfect(penalty)
            if is_done or is_stuck or n_iter == limits.max_iter:
                break
            if outside and self.has_gram:
                # Columns that nearly pull hard enough are cheaper to take now than after a pass.
                size = int(np.count_nonzero(self.coef))
                self._include(strongest(pulls, min(max(FIRST_COLUMNS, size), 2 * outside + 8)))
            if not self.has_gram:
                return self._solve_on_rows(penalty, limits, self._model())
            is_final = outside <= FIRST_COLUMNS
            has_settled = self._descend(penalty, limits, is_final)
            is_solved = has_settled and is_final
            is_stuck = not (has_settled or self._tells_columns_apart(penalty))
            self.standing = self._standing()
        return Fit(*self._model(), n_iter, is_done)

    def _solve_whole(self, penalty: Penalty, limits: Limits) -> Fit:
        for n_iter in range(1, limits.max_iter + 1):
            is_solved = self._descend(penalty, limits, True)
            self.standing = self._standing()
            if is_solved or not self._tells_columns_apart(penalty):
                return Fit(*self._model(), n_iter, is_solved)
        return Fit(*self._model(), limits.max_iter, False)

    def _solve_on_rows(self, penalty: Penalty, limits: Limits, start: Model) -> Fit:
        """For columns in use that a Gram matrix should not hold, or cannot tell apart."""
        fit = self.on_rows(penalty, limits, start)
        self.coef = fit.coef[0].copy()
        self.standing = self._standing()
        return fit

    def restart(self) -> None:
        """Go back to coefficients of 0."""
        if self.coef.any():
            self.coef, self.factor = np.zeros_like(self.coef), empty_factor(len(self.gram))
            self.standing = self._standing()

    def duality_gap(self, penalty: Penalty) -> float:
        """A bound on how far the objective is above its minimum."""
        (loss, gradient), coef = self.standing, self.coef
        pulls = excess_pulls(gradient, penalty.l1, self.positive).clip(0)
        slack = penalty.value(coef) + gradient @ coef
        if penalty.l2 > 0:
            gap = slack + pulls @ pulls / (2 * penalty.l2)
        else:
            shrink = penalty.l1 / (penalty.l1 + pulls.max()) if pulls.any() else 1.0
            gap = (1 - shrink) ** 2 * loss + slack - (1 - shrink) * (gradient @ coef)
        return max(0.0, float(gap)) + self._rounding()

    def _rounding(self) -> float:
        """About how far off a loss is that comes from the Gram matrix alone."""
        if not self.is_whole:
            return 0.0
        return float(_EPS * (abs(self.coef) @ np.sqrt(abs(self.gram.diagonal()))) ** 2)

    def _is_perfect(self, penalty: Penalty) -> bool:
        return penalty == (0, 0) and self.standing.loss <= _PERFECT * self.null_loss

    def _descend(self, penalty: Penalty, limits: Limits, is_final: bool) -> bool:
        if penalty.l2 != self.l2:
            self.factor, self.l2 = empty_factor(len(self.gram)), penalty.l2
        values = self.coef[self.columns]
        slopes = self.standing.gradient[self.columns] + penalty.l2 * values
        l1, lowest = np.empty((2, len(values)))
        l1[:], lowest[:] = penalty.l1, 0 if self.positive else -np.inf
        value = max(self.standing.loss, 0) + penalty.value(values)
        share = SWEEP_SHARE * limits.tol if is_final else 1e-7
        enough = max(share * value, _ROUNDING * self.null_loss)
        at = Coordinates(values, slopes, l1, lowest)
        _, done = descend_coordinates(self.gram, float(penalty.l2), at, self.factor, enough, 2000)
        self.coef[self.columns] = values
        return done

    def _mean(self, values: Floats) -> Floats:
        weights = self.design.weights
        return np.asarray(values @ weights * (self.design.ones / weights.sum()))

    def _hold_rows(self) -> None:
        """Start with no column in the working set."""
        self.design = Design(*self.problem)
        self.roots, self.level = np.sqrt(self.design.weights), self._mean(self.problem.y)
        self.design = self.design.with_target(self.problem.y - self.level)
        self.goal = self.roots * self.design.y
        self.columns, self.gram = np.empty(0, np.intp), np.empty((0, 0))
        # Dense columns in the working set are kept here. Sparse ones are read from X.
        self.cells, self.means = np.empty((0, 0 if self.is_sparse else len(self.goal))), np.empty(0)
        self.null_loss = float(self.goal @ self.goal / 2)

    def _summarise(self, sums: Scatter | None) -> None:
        sums = sums or self.problem.scatter()
        self.columns, self.gram = np.arange(len(self.coef)), sums.products[:-1, :-1].copy()
        self.means, self.level = sums.mean[:-1], sums.mean[-1]
        self.moments, self.null_loss = sums.products[-1, :-1], sums.products[-1, -1] / 2

    def _standing(self) -> Standing:
        if self.is_whole:
            gradient = self.gram @ self.coef - self.moments
            change = float(self.coef @ (gradient - self.moments))
            return Standing(self.null_loss + change / 2, gradient)
        if self.has_gram and self.is_sparse:  # The intercept is known, so one pass does.
            offsets = self.means - self.design.origin[self.columns]
            theta = np.append(self.coef, -offsets @ self.coef[self.columns])
            point = Objective(self.design, Squared(), Penalty()).at(theta[None])
            return Standing(point.value, point.gradient[0, :-1])
        if self.has_gram:
            errors = self.coef[self.columns] @ self.cells[: len(self.columns)] - self.goal
        else:
            scores = self.design.scores(np.append(self.coef, 0)[None])[:, 0]
            errors = self.roots * (scores - self._mean(scores)) - self.goal
        slopes = (self.roots * errors)[:, None]
        gradient = self.design.rows.reduce(lambda block: block_gradient(block, slopes[block.rows]))
        return Standing(errors @ errors / 2, self.design.centred(gradient)[0, :-1])

    def _model(self) -> Model:
        if self.has_gram:
            mean_score = self.means @ self.coef[self.columns]
        else:
            mean_score = self._mean(self.problem.X @ self.coef)
        return self.coef[None].copy(), np.array([self.level - mean_score])

    def _include(self, new: NDArray[np.intp]) -> None:
        """Add columns to the working set, and their products to its Gram matrix."""
        new = np.setdiff1d(new, self.columns)
        self.can_factor.clear()
        if len(self.columns) + len(new) > len(self.gram):
            self._make_room(len(new))
        if not self.has_gram:
            return
        old, size = len(self.columns), len(self.columns) + len(new)
        self.columns = np.append(self.columns, new)
        offsets, products = (self._sparse_products if self.is_sparse else self._dense_products)(new)
        self.gram[old:size, :size], self.gram[:old, old:size] = products, products[:, :old].T
        self.means = np.append(self.means, self.design.origin[new] + offsets)

    def _sparse_products(self, new: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """The new columns' means about the origin, and their centred products with the set's."""
        weight, old = self.design.average.weight, len(self.columns) - len(new)

        def sums_of(block: Block) -> tuple[Floats, Floats]:
            Z = block.X[:, self.columns]
            weighted = Z[:, old:].tocsc()
            scale_cells(weighted, block.weights)
            return block.weights @ Z, (weighted.T @ Z).toarray()

        totals, products = self.design.rows.reduce(sums_of, cost=8)
        means = totals * (self.design.ones / weight)
        return means[old:], products - weight * np.outer(means[old:], means)

    def _dense_products(self, new: NDArray[np.intp]) -> tuple[Floats, Floats]:
        size = len(self.columns)
        rows, cells = self.design.rows, self.cells[size - len(new) : size]
        centre, share = self.design.centre[new, None], len(new) / rows.n_columns

        def fill(block: Block) -> None:
            np.subtract(take_columns(block.X, new).T, centre, out=cells[:, block.rows])

        def products(block: Block) -> Floats:
            return cells[:, block.rows] @ self.cells[:size, block.rows].T

        rows.map(fill, cost=8 * share)
        offsets = self._mean(cells)
        cells -= offsets[:, None]
        cells *= self.roots
        return offsets, rows.reduce(products, cost=share * size / 16)

    def _make_room(self, count: int) -> None:
        """Move to larger arrays, leaving behind the columns that are far from being used."""
        in_use = self.coef[self.columns] != 0
        kept, most = np.arange(len(in_use)), MAX_FACTORED
        if self.is_sparse:  # Beyond this, sweeping the stored cells is quicker.
            most = min(most, math.isqrt(_PRODUCTS_A_CELL * self.design.rows.n_cells))
        if len(kept) > 2 * in_use.sum() + FIRST_COLUMNS or len(kept) + count > most:
            kept = np.flatnonzero(in_use)
        size = len(kept)
        if size + count > most:
            self.has_gram = False
            return
        capacity = min(2 * (size + count), most, len(self.coef))
        gram, cells = np.empty((capacity, capacity)), np.empty((capacity, self.cells.shape[1]))
        gram[:size, :size] = self.gram.take(kept, axis=0).take(kept, axis=1)
        self.cells.take(kept, axis=0, out=cells[:size], mode="clip")  # Checking would copy twice.
        self.gram, self.cells, self.factor = gram, cells, empty_factor(capacity)
        self.columns, self.means = self.columns[kept], self.means[kept]
