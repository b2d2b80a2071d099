"""Mutual information from nearest neighbours, in nats. ψ is the digamma function."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from plainfit._data.labels import Codes
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import kernel, subroutine
from plainfit.feature_selection._line import count_within, fill_counts_within, kth_gap

_JITTER = 1e-10
_SQUEEZED = 0.1  # The quartiles' distance, in deviations. That of a normal is 1.35.
_NEGLIGIBLE = 1e-16


class Line(NamedTuple):
    """A column of numbers, sorted: `values` is `column[order]`."""

    values: Floats
    order: NDArray[np.intp]

    @classmethod
    def of(cls, column: NDArray[Any]) -> Self:
        column = np.ascontiguousarray(column, np.float64)
        order = column.argsort()
        return cls(column[order], order)

    def starts_of_runs(self) -> NDArray[np.bool_]:
        return np.append(True, self.values[1:] != self.values[:-1])

    def unsorted(self, values: NDArray[Any]) -> NDArray[Any]:
        """An array that runs alongside `values`, in the rows' order."""
        by_row = np.empty_like(values)
        by_row[self.order] = values
        return by_row

    def standardised(self, seed: Any) -> "Line":
        """With variance 1, and any ties parted at random.

        If outliers set the variance, all other rows would look alike. The ranks' normal scores then
        stand in for the values, which leaves the information as it is.
        """
        values = self.values - self.values[len(self.values) // 2]
        values /= max(-values[0], values[-1])  # So that the squares neither overflow nor vanish.
        line = Line(values / values.std(), self.order)
        distinct = line.values[line.starts_of_runs()]
        is_squeezed = distinct[-1 - len(distinct) // 4] - distinct[len(distinct) // 4] < _SQUEEZED
        if len(distinct) == len(values) and not is_squeezed:
            return line
        noise = np.random.default_rng(seed).random(len(values))
        if is_squeezed:
            scores = ndtri((np.arange(len(values)) + 0.5) / len(values))
            return Line(scores, self.order[np.lexsort((noise[self.order], self.values))])
        return Line.of(line.unsorted(line.values) + _JITTER * noise)


def with_labels(line: Line, codes: Codes, k: int, digamma: Floats) -> float:
    """Between numbers and labels: ψ(n) + the mean of ψ(k) − ψ(n_own) − ψ(m).

    n_own is the size of a row's class, and m the rank among all rows of its k-th nearest
    classmate. Ross, "Mutual information between discrete and continuous data sets", 2014.
    """
    sizes, values, labels = np.bincount(codes), line.values, codes[line.order]
    if (sizes == 1).any():  # A row alone in its class has no classmate to measure by.
        has_classmate = sizes[labels] > 1
        values, labels = values[has_classmate], labels[has_classmate]
    sizes = sizes[sizes > 1]
    if len(sizes) < 2:
        return 0.0
    narrow = labels.astype(np.min_scalar_type(labels.max()))  # NumPy then sorts by counting.
    places = narrow.argsort(kind="stable")
    total = _sum_over_classes(values, values[places], places, sizes, k, digamma)
    return float(digamma[len(values)] + total / len(values))


@kernel
def _sum_over_classes(
    line: Floats, by_class: Floats, places: Any, sizes: Any, n_neighbors: int, digamma: Floats
) -> float:
    """`by_class` is `line[places]`: each class's values, sorted, one class after another."""
    total, first = 0.0, 0
    for size in sizes:
        own, k, term = by_class[first : first + size], min(n_neighbors, size - 1), 0.0
        for i in range(size):
            if i == 0 or own[i] != own[i - 1]:
                term = _mean_digamma_of_rank(line, places[first + i], own, i, k, digamma)
            total += digamma[k] - digamma[size] - term
        first += size
    return total


@subroutine
def _mean_digamma_of_rank(
    line: Floats, at: int, own: Floats, i: int, k: int, digamma: Floats
) -> float:
    """ψ(m), averaged over every order of the rows that tie with the k-th classmate."""
    radius = kth_gap(own, i, k)
    nearer = count_within(line, at, radius, False)
    tied = count_within(line, at, radius, True) - nearer
    if tied == 1:
        return float(digamma[nearer + 1])
    own_nearer = count_within(own, i, radius, False)
    own_tied, needed = count_within(own, i, radius, True) - own_nearer, k - own_nearer
    if nearer == 0:
        return float(digamma[k] + digamma[tied + 1] - digamma[own_tied + 1])

    # The number of strangers drawn before enough classmates is negative hypergeometric.
    strangers, chance, mean = tied - own_tied, 1.0, 0.0
    chances = 0.0
    for drawn in range(strangers + 1):
        mean, chances = mean + chance * digamma[nearer + needed + drawn], chances + chance
        chance *= (drawn + needed) / (drawn + 1) * (strangers - drawn) / (tied - needed - drawn)
        if not chance > _NEGLIGIBLE * chances:
            break
        if chances > 1 / _NEGLIGIBLE:
            mean, chance, chances = mean / chances, chance / chances, 1.0
    return mean / chances


def between_numbers(x: Line, y: Line, k: int, digamma: Floats) -> float:
    """Between two standardised columns: ψ(n) + ψ(k) − the mean of ψ(n_x + 1) + ψ(n_y + 1).

    n_x and n_y count the rows that, in that column alone, are nearer than the k-th neighbour is in
    both. Kraskov, Stögbauer and Grassberger, "Estimating mutual information", 2004.
    """
    from plainfit._distance.index import Index  # Labels need none of its many kernels.
    from plainfit._distance.measures import Chebyshev

    points = np.column_stack([line.unsorted(line.values) for line in (x, y)])
    radii = Index(Chebyshev(), points).nearest(None, k, n_jobs=1)[0][:, -1]
    information, counts = digamma[len(radii)] + digamma[k], np.empty(len(radii), np.intp)
    for line in (x, y):
        fill_counts_within(line.values, radii[line.order], counts)
        information -= digamma[counts + 1].mean()
    return float(information)
