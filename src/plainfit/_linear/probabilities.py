"""From each class's score to the best class, or to probabilities: the softmax.

Scores lie with a row for each class and a column for each sample, so that loops over the samples
vectorise for any number of classes. Two classes may have one score, which favours the second.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows, read_only
from plainfit._runtime.arrays import Floats
from plainfit._runtime.elementary import exp
from plainfit._runtime.kernels import inline, kernel
from plainfit._runtime.loops import keep_loop_plain

# Takes scores, which it may overwrite, and each sample's largest; fills (n_samples, n_classes).
type Finish = Callable[[Floats, Floats, Floats], None]

_CACHED_CELLS, _LEAST_ROWS = 1 << 16, 128
_TILE_ROWS = 64
_HALVES = np.array([-0.5, 0.5])
_WORK_PER_SCORE, _WORK_PER_SHARE = 2, 8


class Answers(NamedTuple):
    values: NDArray[Any]
    is_sound: bool  # No score is NaN, and each sample's largest is finite.


def from_scores(
    X: Any,
    scores_of: Callable[[Any], Floats],
    offsets: Floats,
    finish: Finish | None,
    cost: float,
) -> Answers:
    """Finish `scores_of(block of X) + offsets`, while it is in the cache.

    Without `finish`, the answer is each row's best class; of tied ones, the first.
    `cost` is that of the scores, as in `Rows`.
    """
    n_classes, rows, offsets = len(offsets), Rows(X), read_only(offsets, np.float64)
    rows = rows.finer(max(_LEAST_ROWS, _CACHED_CELLS // n_classes))
    best = np.zeros(rows.n_rows, np.intp)
    answers = np.empty((rows.n_rows, n_classes)) if finish else best

    def fill(block: Block) -> bool:
        scores = np.ascontiguousarray(scores_of(block.X))
        largest = np.empty(scores.shape[1])
        is_sound = _add_offsets(scores, offsets, largest, best[block.rows])
        if finish:
            finish(scores, largest, answers[block.rows])
        return is_sound

    work = answers.size * _WORK_PER_SHARE * bool(finish) + best.size * n_classes * _WORK_PER_SCORE
    return Answers(answers, all(rows.map(fill, cost=cost + work / rows.n_cells)))


def finished(scores: Floats, finish: Finish) -> Floats:
    """The same for a few samples, whose scores are at hand as (n_samples, n_outputs)."""
    by_class = for_each_class(scores.T.copy())
    answers = np.empty(by_class.shape[::-1])
    finish(by_class, by_class.max(axis=0), answers)
    return answers


def for_each_class(scores: Floats) -> Floats:
    """A lone score is split evenly, so that an infinite one of either sign is unsound."""
    return scores if len(scores) > 1 else np.multiply.outer(_HALVES, scores[0])


@kernel
def _add_offsets(scores: Floats, offsets: Floats, largest: Floats, best: NDArray[np.intp]) -> bool:
    """Also find each sample's largest score and the first class to have it. Is all sound?"""
    is_sound = True
    for i in range(len(largest)):
        largest[i] = -np.inf
    for c in range(len(scores)):
        offset = offsets[c]
        for i in range(len(largest)):
            scores[c, i] = value = scores[c, i] + offset
            is_sound &= value < np.inf
            best[i] = c if value > largest[i] else best[i]
            largest[i] = value if value > largest[i] else largest[i]
    for i in range(len(largest)):
        is_sound &= largest[i] > -np.inf
    return is_sound


def fill_unchanged(scores: Floats, largest: Floats, out: Floats) -> None:
    out[:] = scores.T


def fill_log_probabilities(scores: Floats, largest: Floats, out: Floats) -> None:
    """Finite even where the probability rounds to 0, and not 0 where it rounds to 1."""
    is_top = scores == largest
    with np.errstate(invalid="ignore"):
        leads = np.where(is_top, 0.0, scores - largest)
    others = (np.exp(leads) - is_top).sum(axis=0) + (is_top.sum(axis=0) - 1).clip(0)
    out[:] = (leads - np.log1p(others)).T


@kernel
def fill_probabilities(scores: Floats, largest: Floats, out: Floats) -> None:
    for c in range(len(scores)):
        _to_odds(scores[c], largest)
    totals = largest  # It has served.
    for i in range(len(totals)):
        totals[i] = 0.0
    for c in range(len(scores)):
        for i in range(len(totals)):
            totals[i] += scores[c, i]
    for c in range(len(scores)):
        for i in range(len(totals)):
            scores[c, i] /= totals[i]
    _transpose(scores, out)


@inline
def _to_odds(scores: Floats, largest: Floats) -> None:
    """Against each sample's best class. One that is infinitely ahead takes everything."""
    for i in range(len(scores)):
        scores[i] = exp(0.0 if scores[i] == largest[i] else scores[i] - largest[i])


@inline
def _transpose(source: Floats, target: Floats) -> None:
    for first in range(0, len(target), _TILE_ROWS):
        tile = target[first : first + _TILE_ROWS]
        for c in range(len(source)):
            line = source[c, first:]
            for i in range(len(tile)):
                keep_loop_plain()
                tile[i, c] = line[i]
