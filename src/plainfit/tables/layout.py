"""Finding the table in a grid of cells: its header, and the rows that are data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import polars as pl

from plainfit.tables.delimited import Grid
from plainfit.tables.numbers import to_numbers
from plainfit.tables.options import DECIMAL_MARKS
from plainfit.tables.raw import RawTable, TableError, counted, listed, quoted

Row = Sequence[str | None]

_ROWS_SEARCHED = 100
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")
_YEARS = range(1800, 2200)
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|totaal|totale|average|mean):?")


def find_table(table: RawTable, grid: Grid) -> None:
    """Give `table` the grid's data rows, under the names in its header."""
    table.cells, table.lines = grid.cells, grid.lines
    has_cells = grid.cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    filled = has_cells.arg_true()
    if filled.is_empty():
        raise table.error("the file is empty.")
    top = grid.cells[filled[:_ROWS_SEARCHED]].rows()
    n_titles = _count_title_rows(top)
    header, header_row = top[n_titles], filled[n_titles]
    if n_titles:
        start = quoted(next(cell for cell in top[0] if cell))
        message = f"Skipped {counted(n_titles, 'line')} above the header, starting with {start}."
        table.note("title", message)
    if len(filled) > n_titles + 1 and _is_data(header, top[min(n_titles + 1, len(top) - 1)]):
        message = "this line holds numbers where the column names should be. Add a line of names."
        raise table.error(message, header_row)

    position = pl.int_range(len(has_cells), eager=True)
    is_body = (position > header_row) & (position <= filled[-1])
    # With a single column, an empty line is how a missing value looks.
    is_data = is_body if grid.cells.width == 1 else is_body & has_cells
    _refuse_ragged_rows(table, grid, header_row, is_data & has_cells)
    if empty := grid.lines.filter(is_body & ~is_data).to_list():
        table.note("empty_rows", f"Skipped {counted(len(empty), 'empty line')}: {listed(empty)}.")
    names = _column_names(table, header, header_row)
    table.keep_rows(is_data)
    _drop_repeated_headers(table, header, grid.lines[header_row])
    _drop_totals(table)
    table.cells = pl.DataFrame(
        column.alias(name)
        for column, name, cell in zip(table.cells, names, header, strict=True)
        if cell or column.count()
    )


def _count_title_rows(rows: list[tuple[str | None, ...]]) -> int:
    """The header is the first row that is about as full as the rows usually are."""
    counts = [sum(cell is not None for cell in row) for row in rows]
    usual = sorted(counts)[len(counts) // 2]
    for index, (row, count) in enumerate(zip(rows, counts, strict=True)):
        lacks_only_row_names = not any(row[: usual - count]) and all(row[usual - count : usual])
        if 3 * count > 2 * usual or lacks_only_row_names:
            return index
    raise AssertionError("The median row is as full as itself.")


def _is_data(header: Row, below: Row) -> bool:
    """Whether a row has numbers where the next has, and they are not names such as 2019, 2020."""
    found, next_found = _numbers(header), _numbers(below)
    if not found or len(found) < len(next_found):
        return False
    are_years = len(found) > 1 and _is_monotonic(found) and all(each in _YEARS for each in found)
    are_places = found == list(range(len(header)))  # As pandas names the columns of an array.
    return not (are_years or are_places or (_is_scale(found) and not _is_scale(next_found)))


def _numbers(row: Row) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in row if cell and _NUMBER.fullmatch(cell)]


def _is_monotonic(numbers: list[float]) -> bool:
    return sorted(set(numbers)) in (numbers, numbers[::-1])


def _is_scale(numbers: list[float]) -> bool:
    """Whether numbers go in about even steps, as those of questions, weeks or wavelengths do."""
    steps = [abs(after - before) for before, after in pairwise(numbers)]
    return len(steps) >= 2 and _is_monotonic(numbers) and max(steps) < 1.5 * min(steps)


def _refuse_ragged_rows(table: RawTable, grid: Grid, header_row: int, is_data: pl.Series) -> None:
    """Which cell a short row lacks, or which a long row has too many, cannot be known."""
    header, width = grid.cells.row(header_row), grid.widths[header_row]
    n_named = max(place for place, cell in enumerate(header, 1) if cell)
    is_ragged = grid.widths < n_named
    for place in range(n_named, grid.cells.width):
        is_ragged |= grid.cells.to_series(place).is_not_null() & (grid.widths != width)
    if len(rows := (is_ragged & is_data).arg_true()):
        found = grid.widths[rows[0]]
        cure = "Complete or remove it" if found < width else "Quote cells that hold the separator"
        message = f"it has {counted(found, 'cell')}, but the header has {width}. {cure}."
        raise table.error(message, rows[0])


def _column_names(table: RawTable, header: Row, header_row: int) -> list[str]:
    names = [
        " ".join(unicodedata.normalize("NFC", cell).split()) if cell else f"unnamed_{place}"
        for place, cell in enumerate(header, 1)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise table.error(f"two columns are called {listed(repeated)}. Rename one.", header_row)
    return names


def _drop_repeated_headers(table: RawTable, header: Row, header_line: int) -> None:
    matches = [pl.nth(place).eq_missing(cell) for place, cell in enumerate(header) if cell]
    if len(matches) < 2 or table.lines is None or not table.cells.select(matches[0].any()).item():
        return
    is_match = table.cells.select(matches)
    is_header = is_match.select(pl.all_horizontal(pl.all())).to_series()
    if all((column & ~is_header).any() for column in is_match):
        raise TableError(
            f"{table.name}, line {header_line}: each of its cells recurs below, so it holds values "
            "where the column names should be. Add a line of names."
        )
    if lines := table.lines.filter(is_header).to_list():
        table.note("repeated_header", f"Skipped the repeated header on line {listed(lines)}.")
        table.keep_rows(~is_header)


def _drop_totals(table: RawTable) -> None:
    """Drop a last row that says "Total" if some column does add up to it."""
    if len(table.cells) < 3 or table.lines is None:
        return
    last = zip(table.cells, table.cells.row(-1), strict=True)
    if not any(cell and _TOTAL.fullmatch(cell) and (col == cell).sum() == 1 for col, cell in last):
        return
    line = table.lines[-1]
    if any(_adds_up(to_numbers(column, mark)) for column in table.cells for mark in DECIMAL_MARKS):
        table.note("totals", f"Skipped the row of totals on line {line}.")
        table.keep_rows(table.lines != line)
    else:
        table.note("totals", f"Line {line} was read as data. If it is a summary, remove it.")


def _adds_up(numbers: pl.Series) -> bool:
    total = numbers[-1]
    return bool(total) and bool(abs(numbers[:-1].sum() - total) <= 1e-3 * abs(total))
