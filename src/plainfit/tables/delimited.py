"""From the bytes of a CSV or TSV file to a grid of text cells."""

import csv
import io
import re
from contextlib import suppress
from typing import NamedTuple

import charset_normalizer
import polars as pl

from plainfit.tables.raw import RawTable, TableError

SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 1 << 15
# With more candidates, a lone ° or ü in a Western file is often taken for Korean or Cyrillic.
_OTHER_ENCODINGS = ["utf_16", "utf_32", "cp1252"]
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t|]*\n', re.IGNORECASE)
_PADDING = " \t\n\0\xa0\u2007\u202f\u200b\u3000\ufeff"
_MAX_UNUSED_CELLS = 10_000_000


class Grid(NamedTuple):
    """Every record of a file: its trimmed cells (null if empty), first line and number of cells."""

    cells: pl.DataFrame
    lines: pl.Series
    widths: pl.Series


def decode(table: RawTable, content: bytes) -> str:
    """The text, with every line ended by a line feed."""
    encoding = table.options.encoding
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise table.error(f"there is no encoding called {encoding!r}. Try cp1252.") from None
    except UnicodeDecodeError as error:
        # Only now: asked first, charset-normalizer takes some valid UTF-8 for another encoding.
        match = charset_normalizer.from_bytes(content, cp_isolation=_OTHER_ENCODINGS).best()
        if encoding or match is None:
            line = content.count(b"\n", 0, error.start) + 1
            raise TableError(
                f"{table.name}, line {line}: this is not {encoding or 'UTF-8'} text. Name the "
                "file's encoding, as in --encoding cp1252."
            ) from None
        text = str(match)
        if not match.bom:
            message = f"Read the file as {match.encoding}. If letters look wrong, pass --encoding."
            table.note("encoding", message)
    if "\0" in text[:_SAMPLE_CHARACTERS].partition("\n")[0].rstrip(_PADDING + "\r"):
        raise table.error("it is not a CSV, TSV or Parquet file. If it is text, pass --encoding.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.removeprefix("\ufeff")
    return text if text.endswith("\n") else text + "\n"


def split_cells(table: RawTable, text: str) -> Grid:
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() - 1 :]
    else:
        separator = _find_separator(text)
    grid = _split_regular(table, text, separator) or _split_loosely(table, text, separator)
    trimmed = pl.all().str.strip_chars(_PADDING)
    return grid._replace(cells=grid.cells.select(trimmed).select(pl.all().replace("", None)))


def _find_separator(text: str) -> str:
    sample = text[: text.rfind("\n", 0, _SAMPLE_CHARACTERS) + 1 or _SAMPLE_CHARACTERS]
    candidates = [separator for separator in SEPARATORS if separator in sample]
    if len(candidates) < 2:
        return (candidates or [","])[0]

    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=candidates)
    return str(dialect.delimiter) if dialect and dialect.delimiter else candidates[0]


def _split_regular(table: RawTable, text: str, separator: str) -> Grid | None:
    """Split with Polars, which is fast, unless a quotation mark stands inside a cell."""
    outline = pl.Series([text])  # With each quoted cell cut down to one mark, a line is a record.
    if '"' in text:
        outline = outline.str.replace_all('(?:"[^"]*")+', '"')
        inside = rf"[^\x{{{ord(separator):x}}}\n]"
        if outline.str.contains(f'{inside}"|"{inside}').item():
            return None
    records = outline.str.split("\n").item()[:-1]
    widths = records.str.count_matches(separator, literal=True).cast(pl.Int64) + 1
    lines = pl.int_range(1, len(widths) + 1, eager=True)
    schema = _text_columns(table, widths, lines)
    with suppress(pl.exceptions.PolarsError, ValueError):
        cells = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            schema=schema,
            missing_columns="insert",
        )
        if '"' in text and text.count("\n") > len(cells):
            breaks = cells.select(pl.all().str.count_matches("\n", literal=True)).sum_horizontal()
            lines += breaks.cum_sum() - breaks
        return Grid(cells, lines, widths) if len(cells) == len(widths) else None
    return None


def _split_loosely(table: RawTable, text: str, separator: str) -> Grid:
    """Split as spreadsheets do: `5" nail` is plain text, and a space may precede a quoted cell."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    records, starts = [], [1]
    try:
        for record in reader:
            records.append(record)
            starts.append(reader.line_num + 1)
    except csv.Error:
        raise TableError(
            f"{table.name}, line {starts[-1]}: a cell opens with a quotation mark but does not end "
            'with one. Close it, and write each " inside it as "".'
        ) from None
    widths, lines = pl.Series(list(map(len, records))), pl.Series(starts[:-1])
    schema = _text_columns(table, widths, lines)
    padded = [record + [""] * (len(schema) - len(record)) for record in records]
    return Grid(pl.DataFrame(padded, schema, orient="row"), lines, widths)


def _text_columns(
    table: RawTable, widths: pl.Series, lines: pl.Series
) -> dict[str, type[pl.String]]:
    """A schema as wide as the widest record, so that no cell is cut off."""
    widest = widths.arg_max() or 0
    if widths[widest] * len(widths) > 10 * widths.sum() + _MAX_UNUSED_CELLS:
        raise TableError(
            f"{table.name}, line {lines[widest]}: it has {widths[widest]:,} cells, far more than "
            "the other lines. Mend or remove it."
        )
    return {f"column_{place}": pl.String for place in range(max(1, widths[widest]))}
