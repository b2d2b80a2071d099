"""Ctrl-C at a chosen step, since a timer would land somewhere else on every run."""

import inspect
import sys
from contextlib import contextmanager
from itertools import count


@contextmanager
def ctrl_c_at(step, within=""):
    """Interrupt this thread where Python would: as a function starts, or a call into C returns.

    Only steps in the files under `within` count.
    """
    steps = count()

    def watch(frame, event, _):
        code = frame.f_code
        # An error in a generator that is being thrown away reaches nobody.
        if code.co_flags & inspect.CO_GENERATOR or not code.co_filename.startswith(within):
            return
        if event in ("call", "c_return") and next(steps) == step:
            raise KeyboardInterrupt

    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)
