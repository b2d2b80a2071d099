"""From the bytes of a file to its text."""

import math

import charset_normalizer

from plainfit.tables.raw import RawTable, TableError

# Likeliest first. With more, a lone ° or ü in a Western file is often taken for Korean or Cyrillic.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_MOST_CHAOS = 0.2  # charset-normalizer's own limit for plausible text.
_FIRST_LINE_CHARACTERS = 1 << 15


def decode(table: RawTable, content: bytes) -> str:
    """The text, with every line ended by a line feed."""
    encoding = table.options.encoding
    text = _decode_as(table, content, encoding) if encoding else _recognise(table, content)
    if "\0" in text[:_FIRST_LINE_CHARACTERS].partition("\n")[0].rstrip("\0\r\t "):
        raise table.error("it is not a CSV, TSV or Parquet file. If it is text, pass --encoding.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.removeprefix("\ufeff")
    return text if text.endswith("\n") else text + "\n"


def _recognise(table: RawTable, content: bytes) -> str:
    # The library's own ranking would take some valid UTF-8, such as "6 ℃", for Windows-1252.
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    is_guess = match is not None and match.encoding != "utf_8" and not match.bom
    if match is None or (is_guess and match.chaos >= _MOST_CHAOS):
        raise table.error("it is not UTF-8 text. Name its encoding, as in --encoding cp1251.")
    if is_guess:
        message = f"Read the file as {match.encoding}. If letters look wrong, pass --encoding."
        table.note("encoding", message)
    return str(match)


def _decode_as(table: RawTable, content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except LookupError:
        raise table.error(f"there is no encoding called {encoding!r}. Try cp1252.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise TableError(
            f"{table.name}, line {line}: this is not {encoding} text. Try another --encoding."
        ) from None
