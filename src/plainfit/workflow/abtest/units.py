"""Users with several rows. Their rows are alike, so counting each would overstate the evidence."""

import re
from dataclasses import replace

import polars as pl

from plainfit.tables.markers import MISSING_LABELS
from plainfit.tables.raw import RawTable, counted, has_plain_cells, listed, quoted
from plainfit.tables.readings import Reading, read_column
from plainfit.tables.spelling import words_of

PER_UNIT = ("mean", "sum", "max")
_NAMES_A_USER = re.compile(
    r"(user|customer|visitor|client|account|member|subject|participant|patient|player)"
    r"(id|uuid|key|no|number)?|(device|cookie|anonymous|distinct)id|uid"
)
_IDENTIFYING_WORDS = {"id", "uuid", "guid", "email", "mail", "username", "login", "phone", "hash"}
_FEWEST_USERS, _FEWEST_GROUPS = 10, 15
_MOST_MIXED = 0.1


def read_units(table: RawTable, name: str) -> pl.Series:
    """As they are written: as numbers, long identifiers would round to each other."""
    column = table.cells[name]
    if column.dtype.is_integer():
        return column
    return read_column(table, name, Reading("category", MISSING_LABELS))


def find_unit(table: RawTable, arms: pl.Series, taken: list[str]) -> str | None:
    """A column that is named like an identifier, has repeats, and keeps each value to one arm."""
    names = [name for name in table.cells.columns if name not in taken]
    for name in sorted(names, key=lambda name: not _names_a_user(name)):
        if _names_a_user(name):
            is_unit = _are_users_assigned(table, name, arms)
        else:
            is_unit = _are_groups_assigned(table, name, arms)
        if is_unit:
            message = f"Took {quoted(name)} as the --unit, since its values repeat."
            table.note("unit_found", message, name)
            return name
    return None


def _names_a_user(name: str) -> bool:
    return bool(_NAMES_A_USER.fullmatch(re.sub(r"[\W_]", "", name.lower())))


def _rows_and_arms(table: RawTable, name: str, arms: pl.Series) -> pl.DataFrame:
    """For each value of the column, its number of "rows" and of "arms"."""
    units = read_units(replace(table, notes=[], read_as={}), name)
    rows = pl.DataFrame({"unit": units, "arm": arms}).drop_nulls()
    return rows.group_by("unit").agg(rows=pl.len(), arms=pl.n_unique("arm"))


def _are_users_assigned(table: RawTable, name: str, arms: pl.Series) -> bool:
    users = _rows_and_arms(table, name, arms)
    if len(users) < _FEWEST_USERS or users["rows"].max() == 1:
        return False
    if (n_mixed := int((users["arms"] > 1).sum())) <= _MOST_MIXED * len(users):
        return True
    message = (
        f"{n_mixed:,} values of {quoted(name)} are in more than one arm, so rows were taken to "
        "be assigned one by one. If users were assigned, pass --unit."
    )
    table.note("repeated_users", message, name)
    return False


def _are_groups_assigned(table: RawTable, name: str, arms: pl.Series) -> bool:
    """With no telling name, far fewer values must span arms than if rows had been assigned."""
    if not has_plain_cells(column := table.cells[name]) or column.dtype.is_float():
        return False
    groups = _rows_and_arms(table, name, arms)
    shares = arms.drop_nulls().unique_counts() / arms.count()
    sizes = groups["rows"].cast(pl.Float64).to_numpy()
    by_chance = len(groups) - sum((share**sizes).sum() for share in shares)
    if by_chance < _FEWEST_GROUPS or (groups["arms"] > 1).sum() > _MOST_MIXED * by_chance:
        return False
    if _IDENTIFYING_WORDS.intersection(words_of(name)[-1:]):
        return True
    message = (
        f"Rows with the same {quoted(name)} are in the same arm. If they were assigned together, "
        f"pass --unit {quoted(name)}: counting each row overstates the evidence."
    )
    table.note("repeated_users", message, name)
    return False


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
