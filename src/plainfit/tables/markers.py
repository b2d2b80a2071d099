"""Cells that stand for a missing value."""

from functools import cache

import polars as pl

from plainfit.tables.raw import RawTable, counted, listed, quoted

# What no real label is likely to be, and what else may stand for a missing number or date.
MISSING_LABELS = (
    *("", "NA", "N/A", "n/a", "#N/A", "#NV", "<NA>", "NaN", "nan", "NULL", "null", r"\N", "?"),
)
MISSING_VALUES = (
    *MISSING_LABELS,
    *("na", "Na", "N/a", "N.A.", "n.a.", "NAN", "Nan", "NaT", "Null", "nil", "(null)", "(blank)"),
    *("None", "none", "NONE", "missing", "Missing", "MISSING", "unknown", "Unknown", "UNKNOWN"),
    *("k.A.", "k. A.", "n.v.", "n.d.", "n/d", "N/D", "s/d", "0000-00-00", "0000-00-00 00:00:00"),
    *("-", "--", "---", "–", "—", ".", "..", "...", "…", ":", "*", "??"),
    *("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#WERT!", "#VALEUR!", "#BEZUG!"),
)


def label_markers(distinct: pl.Series) -> tuple[str, ...]:
    """The markers for a column with these labels. Among codes such as DE, NA is Namibia."""
    others = distinct.filter(~are_markers(distinct, MISSING_LABELS))
    is_code = others.str.contains("^[A-Z]{2,5}$") & ~others.is_in(
        ["YES", "NO", "OK", "TRUE", "FALSE"]
    )
    # NO is Norway if enough of the others are codes.
    if 2 * is_code.sum() > len(others) and (
        (others.filter(is_code).str.len_chars() == 2).any() or "EMEA" in others or "APAC" in others
    ):
        return tuple(each for each in MISSING_LABELS if each != "NA")
    return MISSING_LABELS


def are_markers(cells: pl.Series, markers: tuple[str, ...]) -> pl.Series:
    return cells.is_in(_as_list_value(tuple(markers))).fill_null(False)


@cache
def _as_list_value(markers: tuple[str, ...]) -> pl.Series:
    """Built once: on a wide table, building it takes longer than searching a column."""
    return pl.Series(markers, dtype=pl.String).implode()


def note_markers(table: RawTable, found: pl.Series) -> None:
    """`found` holds a column's cells that were read as missing."""
    if len(found := found.filter(found != "")):
        what = f"{listed(found.unique().sort())} as missing in {counted(len(found), 'cell')}"
        table.note("missing", f"Read {what} of column {quoted(found.name)}.", found.name)
