"""Numbers as people write them: 1,234.5 or 1.234,5 or $12 or 58%."""

import re
from collections import Counter

import polars as pl

_GROUPED = {
    ".": r"^[-+]?([1-9]\d{0,2}(([,' ]\d{3})+|(,\d\d)+,\d{3})|\d*)(\.\d*)?([eE][-+]?\d+)?$",
    ",": r"^[-+]?([1-9]\d{0,2}([.' ]\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?$",
}
_THOUSANDS = {".": "[,' ]", ",": "[.' ]"}
_CURRENCIES = "$€£¥₹"
_BESIDE_A_UNIT = re.compile(rf"[-+−]?([{_CURRENCIES}]?) ?[-+−]?[\d.,'\s]*\d\s*([^\d\s]{{0,12}})")
_LARGEST_EXACT = 2.0**53
_CELLS_TRIED = 1000


def to_numbers(cells: pl.Series, decimal: str, unit: str = "") -> pl.Series:
    """Int64 if every number is written as a whole one, else Float64; null where there is none."""
    if decimal == "." and not unit and (numbers := _cast(cells)).count() == cells.count():
        return numbers
    if unit:
        cells = _without_unit(cells, unit)
    cells = cells.str.normalize("NFKC").str.replace_many({"−": "-", "’": "'"}).str.strip_chars()
    digits = cells.str.replace_all(_THOUSANDS[decimal], "").str.replace(",", ".", literal=True)
    is_number = cells.str.contains(_GROUPED[decimal] + r"|^[-+]?(?i:inf|infinity)$")
    return _cast(pl.select(pl.when(is_number).then(digits)).to_series().alias(cells.name))


def plain_numbers(cells: pl.DataFrame) -> dict[str, pl.Series]:
    """The columns in which every cell is an ordinary finite number, parsed side by side."""
    found: dict[str, pl.Series] = {}
    for dtype in (pl.Int64, pl.Float64):
        top = cells.head(_CELLS_TRIED).cast(dtype, strict=False)
        likely = cells[[name for name in _unharmed(top, cells) if name not in found]]
        if likely.width:
            numbers = likely.cast(dtype, strict=False)
            is_small = numbers.select((pl.all().abs() < _LARGEST_EXACT).all()).row(0, named=True)
            is_code = likely.select(pl.all().str.contains(r"^0\d+$").any()).row(0, named=True)
            names = _unharmed(numbers, likely)
            found |= {name: numbers[name] for name in names if is_small[name] and not is_code[name]}
    return found


def _unharmed(numbers: pl.DataFrame, cells: pl.DataFrame) -> list[str]:
    """The columns of `numbers` that have values, and have lost none of their first cells."""
    pairs = zip(numbers, cells.head(len(numbers)), strict=True)
    return [parsed.name for parsed, text in pairs if parsed.count() == text.count() > 0]


def _without_unit(cells: pl.Series, unit: str) -> pl.Series:
    """Null where the scale is in doubt: for 1m80 among metres, or 500 beside 12k."""
    escaped = pl.escape_regex(unit)
    bare = cells.str.replace(rf"^([-+−]?){escaped}|{escaped}(\.?)$", "${1}")
    if unit in _CURRENCIES or not (has_unit := bare != cells).any():
        return bare
    return bare.set((~has_unit & cells.str.contains("[1-9]")).fill_null(False), None)


def _cast(cells: pl.Series) -> pl.Series:
    integers = cells.cast(pl.Int64, strict=False)
    if integers.count() == cells.count():
        return integers
    floats = cells.cast(pl.Float64, strict=False)
    return floats if floats.count() > integers.count() else integers


def find_unit(sample: pl.Series) -> str:
    """The currency sign or unit that stands beside most of the numbers, or ""."""
    matches = filter(None, map(_BESIDE_A_UNIT.fullmatch, sample))
    units = Counter(match[1] or match[2] for match in matches).most_common(1)
    return units[0][0].strip(".,") if units else ""


def find_code(cells: pl.Series, numbers: pl.Series) -> str | None:
    """A cell that would lose digits as a number: 007, or one too long for a float."""
    zeros = cells.filter(cells.str.starts_with("0"))
    codes = zeros.filter((zeros != "0") & zeros.cast(pl.UInt128, strict=False).is_not_null())
    if codes.is_empty() and numbers.dtype == pl.Float64 and (numbers.abs() > _LARGEST_EXACT).any():
        codes = cells if cells.str.contains(r"^\d+$").all() else codes
    return None if codes.is_empty() else str(codes[0])
