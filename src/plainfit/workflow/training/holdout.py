"""The rows on which the model is scored, which take no part in any choice."""

import numpy as np

from plainfit.tables.raw import counted, listed, quoted
from plainfit.workflow.training.problem import Problem
from plainfit.workflow.training.rows import Rows
from plainfit.workflow.training.splits import HELD_OUT_SHARE, hold_out
from plainfit.workflow.wording import percent

_FEWEST_TO_LEARN_FROM = 5


def set_aside(problem: Problem, rng: np.random.Generator) -> tuple[Rows, Rows, str]:
    """The rows to learn from, the rows to score on, and a phrase for the latter."""
    table, rows, request = problem.table, problem.rows, problem.request
    if problem.test is not None:
        known, held = _apart_from(problem, problem.test), problem.test
        phrase = "the rows of the test table"
    else:
        known, held = (rows[part] for part in hold_out(rows, bool(len(problem.classes)), rng))
        phrase = _in_words(request.time, request.group, len(held) / len(rows))
        if len(held) < 2 or len(known) < _FEWEST_TO_LEARN_FROM:
            what = "times" if request.time else "groups" if request.group else "rows"
            raise table.error(f"it has too few different {what} to hold some out. Add more.")
        if n_unused := len(rows) - len(known) - len(held):
            message = f"{counted(n_unused, 'row')} took no part in scoring, so that the held-out"
            table.note("split", f"{message} rows are both later and of other groups.")
    if len(problem.classes):
        _note_absent_classes(problem, known, held)
    return known, held, phrase


def _in_words(time: str | None, group: str | None, share: float) -> str:
    """Tied times and large groups can make the share far from a fifth."""
    part = "fifth" if abs(share - HELD_OUT_SHARE) <= 0.05 else percent(share, 2)
    phrase = f"the latest {part} by {quoted(time)}" if time else f"a random {part} of the rows"
    return f"{phrase}, in whole groups of {quoted(group)}" if group else phrase


def _apart_from(problem: Problem, test: Rows) -> Rows:
    """The training rows that neither repeat a test row nor share its group."""
    known = problem.rows[np.flatnonzero(~np.isin(problem.rows.units, test.units))]
    what = "repeat a test row" + " or share its group" * bool(problem.request.group)
    if len(known) < _FEWEST_TO_LEARN_FROM:
        raise problem.table.error(f"nearly all of its rows {what}. Give --test other rows.")
    if n_shared := len(problem.rows) - len(known):
        message = (
            f"Training rows that {what} ({n_shared:,}) were kept from the model that was scored."
        )
        problem.table.note("repeats", message)
    return known


def _note_absent_classes(problem: Problem, known: Rows, held: Rows) -> None:
    name, labels = problem.request.target, problem.classes.tolist()
    learnt, scored = (set(np.unique(rows.target).tolist()) for rows in (known, held))
    if len(learnt) < 2:
        found = f"every row that is not held out has the same {quoted(name)}"
        raise problem.table.error(f"{found}, so there is nothing to learn. Split it another way.")
    if unscored := [label for k, label in enumerate(labels) if k not in scored]:
        message = "The scores say nothing of classes that have no held-out row"
        problem.table.note("unscored_classes", f"{message}: {listed(unscored)}.", name)
    if unlearnt := [label for k, label in enumerate(labels) if k not in learnt]:
        message = (
            f"Only held-out rows have the class {listed(unlearnt)}, so they count as mistakes."
        )
        problem.table.note("unseen_classes", message, name)
