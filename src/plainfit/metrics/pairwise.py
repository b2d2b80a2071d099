"""Distances and kernels between every row of X and every row of Y, or of X again.

Each takes arrays, tables or sparse matrices, and returns an array of shape (len(X), len(Y)). It is
float32 if both inputs are; even then, all distances but the cosine are computed in float64.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning

from plainfit._data.features import Matrix
from plainfit._data.parameters import check_choice, check_number
from plainfit._distance import measures, special
from plainfit._distance.choice import check_distance_matrix, choose_distance, stored_for
from plainfit._distance.inputs import check_points, check_width, is_sparse, sparse_result
from plainfit._distance.matrix import Targets, square_matrix
from plainfit._distance.terms import Array

__all__ = [
    "cosine_distances",
    "cosine_similarity",
    "euclidean_distances",
    "linear_kernel",
    "mahalanobis_distances",
    "manhattan_distances",
    "pairwise_distances",
    "polynomial_kernel",
    "rbf_kernel",
]

_FEW_ROWS = 16


def pairwise_distances(
    X: Any,
    Y: Any = None,
    metric: str | Callable[..., float] = "euclidean",
    *,
    n_jobs: int | None = None,
    ensure_all_finite: bool | str = True,
    **kwds: Any,
) -> Array:
    """The distance between every row of X and every row of Y.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows_X, n_features)
    Y : array-like or sparse matrix of shape (n_rows_Y, n_features), optional
    metric : str or callable, default="euclidean"
        Any that `plainfit.neighbors.NearestNeighbors` takes. Here a function may also compare
        strings or other objects.
    n_jobs : int, optional
        The number of threads; by default all cores.
    ensure_all_finite : bool or "allow-nan", default=True
        Other than True, it lets NaN reach a function. "nan_euclidean" always takes NaN.
    **kwds
        `p` and `w` for "minkowski", `V` for "seuclidean", `V` or `VI` for "mahalanobis", those of
        `euclidean_distances` for "euclidean", or a function's own arguments.

    Examples
    --------
    >>> pairwise_distances([[0, 0], [3, 4]], metric="manhattan")
    array([[0., 7.],
           [7., 0.]])
    """
    check_choice("ensure_all_finite", ensure_all_finite, (True, False, "allow-nan"))
    if metric == "precomputed":
        return _check_precomputed(X, Y)
    if kwds and metric in ("euclidean", "l2"):
        return euclidean_distances(X, Y, **kwds)
    if callable(metric) and (_is_not_numbers(X) or _is_not_numbers(Y)):
        items = np.asarray(X)
        return special.between_items(metric, items, items if Y is None else np.asarray(Y), kwds)
    skips_nan = metric == "nan_euclidean"
    X, Y = _check_pair(X, Y, skips_nan or (callable(metric) and ensure_all_finite is not True))
    measure = choose_distance(metric, kwds, Y)
    if metric == "cosine":
        measure.dtype = np.result_type(X.dtype, Y.dtype).type
    if metric in special.BOOLEAN:
        _warn_unless_boolean(metric, stored_for(measure, X), stored_for(measure, Y))
    distances = _between(special.NanEuclidean(np.nan) if skips_nan else measure, X, Y, n_jobs)
    if X is Y and not (callable(metric) or skips_nan):
        np.fill_diagonal(distances, 0)
    return distances


def _is_not_numbers(X: Any) -> bool:
    """Strings, booleans or other objects, which a user's function is to get as they are."""
    return X is not None and not hasattr(X, "tocsr") and np.asarray(X).dtype.kind in "bOSU"


def _check_precomputed(X: Any, Y: Any) -> Matrix:
    X = check_points(X)
    check_distance_matrix(X, square=Y is None)
    if Y is not None and X.shape[1] != (n_rows := np.shape(Y)[0]):
        raise ValueError(f"Distances of the shape {X.shape} do not suit the {n_rows} rows of Y.")
    return X


def _warn_unless_boolean(metric: Any, *tables: Array) -> None:
    if any(((each != 0) & (each != 1)).any() for each in tables):
        message = f"Data was converted to boolean for metric {metric}: all but 0 counts as true."
        warnings.warn(message, DataConversionWarning, stacklevel=3)


def euclidean_distances(
    X: Any,
    Y: Any = None,
    *,
    Y_norm_squared: Any = None,
    squared: bool = False,
    X_norm_squared: Any = None,
) -> Array:
    """√Σ(x − y)², exact far from the origin too. The squared norms are not needed.

    >>> euclidean_distances([[1.7e9]], [[1.7e9 + 1]])
    array([[1.]])
    """
    return pairwise_distances(X, Y, "sqeuclidean" if squared else "euclidean")


