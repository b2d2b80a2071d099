"""Quick ways into pandas and Polars frames. The general checks take a millisecond a frame."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike


def frame_names(X: Any) -> list[Any] | None:
    """The names of a frame's columns, or None for anything else."""
    if _is_frame_of("pandas", X):
        return list(X.columns.tolist())
    return list(X.columns) if _is_frame_of("polars", X) else None


def plain_numbers(X: Any, dtypes: Sequence[DTypeLike]) -> Any:
    """A frame whose columns are all plain numbers as an array, and anything else as it is."""
    if _is_frame_of("pandas", X) and X.size:
        found = set(X.dtypes.tolist())
        if all(isinstance(each, np.dtype) and each.kind in "fiub" for each in found):
            common = np.result_type(*found)
            return X.to_numpy(common if common in dtypes else dtypes[0])
    elif _is_frame_of("polars", X) and min(X.shape):
        polars = sys.modules["polars"]
        if set(X.dtypes) <= {polars.Float64, polars.Float32, polars.Int64, polars.Int32}:
            return X.to_numpy().astype(dtypes[0], copy=False)
    return X


def _is_frame_of(library: str, X: Any) -> bool:
    return type(X) is getattr(sys.modules.get(library), "DataFrame", None)
