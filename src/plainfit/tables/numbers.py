"""Numbers as people write them: 1,234.5 or 1.234,5 or $12 or 58%."""

import re
from collections import Counter

import polars as pl

_GROUPED = {
    ".": r"^[-+]?([1-9]\d{0,2}(([,' ]\d{3})+|(,\d\d)+,\d{3})|\d*)(\.\d*)?([eE][-+]?\d+)?$",
    ",": r"^[-+]?([1-9]\d{0,2}([.' ]\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?$",
}
_THOUSANDS = {".": "[,' ]", ",": "[.' ]"}
_BESIDE_A_UNIT = re.compile(r"[-+−]?([$€£¥₹]?) ?[-+−]?[\d.,'\s]*\d\s*([^\d\s]{0,12})")
_LARGEST_EXACT = 2.0**53


def to_numbers(cells: pl.Series, decimal: str, unit: str = "") -> pl.Series:
    """Int64 if every number is written as a whole one, else Float64; null where there is none."""
    if decimal == "." and not unit and (numbers := _cast(cells)).count() == cells.count():
        return numbers
    if unit:
        cells = cells.str.replace(unit, "", literal=True)
    cells = cells.str.normalize("NFKC").str.replace_many({"−": "-", "’": "'"}).str.strip_chars()
    digits = cells.str.replace_all(_THOUSANDS[decimal], "").str.replace(",", ".", literal=True)
    is_number = cells.str.contains(_GROUPED[decimal] + r"|^[-+]?(?i:inf|infinity)$")
    return _cast(pl.select(pl.when(is_number).then(digits)).to_series().alias(cells.name))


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
