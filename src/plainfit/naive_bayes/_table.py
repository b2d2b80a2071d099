"""A raw table as `MixedNB` reads it, and the distribution that suits each of its columns."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Rows
from plainfit._data.labels import Codes, factorize
from plainfit._data.moments import Moments
from plainfit._data.parameters import check_choice, is_integer, refuse
from plainfit._runtime.arrays import Floats
from plainfit.naive_bayes._normal import class_moments
from plainfit.preprocessing._columns import Column, as_numbers_or_days, native, without_infinity

DISTRIBUTIONS = ("normal", "poisson", "exponential", "bernoulli", "categorical")
TABULATED = ("bernoulli", "categorical")

_MAX_LEVELS = 12
_MIN_ROWS_A_LEVEL = 5
_MAX_DISPERSION = 1.5  # A Poisson count's variance equals its mean; this factor is near enough.


class Field(NamedTuple):
    """One column, with what it holds: "number", "date", "category", or None if nothing."""

    name: Any
    kind: str | None
    cells: Column

    def values(self) -> Any:
        """Labels as they are; or float64 with NaN for missing cells, and dates as days."""
        if self.kind is None:
            return np.full(len(self.cells), np.nan)
        if self.kind == "category":
            return native(self.cells)
        return without_infinity(as_numbers_or_days(self.cells), self.name)


class Table(NamedTuple):
    shape: tuple[int, int]
    fields: list[Field]


def given_distributions(
    fields: list[Field], distributions: Any, categorical_features: Any
) -> dict[int, str]:
    """What the two parameters of these names say, by column index."""
    given = {}
    if categorical_features is not None:
        marks = np.asarray(categorical_features)
        if marks.dtype != bool or marks.shape != (len(fields),):
            wanted = "True or False for each column"
            raise refuse("categorical_features", categorical_features, wanted)
        given = dict.fromkeys(np.flatnonzero(marks).tolist(), "categorical")
    if not isinstance(distributions, Mapping | None):
        raise refuse("distributions", distributions, "a dict from column to distribution")
    index_of = {field.name: index for index, field in enumerate(fields)}
    for key, name in (distributions or {}).items():
        index: Any = key if is_integer(key) else index_of.get(key)
        if index not in range(len(fields)):
            raise ValueError(f"distributions names the column {key!r}, which X does not have.")
        given[index] = check_choice("distributions", name, DISTRIBUTIONS)
        if fields[index].kind == "category" and name != "categorical":
            raise ValueError(f"Column {key!r} holds labels, so it must be categorical.")
    return given


class Evidence(NamedTuple):
    """What a column's distribution is chosen by. Only a column of numbers has values `seen`."""

    kind: str | None
    moments: Moments
    seen: Floats

    def abridged(self) -> "Evidence":
        """With a few values that lead to the same choice: the least, the greatest, a fraction."""
        values = np.unique(self.seen)
        fraction = values[np.rint(values) != values][:1]
        return self._replace(seen=np.concatenate([values[:_MAX_LEVELS], values[-1:], fraction]))

    def merged(self, other: "Evidence") -> "Evidence":
        moments, seen = self.moments.merged(other.moments), np.append(self.seen, other.seen)
        return Evidence(self.kind or other.kind, moments, seen).abridged()


def evidence_of(field: Field, codes: Codes, weights: Floats | None, n_classes: int) -> Evidence:
    if field.kind != "number":
        return Evidence(field.kind, Moments(*np.zeros((3, n_classes, 1))), np.empty(0))
    values = np.ascontiguousarray(field.values())
    moments = class_moments(Rows(values[:, None], codes, weights), n_classes, skip_nan=True)
    is_seen = (values == values) & (weights is None or weights > 0)
    return Evidence(field.kind, moments, values[is_seen])


def choose_distribution(evidence: Evidence) -> str:
    kind, moments, seen = evidence
    if not len(seen):
        return "categorical" if kind == "category" else "normal"
    weight, mean, variance = (each[moments.weight > 0] for each in moments)
    is_whole, lowest = (np.rint(seen) == seen).all(), seen.min()
    if is_whole and lowest >= 0 and seen.max() <= 1:
        return "bernoulli"
    if is_whole and lowest >= 0:
        dispersion = weight @ variance / (weight @ mean)
        if 1 / _MAX_DISPERSION < dispersion < _MAX_DISPERSION:
            return "poisson"
    if _has_few_values(seen, int(min(_MAX_LEVELS, weight.sum() / _MIN_ROWS_A_LEVEL))):
        return "categorical"
    if lowest >= 0 and (varied := (variance > 0) & (mean > 0)).any():
        # Each one's mean log density at its best fit.
        normal = -(np.log(2 * np.pi * variance[varied]) + 1) / 2
        exponential = -(np.log(mean[varied]) + 1)
        if weight[varied] @ (exponential - normal) > 0:
            return "exponential"
    return "normal"


def _has_few_values(values: Floats, most: int) -> bool:
    return all(len(np.unique(part)) <= most for part in (values[:1000], values))


def check_possible(distribution: str, values: Floats, column: Any) -> None:
    is_impossible = values < 0
    if distribution == "bernoulli":
        is_impossible |= (values > 0) & (values != 1)
    if is_impossible.any():
        raise ValueError(
            f"Column {column!r} is {distribution}, so it cannot hold {values[is_impossible][0]:g}. "
            "Choose another distribution for it with `distributions`."
        )


def coded(values: Any, categories: list[Any], *, learn_from: Any = None) -> NDArray[Any]:
    """Each cell's index in `categories`, or -1. Appends new ones from the rows `learn_from`."""
    labels, codes = factorize(values)
    index = {category: place for place, category in enumerate(categories)}
    if learn_from is not None:
        occurs = np.bincount(codes[learn_from] + 1, minlength=len(labels) + 1)[1:] > 0
        for label in labels[occurs].tolist():
            if index.setdefault(label, len(categories)) == len(categories):
                categories.append(label)
    return np.array([*(index.get(label, -1) for label in labels.tolist()), -1], np.float64)[codes]
