"""The scaler's moments, from Dask's partitions."""

from typing import Any

from plainfit._dask.inputs import check_inputs
from plainfit._dask.partitions import as_rows
from plainfit._data.blocks import Block
from plainfit._data.moments import Moments, column_moments


def moments_on_partitions(scaler: Any, X: Any, sample_weight: Any, reset: bool) -> Moments:
    rows = check_inputs(scaler, X, None, sample_weight, reset=reset).partitions()
    return Moments(*rows.total(_moments, combine=Moments.merged))


def _moments(block: Block) -> Moments:
    return column_moments(as_rows(block), skip_nan=True)
