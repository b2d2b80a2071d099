"""Cross-validation inside an estimator: making the folds, and running them."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.model_selection import KFold, check_cv

from plainfit._data.finite import check_finite
from plainfit._data.gram import Scatter
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map
from plainfit.optimize.minimise import Problem

type Fold = tuple[NDArray[np.intp], NDArray[np.intp]]

_MAX_COPIED_CELLS = 1 << 25  # For all the folds that run at once.
_MAX_MERGED_FOLDS = 25  # Each holds a Gram matrix.
_WORK_PER_PRODUCT = 20


class SplitsRows(BaseEstimator):
    """An estimator whose `fit` hands `groups` to the splitter in `cv`."""

    cv: Any

    def get_metadata_routing(self) -> Any:
        """What a pipeline or a search is to pass on: `groups`, if the splitter asks for them."""
        request = super().get_metadata_routing()
        if hasattr(self.cv, "get_metadata_routing"):
            wish = self.cv.get_metadata_routing().split.requests.get("groups")
            if wish and request.fit.requests["groups"] is None:
                request.fit.add_request(param="groups", alias=wish)
        return request


class _Consecutive(Sequence[Fold]):
    """The folds of `KFold`, listed only on demand: that takes longer than a pass over narrow X."""

    def __init__(self, n_rows: int, n_folds: int) -> None:
        size, n_longer = divmod(n_rows, n_folds)
        self.edges = [at * size + min(at, n_longer) for at in range(n_folds + 1)]
        self.tests = [slice(*ends) for ends in pairwise(self.edges)]

    def __len__(self) -> int:
        return len(self.tests)

    def __getitem__(self, at: Any) -> Any:
        rows = np.arange(self.edges[-1])
        return np.delete(rows, self.tests[at]), rows[self.tests[at]]


def make_folds(
    cv: Any, problem: Problem, groups: Any, *, stratified: bool = False
) -> Sequence[Fold]:
    """Each fold's training and test rows."""
    check_finite(problem.X)
    splitter, n_rows = check_cv(cv, problem.y, classifier=stratified), len(problem.y)
    is_plain = type(splitter) is KFold and not splitter.shuffle and groups is None
    if (
        is_plain
        and splitter.n_splits <= n_rows
        and (problem.weights is None or problem.weights.all())
    ):
        return _Consecutive(n_rows, splitter.n_splits)
    rows = np.arange(n_rows)
    folds = [
        (rows[train], rows[test]) for train, test in splitter.split(problem.X, problem.y, groups)
    ]
    if problem.weights is not None:
        weights = problem.weights
        folds = [(train[weights[train] > 0], test[weights[test] > 0]) for train, test in folds]
    folds = [fold for fold in folds if len(fold[0]) and len(fold[1])]
    if not folds:
        raise ValueError("No fold has both training and test rows with any weight. Change cv.")
    return folds


def map_fold_scatters[Result](
    task: Callable[[Scatter, Scatter], Result], problem: Problem, folds: Sequence[Fold]
) -> list[Result]:
    """As `map_folds`, for a task that needs only the scatters of the training and test rows."""
    work = _WORK_PER_PRODUCT * problem.X.shape[1] ** 2
    if len(folds) > _MAX_MERGED_FOLDS or not _train_on_each_other(folds, len(problem.y)):
        cost = work / max(1, problem.X.size)
        return map_folds(lambda *parts: task(*map(Problem.scatter, parts)), problem, folds, cost)
    parts = folds.tests if isinstance(folds, _Consecutive) else [test for _, test in folds]
    tests = [problem.take(part).scatter() for part in parts]

    def run(at: int) -> Result:
        return task(reduce(Scatter.merged, tests[:at] + tests[at + 1 :]), tests[at])

    return parallel_map(run, range(len(folds)), count_threads(problem.n_jobs, work))


def _train_on_each_other(folds: Sequence[Fold], n_rows: int) -> bool:
    """Whether each fold trains on just the other folds' test rows, so that one pass serves all."""
    if isinstance(folds, _Consecutive):
        return True
    n_tested = sum(len(test) for _, test in folds)
    is_tested = np.zeros(n_rows, bool)
    for _, test in folds:
        is_tested[test] = True

    def covers_them(fold: Fold) -> bool:
        is_used = np.zeros(n_rows, bool)
        is_used[fold[0]] = is_used[fold[1]] = True
        return sum(map(len, fold)) == n_tested and np.array_equal(is_used, is_tested)

    return np.count_nonzero(is_tested) == n_tested and all(map(covers_them, folds))


def map_folds[Result](
    task: Callable[[Problem, Problem], Result], problem: Problem, folds: Sequence[Fold], cost: float
) -> list[Result]:
    """`task(training, test)` for each fold: side by side, if their copies of X are small enough.

    `cost` is that of one of the task's passes, not of them all: threads that make many short calls
    only wait for each other's hold on Python.
    """
    n_cells = max(1, problem.X.size)
    n_threads = count_threads(problem.n_jobs, cost * n_cells)
    n_threads = min(n_threads, len(folds), _MAX_COPIED_CELLS // n_cells)
    if n_threads <= 1:
        return [task(problem.take(train), problem.take(test)) for train, test in folds]
    alone = problem._replace(n_jobs=max(1, count_threads(problem.n_jobs) // n_threads))
    return parallel_map(lambda fold: task(*map(alone.take, fold)), folds, n_threads)
