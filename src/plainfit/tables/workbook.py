"""From a sheet of an Excel workbook to a grid of text cells, as a CSV file would spell them."""

import io
import re
import zipfile
import zlib
from xml.etree import ElementTree

import fastexcel
import polars as pl

from plainfit.tables import limits, workbook_parts
from plainfit.tables.raw import Grid, RawTable, TableError, counted, listed, quoted, trimmed
from plainfit.tables.spelling import find_label
from plainfit.tables.workbook_parts import SheetFacts, column_number

_DAMAGED = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ElementTree.ParseError),
    *(LookupError, ValueError, fastexcel.FastExcelError, pl.exceptions.PolarsError),
)
_DAY_ZERO = r"^1899-12-3[01] "  # A time of day is a date less than one day after it.
_MIDNIGHT = " 00:00:00"


def read_sheet(table: RawTable, content: bytes) -> Grid:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            cells = _read_cells(table, archive, content)
    except TableError:
        raise
    except BaseException as error:
        # A panic in fastexcel has no class that can be imported.
        if not isinstance(error, _DAMAGED) and type(error).__name__ != "PanicException":
            raise
        raise table.error(f"this workbook is damaged ({quoted(error)}). Save it again.") from None
    rows = pl.int_range(1, len(cells) + 1, eager=True)
    return Grid(cells, rows, pl.repeat(cells.width, len(cells), eager=True))


def _read_cells(table: RawTable, archive: zipfile.ZipFile, content: bytes) -> pl.DataFrame:
    if "xl/workbook.xml" not in archive.namelist():
        raise table.error(
            "it is a zip archive, but no .xlsx workbook. Unpack it, or save as .xlsx."
        )
    limits.check_file_size(table, sum(part.file_size for part in archive.infolist()))
    table.origin.sheet, path = _choose_sheet(table, archive)
    facts = workbook_parts.survey_sheet(archive, path)
    _check_size(table, archive, facts.cells)
    formats = workbook_parts.number_formats(archive)

    sheet = fastexcel.read_excel(content).load_sheet(
        table.origin.sheet, header_row=None, skip_rows=0, dtypes="string"
    )
    if not sheet.width:
        raise table.error("it is empty.")
    numbers = _spell_numbers(facts.cells, formats).partition_by("column", as_dict=True)
    columns = {
        info.absolute_index: _as_shown(cells, numbers.get((info.absolute_index,)))
        for info, cells in zip(sheet.selected_columns, pl.DataFrame(sheet), strict=True)
    }
    _fill_merged_rows(table, columns, facts)
    unsaved = facts.cells.filter("has_formula", pl.col("value").fill_null("") == "", type="n")
    if len(unsaved):
        have = f"{counted(len(unsaved), 'formula')} {'has' if len(unsaved) == 1 else 'have'}"
        message = f"{have} no saved result, and count as missing. Open the workbook and save it."
        table.note("formulas", message)
    return trimmed(pl.DataFrame({f"column_{place + 1}": each for place, each in columns.items()}))


def _choose_sheet(table: RawTable, archive: zipfile.ZipFile) -> tuple[str, str]:
    """The one asked for, or else the first whose table is not much smaller than another's."""
    visible, hidden = workbook_parts.visible_and_hidden_sheets(archive)
    sheets = visible | hidden
    if (asked := table.options.sheet) is not None:
        numbered = {str(number): name for number, name in enumerate(sheets, 1)}
        typed = str(asked) if str(asked) in sheets else numbered.get(str(asked).strip(), asked)
        name = find_label(typed, sheets, f"{table.name}: --sheet")
        return name, sheets[name]
    if len(visible) < 2:
        return [*sheets.items()][0]  # noqa: RUF015

    starts = {name: workbook_parts.survey_sheet(archive, visible[name], True) for name in visible}
    sizes = {name: _table_size(facts.cells) for name, facts in starts.items()}
    name = next(name for name, size in sizes.items() if 2 * size >= max(sizes.values()))
    if others := [other for other in visible if other != name and len(starts[other].cells)]:
        table.note("sheet", f"Read sheet {quoted(name)}, not {listed(others)}; --sheet chooses.")
    return name, sheets[name]


