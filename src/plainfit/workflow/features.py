"""Which columns a model may learn from."""

import re

import polars as pl

from plainfit.tables.raw import RawTable, listed, quoted
from plainfit.tables.readings import Reading

_NEARLY_ALL = 0.95
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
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
    "text": "free text, which the models cannot use",
    "constant": "no two different values",
}


def useful_columns(
    table: RawTable, columns: pl.DataFrame, readings: dict[str, Reading]
) -> list[str]:
    """The names of the columns worth learning from. The others get a note."""
    reasons = {
        column.name: _reason_to_leave_out(column, readings[column.name]) for column in columns
    }
    for kind, reason in _REASONS.items():
        if names := [name for name, found in reasons.items() if found == kind]:
            table.note(kind, f"Left out {listed(names, 20)}: {reason}.", *names)
    useful = [name for name, reason in reasons.items() if reason is None]
    if not useful:
        found = "; ".join(
            f"{quoted(name)} has {_REASONS[str(kind)]}" for name, kind in list(reasons.items())[:3]
        )
        raise table.error(f"no column is left to learn from: {found}. Add one, or name --features.")
    for name in useful:
        if columns[name].dtype.is_integer() and _counts_rows(columns[name]):
            message = f"Column {quoted(name)} rises by 1 from row to row, and was kept."
            table.note("row_number", f"{message} If it only numbers the rows, --drop it.", name)
    return useful


def _reason_to_leave_out(column: pl.Series, reading: Reading) -> str | None:
    if reading.kind == "text":
        return "text"
    if column.null_count() in (0, len(column)) and column.min() == column.max():
        return "constant"
    return "identifier" if _is_identifier(column, reading) else None


def _is_identifier(column: pl.Series, reading: Reading) -> bool:
    """Labels that never repeat teach nothing. Numbers that never repeat may be a measurement, so
    their name must say that they are not."""
    if reading.kind == "category":
        return _is_distinct(column)
    words = [word.lower() for word in _WORDS.findall(column.name)]
    if reading.kind != "number" or not words:
        return False
    is_key = words[-1] in _KEY_WORDS or words[0] == "id"
    if not (is_key or words[-1] in _NUMBERING_WORDS or words[-1].endswith("id")):
        return False
    if not ((column % 1 == 0).all() and _is_distinct(column)):
        return False
    numbers = column.drop_nulls().cast(pl.Float64).to_numpy()
    return is_key or bool(numbers.max() - numbers.min() < 1.25 * len(column))


def _is_distinct(column: pl.Series) -> bool:
    return column.drop_nulls().n_unique() >= _NEARLY_ALL * len(column)


def _counts_rows(column: pl.Series) -> bool:
    return column[0] in (0, 1) and not column.has_nulls() and (column.diff() == 1).all()
