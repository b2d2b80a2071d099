"""Lloyd's iteration: give each row to its nearest centre, then move each to its rows' mean."""

from typing import Any, NamedTuple

import numpy as np

from plainfit._distance.inputs import unit_rows
from plainfit._distance.terms import Array
from plainfit._runtime.progress import Advance
from plainfit.cluster._members import Members
from plainfit.cluster._totals import COUNT, add_change, fill_means, squared_shift


class Clustering(NamedTuple):
    centres: Array
    labels: Array
    inertia: float
    n_iter: int
    converged: bool
    n_filled: int


class LloydLimits(NamedTuple):
    max_iter: int
    least_shift: float  # Of the centres' squared movements, summed.
    on_sphere: bool


def lloyd(members: Members, start: Array, limits: LloydLimits, advance: Advance) -> Clustering:
    clusters = _Clusters(members, start)
    n_iter, converged = 0, False
    while n_iter < limits.max_iter and not converged:
        n_moved = clusters.assign()
        converged = n_moved == 0 or clusters.has_empty()
        if not converged:
            converged = clusters.move_centres(limits.on_sphere) <= limits.least_shift
        n_iter += 1
        advance()
    if clusters.is_stale:
        converged |= clusters.assign() == 0
    inertia = members.inertia(clusters.readied())
    labels, n_filled = members.labels(), clusters.n_filled
    return Clustering(clusters.centres, labels, inertia, n_iter, converged, n_filled)


class _Clusters:
    """Centres, and running totals that only the rows which change cluster touch."""

    def __init__(self, members: Members, centres: Array) -> None:
        self.members, self.centres, self.is_stale = members, centres.copy(), True
        self._forget_totals()

    def _forget_totals(self) -> None:
        self.members.forget_labels()
        self.totals = np.zeros((len(self.centres), self.centres.shape[1] + 3))
        self.peaks, self.n_filled = np.zeros((len(self.centres), 2)), 0

    def has_empty(self) -> bool:
        return self.n_filled < len(self.totals)

    def readied(self) -> Any:
        return self.members.readied(self.centres)

    def assign(self) -> int:
        """Return how many rows moved. A cluster stays empty only if every row is on a centre."""
        n_moved = self._relabel()
        while self.has_empty() and self._refill():
            n_moved += self._relabel()
        self.is_stale = False
        return n_moved

    def _relabel(self) -> int:
        change, n_moved = self.members.total("reassign", self.readied())
        if not add_change(self.totals, change, self.peaks):
            self._forget_totals()
            self._relabel()
        self.n_filled = int(np.count_nonzero(self.totals[:, COUNT]))
        return int(n_moved)

    def _refill(self) -> bool:
        """Move empty clusters to the distinct rows farthest from their centres, if any."""
        empty = np.flatnonzero(self.totals[:, COUNT] == 0)
        rows = self.members.dense_rows(self.members.farthest(self.readied(), len(empty)))
        _, firsts = np.unique(rows, axis=0, return_index=True)
        self.centres[empty[: len(firsts)]] = rows[np.sort(firsts)]
        return len(firsts) > 0

    def move_centres(self, on_sphere: bool) -> float:
        """Return the sum of the squared movements."""
        means = np.empty_like(self.centres)
        fill_means(self.totals, self.members.origin, means)
        if on_sphere:  # Opposite rows have no mean direction, so their centre stays.
            means = np.where(means.any(axis=1, keepdims=True), unit_rows(means), self.centres)
        shift = squared_shift(self.centres, means)
        self.centres, self.is_stale = means, True
        return shift
