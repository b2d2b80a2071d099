"""Labelled rows, and which of them belong together."""

import math
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import polars as pl
import scipy.sparse
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.tables.raw import RawTable, quoted

type Indices = NDArray[np.intp]

_FEW_LEVELS = 20
_FEW_COMBINATIONS = 100
_TIME_BLOCKS = 10
_BLOCKS, _BLOCKS_OF_MANY_ROWS, _MANY_ROWS = 50, 20, 5000


@dataclass(frozen=True)
class Rows:
    """Inputs that have been read, beside what is to be predicted.

    target : numbers, or the indices of classes.
    units : rows with the same number are not independent: they are repeats, or of one group.
    """

    columns: pl.DataFrame
    target: NDArray[Any]
    units: Indices
    weights: Floats | None = None
    time: Floats | None = None

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, rows: Indices) -> Self:
        parts = (getattr(self, field.name) for field in fields(self))
        return type(self)(*(None if part is None else part[rows] for part in parts))  # type: ignore[arg-type]

    @property
    def mean_target(self) -> float:
        return float(np.average(self.target, weights=self.weights))

    def sample(self, size: int) -> Self:
        """At most this many rows, from all over."""
        if len(self) <= size:
            return self
        return self[np.sort(np.random.default_rng(0).choice(len(self), size, replace=False))]

    def blocks(self) -> Indices:
        """Deal the units into a few nearly independent blocks; in a time series, into periods."""
        units = np.unique(self.units, return_inverse=True)[1]
        order = np.random.default_rng(0).permutation(units.max() + 1)
        n_blocks = _BLOCKS if len(self) <= _MANY_ROWS else _BLOCKS_OF_MANY_ROWS
        if self.time is not None:
            order = order[np.argsort(first_times(units, self.time)[order], kind="stable")]
            n_blocks = _TIME_BLOCKS
        return np.asarray(order.argsort() * min(n_blocks, len(order)) // len(order))[units]


def first_times(units: Indices, time: Floats) -> Floats:
    """When each unit starts; infinity for a number that no row has."""
    starts = np.full(units.max() + 1, np.inf)
    np.minimum.at(starts, units, time)
    return starts


def find_units(table: RawTable, inputs: pl.DataFrame, groups: pl.Series | None) -> Indices:
    """Number the rows alike if they have the same inputs or group, or are linked by such rows."""
    own, repeats = np.arange(len(inputs)), _first_alike(inputs)
    n_repeats = int(np.count_nonzero(repeats != own))
    if len(inputs) - n_repeats <= _FEW_COMBINATIONS and _repeats_are_inevitable(inputs):
        table.note(
            "repeats",
            f"The columns allow so few combinations ({len(inputs) - n_repeats} occur) that new "
            "rows will repeat these too, so held-out rows may equal training rows.",
        )
        repeats, n_repeats = own, 0
    units = repeats
    if groups is not None:
        # A row with no group is a group of its own.
        members = np.where(groups.is_null().to_numpy(), own, _first_alike(groups.to_frame()))
        units = _linked(repeats, members) if n_repeats else members
        if np.bincount(units).max() > max(len(own) / 2, int(np.bincount(members).max())):
            message = f"Rows with the same inputs occur across most values of {quoted(groups.name)}"
            table.note("repeats", f"{message}, so only groups were kept together.", groups.name)
            return members
    if 100 * n_repeats > len(inputs):
        message = f"{n_repeats:,} rows repeat the inputs of an earlier row."
        table.note("repeats", f"{message} Repeats were kept together in every split and interval.")
    return units


def _first_alike(columns: pl.DataFrame) -> Indices:
    rows = pl.DataFrame({"inputs": columns.hash_rows(), "row": np.arange(len(columns))})
    return rows.select(pl.col("row").first().over("inputs")).to_series().to_numpy()


def _linked(repeats: Indices, members: Indices) -> Indices:
    from scipy.sparse.csgraph import connected_components

    n_rows = len(repeats)
    ends = np.tile(np.arange(n_rows), 2), np.concatenate([repeats, members])
    links = scipy.sparse.coo_array((np.ones(2 * n_rows), ends), shape=(n_rows, n_rows))
    return np.asarray(connected_components(links, directed=False)[1], np.intp)


def _repeats_are_inevitable(columns: pl.DataFrame) -> bool:
    """With sex and class as the only inputs, to hold out a whole combination would test nothing
    that the model will be asked."""
    levels = [column.n_unique() for column in columns]
    is_discrete = all(
        n <= _FEW_LEVELS or dtype == pl.String
        for n, dtype in zip(levels, columns.dtypes, strict=True)
    )
    return is_discrete and 2 * math.prod(levels) <= len(columns)
