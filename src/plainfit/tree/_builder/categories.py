"""A node's categories, put in order so that they can be cut like numbers.

For one numeric output or two classes, the best subset of categories is a prefix of their order by
mean target (Fisher, 1958; Breiman and others, 1984). With more channels, each offers an order.

That order is itself fitted to the targets, so a column of many categories gains much by chance
alone, and would win every split. Its gain is therefore discounted, by the share of the variation
between its categories that chance would explain.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.intrinsics import bit_length
from plainfit._runtime.kernels import inline, subroutine
from plainfit._runtime.loops import keep_loop_plain
from plainfit._runtime.random import random_bits_at
from plainfit._runtime.simd.lanewise import where
from plainfit._runtime.simd.vector import aligned_zeros, lane, load, splat, store
from plainfit.tree._builder.columns import Column
from plainfit.tree._builder.histogram import BUCKETS, COPIES, LANE_NUMBERS, spread_for
from plainfit.tree._builder.keys import Keys, count_smaller, new_keys
from plainfit.tree._builder.sorting import Sorter, sort_keys
from plainfit.tree._builder.targets import Targets
from plainfit.tree._nodes import BIT_SET, BIT_SET_SIZE, MEMBER_LIST, Node, high_half, pack

# The credit of an order that chance explains in full: enough to split when nothing else can.
LAST_RESORT = 1e-6

_FREE_CATEGORIES = 6  # They have 31 subsets to pick from.
_KEY_BITS = 30
_LEAST_WEIGHT, _LEAST_SPREAD = 5e-324, 1e-290  # To divide by, in place of zero.

# Sums over a category's rows, of 1, weight and weight × response. They are lanes of one vector.
N_ROWS, ROWS_WEIGHT, ROWS_TOTAL = range(3)
_SUMS = 4


class Categories(NamedTuple):
    """Working space. `sums` is all zeros between uses."""

    is_categorical: NDArray[np.bool_]  # (n_features,)
    code_starts: NDArray[np.int64]  # (n_features,): where a column's part of `codes` starts
    codes: Keys  # The code that each rank stands for, column after column.
    sums: Floats  # (n_ranks, COPIES, _SUMS)
    key_of_rank: Keys
    n_present: NDArray[np.int64]  # (1,)
    present: Keys  # The ranks in the node; then, for each of those:
    present_sums: Floats
    means: Floats
    present_keys: Keys
    places: Keys


def new_categories(is_categorical: NDArray[np.bool_], codes: list[Keys]) -> Categories:
    """`codes` has, for each categorical column, the codes that occur in it, in order."""
    sizes = np.zeros(len(is_categorical), np.int64)
    sizes[is_categorical] = [len(each) for each in codes]
    size = int(sizes.max()) + 2  # One for missing, and one that the branchless listing overruns.
    return Categories(
        is_categorical=is_categorical,
        code_starts=sizes.cumsum() - sizes,
        codes=np.concatenate([np.empty(0, np.uint32), *codes]),
        sums=aligned_zeros((size, COPIES, _SUMS)),
        key_of_rank=new_keys(size),
        n_present=np.zeros(1, np.int64),
        present=new_keys(size),
        present_sums=aligned_zeros((size, _SUMS)),
        means=np.empty(size),
        present_keys=new_keys(size),
        places=new_keys(size),
    )


@inline
def order_categories(
    categories: Categories, targets: Targets, order: int, column: Column, ranks: Keys
) -> tuple[int, float]:
    """Give each category a key, by its mean in the channel `order`. A negative one seeds a shuffle.

    Return a bound on the keys, which start at 0, and the share of a cut's gain to believe.
    """
    spread, channel = spread_for(len(ranks), column.high - column.low), max(order, 0)
    squares, weight_squares = _add_by_category(categories, targets, channel, ranks, spread)
    n_present, weight, total, explained = _list_present(categories, column, ranks, spread)
    categories.n_present[0] = n_present
    if order < 0:
        _draw_means(categories, n_present, -order)
    high = _key_by_means(categories, n_present, column.high)
    if order < 0:  # Not fitted to the targets, so there is nothing to discount.
        return high, 1.0

    of_the_mean = total * total / weight
    # By chance alone, each category explains one row's worth of the variation.
    per_category = (squares - of_the_mean) * weight_squares / (weight * weight)
    return high, _credit(explained - of_the_mean, per_category, n_present, len(ranks))


@inline
def key_rows(categories: Categories, ranks: Keys, n_rows: int, keys: Keys) -> None:
    """Give each row its category's key in the last order."""
    for i in range(n_rows):
        keep_loop_plain()
        keys[i] = categories.key_of_rank[ranks[i]]


