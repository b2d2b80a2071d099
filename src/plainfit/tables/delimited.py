"""From the text of a CSV or TSV file to a grid of text cells."""

import csv
import io
import re
from dataclasses import replace

import polars as pl

from plainfit.tables import limits
from plainfit.tables.decoding import Content, MappedFile, decode
from plainfit.tables.raw import Grid, RawTable, TableError, trimmed
from plainfit.tables.records import Records, measure_records

SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 1 << 15
_EXCEL_HINT = re.compile(rb'(?:\xef\xbb\xbf)?"?sep=([\t -!#-~])"?[,;\t|]*(?=[\r\n])', re.IGNORECASE)
_PROSE_FIRST = re.compile(rb'[^,"\n]+(, [^,"\n]+)+\n[^,\n]*,\S')
_ONE_COLUMN = re.compile(r"[^,\n]+(\n+(-?[\d.]+(,\d+)?))+\n*")
_NUMBER = re.compile(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?")


def split_cells(table: RawTable, content: Content) -> Grid:
    """`content` is UTF-8."""
    if hint := _EXCEL_HINT.match(content[:_SAMPLE_BYTES]):
        separator, content = hint[1].decode(), content[hint.end() :]
    else:
        separator = _find_separator(_with_line_feeds(content[:_SAMPLE_BYTES]))
    table.origin.separator = separator
    records = measure_records(table, content)
    if records.has_stray_returns:
        records = measure_records(table, content := _with_line_feeds(content))
    if not records.has_regular_quotes and not _opens_a_quote(content, separator):
        records = measure_records(table, content, quote=None)

    is_regular = records.has_regular_quotes and separator != " "
    grid = _split_regular(table, content, records) if is_regular else None
    if grid is None or records.may_have_padding:
        grid = grid or _split_loosely(table, decode(table, _with_line_feeds(content)), separator)
        grid = grid._replace(cells=trimmed(grid.cells))
    if records.longest > limits.MAX_CELL_BYTES:
        limits.check_cell_lengths(replace(table, cells=grid.cells, lines=grid.lines))
    return grid._replace(starts_with_prose=bool(_PROSE_FIRST.match(content[:_SAMPLE_BYTES])))


def _opens_a_quote(content: Content, separator: str) -> bool:
    """If no cell starts with a quotation mark, each is plain text, as in 5" nail."""
    start = rb"(\A(\xef\xbb\xbf)?|[\n%s]) *\"" % re.escape(separator.encode())
    return bool(re.search(start, content))


def _with_line_feeds(content: Content) -> bytes:
    # Some programs on Windows put a second carriage return before each line end.
    return content[:].replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _find_separator(start: bytes) -> str:
    is_whole = len(start) < _SAMPLE_BYTES // 2
    sample = (start if is_whole else start[: start.rfind(b"\n") + 1 or None]).decode(
        errors="ignore"
    )
    candidates = [separator for separator in SEPARATORS if separator in sample]
    if not candidates:
        return " " if _has_spaced_columns(sample) else ","
    if _ONE_COLUMN.fullmatch(sample):
        return ";"  # Under a single name, the commas are those of numbers.
    if len(candidates) > 1:
        candidates = [each for each in candidates if _splits_evenly(sample, each)] or candidates
    if len(candidates) == 1:
        return candidates[0]

    from clevercsv import Detector

    dialect = Detector().detect(sample.replace("\0", ""), delimiters=candidates)
    return str(dialect.delimiter) if dialect and dialect.delimiter else candidates[0]


def _splits_evenly(sample: str, separator: str) -> bool:
    """CleverCSV goes by the commonest lines, so takes a,b over rows of x|y|z,1 for a title."""
    *records, last = [*filter(None, csv.reader(io.StringIO(sample), delimiter=separator))] or [[]]
    widths = {len(record) for record in records or [last]}  # The sample may end inside the last.
    return len(widths) == 1 and widths != {1}


def _has_spaced_columns(sample: str) -> bool:
    """Whether all lines have as many words, with numbers at two or more places below the first."""
    rows = [line.split() for line in sample.splitlines() if line.strip()]
    if len({len(row) for row in rows}) != 1:
        return False
    columns = zip(*rows[1:], strict=True)
    return sum(all(map(_NUMBER.fullmatch, column)) for column in columns) >= 2


def _split_regular(table: RawTable, content: Content, records: Records) -> Grid | None:
    """Split with Polars, which is fast. None if it does not find the records that were measured."""
    lines, widths = pl.Series(records.lines), pl.Series(records.widths)
    schema = _text_columns(table, widths, lines)
    try:
        cells = pl.read_csv(
            content.path if isinstance(content, MappedFile) else content,
            glob=False,
            quote_char=records.quote,
            has_header=False,
            separator=str(table.origin.separator),
            schema=schema,
            missing_columns="insert",
        )
    except (pl.exceptions.PolarsError, OSError):
        return None
    return Grid(cells, lines, widths) if len(cells) == len(lines) else None


def _split_loosely(table: RawTable, text: str, separator: str) -> Grid:
    """Split as spreadsheets do: `5" nail` is plain text, and spaces may surround a quoted cell."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_BYTES))
    if separator != " ":
        text = re.sub(rf'" +(?=[{re.escape(separator)}\n]|$)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    records, starts = [], [1]
    try:
        for record in reader:
            records.append(record)
            starts.append(reader.line_num + 1)
    except csv.Error as error:
        fault = "a cell opens with a quotation mark but does not end with one. Close it, and "
        fault += 'write each " inside it as "".'
        if "limit" in str(error) and reader.line_num == starts[-1]:
            fault = f"a cell is over the limit of {limits.MAX_CELL_BYTES:,} bytes. Shorten it."
        raise TableError(f"{table.name}, line {starts[-1]}: {fault}") from None
    widths, lines = pl.Series(list(map(len, records or [[]]))), pl.Series(starts[:-1] or [1])
    schema = _text_columns(table, widths, lines)
    padded = [record + [""] * (len(schema) - len(record)) for record in records or [[]]]
    return Grid(pl.DataFrame(padded, schema, orient="row"), lines, widths)


def _text_columns(
    table: RawTable, widths: pl.Series, lines: pl.Series
) -> dict[str, type[pl.String]]:
    """A schema as wide as the widest record, so that no cell is cut off."""
    widest = widths.arg_max() or 0
    if limits.is_mostly_unused(widths[widest] * len(widths), int(widths.sum())):
        raise TableError(
            f"{table.name}, line {lines[widest]}: it has {widths[widest]:,} cells, far more than "
            "the other lines. Mend or remove it."
        )
    limits.check_shape(table, len(widths), widths[widest])
    return {f"column_{place}": pl.String for place in range(1, max(1, widths[widest]) + 1)}
