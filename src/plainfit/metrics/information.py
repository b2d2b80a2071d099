"""The information that two labellings share."""

from typing import Any

import numpy as np
import scipy.sparse

from plainfit._data import contingency as tables
from plainfit._data.features import check_matrix
from plainfit.metrics._inputs import group_labels, rows_and_weights


def mutual_info_score(
    labels_true: Any, labels_pred: Any, *, contingency: Any = None, sample_weight: Any = None
) -> float:
    """Σ p(a, b)·log(p(a, b) / (p(a)·p(b))) over the pairs of labels, in nats. 0 is independence.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
    contingency : array-like or sparse matrix, optional
        The count or probability of each pair, to use in place of the labels.
    sample_weight : array-like of shape (n_samples,), optional

    Examples
    --------
    >>> round(mutual_info_score(["a", "a", "b", "b"], [7, 7, 3, 3]), 4)
    0.6931
    """
    if contingency is not None:
        return _from_counts(contingency, sample_weight).mutual_information()
    _, weights = rows_and_weights(labels_true, labels_pred, sample_weight)
    first, second = (
        group_labels(labels_true, "labels_true"),
        group_labels(labels_pred, "labels_pred"),
    )
    return tables.contingency(first, second, weights).mutual_information()


def _from_counts(counts: Any, sample_weight: Any) -> tables.Contingency:
    if sample_weight is not None:
        raise ValueError("sample_weight weighs labels. Put the weights in the contingency table.")
    matrix = check_matrix(counts, name="contingency", dtypes=[np.float64], sparse="csr")
    cells = scipy.sparse.coo_array(matrix)
    if not cells.data.any() or cells.data.min() < 0:
        raise ValueError("The counts in contingency must not be negative, or all zero.")
    return tables.Contingency(cells.row, cells.col, cells.data)
