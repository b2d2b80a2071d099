"""Turning nearly dependent columns onto their principal axes, where descent is quick.

Between columns such as year, year² and year³ lie directions in which the loss is almost flat, and a
descent stalls there far from the optimum. A rotation keeps Σcoef², so the problem stays the same;
but the new columns are uncorrelated, and standardising them leaves no flat direction.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from plainfit._data.blocks import Rows
from plainfit._data.gram import scatter
from plainfit._runtime.arrays import Floats
from plainfit.optimize.minimise import Model, Problem
from plainfit.optimize.standardisation import Standardisation

_MAX_COLUMNS = 256  # Beyond this, finding the axes takes longer than the descent.
# Variances of a direction among standardised columns: too low for descent, and only rounding.
_WEAK, _NONE = 0.02, 1e-14
_ROWS_A_COLUMN = 4  # With fewer, even independent columns have weak directions.
_SAMPLE_ROWS = 256


class Rotation(NamedTuple):
    """The new columns are (X − centre) @ axes, and the axes are orthonormal."""

    centre: Floats
    axes: Floats

    def apply(self, problem: Problem) -> Problem:
        rows, cost = Rows(problem.X), self.axes.shape[1]
        return problem._replace(X=rows.stack(lambda b: (b.X - self.centre) @ self.axes, cost=cost))

    def to_axes(self, coef: Floats, intercept: Floats) -> Model:
        return coef @ self.axes, intercept + coef @ self.centre

    def to_columns(self, coef: Floats, intercept: Floats) -> Model:
        coef = coef @ self.axes.T
        return coef, intercept - coef @ self.centre


def rotation_if_needed(problem: Problem, standard: Standardisation) -> Rotation | None:
    """None if descent needs no help, or X is sparse or too wide for it."""
    X, (n_rows, n_columns) = problem.X, problem.X.shape
    if not (
        isinstance(X, np.ndarray) and 1 < n_columns <= min(_MAX_COLUMNS, n_rows / _ROWS_A_COLUMN)
    ):
        return None
    step = n_rows // max(_SAMPLE_ROWS, _ROWS_A_COLUMN * n_columns)
    sample = X[:: max(1, step)] - standard.centre
    if problem.weights is None and not _has_weak_direction(sample.T @ sample):
        return None
    products = scatter(Rows(X, weights=problem.weights), centred=problem.fit_intercept).products
    if not _has_weak_direction(products):
        return None
    return Rotation(standard.centre, _principal_axes(products))


def _unit_diagonal(products: Floats) -> tuple[Floats, Floats]:
    sizes = np.sqrt(products.diagonal())
    sizes = np.where(sizes > 0, sizes, 1.0)
    return products / sizes / sizes[:, None], sizes


def _has_weak_direction(products: Floats) -> bool:
    """Exact dependence, as of one-hot columns, does no harm: there is nothing to learn along it."""
    correlations = _unit_diagonal(products)[0]
    if not lapack.dpotrf(correlations - _WEAK * np.eye(len(products)))[1]:
        return False
    variances = np.linalg.eigvalsh(correlations)
    return bool(((variances > _NONE * variances[-1]) & (variances < _WEAK)).any())


def _principal_axes(products: Floats) -> Floats:
    """Columns that others determine exactly stay as they are, since rotation would leave noise."""
    correlations, sizes = _unit_diagonal(products)
    factor, pivots, rank, _ = lapack.dpstrf(correlations, tol=_NONE * len(sizes))
    free, axes = pivots[:rank] - 1, np.eye(len(sizes))
    root = np.triu(factor[:rank, :rank]) * sizes[free]
    # Jacobi's SVD, with these settings, finds the right vectors whatever the columns' units.
    axes[np.ix_(free, free)] = lapack.dgejsv(root, joba=0, jobr=0, jobt=1, jobp=0)[2]
    return axes
