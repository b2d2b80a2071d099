"""Fitting the chosen model to all of a folder, less whatever would give its score away."""

from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import clone

from plainfit._dask.tasks import as_array, later, shared
from plainfit._runtime.arrays import Floats
from plainfit.table_model import TableMember
from plainfit.table_model.model import read_alike
from plainfit.tables.raw import RawTable, quoted
from plainfit.tables.readings import Reading, read_column
from plainfit.tables.spelling import find_columns
from plainfit.workflow.folder.files import Folder, Part
from plainfit.workflow.training.labelled import Labelled, read_truth
from plainfit.workflow.training.problem import Problem
from plainfit.workflow.training.rows import Rows

type Hashes = NDArray[np.uint64]


class Whole(NamedTuple):
    """A folder, the places of its sampled rows in it, and how many rows have a target."""

    folder: Folder
    places: NDArray[np.int64]
    n_labelled: int

    def members(
        self,
        problem: Problem,
        model: Any,
        known: Rows,
        held: Rows | None = None,
        test: RawTable | None = None,
    ) -> list[TableMember]:
        """The model's members, fitted on the cluster. Their encoders are fitted to `known`.

        With `held`, they learn from nothing that would give away those rows, of `test` if any.
        """
        reader = _Reader.of(problem)
        bar = None if held is None else self._bar(problem, reader, known, held, test)
        return [self._fitted(each, problem, known, reader, bar) for each in model.members]

    def _bar(
        self, problem: Problem, reader: "_Reader", known: Rows, held: Rows, test: RawTable | None
    ) -> "_Bar":
        """The rules that kept `known` apart from `held` in the sample, for all the other rows."""
        rows, used = reader.read(replace(test or problem.table, notes=[], read_as={}))
        assert rows is not None
        is_held = np.ones(len(used), bool) if test else np.isin(problem.rows.units, held.units)
        inputs = _hashed(rows.columns, rows.times)[is_held]
        are_repeats_allowed = np.isin(_hashed(known.columns, known.time), inputs).any()
        return _Bar(
            places=self.places[used[is_held]] if test is None else self.places[:0],
            inputs=inputs[:0] if are_repeats_allowed else inputs,
            groups=None if rows.groups is None else rows.groups.filter(is_held).drop_nulls(),
            after=np.inf if test or known.time is None else float(known.time.max()),
            polars=pl.__version__,
        )

    def _fitted(
        self, unfitted: TableMember, problem: Problem, known: Rows, reader: "_Reader", bar: Any
    ) -> TableMember:
        member = clone(unfitted)
        if member.encoder.sparse:
            text = quoted(member.encoder.text_features[0])
            cure = "Pass --drop for it, or --model forest"
            raise problem.table.error(
                f"with --scheduler, --model linear takes no text, as {text} is. {cure}."
            )
        estimator = member.adopt(clone(member.encoder).fit(known.columns))
        width = len(member.encoder_.categorical_features_)
        job = shared((reader, bar, member.encoder_))
        pieces = [later(partial(_encode, part), job) for part in self.folder.parts(width)]
        X = _joined(pieces, 0, np.empty((0, width)))
        y = _joined(pieces, 1, known.target[:0])
        weights = None if known.weights is None else _joined(pieces, 2, np.empty(0))
        member.estimator_, member.base_ = estimator.fit(X, y, sample_weight=weights), None
        return member


