"""Which columns a model may learn from."""

import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from plainfit._data.prose import A_WORD
from plainfit.preprocessing._clocks import are_times
from plainfit.tables.numbers import is_whole
from plainfit.tables.raw import Note, RawTable, listed, quoted, sample_of
from plainfit.tables.readings import Reading
from plainfit.tables.spelling import words_of

_NEARLY_ALL = 0.95
_MANY_GROUPS = 20
_FEW_DATES = 5
_WORDS_OF_A_PHRASE = 3
_PANDAS_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0(\.\d+)?")
_KEY_WORDS = {"id", "uid", "uuid", "guid", "rowid", "userid", "pid", "key"}
_PEOPLE = {
    *("account", "client", "customer", "employee", "member", "participant", "passenger"),
    *("patient", "person", "respondent", "subject", "user"),
}
# These also end the names of measurements (price index), so their values must look numbered too.
_NUMBERING_WORDS = {
    *("#", "code", "idx", "index", "instant", "no", "nr", "num", "number", "seq", "serial", "sno"),
    *("line", "obs", "observation", "record", "row", "rownames", "rownum", "unnamed"),
    *("case", "invoice", "item", "order", "sample", *_PEOPLE),
}
REASONS = {
    "identifier": "a different value in nearly every row, like an identifier",
    "row_number": "it only numbers the rows (--features would keep it)",
    "constant": "no two different values",
}


def useful_columns(
    table: RawTable, columns: pl.DataFrame, readings: dict[str, Reading]
) -> tuple[list[str], dict[str, str]]:
    """The names of the columns worth learning from, and why each other is not. Those get a note.

    Nothing here looks at the target.
    """
    kinds = {column.name: reason_to_leave_out(column, readings[column.name]) for column in columns}
    useless = {
        name: str(kind)
        for name, kind in kinds.items()
        if kind in REASONS and not (columns[name].dtype == pl.String and are_times(columns[name]))
    }
    if len(useless) == len(kinds):  # Then 1, 2, 3, … is the dose or the day that is asked about.
        useless = {name: kind for name, kind in useless.items() if kind != "row_number"}
    table.notes += left_out_notes(useless, REASONS)
    reasons = {name: REASONS[kind] for name, kind in useless.items()}
    phrases = [
        name
        for name, kind in useless.items()
        if kind == "identifier" and _has_phrases(columns[name])
    ]
    hint = f"To learn from the words of {listed(phrases)}, pass --text."
    if len(useless) == len(kinds):
        found = "; ".join(f"{quoted(name)} has {why}" for name, why in list(reasons.items())[:3])
        cure = hint if phrases else "Add one, or name --features."
        raise table.error(f"no column is left to learn from: {found}. {cure}")
    if phrases:
        table.note("phrases", hint, *phrases)
    return [name for name in kinds if name not in useless], reasons


def _has_phrases(column: pl.Series) -> bool:
    """Whether most cells have several words, as names, titles and short reviews do."""
    if column.dtype != pl.String:
        return False
    words: Any = sample_of(column.drop_nulls()).str.count_matches(A_WORD).median()
    return bool(words >= _WORDS_OF_A_PHRASE)


def left_out_notes(kinds: Mapping[str, str | None], reasons: Mapping[str, str]) -> list[Note]:
    """A note for each of the reasons that is some column's kind."""
    columns = {kind: [name for name in kinds if kinds[name] == kind] for kind in reasons}
    return [
        Note(kind, names, f"Left out {listed(names, 20)}: {reasons[kind]}.")
        for kind, names in columns.items()
        if names
    ]


def note_dates(table: RawTable, columns: pl.DataFrame) -> None:
    """A random split lets a model fill in a gap between days, which is easier than the future."""
    if names := [c.name for c in columns if c.dtype.is_temporal() and c.n_unique() > _FEW_DATES]:
        cure = f"If the model is to predict later rows, pass --time {quoted(names[0])}"
        table.note("split", f"Rows were held out whatever their date. {cure}.", names[0])


def note_groups(table: RawTable, columns: pl.DataFrame) -> None:
    """A random split lets a model recognise a person, which is easier than meeting a new one."""
    for column in columns:
        words = words_of(column.name)
        is_key = bool(words) and (words[-1] in _KEY_WORDS or words[-1] in _PEOPLE)
        if is_key and _MANY_GROUPS <= column.n_unique() < _NEARLY_ALL * len(column):
            found = f"Held-out rows share values of {quoted(column.name)} with training rows"
            cure = f"If the model is to predict for new ones, pass --group {quoted(column.name)}"
            table.note("split", f"{found}. {cure}.", column.name)


def reason_to_leave_out(column: pl.Series, reading: Reading) -> str | None:
    if column.null_count() in (0, len(column)) and column.min() == column.max():
        return "constant"
    if reading.kind == "text":
        return "text"
    if _is_identifier(column, reading):
        return "identifier"
    return "row_number" if reading.kind == "number" and _numbers_rows(column) else None


def _is_identifier(column: pl.Series, reading: Reading) -> bool:
    """Labels that never repeat teach nothing. Numbers that never repeat may be a measurement, so
    their name must say that they are not."""
    if reading.kind == "category":
        return _is_distinct(column)
    if _PANDAS_INDEX.fullmatch(column.name) and reading.kind == "number":
        return is_whole(column)
    words = words_of(column.name)
    if reading.kind != "number" or not words:
        return False
    is_key = words[-1] in _KEY_WORDS or words[0] == "id"
    if not (is_key or words[-1] in _NUMBERING_WORDS or words[-1].endswith("id")):
        return False
    if not (is_whole(column) and _is_distinct(column)):
        return False
    numbers = column.drop_nulls().cast(pl.Float64).to_numpy()
    return is_key or bool(numbers.max() - numbers.min() < 1.25 * len(column))


def _is_distinct(column: pl.Series) -> bool:
    return column.drop_nulls().n_unique() >= _NEARLY_ALL * len(column)


def _numbers_rows(column: pl.Series) -> bool:
    """Whether it holds 1, 2, 3, … in any order. In a file sorted by the target, that is a leak."""
    numbers = column.drop_nulls()
    first: Any = numbers.min()
    is_dense = first in (0, 1) and numbers.max() == first + len(numbers) - 1
    is_full = len(numbers) >= _NEARLY_ALL * len(column)
    return is_dense and is_full and is_whole(numbers) and numbers.n_unique() == len(numbers)
