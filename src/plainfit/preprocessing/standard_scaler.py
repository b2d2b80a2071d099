"""Columns with mean 0 and variance 1."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from plainfit._dask import by_partition, is_dask
from plainfit._data.blocks import Block, Rows, read_only
from plainfit._data.compressed import Compressed, compressed
from plainfit._data.features import check_features, check_fitted
from plainfit._data.finite import check_finite
from plainfit._data.moments import Moments, column_moments
from plainfit._data.ordering import with_ordered_rows
from plainfit._data.parameters import check_flag, check_integer
from plainfit._data.state import State, require, stored_array
from plainfit._data.targets import check_weights
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import kernel
from plainfit._runtime.loops import keep_loop_plain

_EPS = np.finfo(np.float64).eps
# A deviation of up to one rounding a row counts as none, as in scikit-learn, but only within these
# limits: millions of rows would otherwise make a constant of timestamps that are seconds apart.
_FEWEST_ROUNDINGS, _MOST_ROUNDINGS = 2, 1 << 14


class StandardScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Turn each column into (x − mean) / standard deviation.

    A column that is constant but for rounding becomes 0. Any other gets variance 1, however small
    its units. Missing values are skipped, and stay missing.

    Parameters
    ----------
    copy : bool, default=True
        Has no effect: X is never modified.
    with_mean : bool, default=True
        Subtract the mean. It must be False for sparse X, which would fill in.
    with_std : bool, default=True
        Divide by the standard deviation.

    Attributes
    ----------
    mean_, var_, scale_ : ndarray of shape (n_features,), or None where they are not needed
        The variance divides by n. `scale_` is its root, or 1 for a constant column.
    n_samples_seen_ : number, or ndarray of shape (n_features,) if missing values make them differ
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> StandardScaler().fit_transform([[1, 5], [3, 5]])
    array([[-1.,  0.],
           [ 1.,  0.]])
    """

    def __init__(self, *, copy: bool = True, with_mean: bool = True, with_std: bool = True) -> None:
        self.copy = copy
        self.with_mean = with_mean
        self.with_std = with_std

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn each column's weighted mean and variance."""
        self._keep(self._measure(X, sample_weight, reset=True))
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add these rows to those seen so far."""
        if not hasattr(self, "_moments"):
            return self.fit(X, y, sample_weight)
        self._keep(self._moments.merged(self._measure(X, sample_weight, reset=False)))
        return self

    @by_partition
    def transform(self, X: Any, copy: bool | None = None) -> Any:
        """The standardised X, in X's layout, and in X's type if that is a float."""
        rows, (centre, scale) = self._check(X, reset=False), self._shift_and_scale()
        scaled = _affine(rows, centre, 1 / scale, np.zeros_like(centre))
        is_half = isinstance(X, np.ndarray) and X.dtype == np.float16
        return scaled.astype(np.float16) if is_half else scaled

    @by_partition
    def inverse_transform(self, X: Any, copy: bool | None = None) -> Any:
        """Standardised rows in the original units."""
        centre, scale = self._shift_and_scale()
        columns = StandardScaler()  # The output of `transform` need not carry the columns' names.
        columns.n_features_in_ = self.n_features_in_
        X = self._check(np.asarray(X) if hasattr(X, "columns") else X, reset=False, like=columns)
        return _affine(X, np.zeros_like(centre), scale, centre)

    def _check(self, X: Any, *, reset: bool, like: Any = None) -> Any:
        layout: Any = "csc" if getattr(X, "format", None) == "csc" and not reset else "csr"
        X = check_features(
            like or self, X, reset=reset, sparse=layout, values="unchecked", ordered=False
        )
        if check_flag("with_mean", self.with_mean) and not isinstance(X, np.ndarray):
            raise ValueError("Cannot center sparse matrices and keep them so. Set with_mean=False.")
        return X

    def _measure(self, X: Any, sample_weight: Any, *, reset: bool) -> Moments:
        check_flag("with_std", self.with_std)
        if is_dask(X):
            from plainfit.preprocessing._dask import moments_on_partitions

            return moments_on_partitions(self, X, sample_weight, reset)
        X = self._check(X, reset=reset)
        X = X if isinstance(X, np.ndarray) else X.tocsr()
        if not isinstance(X, np.ndarray) and _repeats_a_cell(
            compressed(X), np.full(X.shape[1], -1)
        ):
            X = with_ordered_rows(X)
        weights = check_weights(sample_weight, X.shape[0])
        return column_moments(Rows(X, weights=weights), skip_nan=True)

    def _keep(self, moments: Moments, most_roundings: int = _MOST_ROUNDINGS) -> None:
        self._moments = weight, mean, variance = moments
        self._most_roundings = most_roundings
        if not weight.all():
            mean, variance = (np.where(weight > 0, each, np.nan) for each in (mean, variance))
        deviation = np.sqrt(variance)
        self.mean_ = mean if self.with_mean or self.with_std else None
        self.var_ = variance if self.with_std else None
        rounding = _EPS * np.minimum(np.maximum(weight, _FEWEST_ROUNDINGS), most_roundings)
        self.scale_ = (
            np.where(deviation > rounding * abs(mean), deviation, 1) if self.with_std else None
        )
        most = weight.max()
        counts = weight[0] if most - weight.min() <= 1e-12 * most else weight
        is_whole = most <= 2**53 and (counts == np.rint(counts)).all()
        self.n_samples_seen_ = counts.astype(np.int64) if is_whole else counts

    def _shift_and_scale(self) -> tuple[Floats, Floats]:
        check_fitted(self, "scale_")
        width = self.n_features_in_
        centre = np.array(self.mean_, np.float64) if self.with_mean else np.zeros(width)
        scale = np.array(self.scale_, np.float64) if self.with_std else np.ones(width)
        require(centre.shape == scale.shape == (width,), "mean_ and scale_ do not fit. Fit again.")
        return centre, scale

    def _export_state(self) -> State:
        return self._moments._asdict() | {"most_roundings": self._most_roundings}

    def _import_state(self, state: State) -> None:
        shape = (self.n_features_in_,)
        moments = Moments(
            *(stored_array(state, name, np.float64, shape) for name in Moments._fields)
        )
        require(min(moments.weight.min(), moments.variance.min()) >= 0, "a variance is negative")
        most = state.get("most_roundings", _FEWEST_ROUNDINGS)
        self._keep(moments, check_integer("most_roundings", most, at_least=_FEWEST_ROUNDINGS))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = True, not self.with_mean
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@kernel
def _repeats_a_cell(X: Compressed, last_rows: NDArray[np.intp]) -> bool:
    """Moments need each cell stored once, but in no order, and looking is cheaper than sorting."""
    for i in range(len(X.starts) - 1):
        for at in range(X.starts[i], X.starts[i + 1]):
            if last_rows[X.places[at]] == i:
                return True
            last_rows[X.places[at]] = i
    return False


def _affine(X: Any, before: Floats, factor: Floats, after: Floats) -> Any:
    """(X − before)·factor + after, computed in float64. It refuses infinity."""
    if not isinstance(X, np.ndarray):
        cells = np.empty_like(X.data)
        if _fill_scaled(compressed(X), factor, X.format == "csc", cells):
            check_finite(X, allow_nan=True)
        return type(X)((cells, X.indices.copy(), X.indptr.copy()), X.shape)
    by_column = abs(X.strides[0]) < abs(X.strides[1])
    lines = X.T if by_column else X
    result = np.empty(lines.shape, X.dtype)

    def fill(block: Block) -> bool:
        own = block.rows if by_column else slice(None)
        arrays = before[own], factor[own], after[own]
        return _fill_affine(read_only(block.X), *arrays, by_column, result[block.rows])

    if any(Rows(lines, block_rows=(1 << 20) // lines.shape[1] + 1).map(fill)):
        check_finite(X, allow_nan=True)
    return result.T if by_column else result


@kernel
def _fill_scaled(X: Compressed, factor: Floats, by_column: bool, result: NDArray[Any]) -> bool:
    """Return whether any cell is infinite."""
    is_infinite = False
    for i in range(len(X.starts) - 1):
        for at in range(X.starts[i], X.starts[i + 1]):
            keep_loop_plain()
            is_infinite |= abs(X.values[at]) == np.inf
            result[at] = X.values[at] * (factor[i] if by_column else factor[X.places[at]])
    return is_infinite


@kernel
def _fill_affine(
    lines: NDArray[Any],
    before: Floats,
    factor: Floats,
    after: Floats,
    by_column: bool,
    result: NDArray[Any],
) -> bool:
    """Return whether any cell is infinite. The lines are rows or, `by_column`, columns."""
    is_infinite = False
    for i in range(len(lines)):
        if by_column:
            for j in range(lines.shape[1]):
                is_infinite |= abs(lines[i, j]) == np.inf
                result[i, j] = (lines[i, j] - before[i]) * factor[i] + after[i]
        else:
            for j in range(lines.shape[1]):
                is_infinite |= abs(lines[i, j]) == np.inf
                result[i, j] = (lines[i, j] - before[j]) * factor[j] + after[j]
    return is_infinite
