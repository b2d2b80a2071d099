"""From a user's `metric` and its parameters to a measure."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from plainfit._data.blocks import Rows
from plainfit._data.features import Matrix, check_matrix
from plainfit._data.moments import rough_centre
from plainfit._data.parameters import ParameterError, check_choice, check_number, refuse
from plainfit._distance import measures, special
from plainfit._distance.inputs import best_stored, is_sparse
from plainfit._distance.measures import Measure
from plainfit._distance.terms import Array

_PLAIN = {
    "euclidean": measures.Euclidean,
    "l2": measures.Euclidean,
    "sqeuclidean": measures.SquaredEuclidean,
    "manhattan": measures.Manhattan,
    "cityblock": measures.Manhattan,
    "l1": measures.Manhattan,
    "chebyshev": measures.Chebyshev,
    "cosine": measures.Cosine,
    "haversine": special.Haversine,
    "nan_euclidean": special.NanEuclidean,
    "precomputed": measures.Precomputed,
}
_PARAMETERS = {"minkowski": {"p", "w"}, "seuclidean": {"V"}, "mahalanobis": {"V", "VI"}}
_SCIPY = ("braycurtis", "canberra", "correlation", "hamming", *special.BOOLEAN)
MINKOWSKI_NAMES = {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}

_NO_VARIANCE = 1e-12  # As a share of the largest, among standardised columns.
_MOST_ROUNDING = 1e-6  # Beyond this, a column in coarse steps is taken at its word.


def choose_distance(metric: Any, parameters: Mapping[str, Any], X: Matrix) -> Measure:
    """The measure for rows like X, whose covariance Mahalanobis uses if it is given none."""
    if callable(metric) or hasattr(metric, "pairwise"):
        return special.ForeignDistance(metric, dict(parameters))
    check_choice("metric", metric, [*_PLAIN, *_PARAMETERS, *_SCIPY])
    if unknown := parameters.keys() - _PARAMETERS.get(metric, set()):
        raise ValueError(f"The metric {metric!r} does not take {sorted(unknown)}. Leave it out.")
    if metric == "minkowski":
        return _minkowski(X, **parameters)
    if metric == "seuclidean":
        return _standardised_euclidean(
            _in_fixed_order(stored_for(measures.Mahalanobis, X)), **parameters
        )
    if metric == "mahalanobis":
        X = _in_fixed_order(stored_for(measures.Mahalanobis, X))
        origin = rough_centre(X)
        return measures.Mahalanobis(origin, _whitening(X, origin, **parameters))
    return special.ForeignDistance(metric, {}) if metric in _SCIPY else _PLAIN[metric]()


def _minkowski(X: Matrix, p: Any = 2, w: Any = None) -> Measure:
    p = check_number("p", p, above=0, below=None)
    measure = _PLAIN[MINKOWSKI_NAMES[p]]() if p in MINKOWSKI_NAMES else measures.Minkowski(p)
    if w is None:
        return measure
    weights = _one_a_column("w", w, X)
    return measure.in_units(rough_centre(X), (weights > 0) * weights ** (1 / p))


def _standardised_euclidean(X: Array, V: Any = None) -> Measure:
    """A column without variance is left out, as it is from Mahalanobis."""
    origin = rough_centre(X)
    if V is None:
        V = np.var(X - origin, axis=0, ddof=len(X) > 1)
    deviations = np.sqrt(_one_a_column("V", V, X))
    return measures.Euclidean().in_units(origin, 1 / np.where(deviations > 0, deviations, np.inf))


def _one_a_column(name: str, values: Any, X: Matrix) -> Array:
    array = np.asarray(values, np.float64)
    if array.shape != X.shape[1:] or not (np.isfinite(array) & (array >= 0)).all():
        raise refuse(name, values, f"a number of at least 0 for each of the {X.shape[1]} columns")
    return array


def stored_for(measure: Any, X: Matrix) -> Matrix:
    """X, dense or sparse as suits the measure best."""
    if is_sparse(X) and not measure.takes_sparse:
        raise ParameterError("This metric or kernel does not take sparse input. Pass X.toarray().")
    return X if measure.holds_gil else best_stored(X)  # A function gets the rows as they came.


def check_distance_matrix(X: Array, *, square: bool) -> None:
    """Refuse what cannot be precomputed distances."""
    if square and X.shape[0] != X.shape[1]:
        raise ValueError(f"A precomputed matrix must be square, but has the shape {X.shape}.")
    if X.min() < 0:
        raise ValueError(
            "Negative values in data passed as precomputed distances, which must be at least 0."
        )


def _in_fixed_order(X: Array) -> Array:
    """The rows sorted by their bytes, so that rounding, and with it ties, ignores their order."""
    X = np.ascontiguousarray(X)
    return X[np.argsort(X.view(f"V{X[0].nbytes}").ravel())]


def _whitening(X: Array, origin: Array, V: Any = None, VI: Any = None) -> Array:
    """W, such that W Wᵀ inverts the covariance in every direction in which rows vary."""
    if V is not None and VI is not None:
        raise ValueError("Give the covariance V or its inverse VI, but not both.")
    if VI is not None:
        sizes, variances, axes = _spectrum("VI", VI, X.shape[1])
        whitening = sizes[:, None] * axes * np.sqrt(variances)
    else:
        sizes, variances, axes = _spectrum(
            "V", _covariance(X, origin) if V is None else V, X.shape[1]
        )
        if V is None:
            is_real = variances > _rounding_variances(X.dtype, origin, sizes, axes)
            variances, axes = variances[is_real], axes[:, is_real]
        whitening = axes / np.sqrt(variances) / np.where(sizes > 0, sizes, np.inf)[:, None]
    return whitening if whitening.size else np.zeros((X.shape[1], 1))


def _rounding_variances(dtype: Any, origin: Array, sizes: Array, axes: Array) -> Array:
    """The variance along each axis that could be only the rounding of a column made from others."""
    steps = np.finfo(dtype).eps * (np.abs(origin) + sizes) / np.where(sizes > 0, sizes, np.inf)
    return np.minimum(np.square(steps) @ np.square(axes), _MOST_ROUNDING)


def _covariance(X: Array, origin: Array) -> Array:
    rows = Rows(X)
    mean = rows.reduce(lambda block: (block.X - origin).sum(axis=0)) / len(X)

    def scatter(block: Any) -> Array:
        centred = block.X - origin - mean
        return centred.T @ centred

    return rows.reduce(scatter, cost=X.shape[1]) / max(1, len(X) - 1)


def _spectrum(name: str, matrix: Any, n_columns: int) -> tuple[Array, Array, Array]:
    """The root of the diagonal, and the positive eigenpairs once that is scaled to 1.

    Scaling first tells a column in small units from one that is a copy of others.
    """
    matrix = check_matrix(matrix, name=name, dtypes=[np.float64])
    if matrix.shape != (n_columns, n_columns):
        raise refuse(name, matrix.shape, f"of the shape {n_columns, n_columns}")
    sizes = np.sqrt(np.abs(np.diag(matrix)))
    divisors = np.where(sizes > 0, sizes, 1.0)
    values, vectors = np.linalg.eigh((matrix + matrix.T) / 2 / np.outer(divisors, divisors))
    if values[0] < -1e-6 * np.abs(values).max():
        raise ValueError(
            f"{name} is not positive semi-definite, so some distances would be imaginary. "
            "Inverting a singular covariance does this: pass the covariance itself, as V."
        )
    kept = values > _NO_VARIANCE * values[-1]
    return sizes, values[kept], vectors[:, kept]
