"""The pairs of classes, and what is fitted for each.

Pairs run (0, 1), (0, 2), … (1, 2), …, and a positive margin favours a pair's first class.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from plainfit._data.features import Matrix
from plainfit._distance.measures import Measure
from plainfit._distance.terms import Array
from plainfit._runtime.kernels import inline

N_FOLDS = 5


class Training(NamedTuple):
    """`costs` are C × weight. With `folds`, each row's, margins are also taken on held-out rows."""

    measure: Measure
    X: Matrix
    codes: Array
    costs: Array
    folds: Array | None
    tol: float
    max_steps: int
    cache_bytes: float


class ClassRows(NamedTuple):
    """The rows that have a cost, class by class."""

    rows: Array
    starts: Array  # Of each class, and then the end.

    @classmethod
    def of(cls, training: Training, n_classes: int) -> Self:
        rows = training.costs.nonzero()[0]
        codes = training.codes[rows]
        ends = np.bincount(codes + 1, minlength=n_classes + 1).cumsum()
        return cls(rows[codes.argsort(kind="stable")], ends)

    def members(self, code: int) -> Array:
        return self.rows[self.starts[code] : self.starts[code + 1]]


class PairFits(NamedTuple):
    coefs: Array  # (n_classes − 1, n_rows): each row's coefficient against each rival class.
    held_out: Array  # Likewise, its margin in the fold that left it out; or empty.
    intercepts: Array  # This and the rest have one entry a pair.
    n_steps: Array
    converged: Array

    @classmethod
    def blank(cls, training: Training, n_classes: int) -> Self:
        n_rows, n_pairs = len(training.codes), n_classes * (n_classes - 1) // 2
        coefs = np.zeros((n_classes - 1, n_rows))
        held_out = np.zeros((n_classes - 1, 0 if training.folds is None else n_rows))
        return cls(coefs, held_out, *(np.zeros(n_pairs, each) for each in (float, np.int64, bool)))


@inline
def pair_number(one: int, other: int, n_classes: int) -> int:
    first, second = min(one, other), max(one, other)
    return first * (2 * n_classes - first - 1) // 2 + second - first - 1


def stratified_folds(codes: Array, weights: Array | None, random: Any) -> Array:
    shuffled = random.permutation(
        np.arange(len(codes)) if weights is None else np.flatnonzero(weights)
    )
    folds = np.zeros(len(codes), np.intp)
    folds[shuffled[np.argsort(codes[shuffled], kind="stable")]] = np.arange(len(shuffled)) % N_FOLDS
    return folds
