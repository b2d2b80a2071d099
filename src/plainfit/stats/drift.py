"""Whether a column's distribution has moved."""

import math
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.parameters import check_integer
from plainfit._runtime.arrays import Floats
from plainfit.stats._bins import count_bins
from plainfit.stats._inputs import as_column
from plainfit.stats.verdicts import Diagnosis

MODERATE, SIGNIFICANT = 0.1, 0.25
_SHUFFLES = 1000
_QUIET_SHARE = 0.965  # 95%, and room for the shuffles' own error.
_TAIL_START = 0.9


class Bin(NamedTuple):
    """A category, a range like "(2, 5]" or a pool like "(missing)"; and its two shares."""

    label: Any
    reference: float
    current: float


class Drift(Diagnosis):
    """A PSI, with its `verdict`, the `noise_floor` that chance seldom passes, and its `bins`."""

    bins: list[Bin]
    _counts: NDArray[Any]
    _tests: int

    @cached_property
    def noise_floor(self) -> float:
        return _noise_floor(self._counts[0], self._counts[1], self._tests)


def psi(reference: Any, current: Any, *, bins: int = 10, tests: int = 1) -> Drift:
    """The population stability index: Σ (c − r)·log(c / r) over the bins' shares of two samples.

    The verdict is "stable" below 0.1, "moderate" up to 0.25, and then "significant". But it is also
    "stable" up to the noise floor: what shuffling rows between the two samples would give.

    Parameters
    ----------
    reference, current : array-like of shape (n_samples,)
        Numbers, dates or labels. Missing cells have a bin of their own.
    bins : int, default=10
        Numbers are cut at the reference's quantiles, with open ends and at least 10 of its rows a
        bin. If the samples only repeat up to 20 values, or up to `bins`, each value is a bin, as
        each label is.
    tests : int, default=1
        How many such comparisons you make. The floor rises so that chance seldom passes it in any.

    Examples
    --------
    >>> drift = psi(["a"] * 500 + ["b"] * 500, ["a"] * 700 + ["b"] * 300)
    >>> drift, drift < 0.25
    (0.1695 (moderate), True)
    """
    n_bins = check_integer("bins", bins, at_least=2)
    tests = check_integer("tests", tests, at_least=1)
    columns = as_column(reference, "reference"), as_column(current, "current")
    labels, counts = count_bins(*columns, n_bins)
    sizes = np.array([[len(column)] for column in columns])
    labels = [*labels, "(missing)"]
    counts = np.hstack([counts, sizes - counts.sum(axis=1, keepdims=True)])
    is_used: Any = counts.any(axis=0)
    counts = counts[:, is_used]

    drift = Drift(float(_index(*counts)), "stable")
    drift._counts, drift._tests = counts, tests
    if drift >= MODERATE and drift > drift.noise_floor:
        drift.verdict = "moderate" if drift <= SIGNIFICANT else "significant"
    drift.bins = list(map(Bin, compress(labels, is_used), *(counts / sizes).tolist()))
    return drift


def _index(reference: NDArray[Any], current: NDArray[Any]) -> Floats:
    """The PSI of counts along the last axis."""
    n_reference, n_current = (each.sum(axis=-1, keepdims=True) for each in (reference, current))
    r, c = reference / n_reference, current / n_current
    # An empty bin holds half a row, unless that would be more than the other sample's share.
    r, c = (
        np.where(r > 0, r, np.minimum(0.5 / n_reference, c)),
        np.where(c > 0, c, np.minimum(0.5 / n_current, r)),
    )
    return np.asarray(((c - r) * np.log(c / r)).sum(axis=-1))


def _noise_floor(reference: NDArray[Any], current: NDArray[Any], tests: int) -> float:
    """A high quantile of the PSI when the pooled rows are dealt at random into the two samples."""
    both = reference + current
    dealt = np.random.default_rng(0).multivariate_hypergeometric(both, current.sum(), _SHUFFLES)
    by_chance = _index(both - dealt, dealt)
    floor = np.quantile(by_chance, _QUIET_SHARE, method="higher")
    # Further out than the shuffles reach, the tail falls about exponentially, as a χ²'s does.
    tail_start = np.quantile(by_chance, _TAIL_START)
    floor += math.log(tests) * np.maximum(by_chance - tail_start, 0).mean() / (1 - _TAIL_START)
    return float(floor * (1 + 1e-12))  # Equal tables may round differently.
