"""Checks of the samples and probabilities that statistics take."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from plainfit._data.finite import check_finite
from plainfit._data.lazy import refuse_dask
from plainfit._runtime.arrays import Floats
from plainfit.preprocessing._columns import Column, as_numbers, kind_of

_SUM_TOLERANCE = 1e-6  # Wide enough for float32.


def as_column(values: Any, name: str) -> Column:
    """A list, an array of one column or a series from any library, with at least one cell."""
    refuse_dask(values, name)
    column = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(column, nw.Series):
        column = np.asarray(values)
        if isinstance(values, np.ma.MaskedArray):
            column = np.where(np.ma.getmaskarray(values), np.array(None), column)
        elif column is not values and column.dtype.kind == "U":
            column = np.asarray(values, object)  # NumPy spells out a NaN in a list of strings.
        if column.shape[1:] == (1,):
            column = column[:, 0]
        if not column.ndim:
            raise ValueError(f"{name} must be a list or a column of values, but is {values!r}.")
        if column.ndim != 1:
            raise ValueError(f"{name} must be one column of values, but has shape {column.shape}.")
    if not len(column):
        raise ValueError(f"{name} is empty. It needs at least one value.")
    return column


def as_sample(values: Any, name: str) -> Floats:
    """One column of finite numbers."""
    column = as_column(values, name)
    if (kind := kind_of(column)) not in ("number", None):
        raise ValueError(f"{name} must hold numbers, but is a {kind} column.")
    numbers = as_numbers(column) if kind else np.full(len(column), np.nan)
    check_finite(numbers, name)
    return numbers


def as_probabilities(values: Any, name: str) -> Floats:
    """Numbers from 0 to 1."""
    shares = as_sample(values, name)
    if (is_outside := (shares < 0) | (shares > 1)).any():
        raise ValueError(
            f"{name} must hold probabilities from 0 to 1, but has {shares[is_outside][0]:g}. "
            "Divide counts by their total."
        )
    return shares


def as_distribution(values: Any, name: str) -> Floats:
    """Probabilities that sum to one."""
    shares = as_probabilities(values, name)
    if abs(shares.sum() - 1) > _SUM_TOLERANCE:
        raise ValueError(
            f"The probabilities in {name} must sum to 1, but sum to {shares.sum():.7g}. "
            "Give every outcome, or divide by the sum."
        )
    return shares
