"""From a table to a compared, scored and fitted model."""

import warnings
from collections.abc import Collection
from dataclasses import asdict, fields
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from plainfit._runtime.progress import progress_bar
from plainfit.table_model import TableModel
from plainfit.table_model.calibration import Calibration
from plainfit.tables.account import how_read
from plainfit.tables.options import ReadOptions
from plainfit.tables.raw import RawTable, log_notes
from plainfit.tables.sources import open_table
from plainfit.tables.spelling import as_names
from plainfit.workflow.call import Call
from plainfit.workflow.folder import opened_for_training
from plainfit.workflow.results import Training, gravest_first
from plainfit.workflow.training.assessment import assess
from plainfit.workflow.training.holdout import set_aside
from plainfit.workflow.training.leaks import find_leaks
from plainfit.workflow.training.problem import Problem, pose_problem
from plainfit.workflow.training.request import Request
from plainfit.workflow.training.rows import Rows
from plainfit.workflow.training.selection import Selection, select


def train(
    table: Any,
    target: str,
    *,
    model: str | None = None,
    task: str | None = None,
    features: Collection[str] = (),
    drop: Collection[str] = (),
    weight: str | None = None,
    test: Any = None,
    time: str | None = None,
    group: str | None = None,
    metric: str | None = None,
    positive: Any = None,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    log_target: bool = False,
    seed: int = 0,
    explain: bool = False,
    scheduler: str | None = None,
    verbose: int = 0,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    categorical: Collection[str] = (),
) -> TableModel:
    """Compare models by cross-validation, score the best on held-out rows, and fit it to all rows.

    Likely leaks, and what was decided for you, are logged as warnings to the "plainfit" logger.

    Parameters
    ----------
    table : a path, a pandas, Polars or Arrow frame, or a dict of columns
    target : str
        The column to predict.
    model : "forest", "tree", "linear", "knn", "svm" or "bayes", optional
        Tune only this family. By default all are compared, and the best are averaged.
    task : "classification" or "regression", optional
        By default, labels and up to ten different whole numbers are classes.
    features : list of str, optional
        Learn from exactly these. By default, from all but identifiers and constants.
    drop : list of str, optional
        Columns to leave out.
    weight : str, optional
        The column that says how much each row counts, in fitting and in the scores.
    test : a table, optional
        Score on its rows, instead of holding any out. The model never learns from them.
    time : str, optional
        A column of dates or numbers. Every model is judged on rows later than its own.
    group : str, optional
        A column such as a patient's number. Every model is judged on groups other than its own.
    metric : str, optional
        What to compare models by; "log_loss" or "rmse" by default.
    positive : one of two classes, optional
        By default the one that says yes, such as 1 or True, or else the rarer.
    cost_fp, cost_fn : float, optional
        The cost of a false positive and of a false negative, for tuning the threshold.
    log_target : bool, default=False
        Learn the target's logarithm. Predictions and scores stay in its own units.
    seed : int, default=0
        Fixes every random choice.
    explain : bool, default=False
        Also compute the importances and coefficients that a report shows.
    scheduler : str, optional
        A Dask scheduler's address, or "local". `table` is then a folder of Parquet files, and
        `model` is "linear" or "forest".
    verbose : int, default=0
        1 shows progress.
    encoding, sheet, decimal, date_order, categorical
        As for `read_table`.

    Returns
    -------
    TableClassifier or TableRegressor
        It predicts from raw tables. Its `result_` holds the scores, comparison and warnings.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> model = train(load_wine(as_frame=True).frame, target="target", task="classification")
    >>> model.result_.scores["accuracy"].value > 0.9
    True
    """
    given = locals()
    request = Request(**{field.name: given[field.name] for field in fields(Request)})
    reading = ReadOptions(
        encoding=encoding,
        sheet=sheet,
        decimal=decimal,
        date_order=date_order,
        categorical=as_names(categorical),
    )
    call = call_to_train(table, test, request, reading)
    test_table = None if test is None else open_table(test, reading)
    with opened_for_training(table, reading, given) as raw:
        result, fitted = run_training(raw, test_table, request, call, verbose)
    log_notes(result.warnings)
    assert fitted is not None
    return fitted


