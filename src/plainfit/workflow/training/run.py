"""The steps of `train`, in order: set rows aside, choose, score, and fit again."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from plainfit._runtime.progress import progress_bar
from plainfit.table_model import TableMember, TableModel
from plainfit.tables.account import how_read
from plainfit.tables.raw import Note, RawTable
from plainfit.workflow.call import Call
from plainfit.workflow.results import Training, gravest_first
from plainfit.workflow.training.assessment import assess
from plainfit.workflow.training.holdout import set_aside
from plainfit.workflow.training.leaks import find_leaks
from plainfit.workflow.training.problem import Problem, pose_problem
from plainfit.workflow.training.request import Request
from plainfit.workflow.training.rows import Rows
from plainfit.workflow.training.selection import Selection, select

if TYPE_CHECKING:
    from plainfit.workflow.folder.fitting import Whole


def run_training(
    table: RawTable,
    whole: "Whole | None",
    test_table: RawTable | None,
    request: Request,
    call: Call,
    verbose: int,
    *,
    refit: bool = True,
) -> tuple[Training, TableModel | None]:
    """The result, and with `refit` the model as fitted to all rows.

    `whole` is the folder that `table` is a sample of, if it is one.
    """
    problem = pose_problem(table, test_table, request)
    rng = np.random.default_rng(request.seed)
    known, held, split = set_aside(problem, rng)
    find_leaks(table, known, problem.readings, problem.classes.tolist(), problem.request.target)

    # A fit that stops short is judged out of fold like any other.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        selection, fitted = select(problem, known, rng, verbose)
        run = _Run(problem, whole, test_table, selection, known, held, verbose)
        model = run.fit_to_known_rows(fitted)
        result = run.score(model, split, call)
        if not refit:
            return result, None
        if whole or len(known) < len(problem.rows):
            del model, fitted  # Two large forests need not be in memory at once.
            model = run.fit_to_all_rows()

    model.result_, model.training_ = result, result.as_json()
    if not len(problem.classes):
        model.training_["target_mean"] = known.mean_target
    model.target_reading_ = problem.readings[problem.request.target]
    return result, model


@dataclass
class _Run:
    """A model that was chosen on the `known` rows, and the `held` ones that it has not seen."""

    problem: Problem
    whole: "Whole | None"
    test_table: RawTable | None
    selection: Selection
    known: Rows
    held: Rows
    verbose: int

    def fit_to_known_rows(self, fitted: list[TableMember] | None) -> Any:
        if self.whole:
            fitted = self.whole.members(
                self.problem, self.selection.model, self.known, self.held, self.test_table
            )
        return self._fit(self.known, fitted, "Fitting to the training rows")

    def fit_to_all_rows(self) -> Any:
        rows, fitted = self.problem.rows, None
        if self.whole:
            fitted = self.whole.members(self.problem, self.selection.model, rows)
        return self._fit(rows, fitted, "Fitting to all rows")

    def _fit(self, rows: Rows, fitted: list[TableMember] | None, step: str) -> Any:
        model, readings = clone(self.selection.model), self.problem.readings
        n_fits = len(model.members) - len(fitted or [])
        with progress_bar(step, n_fits, show=self.verbose and n_fits) as advance:
            classes = self.problem.classes
            model.fit_rows(
                rows.columns, readings, rows.target, rows.weights, classes, fitted, advance
            )
        if self.selection.errors:
            model.errors_ = self.selection.errors
        return model

    def score(self, model: Any, split: str, call: Call) -> Training:
        problem, selection = self.problem, self.selection
        assessment = assess(
            problem.table, model, self.held, selection.stakes, self.known.mean_target
        )
        result = Training(
            task=problem.task,
            model=selection.name,
            target=problem.request.target,
            features=problem.rows.columns.columns,
            rows=self.whole.n_labelled if self.whole else len(problem.rows),
            classes=problem.test_classes,
            warnings=gravest_first(problem.table.notes + self._notes_on_test_table()),
            account=how_read(problem.table),
            call=call,
            split=split,
            validation=selection.validation,
            metric=problem.metric,
            comparison=selection.comparison,
            skipped=selection.skipped,
            is_calibrated=any(member.is_calibrated for member in model.members),
            left_out=problem.left_out,
            seed=int(problem.request.seed),
            roles=problem.request.roles,
            **assessment._asdict(),
        )
        if problem.request.explain:
            self._explain(model, result)
        return result

    def _notes_on_test_table(self) -> list[Note]:
        notes = self.test_table.notes if self.test_table else []
        return [note._replace(message=f"In the test table: {note.message}") for note in notes]

    def _explain(self, model: Any, result: Training) -> None:
        from plainfit.workflow.training.coefficients import linear_coefficients
        from plainfit.workflow.training.importances import permutation_importances

        result.importances = permutation_importances(model, self.held, self.verbose)
        if any(candidate.name == "linear" for candidate in result.comparison):
            stakes = self.selection.stakes
            positive = stakes.positive if stakes else None
            result.coefficients = linear_coefficients(self.problem, positive)
