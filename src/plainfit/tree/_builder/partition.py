"""Carrying out a split: writing its rule, and moving its rows left and right."""

from typing import Any

from plainfit._runtime.kernels import inline
from plainfit.tree._builder.categories import key_rows, write_subset
from plainfit.tree._builder.keys import NO_KEY, Keys, nearest_keys, partition, position_of
from plainfit.tree._builder.splits import MISSING_FIRST, Split, Splitter, order_rows
from plainfit.tree._nodes import THRESHOLD, Node, pack

UNDECIDED = 2  # A node's `missing_left`, until its heavier side is known.


@inline
def apply_split(
    splitter: Splitter, rows: Keys, split: Split, node: Node, members: Keys, n_members: int
) -> tuple[int, int]:
    """Write the node's rule, and move its left rows to the front, keeping their order.

    Return the number of those rows, and the new number of members.
    """
    column = split.column
    is_rekeyed = order_rows(splitter, column, len(rows), split.order).is_rekeyed
    keys = splitter.keys if is_rekeyed else splitter.ranks[column.slot]
    node.feature, low_is_left = column.feature, True
    if splitter.categories.is_categorical[column.feature]:
        key_rows(splitter.categories, splitter.ranks[column.slot], len(rows), keys)
        missing_rank = splitter.columns.missing_ranks[column.feature]
        low_is_left, n_members = write_subset(
            splitter.categories, split.cut, missing_rank, node, members, n_members, splitter.sorter
        )
    else:
        node.kind, node.rule = THRESHOLD, _neighbours(rows, keys, split.cut)
        node.missing_left = int(split.order == MISSING_FIRST) if is_rekeyed else UNDECIDED
    least, greatest = (0, split.cut) if low_is_left else (split.cut + 1, NO_KEY)
    return partition(rows, keys, least, greatest), n_members


@inline
def _neighbours(rows: Keys, keys: Keys, cut: int) -> Any:
    """The rows nearest the cut on its two sides. The threshold will lie between their values."""
    below, above = nearest_keys(keys, len(rows), cut, cut)
    return pack(rows[position_of(keys, below)], rows[position_of(keys, above)])
