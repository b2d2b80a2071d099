"""Dates in the usual spellings, with perhaps a time of day and a zone."""

import re
from datetime import date
from typing import cast

import polars as pl

from plainfit.tables.numbers import each_distinct

# English, German, French, Spanish, Italian, Dutch and Portuguese, in full and shortened.
_MONTH_NAMES = [
    "january jan januar jänner jän janvier janv enero ene gennaio gen januari janeiro",
    "february feb februar février févr fév febrero febbraio februari fevereiro fev",
    "march mar märz mär mrz mars marzo maart mrt março",
    "april apr avril avr abril abr aprile",
    "may mai mayo maggio mag mei maio",
    "june jun juni juin junio giugno giu junho",
    "july jul juli juillet juil julio luglio lug julho",
    "august aug août agosto ago augustus",
    "september sep sept septembre septiembre settembre set setembro",
    "october oct oktober okt octobre octubre ottobre ott outubro out",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre déc diciembre dic dicembre dezembro",
]
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_MONTH = f"(?:{'|'.join(sorted(MONTHS, key=len, reverse=True))})"
# Hours east of UTC. CST and IST are left out: each names several zones.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "bst": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2}
_ZONES |= {"eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11, "edt": -4, "est": -5, "cdt": -5}
_ZONES |= {"mdt": -6, "mst": -7, "pdt": -7, "pst": -8}

_DAY = r"\d\d?(?:st|nd|rd|th|er)?"
_WEEKDAY = r"(?:[^\W\d]{2,10}\.?, |(?:mon|tue|wed|thu|fri|sat|sun)[a-z]* )?"
_TIME = (
    r"(?:(?:t|[,:]? +|:| at )(\d\d?)(?:[:.h](\d\d)(?:[:.](\d\d)(?:[.,](\d+))?)?)?"
    r"(?: ?([ap])\.?m\.?)?(?: uhr)? ?([a-z]{1,4})? ?(?:([-+])(\d\d?):?(\d\d)?)?)?$"
)
LOOKS_LIKE_DATE = (
    rf"(?i)^{_WEEKDAY}(\d{{4}}[-/.年] ?\d\d?[-/.月] ?\d\d?日?|\d\d?[-/.] ?\d\d?[-/.] ?\d{{4}}"
    r"|\d\d?[-/]\d\d?[-/]\d\d|(0?[1-9]|[12]\d|3[01])\.(0[1-9]|1[0-2])\.\d\d"
    rf"|{_DAY}(?: de |[-/. ]*){_MONTH}(?: de |[-/., ]*)\d\d(\d\d)?|\d{{4}}[-/ ]{_MONTH}[-/ ]\d\d?"
    rf"|{_MONTH}[-/. ]+{_DAY}[-/, ]+\d\d(\d\d)?|{_MONTH} +\d\d? [\d:]{{8}} (\S+ )?\d{{4}})"
    # After a colon comes a whole time, or the 10 of Mar 5 10:11:12 would be a year.
    r"($|(t|[,:]? +| at )\d\d?([:.h]\d| ?[ap]m)|:\d\d:\d\d:\d)"
)
ONLY_A_MONTH = (
    rf"(?i)^((19|20)\d\d[-/](0[1-9]|1[0-2])|(0?[1-9]|1[0-2])/(19|20)\d\d|{_MONTH}\.?[- ]\d{{4}})$"
)
# Each turns a spelling into the next step towards year-month-day.
_REWRITES = [
    (rf"^{_WEEKDAY}", ""),
    (r"(\d{4}) \(\D+\)$", "$1"),  # JavaScript names the zone after its offset.
    (rf"^({_MONTH} +\d\d?) ([\d:]{{8}}(?: \S+)?) (\d{{4}})$", "$1 $3 $2"),
    (r"^(\d{4})[-/](\d\d)$", "$1-$2-1"),
    (r"^(\d\d?)/(\d{4})$", "$2-$1-1"),
    (rf"^({_MONTH})\.?[- ](\d{{4}})$", "$2-$1-1"),
    (r"^(\d\d?)(?:st|nd|rd|th|er)\b", "$1"),
    (rf"^(\d\d?)(?: de |[-/. ]*)({_MONTH})(?: de |[-/., ]*)(\d{{4}}|\d\d)", "$3-$2-$1"),
    (rf"^({_MONTH})[-/. ]+(\d\d?)(?:st|nd|rd|th)?[-/, ]+(\d{{4}}|\d\d)", "$3-$1-$2"),
]
_THREE_NUMBERS = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(\D|$)"
_YEAR_FIRST = rf"^(\d{{4}}|\d\d)[-/.年 ] ?(\d\d?|{_MONTH})[-/.月 ] ?(\d\d?)日?"
_PARTS = "year month day hour minute second fraction half zone sign east_hours east_minutes"
_REORDERED = {"dmy": "$3-$2-$1$4", "mdy": "$3-$1-$2$4", "ymd": "$1-$2-$3$4"}
_FIRST_YEAR_OF_LAST_CENTURY = 50
_YEAR_1000 = pl.Series([date(1000, 1, 1)])
_QUICK_DAYS = {"dmy": "%d_%m_%Y", "mdy": "%m_%d_%Y"}
_QUICK_TIMES = [
    between + time
    for time in ("%H:%M:%S", "%H:%M", "%H:%M:%S%.f", "%H:%M:%S%.fZ", "%H:%M:%S%.f%:z")
    for between in " T"
]


def to_dates(cells: pl.Series, order: str) -> pl.Series:
    """Date, or Datetime if any has a time; in UTC if it has a zone; null where there is none."""
    dates = from_one_spelling(cells, order)
    if dates is None:
        return each_distinct(cells, lambda distinct: _from_any_spelling(distinct, order))
    if dates.count() == cells.count():
        return dates
    rows = (dates.is_null() & cells.is_not_null()).arg_true()
    others = each_distinct(cells[rows], lambda distinct: _from_any_spelling(distinct, order))
    dtype = dates.dtype if others.dtype == pl.Date else others.dtype
    return dates.cast(dtype).scatter(rows, others.cast(dtype))


def from_one_spelling(cells: pl.Series, order: str) -> pl.Series | None:
    """Polars is quick where it can be told the one spelling that most cells have."""
    first = cells[cells.is_not_null().arg_max() or 0] or ""
    start = re.match(r"(\d\d?|\d{4})([-/.])\d\d?\2(\d{4}|\d\d?)(.*)", first)
    if not start or not (day := "%Y_%m_%d" if len(start[1]) == 4 else _QUICK_DAYS.get(order)):
        return None
    spellings = (day.replace("_", start[2]) + time for time in (_QUICK_TIMES if start[4] else [""]))
    spelling = next((each for each in spellings if _parse(pl.Series([first]), each).count()), None)
    return None if spelling is None else _parse(cells, spelling)


def _parse(cells: pl.Series, spelling: str) -> pl.Series:
    if "%H" in spelling:
        dates = cells.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
        dates = dates.dt.replace_time_zone(None) if spelling.endswith("z") else dates
    else:
        dates = cells.str.to_date(spelling, strict=False, cache=False)
    # Polars takes the 24 of 1/2/24 for a whole year.
    is_odd = dates.to_physical().lt(_YEAR_1000.cast(dates.dtype).to_physical()[0]).fill_null(False)
    return dates.set(is_odd, None) if is_odd.any() else dates


def _from_any_spelling(cells: pl.Series, order: str) -> pl.Series:
    text = cells.str.normalize("NFKC").str.to_lowercase()
    if text.str.contains(r"[^\W\dtz]|^\d+[-/]\d+$").any():
        for spelling, simpler in _REWRITES:
            text = text.str.replace(spelling, simpler)
    text = text.str.replace(_THREE_NUMBERS, _REORDERED[order or "dmy"])
    groups = text.str.extract_groups(_YEAR_FIRST + _TIME)
    parts = groups.struct.rename_fields(_PARTS.split()).struct.unnest()

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False).fill_null(0)

    year, hour, half = number("year"), number("hour"), pl.col("half")
    century = pl.when(year < _FIRST_YEAR_OF_LAST_CENTURY).then(2000).otherwise(1900)
    year = year + pl.when(pl.col("year").str.len_chars() == 2).then(century).otherwise(0)
    month = pl.col("month").replace_strict(MONTHS, default=number("month"), return_dtype=pl.Int64)
    hour = pl.when(half.is_null()).then(hour).when(hour <= 12).then(hour % 12 + 12 * (half == "p"))
    east = 60 * number("east_hours") + number("east_minutes")
    east = pl.when(pl.col("sign") == "-").then(-east).otherwise(east)
    zone = (
        pl.col("zone").fill_null("utc").replace_strict(_ZONES, default=None, return_dtype=pl.Int64)
    )
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False)

    day = pl.format("{}-{}-{}", year, month, number("day")).str.to_date("%Y-%m-%d", strict=False)
    if not parts["hour"].count():
        return parts.select(day.alias(cells.name)).to_series()
    is_time = (hour < 24) & (number("minute") < 60) & (number("second") <= 60)
    since_midnight = pl.duration(
        hours=hour - zone,
        minutes=number("minute") - east,
        seconds=number("second"),
        microseconds=fraction.fill_null(0),
    )
    moment = pl.when(is_time).then(day.cast(pl.Datetime("us")) + since_midnight)
    return parts.select(moment.alias(cells.name)).to_series()


