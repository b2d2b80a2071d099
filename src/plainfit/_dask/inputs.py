"""From the arguments of `fit` to checked partitions. The checks in memory run on each."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped]
from numpy.typing import NDArray

from plainfit._dask.columns import Check, Column, check_same_order, measure
from plainfit._dask.partitions import Partition, Partitions
from plainfit._dask.tasks import computed, is_on_workers, kept_on_a_cluster, later
from plainfit._data.blocks import Block
from plainfit._data.features import FLOATS, check_columns, check_matrix
from plainfit._data.labels import Codes
from plainfit._data.lazy import is_dask
from plainfit._data.limits import check_class_count
from plainfit._data.targets import check_labels, check_weights, class_weights
from plainfit._runtime.arrays import Floats

type Read = Callable[[Any], NDArray[Any]]


def example_row(X: Any, *, missing: bool = False) -> Any:
    """A row like X's, made without reading any: zeros, or `missing` cells in place of labels."""
    if getattr(X, "ndim", None) != 2:
        raise ValueError("X must be a Dask array of 2 dimensions, or a Dask data frame.")
    if hasattr(X, "chunks"):
        if not isinstance(X._meta, np.ndarray):
            raise TypeError("The chunks of a Dask array must be NumPy arrays, not sparse ones.")
        if np.isnan(X.shape[1]):
            raise ValueError("X's width is unknown. Call X.compute_chunk_sizes() first.")
        return np.zeros((1, X.shape[1]), X.dtype)
    cells = [_example_cell(name, dtype, missing) for name, dtype in X.dtypes.items()]
    return pd.concat(cells, axis=1).set_axis(X.columns, axis=1)


def _example_cell(name: Any, dtype: Any, missing: bool) -> Any:
    if dtype.kind in "fiub" or (missing and dtype.kind in "mM"):
        return pd.Series([0], dtype=dtype)
    if missing:
        return pd.Series([None], dtype=dtype)
    if dtype.kind in "MU" or isinstance(dtype, pd.StringDtype):
        raise ValueError(
            f"Column {name!r} of X holds {dtype}, but this model takes numbers. Encode or drop it."
        )
    return pd.Series([0])


class Inputs:
    """X, y and the weights of one call, on their way to `Partitions`.

    With `read`, that function makes a matrix of each partition of X. Otherwise they are floats,
    whose values the first pass must check.
    """

    def __init__(self, X: Any, y: Any, sample_weight: Any, read: Read | None = None) -> None:
        self.dtype = np.dtype(np.float64) if read else check_matrix(example_row(X)).dtype
        self.n_columns, self.X = X.shape[1] if X.ndim > 1 else 1, Column(X, "X")
        is_ready = hasattr(X, "chunks") and X.dtype in FLOATS and is_on_workers(X)
        if read or not is_ready:  # Dask would count a second name for an array as more memory.
            self.X.pieces = self.X.each(
                partial(_unless_empty, read or partial(_floats, self.dtype))
            )
        self.y = None if y is None else Column(y, "y")
        is_column = is_dask(sample_weight) or np.ndim(sample_weight) > 0
        self.weights = Column(sample_weight, "sample_weight") if is_column else None
        self.same_weight = None if is_column else check_weights(sample_weight, 1)

        columns = [each for each in (self.X, self.y, self.weights) if each]
        for other in columns[1:]:
            check_same_order(self.X, other)
        pieces = iter(kept_on_a_cluster([piece for each in columns for piece in each.pieces]))
        for column in columns:
            column.pieces = [next(pieces) for _ in column.pieces]
        measure(columns)
        if not any(self.X.lengths or ()):
            raise ValueError("X has no rows: every one of its partitions is empty.")

    def classes(self, model: Any) -> NDArray[Any]:
        found = computed(self._target().each(partial(_unless_empty, _labels_in)))
        labels = np.concatenate([each for each in found if len(each)])
        classes = check_labels(labels, len(labels))[0]
        check_class_count(model, len(classes), sum(self.X.lengths or ()))
        return classes

    def partitions(self, check_y: Check | None = None) -> Partitions:
        lengths = self.X.lengths or []
        y = weights = [None] * len(lengths)
        if check_y:
            y = self._target().beside(self.X, check_y)
        if self.weights:
            weights = self.weights.beside(self.X, _checked_weights)
        elif self.same_weight is not None:
            weights = self.X.each(partial(_repeated, self.same_weight))
        parts = [
            Partition(i, self.X.pieces[i], y[i], weights[i], n_rows=length, weight=length)
            for i, length in enumerate(lengths)
            if length
        ]
        return _settled(parts, self.n_columns, self.dtype)

    def _target(self) -> Column:
        if self.y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        return self.y


