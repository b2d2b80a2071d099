"""From the training rows to a model that is ready to be fitted. No other rows come in here."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from plainfit.table_model import TableClassifier, TableMember, TableRegressor
from plainfit.table_model.intervals import ErrorBands
from plainfit.tables.raw import counted, quoted
from plainfit.workflow.results import Candidate, Skipped
from plainfit.workflow.training.blending import choose
from plainfit.workflow.training.families import family_for
from plainfit.workflow.training.problem import Problem
from plainfit.workflow.training.rows import Rows
from plainfit.workflow.training.scores import Stakes
from plainfit.workflow.training.search import search
from plainfit.workflow.training.shape import shape_of
from plainfit.workflow.training.splits import N_FOLDS, make_folds
from plainfit.workflow.training.thresholds import tune_threshold
from plainfit.workflow.training.validation import Validation

# Judging more rows than this would cost time and change no choice.
_ROWS_TO_JUDGE, _ROWS_TO_JUDGE_IF_NAMED = 10_000, 4000
_MOST_PROBABILITIES_A_FOLD = 1_000_000


class Selection(NamedTuple):
    """An unfitted table model, and how it was chosen."""

    name: str
    model: Any
    errors: ErrorBands | None
    stakes: Stakes | None
    validation: str
    comparison: list[Candidate]
    skipped: list[Skipped]


def select(
    problem: Problem, known: Rows, rng: np.random.Generator, verbose: int
) -> tuple[Selection, list[TableMember] | None]:
    """Also returns the members as fitted in the only fold, if they can stand in for the model's."""
    request, n_classes, stakes = problem.request, len(problem.classes), problem.stakes(known)
    named = family_for(request.model, problem.task) if request.model else None
    if problem.log_shift is not None:
        known = replace(known, target=np.log(known.target + problem.log_shift))
    folds, is_forward = make_folds(known, bool(n_classes), rng)
    if not folds:
        raise problem.table.error("it has too few different rows, or groups, to compare models.")
    if request.time and not is_forward:
        found = f"The training rows have too few values of {quoted(request.time)} to be split by it"
        message = f"{found}, so models were compared on random folds. The held-out rows are later."
        problem.table.note("split", message, request.time)
    validation = Validation(known, folds, n_classes, problem.metric, stakes)
    validation = validation.thinned(_MOST_PROBABILITIES_A_FOLD / max(1, n_classes))
    n_judged = validation.enough(_ROWS_TO_JUDGE_IF_NAMED if named else _ROWS_TO_JUDGE)
    validation = validation.first_folds(n_judged, fewest=1 if named else 2)
    shape = shape_of(
        known.columns, problem.readings, n_classes, bool(named), int(rng.integers(2**31))
    )
    finalists, skipped = search(validation, shape, named, verbose)
    for each in skipped:
        problem.table.note("skipped", each.reason)
    choice = choose(validation, finalists, bool(named))

    kept = [
        finalist.trial for finalist, share in zip(finalists, choice.shares, strict=True) if share
    ]
    members, shares = [trial.member for trial in kept], choice.shares[choice.shares > 0].tolist()
    judged, errors = validation.judged, None
    if n_classes:
        model: Any = TableClassifier(members, shares)
        if stakes:
            model.positive = problem.classes.tolist()[stakes.positive]
            model.threshold = tune_threshold(judged, choice.outputs, stakes, problem.metric)
    else:
        model = TableRegressor(members, shares, log_shift=problem.log_shift)
        errors = ErrorBands.fit(judged.target, choice.outputs)
        if problem.log_shift is not None:
            model.log_factor = _log_factor(judged.target, choice.outputs, validation.weights)
    is_reusable = len(validation.folds) == 1 < len(folds) and not is_forward and not problem.test
    fitted = [trial.fitted for trial in kept if trial.fitted] if is_reusable else None
    phrase = _in_words(validation, is_forward, problem.log_shift is not None)
    name = request.model or choice.name
    return Selection(name, model, errors, stakes, phrase, choice.comparison, skipped), fitted


def _log_factor(logs: Any, predicted_logs: Any, weights: Any) -> float:
    """Duan's smearing estimate: the mean of exp(error). A few far misses cannot swamp it."""
    errors = logs - predicted_logs
    errors = np.clip(errors, *np.quantile(errors, [0.001, 0.999]))
    return float(np.average(np.exp(errors), weights=weights))


def _in_words(validation: Validation, is_forward: bool, is_logged: bool) -> str:
    n_folds, rows = len(validation.folds), counted(len(validation.rows), "row")
    if is_forward:
        phrase = f"validation on {counted(n_folds, 'later period')} within {rows}"
    elif n_folds == N_FOLDS:
        phrase = f"{N_FOLDS}-fold cross-validation on {rows}"
    else:
        phrase = f"cross-validation on {n_folds} of {N_FOLDS} folds of {rows}"
    return phrase + ", on the target's logarithm" * is_logged
