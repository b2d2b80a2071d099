"""Rows that sum up other rows. Their label is a hint, and their numbers are the proof."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.tables.numbers import find_unit, to_numbers
from plainfit.tables.options import DECIMAL_MARKS
from plainfit.tables.raw import RawTable, sample_of
from plainfit.tables.shapes import NUMBER

type Places = NDArray[np.int64]
type Flags = NDArray[np.bool_]

_SUMS = (
    "totals?|sub-?totals?|sum|summe|zwischensumme|gesamt(summe|ergebnis)?|insgesamt|ergebnis"
    "|totaal|totale|totalt|totaux|somme|sous-total|suma|summa|razem|итого|всего|合计|合計|总计"
)
_OTHERS = "average|avg|mean|median|min(imum)?|max(imum)?|count|mittelwert|durchschnitt|moyenne"
_WHOLES = "all|overall|combined"
_LABEL = rf"(?i)^(({_SUMS})\b.*|.*\b({_SUMS})|{_WHOLES}|{_OTHERS}) ?:?$"
_BARE_SUM = re.compile(rf"(?i)({_SUMS}|{_WHOLES})")
_LONGEST_LABEL = 60
_LAST_ROWS = 100
_ROWS_WITH_SUBTOTALS = 100_000  # Longer tables are not arranged for people to read.
_MOST_COLUMNS = 20
_TOLERANCE = 1e-3  # A total may be of numbers with more digits than are shown.


def find_totals(table: RawTable, is_kept: pl.Series, valued: dict[int, str]) -> list[int]:
    """The places of the rows of totals. Rows that only look like them get a note."""
    first = len(is_kept) - _LAST_ROWS if len(is_kept) > _ROWS_WITH_SUBTOTALS else 0
    searched = first + np.flatnonzero(is_kept[first:].to_numpy())
    if len(searched) < 3:
        return []
    labels = _labels(table, searched)
    suspects = np.array(list(labels) or searched[-1:])
    if len(suspects) == len(searched) or not (labels or None in table.cells.row(int(searched[-1]))):
        return []
    data = np.flatnonzero(is_kept.clone().scatter(suspects, False).to_numpy())
    has_gap = _have_odd_gaps(table, suspects, data, valued)
    if not labels:
        return _unlabelled_total(table, suspects, data, valued) if has_gap[0] else []

    numbers = _numbers(table, valued)
    shares = _shares_of_sums(numbers, suspects, data)
    adds_up = (shares >= 0.5) | ((shares > 0) & (has_gap | (suspects > data[-1])))
    # A label is one of its column's values if some of its rows do not add up, or if it is a plain
    # "Total" in complete rows, as a census has beside "Female" and "Male".
    is_bare = np.array([bool(_BARE_SUM.fullmatch(label)) for label in labels.values()])
    is_value = (suspects < data[-1]) & (~adds_up | (is_bare & ~has_gap & (suspects > data[0])))
    values = {labels[row] for row in suspects[is_value]}

    found: list[int] = []
    for row, sums, gap in zip(suspects.tolist(), adds_up, has_gap, strict=True):
        is_summary = row > data[-1] and (
            (gap and _is_plain(labels[row]))
            or _stands_for_a_value(table, row, labels[row], valued)
            or _is_mean(numbers, row, data)
            or (bool(found) and found[-1] > data[-1])
        )
        if labels[row] not in values and (sums or is_summary):
            found.append(row)
    is_doubtful = adds_up | (
        (suspects > data[-1]) & [each not in values for each in labels.values()]
    )
    if doubtful := sorted(set(suspects[is_doubtful].tolist()) - set(found)):
        _note_doubt(table, doubtful)
    return found


def _unlabelled_total(
    table: RawTable, last: Places, data: Places, valued: dict[int, str]
) -> list[int]:
    """The last row, if it sums most columns, or two: beside its sums it may hold averages."""
    numbers = _numbers(table, valued)
    share = _shares_of_sums(numbers, last, data)[0]
    if len(data) > 3 and (share > 0.5 or share * len(numbers) >= 2):
        return list(last.tolist())
    if share:
        _note_doubt(table, last.tolist())
    return []


def _note_doubt(table: RawTable, rows: list[int]) -> None:
    table.note("totals", f"Read {table.place_of(rows)} as data. If that is a summary, remove it.")


def _labels(table: RawTable, rows: Places) -> dict[int, str]:
    """The rows with a word such as Total in one of their first cells, and that word."""
    cells = pl.all()
    is_label = (cells.str.len_bytes() <= _LONGEST_LABEL) & cells.str.contains(_LABEL)
    found = table.cells[:, :_MOST_COLUMNS][rows].select(pl.coalesce(pl.when(is_label).then(cells)))
    labels = found.to_series()
    return dict(
        zip(rows[labels.is_not_null().to_numpy()].tolist(), labels.drop_nulls(), strict=True)
    )


def _have_odd_gaps(table: RawTable, rows: Places, data: Places, valued: dict[int, str]) -> Flags:
    """Whether each row is empty in a column of labels or dates, or the first, that never is."""
    usual = table.cells[sample_of(pl.Series(data))].null_count().row(0)
    full = [
        k for k, n_empty in enumerate(usual) if not n_empty and (not k or valued.get(k) != NUMBER)
    ]
    if not full:
        return np.zeros(len(rows), bool)
    return table.cells[:, full][rows].select(pl.any_horizontal(pl.all().is_null())).to_numpy()[:, 0]


def _numbers(table: RawTable, valued: dict[int, str]) -> list[Floats]:
    """The first columns of numbers, under each decimal mark; shape (marks, rows) each."""
    places = [place for place, usual in valued.items() if usual == NUMBER][:_MOST_COLUMNS]
    columns = []
    for cells in map(table.cells.to_series, places):
        unit = find_unit(sample_of(cells).drop_nulls())
        marks = DECIMAL_MARKS if cells.str.contains(",|[.][0-9]{3}$").any() else "."
        parsed = [to_numbers(cells, mark, unit).cast(pl.Float64).to_numpy() for mark in marks]
        columns.append(np.where(np.abs(parsed) < 1e290, parsed, np.nan))
    return columns


def _shares_of_sums(numbers: list[Floats], rows: Places, data: Places) -> Floats:
    """For each row, the share of its numbers that are the sum of all data, or of its own group.

    A group is the data above the row, back to the previous one of `rows`.
    """
    ends = np.searchsorted(data, rows)
    starts = np.append(0, ends[:-1])
    n_numbers, n_of_all, n_of_group = np.zeros((3, len(rows)))
    for column in numbers:
        own = column[:, rows]
        running = np.pad(np.nancumsum(column[:, data], axis=1), ((0, 0), (1, 0)))
        n_numbers += (np.abs(own) > 0).any(axis=0)
        n_of_all += _are_near(own, running[:, -1:])
        n_of_group += _are_near(own, running[:, ends] - running[:, starts])
    n_of_group *= (ends - starts > 1) | (n_of_group == n_numbers)
    return np.asarray(np.maximum(n_of_all, n_of_group) / np.maximum(n_numbers, 1))


def _are_near(own: Floats, computed: Floats) -> Flags:
    return np.asarray((np.abs(own - computed) < _TOLERANCE * np.abs(own)).any(axis=0))


def _is_mean(numbers: list[Floats], row: int, data: Places) -> bool:
    def is_mean(column: Floats) -> bool:
        counts = np.maximum(np.isfinite(column[:, data]).sum(axis=1), 1)
        means = np.nansum(column[:, data], axis=1) / counts
        return bool(_are_near(column[:, row], means))

    return len(data) > 3 and 2 * sum(map(is_mean, numbers)) >= max(len(numbers), 1)


def _is_plain(label: str) -> bool:
    """Whether the label is just the word, unlike a name such as Total Energies."""
    return len(label.split()) == 1 or label.casefold().startswith("grand ")


def _stands_for_a_value(table: RawTable, row: int, label: str, valued: dict[int, str]) -> bool:
    return table.cells.row(row).index(label) in valued
