"""The mean and variance of each column, in one pass."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows, read_only
from plainfit._data.compressed import Compressed, compressed
from plainfit._data.dense import Dense, dense
from plainfit._data.finite import check_finite
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import inline, kernel, vector_sums
from plainfit._runtime.loops import keep_loop_plain

type PowerSums = Callable[[Block, Floats, bool], Floats]

_POSITIONS = (np.arange(15) + 0.5) / 15
_MAX_CANCELLATION = 1e3
_NEAR_SPREADS = 8  # Of median deviations, which makes about five standard ones.


class Moments(NamedTuple):
    """For each column: the total weight of its cells, their mean, and their variance about it."""

    weight: Floats
    mean: Floats
    variance: Floats

    def merged(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows together (Chan, Golub and LeVeque, 1979)."""
        weight = self.weight + other.weight
        share = other.weight / np.where(weight > 0, weight, 1)
        step = other.mean - self.mean
        within = (1 - share) * self.variance + share * other.variance
        return Moments(weight, self.mean + share * step, within + share * (1 - share) * step * step)


def rough_centre(X: Any, weights: Floats | None = None, *, even_if_near: bool = False) -> Floats:
    """A typical value of each column: its median over a few evenly spread rows.

    Sums about it hardly cancel, and a constant column less it is exactly 0. Centring a sparse X
    copies it, so there it is 0 unless a column is nearly full, and far from 0 or `even_if_near`.
    """
    rows = typical_rows(X.shape[0], weights)
    if isinstance(X, np.ndarray):
        return _finite_median(X[rows])
    centre = np.zeros(X.shape[1])
    if (full := np.flatnonzero(nearly_full_columns(X, rows))).size:
        sample = X[rows][:, full].toarray()
        medians = _finite_median(sample)
        with np.errstate(over="ignore"):
            spreads = _finite_median(abs(sample - medians))
        centre[full] = medians * (even_if_near or abs(medians) / _NEAR_SPREADS > spreads)
    return centre


