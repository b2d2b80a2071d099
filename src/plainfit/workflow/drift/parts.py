"""What is to be compared: some rows as the reference, and the parts held against them."""

from dataclasses import dataclass, field

import polars as pl

from plainfit.tables.readings import Reading


@dataclass
class Parts:
    """Columns that have been read, under the same names in every frame.

    reference_name, compared : a table's name or a period's label for each frame.
    sample : the rows that show what kind of column each one is.
    gone, added : the columns that only the reference has, and those that it lacks.
    """

    reference_name: str
    reference: pl.DataFrame
    compared: dict[str, pl.DataFrame]
    sample: pl.DataFrame
    readings: dict[str, Reading]
    by: str | None = None
    period: str | None = None
    gone: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
