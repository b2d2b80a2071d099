"""Users with several rows. Their rows are alike, so counting each would overstate the evidence."""

import re

import polars as pl

from plainfit.tables.markers import MISSING_LABELS
from plainfit.tables.raw import RawTable, counted, listed, quoted
from plainfit.tables.readings import Reading, read_column

PER_UNIT = ("mean", "sum", "max")
_NAMES_A_USER = re.compile(
    r"(user|customer|visitor|client|account|member|subject|participant|patient|player)"
    r"(id|uuid|key|no|number)?|(device|cookie|anonymous|distinct)id|uid"
)
_FEWEST_USERS = 10


def read_units(table: RawTable, name: str) -> pl.Series:
    """As they are written: as numbers, long identifiers would round to each other."""
    column = table.cells[name]
    if column.dtype.is_integer():
        return column
    return read_column(table, name, Reading("category", MISSING_LABELS))


def find_unit(table: RawTable, arms: pl.Series, taken: list[str]) -> str | None:
    """A column that is named for users, has repeats, and keeps each user to one arm."""
    for name in table.cells.columns:
        if name in taken or not _NAMES_A_USER.fullmatch(re.sub(r"[\W_]", "", name.lower())):
            continue
        rows = pl.DataFrame({"unit": read_units(table, name), "arm": arms}).drop_nulls()
        if not _FEWEST_USERS <= rows["unit"].n_unique() < len(rows):
            continue
        repeats = rows.group_by("unit").agg(pl.len(), pl.n_unique("arm")).filter(pl.col("len") > 1)
        n_mixed = int((repeats["arm"] > 1).sum())
        if n_mixed <= 0.1 * rows["unit"].n_unique():
            message = f"Took {quoted(name)} as the --unit, since its values repeat."
            table.note("unit_found", message, name)
            return name
        message = (
            f"{n_mixed:,} values of {quoted(name)} are in more than one arm, so rows were taken to "
            "be assigned one by one. If users were assigned, pass --unit."
        )
        table.note("repeated_users", message, name)
    return None


def one_row_a_unit(table: RawTable, rows: pl.DataFrame, name: str, per_unit: str) -> pl.DataFrame:
    """From and to the columns "arm" and "outcome"; the first also has "unit"."""
    if n_unnamed := rows["unit"].null_count():
        message = f"Left out {counted(n_unnamed, 'row')} with no {quoted(name)}."
        table.note("missing_unit", message, name)
    outcome = pl.col("outcome")
    units = (
        rows.drop_nulls("unit")
        .group_by("unit", maintain_order=True)
        .agg(
            pl.first("arm"),
            pl.when(outcome.count() > 0).then(getattr(outcome, per_unit)()).alias("outcome"),
            is_mixed=pl.col("arm").min() != pl.col("arm").max(),
        )
    )
    if len(mixed := units.filter("is_mixed")["unit"]):
        message = (
            f"Left out {counted(len(mixed), 'user')} of {len(units):,} for being in more than one "
            f"arm: {listed(mixed, 3)}. Check how users were assigned."
        )
        table.note("mixed_users", message, name)
    return units.filter(~pl.col("is_mixed"))["arm", "outcome"]
