"""From a table and a request to the rows to learn from. Bad requests end here, before any work."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plainfit._data.labels import factorize
from plainfit.table_model.model import read_alike
from plainfit.tables.inference import read_columns
from plainfit.tables.raw import RawTable, quoted
from plainfit.tables.readings import Reading
from plainfit.tables.spelling import NO, YES, as_names, find_columns, find_label
from plainfit.workflow.choices import CLASSIFICATION, DEFAULT_METRIC, METRICS, REGRESSION
from plainfit.workflow.features import note_dates, note_groups, useful_columns
from plainfit.workflow.training.labelled import Labelled, number_units, read_truth
from plainfit.workflow.training.request import Request
from plainfit.workflow.training.rows import Rows
from plainfit.workflow.training.scores import Stakes
from plainfit.workflow.training.target import prepare_target

_DENIAL = re.compile(r"(negative|none|not?|non)(\b|_)")


@dataclass
class Problem:
    """The rows that have a target, in the columns to learn from.

    request : with the table's own spelling of each column.
    classes : empty for regression.
    test, test_classes : the rows of a separate table to score on; `classes` and then its new ones.
    """

    table: RawTable
    request: Request
    task: str
    metric: str
    classes: NDArray[Any]
    log_shift: float | None
    readings: dict[str, Reading]
    left_out: dict[str, str]
    rows: Rows
    test: Rows | None
    test_classes: list[Any]

    def stakes(self, known: Rows) -> Stakes | None:
        """With two classes, the positive one is as asked, or says yes, or is the rarer."""
        labels = self.classes.tolist()
        if len(labels) != 2:
            return None
        leanings = [_leaning(label) for label in labels]
        if self.request.positive is not None:
            positive = labels.index(find_label(self.request.positive, labels, "--positive"))
        elif str(labels[1]) == "1" or leanings[0] != leanings[1]:
            positive = int(leanings[1] >= leanings[0])
        else:
            positive = int(known.target.mean() <= 0.5)
        return Stakes(positive, *self.request.costs)


def _leaning(label: Any) -> int:
    """1 for a label such as "yes", −1 for one such as "no" or "not fire", and else 0."""
    text = str(label).casefold()
    return (text in YES) - bool(text in NO or _DENIAL.match(text))


def pose_problem(table: RawTable, test_table: RawTable | None, request: Request) -> Problem:
    request, inputs = _find_roles(table, request)
    name, task = request.target, request.task or _implied_task(request)
    if table.lines is None and table.cells[name].dtype == pl.String and task != REGRESSION:
        # A frame's string labels come back as those strings, even if they spell numbers.
        table.options = replace(table.options, categorical=[*{*table.options.categorical, name}])
    if name in table.coded:  # And its numbered categories come back as numbers.
        table.coded.remove(name)
        task = task or CLASSIFICATION

    frame, readings = read_columns(table, [*inputs, name])
    task, values = prepare_target(table, frame[name], readings[name], task)
    left_out: dict[str, str] = {}
    if not request.features:
        inputs, left_out = useful_columns(table, frame[inputs], readings)
    if test_table is None and request.time is None:
        note_dates(table, frame[inputs])
    if test_table is None and request.group is None:
        note_groups(table, frame[inputs])

    has_target = values.is_not_null()
    part = Labelled.read(table, frame[inputs], has_target, values.drop_nulls(), **request.roles)
    if task == CLASSIFICATION:
        classes, codes = factorize(part.target)
        part.target = codes.astype(np.intp)
    else:
        classes, part.target = np.empty(0), part.target.to_numpy()
    _check_request(table, request, task, len(classes), part.target)

    parts, test_classes = [part], classes.tolist()
    if test_table is not None:
        columns = _read_test_inputs(test_table, part.columns, readings)
        has_target, truth, test_classes = read_truth(test_table, name, readings[name], classes)
        parts.append(Labelled.read(test_table, columns, has_target, truth, **request.roles))
    rows, *test = number_units(table, parts)
    return Problem(
        table=table,
        request=request,
        task=task,
        metric=request.metric or DEFAULT_METRIC[task],
        classes=classes,
        log_shift=float(rows.target.min() == 0) if request.log_target else None,
        readings=readings,
        left_out=left_out,
        rows=rows,
        test=test[0] if test else None,
        test_classes=test_classes,
    )


def _read_test_inputs(
    table: RawTable, known: pl.DataFrame, readings: dict[str, Reading]
) -> pl.DataFrame:
    own = {name: readings[name] for name in known.columns}
    categories = [name for name, reading in own.items() if reading.kind == "category"]
    return read_alike(
        table, own, {name: known[name].drop_nulls().unique().to_list() for name in categories}
    )


def _find_roles(table: RawTable, request: Request) -> tuple[Request, list[str]]:
    """The request in the table's own spelling, and the columns that may be learnt from."""
    purposes = {
        "target": "to predict",
        "weight": "to weigh by",
        "time": "for --time",
        "group": "to group by",
    }
    roles: dict[str, Any] = {
        role: find_columns(table, [str(name)], purpose)[0]
        for role, purpose in purposes.items()
        if (name := getattr(request, role)) is not None
    }
    chosen = find_columns(table, as_names(request.features), "to learn from")
    dropped = find_columns(table, as_names(request.drop), "to drop")
    if roles["target"] in chosen:
        raise table.error("the target cannot be among the features: it would predict itself.")
    if twice := [role for role, name in roles.items() if name == roles["target"]][1:]:
        raise table.error(f"the target cannot also be --{twice[0]}. Choose another column.")
    if roles.get("time") in find_columns(table, table.options.text, "to read as text"):
        raise table.error(f"{quoted(roles['time'])} cannot be both --time and --text. Choose one.")
    unused = {*dropped, roles["target"], *([] if chosen else map(roles.get, ("weight", "group")))}
    inputs = [name for name in chosen or table.cells.columns if name not in unused]
    if not inputs:
        raise table.error("it has no column to learn from, beside the target.")
    return replace(request, **roles, features=chosen, drop=dropped), inputs


def _implied_task(request: Request) -> str | None:
    if request.metric:
        return METRICS[request.metric].task
    return REGRESSION if request.log_target else None


def _check_request(
    table: RawTable, request: Request, task: str, n_classes: int, target: Any
) -> None:
    name = quoted(request.target)
    found = f"{name} has {n_classes} classes" if n_classes else f"{name} is a number to predict"
    metric = METRICS[request.metric or DEFAULT_METRIC[task]]
    of_two_classes = {
        "--positive": request.positive is not None,
        "--cost-fp": request.cost_fp is not None,
        "--cost-fn": request.cost_fn is not None,
        f"--metric {request.metric}": metric.needs_two_classes,
    }
    if n_classes == 1:
        raise table.error(f"only one class of {name} has any weight. Choose another --weight.")
    flags = [flag for flag, is_given in of_two_classes.items() if is_given]
    if flags and n_classes != 2:
        raise table.error(f"{flags[0]} needs two classes, but {found}. Leave it out.")
    if metric.task != task:
        raise table.error(f"--metric {request.metric} is for {metric.task}, but {found}.")
    if request.log_target and n_classes:
        raise table.error(f"--log-target is for regression, but {found}. Leave it out.")
    if request.log_target and target.min() < 0:
        raise table.error(
            f"--log-target needs no value below 0, but {name} holds {target.min():g}."
        )
    if request.metric == "mape" and (request.log_target or not target.all()):
        raise table.error("--metric mape is undefined at a target of 0, or with --log-target.")
