"""A forest on Dask's partitions: small forests, each grown on rows from all of them, then joined.

Each small forest has its own sample. Every row of the table may enter it, with a chance in
proportion to its weight, so the order of the rows and their division into partitions do not matter.
"""

import copy
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier

from plainfit._dask.columns import Column
from plainfit._dask.inputs import Inputs, class_codes, example_row, with_class_weights
from plainfit._dask.partitions import Partitions, rows_at, stacked, weights_in
from plainfit._dask.tasks import Piece, computed, later
from plainfit._data.blocks import Block
from plainfit._data.labels import factorize
from plainfit._data.parameters import check_flag, check_integer, draw_seed, refuse
from plainfit._data.targets import check_numbers
from plainfit.ensemble._bagging import count_draws, tree_seeds
from plainfit.tree._features import read_features
from plainfit.tree._packed import join

SAMPLE_ROWS, SAMPLE_CELLS = 500_000, 25_000_000  # Unless `max_samples` asks for more.
TREES_A_SAMPLE = 10

_NEED_ALL_ROWS = ("oob_score", "keep_targets", "warm_start")


def grow_on_partitions(forest: Any, X: Any, y: Any, sample_weight: Any) -> None:
    for name in _NEED_ALL_ROWS:
        if getattr(forest, name, False):
            raise refuse(name, getattr(forest, name), "False on Dask's partitions")
    n_trees = check_integer("n_estimators", forest.n_estimators, at_least=1)
    forest._forget_fit()
    _learn_columns(forest, X)
    inputs = Inputs(X, y, sample_weight, read=partial(_coded, copy.copy(forest)))
    rows = _with_targets(forest, inputs)
    n_draws, size = _sizes(forest, rows)

    seeds = tree_seeds(draw_seed(forest.random_state), -(-n_trees // TREES_A_SAMPLE))
    whole = _sample(rows, size, 0) if size >= rows.n_rows else None
    pieces = []
    for first, seed in zip(range(0, n_trees, TREES_A_SAMPLE), seeds, strict=True):
        count = min(TREES_A_SAMPLE, n_trees - first)
        small = _on_codes(forest, n_estimators=count, max_samples=n_draws, random_state=seed)
        sample = _sample(rows, size, seed) if whole is None else whole
        pieces.append(later(partial(_grow, small), sample))
    grown = computed(pieces)

    forest.n_outputs_ = grown[0].n_outputs_
    forest._trees = forest._as_trees(join([each._trees.packed for each in grown]))
    forest._seeds = [seed for each in grown for seed in each._seeds]
    forest._bagging, forest._estimators, forest._kept = None, (), None


def _learn_columns(forest: Any, X: Any) -> None:
    """As `read_features` does in a fit, with the categories of all the partitions."""
    read_features(forest, example_row(X, missing=True), reset=True)
    if forest.is_categorical_ is None:
        return
    found = computed(Column(X, "X").each(partial(_categories_in, copy.copy(forest))))
    for column in np.flatnonzero(forest.is_categorical_):
        if lists := [each[column] for each in found if each and len(each[column])]:
            forest.categories_[column] = factorize(np.concatenate(lists))[0]


def _categories_in(expected: Any, X: Any) -> list[Any]:
    if not len(X):
        return []
    read_features(forest := clone(expected), X, reset=True)
    if not np.array_equal(forest.is_categorical_, expected.is_categorical_):
        raise ValueError("A column of objects holds no strings. Give it its type with astype.")
    return [[] if each is None else each for each in forest.categories_]


def _coded(forest: Any, X: Any) -> NDArray[Any]:
    return np.ascontiguousarray(read_features(forest, X, reset=False))


def _with_targets(forest: Any, inputs: Inputs) -> Partitions:
    if not is_classifier(forest):
        return inputs.partitions(partial(check_numbers, several_outputs=True))
    forest._set_classes([classes := inputs.classes(forest)])
    rows = inputs.partitions(partial(class_codes, classes))
    return with_class_weights(
        rows, classes, None if forest._balances_each_bag() else forest.class_weight
    )


def _sizes(forest: Any, rows: Partitions) -> tuple[int | None, int]:
    """How many rows a tree draws, and how many its sample should hold."""
    bound = max(1, min(SAMPLE_ROWS, SAMPLE_CELLS // rows.n_columns))
    bootstrap = check_flag("bootstrap", forest.bootstrap)
    n_draws = count_draws(rows.n_rows, rows.total_weight, bootstrap, forest.max_samples)
    if not bootstrap and rows.n_rows > bound:
        raise refuse("bootstrap", False, f"True on Dask's partitions of over {bound:,} rows")
    if forest.max_samples is None:
        return min(n_draws, bound) or None, bound
    return n_draws, max(n_draws, bound)


def _sample(rows: Partitions, size: int, seed: int) -> Piece:
    rate = np.inf if size >= rows.n_rows else size / rows.total_weight
    return later(stacked, *rows.pieces(_draw, rate, seed))


def _draw(block: Block, rate: float, seed: int) -> Block:
    """Take each row with a chance of rate × weight, and weigh it to stand for those not taken."""
    weights = weights_in(block)
    generator = np.random.default_rng([seed, block.rows.start])
    chosen = generator.random(len(weights)) < rate * weights
    return rows_at(block._replace(weights=np.maximum(weights, 1 / rate)), chosen)


def _on_codes(forest: Any, **parameters: Any) -> Any:
    """A forest of no trees yet, which knows every code of a class or a category.

    With `warm_start`, it keeps them all, though its sample may lack some.
    """
    small = clone(forest).set_params(warm_start=True, verbose=0, n_jobs=1, **parameters)
    small._trees, small._seeds, small._bagging, small._time_columns = None, [], None, []
    small.n_features_in_, small.is_categorical_ = forest.n_features_in_, forest.is_categorical_
    small.categories_ = [
        None if each is None else np.arange(len(each), dtype=np.float64)
        for each in forest.categories_
    ]
    if is_classifier(forest):
        small._set_classes([np.arange(forest.n_classes_)])
        small.class_weight = forest.class_weight if forest._balances_each_bag() else None
    return small


def _grow(blank: Any, sample: Block) -> Any:
    forest = copy.copy(blank)
    forest.n_outputs_ = sample.y[0].size
    return forest.fit(sample.X, sample.y, sample.weights)
