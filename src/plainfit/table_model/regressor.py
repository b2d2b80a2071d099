"""The table model for numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plainfit._base import Regressor
from plainfit._data.features import check_fitted
from plainfit._data.parameters import check_number
from plainfit._data.state import State, require
from plainfit._data.targets import check_numbers
from plainfit._runtime.arrays import Floats
from plainfit.table_model.intervals import ErrorBands
from plainfit.table_model.member import TableMember
from plainfit.table_model.model import TableModel

LARGEST_LOG = 300.0  # A far outlier must not overflow, even when its error is squared.


class TableRegressor(TableModel, Regressor):
    """A `TableModel` that averages its members' predictions.

    Parameters
    ----------
    log_shift : float, optional
        If given, the members learn f = log(y + log_shift).
    log_factor : float, default=1.0
        The prediction is then log_factor·exp(f) − log_shift. Alone, exp(f) is short of the mean.

    Attributes
    ----------
    baseline_ : float
        The training rows' mean, on the members' scale.
    errors_ : ErrorBands or None
        From `plainfit.train`: the out-of-fold errors behind `predict_interval`.
    """

    def __init__(
        self,
        members: Sequence[TableMember] = (),
        shares: Sequence[float] = (),
        *,
        log_shift: float | None = None,
        log_factor: float = 1.0,
    ) -> None:
        self.members = members
        self.shares = shares
        self.log_shift = log_shift
        self.log_factor = log_factor

    def predict(self, X: Any) -> Floats:
        """One number for each row of the table X."""
        return self.predict_columns(self._read(X))

    def predict_interval(self, X: Any, level: float = 0.9) -> Floats:
        """Lower and upper ends, shaped (n_rows, 2), between which `level` of the targets lie."""
        return self.interval_around(self.predict(X), level)

    def predict_columns(self, columns: pl.DataFrame) -> Floats:
        """The predictions for columns that have been read."""
        outputs = [member.predict(columns) for member in self.members_]
        return self._to_target_scale(self._average(outputs, np.full(len(columns), self.baseline_)))

    def interval_around(self, predicted: Floats, level: float) -> Floats:
        check_fitted(self)
        if self.errors_ is None:
            raise ValueError(
                "This model holds no out-of-fold errors for intervals. Train it again."
            )
        if self.log_shift is None:
            return self.errors_.around(predicted, level)
        logs = np.log(np.maximum(predicted + self.log_shift, 1e-300) / self.log_factor)
        return np.asarray(_exp(self.errors_.around(logs, level)) - self.log_shift)

    def _to_target_scale(self, values: Floats) -> Floats:
        return values if self.log_shift is None else self.log_factor * _exp(values) - self.log_shift

    def _read_target(self, y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[Any]]:
        return np.empty(0), check_numbers(y, n_rows)

    def _fit_baseline(self, target: Any, weights: Floats | None, classes: NDArray[Any]) -> Any:
        if self.log_shift is not None:
            if target.min() + self.log_shift <= 0:
                raise ValueError(f"y holds {target.min():g}, but must exceed {-self.log_shift:g}.")
            target = np.log(target + self.log_shift)
        self.baseline_ = float(np.average(target, weights=weights))
        self.errors_: ErrorBands | None = None
        return target

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("log_factor", self.log_factor, above=0)
        if self.log_shift is not None:
            check_number("log_shift", self.log_shift)

    def _export_state(self) -> State:
        own = {"baseline": self.baseline_, "errors": self.errors_ and self.errors_._asdict()}
        return super()._export_state() | own

    def _import_state(self, state: State) -> None:
        super()._import_state(state)
        self.baseline_ = float(state["baseline"])
        require(np.isfinite(self.baseline_), "its baseline is not finite")
        self.errors_ = state["errors"] and ErrorBands.from_state(state["errors"])


def _exp(logs: Floats) -> Floats:
    return np.asarray(np.exp(np.minimum(logs, LARGEST_LOG)))
