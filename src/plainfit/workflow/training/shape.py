"""A training table in a few numbers."""

from typing import NamedTuple

import polars as pl

from plainfit.tables.readings import KINDS, Reading
from plainfit.workflow.choices import CLASSIFICATION, REGRESSION

WORDS, MOST_CATEGORIES = 300, 100
_DATE_VARIABLES, _DATE_NUMBERS, _DATE_DUMMIES = 4, 2, 12 + 7 + 24


class Shape(NamedTuple):
    """What the choice of settings, and the cost of a fit, depend on.

    n_numbers, n_dummies : how many columns of numbers, and of 0/1 categories, an encoder gives.
    """

    n_rows: int
    n_classes: int
    n_variables: int
    n_numbers: int
    n_dummies: int
    texts: list[str]
    n_trees: int
    seed: int

    @property
    def task(self) -> str:
        return CLASSIFICATION if self.n_classes else REGRESSION

    @property
    def n_outputs(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    @property
    def codes_width(self) -> int:
        return self.n_variables + WORDS * len(self.texts)

    @property
    def onehot_width(self) -> int:
        return self.n_numbers + self.n_dummies + WORDS * len(self.texts)


def shape_of(
    columns: pl.DataFrame, readings: dict[str, Reading], n_classes: int, is_named: bool, seed: int
) -> Shape:
    of_kind = {kind: [c for c in columns if readings[c.name].kind == kind] for kind in KINDS}
    n_numbers, n_dates = len(of_kind["number"]), len(of_kind["date"])
    levels = [min(column.n_unique(), MOST_CATEGORIES) for column in of_kind["category"]]
    return Shape(
        n_rows=len(columns),
        n_classes=n_classes,
        n_variables=n_numbers + len(levels) + _DATE_VARIABLES * n_dates,
        n_numbers=n_numbers + _DATE_NUMBERS * n_dates,
        n_dummies=sum(levels) + _DATE_DUMMIES * n_dates,
        texts=[column.name for column in of_kind["text"]],
        n_trees=_count_trees(len(columns), is_named),
        seed=seed,
    )


def _count_trees(n_rows: int, is_named: bool) -> int:
    """`--model forest` is the quick choice, and on many rows tuned trees vary little."""
    if n_rows <= 500:
        return 200
    return 100 if not is_named or n_rows <= 10_000 else 60 if n_rows <= 100_000 else 40
