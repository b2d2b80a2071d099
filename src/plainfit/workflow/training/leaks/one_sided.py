"""Columns that show something in much of one class, and hardly ever in the others."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from plainfit.tables.raw import listed

_COMMON_FOR_GAPS, _COMMON_FOR_VALUES = 0.2, 0.5


def one_sided_state(column: pl.Series, target: Any, n_classes: int) -> tuple[str, int] | None:
    """A word for the column's state, such as "filled", and the only class that has it."""
    sizes = np.bincount(target, minlength=n_classes)
    for state, is_so, least_rate in _states(column, n_classes):
        counts = np.bincount(target[is_so.to_numpy()], minlength=n_classes)
        if (k := _only_class(counts, sizes, least_rate)) is not None:
            return state, k
    return None


def _states(column: pl.Series, n_classes: int) -> Iterator[tuple[str, pl.Series, float]]:
    yield "empty", column.is_null(), _COMMON_FOR_GAPS
    yield "filled", column.is_not_null(), _COMMON_FOR_GAPS
    # Many files write 0 or "none" for an empty cell. Among many classes, honest marks look so too.
    if n_classes == 2 and column.count():
        usual = column.drop_nulls().mode().sort()[0]
        spelled = f"{usual:g}" if isinstance(usual, float) else listed([usual])
        yield f"other than {spelled}", (column != usual).fill_null(False), _COMMON_FOR_VALUES


def _only_class(counts: Any, sizes: Any, least_rate: float) -> int | None:
    """The class that holds nearly all of these rows, if they are too many for chance."""
    k = int(np.argmax(counts / np.maximum(sizes, 1)))
    rate = counts[k] / sizes[k] if counts[k] else 0
    elsewhere, by_chance = counts.sum() - counts[k], rate * (sizes.sum() - sizes[k])
    is_common = rate >= least_rate and counts[k] >= 8 and by_chance >= 15
    return k if is_common and elsewhere <= min(by_chance / 50, counts[k] / 10) else None
