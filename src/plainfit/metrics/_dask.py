"""Accuracy and R² of lazy predictions, from one pass."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._dask.inputs import Inputs
from plainfit._data.blocks import Block, Rows
from plainfit._data.moments import Moments, column_moments
from plainfit._data.targets import check_labels, check_numbers
from plainfit.metrics.accuracy import accuracy_score


def accuracy_on_partitions(predictions: Any, y: Any, sample_weight: Any) -> float:
    rows = Inputs(predictions, y, sample_weight, read=np.asarray).partitions(_labels)
    return float(rows.total(_weight_of_right_rows) / rows.total_weight)


def r2_on_partitions(predictions: Any, y: Any, sample_weight: Any) -> float:
    inputs = Inputs(predictions, y, sample_weight, read=np.asarray)
    rows = inputs.partitions(partial(check_numbers, several_outputs=True))
    _, mean, variance = rows.total(_moments_of_truth_and_errors, combine=Moments.merged)
    spread, errors = np.split(variance, 2)[0], np.split(variance + mean**2, 2)[1]
    # As in `r2_score`, a constant y scores 1 if it is predicted exactly, and otherwise 0.
    return float(np.mean(1 - np.divide(errors, spread, out=np.sign(errors), where=spread > 0)))


def _labels(y: Any, n_rows: int) -> NDArray[Any]:
    classes, codes = check_labels(y, n_rows)
    return classes[codes]


def _weight_of_right_rows(block: Block) -> float:
    return float(accuracy_score(block.y, block.X, normalize=False, sample_weight=block.weights))


def _moments_of_truth_and_errors(block: Block) -> Moments:
    truth, predicted = (each.reshape(len(each), -1) for each in (block.y, block.X))
    if truth.shape != predicted.shape:
        raise ValueError(f"y has {truth.shape[1]} outputs, but the model {predicted.shape[1]}.")
    return column_moments(Rows(np.hstack([truth, truth - predicted]), weights=block.weights))
