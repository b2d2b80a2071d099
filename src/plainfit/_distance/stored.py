"""Dense or sparse points in a model file."""

from typing import Any

import numpy as np
import scipy.sparse

from plainfit._data.features import Matrix
from plainfit._data.state import State, require, stored_array
from plainfit._distance.inputs import check_points, is_sparse


def export_points(X: Matrix) -> Any:
    if not is_sparse(X):
        return X
    return {"values": X.data, "columns": X.indices, "row_starts": X.indptr}


def stored_points(state: State, name: str, n_columns: int, *, allow_nan: bool = False) -> Matrix:
    """What `export_points` was given, checked as a user's input is."""
    if isinstance(parts := state.get(name), dict):
        arrays = [
            stored_array(parts, key, None, (None,)) for key in ("values", "columns", "row_starts")
        ]
        require(all(each.dtype.kind == "i" for each in arrays[1:]), f"{name} has invalid indices")
        X = scipy.sparse.csr_array(tuple(arrays), shape=(len(arrays[2]) - 1, n_columns))
    else:
        X = stored_array(state, name, None, (None, n_columns), finite=not allow_nan)
    require(X.dtype in (np.float32, np.float64), f"{name} has the type {X.dtype}")
    return check_points(X, name, allow_nan=allow_nan) if X.shape[0] else X