class _Reader(NamedTuple):
    """Reads any part as the sample was read."""

    readings: dict[str, Reading]
    labels: dict[str, list[str]]
    target: str
    target_reading: Reading
    classes: NDArray[Any]
    log_shift: float | None
    roles: dict[str, Any]
    unit_weight: float

    @classmethod
    def of(cls, problem: Problem) -> "_Reader":
        columns, request = problem.rows.columns, problem.request
        readings = {name: problem.readings[name] for name in columns.columns}
        labels = {
            name: columns[name].drop_nulls().unique().to_list()
            for name in readings
            if readings[name].kind == "category"
        }
        target = request.target, problem.readings[request.target]
        reader = cls(
            readings, labels, *target, problem.classes, problem.log_shift, request.roles, 1
        )
        if request.weight is None:
            return reader
        rows: Any = reader.read(replace(problem.table, notes=[], read_as={}))[0]
        return reader._replace(unit_weight=float(rows.weights.mean()))

    def read(self, table: RawTable) -> tuple[Labelled | None, NDArray[np.intp]]:
        """The rows that have a target and weight, if there are any, and their places."""
        (name,) = find_columns(table, [self.target], "with the true values")
        if not read_column(table, name, self.target_reading).count():
            return None, np.arange(0)
        has_target, target, _ = read_truth(table, name, self.target_reading, self.classes)
        weights = self._weights(table)
        is_used = has_target if weights is None else has_target & weights.ne_missing(0)
        if not is_used.any():
            return None, np.arange(0)
        target = target[is_used.filter(has_target).to_numpy()]
        columns = read_alike(table, self.readings, self.labels)
        rows = Labelled.read(table, columns, is_used, target, **self.roles)
        if weights is not None:  # They have been checked, but scaled by this part's own mean.
            rows.weights = weights.filter(is_used).to_numpy() / self.unit_weight
        return rows, np.flatnonzero(is_used)

    def _weights(self, table: RawTable) -> pl.Series | None:
        if self.roles["weight"] is None:
            return None
        (name,) = find_columns(table, [self.roles["weight"]], "to weigh by")
        return read_column(table, name, Reading("number")).cast(pl.Float64)


class _Bar(NamedTuple):
    """What a model may not learn from, if it is to be scored on the held-out rows.

    That is those rows, any with their inputs or in their groups, and any after a time.
    """

    places: NDArray[np.int64]
    inputs: Hashes
    groups: pl.Series | None
    after: float
    polars: str

    def allows(self, rows: Labelled, places: NDArray[Any]) -> NDArray[np.bool_]:
        if pl.__version__ != self.polars:  # Its hashes may differ between releases.
            raise ValueError(f"A worker has Polars {pl.__version__}. Install {self.polars} on all.")
        is_barred = pl.Series(_hashed(rows.columns, rows.times)).is_in(_as_list(self.inputs))
        is_barred |= pl.Series(places).is_in(_as_list(self.places))
        if self.groups is not None:
            is_barred |= rows.groups.is_in(_as_list(self.groups)).fill_null(False)
        if rows.times is not None:
            is_barred |= pl.Series(rows.times > self.after)
        return (~is_barred).to_numpy()


def _as_list(values: Any) -> pl.Series:
    return pl.Series(values).implode()


def _hashed(columns: pl.DataFrame, times: Floats | None) -> Hashes:
    """The same inputs at another time are a new event. Numbers of any type hash alike."""
    alike = columns.cast(
        {pl.selectors.numeric(): pl.Float64, pl.selectors.temporal(): pl.Datetime("us")}
    )
    hashes = alike.hash_rows()
    if times is not None:
        hashes = pl.DataFrame({"inputs": hashes, "time": times}).hash_rows()
    return hashes.to_numpy()


def _encode(part: Part, job: tuple[_Reader, _Bar | None, Any]) -> tuple[Any, Any, Any]:
    """X, y and the weights of the part's rows that may be learnt from."""
    (reader, bar, encoder), table = job, part.open()
    rows, used = reader.read(table)
    allowed = (
        np.ones(len(used), bool)
        if bar is None or rows is None
        else bar.allows(rows, part.start + used)
    )
    if rows is None or not allowed.any():
        return np.empty((0, len(encoder.categorical_features_))), np.empty(0), np.empty(0)
    if len(reader.classes) and rows.target.max() >= len(reader.classes):
        raise table.error(f"the target {quoted(reader.target)} has too many classes.")
    y = rows.target[allowed]
    y = y if reader.log_shift is None else np.log(y + reader.log_shift)
    weights = None if rows.weights is None else rows.weights[allowed]
    return encoder.transform(rows.columns.filter(allowed)), y, weights


def _joined(pieces: list[Any], index: int, like: NDArray[Any]) -> Any:
    return as_array([later(itemgetter(index), each) for each in pieces], like)
