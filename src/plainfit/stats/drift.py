"""Whether a column's distribution has moved."""

import math
from collections import Counter
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.labels import factorize
from plainfit._data.parameters import check_integer
from plainfit._data.targets import Floats
from plainfit.preprocessing._columns import Column, kind_of, native
from plainfit.stats._inputs import as_column, as_numbers_or_days
from plainfit.stats.verdicts import Diagnosis

_MODERATE, _SIGNIFICANT = 0.1, 0.25
_MIN_BIN_ROWS = 10  # Narrower bins follow the reference's noise, which shuffles cannot imitate.
_MAX_LEVELS = 20
_FEW_CATEGORIES, _MAX_CATEGORIES = 100, 2000
_RARE_COUNT = 20
_SHUFFLES = 1000
_QUIET_SHARE = 0.965  # 95%, and room for the shuffles' own error.


class Bin(NamedTuple):
    """A category, a range like "(2, 5]", "(other)" or "(missing)"; and its two shares."""

    label: Any
    reference: float
    current: float


class Drift(Diagnosis):
    """A PSI, with its `verdict`, the `noise_floor` that chance seldom passes, and its `bins`."""

    noise_floor: float
    bins: list[Bin]


def psi(reference: Any, current: Any, *, bins: int = 10) -> Drift:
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

    Examples
    --------
    >>> drift = psi(["a"] * 500 + ["b"] * 500, ["a"] * 700 + ["b"] * 300)
    >>> drift, drift < 0.25
    (0.1695 (moderate), True)
    """
    n_bins = check_integer("bins", bins, at_least=2)
    columns = as_column(reference, "reference"), as_column(current, "current")
    labels, counts = _count(*columns, n_bins)
    sizes = np.array([[len(column)] for column in columns])
    labels, counts = (
        [*labels, "(missing)"],
        np.hstack([counts, sizes - counts.sum(1, keepdims=True)]),
    )
    is_used: Any = counts.any(axis=0)
    counts = counts[:, is_used]

    value, floor = float(_index(*counts)), _noise_floor(*counts)
    if value < _MODERATE or value <= floor:
        drift = Drift(value, "stable")
    else:
        drift = Drift(value, "moderate" if value <= _SIGNIFICANT else "significant")
    drift.noise_floor = floor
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


def _noise_floor(reference: NDArray[Any], current: NDArray[Any]) -> float:
    """A high quantile of the PSI when the pooled rows are dealt at random into the two samples."""
    both = reference + current
    dealt = np.random.default_rng(0).multivariate_hypergeometric(both, current.sum(), _SHUFFLES)
    floor = np.quantile(_index(both - dealt, dealt), _QUIET_SHARE, method="higher")
    return float(floor * (1 + 1e-12))  # Equal tables may round differently.


def _count(reference: Column, current: Column, n_bins: int) -> tuple[list[Any], NDArray[Any]]:
    """The bins' labels, and a row of counts for each sample. Missing cells are not counted."""
    kinds = {kind_of(reference), kind_of(current)} - {None}
    if len(kinds) > 1:
        raise ValueError(
            f"reference is a {kind_of(reference)} column but current is a {kind_of(current)} "
            "column. Convert them to one kind."
        )
    if kinds == {"category"}:
        return _count_categories(native(reference), native(current))
    samples = [np.sort(as_numbers_or_days(column)) for column in (reference, current)]
    before, after = (each[: each.searchsorted(np.nan)] for each in samples)
    if kinds != {"date"} and _is_discrete(before, after, max(n_bins, _MAX_LEVELS)):
        return _count_categories(before, after)
    edges = _edges(before, n_bins)
    ends = [[0, *each.searchsorted(edges, "right"), len(each)] for each in (before, after)]
    return _ranges(edges, kinds == {"date"}), np.diff(ends)


def _is_discrete(before: Floats, after: Floats, most: int) -> bool:
    """Whether two sorted samples repeat a few values."""
    levels = [each[1:][each[1:] != each[:-1]][:most] for each in (before, after)]
    n_levels = len(np.unique(np.concatenate([before[:1], after[:1], *levels])))
    return n_levels <= min(most, (len(before) + len(after)) / 3)


def _edges(ordered: Floats, n_bins: int) -> Floats:
    """The upper ends of all bins but the last. A value that spans quantiles has its own bin."""
    finite = ordered[slice(ordered.searchsorted(-np.inf, "right"), ordered.searchsorted(np.inf))]
    if not len(finite):
        return np.zeros(1)
    n_bins = max(2, min(n_bins, len(finite) // _MIN_BIN_ROWS))
    places = np.linspace(0, len(finite) - 1, n_bins + 1)
    below, above = finite[np.floor(places).astype(np.intp)], finite[np.ceil(places).astype(np.intp)]
    quantiles = below + places % 1 * (above - below)
    repeated = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    return np.unique(np.concatenate([quantiles[1:-1], repeated, np.nextafter(repeated, -np.inf)]))


def _ranges(edges: Floats, are_days: bool) -> list[str]:
    def spell(edge: float) -> str:
        if are_days and math.isfinite(edge):
            return str(np.datetime64(round(edge * 86_400), "s")).removesuffix("T00:00:00")
        return f"{edge if abs(edge) > 1e-320 else 0:.6g}"

    def spell_range(low: float, high: float) -> str:
        if math.nextafter(low, math.inf) == high:
            return spell(high)
        is_open = high == math.inf or math.nextafter(high, math.inf) in edges
        return f"({spell(low)}, {spell(high)}{')' if is_open else ']'}"

    return [spell_range(*ends) for ends in pairwise([-math.inf, *edges, math.inf])]


def _count_categories(reference: Any, current: Any) -> tuple[list[Any], NDArray[Any]]:
    """Each value's counts. If there are many values, the rare ones count as one."""
    tallies = []
    for column in (reference, current):
        values, codes = factorize(column)
        tallies.append(
            Counter(dict(zip(values.tolist(), np.bincount(codes + 1)[1:].tolist(), strict=True)))
        )
    both = tallies[0] + tallies[1]
    # A count decides, since an order among equal counts might favour one sample.
    falling = np.append(np.sort(list(both.values()))[::-1], np.zeros(_MAX_CATEGORIES + 1))
    too_few = max(min(falling[_FEW_CATEGORIES], _RARE_COUNT), falling[_MAX_CATEGORIES])
    common = [label for label, count in both.items() if count > too_few]
    counts = np.array([[tally[label] for label in common] for tally in tallies], np.int64)
    others = [tally.total() for tally in tallies] - counts.sum(axis=1)
    return [*common, "(other)"], np.column_stack([counts, others])