def call_to_train(table: Any, test: Any, request: Request, reading: ReadOptions) -> Call:
    return Call.of(train, table=table, **vars(request), test=test, **asdict(reading))


def run_training(
    table: RawTable,
    test_table: RawTable | None,
    request: Request,
    call: Call,
    verbose: int,
    *,
    refit: bool = True,
) -> tuple[Training, TableModel | None]:
    """The result, and with `refit` the model as fitted to all of `table`."""
    problem = pose_problem(table, test_table, request)
    rng = np.random.default_rng(request.seed)
    known, held, split = set_aside(problem, rng)
    stakes, classes = problem.stakes(known), problem.classes.tolist()
    find_leaks(table, known, problem.readings, classes, problem.request.target)

    with warnings.catch_warnings():
        # A fit that stops short is judged out of fold like any other.
        warnings.simplefilter("ignore", ConvergenceWarning)
        selection = select(problem, known, stakes, rng, verbose)
        whole = getattr(table, "whole", None)  # The folder that `table` is a sample of.
        is_final = len(known) == len(problem.rows) and not whole
        fitted = None if problem.test else selection.fitted
        if whole:
            fitted = whole.members(problem, selection.model, known, held, test_table)
        model = _fit(problem, selection, known, fitted, "Fitting to the training rows", verbose)
        mean = np.nan if classes else float(np.average(known.target, weights=known.weights))
        assessment = assess(table, model, held, stakes, mean)
        explained = (
            _explain(problem, selection, model, held, stakes, verbose) if request.explain else {}
        )
        is_calibrated = any(Calibration(*member.calibration).is_fitted for member in model.members)
        if refit and not is_final:
            del model, fitted  # Two large forests need not be in memory at once.
            selection = selection._replace(fitted=None)
            fitted = whole and whole.members(problem, selection.model, problem.rows)
            model = _fit(problem, selection, problem.rows, fitted, "Fitting to all rows", verbose)

    for each in selection.skipped:
        table.note("skipped", each.reason)
    of_test = (
        [n._replace(message=f"In the test table: {n.message}") for n in test_table.notes]
        if test_table
        else []
    )
    result = Training(
        task=problem.task,
        model=selection.name,
        target=problem.request.target,
        features=problem.rows.columns.columns,
        rows=whole.n_labelled if whole else len(problem.rows),
        classes=problem.test_classes,
        warnings=gravest_first(table.notes + of_test),
        account=how_read(table),
        call=call,
        split=split,
        validation=selection.validation,
        metric=problem.metric,
        comparison=selection.comparison,
        skipped=selection.skipped,
        is_calibrated=is_calibrated,
        left_out=problem.left_out,
        seed=int(request.seed),
        roles=problem.request.roles,
        **assessment._asdict(),
        **explained,
    )
    if not refit:
        return result, None
    model.result_, model.training_ = (
        result,
        result.as_json() | ({} if classes else {"target_mean": mean}),
    )
    model.target_reading_ = problem.readings[problem.request.target]
    return result, model


def _fit(
    problem: Problem, selection: Selection, rows: Rows, fitted: Any, step: str, verbose: int
) -> Any:
    model = clone(selection.model)
    n_fits = len(model.members) - len(fitted or [])
    with progress_bar(step, n_fits, show=verbose and n_fits) as advance:
        model.fit_rows(
            rows.columns,
            problem.readings,
            rows.target,
            rows.weights,
            problem.classes,
            fitted,
            advance,
        )
    if selection.errors:
        model.errors_ = selection.errors
    return model


def _explain(
    problem: Problem, selection: Selection, model: Any, held: Rows, stakes: Any, verbose: int
) -> dict[str, Any]:
    from plainfit.workflow.training.coefficients import linear_coefficients
    from plainfit.workflow.training.importances import permutation_importances

    found: dict[str, Any] = {"importances": permutation_importances(model, held, verbose)}
    if any(candidate.name == "linear" for candidate in selection.comparison):
        found["coefficients"] = linear_coefficients(problem, stakes.positive if stakes else None)
    return found
