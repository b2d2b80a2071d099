"""What is to be predicted: the task, and the target as labels or as numbers."""

import polars as pl

from plainfit.tables.numbers import is_whole
from plainfit.tables.raw import RawTable, counted, listed, quoted
from plainfit.tables.readings import Reading
from plainfit.workflow.choices import CLASSIFICATION, REGRESSION

_MOST_NUMBERS_AS_CLASSES = 10
_MOST_NUMBERS_IN_DOUBT = 50
MOST_CLASSES = 1000
_FEWEST_ROWS = 10


def prepare_target(
    table: RawTable, target: pl.Series, reading: Reading, task: str | None
) -> tuple[str, pl.Series]:
    """The task, inferred if it is None, and the target in the type that the task needs."""
    name, present = quoted(target.name), target.drop_nulls()
    if reading.kind == "date":
        raise table.error(f"the target {name} holds dates. Predict a number of days instead.")
    if present.is_empty():
        raise table.error(f"the target {name} has no values.")
    if (n_values := present.n_unique()) == 1:
        raise table.error(
            f"the target {name} has a single value, {quoted(present[0])}, so there is nothing to "
            "learn. Add rows with other values."
        )
    if len(present) < _FEWEST_ROWS:
        have = f"{counted(len(present), 'row')} with a target"
        raise table.error(f"it has {have}; training and scoring need at least {_FEWEST_ROWS}.")
    note_missing_targets(table, target)

    task = task or _infer_task(table, present, reading)
    if task == REGRESSION:
        return task, _as_numbers(table, target, reading)
    if n_values > min(MOST_CLASSES, max(_MOST_NUMBERS_AS_CLASSES, len(present) // 2)):
        raise table.error(
            f"the target {name} has {n_values:,} different values in {len(present):,} rows, too "
            f"many to be classes: {listed(present.unique(maintain_order=True), 3)}. Choose another "
            "--target, or pass --task regression if they are numbers."
        )
    if table.cells[target.name].dtype == pl.Boolean:
        return task, table.cells[target.name]
    return task, as_labels(target)


def note_missing_targets(table: RawTable, target: pl.Series) -> None:
    if target.has_nulls():
        rows = target.is_null().arg_true()
        where = table.place_of(rows)
        message = f"Left out {counted(len(rows), 'row')} with no {quoted(target.name)}: {where}."
        table.note("missing_target", message, target.name)


def _infer_task(table: RawTable, present: pl.Series, reading: Reading) -> str:
    n_values = present.n_unique()
    if reading.kind != "number" or n_values == 2:
        return CLASSIFICATION
    if not is_whole(present) or n_values > min(_MOST_NUMBERS_IN_DOUBT, len(present) // 2):
        return REGRESSION
    is_few = n_values <= _MOST_NUMBERS_AS_CLASSES
    task, other = (CLASSIFICATION, REGRESSION) if is_few else (REGRESSION, CLASSIFICATION)
    found = f"The target {quoted(present.name)} has {n_values} different whole numbers"
    table.note("task", f"{found}: chose {task}. The alternative is --task {other}.", present.name)
    return task


def _as_numbers(table: RawTable, target: pl.Series, reading: Reading) -> pl.Series:
    numbers = target.cast(pl.Float64, strict=False)
    is_word = target.is_not_null() & ~numbers.is_finite().fill_null(False)
    if reading.kind != "number" and is_word.any():
        row = is_word.arg_true()[0]
        found = f"the target {quoted(target.name)} holds {quoted(target[row])}"
        raise table.error(
            f"{found}, but regression needs numbers. Correct it, or drop --task.", row
        )
    return numbers


def as_labels(target: pl.Series) -> pl.Series:
    if target.dtype.is_float():
        return target.cast(pl.Int64 if is_whole(target) else pl.String)
    return target
