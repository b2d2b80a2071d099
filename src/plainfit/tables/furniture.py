"""Rows under the header that are not data: repeated headers, headings, footers and totals.

A row is dropped only on evidence that it cannot be data, and always with a note.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile

import polars as pl

from plainfit.tables.raw import RawTable, TableError, sample_of
from plainfit.tables.shapes import (
    WORD,
    Row,
    count_cells,
    count_values,
    first_cell,
    folded,
    is_names,
    shape,
)
from plainfit.tables.totals import find_totals

_MOST_FOOTER_ROWS, _MOST_HEADING_ROWS = 50, 4
_MOST_SUSPECTS = 5000
_MOST_GAPS = 0.3  # With more empty rows than this share, the file is double-spaced.
_FOOTNOTE = re.compile(
    r"(?i)(sources?|notes?|quellen?|hinweis|anmerkung|fuente|fonte|nota|bron|stand)\s?:"
    r"|(generated|exported|printed|downloaded|created|last updated)(:| (on|at|by|from|\d))"
    r"|[^\W\d][\w ]{0,30}:$"
    r"|©|copyright\b|end of (report|file|data)|page \d+ of \d|\(?\d+ (rows?|records?)\b"
    r"|\*+ ?\w+ \w|[#†] \w+|(```|---+|===+|\*\*\*+|\x1a)$"
)


@dataclass
class Body:
    """The rows of `table` below its header, and those of them that are to go.

    valued : the shape of each column of numbers or dates, under its place.
    """

    table: RawTable
    header: Row
    valued: dict[int, str]
    has_cells: pl.Series
    widths: pl.Series
    dropped: set[int] = field(default_factory=set)

    @property
    def first_place(self) -> int:
        return next(place for place, cell in enumerate(self.header) if cell)

    def rows(self, places: Iterable[int]) -> dict[int, Row]:
        """Those of these rows that have cells and have not been dropped."""
        places = [place for place in places if place >= 0 and place not in self.dropped]
        rows = zip(places, self.table.cells[places].rows() if places else [], strict=True)
        return {place: row for place, row in rows if any(row)}

    def drop(self, kind: str, what: str, rows: Iterable[int], is_quoted: bool = True) -> None:
        if (rows := sorted(set(rows) - self.dropped)) and self.table.lines is not None:
            start = first_cell(self.table.cells.row(rows[0])) if is_quoted else ""
            self.table.skip(kind, what, self.table.lines[rows], start)
            self.dropped.update(rows)

    def kept(self) -> pl.Series:
        return self.has_cells.clone().scatter(sorted(self.dropped), False)

    def apply(self) -> None:
        table, keep = self.table, self.kept()
        if count_cells(self.header) == table.cells.width == 1:
            keep |= ~self.has_cells  # With one column, an empty line is how a missing value looks.
        elif table.lines is not None:
            table.skip("empty_rows", "empty", table.lines.filter(~self.has_cells))
        if not keep.all():
            table.keep_rows(keep)


def drop_furniture(body: Body) -> None:
    is_one_column = count_cells(body.header) < 2
    if body.table.cells.is_empty() or (is_one_column and not body.valued):
        return
    repeats = _repeated_headers(body)
    body.drop("repeated_header", "the header again", repeats, is_quoted=False)
    if is_one_column:
        return  # Each of its rows is as sparse as a heading or a footer.
    body.drop("title", "headings between the rows", _headings(body, repeats))
    body.drop("footer", "a footer", _footer(body))
    totals = find_totals(body.table, body.kept(), body.valued)
    body.drop("totals", "totals", totals, is_quoted=False)
    _refuse_other_tables(body)


def _repeated_headers(body: Body) -> list[int]:
    table, header = body.table, folded(body.header)
    # A column of values seldom holds a name by chance, so few rows need a closer look.
    probe = next((place for place in body.valued if body.header[place]), body.first_place)
    name, cells = str(body.header[probe]), table.cells.to_series(probe)
    # Where files were joined, a byte order mark keeps the first name's quotes from being taken off.
    suspects = cells.is_in([name, name.lower(), name.upper(), name.title(), f'"{name}"']).arg_true()
    repeats = [place for place, row in body.rows(suspects).items() if folded(row) == header]
    if not body.valued and _all_names_recur(body, repeats):
        raise TableError(
            f"{table.name}, {table.places([table.origin.header_line or 1])}: each of its cells "
            "recurs below, so it holds values where the column names should be. Add the names."
        )
    return repeats


def _all_names_recur(body: Body, repeats: list[int]) -> bool:
    named = zip(body.table.cells, body.header, strict=True)
    return all((column == name).sum() > len(repeats) for column, name in named if name)


def _headings(body: Body, repeats: list[int]) -> list[int]:
    """Lone words that lead up to a repeated header, or that stand where a value should."""
    found = []
    for repeat in repeats:
        above = body.rows(range(repeat - 1, repeat - 1 - _MOST_HEADING_ROWS, -1))
        lone = [place for place, row in above.items() if _is_remark(body, row)]
        # Without a gap, or a cell out of place, it could be the last row of the table before.
        for place in lone:
            if any(other > place and other not in lone for other in above):
                break
            if _stands_out(body, place, above[place]):
                found += [each for each in lone if each >= place]
    if body.first_place in body.valued:
        others = body.table.cells[:, body.first_place + 1 :]
        if 0 not in others.null_count().row(0):
            is_lone = others.select(pl.all_horizontal(pl.all().is_null())).to_series()
            last = (~is_lone).arg_true().last() or 0
            lone_rows = body.rows(is_lone[:last].arg_true()[:_MOST_SUSPECTS])
            found += [place for place, row in lone_rows.items() if _is_remark(body, row)]
    return found


def _is_remark(body: Body, row: Row) -> bool:
    return (
        count_cells(row) == 1
        and shape(first_cell(row)) == WORD
        and not first_cell(row)[0].isdigit()
    )


def _stands_out(body: Body, place: int, row: Row) -> bool:
    """Whether a sparse row is unlike a row of data that merely lacks its other cells."""
    start, at = first_cell(row), next(at for at, cell in enumerate(row) if cell)
    if at in body.valued and shape(start) == WORD:
        return True
    column = body.table.cells.to_series(at)
    above = sample_of(column[: max(place - _MOST_HEADING_ROWS, 1)].drop_nulls()).to_list()
    if _FOOTNOTE.match(start):
        return not any(map(_FOOTNOTE.match, above))
    if shape(start) != WORD or (column == start).sum() > 1:
        return False
    most_words = max((len(cell.split()) for cell in above), default=0)
    has_few_gaps = (~body.has_cells).sum() <= max(2, _MOST_GAPS * len(column))
    follows_gap = has_few_gaps and place > 0 and not body.has_cells[place - 1]
    return follows_gap or len(start.split()) >= max(4, 2 * most_words)


def _footer(body: Body) -> list[int]:
    """The sparse rows at the end, from the first of them that stands out."""
    n_rows = len(body.table.cells)
    last_rows = body.rows(range(n_rows - 1, max(n_rows - _MOST_FOOTER_ROWS, 0), -1))
    tail = dict(takewhile(lambda item: _may_be_footer(body, item[1]), last_rows.items()))
    standing_out = [place for place, row in tail.items() if _stands_out(body, place, row)]
    return [place for place in tail if standing_out and place >= standing_out[-1]]


def _may_be_footer(body: Body, row: Row) -> bool:
    n_cells, n_names = count_cells(row), count_cells(body.header)
    has_values = 2 * count_values(row, body.valued) > len(body.valued)
    if _FOOTNOTE.match(first_cell(row)):
        return n_cells < n_names or (bool(body.valued) and not has_values)
    return n_cells == 1 or (3 * n_cells <= n_names and not has_values)


def _refuse_other_tables(body: Body) -> None:
    """Other names, or the same in another order, would put the rows below in the wrong columns."""
    table, names = body.table, [name for name in body.header if name]
    probe = next(iter(body.valued), body.first_place)
    is_suspect = table.cells.to_series(probe).is_in(names) | ~body.has_cells.shift(
        1, fill_value=True
    )
    for place, row in body.rows(is_suspect.arg_true()[:_MOST_SUSPECTS]).items():
        is_reordered = set(folded(row)) == set(folded(body.header))
        if is_reordered or is_names(row, body.valued, at_least=2):
            message = "another table starts here, with other columns. Save each in its own file."
            raise table.error(message, place)
