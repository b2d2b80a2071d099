"""From a file to a typed table, in two steps.

`sources.open_table` finds the cells: `delimited` or `workbook` gives a grid of text, and `layout`
finds the table in it. Then `inference` decides how each column is read, and `readings` reads a new
table's columns the same way. `account` says what was done.
Whatever is guessed or left out gets a note; whatever the file cannot settle is an error.
"""

from typing import TYPE_CHECKING

from plainfit._runtime.lazy import lazy_names

if TYPE_CHECKING:
    from plainfit.tables.read import read_table as read_table

__getattr__, __dir__, __all__ = lazy_names(__name__, {"read": ["read_table"]})
