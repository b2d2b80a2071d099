"""Columns that predict the target too well to be known beforehand.

A strong column is no leak by that alone, or a petal's width would give away its flower. It must be
all but perfect, or far better than all the other columns together.
"""

from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit.tables.raw import RawTable, listed, quoted
from plainfit.tables.readings import Reading
from plainfit.workflow.training.leaks.one_sided import one_sided_state
from plainfit.workflow.training.leaks.pairs import combinations_of
from plainfit.workflow.training.leaks.probe import Probe, sample_for_probing
from plainfit.workflow.training.leaks.sums import find_sum
from plainfit.workflow.training.rows import Rows
from plainfit.workflow.wording import percent

_FEWEST_ROWS = 20
_ALL_BUT_PERFECT = 0.02
_STRONG_FOR_NUMBERS, _STRONG_FOR_CLASSES = 0.12, 0.36
_STRONG_FOR_TWINS = 0.65
_PAIRS_TO_JUDGE = 5
_CURE_FOR_ONE = "If it is not known at the time of predicting, it is a leak, and the scores mislead"
_CURE_FOR_SOME = "One that is not known at the time of predicting is a leak, and the scores mislead"


def find_leaks(
    table: RawTable, known: Rows, readings: dict[str, Reading], classes: list[Any], target: str
) -> None:
    """Name each likely leak in a note. None is left out: only the user knows what comes first."""
    rows = sample_for_probing(known, len(classes))
    search = _Search(table, quoted(target), rows, Probe(rows, readings, len(classes)))
    if classes:
        search.one_sided_columns(classes)
    if len(rows) >= _FEWEST_ROWS and not search.probe.is_first.all():
        search.single_columns()
        search.pairs()
        if not classes:
            search.sums()


@dataclass
class _Search:
    """Each kind of leak is looked for among the columns that have not been `named` yet."""

    table: RawTable
    target: str
    rows: Rows
    probe: Probe
    named: list[str] = field(default_factory=list)

    @cached_property
    def alone(self) -> dict[str, float]:
        return {name: self.probe.alone(name) for name in self.probe.columns}

    def one_sided_columns(self, classes: list[Any]) -> None:
        for column in self.rows.columns:
            if found := one_sided_state(column, self.rows.target, len(classes)):
                state, k = found
                where = f"where {self.target} is {listed([classes[k]])}"
                self._name(f"{quoted(column.name)} is {state} almost only {where}", column.name)

    def single_columns(self) -> None:
        strong = _STRONG_FOR_CLASSES if self.probe.n_classes else _STRONG_FOR_NUMBERS
        for place, name in enumerate(sorted(self.alone, key=self.alone.__getitem__)):
            if name in self.named:
                continue
            left, is_next_best = self.alone[name], place <= len(self.named)
            if left < _ALL_BUT_PERFECT or (left < strong and is_next_best and self._leads(name)):
                words = self.probe.words.get(name)
                what = f"Whether {quoted(name)} says {listed(words)}" if words else quoted(name)
                self._name(f"{what} alone explains {self._share(left)}", name)

    def _leads(self, name: str) -> bool:
        """Whether it is far ahead of the other columns together, but for its own copies."""
        columns = self.probe.columns
        copies = [other for other in columns if _are_relabelled(columns[name], columns[other])]
        return self.probe.without(name, *copies, *self.named) > 1.6 * self.alone[name] + 0.06

    def pairs(self) -> None:
        """Two columns that say little apart and much together, as two times do of a delay."""
        probe, columns = self.probe, self.rows.columns.drop({*self.named, *self.probe.words})
        made = combinations_of(columns, probe.columns, self.alone, for_numbers=not probe.n_classes)
        judged = sorted(
            ((probe.unexplained(each.values), each) for each in made), key=itemgetter(0)
        )
        for left, (first, second, phrase, _, are_twins) in judged[:_PAIRS_TO_JUDGE]:
            if {first, second} & {*self.named}:
                continue
            apart = min(self.alone[first], self.alone[second])
            is_exact = left < 1.5 * _ALL_BUT_PERFECT and apart > 5 * left
            is_gap = are_twins and left < _STRONG_FOR_TWINS * min(apart, 1)
            is_gap = is_gap and left < 0.75 * (probe.without(first, second, *self.named) or 1)
            if is_exact or is_gap:
                found = f"{phrase} explains {self._share(left)}, far more than either"
                self._name(found, first, second)

    def sums(self) -> None:
        left_out = {*self.named, *self.probe.categories}
        numbers = {name: each for name, each in self.probe.columns.items() if name not in left_out}
        if found := find_sum(numbers, self.rows.target):
            names, formula = found
            self._name(f"{formula} gives {self.target}", *names)

    def _name(self, finding: str, *names: str) -> None:
        cure = _CURE_FOR_ONE if len(names) == 1 else _CURE_FOR_SOME
        self.table.note("leak", f"{finding}. {cure}: --drop it.", *names)
        self.named += names

    def _share(self, unexplained: float) -> str:
        return f"{percent(round(1 - unexplained, 3))} of {self.target}"


def _are_relabelled(one: Floats, other: Floats) -> bool:
    """Whether two columns sort the rows into the same few sets, as a code and its label do."""
    (levels, ours), (others, theirs) = (np.unique(v, return_inverse=True) for v in (one, other))
    is_alike = len(levels) == len(others) <= len(one) / 4
    return is_alike and len(np.unique(ours * len(one) + theirs)) == len(levels)
