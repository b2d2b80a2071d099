"""The dual of a two-class SVM, solved on one working set of rows after another.

Each round takes the rows that are farthest from optimal, steps among them alone, and then brings
every residual up to date at once, so that the kernel's rows are computed many at a time.

Joachims, "Making large-scale SVM learning practical", 1999.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._distance.terms import Array
from plainfit._distance.tiles import INTEGER_LANES
from plainfit._runtime.intrinsics import choose
from plainfit._runtime.kernels import kernel
from plainfit._runtime.progress import Advance
from plainfit._runtime.threads import StopFlag
from plainfit.svm._gram import Gram, check_kernel_values
from plainfit.svm._newton import move_free_rows
from plainfit.svm._smo import Dual, survey, take_steps

_SHARE_OF_GAP = 0.02  # Solving a working set much further than the rest would be wasted.
STEPS_PER_ROW = 20  # A working set that needs more is zigzagging.
_ROUNDING = 16 * np.finfo(np.float64).eps


class DualLimits(NamedTuple):
    tol: float
    max_steps: int
    n_new: int
    most_free: int
    stop: StopFlag
    after_round: Advance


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
    n_steps = 0
    while True:
        gap, largest, intercept = survey(dual)
        tol = max(limits.tol, _ROUNDING * check_kernel_values(largest))
        if gap <= tol or n_steps >= limits.max_steps or limits.stop[0]:
            break
        rows = _working_set(dual, limits.n_new, limits.most_free)
        goal = tol if len(rows) == len(signs) else max(tol, _SHARE_OF_GAP * gap)
        is_promising, taken = _improve(gram, dual, rows, goal, limits.max_steps - n_steps)
        n_steps += taken
        limits.after_round()
        if not is_promising:
            break
    margins = signs - dual.residuals + intercept
    return DualSolution(dual.coefs, margins, intercept, n_steps, bool(gap <= tol))


def _working_set(dual: Dual, n_new: int, most_free: int) -> Array:
    """The worst offenders on each side, and the rows strictly between their bounds.

    Those hold each other in balance, so moving only some of them would take many more rounds.
    """
    if len(dual.coefs) <= n_new:
        return np.arange(len(dual.coefs))
    keys, is_free = np.empty((2, len(dual.coefs))), np.empty(len(dual.coefs), bool)
    _rank_offenders(dual, keys, is_free)
    chosen = is_free.nonzero()[0]
    if len(chosen) > most_free:
        ranked, half = chosen[dual.residuals[chosen].argsort()], most_free // 2
        chosen = np.append(ranked[:half], ranked[-half:])
    is_chosen = np.zeros(len(is_free), bool)
    for side in keys:
        side[chosen] = np.inf
        chosen = np.append(chosen, _lowest(side, n_new // 2))
    is_chosen[chosen] = True
    return is_chosen.nonzero()[0]


def _lowest(keys: Array, count: int) -> Array:
    """Where the lowest keys are. `argpartition` takes several times as long."""
    bar = np.partition(keys, count)[count]
    lower = (keys < bar).nonzero()[0]
    if len(lower) == count:
        return lower
    return np.append(lower, (keys == bar).nonzero()[0][: count - len(lower)])


@kernel
def _rank_offenders(dual: Dual, keys: Array, is_free: Array) -> None:
    """The lowest keys go to the rows that most need to rise, and to fall."""
    for row in range(len(is_free)):
        can_rise, can_fall = dual.coefs[row] < dual.highs[row], dual.coefs[row] > dual.lows[row]
        keys[0, row] = choose(can_rise, -dual.residuals[row], np.inf)
        keys[1, row] = choose(can_fall, dual.residuals[row], np.inf)
        is_free[row] = can_rise & can_fall


def _improve(gram: Any, dual: Dual, rows: Array, gap: float, limit: int) -> tuple[bool, int]:
    """Step among `rows`. Return whether another round could help, and the number of steps.

    It cannot once steps change no coefficient, or once rounding is as wide as the margin.
    """
    padded = rows.take(np.arange(len(rows) + -len(rows) % INTEGER_LANES), mode="clip")
    entries = np.array([each[padded] for each in dual])
    entries[:, len(rows) :] = 0  # The padding can neither rise nor fall.
    part = Dual(*entries)
    K = gram.block(padded)
    positions = np.arange(len(K), dtype=np.float64)
    diagonal = check_kernel_values(K.diagonal().astype(np.float64))
    patience = STEPS_PER_ROW * len(K)
    n_steps = take_steps(K, diagonal, positions, part, gap, min(limit, patience))
    is_lost = False
    if n_steps == patience:
        move_free_rows(K, part)
        is_lost = _ROUNDING * np.abs(part.coefs * diagonal).max() > 1

    moves = part.coefs[: len(rows)] - dual.coefs[rows]
    dual.coefs[rows] = part.coefs[: len(rows)]
    changed = moves.nonzero()[0]
    if len(rows) == gram.n_rows:
        dual.residuals[:] = part.residuals[: len(rows)]
    else:
        dual.residuals[:] -= gram.product(rows[changed], moves[changed])
    return len(changed) > 0 and not is_lost, n_steps