@inline
def _credit(between: float, by_chance: float, n_present: int, n_rows: int) -> float:
    """The share of the variation between categories that should hold up on new rows.

    As in Mallows's Cp, a mean fitted to noise is charged twice: for what it seems to gain here, and
    for what it will lose there. A numeric column has its pick of many cuts free of charge, so a few
    categories are free too, if they have two rows each.
    """
    n_charged = n_present - min(max(n_rows // 2, 2), _FREE_CATEGORIES)
    if n_charged <= 0:
        return 1.0
    charge = 2 * n_charged * by_chance
    return max(1 - charge / between, LAST_RESORT) if between > 0 else LAST_RESORT


@inline
def _add_by_category(
    categories: Categories, targets: Targets, channel: int, ranks: Keys, spread: int
) -> tuple[float, float]:
    """Fill `sums`, and return Σ weight × response² and Σ weight²."""
    squares, weight_squares, lanes = 0.0, 0.0, load(LANE_NUMBERS, 0, _SUMS)
    for i in range(len(ranks)):
        keep_loop_plain()
        weight, response = targets.weights[i], targets.response(channel, i)
        own = where(lanes == ROWS_WEIGHT, weight, splat(1.0, _SUMS))
        own = where(lanes == ROWS_TOTAL, weight * response, own)
        at = (np.int64(ranks[i]) * COPIES + (i & spread)) * _SUMS
        store(categories.sums, at, load(categories.sums, at, _SUMS) + own)
        squares += weight * response * response
        weight_squares += weight * weight
    return squares, weight_squares


@inline
def _list_present(
    categories: Categories, column: Column, ranks: Keys, spread: int
) -> tuple[int, float, float, float]:
    """Empty `sums` into a list of the categories present, with their weights and means.

    Return their number, and the sums over them of weight, weight × mean and weight × mean².
    """
    n_present, n_possible = 0, column.high - column.low + 1
    all_weight = all_total = explained = 0.0
    for step in range(min(n_possible, len(ranks))):
        keep_loop_plain()
        rank = column.low + step if n_possible <= len(ranks) else np.int64(ranks[step])
        sums = splat(0.0, _SUMS)
        for copy in range(rank * COPIES, rank * COPIES + spread + 1):
            keep_loop_plain()
            sums += load(categories.sums, copy * _SUMS, _SUMS)
            store(categories.sums, copy * _SUMS, splat(0.0, _SUMS))
        weight, total = lane(sums, ROWS_WEIGHT), lane(sums, ROWS_TOTAL)
        mean, j = total / max(weight, _LEAST_WEIGHT), np.uint64(n_present)
        categories.present[j] = rank
        store(categories.present_sums, n_present * _SUMS, sums)
        categories.means[j] = mean
        n_present += weight > 0
        all_weight += weight
        all_total += total
        explained += mean * total
    return n_present, all_weight, all_total, explained


@inline
def _draw_means(categories: Categories, n_present: int, seed: int) -> None:
    """By rank, so that the same seed gives the same order however the categories are listed."""
    for j in range(n_present):
        keep_loop_plain()
        categories.means[j] = random_bits_at(seed, categories.present[j])


@inline
def _key_by_means(categories: Categories, n_present: int, high_rank: int) -> int:
    """Fill `key_of_rank` with distinct integers that rise with the mean, and return a bound."""
    means, keys = categories.means, categories.present_keys
    least = greatest = means[0]
    for j in range(n_present):
        keep_loop_plain()
        least, greatest = min(least, means[j]), max(greatest, means[j])
    tie_bits = bit_length(high_rank)
    top_level = (1 << max(_KEY_BITS - tie_bits, 0)) - 1
    scale = top_level / max(greatest - least, _LEAST_SPREAD)
    for j in range(n_present):
        keep_loop_plain()
        keys[j] = (int(scale * (means[j] - least) + 0.5) << tie_bits) | categories.present[j]
    high = (top_level << tie_bits) | high_rank
    if n_present <= BUCKETS:
        count_smaller(keys, n_present, categories.places)
        keys, high = categories.places, n_present - 1
    for j in range(n_present):
        keep_loop_plain()
        categories.key_of_rank[categories.present[j]] = keys[j]
    return int(high)


@subroutine
def write_subset(
    categories: Categories,
    cut: int,
    missing_rank: int,
    node: Node,
    members: Keys,
    n_members: int,
    sorter: Sorter,
) -> tuple[bool, int]:
    """Make a cut of the last order into the node's rule.

    The lighter side becomes the left, so that all categories not seen here join the heavier.
    Return whether that is the side up to the cut, and the new number of members.
    """
    balance, n_present = 0.0, categories.n_present[0]
    for j in range(n_present):
        keep_loop_plain()
        is_low = categories.key_of_rank[categories.present[j]] <= cut
        balance += categories.present_sums[j, ROWS_WEIGHT] * (1 if is_low else -1)
    low_is_left = balance <= 0

    left, n_left, greatest = categories.places, 0, 0
    node.missing_left = False
    for rank in categories.present[:n_present]:
        if (categories.key_of_rank[rank] <= cut) != low_is_left:
            continue
        if rank == missing_rank:
            node.missing_left = True
        else:
            left[n_left] = code = categories.codes[categories.code_starts[node.feature] + rank]
            n_left, greatest = n_left + 1, max(greatest, code)

    if greatest < BIT_SET_SIZE:
        node.kind, node.rule = BIT_SET, _bit_set(left[:n_left])
        return low_is_left, n_members
    sort_keys(sorter, left[:n_left], 0, greatest)
    for j in range(n_left):
        keep_loop_plain()
        members[n_members + j] = high_half(sorter.pairs[0, j])
    node.kind, node.rule = MEMBER_LIST, pack(n_members, n_members + n_left)
    return low_is_left, n_members + n_left


@inline
def _bit_set(codes: Keys) -> Any:
    bits = np.uint64(0)
    for code in codes:
        keep_loop_plain()
        bits |= np.uint64(1) << np.uint64(code)
    return bits