def nearly_full_columns(X: Any, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The columns of a CSR matrix that are 0 in at most one of these few rows."""
    spans = [slice(X.indptr[row], X.indptr[row + 1]) for row in rows]
    used = np.concatenate([X.indices[each][X.data[each] != 0] for each in spans])
    return np.bincount(used, minlength=X.shape[1]) >= len(rows) - 1


def typical_rows(n_rows: int, weights: Floats | None) -> NDArray[np.intp]:
    """A few, spread evenly by weight."""
    if weights is None:
        return (_POSITIONS * n_rows).astype(np.intp)
    running = np.cumsum(weights)
    return np.searchsorted(running, _POSITIONS * running[-1])


def _finite_median(sample: NDArray[Any]) -> Floats:
    median = np.sort(sample, axis=0)[len(sample) // 2].astype(np.float64)
    return np.where(np.isfinite(median), median, 0.0)


def column_moments(rows: Rows, *, skip_nan: bool = False) -> Moments:
    """The weighted moments of float32 or float64 rows, dense in any layout or CSR.

    The pass checks the values too: it refuses infinity, and NaN unless told to skip it. A column
    that has no cells left has weight, mean and variance 0.
    """
    # This pass copies nothing, and with the same centre a sparse X can give its dense twin's bits.
    centre = rough_centre(rows.X, rows.weights, even_if_near=True)
    return moments_about(rows, centre, _power_sums, skip_nan)


def moments_about(rows: Rows, centre: Floats, power_sums: PowerSums, skip_nan: bool) -> Moments:
    """The moments from sums about a rough centre, taken again if it proves too far off."""
    moments = _one_pass(rows, centre, power_sums, skip_nan)
    is_far = abs(moments.mean - centre) > np.sqrt(_MAX_CANCELLATION * moments.variance)
    if moments.weight[is_far].any():
        return _one_pass(rows, moments.mean, power_sums, skip_nan)
    return moments


def require_finite(sums: Any, X: Any, *, allow_nan: bool = False) -> None:
    """Explain sums over X that are not finite. This spares a pass that only checks X."""
    if not np.isfinite(sums).all():
        check_finite(X, allow_nan=allow_nan)
        raise ValueError("The data holds values too large to square. Use larger units.")


def _one_pass(rows: Rows, centre: Floats, power_sums: PowerSums, skip_nan: bool) -> Moments:
    with np.errstate(invalid="ignore", over="ignore"):
        sums = rows.reduce(power_sums, centre, skip_nan)
    require_finite(sums, rows.X, allow_nan=skip_nan)
    weight, offset, mean_square = sums
    is_empty = weight <= 0
    sums[1:] /= weight + is_empty
    mean = centre + offset
    mean[is_empty] = 0
    return Moments(weight, mean, np.maximum(mean_square - offset * offset, 0))


def _power_sums(block: Block, centre: Floats, skip_nan: bool) -> Floats:
    """Σw, Σw·(x − centre) and Σw·(x − centre)² for each column."""
    X, sums = block.X, np.zeros((3, len(centre)))
    weights = read_only(np.ones(X.shape[0]) if block.weights is None else block.weights)
    if not isinstance(X, np.ndarray):
        _add_sparse_powers(compressed(X), centre, weights, skip_nan, sums, np.zeros(len(centre)))
    elif X.strides[0] == X.itemsize and X.strides[1] > X.itemsize and X.flags.aligned:
        _add_powers_by_column(dense(X), centre, weights, skip_nan, sums)
    else:
        _add_dense_powers(read_only(X), centre, weights, skip_nan, sums)
    return sums


@inline
def powers(deviation: float, weight: float, skip_nan: bool) -> tuple[float, float, float]:
    if skip_nan and deviation != deviation:
        return 0.0, 0.0, 0.0
    return weight, weight * deviation, weight * deviation * deviation


@kernel
def _add_dense_powers(
    X: NDArray[Any], centre: Floats, weights: Floats, skip_nan: bool, sums: Floats
) -> None:
    for i in range(len(X)):
        weight = weights[i]
        for j in range(len(centre)):
            zeroth, first, second = powers(X[i, j] - centre[j], weight, skip_nan)
            sums[0, j] += zeroth
            sums[1, j] += first
            sums[2, j] += second


@kernel
def _add_powers_by_column(
    X: Dense, centre: Floats, weights: Floats, skip_nan: bool, sums: Floats
) -> None:
    for j in range(len(centre)):
        column = X.cells[j * X.across :][: len(weights)]
        sums[0, j], sums[1, j], sums[2, j] = _powers_of(column, centre[j], weights, skip_nan)


@vector_sums
def _powers_of(
    column: NDArray[Any], centre: float, weights: Floats, skip_nan: bool
) -> tuple[float, float, float]:
    weight = total = squares = 0.0
    for i in range(len(column)):
        zeroth, first, second = powers(column[i] - centre, weights[i], skip_nan)
        weight, total, squares = weight + zeroth, total + first, squares + second
    return weight, total, squares


@kernel
def _add_sparse_powers(
    X: Compressed, centre: Floats, weights: Floats, skip_nan: bool, sums: Floats, stored: Floats
) -> None:
    """Until the end, `sums[0]` is the weight skipped. `stored` is the weight of a column's stored
    cells: the others add to the sums too, unless its centre is 0."""
    total = 0.0
    for i in range(len(weights)):
        weight = weights[i]
        total += weight
        for at in range(X.starts[i], X.starts[i + 1]):
            keep_loop_plain()
            j = X.places[at]
            zeroth, first, second = powers(X.values[at] - centre[j], weight, False)
            stored[j] += weight
            if skip_nan and X.values[at] != X.values[at]:
                sums[0, j] += zeroth
            else:
                sums[1, j] += first
                sums[2, j] += second
    for j in range(len(centre)):
        _, first, second = powers(-centre[j], total - stored[j], False)
        sums[0, j] = total - sums[0, j]
        sums[1, j] += first
        sums[2, j] += second
