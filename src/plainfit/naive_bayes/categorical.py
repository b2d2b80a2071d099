"""Naive Bayes for categories that are numbered from 0."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows
from plainfit._data.features import check_features
from plainfit._data.parameters import refuse
from plainfit._data.state import State, require
from plainfit._runtime.arrays import Floats
from plainfit.naive_bayes._bayes_rule import stored_amounts
from plainfit.naive_bayes._smoothed import UNCOPIED_TYPES, SmoothedNB
from plainfit.naive_bayes._tallies import CategoryTable, added, category_counts


class CategoricalNB(SmoothedNB):
    """Naive Bayes for columns of categories, coded 0, 1, 2, … For raw labels, use `MixedNB`.

    A code beyond those of training is no evidence for any class. A fraction is rounded down.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior
        As for `MultinomialNB`.
    min_categories : int or array-like of shape (n_features,), optional
        Allow for at least so many categories, even if training shows fewer.

    Attributes
    ----------
    category_count_, feature_log_prob_ : list of ndarray of shape (n_classes, n_categories_[j])
    n_categories_ : ndarray of shape (n_features,)
    classes_, class_count_, class_log_prior_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> CategoricalNB().fit([[0], [0], [1], [2]], list("aabb")).predict_proba([[0], [7]])
    array([[0.75, 0.25],
           [0.5 , 0.5 ]])
    """

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        min_categories: Any = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.min_categories = min_categories

    def _check_rows(self, X: Any, reset: bool) -> Any:
        return check_features(self, X, reset=reset, dtypes=UNCOPIED_TYPES)

    def _add_rows(self, X: Any, codes: Any, weights: Floats | None, reset: bool) -> None:
        least = np.asarray(1 if self.min_categories is None else self.min_categories)
        if least.shape not in ((), X.shape[1:]):
            raise ValueError(f"'min_categories' should have shape {X.shape[1:]}, or be a number.")
        if least.dtype.kind not in "iu" or least.min() < 1:
            wanted = "a whole number of at least 1, or one for each column"
            raise refuse("min_categories", self.min_categories, wanted)
        highest = Rows(X, None, weights).reduce(_highest_codes, combine=np.maximum)
        sizes = np.maximum(np.floor(highest + 1.0), least)
        counts = category_counts(X, codes, weights, sizes, len(self.classes_))
        self.category_count_: list[Floats] = (
            counts if reset else added(self.category_count_, counts)
        )

    def _add_totals(self, other: "CategoricalNB") -> None:
        self.category_count_ = added(self.category_count_, other.category_count_)

    def _smooth(self, alpha: Floats) -> None:
        self._table = CategoryTable(self.category_count_, alpha)
        self.feature_log_prob_ = self._table.by_column()
        self.n_categories_ = np.diff(self._table.starts)

    def _log_likelihoods(self, X: Any) -> Floats:
        _check_codes(X)
        return self._table.log_likelihoods(X)

    def _export_state(self) -> State:
        return super()._export_state() | {"category_count": self.category_count_}

    def _import_counts(self, state: State, n_classes: int) -> None:
        self.category_count_ = [
            stored_amounts({"counts": each}, "counts", (n_classes, None))
            for each in state["category_count"]
        ]
        require(len(self.category_count_) == self.n_features_in_, "a column has no counts")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.positive_only = True
        return tags


def _highest_codes(block: Block) -> NDArray[Any]:
    _check_codes(block.X)
    counted = block.X if block.weights is None else block.X[block.weights > 0]
    return np.asarray(counted.max(axis=0, initial=0))


def _check_codes(X: NDArray[Any]) -> None:
    if X.min() < 0:
        raise ValueError("Negative values in data passed to CategoricalNB (input X). Count from 0.")
