"""A quick look at rows, to tell those of data from the titles, names and totals around them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from plainfit.tables.dates import LOOKS_LIKE_DATE
from plainfit.tables.markers import MISSING_VALUES
from plainfit.tables.numbers import CURRENCY

type Row = Sequence[str | None]

NUMBER, DATE, WORD, BLANK = "number", "date", "word", "blank"
_NUMBER = re.compile(
    rf"[-+−(]?({CURRENCY})?\s?[-+−(]?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?({CURRENCY}|%)?[-–)]?"
)
_DATE = re.compile(LOOKS_LIKE_DATE)
_LONGEST_VALUE = 50


@lru_cache(maxsize=1 << 12)
def shape(cell: str | None) -> str:
    if cell is None or cell in MISSING_VALUES:
        return BLANK
    if len(cell) > _LONGEST_VALUE:
        return WORD
    if cell.removeprefix("-").replace(".", "", 1).isdecimal():  # Far quicker than the patterns.
        return NUMBER
    return DATE if _DATE.match(cell) else NUMBER if _NUMBER.fullmatch(cell) else WORD


def count_cells(row: Row) -> int:
    return len(row) - row.count(None)


def first_cell(row: Row) -> str:
    return next((cell for cell in row if cell), "")


def folded(row: Row) -> list[str]:
    return [" ".join((cell or "").strip('"').casefold().split()) for cell in row]


def valued_columns(rows: Sequence[Row]) -> dict[int, str]:
    """The place and the shape of each column that holds mostly numbers, or mostly dates."""
    found = {}
    for place, column in enumerate(zip(*rows, strict=True)):
        shapes = [each for each in map(shape, column) if each != BLANK]
        for value in (NUMBER, DATE):
            if 2 * shapes.count(value) > len(shapes):
                found[place] = value
    return found


def count_values(row: Row, valued: dict[int, str]) -> int:
    """In how many of the columns of numbers or dates the row has one."""
    return sum(shape(row[place]) == usual for place, usual in valued.items())


def words_among_values(row: Row, valued: dict[int, str]) -> list[str]:
    return [str(row[place]) for place in valued if shape(row[place]) == WORD]


def is_names(row: Row, valued: dict[int, str], at_least: int = 1) -> bool:
    """Whether the row has no value, and a different word above most columns of values."""
    words = words_among_values(row, valued)
    is_worded = len(set(words)) >= at_least and 2 * len(words) > len(valued)
    return is_worded and not count_values(row, valued)