def check_inputs(model: Any, X: Any, y: Any, sample_weight: Any, *, reset: bool = True) -> Inputs:
    """Record or compare X's columns, as `check_features` does, and start reading the rows."""
    check_columns(model, example_row(X), reset=reset)
    return Inputs(X, y, sample_weight)


def class_codes(classes: NDArray[Any], y: Any, n_rows: int) -> Codes:
    """Each label's index among classes that include it."""
    found, codes = check_labels(y, n_rows)
    if len(found) == len(classes):
        return codes
    return classes.searchsorted(found).astype(np.int32).take(codes)


def with_class_weights(rows: Partitions, classes: NDArray[Any], class_weight: Any) -> Partitions:
    """Multiply each row's weight by its class's. The rows' y must be `class_codes`."""
    if class_weight is None:
        return rows
    totals = rows.without_X().total(class_totals, len(classes))
    factors = class_weights(class_weight, classes, np.arange(len(classes), dtype=np.int32), totals)
    return reweighted(rows, factors.take, "y")


def reweighted(rows: Partitions, factors: Read, source: str) -> Partitions:
    """Multiply the rows' weights by a function of their "X" or "y"."""
    weigh = partial(_times, factors)
    parts = [
        each._replace(weights=later(weigh, getattr(each, source), each.weights))
        for each in rows.parts
    ]
    return _settled(parts, rows.n_columns, rows.X.dtype)


def class_totals(block: Block, n_classes: int) -> Floats:
    return np.bincount(block.y, block.weights, n_classes).astype(np.float64)


def _settled(parts: list[Partition], n_columns: int, dtype: Any) -> Partitions:
    """Keep y and the weights beside X, and count the rows that have weight."""
    for name in ("y", "weights"):
        if getattr(parts[0], name) is not None:
            pieces = kept_on_a_cluster([getattr(part, name) for part in parts])
            parts = [p._replace(**{name: piece}) for p, piece in zip(parts, pieces, strict=True)]
    if parts[0].weights is not None:
        sizes = computed([later(_size, part.weights) for part in parts])
        parts = [p._replace(n_rows=n, weight=w) for p, (n, w) in zip(parts, sizes, strict=True)]
    return Partitions(parts, n_columns, dtype)


def _unless_empty(task: Read, values: Any) -> Any:
    return task(values) if len(values) else ()


def _floats(dtype: Any, X: Any) -> NDArray[Any]:
    return np.ascontiguousarray(check_matrix(X, dtypes=[dtype], values="unchecked"))


def _labels_in(y: Any) -> NDArray[Any]:
    return check_labels(y, len(y))[0]


def _checked_weights(values: Any, n_rows: int) -> Any:
    weights = np.asarray(values, np.float64)
    is_all_zero = weights.ndim == 1 and not weights.any()  # Other partitions may have weight.
    return weights if is_all_zero else check_weights(weights, n_rows)


def _repeated(weight: Floats, X: Any) -> Floats:
    return weight.repeat(len(X))


def _times(factors: Read, values: Any, weights: Any) -> Floats:
    return factors(values) if weights is None else factors(values) * weights


def _size(weights: Floats) -> tuple[int, float]:
    return int(np.count_nonzero(weights)), float(weights.sum())
