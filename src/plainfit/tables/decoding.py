"""From the bytes of a file to its text, as UTF-8."""

import math
import mmap
import re
from pathlib import Path

import charset_normalizer

from plainfit.tables.raw import RawTable, TableError

# Likeliest first. With more, a lone ° or ü in a Western file is often taken for Korean or Cyrillic.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_MOST_CHAOS = 0.2  # charset-normalizer's own limit for plausible text.
# The library finds columns of € and no-break spaces implausible too, but they have no such runs.
_OTHER_SCRIPT = re.compile(rb"[\x00-\x08\x81-\x9f\xa1-\xff]{3}|\0")
_BLOCK_BYTES = 1 << 18


class MappedFile(mmap.mmap):
    """A large file's bytes, left where they are. Polars maps it again, by its `path`."""

    path: Path


type Content = bytes | MappedFile


def as_utf8(table: RawTable, content: Content) -> Content:
    """What is UTF-8 already is left as it is, for Polars to check as it splits it."""
    encoding = table.options.encoding or _recognise(table, _telling_lines(content))
    table.origin.encoding = encoding.replace("_", "-")
    if encoding != "utf_8":
        content = decode(table, content, encoding).encode(errors="replace")
    if b"\0" in content[:_BLOCK_BYTES].partition(b"\n")[0].rstrip(b"\0\r\t "):
        raise table.error(
            "it is not a CSV, TSV, Excel or Parquet file. If it is text, pass --encoding."
        )
    return content


def _telling_lines(content: Content) -> bytes:
    """Of a long file, the lines around its first character that is not ASCII."""
    if b"\0" in content[:_BLOCK_BYTES]:
        return content[:]  # UTF-16 and UTF-32 cannot be cut at the byte of a line feed.
    starts = range(0, len(content), _BLOCK_BYTES)
    start = next((at for at in starts if not content[at : at + _BLOCK_BYTES].isascii()), 0)
    end = content.find(b"\n", start + _BLOCK_BYTES) + 1 or len(content)
    return content[content.rfind(b"\n", 0, start) + 1 : end]


def _recognise(table: RawTable, content: bytes) -> str:
    # The library's own ranking would take some valid UTF-8, such as "6 ℃", for Windows-1252.
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    is_guess = match is not None and match.encoding != "utf_8" and not match.bom
    if match is None or (is_guess and match.chaos >= _MOST_CHAOS and _OTHER_SCRIPT.search(content)):
        raise table.error("it is not UTF-8 text. Name its encoding, as in --encoding cp1251.")
    if is_guess:
        message = f"Read the file as {match.encoding}. If letters look wrong, pass --encoding."
        table.note("encoding", message)
    return match.encoding


def decode(table: RawTable, content: Content, encoding: str = "utf-8") -> str:
    try:
        return str(content, encoding).removeprefix("\ufeff")
    except LookupError:
        raise table.error(f"there is no encoding called {encoding!r}. Try cp1252.") from None
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise TableError(
            f"{table.name}, line {line}: this is not {encoding} text. Try another --encoding."
        ) from None
