"""Reading what lies beside the inputs: targets, weights, times and groups."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.tables.inference import read_columns
from plainfit.tables.markers import MISSING_LABELS
from plainfit.tables.raw import RawTable, counted, listed, quoted
from plainfit.tables.readings import Reading, read_column
from plainfit.tables.spelling import find_columns, match_labels
from plainfit.workflow.training.rows import Rows, find_units
from plainfit.workflow.training.target import as_labels, note_missing_targets


@dataclass
class Labelled:
    """One table's usable rows, before they are numbered into units."""

    columns: pl.DataFrame
    target: Any
    weights: Any
    times: Any
    groups: Any

    @classmethod
    def read(
        cls,
        table: RawTable,
        columns: pl.DataFrame,
        is_used: pl.Series,
        target: Any,
        *,
        weight: str | None,
        time: str | None,
        group: str | None,
    ) -> Self:
        """`target` holds the used rows' values. Rows of weight 0 are left out too."""
        weights, times = _read_weights(table, weight, is_used), _read_times(table, time, is_used)
        parts: list[Any] = [
            columns.filter(is_used),
            target,
            weights,
            times,
            _read_groups(table, group, is_used),
        ]
        if weights is not None and not weights.all():
            parts = [each if each is None else each[np.flatnonzero(weights)] for each in parts]
        return cls(*parts)


def number_units(table: RawTable, parts: list[Labelled]) -> list[Rows]:
    """The rows of one table or of two, with units that are numbered alike in both."""
    inputs = pl.concat([part.columns for part in parts], how="vertical_relaxed")
    if parts[0].times is not None:  # The same inputs at another time are a new event.
        times = np.concatenate([part.times for part in parts])
        inputs = pl.DataFrame({"inputs": inputs.hash_rows(), "time": times})
    groups = [part.groups for part in parts if part.groups is not None]
    units = find_units(table, inputs, pl.concat(groups) if groups else None)
    return [
        Rows(part.columns, part.target, own, part.weights, part.times)
        for part, own in zip(parts, np.split(units, [len(parts[0].target)]), strict=False)
    ]


def _read_role(table: RawTable, name: str | None, purpose: str) -> pl.Series | None:
    """The column that an option names, as its cells suggest."""
    if name is None:
        return None
    return read_columns(table, find_columns(table, [name], purpose))[0].to_series()


def _read_groups(table: RawTable, name: str | None, is_used: pl.Series) -> pl.Series | None:
    if name is None:
        return None
    (name,) = find_columns(table, [name], "to group by")
    return read_column(table, name, Reading("category", ("",))).filter(is_used)


def _read_weights(table: RawTable, name: str | None, is_used: pl.Series) -> Floats | None:
    """The used rows' weights, with mean 1."""
    if (column := _read_role(table, name, "to weigh by")) is None:
        return None
    weights = column.cast(pl.Float64, strict=False)
    is_bad = is_used & ~(weights >= 0).fill_null(False)
    if is_bad.any() or column.dtype.is_temporal():
        row = is_bad.arg_max() or 0
        found = "missing" if column[row] is None else quoted(column[row])
        cure = "Each must be a number of at least 0"
        raise table.error(f"the weight in {quoted(column.name)} is {found}. {cure}.", row)
    values = weights.filter(is_used).to_numpy()
    if not values.any():
        raise table.error(f"every weight in {quoted(column.name)} is 0. Choose another --weight.")
    if n_zeros := int((values == 0).sum()):
        table.note("zero_weight", f"Left out {counted(n_zeros, 'row')} of weight 0.", column.name)
    values = values / values.max()
    return np.asarray(values / values[values > 0].mean())


def _read_times(table: RawTable, name: str | None, is_used: pl.Series) -> Floats | None:
    """The used rows' times, as numbers in the same order."""
    if (column := _read_role(table, name, "for --time")) is None:
        return None
    if not (column.dtype.is_numeric() or column.dtype.is_temporal()):
        found = f"{quoted(column.name)} holds labels such as {listed(column.drop_nulls()[:1])}"
        raise table.error(f"--time needs dates or numbers, but {found}. Write them as YYYY-MM-DD.")
    if (is_missing := is_used & column.is_null()).any():
        message = f"the time in {quoted(column.name)} is missing. Fill it in, or remove the row."
        raise table.error(message, is_missing.arg_max())
    moments = column.cast(pl.Datetime("us")) if column.dtype.is_temporal() else column
    return moments.filter(is_used).cast(pl.Float64).to_numpy()


def read_truth(
    table: RawTable, name: str, reading: Reading | None, classes: NDArray[Any]
) -> tuple[pl.Series, NDArray[Any], list[Any]]:
    """A further table's target, read as it was in training.

    Returns
    -------
    Which rows have one; their numbers or class indices; and the classes, with any new ones last.
    """
    (name,) = find_columns(table, [name], "with the true values")
    known = classes.tolist()
    if not known or (reading is None and type(known[0]) is int):
        reading = reading if reading and reading.kind == "number" else Reading("number")
    elif reading is None or type(known[0]) is bool:
        reading = Reading("category", MISSING_LABELS)
    column = read_column(table, name, reading)
    if not column.count():
        raise table.error(f"the target {quoted(name)} has no values to score against.")
    note_missing_targets(table, column)
    if not known:
        return column.is_not_null(), column.drop_nulls().cast(pl.Float64).to_numpy(), []

    spelled = pl.Series(known).cast(pl.String).to_list()
    labels = as_labels(column.drop_nulls()).cast(pl.String)
    if type(known[0]) is bool:
        labels = labels.replace({"0": "false", "1": "true"})
    n_notes, labels = len(table.notes), match_labels(table, labels, spelled)
    new = sorted(set(labels.unique()) - set(spelled))
    if new and labels.is_in(new).all():
        found = f"the target {quoted(name)} holds {listed(new)}"
        raise table.error(f"{found}, but the model's classes are {listed(known)}. Relabel it.")
    if new:
        del table.notes[n_notes:]
        message = f"The model never saw the class {listed(new)}, so those rows count as mistakes."
        table.note("unseen_classes", message, name)
    codes = labels.cast(pl.Enum([*spelled, *new])).to_physical().to_numpy().astype(np.intp)
    return column.is_not_null(), codes, [*known, *new]
