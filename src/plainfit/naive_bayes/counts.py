"""Naive Bayes for counts and for yes-or-no columns, dense or sparse.

McCallum and Nigam, "A comparison of event models for naive Bayes text classification", 1998.
"""

from typing import Any

import numpy as np

from plainfit._data.blocks import Block, Rows
from plainfit._data.features import check_features
from plainfit._data.finite import check_finite
from plainfit._data.ordering import with_ordered_rows
from plainfit._data.parameters import check_number
from plainfit._data.state import State
from plainfit._runtime.arrays import Floats
from plainfit.naive_bayes._bayes_rule import log_shares, stored_amounts
from plainfit.naive_bayes._smoothed import UNCOPIED_TYPES, SmoothedNB
from plainfit.naive_bayes._tallies import class_sums, labelled_rows
from plainfit.optimize.scores import by_output


class _LinearNB(SmoothedNB):
    """A model whose log likelihood is linear in the counts."""

    _slopes: Floats  # (n_classes, n_features), with each column together, as sparse rows read it
    _intercepts: Floats

    def _check_rows(self, X: Any, reset: bool, **options: Any) -> Any:
        return check_features(self, X, reset=reset, dtypes=UNCOPIED_TYPES, sparse="csr", **options)

    def _counts(self, X: Any) -> Any:
        """A block of X, as what the model counts."""
        return X

    def _add_rows(self, X: Any, codes: Any, weights: Floats | None, reset: bool) -> None:
        def sums_of(block: Block) -> Floats:
            return class_sums(block._replace(X=self._counts(block.X)), len(self.classes_))

        sums = labelled_rows(X, codes, weights, len(self.classes_) * X.shape[1]).reduce(sums_of)
        self.feature_count_: Floats = sums if reset else self.feature_count_ + sums

    def _add_totals(self, other: "_LinearNB") -> None:
        self.feature_count_ = self.feature_count_ + other.feature_count_

    def _log_likelihoods(self, X: Any) -> Floats:
        sums = by_output(self._counts(X), self._slopes)
        sums += self._intercepts[:, None]
        return sums

    def _export_state(self) -> State:
        return super()._export_state() | {"feature_count": self.feature_count_}

    def _import_counts(self, state: State, n_classes: int) -> None:
        self.feature_count_ = stored_amounts(
            state, "feature_count", (n_classes, self.n_features_in_)
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class MultinomialNB(_LinearNB):
    """Naive Bayes for counts, such as of words: each class draws its columns with its own odds.

    Parameters
    ----------
    alpha : float or array-like of shape (n_features,), default=1.0
        Added to every count, so that one unseen word cannot rule a class out.
    force_alpha : bool, default=True
        False raises an alpha below 1e-10 to that.
    fit_prior : bool, default=True
        False makes the classes equally likely.
    class_prior : array-like of shape (n_classes,), optional

    Attributes
    ----------
    feature_count_, feature_log_prob_ : ndarray of shape (n_classes, n_features)
    classes_, class_count_, class_log_prior_ : ndarray of shape (n_classes,)
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> MultinomialNB().fit([[3, 0], [0, 3]], ["ham", "spam"]).predict_proba([[1, 0]])
    array([[0.8, 0.2]])
    """

    def _check_rows(self, X: Any, reset: bool, **options: Any) -> Any:
        X = super()._check_rows(X, reset, values="unchecked", ordered=False)
        if not all(Rows(X).map(_holds_amounts, cost=0.5)):
            check_finite(X := with_ordered_rows(X))
            if (lowest := _cells(X).min()) < 0:
                raise ValueError(
                    f"Negative values in data passed to MultinomialNB, such as {lowest:g}. "
                    "It needs counts; use GaussianNB for measurements."
                )
        return X

    def _smooth(self, alpha: Floats) -> None:
        smoothed = self.feature_count_ + alpha
        self.feature_log_prob_ = log_shares(smoothed, smoothed.sum(axis=1, keepdims=True))
        self._slopes = np.array(self.feature_log_prob_, order="F")
        self._intercepts = np.zeros(len(smoothed))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


class BernoulliNB(_LinearNB):
    """Naive Bayes for yes-or-no columns. Unlike in `MultinomialNB`, a no is evidence too.

    `binarize` (default 0.0) is the value above which a cell is a yes; with None, cells must lie
    from 0 to 1 already. The other parameters and the attributes are those of `MultinomialNB`.

    Examples
    --------
    >>> BernoulliNB().fit([[1], [1], [0], [0]], list("aabb")).predict_proba([[0]])
    array([[0.25, 0.75]])
    """

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Any = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.binarize = binarize

    def _counts(self, X: Any) -> Any:
        cells = _cells(X)
        if self.binarize is None:
            if cells.min(initial=0) < 0 or cells.max(initial=0) > 1:
                raise ValueError("With binarize=None, X must lie from 0 to 1. Set a threshold.")
            return X
        is_yes = (cells > check_number("binarize", self.binarize, at_least=0)).astype(np.float64)
        return is_yes if cells is X else type(X)((is_yes, X.indices, X.indptr), shape=X.shape)

    def _smooth(self, alpha: Floats) -> None:
        trials = self.class_count_[:, None] + 2 * alpha
        self.feature_log_prob_ = log_shares(self.feature_count_ + alpha, trials)
        noes = np.maximum(self.class_count_[:, None] - self.feature_count_, 0)
        log_of_no = log_shares(noes + alpha, trials)
        self._slopes = np.asfortranarray(self.feature_log_prob_ - log_of_no)
        self._intercepts = log_of_no.sum(axis=1)


def _holds_amounts(block: Block) -> bool:
    """Whether all is finite and at least 0, in one pass: read unsigned, other floats are larger."""
    cells = _cells(block.X)
    if cells.dtype.kind != "f":
        return bool(cells.min(initial=0) >= 0)
    bits = f"u{cells.itemsize}"
    return bool(cells.view(bits).max(initial=0) < cells.dtype.type(np.inf).view(bits))


def _cells(X: Any) -> Any:
    return X if isinstance(X, np.ndarray) else X.data
