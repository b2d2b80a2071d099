"""Points as the engine takes them."""

from typing import Any

import numpy as np
import scipy.sparse
import sklearn

from plainfit._data.blocks import Rows, read_only, row_slices
from plainfit._data.features import Matrix, check_features, check_matrix
from plainfit._data.finite import check_finite
from plainfit._distance.terms import Array
from plainfit._runtime.cores import count_threads
from plainfit._runtime.kernels import kernel, vector_sums
from plainfit._runtime.threads import parallel_map

LARGEST = 1e150  # Sums of squares stay finite.
_NARROW, _FULL_SHARE = 32, 1 / 8
_CELLS_AT_ONCE = 1 << 19
_SIZE_BITS = 2**63 - 1  # Floats without their sign order as integers do, which vectorises.


def check_points(X: Any, name: str = "X", *, allow_nan: bool = False) -> Matrix:
    """Return a dense or CSR matrix of floats that are small enough to square."""
    is_whole = type(X) is np.ndarray and X.dtype.kind in "iub"
    X = check_matrix(X, name=name, sparse="csr", values="unchecked")
    return X if is_whole else check_magnitudes(X, name, allow_nan)


def check_points_for(estimator: Any, X: Any, *, reset: bool, allow_nan: bool = False) -> Matrix:
    """As `check_points`, with the columns recorded on the estimator or compared with it."""
    if type(X) is np.ndarray:  # So that a bad value is named before a wrong width.
        X = check_points(X, allow_nan=allow_nan)
        return check_features(estimator, X, reset=reset, values="unchecked")
    X = check_features(estimator, X, reset=reset, sparse="csr", values="unchecked")
    return check_magnitudes(X, "X", allow_nan)


def check_magnitudes(X: Matrix, name: str = "X", allow_nan: bool = False) -> Matrix:
    if allow_nan and not is_sparse(X):
        check_magnitudes(np.where(np.isnan(X), 0, X), name)
        return X
    cells = X.data if is_sparse(X) else X
    if not _sum_of_squares(cells) <= LARGEST**2:
        check_finite(X, name)
        if (size := float(np.abs(cells).max())) > LARGEST:
            raise ValueError(
                f"Input {name} holds a value of size {size:.3g}, and distances overflow beyond "
                f"{LARGEST:g}. Scale the column, or drop the value if it marks a missing one."
            )
    return X


def _sum_of_squares(cells: Array) -> float:
    """One quick pass, after which a value that is too large or not finite cannot go unseen."""

    def of(part: Array) -> float:
        return _add_squares(read_only(part.ravel("K")))

    if cells.size <= _CELLS_AT_ONCE:
        return of(cells)
    lines = cells.ravel("K") if cells.flags.forc else cells
    parts = [lines[rows] for rows in row_slices(len(lines), _CELLS_AT_ONCE // lines[0].size)]
    return sum(parallel_map(of, parts, count_threads(work=cells.size / 4)))


@vector_sums
def squared_length(cells: Array) -> float:
    total = 0.0
    for at in range(len(cells)):
        total += np.float64(cells[at]) * np.float64(cells[at])
    return total


@kernel
def _add_squares(cells: Array) -> float:
    return squared_length(cells)


def check_width(X: Matrix, Y: Matrix) -> None:
    if X.shape[1] != Y.shape[1]:
        raise ValueError(
            f"Incompatible dimension: rows of {X.shape[1]} columns cannot be compared with rows "
            f"of {Y.shape[1]}."
        )


def is_sparse(X: Matrix) -> bool:
    return not isinstance(X, np.ndarray)


def best_stored(X: Matrix) -> Matrix:
    """X as a dense array, unless it is sparse, wide and mostly zeros."""
    n_rows, n_columns = X.shape
    if is_sparse(X) and (n_columns <= _NARROW or X.nnz > _FULL_SHARE * n_rows * n_columns):
        return X.toarray()
    return X


def without_empty_columns(X: Any) -> tuple[Any, Array | None]:
    """The columns of CSR X that hold a cell, and their numbers; or X and None if most do."""
    is_used = np.zeros(X.shape[1], bool)
    is_used[X.indices] = True
    columns = np.flatnonzero(is_used)
    if not 0 < 2 * len(columns) <= X.shape[1]:
        return X, None
    places = np.empty(X.shape[1], X.indices.dtype)
    places[columns] = np.arange(len(columns))
    return type(X)((X.data, places[X.indices], X.indptr), (X.shape[0], len(columns))), columns


def stored_like(X: Matrix, other: Matrix) -> Matrix:
    """X as a dense array or a CSR matrix, whichever `other` is."""
    if is_sparse(X) == is_sparse(other):
        return X
    return X.toarray() if is_sparse(X) else scipy.sparse.csr_array(X)


def sparse_result(X: Any) -> Any:
    """X as a CSR array or matrix, whichever scikit-learn is set to return."""
    wants_array = sklearn.get_config()["sparse_interface"] == "sparray"
    return (scipy.sparse.csr_array if wants_array else scipy.sparse.csr_matrix)(X)


def cells_per_row(X: Matrix) -> int:
    return max(1, int(X.size) // max(1, int(X.shape[0])))


def unit_rows(X: Matrix, dtype: type = np.float64) -> Matrix:
    """A copy whose rows have length 1, or 0 if they had. A sparse one is always in float64."""
    # Dividing by the largest cell first avoids underflow, and makes parallel integer rows equal.
    if not is_sparse(X):
        unit = np.empty(X.shape, dtype)
        Rows(X).map(lambda block: _fill_unit_rows(read_only(block.X), unit[block.rows]))
        return unit
    X = X.astype(np.float64)
    owners = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    sizes = np.zeros(X.shape[0])
    np.maximum.at(sizes, owners, np.abs(X.data))
    X.data /= _or_one(sizes)[owners]
    X.data /= _or_one(np.sqrt(np.bincount(owners, X.data**2)))[owners]
    return X


@kernel
def _fill_unit_rows(X: Array, unit: Array) -> None:
    for i in range(len(X)):
        bits: Any = 0
        for j in range(X.shape[1]):
            bits = max(bits, np.float64(X[i, j]).view(np.int64) & _SIZE_BITS)
        largest = np.int64(bits).view(np.float64) if bits else 1.0
        for j in range(X.shape[1]):
            unit[i, j] = X[i, j] / largest
        shrinking = 1 / max(np.sqrt(squared_length(unit[i])), 1.0)
        for j in range(X.shape[1]):
            unit[i, j] *= shrinking


def _or_one(sizes: Array) -> Array:
    return np.where(sizes > 0, sizes, 1.0)
