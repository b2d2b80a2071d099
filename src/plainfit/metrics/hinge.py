"""The hinge loss of a classifier's raw scores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.losses.formulas import Hinge
from plainfit.metrics._inputs import as_scores, class_indices, rows_and_weights
from plainfit.metrics._sums import sum_over_rows, total_weight


def hinge_loss(
    y_true: Any, pred_decision: Any, *, labels: Any = None, sample_weight: Any = None
) -> float:
    """The mean of max(0, 1 − margin).

    Of two classes, the margin is the score for the greater and minus the score for the other. Of
    more, it is the true class's score less the highest other score (Crammer and Singer, 2001).

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
    pred_decision : array-like of shape (n_samples,) or (n_samples, n_classes)
        As from `decision_function`.
    labels : array-like of shape (n_classes,), optional
        All the classes, where `y_true` lacks some. A lone 1 is positive; a lone 0 or −1, negative.
    sample_weight : array-like of shape (n_samples,), optional

    Examples
    --------
    >>> hinge_loss([-1, 1], [-2.0, 0.5])
    0.25
    """
    n_rows, weights = rows_and_weights(y_true, pred_decision, sample_weight)
    scores = as_scores(pred_decision, "pred_decision")
    classes, codes = class_indices(y_true, labels, n_rows)
    n_classes = len(classes)
    if n_classes == 1 and classes[0] in (-1, 0, 1):
        n_classes, codes = 2, codes + (classes[0] == 1)
    if n_classes < 2 or scores.shape[1:] != ((n_classes,) if n_classes > 2 else ()):
        raise ValueError(
            f"The shape of pred_decision, {scores.shape}, does not suit {len(classes)} classes: it "
            "needs one column for two, or a column each for more. Pass all classes as `labels`."
        )
    total = sum_over_rows(_row_losses, scores, codes, weights=weights)
    return float(total / total_weight(weights, n_rows))


def _row_losses(scores: NDArray[Any], codes: NDArray[Any]) -> Floats:
    if scores.ndim == 1:
        return np.asarray(Hinge().derivatives(2.0 * codes - 1, scores)[0])
    by_class, true_cells = scores.T.astype(np.float64, order="C"), (codes, np.arange(len(codes)))
    own = by_class[true_cells]
    by_class[true_cells] = -np.inf
    return np.asarray(Hinge().derivatives(1.0, own - by_class.max(axis=0))[0])
