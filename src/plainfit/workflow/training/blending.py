"""Choosing the model: the best finalist, an average of several, or the baseline."""

from typing import NamedTuple

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit.workflow.choices import BASELINE, BLEND
from plainfit.workflow.results import Candidate
from plainfit.workflow.training import scores as scoring
from plainfit.workflow.training.rows import Indices
from plainfit.workflow.training.search import Finalist
from plainfit.workflow.training.validation import Validation

_PORTIONS = 20
_WORTH_A_BLEND = 0.002  # The least share of the loss for which to keep several models.
_ERRORS_TO_BEAT_THE_BASELINE, _CLEARLY_LESS = 1.0, 0.8


class Choice(NamedTuple):
    """`shares` has one for each finalist, and `outputs` are their average out of fold."""

    name: str
    shares: Floats
    outputs: Floats
    comparison: list[Candidate]


def choose(validation: Validation, finalists: list[Finalist], is_named: bool) -> Choice:
    """A family that was named is kept, however it does."""
    outputs = {each.family: each.trial.outputs for each in finalists}
    outputs[BASELINE] = validation.baseline
    shares = {name: {name: 1.0} for name in outputs}
    name = finalists[0].family
    if not is_named:
        name = min(outputs, key=lambda name: _rank(validation, outputs[name]))
        mixture = _mix(validation, outputs)
        if len(mixture.keys() - {BASELINE}) > 1:
            parts = [share * outputs[each] for each, share in mixture.items()]
            outputs[BLEND], shares[BLEND] = np.sum(parts, axis=0), mixture | {BLEND: 1.0}
            name = BLEND if _wins(validation, outputs[BLEND], outputs[name]) else name
        name = name if _has_learnt(validation, outputs[name]) else BASELINE

    settings = {each.family: _spelled(each) for each in finalists}
    blocks, chosen, comparison = validation.judged.blocks(), shares[name], []
    for each in sorted(outputs, key=lambda name: _rank(validation, outputs[name])):
        loss, error = _score(validation, outputs[each], blocks)
        comparison.append(
            Candidate(each, settings.get(each, ""), loss, error, chosen.get(each, 0.0))
        )
    own = np.array([chosen.get(each.family, 0.0) for each in finalists])
    return Choice(name, own, outputs[name], comparison)


def _rank(validation: Validation, outputs: Floats) -> tuple[float, float]:
    return validation.loss(outputs), validation.mean_row_loss(outputs)


def _mix(validation: Validation, outputs: dict[str, Floats]) -> dict[str, float]:
    """Add one portion at a time of whichever model lowers the average's loss most.

    Caruana et al., "Ensemble selection from libraries of models", 2004.
    """
    truth = validation.judged.target
    essences = np.array([scoring.essence(truth, each) for each in outputs.values()])
    counts, total = np.zeros(len(outputs)), np.zeros(essences.shape[1])
    for n_portions in range(1, _PORTIONS + 1):
        averages = (total + essences) / n_portions
        losses = scoring.loss_of_essence(averages, bool(validation.n_classes))
        best = (losses * validation.weights).sum(axis=1).argmin()
        counts[best] += 1
        total += essences[best]
    return {name: int(n) / _PORTIONS for name, n in zip(outputs, counts, strict=True) if n}


def _wins(validation: Validation, blend: Floats, single: Floats) -> bool:
    ours, theirs = validation.mean_row_loss(blend), validation.mean_row_loss(single)
    is_worthwhile = ours < (1 - _WORTH_A_BLEND) * theirs
    return is_worthwhile and validation.loss(blend) <= validation.loss(single)


def _has_learnt(validation: Validation, outputs: Floats) -> bool:
    """The best of many models is a little ahead of the baseline even on noise."""
    rows = validation.judged
    ours, baseline = (
        scoring.row_losses(rows.target, each) for each in (outputs, validation.baseline)
    )
    gain = scoring.gain_in_errors(ours, baseline, rows.weights, rows.blocks())
    return gain > _ERRORS_TO_BEAT_THE_BASELINE or bool(ours.sum() < _CLEARLY_LESS * baseline.sum())


def _score(validation: Validation, outputs: Floats, blocks: Indices) -> tuple[float, float]:
    """The metric and its standard error."""
    rows = scoring.as_predictions(validation.judged.target, outputs, validation.judged.weights)

    def measure(chosen: Indices) -> float:
        return scoring.measure(validation.metric, scoring.take(rows, chosen), validation.stakes)

    left_out = scoring.leave_each_block_out(measure, blocks)
    return measure(np.arange(len(blocks))), scoring.standard_error(left_out)


def _spelled(finalist: Finalist) -> str:
    return ", ".join(
        f"{name}={value:g}" if type(value) is float else f"{name}={value}"
        for name, value in finalist.settings.items()
    )
