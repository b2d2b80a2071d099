"""Choosing a node's split among the columns.

A column offers one or more orders of the rows, and a split is a cut in one of them. A numeric
column has its own order, and a second with the missing values first. A categorical one has an order
for each channel or, with random cuts, one random order that is cut in the middle.
"""

from typing import Any, NamedTuple

import numpy as np

from plainfit._runtime.intrinsics import choose, stop_requested
from plainfit._runtime.kernels import inline
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.random import RandomStream, random_below
from plainfit._runtime.threads import StopFlag
from plainfit.tree._builder.categories import (
    LAST_RESORT,
    Categories,
    key_rows,
    order_categories,
)
from plainfit.tree._builder.columns import CONSTANT, HOPELESS, Column, DenseRanks
from plainfit.tree._builder.criteria import NO_GAIN
from plainfit.tree._builder.keys import Keys, nearest_keys
from plainfit.tree._builder.limits import ROUNDING, Limits
from plainfit.tree._builder.medians import Medians
from plainfit.tree._builder.sorting import Sorter
from plainfit.tree._builder.sparse import SparseRanks
from plainfit.tree._builder.tallies import Search, Tallies
from plainfit.tree._builder.targets import Summary, Targets
from plainfit.tree._builder.trends import NO_COLUMN
from plainfit.tree._nodes import UNDEFINED

MISSING_LAST, MISSING_FIRST = 0, 1
_MAX_CATEGORY_ORDERS = 8
_N_SHUFFLES = 1 << 30
_ANY_GAIN = NO_GAIN / 2


class Splitter(NamedTuple):
    """All that one thread needs to split nodes."""

    columns: DenseRanks | SparseRanks
    targets: Targets
    cutter: Tallies | Medians
    categories: Categories
    sorter: Sorter
    features: Keys  # All of them: in order between nodes, and shuffled as a node draws them.
    constant_in: Keys  # (n_features, 2): start and stop of the last node where each was constant
    ranks: Keys  # (2, n_rows): the node's rows in the best column so far, and in the one at hand.
    keys: Keys  # The same rows in another order of that column.
    stream: RandomStream


class Ordering(NamedTuple):
    low: int
    high: int
    credit: float  # The share of a cut's gain to believe.
    is_rekeyed: bool  # The rows' keys are in `splitter.keys`, and are not simply their ranks.


class Split(NamedTuple):
    column: Column
    order: int
    cut: int  # Rows up to this key go together.
    gain: float
    merit: float  # The gain, less what a categorical column owes to chance.
    is_credible: bool


@inline
def best_split(
    splitter: Splitter,
    task: Any,
    rows: Keys,
    node: Summary,
    loss: float,
    limits: Limits,
    stop: StopFlag,
) -> Split:
    """Try `max_features` columns at random, and more until one has a credible split."""
    best = Split(Column(UNDEFINED, 0, 0, 0), 0, 0, NO_GAIN, _ANY_GAIN, False)
    tolerance, n_drawn = ROUNDING * loss, 0
    unbeatable = splitter.cutter.greatest_gain(splitter.targets, node, loss) - tolerance
    splitter.columns.enter_node(rows)
    while n_drawn < len(splitter.features) and not stop_requested(stop):
        if best.merit >= unbeatable or (best.is_credible and n_drawn >= limits.max_features):
            break
        feature = _draw_feature(splitter.features, n_drawn, splitter.stream)
        n_drawn += 1
        known = splitter.constant_in[np.uint64(feature)]
        if (known[0] <= task.start) & (task.stop <= known[1]):  # Constant here or above.
            continue
        # Half the usual margin, since a screen adds up in another order.
        rough = Search(
            node, splitter.keys, 0, 0, _to_beat(best, tolerance / 2, 1.0), 0.0, stop, False
        )
        verdict = splitter.columns.screen(feature, splitter, rough, limits)
        if verdict == HOPELESS:
            continue
        slot, low, high = 1 - best.column.slot, 0, 0
        if verdict != CONSTANT:
            low, high = splitter.columns.gather(feature, rows, splitter.ranks[slot])
        if low == high:
            known[0], known[1] = task.start, task.stop
        else:
            column = Column(feature, slot, low, high)
            best = _try_column(splitter, column, node, tolerance, limits, best, stop)
    _put_back(splitter.features, n_drawn)
    return best


@inline
def _to_beat(best: Split, margin: float, credit: float) -> float:
    return _ANY_GAIN if best.column.feature == UNDEFINED else (best.merit + margin) / credit


@inline
def _draw_feature(features: Keys, n_drawn: int, stream: RandomStream) -> Any:
    """One step of a Fisher–Yates shuffle."""
    pick = np.uint64(n_drawn + random_below(stream, len(features) - n_drawn))
    features[n_drawn], features[pick] = features[pick], features[n_drawn]
    return np.int64(features[n_drawn])


