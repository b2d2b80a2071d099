"""The simple combinations of two columns in which a leak can hide."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from plainfit._runtime.arrays import Floats
from plainfit.preprocessing._clocks import as_minutes
from plainfit.tables.raw import quoted

_TWINS = 0.9  # The correlation of ranks from which two columns are taken to measure one thing.
_MOST_TWINS, _MOST_COLUMNS, _MOST_COLUMNS_FOR_TWINS = 30, 10, 500
_DAY_MINUTES = 1440


class Combination(NamedTuple):
    """`are_twins` says that the columns nearly agree, and that these values are their gap."""

    first: str
    second: str
    phrase: str
    values: Floats
    are_twins: bool


def combinations_of(
    columns: pl.DataFrame, numbers: dict[str, Floats], alone: dict[str, float], for_numbers: bool
) -> Iterator[Combination]:
    """Of all twins, and of the columns that do best `alone`. `numbers` holds each one's values."""
    clocks = {c.name: minutes for c in columns if (minutes := _clock_minutes(c)) is not None}
    names = [c.name for c in columns if c.dtype != pl.String or c.name in clocks]
    names = [name for name in names if len(np.unique(numbers[name])) > 2]
    values = {
        name: clocks[name] if columns[name].dtype == pl.String else numbers[name] for name in names
    }
    twins = _twins(values)
    twins += [
        (first, second)
        for first, second in combinations(list(clocks)[:_MOST_COLUMNS], 2)
        if (first, second) not in twins and {first, second} <= set(names)
        if np.mean(np.abs(_time_between(clocks[first], clocks[second])) < 60) > 0.5
    ]
    best = sorted(names, key=alone.__getitem__)[:_MOST_COLUMNS]
    others = [
        pair
        for pair in combinations([name for name in names if name in best], 2)
        if pair not in twins
    ]
    for first, second in twins + others:
        a, b = values[first], values[second]
        with np.errstate(all="ignore"):
            made = {"The gap between": a - b, "The ratio of": a / b}
            made |= {"The sum of": a + b, "The product of": a * b} if for_numbers else {}
        if first in clocks and second in clocks:
            made["The time between"] = _time_between(clocks[first], clocks[second])
        for words, result in made.items():
            are_twins = (first, second) in twins and words.endswith("between")
            phrase = f"{words} {quoted(first)} and {quoted(second)}"
            yield Combination(
                first, second, phrase, np.where(np.isfinite(result), result, np.nan), are_twins
            )
    labels = [c for c in columns if c.dtype == pl.String][: _MOST_COLUMNS * 3]
    for one, other in combinations(labels, 2):
        if (agree := one == other).any():
            phrase = f"Whether {quoted(one.name)} equals {quoted(other.name)}"
            yield Combination(
                one.name, other.name, phrase, agree.cast(pl.Float64).to_numpy(), False
            )


def _twins(values: dict[str, Floats]) -> list[tuple[str, str]]:
    names = list(values)[:_MOST_COLUMNS_FOR_TWINS]
    if len(names) < 2:
        return []
    frame = pl.DataFrame(
        [pl.Series(str(k), values[name], nan_to_null=True) for k, name in enumerate(names)]
    )
    ranks = frame.select(pl.all().rank().fill_null(strategy="mean")).to_numpy()
    with np.errstate(all="ignore"):
        closeness = np.triu(np.nan_to_num(np.corrcoef(ranks.T)), 1)
    firsts, seconds = np.nonzero(closeness > _TWINS)
    closest = np.argsort(-closeness[firsts, seconds], kind="stable")[:_MOST_TWINS]
    return [(names[firsts[k]], names[seconds[k]]) for k in closest]


def _time_between(minutes: Floats, others: Floats) -> Floats:
    """The shorter way round the clock: five past midnight is soon after five to."""
    return (minutes - others + _DAY_MINUTES / 2) % _DAY_MINUTES - _DAY_MINUTES / 2


def _clock_minutes(column: pl.Series) -> Floats | None:
    """The minutes since midnight, if the cells are times of day such as 1435 or 2:35 PM."""
    if column.dtype == pl.String:
        if 2 * np.isfinite(minutes := as_minutes(column)).sum() > column.count():
            return minutes
        column = column.str.extract(r"^(\d{3,4})$").cast(
            pl.Int64, strict=False
        )  # 0835 keeps its 0.
    if not column.dtype.is_numeric() or not column.count():
        return None
    hours, minutes = np.divmod(column.cast(pl.Float64).to_numpy(), 100)
    is_odd = (hours < 0) | (hours > 24) | (minutes >= 60) | (minutes % 1 > 0)
    return None if is_odd.any() or np.nanmax(hours) < 3 else 60 * hours + minutes
