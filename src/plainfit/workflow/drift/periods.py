"""One table, cut into periods by a column of dates or labels."""

import re
from statistics import median
from typing import Any

import polars as pl

from plainfit._data.parameters import check_choice
from plainfit.tables.dates import MONTHS
from plainfit.tables.inference import read_columns
from plainfit.tables.raw import RawTable, counted, quoted
from plainfit.tables.spelling import find_columns, find_label
from plainfit.workflow.drift.parts import Parts

# How far each period reaches, and its label.
PERIODS = {
    "hour": ("1h", "%Y-%m-%d %H:00"),
    "day": ("1d", "%Y-%m-%d"),
    "week": ("1w", "%Y-%m-%d"),
    "month": ("1mo", "%Y-%m"),
    "quarter": ("1q", "%Y-Q%q"),
    "year": ("1y", "%Y"),
}
MOST_PERIODS = 400
_FEW_PERIODS, _MANY_PERIODS, _FEW_DATES = 3, 36, 12
_ENOUGH_ROWS, _FULL_MONTH = 20, 20


def by_period(
    table: RawTable,
    by: str,
    period: str | None,
    baseline: Any,
    features: list[str],
    drop: list[str],
) -> Parts:
    check_choice("period", period, (None, *PERIODS))
    (by,) = find_columns(table, [by], "to compare by")
    dropped = {by, *find_columns(table, drop, "to drop")}
    wanted = find_columns(table, features, "to compare") or table.cells.columns
    if not (names := [name for name in wanted if name not in dropped]):
        raise table.error(f"it has no column to compare, beside {quoted(by)}.")
    frame, readings = read_columns(table, [*names, by])
    keys, period = _keys(table, frame[by], period)
    if keys.has_nulls():
        message = f"Left out {counted(keys.null_count(), 'row')} with no {quoted(by)}."
        table.note("missing_period", message, by)
    groups = (
        frame.with_columns(keys).drop_nulls(by).partition_by(by, as_dict=True, include_key=False)
    )
    order = _in_order([key for (key,) in groups])
    labels = _labels(pl.Series(order, dtype=keys.dtype), period)
    parts = {label: groups[key,] for label, key in zip(labels, order, strict=True)}
    chosen = _reference(table, parts, baseline)
    return Parts(chosen, parts.pop(chosen), parts, frame[names], readings, by, period)


def _keys(table: RawTable, column: pl.Series, period: str | None) -> tuple[pl.Series, str | None]:
    """Each row's label, or the start of its period."""
    name = quoted(column.name)
    if column.dtype.is_temporal():
        column = column.cast(pl.Datetime)
        period = period or _choose_period(column.drop_nulls().unique(), column.count())
        column = column.dt.truncate(PERIODS[period][0])
    elif period:
        raise table.error(f"--period needs dates, but column {name} has none. Leave it out.")
    n_periods = column.drop_nulls().n_unique()
    if n_periods < 2:
        cure = "Pass a shorter --period" if period else "Choose another --by"
        raise table.error(f"column {name} has no two {period or 'value'}s to compare. {cure}.")
    if n_periods > MOST_PERIODS:
        cure = "Pass a longer --period" if period else "Choose a column of dates or periods"
        found = f"column {name} has {n_periods:,} {period or 'value'}s"
        raise table.error(f"{found}, and up to {MOST_PERIODS} can be compared. {cure}.")
    return column, period


def _choose_period(dates: pl.Series, n_rows: int) -> str:
    """Months, unless they would be very few or many. Then the next unit that suits."""
    counts = {name: dates.dt.truncate(reach).n_unique() for name, (reach, _) in PERIODS.items()}
    if counts["month"] < counts["day"] == len(dates) <= _FEW_DATES:
        return "day"  # Each date is a snapshot.
    most = min(_MANY_PERIODS, max(_FEW_DATES, n_rows // _ENOUGH_ROWS))
    if counts["month"] > most:
        return "quarter" if counts["quarter"] <= most else "year"
    is_monthly = counts["month"] == len(dates) or counts["day"] >= _FULL_MONTH * counts["month"]
    if is_monthly and counts["month"] > 1:
        return "month"
    shorter = ("month", "week", "day", "hour")
    return next((name for name in shorter if counts[name] >= min(_FEW_PERIODS, len(dates))), "hour")


def _in_order(keys: list[Any]) -> list[Any]:
    """Labels that tell no time stay in the order in which the table has them."""
    if not isinstance(keys[0], str):
        return sorted(keys)
    times = {key: _time_in(key) for key in keys}
    return sorted(keys, key=times.__getitem__) if all(times.values()) else keys


def _time_in(label: str) -> list[int]:
    """The year first, then a month's name, then other numbers: for "Q4 2023" or "week 10"."""
    numbers = re.findall(r"\d{1,18}", label)
    words = re.findall(r"[^\W\d_]+", label.lower())
    months = [MONTHS[word] for word in words if word in MONTHS]
    years = [each for each in numbers if re.fullmatch(r"(19|20)\d\d", each)]
    others = [int(each) for each in numbers if each not in years]
    if months and not years and others and others[0] > 12:  # As a spreadsheet writes Jan-24.
        return [*others, *months]
    return [*map(int, years), *months, *others]


def _labels(keys: pl.Series, period: str | None) -> list[str]:
    if period:
        return keys.dt.to_string(PERIODS[period][1]).to_list()
    return [key if isinstance(key, str) else str(key).removesuffix(".0") for key in keys]


def _reference(table: RawTable, parts: dict[str, pl.DataFrame], baseline: Any) -> str:
    """The first period, passing over stubs: little could be told against a few rows."""
    if baseline is not None:
        return find_label(baseline, parts, "--baseline")
    least = median(map(len, parts.values())) / 4
    chosen, first = next(name for name in parts if len(parts[name]) >= least), next(iter(parts))
    if chosen != first:
        stub = f"{quoted(first)} has only {counted(len(parts[first]), 'row')}"
        table.note("baseline", f"Took {quoted(chosen)} as the reference, since {stub}.")
    return chosen
