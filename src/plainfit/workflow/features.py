"""Which columns a model may learn from."""

import re
from typing import Any

import polars as pl

from plainfit.tables.raw import RawTable, listed, quoted
from plainfit.tables.readings import Reading

_NEARLY_ALL = 0.95
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
_PANDAS_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0(\.\d+)?")
_KEY_WORDS = {"id", "uid", "uuid", "guid", "rowid", "userid", "pid", "key"}
# These also end the names of measurements (price index), so their values must look numbered too.
_NUMBERING_WORDS = {
    *("#", "code", "idx", "index", "instant", "no", "nr", "num", "number", "seq", "serial", "sno"),
    *("line", "obs", "observation", "record", "row", "rownames", "rownum", "unnamed"),
    *("account", "case", "client", "customer", "employee", "invoice", "item", "member", "order"),
    *("participant", "passenger", "patient", "person", "respondent", "sample", "subject", "user"),
}
_REASONS = {
    "identifier": "a different value in nearly every row, like an identifier",
    "row_number": "it only numbers the rows (--features would keep it)",
    "text": "free text, which the models cannot use",
    "constant": "no two different values",
}


def useful_columns(
    table: RawTable, columns: pl.DataFrame, readings: dict[str, Reading]
) -> list[str]:
    """The names of the columns worth learning from. The others get a note."""
    reasons = {
        column.name: reason_to_leave_out(column, readings[column.name]) for column in columns
    }
    if None not in reasons.values():  # Then 1, 2, 3, … is the dose or the day that is asked about.
        reasons = {name: None if why == "row_number" else why for name, why in reasons.items()}
    for kind, reason in _REASONS.items():
        if names := [name for name, found in reasons.items() if found == kind]:
            table.note(kind, f"Left out {listed(names, 20)}: {reason}.", *names)
    useful = [name for name, reason in reasons.items() if reason is None]
    if not useful:
        found = "; ".join(
            f"{quoted(name)} has {_REASONS[str(kind)]}" for name, kind in list(reasons.items())[:3]
        )
        raise table.error(f"no column is left to learn from: {found}. Add one, or name --features.")
    return useful


def reason_to_leave_out(column: pl.Series, reading: Reading) -> str | None:
    if reading.kind == "text":
        return "text"
    if column.null_count() in (0, len(column)) and column.min() == column.max():
        return "constant"
    if _is_identifier(column, reading):
        return "identifier"
    return "row_number" if reading.kind == "number" and _numbers_rows(column) else None


def _is_identifier(column: pl.Series, reading: Reading) -> bool:
    """Labels that never repeat teach nothing. Numbers that never repeat may be a measurement, so
    their name must say that they are not."""
    if reading.kind == "category":
        return _is_distinct(column)
    if _PANDAS_INDEX.fullmatch(column.name) and reading.kind == "number":
        return _is_whole(column)
    words = [word.lower() for word in _WORDS.findall(column.name)]
    if reading.kind != "number" or not words:
        return False
    is_key = words[-1] in _KEY_WORDS or words[0] == "id"
    if not (is_key or words[-1] in _NUMBERING_WORDS or words[-1].endswith("id")):
        return False
    if not (_is_whole(column) and _is_distinct(column)):
        return False
    numbers = column.drop_nulls().cast(pl.Float64).to_numpy()
    return is_key or bool(numbers.max() - numbers.min() < 1.25 * len(column))


def _is_distinct(column: pl.Series) -> bool:
    return column.drop_nulls().n_unique() >= _NEARLY_ALL * len(column)


def _is_whole(column: pl.Series) -> bool:
    return bool((column % 1 == 0).all())


def _numbers_rows(column: pl.Series) -> bool:
    """Whether it holds 1, 2, 3, … in any order. In a file sorted by the target, that is a leak."""
    numbers = column.drop_nulls()
    first: Any = numbers.min()
    is_dense = first in (0, 1) and numbers.max() == first + len(numbers) - 1
    is_full = len(numbers) >= _NEARLY_ALL * len(column)
    return is_dense and is_full and _is_whole(numbers) and numbers.n_unique() == len(numbers)
