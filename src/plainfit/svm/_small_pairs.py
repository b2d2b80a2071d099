"""Many pairs of small classes, solved in compiled code: Python's share would be most of the time.

This is the first round of `solve_dual`, which nearly always suffices. Other pairs are left to it.
"""

from typing import NamedTuple

import numpy as np

from plainfit._data.blocks import read_only
from plainfit._distance.terms import Array
from plainfit._distance.tiles import INTEGER_LANES, unsigned
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.threads import parallel_map
from plainfit.svm._dual import STEPS_PER_ROW
from plainfit.svm._gram import check_kernel_values
from plainfit.svm._smo import Dual, survey, take_steps


class PairFits(NamedTuple):
    coefs: Array  # (n_classes − 1, n_rows): each row's coefficient against each other class.
    intercepts: Array  # This and the rest have one entry a pair.
    n_steps: Array
    converged: Array
    sigmoids: Array


class _Classes(NamedTuple):
    K: Array
    costs: Array
    rows: Array  # Class by class.
    starts: Array
    tol: float
    max_steps: int


class _Scratch(NamedTuple):
    rows: Array
    block: Array
    entries: Array  # The four arrays of a `Dual`, and the block's diagonal.
    positions: Array


def fit_small_pairs(
    K: Array,
    costs: Array,
    members: list[Array],
    tol: float,
    max_steps: int,
    fits: PairFits,
    n_threads: int,
) -> None:
    """Fill in `fits` for each pair that converges. `members` has the rows of each class."""
    sizes, rows = [len(each) for each in members], np.concatenate(members)
    check_kernel_values(K[rows, rows])
    starts, room = np.cumsum([0, *sizes]), sum(sorted(sizes)[-2:]) + INTEGER_LANES
    classes = _Classes(read_only(K, np.float64), costs, rows, starts, float(tol), max_steps)
    positions = np.arange(room, dtype=np.float64)

    def task(first: int) -> None:
        blanks = np.empty(room, np.intp), np.empty(room * room), np.empty((5, room))
        _fit_against_later(classes, first, _Scratch(*blanks, positions), fits)

    parallel_map(task, range(len(members) - 1), n_threads)


@kernel
def _fit_against_later(classes: _Classes, first: int, scratch: _Scratch, fits: PairFits) -> None:
    n_classes, starts = len(classes.starts) - 1, classes.starts
    for second in range(first + 1, n_classes):
        n_first, n_second = starts[first + 1] - starts[first], starts[second + 1] - starts[second]
        if not (n_first and n_second):
            continue
        n_rows = n_first + n_second
        size = n_rows + -n_rows % INTEGER_LANES
        for i in range(size):  # The last row also fills the padding.
            at = starts[first] + i if i < n_first else starts[second] + min(i, n_rows - 1) - n_first
            scratch.rows[i] = classes.rows[at]
        block = scratch.block[: size * size].reshape(size, size)
        _pose(classes, n_first, n_rows, block, scratch)

        diagonal, dual = scratch.entries[4], _dual(scratch.entries, size)
        limit = min(classes.max_steps, STEPS_PER_ROW * size)
        n_steps = take_steps(block, diagonal, scratch.positions, dual, classes.tol, limit)
        gap, largest, intercept = survey(_dual(scratch.entries, n_rows))
        if n_steps < limit and gap <= classes.tol and largest < np.inf:
            pair = first * (2 * n_classes - first - 1) // 2 + second - first - 1
            fits.intercepts[pair], fits.n_steps[pair] = intercept, n_steps
            fits.converged[pair] = True
            for i in range(n_rows):
                fits.coefs[second - 1 if i < n_first else first, scratch.rows[i]] = dual.coefs[i]


@inline
def _dual(entries: Array, size: int) -> Dual:
    return Dual(entries[0][:size], entries[1][:size], entries[2][:size], entries[3][:size])


@inline
def _pose(classes: _Classes, n_first: int, n_rows: int, block: Array, scratch: _Scratch) -> None:
    """Gather the pair's kernel, and start its dual at 0. The padding can neither rise nor fall."""
    rows, dual = scratch.rows, _dual(scratch.entries, len(block))
    for i in range(len(block)):
        for j in range(len(block)):
            block[i, j] = classes.K[unsigned(rows[i]), unsigned(rows[j])]
        sign = 1.0 if i < n_first else -1.0 if i < n_rows else 0.0
        bound = sign * classes.costs[rows[i]]
        dual.coefs[i], dual.residuals[i], scratch.entries[4, i] = 0.0, sign, block[i, i]
        dual.lows[i], dual.highs[i] = min(bound, 0.0), max(bound, 0.0)
