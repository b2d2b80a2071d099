"""From the text of a CSV or TSV file to a grid of text cells."""

import csv
import io
import re
from typing import NamedTuple

import numpy as np
import polars as pl

from plainfit.tables.raw import RawTable, TableError

SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 1 << 15
_EXCEL_HINT = re.compile(r'"?sep=([\t -!#-~])"?[,;\t|]*\n', re.IGNORECASE)
_PADDING = " \t\n\0\xa0\u2007\u202f\u200b\u3000\ufeff"
_LINE_END, _QUOTE = b'\n"'
_MAX_UNUSED_CELLS = 10_000_000


class Grid(NamedTuple):
    """Every record of a file: its trimmed cells (null if empty), first line and number of cells."""

    cells: pl.DataFrame
    lines: pl.Series
    widths: pl.Series


def split_cells(table: RawTable, text: str) -> Grid:
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() - 1 :]
    else:
        separator = _find_separator(text)
    grid = _split_regular(table, text.encode(), separator)
    if grid and not any(mark in text for mark in {'"', *_PADDING} - {"\n", separator}):
        return grid  # Nothing needs trimming.
    grid = grid or _split_loosely(table, text, separator)
    trimmed = pl.all().str.strip_chars(_PADDING)
    return grid._replace(cells=grid.cells.select(trimmed).select(pl.all().replace("", None)))


def _find_separator(text: str) -> str:
    sample = text[: text.rfind("\n", 0, _SAMPLE_CHARACTERS) + 1 or _SAMPLE_CHARACTERS]
    candidates = [separator for separator in SEPARATORS if separator in sample]
    candidates = [each for each in candidates if _splits_evenly(sample, each)] or candidates
    if len(candidates) < 2:
        return (candidates or [","])[0]

    from clevercsv import Detector

    dialect = Detector().detect(sample.replace("\0", ""), delimiters=candidates)
    return str(dialect.delimiter) if dialect and dialect.delimiter else candidates[0]


def _splits_evenly(sample: str, separator: str) -> bool:
    """CleverCSV goes by the commonest lines, so takes a,b over rows of x|y|z,1 for a title."""
    *records, last = filter(None, csv.reader(io.StringIO(sample), delimiter=separator))
    widths = {len(record) for record in records or [last]}  # The sample may end inside the last.
    return len(widths) == 1 and widths != {1}


def _split_regular(table: RawTable, content: bytes, separator: str) -> Grid | None:
    """Split with Polars, which is fast, but neither numbers lines nor reports short ones."""
    if (records := _measure_records(content, separator)) is None:
        return None
    lines, widths = records
    cells = pl.read_csv(
        content,
        has_header=False,
        separator=separator,
        schema=_text_columns(table, widths, lines),
        missing_columns="insert",
    )
    return Grid(cells, lines, widths) if len(cells) == len(lines) else None


def _measure_records(content: bytes, separator: str) -> tuple[pl.Series, pl.Series] | None:
    """Each record's first line and number of cells; None unless all quotation marks are regular."""
    codes = np.frombuffer(content, np.uint8)
    is_mark = (codes == ord(separator)) | (codes == _LINE_END)
    if b'"' not in content:
        ends = np.flatnonzero(codes.compress(is_mark) == _LINE_END)
        return pl.Series(np.arange(1, len(ends) + 1)), pl.Series(np.diff(ends, prepend=-1))

    quotes = np.flatnonzero(codes == _QUOTE)
    is_mark[quotes] = True
    # Quotes open and close in turn, each beside a separator, a line's end or another quote.
    if len(quotes) % 2 or not (is_mark[quotes[::2] - 1] & is_mark[quotes[1::2] + 1]).all():
        return None
    marks = codes.compress(is_mark)
    is_outside = ~np.logical_xor.accumulate(marks == _QUOTE) & (marks != _QUOTE)
    ends = np.flatnonzero(marks[is_outside] == _LINE_END)
    last_lines = np.flatnonzero(is_outside[marks == _LINE_END]) + 1
    return pl.Series(np.append(0, last_lines[:-1]) + 1), pl.Series(np.diff(ends, prepend=-1))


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
