"""Checks of X: a fast path for plain arrays, and scikit-learn's public checks for the rest."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from plainfit._data.copies import converted
from plainfit._data.finite import check_finite
from plainfit._data.frames import frame_names, plain_numbers
from plainfit._data.lazy import refuse_dask
from plainfit._data.ordering import with_ordered_rows

type Matrix = Any  # A 2-D NumPy array or, where asked for, a SciPy sparse matrix.
type SparseFormat = Literal["csr", "csc"]
type Values = Literal["finite", "finite or NaN", "unchecked"]

FLOATS = (np.float64, np.float32)


def check_features(
    estimator: Any,
    X: Any,
    *,
    reset: bool,
    dtypes: Sequence[DTypeLike] = FLOATS,
    sparse: SparseFormat | None = None,
    values: Values = "finite",
    ordered: bool = True,
) -> Matrix:
    """Check X for an estimator, as `check_matrix` does, and its columns' number and names too.

    With `reset`, as in `fit`, the columns are recorded on the estimator. Without, the estimator
    must be fitted, and the columns must be those recorded.
    """
    if not reset:
        check_fitted(estimator)
    if type(X) is not np.ndarray:
        refuse_dask(X, "X", type(estimator).__name__)
    if type(X) is not np.ndarray and hasattr(X, "shape") and hasattr(X, "columns"):
        check_columns(estimator, X, reset=reset)  # A wrong name explains more than a wrong value.
        return check_matrix(X, dtypes=dtypes, sparse=sparse, values=values, ordered=ordered)
    X = check_matrix(X, dtypes=dtypes, sparse=sparse, values=values, ordered=ordered)
    check_columns(estimator, X, reset=reset)
    return X


def check_fitted(estimator: Any, attribute: str = "n_features_in_") -> None:
    if not hasattr(estimator, attribute):
        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet. Call fit first.")


def check_columns(estimator: Any, X: Any, *, reset: bool) -> None:
    """Record or compare `n_features_in_` and `feature_names_in_`."""
    if type(X) is np.ndarray or scipy.sparse.issparse(X):
        is_settled = not hasattr(estimator, "feature_names_in_")
        if is_settled and reset:
            estimator.n_features_in_ = X.shape[1]
    else:
        names = getattr(estimator, "feature_names_in_", None)
        is_settled = not reset and names is not None and frame_names(X) == list(names)
    if not (is_settled and X.shape[1] == estimator.n_features_in_):
        validate_data(estimator, X, reset=reset, skip_check_array=True)


def check_matrix(
    X: Any,
    *,
    name: str = "X",
    dtypes: Sequence[DTypeLike] = FLOATS,
    sparse: SparseFormat | None = None,
    values: Values = "finite",
    ordered: bool = True,
) -> Matrix:
    """Return X as a 2-D array with rows and columns, in any layout, copied only if it must be.

    dtypes : those that may stay; any other becomes the first.
    sparse : the format to give sparse input, with sorted and unique indices. None refuses it.
    values : "unchecked" is for a caller whose own first pass notices what is not finite, and who
        then calls `check_finite` for the message.
    ordered : False spares a caller that is linear in the cells the sorting of sparse indices.
    """
    if type(X) is not np.ndarray:
        X = plain_numbers(X, dtypes)
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub":
        X = X if X.dtype in dtypes else converted(X, dtypes[0])
    elif scipy.sparse.issparse(X) and _is_ready(X, sparse, dtypes):
        X = _canonical(X, ordered)
    else:
        refuse_dask(X, name)
        if hasattr(X, "collect_schema") and not hasattr(X, "shape"):
            raise TypeError(f"{name} is a lazy frame. Pass {name}.collect().")
        if isinstance(X, np.ma.MaskedArray):
            X = np.ma.filled(X.astype(np.float64), np.nan)
        X = check_array(
            X,
            accept_sparse=sparse or False,
            dtype=list(dtypes),
            ensure_all_finite=False,
            input_name=name,
        )
        if scipy.sparse.issparse(X):
            X = _canonical(X, ordered)
    if values != "unchecked":
        check_finite(X, name, allow_nan=values == "finite or NaN")
    return X


def _is_ready(X: Any, sparse: SparseFormat | None, dtypes: Sequence[DTypeLike]) -> bool:
    return bool(X.format == sparse and X.dtype in dtypes and X.ndim == 2 and min(X.shape))


def _has_sound_indices(X: Any) -> bool:
    """In one pass over each array: read unsigned, a negative index is too large."""
    length = X.shape[X.format == "csr"]
    is_inside = X.indices.view(f"u{X.indices.itemsize}").max(initial=0) < length
    return bool(is_inside and (X.indptr[1:] >= X.indptr[:-1]).all())


def _canonical(X: Any, ordered: bool) -> Any:
    # A new object over the same arrays: SciPy's checks may write to the one that they check.
    X = type(X)((X.data, X.indices, X.indptr), shape=X.shape)
    if not _has_sound_indices(X):
        X.check_format(full_check=True)  # Raises an error that says what is wrong.
    return with_ordered_rows(X) if ordered else X
