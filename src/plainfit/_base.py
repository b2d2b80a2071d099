"""The bases of our classifiers and regressors: scikit-learn's protocol, scored by our metrics."""

from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from plainfit import metrics
from plainfit._dask import is_dask


class Classifier(ClassifierMixin, BaseEstimator):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose label is predicted correctly."""
        if is_dask(X):
            from plainfit.metrics._dask import accuracy_on_partitions

            return accuracy_on_partitions(self.predict(X), y, sample_weight)
        return float(metrics.accuracy_score(y, self.predict(X), sample_weight=sample_weight))


class Regressor(RegressorMixin, BaseEstimator):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², the share of the variance of y that the predictions explain."""
        if is_dask(X):
            from plainfit.metrics._dask import r2_on_partitions

            return r2_on_partitions(self.predict(X), y, sample_weight)
        return float(metrics.r2_score(y, self.predict(X), sample_weight=sample_weight))
