"""Scores, and how far they would move on other rows like these."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.special
from numpy.typing import NDArray

from plainfit import metrics
from plainfit._runtime.arrays import Floats
from plainfit.workflow.choices import METRICS
from plainfit.workflow.results import Predictions
from plainfit.workflow.training.rows import Indices

_LEAST_PROBABILITY = float(np.finfo(float).eps)  # As in `metrics.log_loss`.


class Stakes(NamedTuple):
    """With two classes: the index of the positive one, and what each kind of mistake costs."""

    positive: int
    cost_fp: float | None = None
    cost_fn: float | None = None

    def costs(self, truth: NDArray[Any], predicted: NDArray[Any]) -> Floats:
        prices = np.where(truth == self.positive, self.cost_fn or 0.0, self.cost_fp or 0.0)
        return np.asarray(prices * (truth != predicted))

    @property
    def break_even(self) -> float:
        """The probability at which saying yes and saying no cost the same."""
        if self.cost_fp is None or self.cost_fn is None:
            return 0.5
        return self.cost_fp / (self.cost_fp + self.cost_fn)


def as_predictions(truth: NDArray[Any], outputs: Floats, weights: Floats | None) -> Predictions:
    """From a model's numbers, or from its probabilities by the likeliest class."""
    if outputs.ndim == 1:
        return Predictions(truth, outputs, None, weights)
    return Predictions(truth, outputs.argmax(axis=1), outputs, weights)


def take(rows: Predictions, chosen: Indices) -> Predictions:
    return Predictions(*(part if part is None else part.take(chosen, axis=0) for part in rows))  # type: ignore[arg-type]


def essence(truth: NDArray[Any], outputs: Floats) -> Floats:
    """All that a row's loss depends on: its error, or the probability of its true class."""
    return outputs - truth if outputs.ndim == 1 else outputs[np.arange(len(truth)), truth]


def loss_of_essence(values: Floats, is_probability: bool) -> Floats:
    return -np.log(np.maximum(values, _LEAST_PROBABILITY)) if is_probability else values**2


def row_losses(truth: NDArray[Any], outputs: Floats) -> Floats:
    """Each row's squared error or log loss."""
    return loss_of_essence(essence(truth, outputs), outputs.ndim == 2)


def squared_errors(truth: NDArray[Any], outputs: Floats) -> Floats:
    """Each row's; for classes, summed over them. No one row can make that larger than 2."""
    if outputs.ndim == 1:
        return np.asarray((outputs - truth) ** 2)
    return np.maximum(np.einsum("ik,ik->i", outputs, outputs) + 1 - 2 * essence(truth, outputs), 0)


def measure(name: str, rows: Predictions, stakes: Stakes | None) -> float:
    """One of METRICS, or NaN if these rows leave it undefined."""
    if rows.probabilities is None:
        return _of_numbers(name, rows)
    truth, predicted, probabilities, weights = rows
    assert probabilities is not None
    if name == "log_loss":
        return float(np.average(row_losses(truth, probabilities), weights=weights))
    if name == "brier":  # The squared error; with two classes, of one of them.
        errors = squared_errors(truth, probabilities)
        return float(np.average(errors, weights=weights)) / (1 if stakes is None else 2)
    if name == "cost" and stakes:
        return float(np.average(stakes.costs(truth, predicted), weights=weights))
    if name in ("roc_auc", "average_precision") and stakes:
        is_positive = truth == stakes.positive
        if is_positive.all() or not is_positive.any():
            return np.nan
        score = getattr(metrics, f"{name}_score")
        return float(score(is_positive, probabilities[:, stakes.positive], sample_weight=weights))
    return _of_counts(name, rows, probabilities.shape[1], stakes)


def _of_counts(name: str, rows: Predictions, n_classes: int, stakes: Stakes | None) -> float:
    is_right = rows.truth == rows.predicted
    weights = np.ones(len(is_right)) if rows.weights is None else rows.weights
    right = np.bincount(rows.truth, weights * is_right, n_classes)
    true, said = (np.bincount(each, weights, n_classes) for each in (rows.truth, rows.predicted))
    if name == "accuracy":
        return float(right.sum() / true.sum())
    totals = {"precision": said, "f1": (true + said) / 2}.get(name, true)
    is_counted = totals > 0
    if stakes and name != "balanced_accuracy":
        is_counted &= np.arange(n_classes) == stakes.positive
    return float(np.mean(right[is_counted] / totals[is_counted])) if is_counted.any() else np.nan


def _of_numbers(name: str, rows: Predictions) -> float:
    if (name == "r2" and not np.ptp(rows.truth)) or (name == "mape" and not rows.truth.all()):
        return np.nan
    score: Any = {
        "r2": metrics.r2_score,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "mape": metrics.mean_absolute_percentage_error,
    }[name]
    return float(score(rows.truth, rows.predicted, sample_weight=rows.weights))


def leave_each_block_out(statistic: Callable[[Indices], Any], blocks: Indices) -> Floats:
    """The statistic of the rows outside each block, in turn. One block alone gives none."""
    n_blocks = blocks.max() + 1
    return np.array(
        [statistic(np.flatnonzero(blocks != k)) for k in range(n_blocks) if n_blocks > 1]
    )


def standard_error(left_out: Floats) -> float:
    """The jackknife's, from the values of `leave_each_block_out`."""
    values = left_out[np.isfinite(left_out)]
    return float(values.std() * np.sqrt(len(values) - 1)) if len(values) > 1 else np.nan


def quantile_95(left_out: Floats) -> float:
    """How many standard errors a 95% interval reaches on each side: Student's t."""
    return float(scipy.special.stdtrit(len(left_out) - 1, 0.975))


def interval(name: str, value: float, left_out: Floats, n_units: int) -> tuple[float, float]:
    """A 95% interval that keeps to the score's range, and is lopsided near its end."""
    kind, t, error = METRICS[name].kind, quantile_95(left_out), standard_error(left_out)
    if np.isnan(error):
        return (0.0, 1.0) if kind == "share" else (np.nan, np.nan)
    if kind == "share":
        # Wilson's, for as many independent rows as would give this standard error.
        count = value * (1 - value) / error**2 if error > 1e-12 and 0 < value < 1 else n_units
        pull = t**2 / count
        reach = np.sqrt(pull * value * (1 - value) + pull**2 / 4)
        low, high = (value + pull / 2 + np.array([-reach, reach])) / (1 + pull)
        return float(np.clip(low, 0, value)), float(np.clip(high, value, 1))
    loss = value if kind == "loss" else 1 - value
    factor = float(np.exp(min(t * error / loss, 20))) if loss > 0 else 1.0
    if kind == "loss":
        return loss / factor, loss * factor
    return 1 - loss * factor, 1 - loss / factor


def gain_in_errors(
    losses: Floats, baseline: Floats, weights: Floats | None, blocks: Indices
) -> float:
    """By how many standard errors the rows' losses are below the baseline's.

    One extreme target can hide a gain in their difference, and one mistake among right answers a
    gain in their ratio, so the clearer of the two counts.
    """
    weighted = [each if weights is None else each * weights for each in (baseline, losses)]
    sums = np.array([np.bincount(blocks, each) for each in weighted])
    totals = sums.sum(axis=1, keepdims=True)
    # Over all rows, and then without each block.
    theirs, ours = np.hstack([totals, totals - sums]) / (totals.max() or 1) + 1e-12
    gains = theirs - ours, np.log(theirs / ours)
    return max(float(each[0] / (standard_error(each[1:]) + 1e-9)) for each in gains)
