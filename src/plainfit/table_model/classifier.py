"""The table model for classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plainfit._base import Classifier
from plainfit._data.parameters import check_number
from plainfit._data.state import State, require, stored_array
from plainfit._data.targets import check_labels
from plainfit._runtime.arrays import Floats
from plainfit.table_model.member import TableMember
from plainfit.table_model.model import TableModel


class TableClassifier(TableModel, Classifier):
    """A `TableModel` that averages its members' calibrated probabilities.

    Parameters
    ----------
    positive : one of two classes, optional
    threshold : float, optional
        `positive` is predicted where its probability exceeds this. By default, the likeliest is.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    class_shares_ : ndarray of shape (n_classes,)
        Their shares of the training rows, which are the baseline's probabilities.
    """

    def __init__(
        self,
        members: Sequence[TableMember] = (),
        shares: Sequence[float] = (),
        *,
        positive: Any = None,
        threshold: float | None = None,
    ) -> None:
        self.members = members
        self.shares = shares
        self.positive = positive
        self.threshold = threshold

    def predict(self, X: Any) -> NDArray[Any]:
        """One of `classes_` for each row of the table X."""
        chosen = self.decide(self.predict_proba(X))
        return self.classes_[chosen]

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each of `classes_`."""
        return self.predict_columns(self._read(X))

    def predict_columns(self, columns: pl.DataFrame) -> Floats:
        """The probabilities for columns that have been read."""
        outputs = [member.probabilities(columns, self.class_shares_) for member in self.members_]
        return self._average(outputs, np.tile(self.class_shares_, (len(columns), 1)))

    def decide(self, probabilities: Floats) -> NDArray[np.intp]:
        """The index of the class that is predicted for each row."""
        if self.threshold is None:
            return np.asarray(probabilities.argmax(axis=1))
        positive = self.classes_.tolist().index(self.positive)
        return np.where(probabilities[:, positive] > self.threshold, positive, 1 - positive)

    def _read_target(self, y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[Any]]:
        return check_labels(y, n_rows)

    def _fit_baseline(self, target: Any, weights: Floats | None, classes: NDArray[Any]) -> Any:
        totals = np.bincount(target, weights, len(classes))
        self.classes_, self.class_shares_ = classes, totals / totals.sum()
        self._check_threshold()
        return target

    def _check_threshold(self) -> None:
        if self.threshold is not None:
            check_number("threshold", self.threshold, at_least=0, at_most=1)
            if len(self.classes_) != 2 or self.positive not in self.classes_.tolist():
                raise ValueError("A threshold needs two classes, of which `positive` is one.")

    def _export_state(self) -> State:
        own = {"classes": self.classes_, "class_shares": self.class_shares_}
        return super()._export_state() | own

    def _import_state(self, state: State) -> None:
        super()._import_state(state)
        self.classes_ = stored_array(state, "classes", None, (None,))
        self.class_shares_ = stored_array(state, "class_shares", np.float64, self.classes_.shape)
        require((self.class_shares_ >= 0).all(), "a class has a negative share")
        for member in self.members_:
            own, n_classes = member.estimator_.classes_, len(self.classes_)
            are_known = len(own) == n_classes or set(own.tolist()) <= set(range(n_classes))
            require(are_known, "a member has other classes")
        self._check_threshold()
