"""The one thread pool.

Numba's `parallel=True` is not used: its threading layers either die in forked children or abort
under concurrent callers.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.progress import Advance, no_progress

Item = TypeVar("Item")
Result = TypeVar("Result")
StopFlag = NDArray[np.uint8]

_MAX_THREADS = 1024  # For all callers together. A thread starts only when none is idle.
_SIGNAL_POLL_SECONDS = 0.1  # On Windows an endless wait would not see Ctrl-C.


def parallel_map(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    n_threads: int,
    advance: Advance = no_progress,
) -> list[Result]:
    """Return `task(item)` for each item, in order. Each task should take well under a second.

    The calling thread takes tasks too, and sees Ctrl-C between them.
    """
    if n_threads > 1 and len(items) > 1:
        return _share(lambda item, _: task(item), items, n_threads, advance, caller_works=True)
    results = []
    for item in items:
        results.append(task(item))
        advance()
    return results


def interruptible_map(
    task: Callable[[Item, StopFlag], Result],
    items: Sequence[Item],
    n_threads: int,
    advance: Advance = no_progress,
) -> list[Result]:
    """Return `task(item, stop)` for each item, in order, for tasks of any length.

    Only Python code in the main thread sees Ctrl-C, so the caller just waits. Kernels poll
    `stop_requested(stop)` and return early; what they return then is thrown away.
    """
    return _share(task, items, n_threads, advance, caller_works=False)


def new_stop_flag() -> StopFlag:
    """A flag that is not raised."""
    return np.zeros(1, np.uint8)


def _share(
    task: Callable[[Item, StopFlag], Result],
    items: Sequence[Item],
    n_threads: int,
    advance: Advance,
    caller_works: bool,
) -> list[Result]:
    results: list[Any] = [None] * len(items)
    tickets, stop, errors = count(), new_stop_flag(), []

    def work() -> None:
        try:
            while not stop[0] and (index := next(tickets)) < len(items):
                results[index] = task(items[index], stop)
                advance()
        except BaseException as error:
            errors.append(error)
            stop[0] = 1

    workers = []
    try:
        for _ in range(min(n_threads, len(items)) - caller_works):
            workers.append(_pool.submit(work))
        if caller_works:
            work()
            workers = [worker for worker in workers if not worker.cancel()]
        while wait(workers, _SIGNAL_POLL_SECONDS).not_done:
            pass
    except BaseException:
        stop[0] = 1
        wait([worker for worker in workers if not worker.cancel()])
        raise
    if errors:
        raise errors[0]
    return results


def _start_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(_MAX_THREADS, "plainfit")


_pool: ThreadPoolExecutor
_start_pool()
if hasattr(os, "register_at_fork"):
    # A forked child inherits the pool but not its threads, and would wait for ever.
    os.register_at_fork(after_in_child=_start_pool)
