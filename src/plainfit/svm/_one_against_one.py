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
from plainfit._distance.measures import Measure
from plainfit._distance.terms import Array
from plainfit._runtime.cores import count_threads, single_threaded_blas
from plainfit._runtime.progress import Advance, no_progress, progress_bar
from plainfit._runtime.threads import StopFlag, interruptible_map, new_stop_flag, parallel_map
from plainfit.svm._dual import DualLimits, DualSolution, solve_dual
from plainfit.svm._gram import CachedGram, Gram, LinearGram
from plainfit.svm._probability import N_FOLDS, fit_sigmoid

_WHOLE_KERNEL_WORK = 1 << 26  # Less than the bookkeeping of several rounds.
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


class PairFit(NamedTuple):
    support: Array
    coefs: Array
    intercept: float
    n_steps: int
    converged: bool
    sigmoid: Array | None


def fit_pairs(
    training: Training, n_classes: int, n_jobs: int | None, verbose: int
) -> list[PairFit]:
    """Threads take a pair each if there are enough pairs, and otherwise share each one's kernel."""
    members = [
        np.flatnonzero((training.codes == c) & (training.costs > 0)) for c in range(n_classes)
    ]
    pairs = list(combinations(members, 2))
    n_threads = count_threads(n_jobs, work=len(training.codes) ** 2)
    side_by_side = min(n_threads, len(pairs))
    training = training._replace(cache_bytes=training.cache_bytes / side_by_side)

    steps = ("Pairs of classes", len(pairs)) if len(pairs) > 1 else ("Rounds", None)
    with progress_bar(*steps, show=verbose) as advance, single_threaded_blas():
        if len(pairs) == 1:
            return [_fit_pair(training, n_threads, advance, pairs[0], new_stop_flag())]
        fit = partial(_fit_pair, training, -(-n_threads // side_by_side), no_progress)
        if side_by_side > 1:
            return interruptible_map(fit, pairs, side_by_side, advance)
        return parallel_map(partial(fit, stop=new_stop_flag()), pairs, 1, advance)


def _fit_pair(
    training: Training,
    n_threads: int,
    after_round: Advance,
    pair: tuple[Array, Array],
    stop: StopFlag,
) -> PairFit:
    first, second = pair
    rows = np.concatenate([first, second])
    signs, costs = np.repeat([1.0, -1.0], [len(first), len(second)]), training.costs[rows]
    if not (len(first) and len(second)):  # A class of no weight loses to any other.
        sigmoid = None if training.folds is None else np.array([_CERTAIN, 0.0])
        return PairFit(rows[:0], signs[:0], float(np.sign(signs.sum())), 0, True, sigmoid)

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

    whole, sigmoid = solve(costs), None
    if training.folds is not None:
        sigmoid = fit_sigmoid(_held_out_margins(solve, costs, training.folds[rows]), signs, costs)
    kept = whole.coefs != 0
    return PairFit(
        rows[kept], whole.coefs[kept], whole.intercept, whole.n_steps, whole.converged, sigmoid
    )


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


def joined_support(fits: list[PairFit], codes: Array, n_classes: int) -> tuple[Array, Array]:
    """All the support rows, class by class, and each one's coefficient against each other class."""
    support = np.unique(np.concatenate([fit.support for fit in fits]))
    support = support[np.argsort(codes[support], kind="stable")]
    places = np.zeros(len(codes), np.intp)
    places[support] = np.arange(len(support))
    coefs = np.zeros((n_classes - 1, len(support)))
    for (first, second), fit in zip(combinations(range(n_classes), 2), fits, strict=True):
        coefs[np.where(fit.coefs > 0, second - 1, first), places[fit.support]] = fit.coefs
    return support, coefs
