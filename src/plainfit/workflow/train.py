"""From a table to a compared, scored and fitted model."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from plainfit.table_model import TableModel
from plainfit.tables.options import ReadOptions
from plainfit.tables.raw import log_notes
from plainfit.tables.sources import open_table
from plainfit.tables.spelling import as_names
from plainfit.workflow.call import Call
from plainfit.workflow.folder import opened_for_training
from plainfit.workflow.training.request import Request
from plainfit.workflow.training.run import run_training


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
    text: Collection[str] = (),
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
    text : list of str, optional
        Columns to learn from word by word, though their cells are too short to be taken for text.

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
    request = Request(
        target=target,
        model=model,
        task=task,
        features=features,
        drop=drop,
        weight=weight,
        time=time,
        group=group,
        metric=metric,
        positive=positive,
        cost_fp=cost_fp,
        cost_fn=cost_fn,
        log_target=log_target,
        seed=seed,
        explain=explain,
        scheduler=scheduler,
    )
    reading = ReadOptions(
        encoding=encoding,
        sheet=sheet,
        decimal=decimal,
        date_order=date_order,
        categorical=as_names(categorical),
        text=as_names(text),
    )
    call = call_to_train(table, test, request, reading)
    test_table = None if test is None else open_table(test, reading)
    with opened_for_training(table, reading, request) as (raw, whole):
        result, fitted = run_training(raw, whole, test_table, request, call, verbose)
    log_notes(result.warnings)
    assert fitted is not None
    return fitted


def call_to_train(table: Any, test: Any, request: Request, reading: ReadOptions) -> Call:
    return Call.of(train, table=table, **vars(request), test=test, **asdict(reading))
