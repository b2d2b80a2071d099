"""Coordinate descent on a quadratic with an L1 penalty, whose Hessian is too large to form.

It keeps how far each row's scores have moved, so a coordinate costs one reading of its column.
"""

from functools import singledispatch
from typing import NamedTuple

import numpy as np
import scipy.sparse

from plainfit._data.compressed import Compressed, compressed
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import inline, kernel
from plainfit.optimize.conjugate import conjugate_gradients
from plainfit.optimize.coordinates import Coordinates, best_move
from plainfit.optimize.design import Design
from plainfit.optimize.hessian import curvature_sums
from plainfit.optimize.objective import Objective, Point

_SWEEPS_A_ROUND, _PRODUCTS_A_ROUND, _MAX_ROUNDS = 6, 30, 200


class _RowState(NamedTuple):
    """curvatures, moves : (n_outputs, n_rows). For softmax, `shares` are the probabilities and
    `mean_moves` their products with the moves; otherwise both are 0."""

    curvatures: Floats
    moves: Floats
    shares: Floats
    mean_moves: Floats


def descend_columns(
    objective: Objective, point: Point, at: Coordinates, columns: Compressed, enough: float
) -> None:
    """Minimise Newton's model at `point` in place, until a sweep gains very little."""
    design, start = objective.design, point.theta
    _, diagonal = curvature_sums(objective, point)
    diagonal[:, :-1] += objective.penalty.l2
    curvatures = np.array(point.curvatures.T, order="C")
    shares = curvatures / design.weights * objective.is_softmax
    moves, total = np.zeros_like(curvatures), 0.0
    for _ in range(_MAX_ROUNDS):
        state = _RowState(curvatures, moves, shares, (shares * moves).sum(axis=0))
        for _ in range(_SWEEPS_A_ROUND):
            gain = _sweep(columns, state, at, start, diagonal, float(objective.penalty.l2))
            total += gain
            if gain <= max(enough, 1e-4 * total):
                return
        _improve_nonzeros(objective, point, at, diagonal)
        moves = np.array(design.scores(at.values.reshape(start.shape) - start).T, order="C")


@singledispatch
def by_column(design: Design) -> Compressed | None:
    """The columns of Z, if they are in memory."""
    X, (n_rows, width) = design.rows.X, design.rows.X.shape
    ones = np.full((n_rows, 1), design.ones)
    if design.rows.is_sparse:
        return compressed(scipy.sparse.hstack([X.tocsc(), scipy.sparse.csc_array(ones)], "csc"))
    cells = np.vstack([(X - design.centre).T, ones.T]).ravel()
    places, starts = np.tile(np.arange(n_rows, dtype=np.int32), width + 1), np.arange(width + 2)
    return compressed(scipy.sparse.csc_array((cells, places, starts * n_rows)))


@kernel
def _sweep(
    columns: Compressed,
    state: _RowState,
    at: Coordinates,
    start: Floats,
    diagonal: Floats,
    l2: float,
) -> float:
    n_outputs, width = start.shape
    total = 0.0
    for c in range(n_outputs):
        for j in range(width):
            flat = c * width + j
            old = at.values[flat]
            slope = at.slopes[flat] + _added_slope(columns, state, c, j)
            slope += l2 * (old - start[c, j]) * (j < width - 1)
            at.values[flat], gain = best_move(at, flat, slope, diagonal[c, j])
            if at.values[flat] != old:
                _move_rows(columns, state, c, j, at.values[flat] - old)
            total += gain
    return total


@inline
def _added_slope(columns: Compressed, state: _RowState, c: int, j: int) -> float:
    curvatures, moves, total = state.curvatures[c], state.moves[c], 0.0
    for at in range(columns.starts[j], columns.starts[j + 1]):
        i = columns.places[at]
        total += columns.values[at] * curvatures[i] * (moves[i] - state.mean_moves[i])
    return total


@inline
def _move_rows(columns: Compressed, state: _RowState, c: int, j: int, change: float) -> None:
    moves, shares = state.moves[c], state.shares[c]
    for at in range(columns.starts[j], columns.starts[j + 1]):
        i, move = columns.places[at], change * columns.values[at]
        moves[i] += move
        if len(state.moves) > 1:
            state.mean_moves[i] += shares[i] * move


def _improve_nonzeros(
    objective: Objective, point: Point, at: Coordinates, diagonal: Floats
) -> None:
    """Step on the nonzero coordinates together, which sweeps cannot do, and stop any at 0."""
    values, slopes, l1, lowest = (each.reshape(point.theta.shape) for each in at)

    def times(vector: Floats) -> Floats:
        return objective.hessian_times(point, vector)

    slopes = slopes + times(values - point.theta)
    inverse = (values != 0) / np.where(diagonal > 0, diagonal, np.inf)
    pulls = -slopes - l1 * np.sign(values)
    step, _ = conjugate_gradients(times, pulls, lambda v: inverse * v, 0.03, _PRODUCTS_A_ROUND)
    has_kink = (l1 > 0) | (lowest == 0)
    for length in 0.25 ** np.arange(6):
        new = values + length * step
        new[has_kink & (new * values < 0)] = 0
        change = new - values
        if np.vdot(change, slopes + times(change) / 2) + np.vdot(l1, abs(new) - abs(values)) < 0:
            values[:] = new
            return
