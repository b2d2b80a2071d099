"""How many threads a job may use, and keeping BLAS's threads out of their way."""

import importlib
import math
import os
import threading
from contextlib import AbstractContextManager
from functools import cache
from numbers import Integral
from typing import Any, ClassVar
from weakref import WeakSet

from threadpoolctl import LibController, ThreadpoolController

from plainfit._runtime.locks import exclusive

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
        n_jobs = _joblib().parallel.get_active_backend()[1] or -1
    allowed = n_jobs if n_jobs > 0 else _usable_cores() + 1 + n_jobs
    return max(1, int(min(allowed, work / _WORK_PER_THREAD)))


@cache
def _joblib() -> Any:
    return importlib.import_module("joblib")  # A tenth of a short command that needs no threads.


def _usable_cores() -> int:
    # joblib's workers and threadpoolctl both state their limit through OpenMP, which scikit-learn
    # has loaded.
    limits = [library.num_threads for library in _libraries("openmp").lib_controllers]
    return int(min([_process_cores(), *limits]))


@cache
def _process_cores() -> int:
    return int(_joblib().cpu_count())  # Knows about affinity and container quotas.


@cache
def _libraries(api: str) -> ThreadpoolController:
    import sklearn.base  # noqa: F401  Loads OpenMP and both copies of BLAS before we look.

    return ThreadpoolController().select(user_api=api)


class _BlasHold:
    """BLAS's thread count is global, so the first holder lowers it and the last restores it.

    Ctrl-C can land between any two steps here. So holders are known only weakly, and each step can
    be repeated: the next holder to leave finishes what an interrupted one began.
    """

    lock = threading.RLock()
    holders: ClassVar[WeakSet["_BlasHold"]] = WeakSet()
    lowered: ClassVar[dict[LibController, int]] = {}

    @exclusive
    def __enter__(self) -> None:
        if not self.holders:
            # The controller's own `limit` describes each library first, which takes 30 µs.
            for library in _libraries("blas").lib_controllers:
                self.lowered.setdefault(library, library.get_num_threads())
                _set_threads(library, 1)
        self.holders.add(self)

    @exclusive
    def __exit__(self, *_: object) -> None:
        self.holders.discard(self)
        if not self.holders:
            self.restore()

    @classmethod
    def restore(cls) -> None:
        for library, n_threads in cls.lowered.items():
            _set_threads(library, n_threads)
        cls.lowered.clear()


def _set_threads(library: LibController, n_threads: int) -> None:
    library.set_num_threads(n_threads)
    # Newer threadpoolctl heeds only the first thread to set OpenBLAS, until that one lets go.
    if let_go := getattr(library, "clear_controlling_thread", None):
        let_go()


def single_threaded_blas() -> AbstractContextManager[None]:
    """Hold BLAS to one thread, so that our threads can each call it."""
    return _BlasHold()


def _forget_callers() -> None:
    _BlasHold.lock = threading.RLock()
    _BlasHold.holders.clear()
    _BlasHold.restore()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_callers)
