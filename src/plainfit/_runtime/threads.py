"""The one thread pool.

Numba's `parallel=True` is not used: its threading layers either die in forked children or abort
under concurrent callers. Nor is `concurrent.futures`: it takes and frees its locks in Python code,
and a Ctrl-C between the two leaves them held for ever. Here each step that threads share is one
call into C, and any step may be the last.
"""

import os
from _thread import get_ident, start_new_thread
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.progress import Advance, no_progress

type StopFlag = NDArray[np.uint8]
type Inbox = SimpleQueue[Callable[[], None]]

_SIGNAL_POLL_SECONDS = 0.1  # On Windows an endless wait would not see Ctrl-C.

_idle_threads: list[Inbox] = []
if hasattr(os, "register_at_fork"):
    # A forked child inherits this list but not the threads, and would wait for ever.
    os.register_at_fork(after_in_child=_idle_threads.clear)


def parallel_map[Item, Result](
    task: Callable[[Item], Result],
    items: Sequence[Item],
    n_threads: int,
    advance: Advance = no_progress,
) -> list[Result]:
    """Return `task(item)` for each item, in order. Each task should take well under a second.

    The calling thread takes tasks too, and sees Ctrl-C between them.
    """
    if n_threads > 1 and len(items) > 1:
        return _Job(lambda item, _: task(item), items, advance).run(n_threads, caller_works=True)
    results = []
    for item in items:
        results.append(task(item))
        advance()
    return results


def interruptible_map[Item, Result](
    task: Callable[[Item, StopFlag], Result],
    items: Sequence[Item],
    n_threads: int,
    advance: Advance = no_progress,
) -> list[Result]:
    """Return `task(item, stop)` for each item, in order, for tasks of any length.

    Only Python code in the main thread sees Ctrl-C, so the caller just waits. Kernels poll
    `stop_requested(stop)` and return early; what they return then is thrown away.
    """
    return _Job(task, items, advance).run(n_threads, caller_works=False)


def new_stop_flag() -> StopFlag:
    """A flag that is not raised."""
    return np.zeros(1, np.uint8)


class _Job[Item, Result]:
    """Items that several threads take in turn."""

    def __init__(
        self, task: Callable[[Item, StopFlag], Result], items: Sequence[Item], advance: Advance
    ) -> None:
        self.task, self.items, self.advance = task, items, advance
        self.results: list[Any] = [None] * len(items)
        self.errors: list[BaseException] = []
        self.tickets, self.stop = count(), new_stop_flag()
        self.helping: set[int] = set()
        self.departures: SimpleQueue[bool] = SimpleQueue()

    def run(self, n_threads: int, caller_works: bool) -> list[Result]:
        helpers = [_borrow_thread() for _ in range(min(n_threads, len(self.items)) - caller_works)]
        try:
            for inbox in helpers:
                inbox.put(self.help)
            if caller_works:
                self.work()
            elif helpers:
                while not self.await_departure():
                    pass
            while self.helping:
                self.await_departure()
        finally:
            self.stop[0] = 1
            while self.helping:
                self.await_departure()
            # One that has not even woken will find nothing left to do, so nobody waits for it.
            _idle_threads.extend(helpers)
        if self.errors:
            raise self.errors[0]
        return self.results

    def work(self) -> None:
        while not self.stop[0] and (index := next(self.tickets)) < len(self.items):
            self.results[index] = self.task(self.items[index], self.stop)
            self.advance()

    def help(self) -> None:
        self.helping.add(get_ident())
        try:
            self.work()
        except BaseException as error:
            self.errors.append(error)
            self.stop[0] = 1
        self.helping.remove(get_ident())
        self.departures.put(True)

    def await_departure(self) -> bool:
        """Wait a moment for a helper to run out of items, and tell whether one did."""
        with suppress(Empty):
            return self.departures.get(timeout=_SIGNAL_POLL_SECONDS)
        return False


def _borrow_thread() -> Inbox:
    """The inbox of a thread that serves no other caller."""
    try:
        return _idle_threads.pop()
    except IndexError:
        inbox: Inbox = SimpleQueue()
        start_new_thread(_serve, (inbox,))
        return inbox


def _serve(inbox: Inbox) -> None:
    while True:
        inbox.get()()
