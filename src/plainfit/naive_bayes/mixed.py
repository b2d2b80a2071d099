"""Naive Bayes for a raw table."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from plainfit._data.blocks import Rows
from plainfit._data.features import check_columns
from plainfit._data.moments import Moments
from plainfit._data.parameters import check_number
from plainfit._data.state import State, require
from plainfit._runtime.arrays import Floats
from plainfit.naive_bayes._bayes_rule import NaiveBayes, log_of_prior, stored_amounts
from plainfit.naive_bayes._densities import Densities
from plainfit.naive_bayes._normal import class_moments, stored_moments
from plainfit.naive_bayes._table import (
    DISTRIBUTIONS,
    TABULATED,
    Field,
    Table,
    check_possible,
    choose_distribution,
    coded,
    evidence_of,
    given_distributions,
)
from plainfit.naive_bayes._tallies import added, category_counts
from plainfit.preprocessing._columns import as_table, changed_kind_error, kind_of


class MixedNB(NaiveBayes):
    """Naive Bayes with a fitting distribution for each column of a pandas, Polars or Arrow table.

    A missing cell is skipped. So is, in prediction, a new category or an impossible value.

    Parameters
    ----------
    distributions : dict from a column's name or index, optional
        "normal", "poisson", "exponential", "bernoulli" or "categorical". For the other columns,
        the first rows that it is fitted to decide.
    categorical_features : array-like of bool of shape (n_features,), optional
        Marks the columns of numbers that are codes for categories.
    alpha : float, default=1.0
        Added to each category's count. No variance or rate is less than so many rows would add.
    priors : array-like of shape (n_classes,), optional
        By default, the classes' shares of the rows.

    Attributes
    ----------
    distributions_ : list of str, one for each column
    categories_ : dict from the index of a Bernoulli or categorical column to its list of values
    classes_, class_count_, class_prior_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> import polars as pl
    >>> table = pl.DataFrame({"kg": [4.1, None, 30.5, 27.0], "says": ["mew", "mew", "woof", None]})
    >>> model = MixedNB().fit(table, ["cat", "cat", "dog", "dog"])
    >>> model.distributions_
    ['normal', 'categorical']
    >>> model.predict(pl.DataFrame({"kg": [None, 29.0], "says": ["mew", "howl"]})).tolist()
    ['cat', 'dog']
    """

    def __init__(
        self,
        *,
        distributions: Mapping[Any, str] | None = None,
        categorical_features: Any = None,
        alpha: float = 1.0,
        priors: Any = None,
    ) -> None:
        self.distributions = distributions
        self.categorical_features = categorical_features
        self.alpha = alpha
        self.priors = priors

    def _check_rows(self, X: Any, reset: bool) -> Table:
        X, columns = as_table(X)
        check_columns(self, X, reset=reset)
        names = getattr(self, "feature_names_in_", range(len(columns)))
        fields = list(map(Field, names, map(kind_of, columns), columns))
        if reset:
            self._kinds = [field.kind for field in fields]
        return Table(X.shape, [self._as_in_training(*each) for each in enumerate(fields)])

    def _as_in_training(self, index: int, field: Field) -> Field:
        learnt = self._kinds[index]
        if field.kind in (None, learnt):
            return field
        if learnt is None:  # It has been empty so far.
            can_be_read = field.kind != "category" or self.distributions_[index] == "categorical"
            return field if can_be_read else field._replace(kind=None)
        if learnt == "category" and not any(
            isinstance(c, str) for c in self.categories_[index][:1]
        ):
            return field  # Such as the numbers of a pandas Categorical.
        raise changed_kind_error(field.name, learnt, field.kind)

    def _add_rows(self, X: Table, codes: Any, weights: Floats | None, reset: bool) -> None:
        n_classes = len(self.classes_)
        if reset:
            given = given_distributions(X.fields, self.distributions, self.categorical_features)
            self.distributions_: list[str] = [
                given.get(index)
                or choose_distribution(evidence_of(field, codes, weights, n_classes))
                for index, field in enumerate(X.fields)
            ]
        self.categories_: dict[int, list[Any]] = {
            index: ([0, 1] if name == "bernoulli" else []) if reset else [*self.categories_[index]]
            for index, name in enumerate(self.distributions_)
            if name in TABULATED
        }
        matrix = self._as_matrix(X, learn_from=slice(None) if weights is None else weights > 0)
        measured, tabulated = np.split(matrix, [X.shape[1] - len(self.categories_)], axis=1)
        moments = class_moments(Rows(measured, codes, weights), n_classes, skip_nan=True)
        sizes = [len(each) for each in self.categories_.values()]
        counts = category_counts(tabulated, codes, weights, sizes, n_classes) if sizes else []
        self._moments: Moments = moments if reset else self._moments.merged(moments)
        self._counts: list[Floats] = counts if reset else added(self._counts, counts)

    def _add_totals(self, other: "MixedNB") -> None:
        """The other model has the same distributions, but may have met other categories."""
        for index, (own, new) in enumerate(zip(self._kinds, other._kinds, strict=True)):
            if own and new and own != new:
                raise changed_kind_error(index, own, new)
        self._kinds = [own or new for own, new in zip(self._kinds, other._kinds, strict=True)]
        self._moments = self._moments.merged(other._moments)
        known = {j: sorted({*own, *other.categories_[j]}) for j, own in self.categories_.items()}
        self._counts = added(self._counts_among(known), other._counts_among(known))
        self.categories_ = known

    def _counts_among(self, categories: dict[int, list[Any]]) -> list[Floats]:
        tables = []
        for (index, own), counts in zip(self.categories_.items(), self._counts, strict=True):
            place = {category: at for at, category in enumerate(categories[index])}
            tables.append(np.zeros((len(counts), len(place))))
            tables[-1][:, [place[category] for category in own]] = counts
        return tables

    def _as_matrix(self, X: Table, learn_from: Any = None) -> Floats:
        """The columns in the order that `Densities` takes, with categories as codes."""
        matrix = np.empty(X.shape, order="F")
        for place, index in enumerate(self._order()):
            name, field = self.distributions_[index], X.fields[index]
            values = field.values()
            if learn_from is not None and name not in ("normal", "categorical"):
                check_possible(name, values[learn_from], field.name)
            if name == "categorical":
                values = coded(values, self.categories_[index], learn_from=learn_from)
            elif name == "bernoulli":
                values = np.where(values == np.rint(values), values, np.nan)
            matrix[:, place] = values
        return matrix

    def _order(self) -> list[int]:
        measured = [i for i, name in enumerate(self.distributions_) if name not in TABULATED]
        measured.sort(key=lambda index: DISTRIBUTIONS.index(self.distributions_[index]))
        return [*measured, *self.categories_]

    def _estimate(self) -> None:
        self._store(self._prior("priors", self.priors), self.alpha)

    def _store(self, prior: Floats, alpha: Any) -> None:
        self.class_prior_, self._alpha = prior, check_number("alpha", alpha, above=0)
        self._log_prior = log_of_prior(prior, possible=self.class_count_ > 0)
        self._densities = Densities(self.distributions_, self._moments, self._counts, self._alpha)

    def _log_likelihoods(self, X: Any) -> Floats:
        return self._densities.log_likelihoods(X)

    def _export_state(self) -> State:
        """The moments' columns are the normal ones, then the Poisson, then the exponential."""
        return (super()._export_state() | self._moments._asdict()) | {
            "class_prior": self.class_prior_,
            "alpha": self._alpha,
            "kinds": self._kinds,
            "distributions": self.distributions_,
            "categories": list(self.categories_.values()),
            "category_count": self._counts,
        }

    def _import_state(self, state: State) -> None:
        prior, width = self._import_classes(state), self.n_features_in_
        self._kinds, self.distributions_ = list(state["kinds"]), list(state["distributions"])
        require(len(self._kinds) == len(self.distributions_) == width, "a column is not described")
        for kind, name in zip(self._kinds, self.distributions_, strict=True):
            allowed = ("categorical",) if kind == "category" else DISTRIBUTIONS
            require(kind in ("number", "date", "category", None), "a column has an unknown kind")
            require(name in allowed, "a column has an unknown distribution")
        tabulated = [index for index, name in enumerate(self.distributions_) if name in TABULATED]
        self.categories_ = dict(zip(tabulated, map(list, state["categories"]), strict=True))
        self._counts = [
            stored_amounts({"counts": counts}, "counts", (len(prior), len(set(categories))))
            for counts, categories in zip(state["category_count"], state["categories"], strict=True)
        ]
        self._moments = stored_moments(state, (len(prior), width - len(tabulated)))
        n_normal = self.distributions_.count("normal")
        require((self._moments.mean[:, n_normal:] >= 0).all(), "a rate is negative")
        self._store(prior, state["alpha"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
