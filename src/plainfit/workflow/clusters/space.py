"""A table's rows as points, with every column on one scale."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.preprocessing import StandardScaler
from plainfit.preprocessing._columns import as_numbers_or_days
from plainfit.stats._inputs import as_column
from plainfit.tables.inference import read_columns
from plainfit.tables.raw import RawTable, counted, listed, quoted
from plainfit.tables.spelling import find_columns
from plainfit.workflow.features import REASONS, left_out_notes, reason_to_leave_out

_MOST_CATEGORIES = 50
_FEWEST_ROWS = 10
_REASONS = REASONS | {
    "sparse": "most cells are missing",
    "text": "free text",
    "date": "dates count only if named in --features",
    "category": "categories describe the clusters, but shape them only if named in --features",
}


@dataclass
class Space:
    """The rows as points.

    points : numbers with mean 0 and variance 1, then a 0/1 axis for each category; NaN if missing.
    category_axes : the axes of each column of categories.
    used, describing : the columns behind the points, and the categories that had no say.
    """

    points: Floats
    axis_names: list[str]
    category_axes: list[slice]
    used: pl.DataFrame
    describing: list[pl.Series]

    def rows_to_fit(self, table: RawTable) -> NDArray[np.bool_]:
        """The complete rows, if most are: filled cells line up, and can pass for a group."""
        is_missing = np.isnan(self.points)
        is_complete, is_empty = ~is_missing.any(axis=1), is_missing.all(axis=1)
        are_enough = is_complete.sum() >= max(_FEWEST_ROWS, len(self.points) / 2)
        if n_partial := int((~is_complete & ~is_empty).sum()):
            names = [column.name for column in self.used if column.has_nulls()]
            message = (
                f"Placed {counted(n_partial, 'row')} with missing cells in {listed(names)} by the "
                "cells that are there."
            )
            filled = " To find the centres, missing cells were taken as average."
            table.note("partial_rows", message + filled * (not are_enough), *names)
        if n_empty := int(is_empty.sum()):
            message = f"Gave no cluster to {counted(n_empty, 'row')} with none of the columns."
            table.note("unplaced_rows", message)
        chosen = np.asarray(is_complete if are_enough else ~is_empty)
        if chosen.sum() < _FEWEST_ROWS:
            have = counted(int(chosen.sum()), "usable row")
            raise table.error(f"it has {have}; clustering needs at least {_FEWEST_ROWS}.")
        return chosen


def make_space(table: RawTable, features: list[str], drop: list[str]) -> Space:
    dropped = set(find_columns(table, drop, "to drop"))
    chosen = [name for name in find_columns(table, features, "to cluster") if name not in dropped]
    frame, readings = read_columns(
        table, chosen or [name for name in table.cells.columns if name not in dropped]
    )
    kinds = {name: reading.kind for name, reading in readings.items()}
    flaws = {column.name: reason_to_leave_out(column, readings[column.name]) for column in frame}
    reasons = {
        column.name: _reason_to_refuse(table, column, kinds[column.name])
        if chosen
        else _reason_to_skip(column, kinds[column.name], flaws[column.name])
        for column in frame
    }
    table.notes += left_out_notes(reasons, _REASONS)
    used = [name for name, reason in reasons.items() if reason is None]
    if not used:
        raise table.error(
            "it has no column of numbers that vary. To cluster categories or dates, name them in "
            "--features."
        )
    numeric = [name for name in used if kinds[name] != "category"]
    space = _encode(frame[used], numeric)
    space.describing = [frame[name] for name, reason in reasons.items() if reason == "category"]
    return space


def _reason_to_skip(column: pl.Series, kind: str, flaw: str | None) -> str | None:
    if flaw in _REASONS:
        return flaw
    if kind != "number":
        return kind
    if 2 * column.null_count() > len(column):
        return "sparse"
    return "constant" if column.min() == column.max() else None


def _reason_to_refuse(table: RawTable, column: pl.Series, kind: str) -> str | None:
    """A column that was asked for is used if it can be."""
    if kind == "text" or (kind == "category" and column.n_unique() > _MOST_CATEGORIES):
        raise table.error(
            f"column {quoted(column.name)} has {column.n_unique():,} different labels, and "
            f"clustering takes up to {_MOST_CATEGORIES}. Leave it out of --features."
        )
    return "constant" if column.min() == column.max() else None


def _encode(used: pl.DataFrame, numeric: list[str]) -> Space:
    blocks, names, category_axes = [], list(numeric), []
    if numeric:
        numbers = [as_numbers_or_days(as_column(used[name], name)) for name in numeric]
        blocks.append(StandardScaler().fit_transform(np.column_stack(numbers)))
    for column in used.drop(numeric):
        labels = column.drop_nulls().unique().sort()
        category_axes.append(slice(len(names), len(names) + len(labels)))
        names += [f"{column.name} = {label}" for label in labels]
        blocks += [(column == label).cast(pl.Float64).to_numpy() for label in labels]
    points = blocks[0] if not category_axes else np.column_stack(blocks)
    return Space(points, names, category_axes, used, [])
