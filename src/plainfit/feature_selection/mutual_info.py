"""The mutual information between each column and a target."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
import scipy.special
from numpy.typing import NDArray

from plainfit._data.contingency import Coded, contingency
from plainfit._data.features import check_matrix
from plainfit._data.labels import factorize
from plainfit._data.parameters import check_flag, check_integer, draw_seed, refuse
from plainfit._data.targets import check_labels, check_numbers
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map
from plainfit.feature_selection._estimates import Line, between_numbers, with_labels

_WORK_PER_CELL = 50
_MIN_THREADED_ROWS = 4000  # On shorter columns, threads mostly wait for the interpreter.


def mutual_info_classif(
    X: Any,
    y: Any,
    *,
    discrete_features: Any = "auto",
    n_neighbors: int = 3,
    copy: bool = True,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Floats:
    """How much each column tells about the class, in nats. 0 is independence.

    Discrete columns are counted. For the others it is estimated from nearest neighbours.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
    discrete_features : "auto", bool, or an array of indices or of bool, default="auto"
        The columns that hold codes. "auto" is all of a sparse X, and none of a dense one.
    n_neighbors : int, default=3
        More make the estimate steadier, but blur fine structure.
    copy : bool, default=True
        Accepted as in scikit-learn. X is never changed.
    random_state : int or NumPy generator, optional
        Only `mutual_info_regression` uses it, to part ties. None is a fixed seed.
    n_jobs : int, optional
        By default, every core.

    Examples
    --------
    >>> X = [[0, 5], [0, 5], [1, 5], [1, 5]]
    >>> mutual_info_classif(X, ["a", "a", "b", "b"], discrete_features=True).round(3)
    array([0.693, 0.   ])
    """
    job = _Job(X, discrete_features, n_neighbors, copy, random_state, n_jobs)
    target = Coded(*check_labels(y, job.n_rows))

    def information(column: Any, is_discrete: bool) -> float:
        if not isinstance(column, np.ndarray):
            return _of_sparse_column(column, target, sizes)
        if is_discrete:
            return contingency(Coded(*factorize(column)), target).mutual_information()
        return job.with_labels(Line.of(column), target.codes)

    sizes = np.bincount(target.codes)
    return job.for_each_column(information)


def mutual_info_regression(
    X: Any,
    y: Any,
    *,
    discrete_features: Any = "auto",
    n_neighbors: int = 3,
    copy: bool = True,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Floats:
    """How much each column tells about a number y, in nats, whatever the shape of the relation.

    The parameters are those of `mutual_info_classif`.

    Examples
    --------
    >>> x, other = np.random.default_rng(0).normal(size=(2, 2000))
    >>> mutual_info_regression(np.column_stack([x, other]), np.cos(x) + other / 10) > 0.5
    array([ True, False])
    """
    job = _Job(X, discrete_features, n_neighbors, copy, random_state, n_jobs)
    target = Line.of(check_numbers(y, job.n_rows))
    if target.values[0] == target.values[-1]:
        return np.zeros(len(job.is_discrete))
    levels, standardised = _few_levels(target), target.standardised([job.seed, 0])
    k = min(job.k, job.n_rows - 1)

    def information(column: Any, is_discrete: bool) -> float:
        if is_discrete:
            cells = column if isinstance(column, np.ndarray) else column.toarray(job.n_rows)
            return job.with_labels(target, factorize(cells)[1])
        line = Line.of(column)
        if line.values[0] == line.values[-1]:
            return 0.0
        if levels is not None:
            return job.with_labels(line, levels)
        if (own_levels := _few_levels(line)) is not None:
            return job.with_labels(target, own_levels)
        return between_numbers(line.standardised([job.seed, 1]), standardised, k, job.digamma)

    return job.for_each_column(information)


class _SparseColumn(NamedTuple):
    rows: NDArray[Any]
    values: NDArray[Any]

    def toarray(self, n_rows: int) -> NDArray[Any]:
        cells = np.zeros(n_rows, self.values.dtype)
        cells[self.rows] = self.values
        return cells


class _Job:
    """The checked arguments that both functions share."""

    def __init__(
        self, X: Any, discrete: Any, n_neighbors: int, copy: bool, random_state: Any, n_jobs: Any
    ) -> None:
        check_flag("copy", copy)
        self.X = check_matrix(X, dtypes=[np.float64, np.float32, np.int64], sparse="csc")
        self.n_rows, self.is_sparse = self.X.shape[0], scipy.sparse.issparse(self.X)
        self.is_discrete = _discrete_mask(discrete, self.X.shape[1], self.is_sparse)
        self.k = check_integer("n_neighbors", n_neighbors, at_least=1)
        self.seed = 0 if random_state is None else draw_seed(random_state)
        self.n_threads = count_threads(n_jobs, work=_WORK_PER_CELL * self.X.size)
        if self.is_sparse or self.n_rows < _MIN_THREADED_ROWS:
            self.n_threads = 1

    @cached_property
    def digamma(self) -> Floats:
        return np.asarray(scipy.special.digamma(np.arange(self.n_rows + 2)))

    def with_labels(self, line: Line, codes: NDArray[Any]) -> float:
        if line.values[0] == line.values[-1]:
            return 0.0
        return with_labels(line, codes, self.k, self.digamma)

    def for_each_column(self, information: Callable[[Any, bool], float]) -> Floats:
        def of_column(j: int) -> float:
            if not self.is_sparse:
                return information(self.X[:, j], self.is_discrete[j])
            stored = slice(*self.X.indptr[j : j + 2])
            return information(_SparseColumn(self.X.indices[stored], self.X.data[stored]), True)

        return np.maximum(parallel_map(of_column, range(self.X.shape[1]), self.n_threads), 0.0)


class _NoSuchColumnError(IndexError, ValueError):
    """Programs written for scikit-learn catch the first."""


def _discrete_mask(chosen: Any, n_columns: int, is_sparse: bool) -> NDArray[np.bool_]:
    mask = np.zeros(n_columns, bool)
    given = np.asarray(is_sparse if isinstance(chosen, str) and chosen == "auto" else chosen)
    if given.dtype == bool and given.shape in ((), mask.shape):
        mask[:] = given
    elif (
        given.ndim == 1
        and np.isin(given, np.arange(-n_columns, n_columns)).all()
        and given.dtype != bool
    ):
        mask[given.astype(np.intp)] = True
    elif given.ndim == 1 and given.dtype.kind in "biu":
        raise _NoSuchColumnError(f"discrete_features={chosen} does not fit {n_columns} columns.")
    else:
        raise refuse("discrete_features", chosen, "'auto', a bool, columns' indices or their mask")
    if is_sparse and not mask.all():
        raise ValueError("A sparse X takes no continuous columns. Pass X.toarray().")
    return mask


def _few_levels(line: Line) -> NDArray[Any] | None:
    """The rows' codes, if the column has so few values that they serve as labels."""
    starts = line.starts_of_runs()
    if np.count_nonzero(starts) > np.sqrt(len(starts)) / 2:
        return None
    return line.unsorted(starts.cumsum() - 1)


def _of_sparse_column(column: _SparseColumn, target: Coded, sizes: NDArray[Any]) -> float:
    """Each class's cells that are not stored count as one row, weighted by their number."""
    stored = target.codes[column.rows]
    values = np.append(column.values, np.zeros(len(sizes), column.values.dtype))
    classes = Coded(target.labels, np.append(stored, np.arange(len(sizes))))
    weights = np.append(np.ones(len(stored)), sizes - np.bincount(stored, minlength=len(sizes)))
    return contingency(Coded(*factorize(values)), classes, weights).mutual_information()
