"""From a table to a scored and fitted model."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from plainfit._data.parameters import check_choice, check_integer
from plainfit.preprocessing import TableEncoder
from plainfit.table_model import TableClassifier, TableModel, TableRegressor
from plainfit.tables.inference import read_columns
from plainfit.tables.raw import RawTable, ReadOptions, log_notes
from plainfit.tables.readings import Reading
from plainfit.tables.sources import open_table
from plainfit.tables.spelling import as_names, find_columns
from plainfit.workflow.families import (
    CLASSIFICATION,
    DEFAULT_FAMILY,
    FAMILIES,
    REGRESSION,
    TASKS,
    new_estimator,
    set_if_present,
)
from plainfit.workflow.features import useful_columns
from plainfit.workflow.holdout import hold_out, score
from plainfit.workflow.target import prepare_target


def train(
    table: Any,
    target: str,
    *,
    model: str = DEFAULT_FAMILY,
    task: str | None = None,
    features: Collection[str] = (),
    drop: Collection[str] = (),
    seed: int = 0,
    verbose: int = 0,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    categorical: Collection[str] = (),
) -> TableModel:
    """Score a model on a held-out fifth of a table's rows, then fit it to all of them.

    What was decided for you is logged as a warning to the "plainfit" logger.

    Parameters
    ----------
    table : a path, a pandas, Polars or Arrow frame, or a dict of columns
    target : str
        The column to predict.
    model : str, default="forest"
        The family, as for `plainfit train --model`.
    task : "classification" or "regression", optional
        By default, labels and up to ten different whole numbers are classes.
    features : list of str, optional
        Learn from exactly these. By default, from all but identifiers, free text and constants.
    drop : list of str, optional
        Columns to leave out.
    seed : int, default=0
        Fixes the held-out rows and the model.
    verbose : int, default=0
        1 shows progress.
    encoding, decimal, date_order, categorical
        As for `read_table`.

    Returns
    -------
    TableClassifier or TableRegressor
        It predicts from raw tables, and its `training_["scores"]` are the held-out scores.
    """
    raw = open_table(table, ReadOptions(encoding, decimal, date_order, as_names(categorical)))
    problem = pose_problem(raw, str(target), task, as_names(features), as_names(drop))
    fitted = fit_all_rows(problem, assess(problem, model, seed, verbose), verbose)
    log_notes(raw.notes)
    return fitted


@dataclass
class Problem:
    """The rows that have a target, in the columns to learn from."""

    table: RawTable
    task: str
    columns: pl.DataFrame
    readings: dict[str, Reading]
    target: pl.Series


def pose_problem(
    table: RawTable, target: str, task: str | None, features: list[str], drop: list[str]
) -> Problem:
    check_choice("task", task, (None, *TASKS))
    (target,) = find_columns(table, [target], "to predict")
    chosen = find_columns(table, features, "to learn from")
    dropped = {target, *find_columns(table, drop, "to drop")}
    if target in chosen:
        raise table.error("the target cannot be among the features: it would predict itself.")
    inputs = [name for name in chosen or table.cells.columns if name not in dropped]
    if not inputs:
        raise table.error("it has no column to learn from, beside the target.")
    if table.lines is None and table.cells[target].dtype == pl.String and task != REGRESSION:
        # A frame's string labels come back as those strings, even if they spell numbers.
        table.options = replace(table.options, categorical=[*{*table.options.categorical, target}])
    if target in table.coded:  # And its numbered categories come back as numbers.
        table.coded.remove(target)
        task = task or CLASSIFICATION

    frame, readings = read_columns(table, [*inputs, target])
    task, values = prepare_target(table, frame[target], readings[target], task)
    inputs = inputs if chosen else useful_columns(table, frame[inputs], readings)
    return Problem(
        table, task, frame[inputs].filter(values.is_not_null()), readings, values.drop_nulls()
    )


def assess(problem: Problem, family: str, seed: int, verbose: int) -> dict[str, Any]:
    """Fit a family's model to most rows and score it on the others. The result is plain JSON."""
    check_choice("model", family, FAMILIES)
    seed = check_integer("seed", seed, at_least=0)
    columns, target = problem.columns, problem.target
    held = hold_out(
        problem.table, columns, target if problem.task == CLASSIFICATION else None, seed
    )
    known = replace(problem, columns=columns.filter(~held), target=target.filter(~held))
    model = _fit(known, family, seed, verbose)
    scores, baseline = score(model, columns.filter(held), target.filter(held), known.target)
    return {
        "task": problem.task,
        "model": family,
        "target": target.name,
        "features": columns.columns,
        "rows": len(target),
        "held_out_rows": int(held.sum()),
        "seed": seed,
        "scores": scores,
        "baseline_scores": baseline,
        "warnings": [note._asdict() for note in problem.table.notes],
    }


def fit_all_rows(problem: Problem, assessment: dict[str, Any], verbose: int) -> TableModel:
    """Fit the model that `assess` scored."""
    model = _fit(problem, assessment["model"], assessment["seed"], verbose)
    model.training_ = assessment
    return model


def _fit(problem: Problem, family: str, seed: int, verbose: int) -> TableModel:
    n_classes = problem.target.n_unique() if problem.task == CLASSIFICATION else 0
    estimator = new_estimator(family, problem.task, n_classes)
    set_if_present(estimator, random_state=seed, verbose=verbose)
    encoder, smoothing = TableEncoder(FAMILIES[family].encoding), FAMILIES[family].smoothing
    model: TableModel = (
        TableClassifier(estimator, encoder, smoothing)
        if n_classes
        else TableRegressor(estimator, encoder)
    )
    model.fit_columns(problem.columns, problem.readings, problem.target)
    for each in (model.estimator, model.estimator_):
        set_if_present(each, verbose=0)  # This run's progress is no part of the model.
    return model
