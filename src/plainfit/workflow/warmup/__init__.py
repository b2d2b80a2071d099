"""Compiling ahead of time. Numba compiles one kernel at a time, so this takes several processes."""

import multiprocessing
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from plainfit._runtime.cache import cache_folders, filled_folders
from plainfit._runtime.cores import count_threads
from plainfit._runtime.progress import progress_bar
from plainfit.workflow.warmup.exercises import EXERCISES, FOR_TRAINING, exercise

_MOST_PROCESSES = 8  # Each takes about half a gigabyte.


def warm_up(names: Sequence[str] = (), verbose: int = 0) -> str:
    """Compile what these exercises use, or all of them, and return the cache's folder."""
    names = names or list(EXERCISES)
    if unknown := [name for name in names if name not in EXERCISES]:
        raise ValueError(f"Cannot warm up {unknown[0]!r}. Choose from {', '.join(EXERCISES)}.")
    with (
        _exercising(names, count_threads()) as finished,
        progress_bar("Compiling", len(names), show=verbose) as advance,
    ):
        for _ in finished:
            advance()
    if not (filled := filled_folders()):
        tried = " or ".join(map(str, cache_folders()))
        raise ValueError(f"Cannot write to {tried}. Set PLAINFIT_CACHE_DIR to a folder of yours.")
    return str(filled[0])


@contextmanager
def compiling_beside_training(family: str | None) -> Iterator[None]:
    """On a first run, let the idle cores compile the families that training comes to last."""
    if family or filled_folders() or count_threads() == 1:
        yield
        return
    with _exercising(FOR_TRAINING[::-1], count_threads() - 1):
        yield


@contextmanager
def _exercising(names: Sequence[str], n_processes: int) -> Iterator[Iterator[None]]:
    """Yield an item as each exercise ends. Leaving the block stops those that have not."""
    n_processes = min(n_processes, len(names), _MOST_PROCESSES)
    with multiprocessing.get_context("spawn").Pool(n_processes, _keep_quiet) as pool:
        yield pool.imap_unordered(exercise, names)


def _keep_quiet() -> None:
    """Ctrl-C, errors and notices are the parent's to report."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stderr = None
