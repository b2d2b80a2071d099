"""Numbers as people write them: 1,234.5 or 1.234,5 or 1'234.50 or ($12) or 58%."""

import re
from collections import Counter
from collections.abc import Callable

import polars as pl

_EXPONENT = r"([eE][-+]?\d+)?$"
_WRITTEN_WITH = {
    ".": r"^[-+]?([1-9]\d{0,2}((,\d{3})+|([' ]\d{3})+|(,\d\d)+,\d{3})|\d*)(\.\d*)?" + _EXPONENT,
    ",": r"^[-+]?([1-9]\d{0,2}((\.\d{3})+|([' ]\d{3})+)|\d*)(,\d+)?" + _EXPONENT,
}
_THOUSANDS = {".": [",", "'", " "], ",": [".", "'", " "]}
CURRENCY = (
    r"(?:[A-Z]{1,2} ?)?[$€£¥₹₩₽₺₪₫₱₦฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK"
    r"|HUF|BRL|MXN|ZAR|Fr\.?|kr\.?|Rs\.?|zł|Kč"
)
_IS_CURRENCY = re.compile(CURRENCY)
_BESIDE_A_UNIT = re.compile(
    rf"['(]?[-+−]?\s?({CURRENCY}|%)?\s*[-+−(]?[\d.,'’\s]*\d(?:[.,][-–—])?[-)]?\s*([^\d\s()]{{0,12}})\)?"
)
_SIGNS = {"−": "-", "–": "-", "—": "-", "’": "'", "‘": "'"}
_TO_PLAIN_SIGN = [
    (r"^'", ""),  # What keeps a cell from being a formula in a spreadsheet.
    (r"(\d)[.,]-+$", "${1}"),  # A whole price, as in 12.– or 12,-.
    (r"^\( ?(.*?) ?\)$", "-${1}"),
    (r"^(.*\d) ?-$", "-${1}"),
    (r"^([-+]) +", "${1}"),
]
LARGEST_EXACT = 2.0**53
_CELLS_TRIED = 200


def to_numbers(cells: pl.Series, decimal: str, unit: str = "") -> pl.Series:
    """Int64 if every number is written as a whole one, else Float64; null where there is none.

    `decimal` decides what 1,234 and 1.234 are. A cell that fits only the other mark is read so.
    """
    if unit and not cells.str.contains(_stem(unit), literal=True).any():
        unit = ""
    bare = _without_simple_unit(cells, unit) if unit else cells
    if decimal == ",":
        has_dot = bare.str.contains(".", literal=True)
        bare = _only(bare, ~has_dot).str.replace(",", ".", literal=True)
    numbers = cast_to_numbers(bare)
    if numbers.count() == cells.count():
        return numbers
    rows = (numbers.is_null() & cells.is_not_null()).arg_true()
    others = each_distinct(cells[rows], lambda odd: _from_any_spelling(odd, decimal, unit))
    return numbers.cast(others.dtype if others.dtype.is_float() else numbers.dtype).scatter(
        rows, others
    )


