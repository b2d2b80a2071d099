"""Each family's best settings, within a budget.

Settings are screened on the first folds, and on a sample if the table is large. Only each family's
winner goes on to the other folds.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from plainfit._runtime.progress import progress_bar
from plainfit.table_model import TableMember
from plainfit.workflow.results import Skipped
from plainfit.workflow.training.families import FAMILIES, Axis, Family
from plainfit.workflow.training.shape import Shape
from plainfit.workflow.training.validation import Trial, Validation

type Settings = dict[str, Any]

_SCREENING_JUDGED = 700
_SCREENING_ROWS, _QUICK_SCREENING_ROWS, _QUICK_SCREENING_TREES = 40_000, 8000, 30
_FEWEST_ROWS = 1000
_SECONDS_IF_NAMED = 10


class Finalist(NamedTuple):
    family: str
    settings: Settings
    trial: Trial


def search(
    validation: Validation, shape: Shape, named: str | None, verbose: int
) -> tuple[list[Finalist], list[Skipped]]:
    """The best of each family that fits the task, or of the one that was named."""
    names = [named] if named else [name for name, f in FAMILIES.items() if f.suits(shape)]
    finalists: dict[str, Finalist] = {}
    skipped = []
    with progress_bar("Comparing models", 2 * len(names), show=verbose) as advance:
        for name in names:
            try:
                max_rows = _affordable_rows(name, shape, validation, is_named=bool(named))
                base = _base_of(FAMILIES[name], finalists)
                finalists[name] = _tune(
                    name, validation, shape, base, max_rows, bool(named), advance
                )
            except ValueError as error:
                if named:
                    raise ValueError(f"Cannot fit this --model. {error}") from error
                skipped.append(Skipped(name, f"Skipped {name}. {error}"))
                advance()
                advance()
                continue
            if max_rows:
                reason = f"Fitted {name} to a sample of {max_rows:,} rows, to finish in time."
                skipped.append(Skipped(name, reason))
    return list(finalists.values()), skipped


def _base_of(family: Family, finalists: dict[str, Finalist]) -> TableMember | None:
    if family.base and family.base not in finalists:
        raise ValueError(f"It builds on {family.base}.")
    return finalists[family.base].trial.member if family.base else None


def _affordable_rows(name: str, shape: Shape, validation: Validation, is_named: bool) -> int | None:
    """How many rows the family may learn from; None for all."""
    family = FAMILIES[name]
    if validation.rows.weights is not None and not family.takes_weights:
        raise ValueError("It cannot weigh rows.")
    # One fit's allowance grows with the table, from under a second to eight.
    allowance = _SECONDS_IF_NAMED if is_named else min(0.6 + 5e-6 * shape.n_rows, 8)
    n_rows, fewest = shape.n_rows, max(_FEWEST_ROWS, 10 * shape.n_classes)
    while family.seconds(shape, n_rows) > family.patience * allowance:
        if (fewer := int(float(f"{0.8 * n_rows:.2g}"))) >= fewest:
            n_rows = fewer
        elif is_named:
            break
        else:
            raise ValueError("It would take too long on so many rows, columns or classes.")
    return n_rows if n_rows < shape.n_rows else None


def _tune(
    name: str,
    validation: Validation,
    shape: Shape,
    base: TableMember | None,
    max_rows: int | None,
    is_quick: bool,
    advance: Callable[[], None],
) -> Finalist:
    family = FAMILIES[name]

    def run(
        on: Validation, shape: Shape, rows: int | None, settings: Settings, done: Any = None
    ) -> Trial:
        member = family.build(shape, **settings).set_params(base=base, max_rows=rows)
        return on.run(member, family.smoothings, done)

    screening = validation.first_folds(_SCREENING_JUDGED)
    size = _QUICK_SCREENING_ROWS if is_quick else _SCREENING_ROWS
    is_rough = len(screening.folds[0].known) > 1.25 * size
    if is_rough:
        rough = shape._replace(n_trees=_QUICK_SCREENING_TREES) if is_quick else shape
        screen = partial(
            run, screening.thinned(screening.enough(size / 2)), rough, min(size, max_rows or size)
        )
    else:
        screen = partial(run, screening, shape, max_rows)
    settings, trial = _climb(family.axes(shape), screen)
    advance()
    if is_rough or len(screening.folds) < len(validation.folds):
        trial = run(validation, shape, max_rows, settings, None if is_rough else trial.parts)
    advance()
    return Finalist(name, settings, trial)


def _climb(axes: dict[str, Axis], run: Callable[[Settings], Trial]) -> tuple[Settings, Trial]:
    """Along each axis in turn, step up or else down for as long as the loss falls."""
    settings = {name: axis.values[axis.start] for name, axis in axes.items()}
    best = run(settings)
    for name, (values, start) in axes.items():
        for path in (values[start + 1 :], values[:start][::-1]):
            for value in path:
                trial = run(settings | {name: value})
                if trial.loss >= best.loss:
                    break
                settings, best = settings | {name: value}, trial
            if settings[name] != values[start]:
                break
    return settings, best