def possible_orders(cells: pl.Series) -> list[str]:
    """The orders that fit the most cells such as 01/02/24; none if the order changes nothing."""
    cells = cells.str.replace(f"(?i)^{_WEEKDAY}", "")
    parts = cells.str.extract_groups(_THREE_NUMBERS).struct.unnest().drop_nulls()[:, :3]
    first, second, last = (part.cast(pl.Int64, strict=False) for part in parts)
    fitting = {"dmy": (first <= 31) & (second <= 12), "mdy": (first <= 12) & (second <= 31)}
    if len(parts) and (parts.select(pl.all().str.len_chars() == 2).to_numpy()).all():
        # 24-01-31 may start with its year, unless that end varies more than years do.
        is_likely = first.n_unique() < last.n_unique() or (
            first.n_unique() == last.n_unique() and cells.str.contains(r"^\d\d-").any()
        )
        if (is_likely and not cells.str.contains(r"^\d\d\.").any()) or (first > 31).any():
            fitting["ymd"] = (second <= 12) & last.is_between(1, 31)
    most = max(each.sum() for each in fitting.values())
    orders = [order for order, each in fitting.items() if each.sum() == most]
    return [] if "ymd" not in orders and (first == second).all() else orders


def has_short_years(cells: pl.Series) -> bool:
    day_and_month = (
        rf"\d\d?[-/. ]\d\d?[-/. ]|\d\d?[-/. ]?{_MONTH}[-/. ]?|{_MONTH}[-/. ]+\d\d?[-/, ]+"
    )
    return cells.str.contains(rf"(?i)^({day_and_month})\d\d($|\s)").any()


def in_the_past(dates: pl.Series) -> pl.Series:
    """A century earlier where they have not come yet."""
    is_future = (dates.dt.date() > date.today()).fill_null(False)
    return dates.dt.offset_by("-100y").zip_with(is_future, dates)


def from_day_numbers(numbers: pl.Series) -> pl.Series | None:
    """Dates from a spreadsheet's count of days, or from 20240131; None unless all are plausible."""
    if not numbers.count():
        return None
    low, high = cast(float, numbers.min()), cast(float, numbers.max())
    if low >= 10_000 and high <= 60_000:  # From 1927 to 2064.
        seconds = ((numbers - 25_569) * 86_400).round().cast(pl.Int64)  # 25,569 is 1 January 1970.
        moments = (seconds * 1_000_000).cast(pl.Datetime("us"))
        return moments.dt.date() if (numbers % 1 == 0).all() else moments
    if numbers.dtype.is_integer() and low >= 1900_01_01 and high <= 2100_12_31:
        dates = numbers.cast(pl.String).str.to_date("%Y%m%d", strict=False)
        return dates if dates.count() == numbers.count() else None
    return None
