"""Setting rows aside for the score, and folds for the choices. No unit is ever divided."""

from typing import NamedTuple

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit.workflow.training.rows import Indices, Rows, first_times

HELD_OUT_SHARE = 0.2
N_FOLDS = 5


class Split(NamedTuple):
    """The rows to learn from, and those to be judged on."""

    known: Indices
    held: Indices


def hold_out(rows: Rows, by_class: bool, rng: np.random.Generator) -> Split:
    """The latest fifth of the rows; or a random fifth, if possible of each class."""
    if rows.time is not None:
        return _latest(rows.units, rows.time, HELD_OUT_SHARE, rng)
    is_held = _places(rows, by_class, rng) <= HELD_OUT_SHARE
    if by_class and is_held.sum() < max(2, HELD_OUT_SHARE * len(rows) / 2):
        return hold_out(rows, False, rng)
    return Split(np.flatnonzero(~is_held), np.flatnonzero(is_held))


def make_folds(rows: Rows, by_class: bool, rng: np.random.Generator) -> tuple[list[Split], bool]:
    """The usable folds, and whether each follows its training rows in time."""
    if folds := _usable(_forward_folds(rows, rng), rows, by_class):
        return folds, True
    fold_of = (N_FOLDS * _places(rows, by_class, rng)).astype(int)
    folds = [
        Split(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(N_FOLDS)
    ]
    return _usable(folds, rows, by_class), False


def _places(rows: Rows, by_class: bool, rng: np.random.Generator) -> Floats:
    """Line each class's units up at random from 0 to 1; each row gets the middle of its own."""
    sizes = np.bincount(rows.units)
    strata = np.zeros(len(sizes), np.int16)
    if by_class:
        strata[rows.units] = rows.target
    units = rng.permutation(np.flatnonzero(sizes))
    # A unit that is too large to be held out goes last, so as not to block the others.
    is_huge = sizes > 1.5 * HELD_OUT_SHARE * np.bincount(strata, sizes)[strata]
    units = units[np.lexsort((is_huge[units], strata[units]))]
    places = np.zeros(len(sizes))
    for members in np.split(units, np.flatnonzero(np.diff(strata[units])) + 1):
        places[members] = (sizes[members].cumsum() - sizes[members] / 2) / sizes[members].sum()
    return places[rows.units]


def _latest(units: Indices, time: Floats, share: float, rng: np.random.Generator) -> Split:
    """Cut between two times. A unit with rows on both sides keeps those of one side only."""
    moments, counts = np.unique(time, return_counts=True)
    if len(moments) < 2:
        return Split(np.arange(len(time)), np.arange(0))
    is_late = time > moments[np.abs(counts.cumsum()[:-1] - (1 - share) * len(time)).argmin()]
    starts, sizes = first_times(units, time), np.bincount(units)
    late = rng.permutation(np.unique(units[is_late]))
    late = late[np.argsort(-starts[late], kind="stable")]
    is_chosen = np.zeros(len(sizes), bool)
    is_chosen[late] = sizes[late].cumsum() - sizes[late] < is_late.sum()
    is_held = is_chosen[units]
    return Split(np.flatnonzero(~is_late & ~is_held), np.flatnonzero(is_late & is_held))


def _forward_folds(rows: Rows, rng: np.random.Generator) -> list[Split]:
    """Each of the last five tenths of the rows, latest first, beside the rows before it."""
    if rows.time is None:
        return []
    folds, past = [], np.arange(len(rows))
    for tenths in range(2 * N_FOLDS, N_FOLDS, -1):
        known, held = _latest(rows.units[past], rows.time[past], 1 / tenths, rng)
        if len(known) < 2:
            break
        folds.append(Split(past[known], past[held]))
        past = past[known]
    return folds


def _usable(folds: list[Split], rows: Rows, by_class: bool) -> list[Split]:
    """No model can predict a class that it has not seen, so such rows would compare nothing."""
    usable = []
    for known, held in folds:
        seen = np.flatnonzero(np.bincount(rows.target[known])) if by_class else known
        judged = held[np.isin(rows.target[held], seen)] if by_class else held
        if len(judged) and len(seen) >= 2:
            usable.append(Split(known, judged))
    return usable
