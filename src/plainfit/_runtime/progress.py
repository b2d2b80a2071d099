"""Progress bars and notices, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

type Advance = Callable[[], None]


def no_progress() -> None:
    """The `Advance` of work that shows no bar."""


@contextmanager
def progress_bar(description: str, total: int | None, *, show: bool | int) -> Iterator[Advance]:
    """Yield a function that any thread may call once for each of `total` finished steps."""
    if not show:
        yield no_progress
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda: bar.advance(task)


@cache
def announce_compiling() -> None:
    """Tell a person at a terminal, once, why the first call is slow."""
    if sys.stderr is not None and sys.stderr.isatty():
        print("plainfit: compiling for this processor; later runs skip this.", file=sys.stderr)
