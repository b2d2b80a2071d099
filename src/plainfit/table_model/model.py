"""What the table classifier and the table regressor share: reading, and their members."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone, is_classifier

from plainfit._data.features import check_fitted
from plainfit._data.state import State, require
from plainfit._data.targets import check_weights
from plainfit._runtime.arrays import Floats
from plainfit._runtime.progress import Advance, no_progress
from plainfit.preprocessing._clocks import as_minutes
from plainfit.table_model.member import TableMember
from plainfit.tables.inference import read_columns
from plainfit.tables.options import ReadOptions
from plainfit.tables.raw import RawTable, listed, log_notes, quoted
from plainfit.tables.readings import Reading, read_column
from plainfit.tables.sources import open_table
from plainfit.tables.spelling import find_columns, match_labels


class TableModel(BaseEstimator):
    """A weighted average of members, behind a reader.

    A table is a path, a pandas, Polars or Arrow frame, or a dict of columns. Its columns are found
    by name, in any order, and read as they were in training; any others are ignored.

    Parameters
    ----------
    members : list of unfitted TableMember
    shares : list of float
        Each member's weight. What they leave of 1 goes to the baseline, which ignores the inputs.

    Attributes
    ----------
    readings_ : dict from each input column's name to how it is read
    members_ : the fitted copies
    target_reading_ : how the target was read, or None
    training_ : dict
        From `plainfit.train`: what `plainfit train --json` prints, such as "scores". It is saved.
    result_ : Training
        From `plainfit.train`: all that a report shows. It holds rows, so it is not saved.
    """

    members: Sequence[TableMember]
    shares: Sequence[float]
    result_: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the members, with the settings and shares that they have, to every column of X."""
        table = open_table(X, ReadOptions())
        columns, readings = read_columns(table, table.cells.columns)
        classes, target = self._read_target(y, len(columns))
        self.fit_rows(
            columns, readings, target, check_weights(sample_weight, len(columns)), classes
        )
        log_notes(table.notes)
        return self

    def fit_rows(
        self,
        columns: pl.DataFrame,
        readings: dict[str, Reading],
        target: NDArray[Any],
        weights: Floats | None,
        classes: NDArray[Any],
        fitted: Sequence[TableMember] | None = None,
        advance: Advance = no_progress,
    ) -> Self:
        """Fit to columns that have been read, and to numbers or indices into `classes`.

        `fitted` stands in for the members, if they have been fitted already.
        """
        self._check_parameters()
        target = self._fit_baseline(target, weights, classes)
        members = list(fitted or [])
        for member in self.members[len(members) :]:
            members.append(clone(member).fit(columns, target, weights))
            advance()
        self.members_, self.readings_ = members, {name: readings[name] for name in columns.columns}
        self.n_features_in_ = columns.width
        self.feature_names_in_ = np.array(columns.columns, object)
        self.target_reading_: Reading | None = None
        self.training_: dict[str, Any] = {}
        self.__dict__.pop("result_", None)
        return self

    def _read_target(self, y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """The classes, if any, and y as numbers or as their indices."""
        raise NotImplementedError

    def _fit_baseline(self, target: Any, weights: Floats | None, classes: NDArray[Any]) -> Any:
        """Also returns the target as the members take it."""
        raise NotImplementedError

    def read_columns(self, table: RawTable) -> pl.DataFrame:
        """The model's columns of a new table, read as in training."""
        check_fitted(self)
        labels: dict[str, set[str]] = {}
        for member in self.members_:
            for index, categories in member.encoder_.categories_.items():
                labels.setdefault(self.feature_names_in_[index], set()).update(categories.tolist())
        columns = read_alike(table, self.readings_, labels)
        kinds = zip(*(member.encoder_.kinds_ for member in self.members_), strict=True)
        for column, own_kinds in zip(columns, kinds, strict=False):
            if "time" in own_kinds:
                _note_what_is_no_time(table, column.drop_nulls())
        return columns

    def _read(self, X: Any) -> pl.DataFrame:
        table = open_table(X, ReadOptions())
        columns = self.read_columns(table)
        log_notes(table.notes)
        return columns

    def _average(self, outputs: list[Floats], baseline: Floats) -> Floats:
        """`baseline` has the shape of one of the members' outputs."""
        total = max(0.0, 1 - sum(self.shares)) * baseline
        for share, output in zip(self.shares, outputs, strict=True):
            total += share * output
        return total

    def _check_parameters(self) -> None:
        shares = np.array(self.shares, np.float64)
        is_valid = shares.shape == (len(self.members),) and (shares >= 0).all()
        if not (is_valid and shares.sum() <= 1 + 1e-9):
            raise ValueError("shares needs a number for each member, adding up to at most 1.")

    def _export_state(self) -> State:
        return {
            "readings": [reading._asdict() for reading in self.readings_.values()],
            "target_reading": self.target_reading_ and self.target_reading_._asdict(),
            "members": self.members_,
            "training": self.training_,
        }

    def _import_state(self, state: State) -> None:
        self._check_parameters()
        members, names = list(state["members"]), self.feature_names_in_
        require(len(members) == len(self.shares), "its members do not fit its shares")
        for member in members:
            require(isinstance(member, TableMember), "a member is missing")
            require(np.array_equal(member.feature_names_in_, names), "a member has other columns")
            is_same_task = is_classifier(member.estimator_) == is_classifier(self)
            require(is_same_task, "its estimator has another task")
        readings = [Reading.from_state(each) for each in state["readings"]]
        self.readings_ = dict(zip(names, readings, strict=True))
        self.target_reading_ = state["target_reading"] and Reading.from_state(
            state["target_reading"]
        )
        self.members_, self.training_ = members, dict(state["training"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _note_what_is_no_time(table: RawTable, cells: pl.Series) -> None:
    if len(others := cells.filter(np.isnan(as_minutes(cells))).unique(maintain_order=True)):
        found = f"Read {listed(others)} in column {quoted(cells.name)} as missing"
        table.note("unreadable", f"{found}: not a time of day such as 14:35.", cells.name)


def read_alike(
    table: RawTable, readings: dict[str, Reading], labels: Mapping[str, Collection[str]]
) -> pl.DataFrame:
    """These columns of a table, with their categories spelled as the known `labels` are."""
    found, columns = find_columns(table, list(readings), "for the model"), {}
    for own_name, (name, reading) in zip(found, readings.items(), strict=True):
        columns[name] = read_column(table, own_name, reading)
        if name in labels:
            columns[name] = match_labels(table, columns[name], list(labels[name]))
    if empty := [name for name, column in columns.items() if not column.count()]:
        table.note("empty", f"Every cell of {listed(empty)} is missing.", *empty)
    return pl.DataFrame(columns)
