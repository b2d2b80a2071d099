"""From a file to a typed table, in two steps.

`sources.open_table` finds the cells: `delimited` splits text into a grid, and `layout` finds the
table in it. Then `inference` decides how each column is to be read, and `readings` reads it so.
Whatever is guessed or left out gets a note; whatever the file cannot settle is an error.
"""

from plainfit.tables.read import read_table

__all__ = ["read_table"]
