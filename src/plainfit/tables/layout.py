"""Finding the table in a grid of cells: its header, and the rows that are data."""

from collections.abc import Sequence

import polars as pl

from plainfit.tables.furniture import Body, drop_furniture
from plainfit.tables.header import column_names, find_header, is_data
from plainfit.tables.raw import Grid, RawTable, counted
from plainfit.tables.shapes import Row, count_cells, first_cell, valued_columns

_ROWS_SEARCHED = 100
_CELLS_SEARCHED, _FEWEST_ROWS_SEARCHED = 20_000, 12


def find_table(table: RawTable, grid: Grid) -> None:
    """Give `table` the grid's data rows, under the names in its header."""
    table.cells, table.lines = grid.cells, grid.lines
    has_cells = _has_cells(grid.cells)
    if not has_cells.any():
        raise table.error("the file is empty.")
    filled = has_cells.arg_true()
    n_searched = max(
        _FEWEST_ROWS_SEARCHED, min(_ROWS_SEARCHED, _CELLS_SEARCHED // grid.cells.width)
    )
    top = filled[:n_searched]
    rows, follows_gap = grid.cells[top].rows(), (top.diff().fill_null(1) > 1).to_list()
    if grid.starts_with_prose and len(rows) > 1:
        follows_gap[1] = True
    valued = valued_columns(_typical(rows))

    found = find_header(rows, follows_gap, valued)
    header, header_row = rows[found.names], top[found.names]
    if found.data < len(rows) and is_data(header, rows[found.data]):
        message = "it holds values where the column names should be. Add a line of names."
        raise table.error(message, header_row)
    table.origin.header_line = grid.lines[header_row]
    titles = top[: found.names if found.groups is None else found.groups]
    table.skip("title", "titles above the header", grid.lines[titles], first_cell(rows[0]))
    if remarks := rows[found.names + 1 : found.data]:
        lines = grid.lines[top[found.names + 1 : found.data]]
        table.skip("units", "units or remarks under the header", lines, first_cell(remarks[0]))

    span = slice(top[found.data - 1] + 1, filled[-1] + 1)
    table.cells, table.lines = grid.cells[span], grid.lines[span]
    body = Body(table, header, valued, has_cells[span], grid.widths[span])
    drop_furniture(body)
    _refuse_ragged_rows(body, grid.widths[header_row])
    body.apply()
    names = column_names(table, header, None if found.groups is None else rows[found.groups])
    table.cells.columns = names
    is_empty = table.cells.null_count().row(0)
    unused = [
        name
        for place, (name, n_empty) in enumerate(zip(names, is_empty, strict=True))
        if name == f"unnamed_{place + 1}" != header[place] and n_empty == len(table.cells)
    ]
    if unused:
        table.cells = table.cells.drop(unused)


def _has_cells(cells: pl.DataFrame) -> pl.Series:
    if 0 in cells.null_count().row(0):
        return pl.repeat(True, len(cells), eager=True)
    return cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()


def _typical(rows: Sequence[Row]) -> Sequence[Row]:
    """The rows that are likeliest to be data: the later ones, but for titles and footers."""
    fullest = max(map(count_cells, rows))
    full = [row for row in rows if 2 * count_cells(row) > fullest]
    typical = full if len(full) > 1 else rows
    return typical[max(1, len(typical) // 3) :]


def _refuse_ragged_rows(body: Body, width: int) -> None:
    """Which cell a short row lacks, or which a long row has too many, cannot be known."""
    table, widths = body.table, body.widths
    n_named = max(place for place, cell in enumerate(body.header, 1) if cell)
    is_ragged = widths < n_named
    for place in range(n_named, table.cells.width):
        is_ragged |= table.cells.to_series(place).is_not_null() & (widths != width)
    if len(rows := (is_ragged & body.kept()).arg_true()):
        found = widths[rows[0]]
        cure = "Complete or remove it" if found < width else "Quote cells that hold the separator"
        if (widths == width + 1).all():
            cure = "If the first is the row's name, as R writes it, add a name for that column"
        message = f"it has {counted(found, 'cell')}, but the header has {width}. {cure}."
        raise table.error(message, rows[0])