def manhattan_distances(X: Any, Y: Any = None) -> Array:
    """Σ|x − y|"""
    return pairwise_distances(X, Y, "manhattan")


def cosine_distances(X: Any, Y: Any = None) -> Array:
    """1 − x·y / (‖x‖ ‖y‖). A row of zeros is at 1 from every other row."""
    return pairwise_distances(X, Y, "cosine")


def mahalanobis_distances(X: Any, Y: Any = None, *, V: Any = None, VI: Any = None) -> Array:
    """√((x − y)ᵀ V⁻¹ (x − y)), for the covariance `V` or its inverse `VI`.

    By default V is the sample covariance of Y, or of X if there is no Y. If V is singular, the
    directions in which it has no variance are left out.

    >>> mahalanobis_distances([[2, 0], [0, 2]], [[0, 0]], V=[[4, 0], [0, 1]])
    array([[1.],
           [2.]])
    """
    return pairwise_distances(X, Y, "mahalanobis", V=V, VI=VI)


def cosine_similarity(X: Any, Y: Any = None, dense_output: bool = True) -> Any:
    """x·y / (‖x‖ ‖y‖), or 0 for a row of zeros. Two sparse inputs can give a sparse result."""
    return _products(measures.CosineSimilarity(), *_check_pair(X, Y), dense_output)


def linear_kernel(X: Any, Y: Any = None, dense_output: bool = True) -> Any:
    """x·y. Without `dense_output`, two sparse inputs give a sparse result."""
    return _products(measures.Measure(), *_check_pair(X, Y), dense_output)


def polynomial_kernel(
    X: Any, Y: Any = None, degree: float = 3, gamma: float | None = None, coef0: float = 1
) -> Array:
    """(gamma x·y + coef0) to the power `degree`. By default gamma is 1 / n_features."""
    X, Y = _check_pair(X, Y)
    coef0, degree = check_number("coef0", coef0), check_number("degree", degree, at_least=1)
    return _products(measures.Polynomial(_gamma(gamma, X), coef0, degree), X, Y)


def rbf_kernel(X: Any, Y: Any = None, gamma: float | None = None) -> Array:
    """exp(−gamma ‖x − y‖²). By default gamma is 1 / n_features."""
    X, Y = _check_pair(X, Y)
    return _between(measures.Gaussian(_gamma(gamma, X)), X, Y)


def _gamma(gamma: float | None, X: Matrix) -> float:
    return check_number("gamma", 1 / X.shape[1] if gamma is None else gamma, at_least=0)


def _check_pair(X: Any, Y: Any, allow_nan: bool = False) -> tuple[Matrix, Matrix]:
    is_one_matrix = Y is None or Y is X
    X = check_points(X, allow_nan=allow_nan)
    Y = X if is_one_matrix else check_points(Y, "Y", allow_nan=allow_nan)
    check_width(X, Y)
    return X, Y


def _between(measure: measures.Measure, X: Matrix, Y: Matrix, n_jobs: int | None = None) -> Array:
    if X.shape[0] < _FEW_ROWS < Y.shape[0] and not isinstance(measure, special.ForeignDistance):
        return np.ascontiguousarray(_between(measure, Y, X, n_jobs).T)  # Spares laying out Y.
    targets, dtype = measure.prepare(stored_for(measure, Y)), np.result_type(X.dtype, Y.dtype)
    if X is Y:
        return square_matrix(measure, targets, dtype, n_jobs)
    return Targets(measure, targets, n_jobs).matrix(measure.prepare(stored_for(measure, X)), dtype)


def _products(measure: measures.Measure, X: Matrix, Y: Matrix, dense_output: bool = True) -> Any:
    """Products are taken in the input's own precision. If that is all, BLAS is as quick."""
    measure.dtype = np.result_type(X.dtype, Y.dtype).type
    if is_sparse(X) or is_sparse(Y):
        is_ours = is_sparse(X) and is_sparse(Y) and dense_output
    else:
        is_ours = X is Y or isinstance(measure, measures.Polynomial)
    if is_ours:
        return _between(measure, X, Y)
    rows, others = (measure.prepare(each).astype(measure.dtype, copy=False) for each in (X, Y))
    products = rows @ others.T
    return sparse_result(products) if is_sparse(products) else measure.finish(products)
