"""A table's rows with a model's predictions beside them."""

import os
from typing import Any

import polars as pl

from plainfit.store import load
from plainfit.table_model import TableClassifier, TableModel, TableRegressor
from plainfit.tables.raw import RawTable
from plainfit.workflow.output import beside_input
from plainfit.workflow.wording import percent


def load_table_model(path: str | os.PathLike[str]) -> TableModel:
    model = load(path)
    if not isinstance(model, TableModel):
        raise ValueError(
            f"{path} holds a {type(model).__name__}, which does not know how to read a table. Use "
            "it from Python with plainfit.load, or make a model with `plainfit train`."
        )
    return model


def predict_rows(
    model: Any, table: RawTable, interval: float | None = None
) -> tuple[pl.DataFrame, list[str]]:
    """The table as it was written with the new columns after it, and the names of those."""
    if interval is not None and not isinstance(model, TableRegressor):
        raise ValueError("--interval is for a model of numbers, but this one predicts classes.")
    if interval is not None and not 0 < interval < 1:
        raise ValueError(f"--interval is {interval:g}, but must be a share such as 0.9.")
    outputs = model.predict_columns(model.read_columns(table))
    if isinstance(model, TableClassifier):
        labels = _as_series("prediction", model.classes_)
        added = [labels.gather(model.decide(outputs))]
        for k, label in enumerate(labels.cast(pl.String)):
            added.append(pl.Series(f"probability_{label}", outputs[:, k]))
    else:
        added = [pl.Series("prediction", outputs)]
    if interval is not None:
        lower, upper = model.interval_around(outputs, interval).T
        added += [pl.Series("prediction_lower", lower), pl.Series("prediction_upper", upper)]
        _note_coverage(table, model.training_, interval)
    return beside_input(table, added), [column.name for column in added]


def _note_coverage(table: RawTable, training: dict[str, Any], level: float) -> None:
    if checked := training.get("coverage"):
        nearest = min(checked, key=lambda each: abs(each["level"] - level))
        found = f"The {percent(nearest['level'])} intervals held {percent(nearest['covered'])}"
        table.note(
            "coverage", f"{found} of training's {training['held_out_rows']:,} held-out rows."
        )


def _as_series(name: str, values: Any) -> pl.Series:
    return pl.Series(name, values.tolist() if values.dtype == object else values)
