"""Each class's mean and variance of each column, and the normal densities that they give."""

from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows, read_only
from plainfit._data.moments import Moments, moments_about, powers, rough_centre
from plainfit._data.state import State, stored_array
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import kernel, vector_sums
from plainfit.naive_bayes._bayes_rule import stored_amounts
from plainfit.naive_bayes._tallies import weights_of

_EPS = np.finfo(np.float64).eps


def class_moments(rows: Rows, n_classes: int, *, skip_nan: bool = False) -> Moments:
    """As `column_moments`, with a row for each class. `rows.y` holds the classes' indices."""
    assert rows.y is not None
    cost = 4 * rows.n_rows / rows.n_cells
    a_member = rows.reduce(_last_members, n_classes, combine=np.maximum, cost=cost)
    centres = rows.X[a_member].astype(np.float64)
    if not (is_finite := np.isfinite(centres)).all():
        centres = np.where(is_finite, centres, rough_centre(rows.X, rows.weights))
    return moments_about(rows, centres, _class_power_sums, skip_nan)


def _last_members(block: Block, n_classes: int) -> NDArray[np.intp]:
    """Each class's last row that has weight, or 0."""
    counted = np.arange(len(block.y)) if block.weights is None else np.flatnonzero(block.weights)
    members = np.zeros(n_classes, np.intp)
    members[block.y[counted]] = block.rows.start + counted
    return members


def pooled(moments: Moments) -> Moments:
    """The moments of all the classes together."""
    return reduce(Moments.merged, map(Moments._make, zip(*moments, strict=True)))


def stored_moments(state: State, shape: tuple[int, int]) -> Moments:
    mean = stored_array(state, "mean", np.float64, shape)
    return Moments(
        stored_amounts(state, "weight", shape), mean, stored_amounts(state, "variance", shape)
    )


def _class_power_sums(block: Block, centres: Floats, skip_nan: bool) -> Floats:
    sums = np.zeros((3, *centres.shape))
    _add_powers(
        read_only(block.X),
        read_only(block.y),
        weights_of(block),
        read_only(centres),
        skip_nan,
        sums,
    )
    return sums


@kernel
def _add_powers(
    X: NDArray[Any],
    codes: NDArray[Any],
    weights: Floats,
    centres: Floats,
    skip_nan: bool,
    sums: Floats,
) -> None:
    """Add w, w·d and w·d² to `sums[:, class]`, where d is a cell less its class's centre."""
    for i in range(len(X)):
        own, weight = codes[i], weights[i]
        for j in range(X.shape[1]):
            zeroth, first, second = powers(X[i, j] - centres[own, j], weight, skip_nan)
            sums[0, own, j] += zeroth
            sums[1, own, j] += first
            sums[2, own, j] += second


class Normals(NamedTuple):
    """For each class and column, log density(x) = log_peak − (steepness·(x − mean))²."""

    mean: Floats
    steepness: Floats
    log_peak: Floats

    @classmethod
    def of(cls, mean: Floats, variance: Floats, overall: Floats) -> Self:
        """A column whose `overall` variance is 0 tells nothing, and gets no say."""
        varies = overall > 0
        deviation = np.where(varies, np.maximum(np.sqrt(variance), _EPS * np.sqrt(overall)), 1)
        log_peak = -np.log(deviation * np.sqrt(2 * np.pi))
        return cls(mean, varies / (np.sqrt(2) * deviation), varies * log_peak)

    def log_likelihoods(self, X: NDArray[Any]) -> Floats:
        """The sum over the cells that are not NaN, of shape (n_classes, n_samples)."""
        sums = np.empty((len(self.mean), len(X)))
        mean, steepness, log_peak = map(read_only, self)
        _fill_log_likelihoods(read_only(X), mean, steepness, log_peak, sums)
        return sums


@kernel
def _fill_log_likelihoods(
    X: NDArray[Any], mean: Floats, steepness: Floats, log_peak: Floats, sums: Floats
) -> None:
    for i in range(len(X)):
        for c in range(len(mean)):
            sums[c, i] = _log_likelihood(X[i], mean[c], steepness[c], log_peak[c])


@vector_sums
def _log_likelihood(row: NDArray[Any], mean: Floats, steepness: Floats, log_peak: Floats) -> float:
    total = 0.0
    for j in range(len(row)):
        gap = (row[j] - mean[j]) * steepness[j]
        term = log_peak[j] - gap * gap
        total += term if row[j] == row[j] else 0.0
    return total
