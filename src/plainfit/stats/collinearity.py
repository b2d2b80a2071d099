"""How far the other columns of a table predict each one."""

import warnings
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from plainfit._data.blocks import Rows
from plainfit._data.gram import scatter
from plainfit._data.labels import MISSING, factorize
from plainfit._data.targets import check_weights
from plainfit._runtime.arrays import Floats
from plainfit.preprocessing._columns import Column, as_numbers_or_days, as_table, kind_of, native
from plainfit.stats.verdicts import Diagnosis

_MAX_COLUMNS = 5000
_EPS = np.finfo(np.float64).eps
# A column with more than this share of its square in an exact dependence takes part in it.
_INVOLVED = 1e-14


def vif(X: Any, *, sample_weight: Any = None) -> dict[Any, Diagnosis]:
    """Each column's variance inflation factor: 1 / (1 − R²) of its regression on all the others.

    The verdict is "low" up to 5, "moderate" up to 10, and then "severe". A constant column, or an
    exact combination of others, gets infinity. Rows with a missing cell are left out.

    A column of categories gets one number, on the same scale: GVIF^(1 / df) for its df dummies (Fox
    and Monette, "Generalized collinearity diagnostics", 1992).

    Parameters
    ----------
    X : array-like, or a pandas, Polars or Arrow table, of shape (n_samples, n_features)
        The regressions have an intercept, so X needs no column of ones.
    sample_weight : array-like of shape (n_samples,), optional

    Returns
    -------
    dict from each column's name, or index, to a float that has a `verdict`

    Examples
    --------
    >>> vif([[1, 2, 0], [2, 4, 1], [3, 6, 1], [4, 8, 0]])
    {0: inf (severe), 1: inf (severe), 2: 1 (low)}
    """
    X, columns = as_table(X)
    names = [getattr(column, "name", index) for index, column in enumerate(columns)]
    weights = check_weights(sample_weight, len(columns[0]))
    if type(X) is np.ndarray and X.dtype in (np.float64, np.float32) and not np.isnan(X.min()):
        _check_width(X.shape[1], "X")
        rows, owners = Rows(X, weights=weights), np.arange(len(columns))
    else:
        rows, owners = _design(names, columns, weights)
    if rows.n_rows < 2:
        raise ValueError("VIF needs at least two rows that have no missing cell.")
    factors = _inflation(scatter(rows).products, owners, len(columns))
    verdicts = [("low", "moderate", "severe")[(each > 5) + (each > 10)] for each in factors]
    return dict(zip(names, map(Diagnosis, factors, verdicts), strict=True))


def _design(names: list[Any], columns: list[Column], weights: Floats | None) -> tuple[Rows, Any]:
    """The complete rows as numbers and dummies, and the column that each of those came from."""
    cells = [
        factorize(native(column))[1]
        if kind_of(column) == "category"
        else as_numbers_or_days(column)
        for column in columns
    ]
    kept = np.ones(len(cells[0]), bool)
    for each in cells:
        kept &= each != MISSING if each.dtype.kind == "i" else each == each
    if n_incomplete := len(kept) - np.count_nonzero(kept):
        message = f"Left out {n_incomplete:,} of {len(kept):,} rows, which have a missing cell."
        warnings.warn(message, UserWarning, stacklevel=3)
    if weights is not None:
        kept &= weights > 0
        weights = weights[kept]

    parts = [_dummies(each[kept]) if each.dtype.kind == "i" else each[kept, None] for each in cells]
    widths = [part.shape[1] for part in parts]
    _check_width(sum(widths), f"Column {names[np.argmax(widths)]!r}")
    if all(isinstance(part, np.ndarray) for part in parts):
        matrix = np.concatenate([part.T for part in parts]).T
    else:
        matrix = scipy.sparse.hstack([scipy.sparse.csc_array(part) for part in parts]).tocsr()
    return Rows(matrix, weights=weights), np.repeat(np.arange(len(parts)), widths)


def _dummies(codes: NDArray[Any]) -> Any:
    """A 0/1 column for each category that occurs, but the commonest."""
    counts = np.bincount(codes, minlength=1)
    ones = scipy.sparse.csr_array(
        (np.ones(len(codes)), codes, np.arange(len(codes) + 1)), shape=(len(codes), len(counts))
    )
    counts[counts.argmax()] = 0
    return ones.tocsc()[:, np.flatnonzero(counts)]


def _check_width(width: int, widest: str) -> None:
    if width > _MAX_COLUMNS:
        raise ValueError(
            f"VIF takes up to {_MAX_COLUMNS:,} columns and categories in all, but got {width:,}. "
            f"{widest} has the most. Drop identifiers and free text."
        )


def _inflation(products: Floats, owners: NDArray[Any], n_columns: int) -> list[float]:
    """The diagonal of the inverse correlation matrix, from one eigendecomposition."""
    factors = [np.inf] * n_columns
    varies = products.diagonal() > 0
    if not varies.any():
        return factors
    lengths, owners = np.sqrt(products.diagonal()[varies]), owners[varies]
    correlation = products[np.ix_(varies, varies)] / lengths / lengths[:, None]
    values, vectors = np.linalg.eigh(correlation)
    is_null = values < 20 * _EPS * (values[-1] + len(values))
    is_dependent = (vectors[:, is_null] ** 2).sum(axis=1) > _INVOLVED
    inverse_root = vectors[:, ~is_null] / np.sqrt(values[~is_null])
    for column in np.unique(owners):
        own = slice(*owners.searchsorted([column, column + 1]))
        if not is_dependent[own].any():
            inverse = inverse_root[own] @ inverse_root[own].T
            log_gvif = np.linalg.slogdet(correlation[own, own] @ inverse)[1]
            factors[column] = max(1.0, float(np.exp(log_gvif / len(inverse))))
    return factors
