"""The scores of the positive and of the negative rows, each sorted once.

Every curve and area asks one question of them: what weight scores at least this much?
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map
from plainfit.metrics._sums import sum_over_rows


class Ranked(NamedTuple):
    """Rising scores, their weights, and the weight from each index on (None if all are 1)."""

    scores: NDArray[Any]
    weights: Floats | None
    weight_from: Floats | None

    @property
    def total(self) -> float:
        return float(len(self.scores) if self.weight_from is None else self.weight_from[0])

    def at_least(self, thresholds: NDArray[Any]) -> NDArray[Any]:
        """The weight of the scores that reach each of the rising thresholds."""
        return self._weight_past(thresholds, "left")

    def above(self, thresholds: NDArray[Any]) -> NDArray[Any]:
        return self._weight_past(thresholds, "right")

    def mean(self, terms: Callable[[NDArray[Any]], NDArray[Any]]) -> float:
        """The weighted mean of `terms(scores)`."""
        return float(sum_over_rows(terms, self.scores, weights=self.weights) / self.total)

    def _weight_past(self, thresholds: NDArray[Any], side: Literal["left", "right"]) -> Any:
        # Searching only between the first and the last threshold stays in the cache.
        first, last = self.scores.searchsorted(thresholds[[0, -1]], side)
        places = first + self.scores[first:last].searchsorted(thresholds, side)
        return len(self.scores) - places if self.weight_from is None else self.weight_from[places]


def rank_classes(
    is_positive: NDArray[np.bool_], scores: NDArray[Any], weights: Floats | None
) -> tuple[Ranked, Ranked]:
    """The positive rows and the negative ones. Rows of weight 0 are left out."""

    def rank(chosen: NDArray[np.bool_]) -> Ranked:
        if weights is None:
            values = scores.compress(chosen)
            values.sort()
            return Ranked(values, None, None)
        rows = np.flatnonzero(chosen & (weights > 0))
        rows = rows[scores[rows].argsort()]
        own = weights[rows]
        return Ranked(scores[rows], own, np.append(own[::-1].cumsum()[::-1], 0.0))

    n_threads = count_threads(work=10 * len(scores))
    positives, negatives = parallel_map(rank, [is_positive, ~is_positive], n_threads)
    return positives, negatives


def counts_at_thresholds(positives: Ranked, negatives: Ranked) -> tuple[Any, Any, Any]:
    """Each distinct score, falling, and the true and the false positives that reach it."""
    scores = np.concatenate([positives.scores, negatives.scores])
    scores.sort()
    thresholds = scores[np.append(True, scores[1:] != scores[:-1])]
    hits, false_alarms = parallel_map(
        lambda ranked: ranked.at_least(thresholds)[::-1].astype(np.float64),
        [positives, negatives],
        count_threads(work=10 * len(thresholds)),
    )
    return thresholds[::-1], hits, false_alarms
