"""How many threads a job may use, and keeping BLAS's threads out of their way."""

import math
import os
import threading
from contextlib import AbstractContextManager
from functools import cache
from numbers import Integral

import joblib
from threadpoolctl import LibController, ThreadpoolController

# Waking a thread takes some 50 µs, so each needs about this many simple operations to pay.
_WORK_PER_THREAD = 200_000


def count_threads(n_jobs: int | None = None, work: float = math.inf) -> int:
    """The number of threads for a job of roughly `work` simple operations.

    None means every core that this process may use, within the limits set by joblib, threadpoolctl
    or OMP_NUM_THREADS. -1 means the same, -2 one fewer, and so on.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, but is {n_jobs!r}.")
    if work < 2 * _WORK_PER_THREAD:
        return 1
    if n_jobs is None:
        n_jobs = joblib.parallel.get_active_backend()[1] or -1
    allowed = n_jobs if n_jobs > 0 else _usable_cores() + 1 + n_jobs
    return max(1, int(min(allowed, work / _WORK_PER_THREAD)))


def _usable_cores() -> int:
    # joblib's workers and threadpoolctl both state their limit through OpenMP, which scikit-learn
    # has loaded.
    limits = [library.num_threads for library in _libraries("openmp").lib_controllers]
    return int(min([_process_cores(), *limits]))


@cache
def _process_cores() -> int:
    return int(joblib.cpu_count())  # Knows about affinity and container quotas.


@cache
def _libraries(api: str) -> ThreadpoolController:
    import sklearn.base  # noqa: F401  Loads OpenMP and both copies of BLAS before we look.

    return ThreadpoolController().select(user_api=api)


class _BlasLimit:
    """BLAS's thread count is global, so the first caller lowers it and the last restores it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.callers = 0
        self.lowered: list[tuple[LibController, int]] = []

    def __enter__(self) -> None:
        with self.lock:
            if self.callers == 0:
                # The controller's own `limit` describes each library first, which takes 30 µs.
                for library in _libraries("blas").lib_controllers:
                    self.lowered.append((library, library.get_num_threads()))
                    library.set_num_threads(1)
            self.callers += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.callers -= 1
            if self.callers == 0:
                self.restore()

    def restore(self) -> None:
        while self.lowered:
            library, n_threads = self.lowered.pop()
            library.set_num_threads(n_threads)


_blas = _BlasLimit()


def single_threaded_blas() -> AbstractContextManager[None]:
    """Hold BLAS to one thread, so that our threads can each call it."""
    return _blas


def _forget_callers() -> None:
    global _blas
    _blas.restore()
    _blas = _BlasLimit()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_callers)
