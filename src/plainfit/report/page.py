"""What a report is made of. All strings here are plain text."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from markupsafe import Markup

from plainfit.tables.account import Account
from plainfit.tables.raw import Note
from plainfit.workflow.call import Call

MOST_ROWS = 1000


class Mark(NamedTuple):
    """A drawing in a cell, in percent of its width: a bar, or with a `dot` an interval."""

    start: float
    end: float
    dot: float | None = None
    zero: float | None = None


@dataclass
class Cell:
    """`note` is a small second line, and `style` a class of the style sheet, such as "strong"."""

    text: str = ""
    note: str = ""
    style: str = ""
    marks: Sequence[Mark] = ()


type Rows = Sequence[Sequence[str | Cell]]


@dataclass
class Table:
    """Each row starts with its name. Rows past `open_rows` are folded away.

    words : the other columns that hold words; the rest hold numbers.
    """

    header: Sequence[str]
    rows: Rows
    words: Sequence[int] = ()
    style: str = ""
    open_rows: int = 20


class Key(NamedTuple):
    """An entry of a legend: a `style` of the style sheet, such as "line-0", and what it means."""

    style: str
    label: str


@dataclass
class Figure:
    """A plot or a small table, under a title, with a sentence on how to read it."""

    title: str
    body: Markup | Table
    caption: str = ""
    keys: Sequence[Key] = ()


class Figures(list[Figure]):
    """Side by side, where there is room."""


class Legend(list[Key]):
    """For the table that follows."""


type Block = str | Table | Figures | Legend


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Tile(NamedTuple):
    """A headline figure."""

    label: str
    value: str
    note: str = ""


@dataclass
class Page:
    """`variable` is the name that the Python at the foot gives to the result of `call`."""

    kind: str
    title: str
    notes: Sequence[Note]
    summary: Sequence[str]
    tiles: Sequence[Tile]
    sections: list[Section]
    call: Call
    accounts: Sequence[Account] = field(default_factory=list)
    variable: str = "result"


class Scale:
    """Places numbers in cells, so that a column of marks shares one axis, which includes 0."""

    def __init__(self, values: Iterable[float]) -> None:
        finite = [0.0, *filter(math.isfinite, values)]
        self._low, self._span = min(finite), (max(finite) - min(finite)) or 1.0

    def bar(self, value: float) -> Mark:
        start, end = sorted([self._place(0), self._place(value)])
        return Mark(start, end)

    def interval(self, value: float, low: float, high: float) -> Mark:
        return Mark(self._place(low), self._place(high), self._place(value), self._place(0))

    def _place(self, value: float) -> float:
        share = ((0 if math.isnan(value) else value) - self._low) / self._span
        return round(100 * min(max(share, 0.0), 1.0), 1)
