"""What fastexcel does not tell of a workbook: its extent, its cells' formats and all their digits.

fastexcel lays out a whole sheet before it can be asked its size, rounds numbers to nine decimals
when it gives them as text, and knows neither percentages nor merged cells.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

import polars as pl

_PIECE_BYTES = 1 << 23
_PREFIX = r"(?:\w+:)?"
_ROW_CELL_OR_MERGE = (
    rf"<{_PREFIX}(?:row|mergeCell)\b[^>]*>"
    rf"|<{_PREFIX}c(?:\s[^>]*)?>(?:\s*<{_PREFIX}f\b[^>]*>(?:[^<]*</{_PREFIX}f>)?)?"
    rf"(?:\s*<{_PREFIX}v>[^<]*)?"
)
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_LITERALS = re.compile(r'"[^"]*"|\\.|\[[^]]*]|[_*].')


class SheetFacts(NamedTuple):
    """cells : `row`, `column`, `style`, `type`, `value` and `has_formula` of each filled cell.

    merges : the ranges of merged cells, such as "A2:A5".
    """

    cells: pl.DataFrame
    merges: list[str]


def visible_and_hidden_sheets(archive: zipfile.ZipFile) -> tuple[dict[str, str], dict[str, str]]:
    """The path in the archive of each worksheet, under its name."""
    targets = {
        each.attrib["Id"]: posixpath.join("/xl", each.attrib["Target"]).lstrip("/")
        for each in _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
        if each.attrib["Type"].endswith("/worksheet")
    }
    visible: dict[str, str] = {}
    hidden: dict[str, str] = {}
    for sheet in _elements(archive, "xl/workbook.xml", "sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        if link in targets:
            is_visible = sheet.get("state", "visible") == "visible"
            (visible if is_visible else hidden)[sheet.attrib["name"]] = targets[link]
    return visible, hidden


def number_formats(archive: zipfile.ZipFile) -> list[str]:
    """Each style's format for positive numbers, without its literal text."""
    path = "xl/styles.xml"
    if path not in archive.namelist():
        return []
    own = {
        each.get("numFmtId"): each.get("formatCode") for each in _elements(archive, path, "numFmt")
    }
    codes = _BUILT_IN_FORMATS | own
    styles = _elements(archive, path, "cellXfs/{*}xf")
    found = (codes.get(style.get("numFmtId")) or "" for style in styles)
    return [_LITERALS.sub("", code).partition(";")[0] for code in found]


def _elements(archive: zipfile.ZipFile, path: str, tag: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(archive.read(path)).findall(f".//{{*}}{tag}")


def shared_string_lengths(archive: zipfile.ZipFile) -> tuple[pl.Series, int]:
    """The bytes of each string that cells can refer to, and how many the file says there are."""
    path = "xl/sharedStrings.xml"
    content = archive.read(path) if path in archive.namelist() else b""
    start, *strings = re.split(rb"<(?:\w+:)?si\b", content)
    declared = re.search(rb"uniqueCount\s*=\s*.(\d+)", start)
    return pl.Series(map(len, strings), dtype=pl.Int64), int(declared[1]) if declared else 0


def survey_sheet(archive: zipfile.ZipFile, path: str, start_only: bool = False) -> SheetFacts:
    parts = []
    for piece in _pieces(archive, path, _PIECE_BYTES >> 3 * start_only):
        parts.append(_find_tags(piece))
        if start_only:
            break
    tags = pl.concat(parts or [_find_tags("")])
    is_row, kind = pl.col("kind") == "r", pl.col("kind")
    # A row or a cell that does not say where it is follows the one before.
    rows = tags.with_columns(line=is_row.cum_sum().cast(pl.Int64))
    rows = rows.with_columns(row=_counted_on(pl.col("row"), pl.col("line")))
    cells = rows.filter(kind == "c")
    if cells["column"].has_nulls():
        place = pl.int_range(1, pl.len() + 1)
        cells = cells.with_columns(column=_counted_on(pl.col("column"), place).over("line"))
    cells = cells.filter("is_filled").with_columns(pl.col("row", "column") - 1)
    return SheetFacts(cells, tags.filter(kind == "m")["range"].drop_nulls().to_list())


def _counted_on(stated: pl.Expr, count: pl.Expr) -> pl.Expr:
    return (stated - count).forward_fill().fill_null(0) + count


def _pieces(archive: zipfile.ZipFile, path: str, n_bytes: int) -> Iterator[str]:
    """A sheet's XML in pieces that end with a row."""
    with archive.open(path) as file:
        pending: list[bytes] = []
        while block := file.read(n_bytes):
            rows, end, rest = block.rpartition(b"row>")
            if end:
                yield b"".join([*pending, rows, end]).decode()
                pending = []
            pending.append(rest)
        yield b"".join(pending).decode()


def _find_tags(xml: str) -> pl.DataFrame:
    def attribute(name: str, value: str) -> pl.Expr:
        return tag.str.extract(rf"""^[^>]*?\s{name}\s*=\s*["']{value}""")

    tag = pl.col("tag")
    tags = pl.Series("tag", [xml]).str.extract_all(_ROW_CELL_OR_MERGE)[0].alias("tag").to_frame()
    found = tags.select(
        kind=tag.str.extract(rf"^<{_PREFIX}(\w)"),
        row=attribute("r", r"[A-Za-z]*(\d+)").str.slice(0, 12).cast(pl.Int64, strict=False),
        letters=attribute("r", "([A-Za-z]+)"),
        style=attribute("s", r"(\d+)").cast(pl.Int64, strict=False).fill_null(0),
        type=attribute("t", r"(\w+)").fill_null("n"),
        range=attribute("ref", r"([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"),
        value=tag.str.extract(r"v>([^<]*)$"),
        has_formula=tag.str.contains(rf"<{_PREFIX}f\b"),
        is_filled=~tag.str.contains("^[^>]*/>"),
    )
    places = {each: column_number(each) for each in found["letters"].drop_nulls().unique()}
    column = pl.col("letters").replace_strict(places, default=None, return_dtype=pl.Int64)
    return found.with_columns(column=column).drop("letters")


def column_number(letters: str) -> int:
    """A is 1 and AA is 27."""
    digits = reversed(letters[:8].upper())
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(digits))
