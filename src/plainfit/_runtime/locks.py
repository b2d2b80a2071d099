"""Locking that survives Ctrl-C.

In Python 3.14, Ctrl-C can land after `with lock:` has taken the lock and before it guards the
block. The lock then stays held, and the next thread to want it waits for ever.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast


def exclusive[Method: Callable[..., Any]](method: Method) -> Method:
    """Hold `self.lock` during the method. It must be an `RLock`, which knows who holds it."""

    @wraps(method)
    def locked(self: Any, *arguments: Any) -> Any:
        lock = self.lock
        try:
            lock.acquire()
            return method(self, *arguments)
        finally:
            try:  # noqa: SIM105  Ctrl-C could land inside `suppress`.
                lock.release()
            except RuntimeError:  # Interrupted while waiting for it.
                pass

    return cast(Method, locked)