def _table_size(cells: pl.DataFrame) -> int:
    """Lines of prose, with one cell each, count for nothing."""
    return int(cells["row"].is_duplicated().sum())


def _check_size(table: RawTable, archive: zipfile.ZipFile, cells: pl.DataFrame) -> None:
    n_rows, n_columns = cells.select(pl.col("row", "column").max().fill_null(0) + 1).row(0)
    if limits.is_mostly_unused(n_rows * n_columns, len(cells)):
        raise table.error(
            f"its cells reach row {n_rows:,} and column {n_columns:,}, but nearly all of that is "
            "empty. Delete the stray cells."
        )
    limits.check_shape(table, n_rows, n_columns)
    lengths, n_declared = workbook_parts.shared_string_lengths(archive)
    if limits.is_mostly_unused(n_declared, len(lengths)):
        raise ValueError("it declares far more strings than it has")
    used = cells.filter(type="s")["value"].cast(pl.Int64, strict=False).drop_nulls()
    limits.check_data_size(table, int(lengths.gather(used).sum()))


def _spell_numbers(cells: pl.DataFrame, formats: list[str]) -> pl.DataFrame:
    """The `row`, `column` and `text` of each number: 0.58 shown as a percentage is "58%"."""
    percent = [style for style, code in enumerate(formats) if "%" in code]
    padded = {
        style: len(code) for style, code in enumerate(formats) if re.fullmatch("0{2,20}", code)
    }
    value, text = pl.col("value").cast(pl.Float64, strict=False), pl.col("text")
    # Formats often stop short of a column's end, but its numbers are all on one scale.
    is_styled = pl.col("style").is_in(percent)
    is_percent = (is_styled.mean().over("column") >= 0.5) & (is_styled | (value.abs() <= 1))
    shown = pl.when(is_percent).then((100 * value).round_sig_figs(15)).otherwise(value)
    n_digits = pl.col("style").replace_strict(padded, default=0, return_dtype=pl.UInt64)
    return (
        cells.filter(pl.col("type") == "n", value.is_finite())
        .with_columns(text=shown.cast(pl.String).str.strip_suffix(".0"))
        # One more zero keeps 1.234 from being read as a thousand and more.
        .with_columns(text.str.replace(r"^(-?[1-9]\d{0,2}\.\d{3})$", "${1}0").str.zfill(n_digits))
        .select("row", "column", text=pl.when(is_percent).then(text + "%").otherwise(text))
    )


def _as_shown(cells: pl.Series, numbers: pl.DataFrame | None) -> pl.Series:
    """Numbers with all their digits, days without a time, and times without a day."""
    is_moment = cells.str.contains(r"^\d{4}-\d\d-\d\d \d\d:").fill_null(False)
    if numbers is not None:
        numbers = numbers.filter(~is_moment.gather(numbers["row"]))
        cells = cells.scatter(numbers["row"], numbers["text"])
    if not is_moment.any():
        return cells
    if cells.filter(is_moment).str.ends_with(_MIDNIGHT).all():
        return cells.str.strip_suffix(_MIDNIGHT)
    return cells.str.replace(_DAY_ZERO, "")


def _fill_merged_rows(table: RawTable, columns: dict[int, pl.Series], facts: SheetFacts) -> None:
    """A cell merged down a column is the value of each of its rows."""
    spans: dict[int, list[tuple[int, int]]] = {}
    for merge in facts.merges:
        left, top, right, bottom = re.findall(r"\d+|[A-Z]+", merge)
        if left == right and column_number(left) - 1 in columns:
            spans.setdefault(column_number(left) - 1, []).append((int(top), int(bottom)))
    for place, found in spans.items():
        cells, sources, done = columns[place], list(range(len(columns[place]))), 0
        for top, bottom in sorted(found):
            for row in range(max(top, done, 1), done := min(max(bottom, done), len(cells))):
                sources[row] = top - 1
        columns[place] = cells.gather(sources)
    if spans:
        table.note("merged", "Gave each row of a merged cell that cell's value.")
