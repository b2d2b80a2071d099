"""Judging a fitted table model on rows that it has not seen."""

from typing import Any, NamedTuple

import numpy as np
import scipy.special
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.table_model import TableClassifier, TableRegressor
from plainfit.tables.raw import RawTable, counted
from plainfit.workflow.choices import CLASSIFICATION, METRICS, REGRESSION
from plainfit.workflow.results import Coverage, Decision, Predictions, Score
from plainfit.workflow.training import scores as scoring
from plainfit.workflow.training.rows import Indices, Rows
from plainfit.workflow.training.scores import Stakes
from plainfit.workflow.wording import percent

COVERAGE_LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
USUAL_LEVEL = 0.9
_UNITS_FOR_A_STEADY_SCORE = 30


class Assessment(NamedTuple):
    """The fields of an `Evaluation` that come from the model's predictions."""

    scores: dict[str, Score]
    beats_baseline: bool
    predictions: Predictions
    decision: Decision | None
    coverage: list[Coverage]


def assess(
    table: RawTable, model: Any, rows: Rows, stakes: Stakes | None, mean: float
) -> Assessment:
    """`mean` is the baseline's prediction of a number; a classifier knows its own baseline."""
    outputs, decision, coverage = outputs_for(model, rows), None, []
    ours, blocks = scoring.as_predictions(rows.target, outputs, rows.weights), rows.blocks()
    if isinstance(model, TableClassifier):
        guesses = _widened(np.tile(model.class_shares_, (len(rows), 1)), rows)
        baseline = scoring.as_predictions(rows.target, guesses, rows.weights)
        ours = ours._replace(predicted=model.decide(outputs))
        if stakes:
            says_yes = model.class_shares_[stakes.positive] > stakes.break_even
            baseline.predicted[:] = stakes.positive if says_yes else 1 - stakes.positive
            threshold = 0.5 if model.threshold is None else model.threshold
            decision = Decision(model.classes_.tolist()[stakes.positive], threshold, *stakes[1:])
        stakes = stakes if outputs.shape[1] == 2 else None
    else:
        guesses = np.full(len(rows), mean)
        baseline = scoring.as_predictions(rows.target, guesses, rows.weights)
        coverage = _check_intervals(table, model, ours, blocks)

    errors, plain_errors = (
        scoring.squared_errors(rows.target, each) for each in (outputs, guesses)
    )
    gain = scoring.gain_in_errors(errors, plain_errors, rows.weights, blocks)
    beats_baseline = bool(gain > scipy.special.stdtrit(blocks.max(), 0.975))
    if not beats_baseline:
        table.note(
            "no_signal",
            f"On {counted(len(rows), 'row')} the model is not clearly better than the "
            "baseline, which ignores the inputs. The columns may say nothing about the target, or "
            "the rows may be too few to show it.",
        )
    if (n_units := len(np.unique(rows.units))) < _UNITS_FOR_A_STEADY_SCORE:
        what = counted(n_units, "row" if n_units == len(rows) else "group")
        table.note("few_rows", f"The scores rest on only {what}, so are rough.")
    scores = _scores(ours, baseline, stakes, rows.units, blocks)
    return Assessment(scores, beats_baseline, ours, decision, coverage)


def outputs_for(model: Any, rows: Rows) -> Floats:
    """The model's numbers or probabilities. A class that it has never seen gets 0."""
    outputs = model.predict_columns(rows.columns)
    return _widened(outputs, rows) if outputs.ndim == 2 else np.asarray(outputs)


def _widened(probabilities: Floats, rows: Rows) -> Floats:
    n_new = max(0, rows.target.max() + 1 - probabilities.shape[1])
    return np.pad(probabilities, [(0, 0), (0, n_new)])


def _scores(
    ours: Predictions, baseline: Predictions, stakes: Stakes | None, units: Indices, blocks: Indices
) -> dict[str, Score]:
    task = REGRESSION if ours.probabilities is None else CLASSIFICATION
    values = {
        name: scoring.measure(name, ours, stakes)
        for name, metric in METRICS.items()
        if metric.task == task and (stakes or not metric.needs_two_classes)
        if name != "cost" or (stakes and stakes.cost_fp is not None)
    }
    names = [name for name, value in values.items() if not np.isnan(value)]

    def measure_all(chosen: Indices) -> list[float]:
        some = scoring.take(ours, chosen)
        return [scoring.measure(name, some, stakes) for name in names]

    left_out = scoring.leave_each_block_out(measure_all, blocks).reshape(-1, len(names))
    n_units = n_of_rarest = len(np.unique(units))
    if task == CLASSIFICATION:
        counts = np.bincount(ours.truth)
        n_of_rarest = min(n_units, int(counts[counts > 0].min()))
    scores = {}
    for name, others in zip(names, left_out.T, strict=True):
        count = n_units if name == "accuracy" else n_of_rarest
        low, high = scoring.interval(name, values[name], others, count)
        # A baseline that never says yes has a precision of 0.
        plain = float(np.nan_to_num(scoring.measure(name, baseline, stakes)))
        scores[name] = Score(values[name], low, high, plain)
    return scores


def _check_intervals(
    table: RawTable, model: TableRegressor, rows: Predictions, blocks: Indices
) -> list[Coverage]:
    found = []
    for level in COVERAGE_LEVELS:
        if model.errors_ is None or not model.errors_.supports(level):
            continue
        lower, upper = model.interval_around(rows.predicted, level).T
        rounding = 1e-12 * np.abs(rows.truth)
        is_inside = (lower - rounding <= rows.truth) & (rows.truth <= upper + rounding)
        found.append(Coverage(level, float(is_inside.mean()), float(np.mean(upper - lower))))
        if level == USUAL_LEVEL and _most_plausible_share(is_inside, blocks) < level - 0.02:
            message = f"The {percent(level)} prediction intervals hold {percent(found[-1].covered)}"
            table.note(
                "coverage", f"{message} of these rows. Ask for a higher level than you need."
            )
    return found


def _most_plausible_share(is_so: NDArray[np.bool_], blocks: Indices) -> float:
    """The upper end of the share's 95% interval."""
    left_out = scoring.leave_each_block_out(lambda some: is_so[some].mean(), blocks)
    return scoring.interval("accuracy", float(is_so.mean()), left_out, len(is_so))[1]
