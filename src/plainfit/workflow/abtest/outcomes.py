"""An A/B test's outcomes, as numbers."""

import re
from typing import Any

import polars as pl

from plainfit.tables.inference import read_columns
from plainfit.tables.raw import RawTable, listed, quoted
from plainfit.tables.spelling import NO, YES, find_label, words_of

_NAMES_TRIALS = re.compile(
    r"(n |num |number of |total |unique )?(visitors|users|participants|recipients|trials)"
    r"|sample size"
)


def as_outcomes(table: RawTable, column: pl.Series, success: Any) -> pl.Series:
    """Numbers stay as they are. Of labels, the one that means success is 1 and the others are 0."""
    name, values = quoted(column.name), column.drop_nulls().unique().sort()
    if column.dtype.is_temporal():
        raise table.error(f"the outcome {name} holds dates. Choose a number, or a yes or no.")
    if len(values) < 2:
        cure = "If an empty cell means no, fill it in" if column.has_nulls() else "Choose another"
        raise table.error(f"the outcome {name} has no two different values. {cure}.")
    if success is not None:
        return (column == find_label(success, values, "--success")).cast(pl.Float64)
    if column.dtype.is_numeric():
        return column.cast(pl.Float64)
    yes = [value for value in values if value.casefold() in YES]
    no = [value for value in values if value.casefold() in NO]
    if len(yes) + len(no) < len(values) and not (len(values) == 2 and yes):
        raise table.error(
            f"the outcome {name} holds {listed(values)}. Name the one that counts with --success."
        )
    return column.is_in(yes).cast(pl.Float64)


def find_trials(table: RawTable, outcomes: pl.Series, taken: list[str]) -> pl.Series | None:
    """A column such as "visitors", which shows that each row is a total, perhaps of one day."""
    if not outcomes.dtype.is_integer() or not (outcomes > 1).any() or (outcomes < 0).any():
        return None
    for name in table.cells.columns:
        if name not in taken and _NAMES_TRIALS.fullmatch(" ".join(words_of(name))):
            trials = read_columns(table, [name])[0][name]
            if trials.dtype.is_integer() and (trials >= outcomes).all():
                message = f"Took {quoted(name)} as the --trials, so each row is a total of users."
                table.note("trials_found", message, name)
                return trials
    return None


def check_counts(table: RawTable, successes: pl.Series, trials: pl.Series) -> None:
    """Rows of totals need whole numbers, and no more successes than trials."""
    for column in (successes, trials):
        numbers = column if column.dtype.is_numeric() else pl.repeat(-1, len(column), eager=True)
        if len(rows := ((numbers < 0) | (numbers % 1 != 0)).fill_null(True).arg_true()):
            found = f"with --trials, column {quoted(column.name)} must hold a count in every row"
            raise table.error(f"{found}. Give successes, not rates.", rows[0])
    if (is_over := successes > trials).any():
        found = f"{quoted(successes.name)} exceeds {quoted(trials.name)}"
        raise table.error(f"{found}. Check that they are not swapped.", is_over.arg_true()[0])
