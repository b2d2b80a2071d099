"""Printing. Results go to standard output and all else to standard error, always as plain text."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

import typer

BAD_INPUT = 2


def say(text: str = "", stream: TextIO | None = None) -> None:
    """Print one line. Control codes, and letters that the stream lacks, are spelled out."""
    stream = stream or sys.stdout
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    encoding = stream.encoding or "utf-8"
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def say_notes(messages: Iterable[str]) -> None:
    for message in messages:
        say(f"note: {message}", sys.stderr)


def say_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, indent=2))


def say_table(rows: Sequence[Sequence[str]]) -> None:
    """The first column flush left, and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        say("   ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))


@contextmanager
def reporting_bad_input() -> Iterator[None]:
    """Turn the errors that a user can cure into one line and exit status 2."""
    try:
        yield
    except (ValueError, OSError, MemoryError) as error:
        message = str(error)
        if isinstance(error, MemoryError):
            message = "Out of memory. Use fewer rows or columns, or a smaller --model."
        elif isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}. Check the path."
        say(f"error: {message}", sys.stderr)
        raise typer.Exit(BAD_INPUT) from None
