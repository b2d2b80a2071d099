"""Whether the day, the month or the year comes first in a column's dates."""

import polars as pl

from plainfit.tables.dates import LOOKS_LIKE_DATE, possible_orders
from plainfit.tables.raw import RawTable, quoted, sample_of, text_columns

ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_NEEDS_AN_ORDER = r"^\D*\d\d?[-/.] ?\d\d?[-/.]"


def date_order(table: RawTable, cells: pl.Series) -> str:
    """The user's order, the column's own, or that of other columns; "" if none is needed."""
    if table.options.date_order:
        return table.options.date_order
    if len(orders := possible_orders(sample_of(cells))) != 1:
        cells = cells.filter(cells.str.contains(_NEEDS_AN_ORDER))
        orders = possible_orders(cells.unique())
    if len(orders) < 2:
        return "".join(orders)

    name, proven = quoted(cells.name), _orders_in_file(table)
    if len(proven) == 1 and (order := next(iter(proven))) in orders:
        like = f"like those of {quoted(proven[order])}"
        table.note(
            "date_order", f"Read the dates of {name} {ORDER_WORDS[order]}, {like}.", cells.name
        )
        return order
    raise table.error(
        f"the dates in column {name}, such as {quoted(cells[0])}, could be "
        f"{' or '.join(map(ORDER_WORDS.__getitem__, orders))}. "
        f"Pass {' or '.join(f'--date-order {order}' for order in orders)}."
    )


def _orders_in_file(table: RawTable) -> dict[str, str]:
    """Each order that a column proves, and such a column's name."""
    proven = {}
    for cells in sample_of(text_columns(table.cells)):
        dates = cells.filter(cells.str.contains(LOOKS_LIKE_DATE))
        if 2 * len(dates) > cells.count() and len(orders := possible_orders(dates)) == 1:
            proven[orders[0]] = cells.name
    return proven
