"""A saved model's scores on new labelled rows."""

import os
from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from plainfit._data.features import check_fitted
from plainfit.table_model import TableModel
from plainfit.tables.account import how_read
from plainfit.tables.options import ReadOptions
from plainfit.tables.raw import RawTable, log_notes, quoted
from plainfit.tables.sources import open_table
from plainfit.tables.spelling import find_columns
from plainfit.workflow.call import Call
from plainfit.workflow.choices import BLEND, CLASSIFICATION, DEFAULT_METRIC, METRICS, REGRESSION
from plainfit.workflow.predict import load_table_model
from plainfit.workflow.results import Evaluation, Score, gravest_first
from plainfit.workflow.training.assessment import assess
from plainfit.workflow.training.labelled import Labelled, number_units, read_truth
from plainfit.workflow.training.scores import Stakes
from plainfit.workflow.wording import number


def evaluate(
    model: Any,
    table: Any,
    *,
    target: str | None = None,
    weight: str | None = None,
    time: str | None = None,
    group: str | None = None,
    explain: bool = False,
    verbose: int = 0,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Evaluation:
    """Score a model from `train` on a table that holds the true values.

    Parameters
    ----------
    model : what `train` returned, or the path of its file
    table : a path, a pandas, Polars or Arrow frame, or a dict of columns
    target : str, optional
        The column of true values, if it has another name than in training.
    weight, time, group : str, optional
        As for `train`; by default training's, where the table has them. Times and groups widen the
        intervals, since their rows are not independent.
    explain : bool, default=False
        Also compute the importances that a report shows.
    verbose : int, default=0
        1 shows progress.
    encoding, sheet, decimal, date_order
        As for `read_table`.

    Returns
    -------
    Evaluation
        Its `scores` hold each value, its 95% interval, and the baseline's value.
    """
    reading = ReadOptions(encoding=encoding, sheet=sheet, decimal=decimal, date_order=date_order)
    roles = {"target": target, "weight": weight, "time": time, "group": group}
    result = run_evaluation(model, table, reading, roles, explain, verbose)
    log_notes(result.warnings)
    return result


def run_evaluation(
    model: Any,
    source: Any,
    reading: ReadOptions,
    roles: dict[str, Any],
    explain: bool,
    verbose: int,
) -> Evaluation:
    call = Call.of(evaluate, model=model, table=source, **roles, explain=explain, **asdict(reading))
    model_source = os.fspath(model) if isinstance(model, str | os.PathLike) else None
    model = model if model_source is None else load_table_model(model_source)
    if not isinstance(model, TableModel):
        raise TypeError(
            f"evaluate takes a model from plainfit.train, not a {type(model).__name__}."
        )
    check_fitted(model)
    table, training = open_table(source, reading), model.training_
    target = roles["target"] or training.get("target")
    if target is None:
        raise ValueError("This model does not know its target's name. Pass --target.")
    roles = {
        role: roles[role] or _if_present(table, role, training.get(role))
        for role in ("weight", "time", "group")
    }

    columns, known = model.read_columns(table), getattr(model, "classes_", np.empty(0))
    is_used, truth, classes = read_truth(table, str(target), model.target_reading_, known)
    (rows,) = number_units(table, [Labelled.read(table, columns, is_used, truth, **roles)])
    mean: Any = training.get("target_mean", np.mean(rows.target))
    assessment = assess(table, model, rows, _stakes(model), mean)
    task = CLASSIFICATION if is_classifier(model) else REGRESSION
    _compare_with_training(table, training, DEFAULT_METRIC[task], assessment.scores)
    importances = []
    if explain:
        from plainfit.workflow.training.importances import permutation_importances

        importances = permutation_importances(model, rows, verbose)
    return Evaluation(
        task=task,
        model=training.get("model", BLEND),
        target=str(target),
        features=columns.columns,
        rows=len(rows),
        classes=classes,
        warnings=gravest_first(table.notes),
        account=how_read(table),
        call=call,
        roles=roles,
        importances=importances,
        model_source=model_source,
        **assessment._asdict(),
    )


def _if_present(table: RawTable, role: str, name: str | None) -> str | None:
    try:
        return name and find_columns(table, [name], "")[0]
    except ValueError:
        found = f"Training had --{role} {quoted(name)}, but this table has no such column"
        table.note("absent_role", f"{found}, so the scores do without it.", str(name))
        return None


def _stakes(model: Any) -> Stakes | None:
    labels = getattr(model, "classes_", np.empty(0)).tolist()
    if len(labels) != 2:
        return None
    positive = 1 if model.positive is None else labels.index(model.positive)
    return Stakes(positive, model.training_.get("cost_fp"), model.training_.get("cost_fn"))


def _compare_with_training(
    table: RawTable, training: dict[str, Any], name: str, scores: dict[str, Score]
) -> None:
    low, high = training.get("intervals", {}).get(name, (None, None))
    if low is None or high is None:
        return
    now, then = scores[name], number(training["scores"][name])
    found = f"The {METRICS[name].label} is {number(now.value)}, clearly"
    if now.high < low:
        cause = "If the model was trained on these rows, the scores flatter it"
        table.note("too_good", f"{found} better than the held-out {then}. {cause}.")
    elif now.low > high:
        cause = "These rows differ from training's; `plainfit drift` shows how"
        table.note("worse", f"{found} worse than the held-out {then}. {cause}.")
