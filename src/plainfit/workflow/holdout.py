"""Setting rows aside, and scoring a model on them beside a baseline."""

import math
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plainfit import metrics
from plainfit._data.labels import factorize
from plainfit.table_model import TableClassifier, TableModel
from plainfit.tables.raw import RawTable, counted, listed

Scores = dict[str, float]

HELD_OUT_SHARE = 0.2
_FEW_LEVELS = 20
_FEW_COMBINATIONS = 100
_ROWS_FOR_A_STEADY_SCORE = 30


def hold_out(
    table: RawTable, columns: pl.DataFrame, classes: pl.Series | None, seed: int
) -> pl.Series:
    """Choose a random fifth of the rows, and of each class. Rows that are alike stay together."""
    groups = _group_repeats(table, columns)
    sizes = np.bincount(groups, minlength=len(groups))
    strata = np.zeros(len(groups), int) if classes is None else factorize(classes)[1]
    leaders = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
    leaders = leaders[np.argsort(strata[leaders], kind="stable")]
    is_held = np.zeros(len(groups), bool)
    for members in np.split(leaders, np.flatnonzero(np.diff(strata[leaders])) + 1):
        # A group is in if most of it fits, so the last group of a class never is.
        middles = sizes[members].cumsum() - sizes[members] / 2
        is_held[members] = middles <= HELD_OUT_SHARE * sizes[members].sum()
    is_held = is_held[groups]

    if (n_held := int(is_held.sum())) < 2:
        raise table.error("it has too few different rows to hold some out for scoring. Add more.")
    if n_held < _ROWS_FOR_A_STEADY_SCORE:
        table.note("few_rows", f"The scores rest on only {counted(n_held, 'row')}, so are rough.")
    held = pl.Series(is_held)
    if classes is not None:
        _note_unscored(table, classes, held)
    return held


def _note_unscored(table: RawTable, classes: pl.Series, held: pl.Series) -> None:
    if unscored := sorted(set(classes.unique()) - set(classes.filter(held).unique())):
        message = "The scores say nothing of classes with too few different rows to hold one out"
        table.note("unscored_classes", f"{message}: {listed(unscored)}.", classes.name)


def _group_repeats(table: RawTable, columns: pl.DataFrame) -> NDArray[np.intp]:
    """For each row, the first row with the same inputs."""
    own = np.arange(len(columns))
    rows = pl.DataFrame({"inputs": columns.hash_rows(), "row": own})
    groups = rows.select(pl.col("row").first().over("inputs")).to_series().to_numpy()
    n_repeats = int(np.count_nonzero(groups != own))
    n_combinations = len(columns) - n_repeats
    if n_combinations <= _FEW_COMBINATIONS and _repeats_are_inevitable(columns):
        table.note(
            "repeats",
            f"The columns allow so few combinations ({n_combinations} occur) that new "
            "rows will repeat these too, so held-out rows may equal training rows.",
        )
        return own
    if 100 * n_repeats > len(columns):
        message = f"{n_repeats:,} rows repeat the inputs of an earlier row."
        table.note("repeats", f"{message} Repeats were held out, or trained on, together.")
    return groups


def _repeats_are_inevitable(columns: pl.DataFrame) -> bool:
    """With sex and class as the only inputs, to hold out a whole combination would test nothing
    that the model will be asked."""
    levels = [column.n_unique() for column in columns]
    is_discrete = all(
        n <= _FEW_LEVELS or dtype == pl.String
        for n, dtype in zip(levels, columns.dtypes, strict=True)
    )
    return is_discrete and 2 * math.prod(levels) <= len(columns)


def score(
    model: TableModel, columns: pl.DataFrame, truth: pl.Series, known: pl.Series
) -> tuple[Scores, Scores]:
    """The scores of a model that was fitted to the targets `known`, and those of a baseline.

    The baseline ignores the inputs: it predicts the mean, or each class by its share.
    """
    predicted, probabilities = model.predict_columns(columns)
    if not isinstance(model, TableClassifier):
        mean = np.full(len(truth), known.mean())
        return _regression_scores(truth, predicted), _regression_scores(truth, mean)

    classes, codes = factorize(pl.concat([known, truth]))
    shares = np.bincount(codes[: len(known)], minlength=len(classes)) / len(known)
    true_codes = codes[len(known) :]
    scores = {"accuracy": metrics.accuracy_score(truth, predicted)}
    baseline = {"accuracy": float(np.mean(true_codes == shares.argmax()))}
    if probabilities is not None:
        of_every_class = np.zeros((len(truth), len(classes)))
        of_every_class[:, shares > 0] = probabilities
        for result, guess in (
            (scores, of_every_class),
            (baseline, np.tile(shares, (len(truth), 1))),
        ):
            result["log_loss"] = metrics.log_loss(true_codes, guess, labels=np.arange(len(classes)))
    return scores, baseline


def _regression_scores(truth: Any, predicted: Any) -> Scores:
    return {
        "r2": metrics.r2_score(truth, predicted),
        "rmse": metrics.root_mean_squared_error(truth, predicted),
        "mae": metrics.mean_absolute_error(truth, predicted),
    }
