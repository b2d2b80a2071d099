"""The probability above which to say yes, from out-of-fold probabilities."""

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.workflow.training import scores as scoring
from plainfit.workflow.training.rows import Rows
from plainfit.workflow.training.scores import Stakes

_CANDIDATES = 200
_METRICS_OF_A_THRESHOLD = ("f1", "balanced_accuracy")


def tune_threshold(rows: Rows, probabilities: Floats, stakes: Stakes, metric: str) -> float | None:
    """The threshold with the least cost, or the best `metric`. None leaves it at one half."""
    has_costs = stakes.cost_fp is not None
    if not has_costs and metric not in _METRICS_OF_A_THRESHOLD:
        return None
    chances = probabilities[:, stakes.positive]
    found = scoring.as_predictions(rows.target, probabilities, rows.weights)

    def decide(threshold: float) -> Floats:
        return np.where(chances > threshold, stakes.positive, 1 - stakes.positive)

    def loss(threshold: float) -> float:
        value = scoring.measure(
            "cost" if has_costs else metric, found._replace(predicted=decide(threshold)), stakes
        )
        return np.inf if np.isnan(value) else value if has_costs else -value

    # Of thresholds that do equally well, the one nearest to the break-even point wins.
    candidates = np.append(_cuts(chances, rows.target == stakes.positive), stakes.break_even)
    best = float(min(candidates, key=lambda cut: (loss(cut), abs(cut - stakes.break_even))))
    if not has_costs:
        return best
    # True probabilities are best cut at that point, so another must win by more than chance.
    tuned, plain = (stakes.costs(rows.target, decide(cut)) for cut in (best, stakes.break_even))
    gain = scoring.gain_in_errors(tuned, plain, rows.weights, rows.blocks())
    return best if gain > 1.5 else stakes.break_even


def _cuts(chances: Floats, is_positive: NDArray[np.bool_]) -> Floats:
    """Midway between neighbouring probabilities, spread over the rows of each class."""
    distinct = np.unique(chances)
    middles = (np.append(0, distinct[:-1]) + distinct) / 2
    levels = np.linspace(0, 1, _CANDIDATES // 2)
    classes = [each for each in (chances[is_positive], chances[~is_positive]) if len(each)]
    marks = np.concatenate([np.quantile(each, levels, method="lower") for each in classes])
    return np.unique(middles[np.searchsorted(distinct, marks)])
