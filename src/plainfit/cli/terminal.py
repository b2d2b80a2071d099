"""Printing. Results go to standard output and all else to standard error, always as plain text."""

import json
import math
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn, TextIO

import click

from plainfit._runtime.extras import MissingExtraError
from plainfit.workflow.wording import printable, shortened

BAD_INPUT = 2
_WIDEST_CELL = 48
_WIDEST_PARAGRAPH = 100


def say(text: str = "", stream: TextIO | None = None) -> None:
    """Print one line. Control codes, and letters that the stream lacks, are spelled out."""
    stream = stream or sys.stdout
    print(_as_shown(text, stream), file=stream)


def _as_shown(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def say_paragraphs(paragraphs: Iterable[str]) -> None:
    """Wrapped between words for a person; one line each for a pipe."""
    width = min(shutil.get_terminal_size().columns, _WIDEST_PARAGRAPH)
    for text in map(printable, paragraphs):
        lines = textwrap.wrap(text, width, break_on_hyphens=False)
        for line in lines if sys.stdout.isatty() else [text]:
            say(line)


def say_notes(messages: Iterable[str]) -> None:
    for message in messages:
        say(f"note: {message}", sys.stderr)


def say_json(result: dict[str, Any]) -> None:
    """JSON has no NaN or infinity, so they become null."""
    print(json.dumps(_finite(result), indent=2))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def say_table(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> None:
    """The `left` columns flush left, and the others flush right. Long names are shortened."""
    from rich.cells import cell_len

    def shown(place: int, cell: str) -> str:
        is_padded = place < len(rows[0]) - 1
        return _as_shown(shortened(cell, _WIDEST_CELL) if is_padded else cell, sys.stdout)

    def padded(place: int, cell: str) -> str:
        gap = " " * (widths[place] - cell_len(cell))
        return cell + gap if place in left else gap + cell

    rows = [[shown(*each) for each in enumerate(row)] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("   ".join(padded(*each) for each in enumerate(row)).rstrip())


def shows_progress() -> int:
    """The `verbose` for work that a person may be watching."""
    return int(sys.stderr.isatty())


@contextmanager
def reporting_bad_input() -> Iterator[None]:
    """Turn the errors that a user can cure into one line and exit status 2."""
    try:
        yield
    except (ValueError, OSError, MemoryError, MissingExtraError) as error:
        message = str(error)
        if isinstance(error, MemoryError):
            message = "Out of memory. Use fewer rows or columns, or a smaller --model."
        elif isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}. Check the path."
        refuse(_naming_flags(message))


def refuse(message: str) -> NoReturn:
    say(f"error: {message}", sys.stderr)
    sys.exit(BAD_INPUT)


def _naming_flags(message: str) -> str:
    """The library's checks name its parameters, which a command's user knows as flags."""
    for option in click.get_current_context().command.params:
        message = message.replace(f"The {option.name!r} parameter must", f"{option.opts[0]} must")
    return message
