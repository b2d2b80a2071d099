"""One two-class machine for each pair of classes.

Pairs run (0, 1), (0, 2), … (1, 2), …, and a positive margin favours a pair's first class.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from plainfit._data.features import Matrix
from plainfit._distance.inputs import cells_per_row, is_sparse
from plainfit._distance.measures import Measure, Precomputed
from plainfit._distance.terms import Array
from plainfit._runtime.cores import count_threads, single_threaded_blas
from plainfit._runtime.progress import Advance, no_progress, progress_bar
from plainfit._runtime.threads import StopFlag, interruptible_map, new_stop_flag, parallel_map
from plainfit.svm._dual import DualLimits, DualSolution, solve_dual
from plainfit.svm._gram import CachedGram, Gram, LinearGram
from plainfit.svm._probability import N_FOLDS, fit_sigmoid
from plainfit.svm._small_pairs import PairFits, fit_small_pairs

_WHOLE_KERNEL_WORK = 1 << 26  # Less than the bookkeeping of several rounds.
_SMALL_PAIR_ROWS = 200
_CERTAIN = 40.0  # As the slope of a sigmoid.


class Training(NamedTuple):
    """`costs` are C × weight. With `folds`, each row's, sigmoids are fitted too."""

    measure: Measure
    X: Matrix
    codes: Array
    costs: Array
    folds: Array | None
    tol: float
    max_steps: int
    cache_bytes: float

    def has_small_pairs(self) -> bool:
        """Whether there are several pairs, best served by one kernel matrix of all the rows."""
        sizes = np.sort(np.bincount(self.codes))
        fits_cache = 8 * len(self.codes) ** 2 <= self.cache_bytes
        return bool(len(sizes) > 2 and sizes[-2:].sum() <= _SMALL_PAIR_ROWS and fits_cache)


def fit_pairs(training: Training, n_classes: int, n_jobs: int | None, verbose: int) -> PairFits:
    """Threads take a pair each if there are enough pairs, and otherwise share each one's kernel."""
    measure, X, codes, costs, folds, tol, max_steps, cache_bytes = training
    members = [np.flatnonzero((codes == c) & (costs > 0)) for c in range(n_classes)]
    n_pairs = n_classes * (n_classes - 1) // 2
    by_pair = (np.zeros(n_pairs, dtype) for dtype in (np.float64, np.int64, bool, "2f8"))
    fits = PairFits(np.zeros((n_classes - 1, len(codes))), *by_pair)
    n_threads = count_threads(n_jobs, work=len(codes) ** 2)
    if isinstance(measure, Precomputed) and folds is None and training.has_small_pairs():
        fit_small_pairs(X, costs, members, tol, max_steps, fits, n_threads)
        if fits.converged.all():
            return fits

    every_pair = enumerate(combinations(range(n_classes), 2))
    pairs = [(at, *classes) for at, classes in every_pair if not fits.converged[at]]
    side_by_side = min(n_threads, len(pairs))
    training = training._replace(cache_bytes=cache_bytes / side_by_side)
    fit = partial(_fit_pair, training, members, fits, -(-n_threads // side_by_side))

    steps = ("Pairs of classes", len(pairs)) if len(pairs) > 1 else ("Rounds", None)
    with progress_bar(*steps, show=verbose) as advance, single_threaded_blas():
        if len(pairs) == 1:
            fit(advance, pairs[0], new_stop_flag())
        elif side_by_side > 1:
            interruptible_map(partial(fit, no_progress), pairs, side_by_side, advance)
        else:
            parallel_map(partial(fit, no_progress, stop=new_stop_flag()), pairs, 1, advance)
    return fits


def _fit_pair(
    training: Training,
    members: list[Array],
    fits: PairFits,
    n_threads: int,
    after_round: Advance,
    pair: tuple[int, int, int],
    stop: StopFlag,
) -> None:
    at, first, second = pair
    rows = np.concatenate([members[first], members[second]])
    counts = len(members[first]), len(members[second])
    signs, costs = np.repeat([1.0, -1.0], counts), training.costs[rows]
    if not all(counts):  # A class of no weight loses to any other.
        fits.intercepts[at], fits.converged[at] = np.sign(signs.sum()), True
        fits.sigmoids[at] = _CERTAIN, 0.0
        return

    gram: Gram
    sizes = _working_rows(training.X, len(rows))
    if sizes[0] >= len(rows):
        gram = Gram(training.measure, training.X, rows)
    elif type(training.measure) is Measure:
        gram = LinearGram(training.measure, training.X, rows)
    else:
        gram = CachedGram(training.measure, training.X, rows, training.cache_bytes, n_threads)
    limits = DualLimits(training.tol, training.max_steps, *sizes, stop, after_round)

    def solve(costs: Array) -> DualSolution:
        return solve_dual(gram, signs, costs, limits)

    whole = solve(costs)
    fits.coefs[np.repeat([second - 1, first], counts), rows] = whole.coefs
    fits.intercepts[at], fits.n_steps[at] = whole.intercept, whole.n_steps
    fits.converged[at] = whole.converged
    if training.folds is not None:
        margins = _held_out_margins(solve, costs, training.folds[rows])
        fits.sigmoids[at] = fit_sigmoid(margins, signs, costs)


def _working_rows(X: Matrix, n_rows: int) -> tuple[int, int]:
    """How many offenders, and free rows, a round takes. Wide rows make its block dear."""
    width = cells_per_row(X)
    if n_rows**2 * (width + 32) <= _WHOLE_KERNEL_WORK:
        return n_rows, 0
    return (192, 192) if is_sparse(X) else (96, 512) if width > 128 else (192, 1024)


def _held_out_margins(solve: Callable[[Array], DualSolution], costs: Array, folds: Array) -> Array:
    """A row without cost takes no part in a fit, yet still gets its margin from it."""
    margins = np.empty(len(costs))
    for fold in np.unique(folds):
        held_out = folds == fold
        margins[held_out] = solve(np.where(held_out, 0.0, costs)).margins[held_out]
    return margins


def stratified_folds(codes: Array, weights: Array | None, random: Any) -> Array:
    shuffled = random.permutation(
        np.arange(len(codes)) if weights is None else np.flatnonzero(weights)
    )
    folds = np.zeros(len(codes), np.intp)
    folds[shuffled[np.argsort(codes[shuffled], kind="stable")]] = np.arange(len(shuffled)) % N_FOLDS
    return folds
