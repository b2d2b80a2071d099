"""One two-class machine for each pair of classes."""

from functools import partial
from itertools import combinations, compress

import numpy as np

from plainfit._data.features import Matrix
from plainfit._distance.inputs import cells_per_row, is_sparse
from plainfit._distance.measures import Gaussian, Measure
from plainfit._runtime.cores import single_threaded_blas
from plainfit._runtime.progress import Advance, no_progress, progress_bar
from plainfit._runtime.threads import StopFlag, interruptible_map, new_stop_flag, parallel_map
from plainfit.svm._dual import DualLimits, solve_dual
from plainfit.svm._gram import CachedGram, GaussianGram, Gram, LinearGram
from plainfit.svm._pairs import ClassRows, PairFits, Training, pair_number
from plainfit.svm._small_pairs import fit_small_pairs

_WHOLE_KERNEL_WORK = 1 << 26  # Less than the bookkeeping of several rounds.
_SMALL_PAIR_ROWS = 500


def fit_pairs(training: Training, classes: ClassRows, n_threads: int, verbose: int) -> PairFits:
    """Threads take a pair each if there are enough pairs, and otherwise share each one's kernel."""
    sizes = np.sort(classes.starts[1:] - classes.starts[:-1])
    fits = PairFits.blank(training, len(sizes))
    if sizes[-1] + sizes[-2] <= _SMALL_PAIR_ROWS:
        fit_small_pairs(training, classes, fits, n_threads, "Pairs of classes" if verbose else "")
        if fits.converged.all():
            return fits

    pairs = list(compress(combinations(range(len(sizes)), 2), ~fits.converged))
    pairs_at_once = min(n_threads, len(pairs))
    training = training._replace(cache_bytes=training.cache_bytes / pairs_at_once)
    fit = partial(_fit_pair, training, classes, fits, -(-n_threads // pairs_at_once))

    steps = ("Pairs of classes", len(pairs)) if len(pairs) > 1 else ("Rounds", None)
    with progress_bar(*steps, show=verbose) as advance, single_threaded_blas():
        if len(pairs) == 1:
            fit(advance, pairs[0], new_stop_flag())
        elif pairs_at_once > 1:
            interruptible_map(partial(fit, no_progress), pairs, pairs_at_once, advance)
        else:
            parallel_map(partial(fit, no_progress, stop=new_stop_flag()), pairs, 1, advance)
    return fits


def _fit_pair(
    training: Training,
    classes: ClassRows,
    fits: PairFits,
    n_threads: int,
    after_round: Advance,
    pair: tuple[int, int],
    stop: StopFlag,
) -> None:
    (first, second), members = pair, [classes.members(code) for code in pair]
    at = pair_number(first, second, len(fits.coefs) + 1)
    rows, counts = np.concatenate(members), [len(each) for each in members]
    signs, costs = np.repeat([1.0, -1.0], counts), training.costs[rows]
    if not all(counts):  # A class of no weight loses to any other.
        fits.intercepts[at], fits.converged[at] = np.sign(signs.sum()), True
        return

    gram: Gram
    sizes = _working_rows(training.X, len(rows))
    if sizes[0] >= len(rows):
        gram = Gram(training.measure, training.X, rows)
    elif type(training.measure) is Measure:
        gram = LinearGram(training.measure, training.X, rows)
    else:
        is_compiled = isinstance(training.measure, Gaussian) and not is_sparse(training.X)
        cached = GaussianGram if is_compiled else CachedGram
        gram = cached(training.measure, training.X, rows, training.cache_bytes, n_threads)
    limits = DualLimits(training.tol, training.max_steps, *sizes, stop, after_round)

    whole, rivals = solve_dual(gram, signs, costs, limits), np.repeat([second - 1, first], counts)
    fits.coefs[rivals, rows] = whole.coefs
    fits.intercepts[at], fits.n_steps[at] = whole.intercept, whole.n_steps
    fits.converged[at] = whole.converged
    if training.folds is not None:
        for fold in np.unique(folds := training.folds[rows]):
            out = folds == fold  # A row without cost takes no part, yet still gets its margin.
            margins = solve_dual(gram, signs, np.where(out, 0.0, costs), limits).margins
            fits.held_out[rivals[out], rows[out]] = margins[out]


def _working_rows(X: Matrix, n_rows: int) -> tuple[int, int]:
    """How many offenders, and free rows, a round takes.

    Sparse rows make each round dear, and wide ones its block.
    """
    width = cells_per_row(X)
    if n_rows**2 * (width + 32) <= _WHOLE_KERNEL_WORK:
        return n_rows, 0
    return (384, 1024) if is_sparse(X) else (96, 512) if width > 128 else (192, 1024)