def each_distinct(cells: pl.Series, parse: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`parse(cells)`, without parsing a cell twice if many are the same."""
    if len(cells) < _CELLS_TRIED or 2 * len(distinct := cells.unique()) > len(cells):
        return parse(cells)
    return cells.replace_strict(distinct, parse(distinct))


def cast_to_numbers(cells: pl.Series) -> pl.Series:
    """The cells that are written as a program writes numbers."""
    top = cells.head(_CELLS_TRIED)
    if top.cast(pl.Int64, strict=False).count() < top.cast(pl.Float64, strict=False).count():
        floats = cells.cast(pl.Float64, strict=False)
        if not top.str.contains("(?i)nan").any():
            return floats.fill_nan(None)
    integers = cells.cast(pl.Int64, strict=False)
    if integers.count() == cells.count():
        return integers
    others = cells.filter(integers.is_null()).cast(pl.Float64, strict=False).fill_nan(None)
    return cells.cast(pl.Float64, strict=False).fill_nan(None) if others.count() else integers


def _only(cells: pl.Series, keep: pl.Series) -> pl.Series:
    return cells if keep.all() else cells.set(~keep.fill_null(False), None)


def _without_simple_unit(cells: pl.Series, unit: str) -> pl.Series:
    if is_currency(unit) and cells.head(_CELLS_TRIED).str.starts_with(unit).any():
        return cells.str.strip_prefix(unit).str.strip_chars_start(" ")
    return _only(cells, cells.str.ends_with(unit)).str.strip_suffix(unit).str.strip_chars_end(" ")


def _from_any_spelling(cells: pl.Series, decimal: str, unit: str) -> pl.Series:
    cells = plainly(cells, unit)
    own, other = (_digits(cells, mark) for mark in (decimal, other_mark(decimal)))
    if own.has_nulls():
        own = own.fill_null(other).fill_null(_only(cells, cells.str.contains("^[-+]?(?i:inf)$")))
    return cast_to_numbers(own)


def other_mark(decimal: str) -> str:
    return "," if decimal == "." else "."


def _digits(cells: pl.Series, decimal: str) -> pl.Series:
    changes = dict.fromkeys(_THOUSANDS[decimal], "") | {decimal: "."}
    return _only(cells, fits(cells, decimal)).str.replace_many(changes)


def fits(cells: pl.Series, decimal: str) -> pl.Series:
    """Which of the cells from `plainly` are numbers under this decimal mark."""
    return cells.str.contains(_WRITTEN_WITH[decimal]) & cells.str.contains("[0-9]")


def plainly(cells: pl.Series, unit: str = "") -> pl.Series:
    """Without the unit, in ASCII, and with any sign in front. The marks stay as they are."""
    if unit:
        cells = _without_unit(cells, unit)
    if not cells.str.contains(r"[^-0-9.,]|.-").any():
        return cells
    cells = cells.str.normalize("NFKC").str.replace_many(_SIGNS).str.strip_chars()
    for spelling, plain in _TO_PLAIN_SIGN:
        cells = cells.str.replace(spelling, plain)
    return cells


def _without_unit(cells: pl.Series, unit: str) -> pl.Series:
    """Null where the scale is in doubt: for 1m80 among metres, or 500 beside 12k."""
    spelled = pl.escape_regex(_stem(unit)) + "s?" * (len(unit) > 3)
    if is_currency(unit):  # Accountants write zero as a dash.
        cells = cells.str.replace(rf"^{spelled}\s*-$|^-\s*{spelled}$", "0")
    bare = cells.str.replace(rf"^('?\(?[-+−]?)\s*{spelled}\s*|\s*{spelled}\.?([-)]?)$", "${1}${2}")
    return (
        bare if is_currency(unit) else _only(bare, (bare != cells) | ~cells.str.contains("[1-9]"))
    )


def _stem(unit: str) -> str:
    """So that 1 year and 2 years have the same unit."""
    return unit.removesuffix("s") if len(unit) > 3 else unit


def is_currency(unit: str) -> bool:
    return bool(_IS_CURRENCY.fullmatch(unit))


def find_unit(sample: pl.Series) -> str:
    """The currency sign or unit that stands beside many of the numbers, or ""."""
    matches = [match for match in map(_BESIDE_A_UNIT.fullmatch, sample) if match]
    units = Counter(match[1] or match[2].strip(".,-") for match in matches)
    if currencies := [unit for unit, _ in units.most_common() if is_currency(unit)]:
        return currencies[0]
    return units.most_common(1)[0][0] if units else ""


def find_code(cells: pl.Series, numbers: pl.Series) -> str | None:
    """A cell that would lose digits as a number: 007, or one too long for a float."""
    codes = cells.filter((cells >= "00") & (cells < "0:"))
    codes = codes.filter(codes.str.contains(r"^\d+$")) if len(codes) else codes
    if codes.is_empty() and numbers.dtype == pl.Float64 and (numbers.max() or 0) > LARGEST_EXACT:  # type: ignore[operator]
        codes = cells.filter(numbers.is_not_null())
        codes = codes if codes.str.contains(r"^\d+$").all() else codes.clear()
    return None if codes.is_empty() else str(codes[0])


def is_whole(numbers: pl.Series) -> bool:
    return numbers.dtype.is_integer() or bool(((numbers % 1 == 0) & (numbers.abs() < 2**53)).all())
