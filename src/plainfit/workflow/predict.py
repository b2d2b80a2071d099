"""A table's rows with a model's predictions beside them."""

from pathlib import Path
from typing import Any

import polars as pl

from plainfit.store import load
from plainfit.table_model import TableClassifier, TableModel
from plainfit.tables.raw import RawTable, quoted


def load_table_model(path: Path) -> TableModel:
    model = load(path)
    if not isinstance(model, TableModel):
        raise ValueError(
            f"{path} holds a {type(model).__name__}, which does not know how to read a table. Use "
            "it from Python with plainfit.load, or make a model with `plainfit train`."
        )
    return model


def predict_rows(model: TableModel, table: RawTable) -> tuple[pl.DataFrame, list[str]]:
    """The table as it was written with the new columns after it, and the names of those."""
    predicted, probabilities = model.predict_columns(model.read_columns(table))
    added = [_as_series("prediction", predicted)]
    if isinstance(model, TableClassifier) and probabilities is not None:
        labels = _as_series("label", model.classes_).cast(pl.String)
        added += [
            pl.Series(f"probability_{label}", probabilities[:, k]) for k, label in enumerate(labels)
        ]

    cells, names = table.cells, [column.name for column in added]
    for name in [name for name in names if name in cells.columns]:
        free = f"input_{name}"
        while free in cells.columns:
            free = f"input_{free}"
        table.note("renamed", f"The table's own {quoted(name)} is now {quoted(free)}.", name)
        cells = cells.rename({name: free})
    return cells.hstack(added), names


def _as_series(name: str, values: Any) -> pl.Series:
    return pl.Series(name, values.tolist() if values.dtype == object else values)
