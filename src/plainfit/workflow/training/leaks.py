"""Columns that predict the target too well to be known beforehand.

The measure throughout is the share of the baseline's squared error (Brier score, for classes) that
is left when a tree learns from one half of a sample and predicts the other: 0 is perfect, and 1 is
useless. A strong column is no leak by that alone, or a petal's width would give away its flower. It
must be all but perfect, or far better than all the other columns together.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from plainfit._runtime.arrays import Floats
from plainfit.ensemble import RandomForestClassifier, RandomForestRegressor
from plainfit.preprocessing import TableEncoder
from plainfit.tables.raw import RawTable, listed, quoted
from plainfit.tables.readings import Reading
from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor
from plainfit.workflow.training.pairs import combinations_of
from plainfit.workflow.training.rows import Rows
from plainfit.workflow.wording import percent

_SAMPLE_ROWS, _ROWS_OF_EACH_CLASS, _FEWEST_ROWS = 4000, 60, 20
_ALL_BUT_PERFECT = 0.02
_STRONG_FOR_NUMBERS, _STRONG_FOR_CLASSES = 0.12, 0.36
_STRONG_FOR_TWINS = 0.65
_CURE = "If it is not known at the time of predicting, it is a leak, and the scores mislead"


@dataclass
class _Probe:
    """A sample of the training rows, as numbers, in two halves that share no unit.

    target : class indices, or the ranks of `numbers`, so that a few large ones do not decide.
    """

    columns: dict[str, Floats]
    categories: set[str]
    target: Any
    numbers: Floats
    n_classes: int
    is_first: Any

    def unexplained(self, values: Floats, is_category: bool = False) -> float:
        if np.isnan(values).all():
            return 1.0
        leaf = 2 if is_category else math.isqrt(len(values)) // 2
        if self.n_classes:
            leaf = min(leaf, np.unique(self.target, return_counts=True)[1].min() // 6)
        tree: Any = DecisionTreeClassifier if self.n_classes else DecisionTreeRegressor
        model = tree(
            min_samples_leaf=max(2, leaf), categorical_features=[is_category], random_state=0
        )
        left = self._error(model, values[:, None])
        return (
            left
            if self.n_classes or is_category
            else min(left, _off_the_line(values, self.numbers))
        )

    def without(self, *names: str) -> float:
        """What a forest on all other columns leaves unexplained; 0 if there are none."""
        if not (others := [name for name in self.columns if name not in names]):
            return 0.0
        forest: Any = RandomForestClassifier if self.n_classes else RandomForestRegressor
        is_category = [name in self.categories for name in others]
        model = forest(30, max_features=0.5, categorical_features=is_category, random_state=0)
        return self._error(model, np.column_stack([self.columns[name] for name in others]))

    def _error(self, model: Any, X: Floats) -> float:
        errors, spreads = 0.0, 0.0
        for known in [self.is_first, ~self.is_first][: 2 if len(X) < _SAMPLE_ROWS / 4 else 1]:
            truth = self.target[~known]
            model.fit(X[known], self.target[known])
            if self.n_classes:
                truth, predicted = (
                    np.eye(self.n_classes)[truth],
                    np.zeros((len(truth), self.n_classes)),
                )
                predicted[:, model.classes_] = model.predict_proba(X[~known])
            else:
                predicted = model.predict(X[~known])
            errors += np.sum((truth - predicted) ** 2)
            spreads += np.sum((truth - truth.mean(axis=0)) ** 2)
        return errors / spreads if spreads else 1.0


def find_leaks(
    table: RawTable, known: Rows, readings: dict[str, Reading], classes: list[Any], target: str
) -> None:
    """Name each likely leak in a note. None is left out: only the user knows what comes first."""
    names = [name for name in known.columns.columns if readings[name].kind != "text"]
    rows = _sample(known, len(classes))
    leaks = _telling_gaps(table, rows, classes, target) if classes else []
    units = np.unique(rows.units, return_inverse=True)[1]
    is_first = np.random.default_rng(0).permutation(units.max() + 1)[units] % 2 == 0
    if len(rows) < _FEWEST_ROWS or is_first.all() or not names:
        return
    columns = {name: _as_numbers(rows.columns[name]) for name in names}
    categories = {name for name in names if readings[name].kind == "category"}
    truth = rows.target if classes else _ranks(rows.target)
    probe = _Probe(columns, categories, truth, rows.target, len(classes), is_first)

    alone = {name: probe.unexplained(columns[name], name in categories) for name in names}
    strong = _STRONG_FOR_CLASSES if classes else _STRONG_FOR_NUMBERS
    for place, name in enumerate(sorted(names, key=alone.__getitem__)):
        left = alone[name]
        is_next_best = left < strong and place <= len(leaks)
        stands_out = is_next_best and _is_far_behind(probe.without(name, *leaks), left)
        if name not in leaks and (left < _ALL_BUT_PERFECT or stands_out):
            found = f"{quoted(name)} alone explains {_share(left)} of {quoted(target)}"
            table.note("leak", f"{found}. {_CURE}: --drop it.", name)
            leaks.append(name)
    others = rows.columns[[name for name in names if name not in leaks]]
    _telling_pairs(table, probe, others, alone, leaks, target)


def _is_far_behind(unexplained: float, best: float) -> bool:
    return unexplained > 1.6 * best + 0.06


def _telling_pairs(
    table: RawTable,
    probe: _Probe,
    columns: pl.DataFrame,
    alone: dict[str, float],
    leaks: list[str],
    target: str,
) -> None:
    """Two columns that say little apart and much together, as two times do of a delay."""
    combinations = combinations_of(columns, probe.columns, alone, for_numbers=not probe.n_classes)
    judged = [(probe.unexplained(each.values), each) for each in combinations]
    for left, (first, second, phrase, _, are_twins) in sorted(judged, key=lambda each: each[0])[:5]:
        apart = min(alone[first], alone[second])
        if {first, second} & {*leaks}:
            continue
        is_exact = left < 1.5 * _ALL_BUT_PERFECT and apart > 5 * left
        is_gap = are_twins and left < _STRONG_FOR_TWINS * min(apart, 1)
        if is_exact or (is_gap and left < 0.75 * (probe.without(first, second, *leaks) or 1)):
            found = f"{phrase} explains {_share(left)} of {quoted(target)}, far more than either"
            table.note("leak", f"{found}. {_CURE}: --drop the later one.", first, second)
            leaks += [first, second]


def _telling_gaps(table: RawTable, rows: Rows, classes: list[Any], target: str) -> list[str]:
    """Columns that are filled, or empty, in much of one class and hardly ever in the others."""
    sizes, leaks = np.bincount(rows.target, minlength=len(classes)), []
    for column in rows.columns:
        name, is_missing = column.name, column.is_null().to_numpy()
        for state, is_so in (("empty", is_missing), ("filled", ~is_missing)):
            k = _only_class(np.bincount(rows.target[is_so], minlength=len(classes)), sizes)
            if k is not None and name not in leaks:
                where = f"where {quoted(target)} is {listed(classes[k : k + 1])}"
                found = f"{quoted(name)} is {state} almost only {where}"
                table.note("leak", f"{found}. {_CURE}: --drop it.", name)
                leaks.append(name)
    return leaks


def _only_class(counts: Any, sizes: Any) -> int | None:
    """The class that holds nearly all of these rows, if they are too many for chance."""
    k = int(np.argmax(counts / np.maximum(sizes, 1)))
    rate = counts[k] / sizes[k] if counts[k] else 0
    elsewhere, by_chance = counts.sum() - counts[k], rate * (sizes.sum() - sizes[k])
    is_common = rate >= 0.2 and counts[k] >= 8 and by_chance >= 15
    return k if is_common and elsewhere <= min(by_chance / 50, counts[k] / 10) else None


def _sample(rows: Rows, n_classes: int) -> Rows:
    """A random sample, topped up so that a rare class is not lost."""
    order = np.random.default_rng(0).permutation(len(rows))
    is_taken = np.arange(len(rows)) < _SAMPLE_ROWS
    if n_classes:
        classes = rows.target[order]
        wanted = min(_ROWS_OF_EACH_CLASS, 4 * _SAMPLE_ROWS // n_classes)
        for k in np.flatnonzero(np.bincount(classes[is_taken], minlength=n_classes) < wanted):
            is_taken[np.flatnonzero(classes == k)[:wanted]] = True
    return rows[order[is_taken]]


def _as_numbers(column: pl.Series) -> Floats:
    """A number, a category's code, or a date's days."""
    return np.asarray(
        TableEncoder("codes", text_features=[]).fit_transform(column.to_frame())[:, 0]
    )


def _ranks(values: Floats) -> Floats:
    return pl.Series(values).rank().to_numpy()


def _off_the_line(values: Floats, target: Floats) -> float:
    """1 − r², of the values or of their ranks: on few rows a tree's steps hide a perfect copy."""
    if (is_present := ~np.isnan(values)).mean() < 0.8:
        return 1.0
    pair = values[is_present], target[is_present]
    trimmed = [np.clip(each, *np.quantile(each, [0.02, 0.98], method="nearest")) for each in pair]
    ranked = [_ranks(each) for each in pair]
    with np.errstate(all="ignore"):
        correlations = [np.ravel(np.corrcoef(np.array(each)))[1] for each in (trimmed, ranked)]
    return float(1 - np.nan_to_num(np.square(correlations)).max())


def _share(unexplained: float) -> str:
    return percent(round(1 - unexplained, 3))
