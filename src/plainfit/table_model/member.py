"""One of the models that a table model averages."""

from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone, is_classifier

from plainfit._data.blocks import row_slices
from plainfit._data.parameters import check_integer, check_number
from plainfit._data.state import State, require
from plainfit._runtime.arrays import Floats
from plainfit.preprocessing import TableEncoder
from plainfit.table_model.calibration import Calibration

_CELLS_AT_ONCE = 1 << 24


class Lesson(NamedTuple):
    """Training rows as an estimator takes them, and the fitted parts that made them so."""

    encoder: TableEncoder
    base: "TableMember | None"
    matrix: Any
    target: NDArray[Any]
    weights: Floats | None


class TableMember(BaseEstimator):
    """An estimator behind its own encoder. It takes columns that have been read.

    Parameters
    ----------
    encoder : an unfitted TableEncoder
    estimator : an unfitted regressor, or a classifier, which is given the classes' indices
    base : an unfitted TableMember, optional
        For numbers: it is fitted first, and `estimator` learns what it gets wrong.
    calibration : tuple of (smoothing, sharpness, prior_power)
        For classes: the `Calibration` of the estimator's probabilities.
    max_rows : int, optional
        Learn from a random sample of this many rows.

    Attributes
    ----------
    encoder_, estimator_, base_ : the fitted copies
    """

    def __init__(
        self,
        encoder: TableEncoder,
        estimator: Any,
        *,
        base: "TableMember | None" = None,
        calibration: tuple[float, float, float] = (0.0, 1.0, 0.0),
        max_rows: int | None = None,
    ) -> None:
        self.encoder = encoder
        self.estimator = estimator
        self.base = base
        self.calibration = calibration
        self.max_rows = max_rows

    @property
    def is_calibrated(self) -> bool:
        return Calibration(*self.calibration).is_fitted

    def fit(self, X: pl.DataFrame, y: NDArray[Any], sample_weight: Floats | None = None) -> Self:
        return self.learn(self.make_lesson(X, y, sample_weight))

    def make_lesson(self, X: pl.DataFrame, y: NDArray[Any], weights: Floats | None) -> Lesson:
        """The part of `fit` that stays the same while the estimator's settings are tuned."""
        if weights is not None and not weights.all():  # The encoder must not see those rows.
            X, y, weights = X.filter(weights > 0), y[weights > 0], weights[weights > 0]
        if (rows := self._sample(y)) is not None:
            X, y, weights = X[rows], y[rows], None if weights is None else weights[rows]
        base = None if self.base is None else clone(self.base).fit(X, y, weights)
        encoder, rest = clone(self.encoder).fit(X), y if base is None else y - base.predict(X)
        return Lesson(encoder, base, encoder.transform(X), rest, weights)

    def learn(self, lesson: Lesson) -> Self:
        self._check_calibration()
        weights = {} if lesson.weights is None else {"sample_weight": lesson.weights}
        self.estimator_ = self.adopt(lesson.encoder).fit(lesson.matrix, lesson.target, **weights)
        self.base_ = lesson.base
        return self

    def adopt(self, encoder: TableEncoder) -> Any:
        """Keep a fitted encoder, and return the unfitted estimator that is to take its output."""
        self.encoder_, estimator = encoder, clone(self.estimator)
        self.n_features_in_ = encoder.n_features_in_
        self.feature_names_in_ = encoder.feature_names_in_
        if "categorical_features" in estimator.get_params():
            estimator.set_params(categorical_features=encoder.categorical_features_)
        return estimator

    def predict(self, X: pl.DataFrame, encoded: Any = None) -> Floats:
        """For numbers: the base's prediction, if there is one, plus the estimator's.

        `encoded` is the encoder's matrix for X, if that is at hand.
        """
        own = self._in_parts(self.estimator_.predict, X, encoded)
        return own if self.base_ is None else own + self.base_.predict(X)

    def raw_probabilities(self, X: pl.DataFrame, n_classes: int, encoded: Any = None) -> Floats:
        """The estimator's own probabilities, with 0 for any class that it never saw."""
        found = self._in_parts(self.estimator_.predict_proba, X, encoded)
        if found.shape[1] == n_classes:
            return found
        probabilities = np.zeros((len(X), n_classes))
        probabilities[:, self.estimator_.classes_] = found
        return probabilities

    def probabilities(self, X: pl.DataFrame, shares: Floats) -> Floats:
        """The calibrated probabilities, given the classes' shares of the training rows."""
        return Calibration(*self.calibration).apply(self.raw_probabilities(X, len(shares)), shares)

    def _in_parts(self, method: Any, X: pl.DataFrame, encoded: Any) -> Floats:
        if encoded is not None:
            return np.asarray(method(encoded))
        width = 1 if self.encoder_.sparse else self.estimator_.n_features_in_
        parts = row_slices(len(X), max(1, _CELLS_AT_ONCE // width))
        return np.concatenate([method(self.encoder_.transform(X[part])) for part in parts])

    def _sample(self, y: NDArray[Any]) -> NDArray[np.intp] | None:
        if self.max_rows is None or len(y) <= check_integer("max_rows", self.max_rows, at_least=2):
            return None
        rows = np.random.default_rng(len(y)).choice(len(y), self.max_rows, replace=False)
        one_of_each = np.unique(y, return_index=True)[1] if is_classifier(self.estimator) else rows
        return np.union1d(rows, one_of_each)

    def _check_calibration(self) -> None:
        smoothing, sharpness, prior_power = self.calibration
        check_number("smoothing", smoothing, at_least=0, at_most=1)
        check_number("sharpness", sharpness, at_least=0)
        check_number("prior_power", prior_power)

    def _export_state(self) -> State:
        return {"encoder": self.encoder_, "estimator": self.estimator_, "base": self.base_}

    def _import_state(self, state: State) -> None:
        encoder, estimator, base = state["encoder"], state["estimator"], state["base"]
        self._check_calibration()
        require(isinstance(encoder, TableEncoder), "its encoder is missing")
        require(base is None or isinstance(base, TableMember), "its base is no member")
        for part in filter(None, (encoder, base)):
            is_alike = np.array_equal(part.feature_names_in_, self.feature_names_in_)
            require(is_alike, "its encoder has other columns")
        n_encoded = len(encoder.categorical_features_)
        require(estimator.n_features_in_ == n_encoded, "its estimator does not fit its encoder")
        self.encoder_, self.estimator_, self.base_ = encoder, estimator, base
