"""How well a few columns predict the target.

The measure throughout is the share of the baseline's squared error (Brier score, for classes) that
is left on rows that were not learnt from: 0 is perfect, and 1 is useless.
"""

import math
from typing import Any

import numpy as np
import polars as pl

from plainfit._runtime.arrays import Floats
from plainfit.ensemble import RandomForestClassifier, RandomForestRegressor
from plainfit.preprocessing import TableEncoder
from plainfit.tables.readings import Reading
from plainfit.tree import DecisionTreeClassifier, DecisionTreeRegressor
from plainfit.workflow.training.rows import Rows

_SAMPLE_ROWS, _ROWS_OF_EACH_CLASS = 4000, 60
_MOST_WORDS, _MOST_TELLING_WORDS = 300, 8


def sample_for_probing(rows: Rows, n_classes: int) -> Rows:
    """A random sample, topped up so that a rare class is not lost."""
    order = np.random.default_rng(0).permutation(len(rows))
    is_taken = np.arange(len(rows)) < _SAMPLE_ROWS
    if n_classes:
        classes = rows.target[order]
        wanted = min(_ROWS_OF_EACH_CLASS, 4 * _SAMPLE_ROWS // n_classes)
        for k in np.flatnonzero(np.bincount(classes[is_taken], minlength=n_classes) < wanted):
            is_taken[np.flatnonzero(classes == k)[:wanted]] = True
    return rows[order[is_taken]]


class Probe:
    """Rows as one vector for each column, in two halves that share no unit.

    Attributes
    ----------
    columns : numbers, a date's days, a category's codes, or which of `words` a text has.
    words : for each column of text, those that best tell the classes apart.
    target : class indices, or the ranks of `numbers`, so that a few large ones do not decide.
    outcomes : the target as a matrix, with a 0/1 column for each class.
    """

    def __init__(self, rows: Rows, readings: dict[str, Reading], n_classes: int) -> None:
        self.n_classes, self.numbers = n_classes, rows.target
        self.target: Any = rows.target if n_classes else _ranks(rows.target)
        self.outcomes = np.eye(n_classes)[rows.target] if n_classes else self.target[:, None]
        self.units = np.unique(rows.units, return_inverse=True)[1]
        order = np.random.default_rng(0).permutation(self.units.max() + 1)
        self.is_first = order[self.units] % 2 == 0
        self.columns: dict[str, Floats] = {}
        self.categories: set[str] = set()
        self.words: dict[str, list[str]] = {}
        for column in rows.columns:
            self._add(column, readings[column.name].kind)

    def _add(self, column: pl.Series, kind: str) -> None:
        if kind == "number":
            self.columns[column.name] = column.cast(pl.Float64).to_numpy()
            return
        texts = [column.name] if kind == "text" else []
        encoder = TableEncoder("codes", text_features=texts, max_words=_MOST_WORDS)
        matrix = encoder.fit_transform(column.to_frame())
        self.columns[column.name] = matrix[:, 0]
        if texts and matrix.shape[1] > 1:
            telling = self._telling_words(matrix[:, :-1])  # The last is the text's length.
            names = encoder.get_feature_names_out()[telling]
            self.words[column.name] = [name.removeprefix(f"{column.name}_has_") for name in names]
            self.columns[column.name] = matrix[:, telling] @ 2.0 ** np.arange(len(telling))
        if encoder.categorical_features_[0] or column.name in self.words:
            self.categories.add(column.name)

    def _telling_words(self, has_word: Floats) -> list[int]:
        """For each class, the word that goes with it most."""
        covariances = (has_word - has_word.mean(axis=0)).T @ self.outcomes
        closeness = covariances / (has_word.std(axis=0)[:, None] + 1e-9)
        if self.n_classes <= 2:
            return [int(np.abs(closeness[:, 0]).argmax())]
        return list(dict.fromkeys(closeness.argmax(axis=0).tolist()))[:_MOST_TELLING_WORDS]

    def alone(self, name: str) -> float:
        """What one column leaves unexplained."""
        values = self.columns[name]
        return self._by_category(values) if name in self.categories else self.unexplained(values)

    def unexplained(self, values: Floats) -> float:
        """What a tree on these numbers leaves unexplained."""
        if np.isnan(values).all():
            return 1.0
        leaf = math.isqrt(len(values)) // 2
        if self.n_classes:
            leaf = min(leaf, int(np.unique(self.target, return_counts=True)[1].min()) // 6)
        tree: Any = DecisionTreeClassifier if self.n_classes else DecisionTreeRegressor
        left = self._error(tree(min_samples_leaf=max(2, leaf), random_state=0), values[:, None])
        return left if self.n_classes else min(left, _off_the_line(values, self.numbers))

    def without(self, *names: str) -> float:
        """What a forest on all other columns leaves unexplained; 0 if there are none."""
        if not (others := [name for name in self.columns if name not in names]):
            return 0.0
        forest: Any = RandomForestClassifier if self.n_classes else RandomForestRegressor
        is_category = [name in self.categories for name in others]
        model = forest(30, max_features=0.5, categorical_features=is_category, random_state=0)
        return self._error(model, np.column_stack([self.columns[name] for name in others]))

    def _by_category(self, codes: Floats) -> float:
        """Each row is predicted by the mean of its category in the other units."""
        levels = np.unique(codes, return_inverse=True)[1]
        own = np.unique(levels * len(levels) + self.units, return_inverse=True)[1]
        centred = self.outcomes - self.outcomes.mean(axis=0)
        counts = np.bincount(levels)[levels] - np.bincount(own)[own]
        sums = _totals(centred, levels) - _totals(centred, own)
        errors = centred - sums / np.maximum(counts, 1)[:, None]
        return _ratio(np.sum(errors**2), np.sum(centred**2))

    def _error(self, model: Any, X: Floats) -> float:
        errors, spreads = 0.0, 0.0
        for known in [self.is_first, ~self.is_first][: 2 if len(X) < _SAMPLE_ROWS / 4 else 1]:
            truth = self.outcomes[~known]
            model.fit(X[known], self.target[known])
            if self.n_classes:
                predicted = np.zeros(truth.shape)
                predicted[:, model.classes_] = model.predict_proba(X[~known])
            else:
                predicted = model.predict(X[~known])[:, None]
            errors += np.sum((truth - predicted) ** 2)
            spreads += np.sum((truth - truth.mean(axis=0)) ** 2)
        return _ratio(errors, spreads)


def _ratio(errors: float, spreads: float) -> float:
    return float(errors / spreads) if spreads else 1.0


def _totals(values: Floats, groups: Any) -> Floats:
    """For each row, the sum of the rows in its group."""
    return np.column_stack([np.bincount(groups, column) for column in values.T])[groups]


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
