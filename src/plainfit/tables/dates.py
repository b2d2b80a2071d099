"""Dates with a four-digit year, first or last, and perhaps a time of day."""

import polars as pl

_TIME = r"(?:[T ]\s*(\d\d?:\d\d)(:\d\d(?:\.\d+)?)?\s*(?:Z|UTC|([-+]\d\d):?(\d\d)?)?)?$"
_YEAR_FIRST = r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)" + _TIME
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
_ISO_DAY = r"^\d{4}-\d\d-\d\d"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_ANY_SPELLING = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|(0?[1-9]|[12]\d|3[01])[-.](0[1-9]|[12]\d|3[01])[-.]\d\d"
    rf"|\d\d?[-. ]+{_MONTH}[-., ]+\d\d(\d\d)?|{_MONTH}\.? \d\d?,? \d{{4}})($|[T ,]\s*\d\d?:)"
)


def looks_like_date(cells: pl.Series) -> pl.Series:
    """True also for spellings that `to_dates` cannot read, so that none passes for a category."""
    return cells.str.contains(_ANY_SPELLING)


def find_date_order(cells: pl.Series) -> str | None:
    """ "dmy" or "mdy" if the cells show which; "" if it does not matter; None if it is open."""
    year_last = cells.filter(cells.str.contains(_YEAR_LAST))
    parts = year_last.str.extract_groups(_YEAR_LAST).struct.unnest().drop_nulls()
    first, second, _ = (part.cast(pl.Int64, strict=False) for part in parts)
    if (first == second).all():
        return ""
    as_days, as_months = (first > 12).sum(), (second > 12).sum()
    return ("dmy" if as_days >= as_months else "mdy") if as_days or as_months else None


def to_dates(cells: pl.Series, order: str) -> pl.Series:
    """Date, or Datetime if any has a time; in UTC if it has an offset; null where there is none."""
    if cells.str.contains(_ISO_DAY + "$").all():
        return cells.str.to_date("%Y-%m-%d", strict=False)
    for between in "T ":
        if cells.str.contains(rf"{_ISO_DAY}{between}\d\d:\d\d:\d\d(\.\d+)?$").all():
            spelling = f"%Y-%m-%d{between}%H:%M:%S%.f"
            return cells.str.to_datetime(spelling, time_unit="us", strict=False)
    return _from_any_spelling(cells, order)


def _from_any_spelling(cells: pl.Series, order: str) -> pl.Series:
    year_first = cells.str.replace(_YEAR_LAST, "$3-$1-$2" if order == "mdy" else "$3-$2-$1")
    year, month, day, time, seconds, east_hours, east_minutes = map(pl.nth, range(7))
    parts = year_first.str.extract_groups(_YEAR_FIRST).struct.unnest()
    spelled = pl.format(
        "{}-{}-{} {}{} {}:{}",
        year,
        month,
        day,
        time.fill_null("00:00"),
        seconds.fill_null(":00"),
        east_hours.fill_null("+00"),
        east_minutes.fill_null("00"),
    )
    moments = spelled.str.to_datetime("%Y-%m-%d %H:%M:%S%.f %:z", time_unit="us", strict=False)
    dates = parts.select(moments.dt.replace_time_zone(None).alias(cells.name)).to_series()
    return dates if parts.to_series(3).count() else dates.dt.date()
