"""The dual of a two-class SVM, solved on one working set of rows after another.

Each round takes the rows that are farthest from optimal, steps among them alone, and then brings
every residual up to date at once, so that the kernel's rows are computed many at a time.

Joachims, "Making large-scale SVM learning practical", 1999.
"""

from typing import NamedTuple

import numpy as np

from plainfit._distance.terms import Array
from plainfit._runtime.threads import StopFlag
from plainfit.svm._gram import Gram
from plainfit.svm._smo import LANES, Dual, take_steps

_SHARE_OF_GAP = 0.1  # Solving a working set much further than the rest would be wasted.
_STEPS_PER_ROUND = 100_000
_ROUNDING = 16 * np.finfo(np.float64).eps


class DualLimits(NamedTuple):
    tol: float
    max_steps: int
    working_rows: int
    stop: StopFlag


class DualSolution(NamedTuple):
    coefs: Array
    margins: Array  # The decision function at each row.
    intercept: float
    n_steps: int
    converged: bool


def solve_dual(gram: Gram, signs: Array, costs: Array, limits: DualLimits) -> DualSolution:
    """`costs` are each row's C × weight. A row whose cost is 0 takes no part."""
    bounds = signs * costs
    dual = Dual(np.zeros(len(signs)), signs.copy(), np.minimum(bounds, 0), np.maximum(bounds, 0))
    n_steps, changed = 0, np.empty(0, np.intp)
    while True:
        rising = np.where(dual.coefs < dual.highs, dual.residuals, -np.inf)
        falling = np.where(dual.coefs > dual.lows, dual.residuals, np.inf)
        gap, tol = (
            rising.max() - falling.min(),
            max(limits.tol, _ROUNDING * abs(dual.residuals).max()),
        )
        if gap <= tol or n_steps >= limits.max_steps or limits.stop[0]:
            break
        rows = _working_set(rising, falling, changed, limits.working_rows)
        goal = tol if len(rows) == len(signs) else max(tol, _SHARE_OF_GAP * gap)
        allowed = min(_STEPS_PER_ROUND, limits.max_steps - n_steps)
        changed, taken = _improve(gram, dual, rows, goal, allowed)
        n_steps += taken
        if not len(changed):  # The steps have become too small to change any coefficient.
            break
    intercept = _intercept(dual, rising, falling)
    margins = signs - dual.residuals + intercept
    return DualSolution(dual.coefs, margins, intercept, n_steps, bool(gap <= tol))


def _working_set(rising: Array, falling: Array, changed: Array, size: int) -> Array:
    """Rows that were free to move in the last round, and the worst offenders on each side."""
    if len(rising) <= size:
        return np.arange(len(rising))
    kept = changed[np.isfinite(rising[changed] - falling[changed])][: size // 2]
    each = (size - len(kept)) // 2
    worst = np.argpartition(-rising, each)[:each], np.argpartition(falling, each)[:each]
    return np.unique(np.concatenate([kept, *worst]))


def _improve(gram: Gram, dual: Dual, rows: Array, gap: float, limit: int) -> tuple[Array, int]:
    """Step among `rows`. Return those that changed, and the number of steps."""
    padded = np.resize(rows, len(rows) + -len(rows) % LANES)
    part = Dual(*(each[padded] for each in dual))
    for each in part:
        each[len(rows) :] = 0  # The padding can neither rise nor fall.
    K = gram.block(padded)
    positions = np.arange(len(K), dtype=np.float64)
    n_steps = take_steps(K, K.diagonal().copy(), positions, part, gap, limit)

    moves = part.coefs[: len(rows)] - dual.coefs[rows]
    dual.coefs[rows] = part.coefs[: len(rows)]
    changed = np.flatnonzero(moves)
    if len(rows) == gram.n_rows:
        dual.residuals[:] -= moves[changed] @ K[changed, : len(rows)]
    else:
        dual.residuals[:] -= gram.product(rows[changed], moves[changed])
    return rows[changed], n_steps


def _intercept(dual: Dual, rising: Array, falling: Array) -> float:
    """Rows strictly between their bounds lie on the margin. Without any, take the middle."""
    if (is_free := rising == falling).any():
        return float(dual.residuals[is_free].mean())
    ends = [end for end in (rising.max(), falling.min()) if np.isfinite(end)]
    return float(np.mean(ends)) if ends else 0.0
