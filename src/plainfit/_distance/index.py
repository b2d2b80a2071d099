"""The rows nearest to each query: exactly those that brute force in float64 would find."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from plainfit._data.blocks import row_slices
from plainfit._data.features import Matrix
from plainfit._distance.choice import check_distance_matrix, stored_for
from plainfit._distance.found import (
    FoundSoFar,
    Wanted,
    is_void,
    nearest_first,
    nothing_found,
    put_rows,
)
from plainfit._distance.graph import graph_neighbours
from plainfit._distance.inputs import check_width, is_sparse, stored_like
from plainfit._distance.measures import Euclidean, Measure, Precomputed
from plainfit._distance.routes import Effort, choose_route
from plainfit._distance.terms import ROUNDING, Array
from plainfit._runtime.cores import count_threads
from plainfit._runtime.progress import progress_bar
from plainfit._runtime.threads import StopFlag, interruptible_map, new_stop_flag, parallel_map

_LEAST_QUERIES = 32  # What a call counts as, since it reads every row however few it brings.
_BRIEF_PAIRS = 1 << 26  # Beyond this, ties can make a task too long to wait for after Ctrl-C.
_BATCH_CELLS = 1 << 24
_TASK_CELLS = 1 << 18


class Neighbours(NamedTuple):
    """The answer for some of the queries."""

    queries: Array  # Their places among all the queries.
    distances: Array  # (len(queries), k), nearest first, and then lowest row first.
    rows: Array
    other_queries: Array  # Ties with the k-th, or rows within the radius; these index `queries`.
    other_rows: Array
    other_distances: Array


class Index:
    """Checked rows X under a measure. The tree is built once enough queries have come to repay it.

    >>> from plainfit._distance.measures import Chebyshev
    >>> Index(Chebyshev(), np.array([[0.0, 0], [1, 3], [2, 1]])).nearest(None, 1)[0].ravel()
    array([2., 2., 2.])
    """

    def __init__(self, measure: Measure, X: Matrix) -> None:
        self.measure, self.X, self.n_rows = measure, X, X.shape[0]
        if isinstance(measure, Precomputed):
            check_distance_matrix(X, square=True)
        else:
            self.X = stored_for(measure, X)
        self._n_asked = 0
        self._built: tuple[Effort, Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, (self.measure, self.X)  # Panels suit one processor only.

    def nearest(self, Q: Matrix | None, k: int, **options: Any) -> tuple[Array, Array]:
        """The distances and numbers of the k nearest rows, each shaped (n_queries, k)."""
        shape = self.n_rows if Q is None else Q.shape[0], k
        distances, rows = np.empty(shape), np.empty(shape, np.intp)

        def keep(part: Neighbours) -> None:
            put_rows(distances, part.queries, part.distances)
            put_rows(rows, part.queries, part.rows)

        self.search(Q, Wanted(k, others=False), keep, **options)
        return distances, rows

    def search(
        self,
        Q: Matrix | None,
        wanted: Wanted,
        receive: Callable[[Neighbours], None],
        *,
        radius: float | Array = np.inf,
        cells_per_answer: int = 1,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        """Hand the answers to `receive`, part by part and from any thread.

        With Q None, the queries are the rows of X, and none is its own neighbour. The caller sees
        that there are k rows to find. `radius` is one for all queries, or one each. Parts are
        smaller if `receive` needs many `cells_per_answer`.
        """
        queries = self.X if Q is None else Q
        n_queries, n_columns = queries.shape
        check_width(queries, self.X)
        own_rows = np.arange(n_queries) if Q is None else np.broadcast_to(-1, n_queries)
        radii, n_jobs = np.broadcast_to(radius, n_queries), self.measure.threads(n_jobs)
        if is_given := isinstance(self.measure, Precomputed):
            check_distance_matrix(queries, square=False)
            if is_sparse(queries):
                receive(Neighbours(*graph_neighbours(queries, wanted, radii, own_rows)))
                return
        route = self._route(n_queries, n_jobs)
        n_threads = count_threads(n_jobs, work=n_queries * route.work_per_query / 2)
        job = _Job(self, route, wanted, radii, own_rows, receive)

        # A Python function sees Ctrl-C by itself, but only on the calling thread.
        is_long = n_queries * self.n_rows > _BRIEF_PAIRS
        needs_stopping = n_threads > 1 if self.measure.holds_gil else is_long
        stays_sparse = is_sparse(queries) and is_sparse(self.X)
        batches = row_slices(n_queries, n_queries if stays_sparse else _BATCH_CELLS // n_columns)
        roomy = _TASK_CELLS // max(wanted.k, cells_per_answer)
        step = min(route.task_queries, roomy, -(-n_queries // n_threads))
        tasks = [row_slices(batch.stop - batch.start, step) for batch in batches]
        with progress_bar("Finding neighbours", sum(map(len, tasks)), show=verbose) as advance:
            for batch, parts in zip(batches, tasks, strict=True):
                rows = queries[batch] if is_given else stored_like(queries[batch], self.X)
                placed, order = route.place(self.measure.prepare(rows), wanted.k)
                answer = partial(job.answer, placed, batch.start)
                picks = [order[part] for part in parts]
                if needs_stopping:
                    interruptible_map(answer, picks, n_threads, advance)
                else:
                    parallel_map(partial(answer, stop=new_stop_flag()), picks, n_threads, advance)

    def _route(self, n_queries: int, n_jobs: int | None) -> Any:
        self._n_asked += max(n_queries, _LEAST_QUERIES)
        effort, built = max(each for each in Effort if each <= self._n_asked), self._built
        if built is None or built[0] < effort:
            is_given = isinstance(self.measure, Precomputed)
            points = np.arange(self.n_rows)[:, None] if is_given else self.measure.prepare(self.X)
            built = effort, choose_route(self.measure, points, effort, n_jobs)
            self._built = built
        return built[1]


class _Job(NamedTuple):
    searched: Index
    route: Any
    wanted: Wanted
    radii: Array
    own_rows: Array
    receive: Callable[[Neighbours], None]

    def answer(self, placed: Any, first: int, picked: Array, stop: StopFlag) -> None:
        queries = first + picked
        radii = self.radii[queries].astype(np.float64)
        limits = radii
        if not self.wanted.k:  # A little too far: the radius applies to the distances as reported.
            with np.errstate(over="ignore"):
                limits = self.searched.measure.sum_at(radii * ROUNDING)
        is_rooted, own_rows = isinstance(self.searched.measure, Euclidean), self.own_rows[queries]
        found = nothing_found(self.wanted, limits, is_rooted, own_rows, self.searched.n_rows, stop)
        self.route.scan(placed, picked, found)
        if stop[0]:
            return
        if is_void(found):  # There is always room for the ties of one query.
            del found
            for half in np.array_split(picked, 2):
                self.answer(placed, first, half, stop)
        else:
            self.receive(self._finished(found, queries, radii))

    def _finished(self, found: FoundSoFar, queries: Array, radii: Array) -> Neighbours:
        finish, used = self.searched.measure.finish, slice(found.n_others[0])
        owners, rows = found.other_queries[used], found.other_rows[used]
        sums = found.other_distances[used]
        if self.wanted.k:
            kept = sums == found.limits[owners]  # Others tied with a k-th row that has since gone.
            distances = finish(sums)
        else:
            kept = (distances := finish(sums)) <= radii[owners]
        others = owners[kept], rows[kept], distances[kept]
        nearest_sums, nearest_rows = nearest_first(found)
        return Neighbours(queries, finish(nearest_sums), nearest_rows, *others)
