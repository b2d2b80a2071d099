"""Naive Bayes on Dask's partitions: each is learnt as a batch, and the batches' totals merge."""

import copy
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from plainfit._dask.inputs import check_inputs, class_codes, class_totals
from plainfit._data.blocks import Block
from plainfit._data.lazy import refuse_dask
from plainfit.naive_bayes._bayes_rule import places_among


def learn_from_partitions(
    model: Any, X: Any, y: Any, classes: Any, sample_weight: Any, reset: bool
) -> None:
    """Set the model's classes and running totals, or add to them."""
    if not hasattr(model, "_add_totals"):
        refuse_dask(X, "X", type(model).__name__)
    inputs = check_inputs(model, X, y, sample_weight, reset=reset)
    labels = inputs.classes()
    model.classes_ = labels if classes is None else classes
    places_among(labels, model.classes_)  # It refuses a label that is not among the classes.
    rows = inputs.partitions(partial(class_codes, model.classes_))
    blank = clone(model)
    blank.classes_ = model.classes_
    learnt = rows.total(_learn, blank, combine=_merge)
    if reset:
        vars(model).update(vars(learnt), **model.get_params(deep=False))
    else:
        _merge(model, learnt)


def _learn(block: Block, blank: Any) -> Any:
    model = copy.copy(blank)
    model.class_count_ = class_totals(block, len(model.classes_))
    X = model._check_rows(block.X, reset=True)
    model._add_rows(X, np.asarray(block.y), block.weights, reset=True)
    return model


def _merge(model: Any, other: Any) -> Any:
    model.class_count_ = model.class_count_ + other.class_count_
    model._add_totals(other)
    return model
