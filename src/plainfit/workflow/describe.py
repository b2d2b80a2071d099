"""What a table holds, and how it was read."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import polars as pl

from plainfit._data.prose import A_WORD
from plainfit.tables.account import Account, ColumnAccount, how_read
from plainfit.tables.inference import read_columns
from plainfit.tables.options import ReadOptions
from plainfit.tables.raw import RawTable, counted, has_plain_cells, listed, log_notes, quoted
from plainfit.tables.sources import open_table
from plainfit.tables.spelling import as_names
from plainfit.workflow.wording import number, percent, shortened

_COMMONEST_LISTED, _COMMONEST_SHOWN, _LONGEST_LABEL = 10, 3, 20


@dataclass(repr=False)
class Description:
    """What `describe` returns. Printing it shows a line for each column.

    Attributes
    ----------
    rows : int
    columns : list of dict
        Each has `name`, `kind`, `missing`, `distinct` and `reading`. Numbers add `mean`, `std`,
        `min`, `median` and `max`; dates `min` and `max` in ISO form; categories `commonest`, a list
        of `value` and `count`; text `mean_words`. What an empty column lacks is None.
    account : Account
        How the file was read, with its `notes`.
    """

    rows: int
    columns: list[dict[str, Any]]
    account: Account

    def as_json(self) -> dict[str, Any]:
        """What `plainfit describe --json` prints."""
        file = self.account.as_json()
        del file["columns"], file["rows"]
        warnings = file.pop("notes")
        return {"rows": self.rows, "columns": self.columns, "file": file, "warnings": warnings}

    def as_rows(self) -> list[tuple[str, str, str, str]]:
        """A header, and each column in words."""
        rows = [
            (each["name"], each["kind"], f"{each['missing']:,}", _in_words(each, self.rows))
            for each in self.columns
        ]
        return [("column", "kind", "missing", "summary"), *rows]

    def __repr__(self) -> str:
        lines = ("{} ({}, {} missing): {}".format(*row) for row in self.as_rows()[1:])
        return "\n".join([counted(self.rows, "row"), *lines])


def describe(
    table: Any,
    *,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    categorical: Collection[str] = (),
) -> Description:
    """Read a table as `train` would, and sum up each column.

    Parameters
    ----------
    table : a path, a pandas, Polars or Arrow frame, or a dict of columns
    encoding, sheet, decimal, date_order, categorical
        As for `read_table`.

    Examples
    --------
    >>> describe({"town": ["Lyon", "Oslo", "Lyon"], "rain": ["1,5", "NA", "2,5"]})
    3 rows
    town (category, 0 missing): 2 values: 'Lyon' 66.7%, 'Oslo' 33.3%
    rain (number, 1 missing): 1.5 to 2.5, mean 2 (decimal comma)
    """
    options = ReadOptions(encoding, decimal, date_order, as_names(categorical), sheet)
    description = describe_table(open_table(table, options))
    log_notes(description.account.notes)
    return description


def describe_table(table: RawTable) -> Description:
    if nested := [column.name for column in table.cells if not has_plain_cells(column)]:
        message = f"Left out {listed(nested)}: its cells are not single numbers, dates or strings."
        table.note("nested", message, *nested)
    frame, _ = read_columns(table, [name for name in table.cells.columns if name not in nested])
    account = how_read(table)
    columns = [_sum_up(frame[column.name], column) for column in account.columns]
    return Description(len(table.cells), columns, account)


def _sum_up(column: pl.Series, account: ColumnAccount) -> dict[str, Any]:
    values = column.drop_nulls()
    summary = _SUMMARIES[account.kind](values)
    return vars(account) | {"distinct": values.n_unique()} | summary


def _of_numbers(values: pl.Series) -> dict[str, Any]:
    floats = values.cast(pl.Float64)
    found: dict[str, Any] = {"mean": floats.mean(), "std": floats.std()}
    found |= {"min": values.min(), "median": floats.median(), "max": values.max()}
    return {
        key: None if each is None or not math.isfinite(each) else each
        for key, each in found.items()
    }


def _of_dates(values: pl.Series) -> dict[str, Any]:
    # Spelled by Polars, as Python has no year beyond 9999.
    spelling = "%Y-%m-%d" if values.dtype == pl.Date else "%Y-%m-%dT%H:%M:%S%.f"
    ends = values.to_frame().select(min=pl.first().min(), max=pl.first().max())
    return ends.select(pl.all().dt.to_string(spelling)).row(0, named=True)


def _of_categories(values: pl.Series) -> dict[str, Any]:
    counts = values.alias("value").value_counts().sort("count", "value", descending=[True, False])
    return {"commonest": counts.head(_COMMONEST_LISTED).to_dicts()}


def _of_text(values: pl.Series) -> dict[str, Any]:
    return {"mean_words": values.str.count_matches(A_WORD).mean()}


_SUMMARIES = {
    "number": _of_numbers,
    "date": _of_dates,
    "category": _of_categories,
    "text": _of_text,
}


def _in_words(column: dict[str, Any], n_rows: int) -> str:
    kind, n_present = column["kind"], n_rows - column["missing"]
    if not n_present:
        return "empty"
    if kind == "number":
        low, high, mean = (_spell(column[key]) for key in ("min", "max", "mean"))
        words = f"{low} to {high}, mean {mean}"
    elif kind == "date":
        words = f"{column['min']} to {column['max']}"
    elif kind == "text":
        words = (
            f"{counted(column['distinct'], 'value')} of {column['mean_words']:.0f} words on average"
        )
    else:
        shares = (
            f"{quoted(shortened(label, _LONGEST_LABEL))} {percent(count / n_present)}"
            for label, count in map(dict.values, column["commonest"][:_COMMONEST_SHOWN])
        )
        words = f"{counted(column['distinct'], 'value')}: {', '.join(shares)}"
    return f"{words} ({column['reading']})" if column["reading"] else words


def _spell(value: float | None) -> str:
    if isinstance(value, int) and abs(value) < 10_000:
        return str(value)  # Perhaps a year.
    return number(math.nan if value is None else value)
