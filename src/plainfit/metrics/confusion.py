"""The confusion matrix, and the table of each label's scores."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.parameters import check_choice, check_flag, check_integer
from plainfit.metrics._inputs import listed_labels, places_among, rows_and_weights
from plainfit.metrics._outcomes import count_confusions
from plainfit.metrics._rates import F1, PRECISION, RECALL, Comparison

_AXIS_OF_TOTALS = {"true": 1, "pred": 0, "all": None}
_RATES = {"precision": PRECISION, "recall": RECALL, "f1-score": F1}
_HEADINGS = (*_RATES, "support")
_COLUMN_WIDTH = 10

type Line = tuple[str, list[Any]]


def confusion_matrix(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    normalize: str | None = None,
) -> NDArray[Any]:
    """Cell (i, j) counts the rows whose true label is the i-th and predicted label the j-th.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
    labels : array-like, optional
        The labels to show, in order. By default, all that occur, sorted.
    sample_weight : array-like of shape (n_samples,), optional
    normalize : "true", "pred" or "all", optional
        Divide each cell by the total of its row, of its column, or of the matrix.

    Examples
    --------
    With `labels=[1, 0]` the layout is [[TP, FN], [FP, TN]].

    >>> confusion_matrix([1, 1, 1, 0], [1, 0, 0, 0], labels=[1, 0])
    array([[1, 2],
           [0, 1]])
    """
    check_choice("normalize", normalize, (None, *_AXIS_OF_TOTALS))
    n_rows, weights = rows_and_weights(y_true, y_pred, sample_weight)
    shown, (truth, guess, weight) = count_confusions(y_true, y_pred, n_rows, weights)
    if labels is not None:
        present, shown = shown, listed_labels(labels)
        places = places_among(present, shown).astype(np.intp)
        truth, guess = places[truth], places[guess]
        if truth.max() < 0:
            raise ValueError("None of `labels` occurs in y_true.")
    elif len(shown) == 1:
        message = "A single label was found in both, so the matrix is 1 by 1. Pass `labels`."
        warnings.warn(message, UserWarning, stacklevel=2)

    is_whole = weights is None or (
        np.asarray(sample_weight).dtype.kind in "iub" and weights.sum() < 2**63
    )
    matrix = np.zeros((len(shown), len(shown)), np.int64 if is_whole else np.float64)
    kept = (truth >= 0) & (guess >= 0)
    matrix[truth[kept], guess[kept]] = weight[kept]
    if normalize is None:
        return matrix
    totals = matrix.sum(axis=_AXIS_OF_TOTALS[normalize], keepdims=True)
    return np.asarray(matrix / np.where(totals > 0, totals, 1))


def classification_report(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    target_names: Any = None,
    sample_weight: Any = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: Any = "warn",
) -> Any:
    """Each label's precision, recall, F1 and number of true rows, and their averages.

    Parameters
    ----------
    y_true, y_pred, labels, sample_weight, zero_division
        As for `precision_score`.
    target_names : list of str, optional
        A name to show for each label.
    digits : int, default=2
        The decimals in the text.
    output_dict : bool, default=False
        Return a dict of unrounded numbers in place of the text.

    Examples
    --------
    >>> report = classification_report(["a", "a", "b"], ["a", "b", "b"], output_dict=True)
    >>> report["a"]["recall"], report["b"]["precision"]
    (0.5, 0.5)
    """
    digits = check_integer("digits", digits, at_least=0)
    comparison = Comparison(y_true, y_pred, labels, sample_weight, zero_division)
    shown, support = comparison.chosen.labels.tolist(), comparison.chosen.support
    names = [str(name) for name in (shown if target_names is None else target_names)]
    if len(names) != len(shown):
        raise ValueError(
            f"There are {len(shown)} classes to show, but {len(names)} target_names. "
            "Give one name for each of `labels`."
        )
    columns = [comparison.score(rate, None).tolist() for rate in _RATES.values()]
    lines = [(name, row) for name, *row in zip(names, *columns, support.tolist(), strict=True)]

    covers_all = set(shown) >= set(comparison.present.labels.tolist())
    averages = []
    for average in ["micro", "macro", "weighted"] + ["samples"] * comparison.is_multilabel:
        scores = [comparison.score(rate, average) for rate in _RATES.values()]
        averages.append((f"{average} avg", [*scores, float(support.sum())]))
    if covers_all and not comparison.is_multilabel:  # Then the three micro averages are one.
        averages[0] = ("accuracy", [None, None, *averages[0][1][2:]])

    if not check_flag("output_dict", output_dict):
        return _as_text(lines, averages, digits, is_weighted=sample_weight is not None)
    return {
        name: row[2] if row[0] is None else dict(zip(_HEADINGS, row, strict=True))
        for name, row in lines + averages
    }


def _as_text(lines: list[Line], averages: list[Line], digits: int, is_weighted: bool) -> str:
    width = max(digits, *(len(name) for name, _ in lines + averages))

    def align(name: str, cells: Any) -> str:
        return f"{name:>{width}} " + "".join(f" {cell:>{_COLUMN_WIDTH - 1}}" for cell in cells)

    def spell(name: str, row: list[Any]) -> str:
        *scores, support = row
        cells = ["" if score is None else f"{score:.{digits}f}" for score in scores]
        return align(name, [*cells, round(support, digits) if is_weighted else int(support)])

    parts = [align("", _HEADINGS)], *([spell(*line) for line in part] for part in (lines, averages))
    return "\n\n".join("\n".join(part) for part in parts) + "\n"