@inline
def _put_back(features: Keys, n_drawn: int) -> None:
    """Undo a shuffle. Past those drawn, it has changed only the places that they came from."""
    for place in range(n_drawn):
        keep_loop_plain()
        home = np.uint32(choose(features[place] < n_drawn, place, features[place]))
        features[place], features[home] = place, home


@inline
def _try_column(
    splitter: Splitter,
    column: Column,
    node: Summary,
    tolerance: float,
    limits: Limits,
    best: Split,
    stop: StopFlag,
) -> Split:
    """Return the better of `best` and the splits of the column just gathered."""
    first_order, n_orders = _choose_orders(splitter, column, node, limits)
    cutter, is_categorical = splitter.cutter, splitter.categories.is_categorical[column.feature]
    cutter.trends.try_column(column.feature)
    for order in range(first_order, first_order + n_orders):
        least, greatest, credit, is_rekeyed = order_rows(splitter, column, node.n_rows, order)
        is_tallied = is_categorical and not limits.random_cuts
        if is_tallied:
            is_tallied = cutter.tally_categories(
                splitter.targets, splitter.categories, node, limits
            )
        if is_categorical and not is_tallied:
            key_rows(splitter.categories, splitter.ranks[column.slot], node.n_rows, splitter.keys)
        keys = splitter.keys if is_rekeyed else splitter.ranks[column.slot]
        drawn = 0
        if limits.random_cuts:
            span = greatest - least
            drawn = least + (span // 2 if is_categorical else random_below(splitter.stream, span))
            least, greatest = _merge_keys(keys[: node.n_rows], drawn, splitter.keys)
            keys = splitter.keys

        to_beat = _to_beat(best, tolerance, credit)
        search = Search(node, keys, least, greatest, to_beat, tolerance, stop, is_tallied)
        gain, cut = cutter.best_cut(splitter.targets, search, limits, splitter.sorter)
        if gain > to_beat:
            cut = drawn if limits.random_cuts else cut
            best = Split(column, order, cut, gain, gain * credit, credit > LAST_RESORT)
    cutter.trends.try_column(NO_COLUMN)
    return best


@inline
def _has_missing(splitter: Splitter, column: Column) -> Any:
    return column.high == splitter.columns.missing_ranks[column.feature]


@inline
def _choose_orders(
    splitter: Splitter, column: Column, node: Summary, limits: Limits
) -> tuple[int, int]:
    """The first of the orders to try, and how many."""
    if not splitter.categories.is_categorical[column.feature]:
        return MISSING_LAST, 1 + _has_missing(splitter, column)
    if limits.random_cuts:
        return -1 - random_below(splitter.stream, _N_SHUFFLES), 1
    n_channels = splitter.targets.count_free_channels(node)
    n_orders = min(n_channels, _MAX_CATEGORY_ORDERS) if limits.exact else 1
    return random_below(splitter.stream, n_channels - n_orders + 1), n_orders


@inline
def order_rows(splitter: Splitter, column: Column, n_rows: int, order: int) -> Ordering:
    """For a categorical column, the rows get their keys only from `key_rows`."""
    ranks, categories = splitter.ranks[column.slot], splitter.categories
    if categories.is_categorical[column.feature]:
        high, credit = order_categories(categories, splitter.targets, order, column, ranks[:n_rows])
        return Ordering(0, high, credit, True)
    if _has_missing(splitter, column):
        low, high = _place_missing(ranks, n_rows, column.low, column.high, order, splitter.keys)
        return Ordering(low, high, 1.0, True)
    return Ordering(column.low, column.high, 1.0, False)


@inline
def _place_missing(
    ranks: Keys, n_rows: int, low: int, missing_rank: int, order: int, keys: Keys
) -> tuple[int, int]:
    """Write keys that put the missing rows first or last; return the least and greatest key.

    The others get their rank plus a gap, which is wide enough to part buckets.
    """
    high, _ = nearest_keys(ranks, n_rows, missing_rank - 1, 0)
    gap = 1 + ((high - low) >> 4)
    missing_key = low if order == MISSING_FIRST else high + 2 * gap
    for i in range(n_rows):
        keep_loop_plain()
        keys[i] = choose(ranks[i] == missing_rank, missing_key, ranks[i] + gap)
    return min(missing_key, low + gap), max(missing_key, high + gap)


@inline
def _merge_keys(keys: Keys, cut: int, merged: Keys) -> tuple[int, int]:
    """Leave only one cut to choose."""
    for i in range(len(keys)):
        keep_loop_plain()
        merged[i] = keys[i] > cut
    return 0, 1
