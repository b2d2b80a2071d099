"""What `train` returns: a model that takes raw tables.

It holds how each column was read, an encoder, and the fitted estimator.
"""

from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils.metaestimators import available_if

from plainfit._base import Classifier, Regressor
from plainfit._data.features import check_fitted
from plainfit._data.parameters import check_number
from plainfit._data.state import State, require, stored_array
from plainfit._data.targets import check_labels
from plainfit._runtime.arrays import Floats
from plainfit.preprocessing import TableEncoder
from plainfit.tables.inference import read_columns
from plainfit.tables.raw import RawTable, ReadOptions, listed, log_notes
from plainfit.tables.readings import Reading, read_column
from plainfit.tables.sources import open_table
from plainfit.tables.spelling import find_columns, match_labels


class TableModel(BaseEstimator):
    """An estimator behind a reader and an encoder.

    A table is a path, a pandas, Polars or Arrow frame, or a dict of columns. Its columns are found
    by name, in any order, and read as they were in training; any others are ignored.

    Parameters
    ----------
    estimator : an unfitted classifier or regressor
    encoder : an unfitted TableEncoder

    Attributes
    ----------
    readings_ : dict from each input column's name to how it is read
    encoder_, estimator_ : the fitted copies
    training_ : dict
        From `plainfit.train`: what `plainfit train --json` prints, such as "scores".
    """

    def __init__(self, estimator: Any, encoder: TableEncoder) -> None:
        self.estimator = estimator
        self.encoder = encoder

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to every column of the table X."""
        table = open_table(X, ReadOptions())
        self.fit_columns(*read_columns(table, table.cells.columns), y)
        log_notes(table.notes)
        return self

    def fit_columns(self, columns: pl.DataFrame, readings: dict[str, Reading], y: Any) -> Self:
        """Fit to columns that have been read."""
        encoder, estimator = clone(self.encoder).fit(columns), clone(self.estimator)
        if "categorical_features" in estimator.get_params():
            estimator.set_params(categorical_features=encoder.categorical_features_)
        self.estimator_, self.encoder_ = estimator.fit(encoder.transform(columns), y), encoder
        self.readings_ = {name: readings[name] for name in columns.columns}
        self.n_features_in_, self.feature_names_in_ = columns.width, encoder.feature_names_in_
        self.training_: dict[str, Any] = {}
        return self

    def read_columns(self, table: RawTable) -> pl.DataFrame:
        """The model's columns of a new table, read as in training."""
        check_fitted(self)
        found = find_columns(table, list(self.readings_), "for the model")
        categories, columns = self.encoder_.categories_, {}
        for index, (name, reading) in enumerate(self.readings_.items()):
            columns[name] = read_column(table, found[index], reading)
            if index in categories:
                columns[name] = match_labels(table, columns[name], categories[index].tolist())
        if empty := [name for name, column in columns.items() if not column.count()]:
            table.note("empty", f"Every cell of {listed(empty)} is missing.", *empty)
        return pl.DataFrame(columns)

    def predict(self, X: Any) -> NDArray[Any]:
        """One prediction for each row of the table X."""
        return self.predict_columns(self._read(X))[0]

    def predict_columns(self, columns: pl.DataFrame) -> tuple[NDArray[Any], Floats | None]:
        """The predictions for columns that have been read, and any probabilities behind them."""
        return self.estimator_.predict(self.encoder_.transform(columns)), None

    def _read(self, X: Any) -> pl.DataFrame:
        table = open_table(X, ReadOptions())
        columns = self.read_columns(table)
        log_notes(table.notes)
        return columns

    def _export_state(self) -> State:
        return {
            "readings": [reading._asdict() for reading in self.readings_.values()],
            "encoder": self.encoder_,
            "estimator": self.estimator_,
            "training": self.training_,
        }

    def _import_state(self, state: State) -> None:
        encoder, estimator, names = state["encoder"], state["estimator"], self.feature_names_in_
        require(isinstance(encoder, TableEncoder), "its encoder is missing")
        require(np.array_equal(encoder.feature_names_in_, names), "its encoder has other columns")
        n_encoded = len(encoder.categorical_features_)
        require(estimator.n_features_in_ == n_encoded, "its estimator does not fit its encoder")
        require(is_classifier(estimator) == is_classifier(self), "its estimator has another task")
        readings = [Reading.from_state(each) for each in state["readings"]]
        self.readings_ = dict(zip(names, readings, strict=True))
        self.encoder_, self.estimator_, self.training_ = encoder, estimator, dict(state["training"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class TableRegressor(TableModel, Regressor):
    """A `TableModel` that predicts numbers."""


class TableClassifier(TableModel, Classifier):
    """A `TableModel` that predicts one of `classes_`: the likeliest, if it has probabilities.

    Parameters
    ----------
    smoothing : float, default=0.01
        The probabilities are (1 − smoothing) × the estimator's + smoothing × `class_shares_`.
        A hundred trees that all agree are not certain, and one wrong certainty ruins a log loss.
    """

    def __init__(self, estimator: Any, encoder: TableEncoder, smoothing: float = 0.01) -> None:
        super().__init__(estimator, encoder)
        self.smoothing = smoothing

    def fit_columns(self, columns: pl.DataFrame, readings: dict[str, Reading], y: Any) -> Self:
        check_number("smoothing", self.smoothing, at_least=0, at_most=1)
        self.class_shares_ = np.bincount(check_labels(y, len(columns))[1]) / len(columns)
        return super().fit_columns(columns, readings, y)

    def predict_columns(self, columns: pl.DataFrame) -> tuple[NDArray[Any], Floats | None]:
        if not hasattr(self.estimator_, "predict_proba"):
            return super().predict_columns(columns)
        probabilities = self.estimator_.predict_proba(self.encoder_.transform(columns))
        probabilities = (1 - self.smoothing) * probabilities + self.smoothing * self.class_shares_
        return self.classes_[probabilities.argmax(axis=1)], probabilities

    @property
    def classes_(self) -> NDArray[Any]:
        return np.asarray(self.estimator_.classes_)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each of `classes_`."""
        return np.asarray(self.predict_columns(self._read(X))[1])

    def _export_state(self) -> State:
        return super()._export_state() | {"class_shares": self.class_shares_}

    def _import_state(self, state: State) -> None:
        super()._import_state(state)
        check_number("smoothing", self.smoothing, at_least=0, at_most=1)
        self.class_shares_ = stored_array(state, "class_shares", np.float64, self.classes_.shape)
