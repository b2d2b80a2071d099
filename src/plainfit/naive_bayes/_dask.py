"""Naive Bayes on Dask's partitions: each is learnt as a batch, and the batches' totals merge."""

import copy
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from plainfit._base import class_places
from plainfit._dask.inputs import Inputs, check_inputs, class_codes, class_totals, example_row
from plainfit._dask.partitions import Partitions
from plainfit._data.blocks import Block
from plainfit._data.features import check_columns
from plainfit.naive_bayes._table import (
    Evidence,
    choose_distribution,
    evidence_of,
    given_distributions,
)
from plainfit.naive_bayes.mixed import MixedNB


def learn_from_partitions(
    model: Any, X: Any, y: Any, classes: Any, sample_weight: Any, reset: bool
) -> None:
    """Set the model's classes and running totals, or add to them."""
    if takes_tables := isinstance(model, MixedNB):
        check_columns(model, example_row(X, missing=True), reset=reset)
        inputs = Inputs(X, y, sample_weight, read=_as_it_is)
    else:
        inputs = check_inputs(model, X, y, sample_weight, reset=reset)
    labels = inputs.classes(model)
    model.classes_ = labels if classes is None else classes
    class_places(model.classes_, labels)  # It refuses a label that is not among the classes.
    rows = inputs.partitions(partial(class_codes, model.classes_))
    blank = clone(model)
    blank.classes_ = model.classes_
    if takes_tables:  # Each partition would choose its own.
        names = _distributions(blank, X, rows) if reset else model.distributions_
        blank.set_params(distributions=dict(enumerate(names)))
    learnt = rows.total(_learn, blank, combine=_merge)
    if reset:
        vars(model).update(vars(learnt), **model.get_params(deep=False))
    else:
        _merge(model, learnt)


def _distributions(blank: Any, X: Any, rows: Partitions) -> list[str]:
    fields = copy.copy(blank)._check_rows(example_row(X, missing=True), reset=True).fields
    given = given_distributions(fields, blank.distributions, blank.categorical_features)
    found = rows.total(_evidence, blank, combine=_merge_evidence)
    return [given.get(index) or choose_distribution(each) for index, each in enumerate(found)]


def _evidence(block: Block, blank: Any) -> list[Evidence]:
    fields, n_classes = (
        copy.copy(blank)._check_rows(block.X, reset=True).fields,
        len(blank.classes_),
    )
    return [evidence_of(each, block.y, block.weights, n_classes).abridged() for each in fields]


def _merge_evidence(a: list[Evidence], b: list[Evidence]) -> list[Evidence]:
    return list(map(Evidence.merged, a, b))


def _learn(block: Block, blank: Any) -> Any:
    model = copy.copy(blank)
    model.class_count_ = class_totals(block, len(model.classes_))
    X = model._check_rows(block.X, reset=True)
    model._add_rows(X, np.asarray(block.y), block.weights, reset=True)
    return model


def _as_it_is(table: Any) -> Any:
    return table


def _merge(model: Any, other: Any) -> Any:
    model.class_count_ = model.class_count_ + other.class_count_
    model._add_totals(other)
    return model
