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
_ERRORS_TO_BEAT_THE_BASELINE = 1.0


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
    shares = dict(zip(outputs, np.eye(len(outputs)), strict=True))
    if is_named:
        name = finalists[0].family
    else:
        name = min(outputs, key=lambda name: _rank(validation, outputs[name]))
        mixture = _mix(validation, list(outputs.values()))
        if np.count_nonzero(mixture[:-1]) > 1:
            parts = zip(mixture, outputs.values(), strict=True)
            outputs[BLEND], shares[BLEND] = (
                np.sum([share * each for share, each in parts if share], axis=0),
                mixture,
            )
            name = BLEND if _wins(validation, outputs[BLEND], outputs[name]) else name
        name = name if _has_learnt(validation, outputs[name]) else BASELINE

    share_of = dict(zip(outputs, shares[name].tolist(), strict=False)) | {
        BLEND: float(name == BLEND)
    }
    settings = {each.family: _spelled(each) for each in finalists}
    blocks = validation.judged.blocks()
    comparison = [
        Candidate(
            each, settings.get(each, ""), *_score(validation, outputs[each], blocks), share_of[each]
        )
        for each in sorted(outputs, key=lambda name: _rank(validation, outputs[name]))
    ]
    return Choice(name, shares[name][:-1], outputs[name], comparison)


def _rank(validation: Validation, outputs: Floats) -> tuple[float, float]:
    return validation.loss(outputs), validation.mean_row_loss(outputs)


def _mix(validation: Validation, outputs: list[Floats]) -> Floats:
    """Add one portion at a time of whichever model lowers the average's loss most.

    Caruana et al., "Ensemble selection from libraries of models", 2004.
    """
    essences = np.array([scoring.essence(validation.judged.target, each) for each in outputs])
    counts, total = np.zeros(len(outputs)), np.zeros(essences.shape[1])
    for n_portions in range(1, _PORTIONS + 1):
        averages = (total + essences) / n_portions
        losses = scoring.loss_of_essence(averages, bool(validation.n_classes))
        best = (losses * validation.weights).sum(axis=1).argmin()
        counts[best] += 1
        total += essences[best]
    return counts / _PORTIONS


def _wins(validation: Validation, blend: Floats, single: Floats) -> bool:
    is_worthwhile = validation.mean_row_loss(blend) < (
        1 - _WORTH_A_BLEND
    ) * validation.mean_row_loss(single)
    return is_worthwhile and validation.loss(blend) <= validation.loss(single)


def _has_learnt(validation: Validation, outputs: Floats) -> bool:
    """The best of many models is a little ahead of the baseline even on noise."""
    rows = validation.judged
    ours, baseline = (
        scoring.row_losses(rows.target, each) for each in (outputs, validation.baseline)
    )
    gain = scoring.gain_in_errors(ours, baseline, rows.weights, rows.blocks())
    return gain > _ERRORS_TO_BEAT_THE_BASELINE or ours.sum() < 0.8 * baseline.sum()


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
