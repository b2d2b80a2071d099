"""Numbers such as −200 or 9999 that probably stand for "missing". The file alone cannot say."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from plainfit.tables.raw import RawTable, counted, listed

_SENTINEL = re.compile(r"-(1|9|[1-9]00+|32768|[789]{2,}(\.9+)?)|9{2,}(\.9+)?")
_FEWEST_VALUES = 10
_NEIGHBOURS = 3  # Beside 99 for "missing", surveys have 98 for "don't know" and 97 for "refused".


class Sentinel(NamedTuple):
    value: float
    column: str
    n_cells: int


def find_sentinels(numbers: pl.Series) -> list[Sentinel]:
    """A column's least or greatest value, if it looks made up and lies far from all others."""
    found = []
    for extreme in dict.fromkeys([numbers.min(), numbers.max()]):
        if not isinstance(extreme, int | float) or not _SENTINEL.fullmatch(f"{extreme:.15g}"):
            continue
        reach = _NEIGHBOURS if abs(extreme) >= 99 else 0
        others = numbers.filter(~numbers.is_between(extreme - reach, extreme + reach))
        others, n_cells = others.cast(pl.Float64), int((numbers == extreme).sum())
        if len(others) < _FEWEST_VALUES or (n_cells < 2 and abs(extreme) < 999):
            continue
        low, high = others.to_frame().select(low=pl.first().min(), high=pl.first().max()).row(0)
        gap = max(low - extreme, extreme - high)
        is_only_negative = extreme < 0 <= low and gap > 1 and high > -extreme
        if gap > max((high - low) / 2, 2) or is_only_negative:
            found.append(Sentinel(extreme, numbers.name, n_cells))
    return found


def note_sentinels(table: RawTable, sentinels: Iterable[Sentinel]) -> None:
    by_value = defaultdict(list)
    for sentinel in sentinels:
        by_value[sentinel.value].append(sentinel)
    for value, found in by_value.items():
        names, cells = [each.column for each in found], sum(each.n_cells for each in found)
        message = (
            f"{value:.15g} lies far from the other values of {listed(names)}, in "
            f"{counted(cells, 'cell')}. It was read as a number; if it means missing, empty them."
        )
        table.note("sentinel", message, *names)
