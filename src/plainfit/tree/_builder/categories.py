"""A node's categories, put in order so that they can be cut like numbers.

For one numeric output or two classes, the best subset of categories is a prefix of their order by
mean target (Fisher, 1958; Breiman and others, 1984). With more channels, each offers an order.

That order is itself fitted to the targets, so a column of many categories gains much by chance
alone, and would win every split. Its gain is therefore discounted, by the share of the variation
between its categories that chance would explain.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.intrinsics import bit_length
from plainfit._runtime.kernels import inline, subroutine
from plainfit.tree._builder.histogram import BUCKETS
from plainfit.tree._builder.ranks import Keys
from plainfit.tree._builder.sorting import Sorter, count_smaller, new_keys, sort_keys
from plainfit.tree._builder.targets import Floats, Targets
from plainfit.tree._nodes import BIT_SET, BIT_SET_SIZE, MEMBER_LIST, Node, high_half, pack

# The credit of an order that chance explains in full: enough to split when nothing else can.
LAST_RESORT = 1e-6

_KEY_BITS = 30


class Categories(NamedTuple):
    """Working space. `weights` and `totals` are all zeros between uses."""

    is_categorical: NDArray[np.bool_]  # (n_features,)
    code_starts: NDArray[np.int64]  # (n_features,): where a column's part of `codes` starts
    codes: Keys  # The code that each rank stands for, column after column.
    weights: Floats  # by rank
    totals: Floats  # by rank
    key_of_rank: Keys
    present: Keys  # The ranks in the node; then, for each of those:
    present_weights: Floats
    means: Floats
    present_keys: Keys
    places: Keys


class Order(NamedTuple):
    n_present: int
    high: int  # No key is greater, and the least is 0.
    credit: float  # The share of a cut's gain to believe.


def new_categories(is_categorical: NDArray[np.bool_], codes: list[Keys]) -> Categories:
    """`codes` has, for each categorical column, the codes that occur in it, in order."""
    sizes = np.zeros(len(is_categorical), np.int64)
    sizes[is_categorical] = [len(each) for each in codes]
    size = int(sizes.max()) + 2  # One for missing, and one that the branchless listing overruns.
    return Categories(
        is_categorical=is_categorical,
        code_starts=sizes.cumsum() - sizes,
        codes=np.concatenate([np.empty(0, np.uint32), *codes]),
        weights=np.zeros(size),
        totals=np.zeros(size),
        key_of_rank=new_keys(size),
        present=new_keys(size),
        present_weights=np.empty(size),
        means=np.empty(size),
        present_keys=new_keys(size),
        places=new_keys(size),
    )


@inline
def order_categories(
    categories: Categories, targets: Targets, channel: int, ranks: Keys, keys: Keys
) -> Order:
    """Give each row the key of its category, in the order of their means in one channel."""
    n_present, credit = _take_means(categories, targets, channel, ranks)
    high = _key_by_means(categories, n_present)
    for i in range(len(ranks)):
        keys[i] = categories.key_of_rank[ranks[i]]
    return Order(n_present, high, credit)


@inline
def _take_means(
    categories: Categories, targets: Targets, channel: int, ranks: Keys
) -> tuple[int, float]:
    """List the categories present with their weights and means; return their number and credit."""
    weights, totals, n_present = categories.weights, categories.totals, 0
    squares = weight_squares = 0.0
    for i in range(len(ranks)):
        rank, weight, response = ranks[i], targets.weights[i], targets.response(channel, i)
        categories.present[np.uint64(n_present)] = rank
        n_present += weights[rank] == 0
        weights[rank] += weight
        totals[rank] += weight * response
        squares += weight * response * response
        weight_squares += weight * weight

    weight = total = explained = 0.0
    for j in range(n_present):
        rank = categories.present[j]
        categories.present_weights[j] = weights[rank]
        categories.means[j] = mean = totals[rank] / weights[rank]
        weight, total = weight + weights[rank], total + totals[rank]
        explained += mean * totals[rank]
        weights[rank] = totals[rank] = 0.0
    of_the_mean = total * total / weight
    n_effective = weight * weight / weight_squares
    return n_present, _credit(
        explained - of_the_mean, squares - of_the_mean, n_present, n_effective
    )


@inline
def _credit(between: float, variation: float, n_present: int, n_effective: float) -> float:
    """The share of the variation `between` categories that is beyond chance, as in an ANOVA.

    By chance each category adds one row's worth of the whole `variation`. The first two are free,
    as they are to a numeric column, and the rest are charged their mean plus a standard deviation.
    """
    extra = n_present - 2
    if extra == 0:
        return 1.0
    by_chance = (extra + math.sqrt(2 * extra)) * variation / n_effective
    return max(1 - by_chance / between, LAST_RESORT) if between > 0 else LAST_RESORT


@inline
def _key_by_means(categories: Categories, n_present: int) -> int:
    """Fill `key_of_rank` with distinct integers that rise with the mean, and return a bound."""
    means, keys = categories.means, categories.present_keys
    least = greatest = means[0]
    for j in range(n_present):
        least, greatest = min(least, means[j]), max(greatest, means[j])
    tie_bits = bit_length(n_present)
    scale = (1 << max(_KEY_BITS - tie_bits, 0)) - 1 if greatest > least else 0
    for j in range(n_present):
        level = int(scale * ((means[j] - least) / (greatest - least)) + 0.5) if scale else 0
        keys[j] = (level << tie_bits) | j
    high = (scale << tie_bits) | (n_present - 1)
    if n_present <= BUCKETS:
        count_smaller(keys, n_present, categories.places)
        keys, high = categories.places, n_present - 1
    for j in range(n_present):
        categories.key_of_rank[categories.present[j]] = keys[j]
    return int(high)


@subroutine
def write_subset(
    categories: Categories,
    n_present: int,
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
    balance = 0.0
    for j in range(n_present):
        is_low = categories.key_of_rank[categories.present[j]] <= cut
        balance += categories.present_weights[j] * (1 if is_low else -1)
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
        members[n_members + j] = high_half(sorter.pairs[0, j])
    node.kind, node.rule = MEMBER_LIST, pack(n_members, n_members + n_left)
    return low_is_left, n_members + n_left


@inline
def _bit_set(codes: Keys) -> Any:
    bits = np.uint64(0)
    for code in codes:
        bits |= np.uint64(1) << np.uint64(code)
    return bits
