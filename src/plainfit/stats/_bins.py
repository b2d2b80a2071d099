"""Two samples of a column, counted in the same bins."""

import math
from itertools import compress, pairwise
from typing import Any

import numpy as np
import scipy  # Loads `special` at its first use.
from numpy.typing import NDArray

from plainfit._data.labels import factorize
from plainfit._runtime.arrays import Floats
from plainfit.preprocessing._columns import Column, as_numbers_or_days, kind_of, native

_MIN_BIN_ROWS = 10  # Narrower bins follow the reference's noise, which shuffles cannot imitate.
_MAX_LEVELS = 20
_FEW_CATEGORIES, _MAX_CATEGORIES = 100, 2000
_RARE_COUNT = 20
_UNLIKELY, _BEYOND_CHANCE = 0.3, 1e-4


def count_bins(reference: Column, current: Column, n_bins: int) -> tuple[list[Any], NDArray[Any]]:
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
    """Each value's counts. If there are many values, the rare ones are pooled."""
    tallies = [_tally(column) for column in (reference, current)]
    labels = list(tallies[0] | tallies[1])
    counts = np.array([[tally.get(label, 0) for label in labels] for tally in tallies], np.int64)
    both = counts.sum(axis=0)
    # A count decides, since an order among equal counts might favour one sample.
    falling = np.append(np.sort(both)[::-1], np.zeros(_MAX_CATEGORIES + 1))
    is_common: Any = both > max(
        min(falling[_FEW_CATEGORIES], _RARE_COUNT), falling[_MAX_CATEGORIES]
    )

    rare, sizes = counts[:, ~is_common], counts.sum(axis=1)
    is_gone, is_new = (_confined(rare, sample, sizes) for sample in (0, 1))
    pools = [rare[:, pool].sum(axis=1) for pool in (~(is_gone | is_new), is_gone, is_new)]
    return (
        [*compress(labels, is_common), "(other)", "(gone)", "(new)"],
        np.column_stack([counts[:, is_common], *pools]),
    )


def _tally(column: Any) -> dict[Any, int]:
    values, codes = factorize(column)
    return dict(zip(values.tolist(), np.bincount(codes + 1)[1:].tolist(), strict=True))


def _confined(counts: NDArray[Any], sample: int, sizes: NDArray[Any]) -> NDArray[np.bool_]:
    """The categories that only this sample has, if chance cannot explain so many; else none.

    In one pool with the rest, categories that replaced each other would cancel out.
    """
    both = counts.sum(axis=0)
    chances = (sizes[sample] / max(1, sizes.sum())) ** both
    is_telling = (both > 1) & (chances < _UNLIKELY)
    is_confined = is_telling & (counts[sample] == both)
    n_confined, expected = np.count_nonzero(is_confined), chances[is_telling].sum()
    is_beyond_chance = (
        n_confined > 0 and scipy.special.pdtrc(n_confined - 1, expected) < _BEYOND_CHANCE
    )
    return np.asarray(is_confined & is_beyond_chance)
