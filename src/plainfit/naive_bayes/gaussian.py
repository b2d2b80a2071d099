"""Naive Bayes for measurements."""

from typing import Any

import numpy as np

from plainfit._data.blocks import Rows
from plainfit._data.features import check_features
from plainfit._data.finite import check_finite
from plainfit._data.moments import Moments
from plainfit._data.parameters import check_number
from plainfit._data.state import State
from plainfit._runtime.arrays import Floats
from plainfit.naive_bayes._bayes_rule import NaiveBayes, log_of_prior, stored_amounts
from plainfit.naive_bayes._normal import Normals, class_moments, pooled, stored_moments

# Further below the largest variance, the default smoothing would be over 1% of a column's own.
_MAX_VARIANCE_RATIO = 1e7


class GaussianNB(NaiveBayes):
    """Naive Bayes in which each column follows a normal distribution within each class.

    Parameters
    ----------
    priors : array-like of shape (n_classes,), optional
        By default, the classes' shares of the rows.
    var_smoothing : float, default=1e-9
        The share of the largest column's variance to add to every variance. A column whose own
        is over 10⁷ times smaller gets this share of its own. A constant column is ignored.

    Attributes
    ----------
    theta_, var_ : ndarray of shape (n_classes, n_features)
        The means, and the smoothed variances.
    epsilon_ : float
        The most that smoothing added to a variance.
    classes_, class_count_, class_prior_ : ndarray of shape (n_classes,)
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> GaussianNB().fit([[1], [2], [8], [9]], ["low", "low", "high", "high"]).predict([[3]])
    array(['low'], dtype='<U4')
    """

    def __init__(self, *, priors: Any = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing

    def _check_rows(self, X: Any, reset: bool) -> Any:
        return check_features(self, X, reset=reset, values="unchecked")

    def _as_matrix(self, X: Any) -> Any:
        check_finite(X)
        return X

    def _add_rows(self, X: Any, codes: Any, weights: Floats | None, reset: bool) -> None:
        batch = class_moments(Rows(X, codes, weights), len(self.classes_))
        self._moments: Moments = batch if reset else self._moments.merged(batch)

    def _add_totals(self, other: "GaussianNB") -> None:
        self._moments = self._moments.merged(other._moments)

    def _estimate(self) -> None:
        smoothing = check_number("var_smoothing", self.var_smoothing, at_least=0)
        overall = pooled(self._moments).variance
        would_drown = (overall > 0) & (overall < overall.max() / _MAX_VARIANCE_RATIO)
        yardstick = np.where(would_drown, overall, overall.max())
        self._store(self._prior("priors", self.priors), smoothing * yardstick)

    def _store(self, prior: Floats, epsilon: Floats) -> None:
        self.class_prior_, self.epsilon_, self._epsilon = prior, float(epsilon.max()), epsilon
        self.theta_, self.var_ = self._moments.mean, self._moments.variance + epsilon
        self._log_prior = log_of_prior(prior, possible=self.class_count_ > 0)
        self._normals = Normals.of(self.theta_, self.var_, pooled(self._moments).variance)

    def _log_likelihoods(self, X: Any) -> Floats:
        return self._normals.log_likelihoods(X)

    def _export_state(self) -> State:
        fitted = {"class_prior": self.class_prior_, "epsilon": self._epsilon}
        return super()._export_state() | self._moments._asdict() | fitted

    def _import_state(self, state: State) -> None:
        prior = self._import_classes(state)
        self._moments = stored_moments(state, (len(prior), self.n_features_in_))
        self._store(prior, stored_amounts(state, "epsilon", (self.n_features_in_,)))
