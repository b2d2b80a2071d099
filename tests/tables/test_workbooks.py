"""Excel workbooks read as their cells are shown, with every digit."""

import io
import re
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest


def saved(book, **changes):
    """The workbook's bytes; each keyword is a pattern and its replacement in the first sheet."""
    book.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            part = old.read(name)
            for pattern, replacement in changes.values() if name.endswith("sheet1.xml") else ():
                part = re.sub(pattern, replacement, part)
            new.writestr(name, part)
    return changed.getvalue()


def book_of(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize(
    ("values", "shown_as", "expected"),
    [
        ([1 / 3, 1.234e-12, 1e22, 1.234], "General", None),
        ([0.581, 0.07, 0], "0.0%", [58.1, 7, 0]),
        ([0.5, 12], '0.0"%"', None),
        ([2134, 10001], "00000", ["02134", "10001"]),
        ([1200.5, -3], '#,##0.00 "€";[Red](#,##0.00)', None),
        ([date(2024, 1, 2), date(1960, 3, 4)], "dd/mm/yyyy", None),
        ([datetime(2024, 1, 2), datetime(2024, 1, 2, 3, 4, 5)], "m/d/yy h:mm", None),
        ([time(3, 4), time(18)], "hh:mm", ["03:04:00", "18:00:00"]),
        ([True, False], "General", ["true", "false"]),
        ([1.234, "2,5", "#DIV/0!", "1.200"], "General", [1.234, 2.5, None, 1200]),
    ],
    ids=range(10),
)
def test_cells_read_as_they_are_shown(read, values, shown_as, expected):
    book = book_of(data=[("x", "other"), *((value, "k") for value in values)])
    for cell in book["data"]["A"][1:]:
        cell.number_format = shown_as
    assert read(saved(book))["x"].to_list() == (expected or values)


def test_true_numbers_ignore_the_decimal_option(read):
    assert read(saved(book_of(data=[("x", "y"), (1.234, "1.234")])), decimal=",").row(0) == (
        1.234,
        1234,
    )


def test_the_sheet_with_the_table_is_chosen_and_named(read, caplog):
    table = [("a", "b"), *((row, 1) for row in range(9))]
    book = book_of(Notes=[["Read this"]] * 50, Old=table * 3, Jan=table, Feb=[*table, (9, 9)])
    book["Old"].sheet_state = "hidden"
    content = saved(book)
    assert len(read(content)) == 9
    assert "Read sheet 'Jan', not 'Notes', 'Feb'" in caplog.text
    assert len(read(content, sheet=" feb ")) == len(read(content, sheet=3)) == 10
    with pytest.raises(ValueError, match="--sheet is 'May', but must be one of 'Notes', 'Jan'"):
        read(content, sheet="May")


def test_cells_merged_down_a_column_fill_their_rows(read):
    book = book_of(data=[("side", "n"), ("north", 1), (None, 2), (None, 3), ("south", 4)])
    book["data"].merge_cells("A2:A3")
    assert read(saved(book))["side"].to_list() == ["north", "north", None, "south"]


def test_cells_need_not_say_where_they_are(read):
    book = book_of(data=[("a", "b"), (1 / 3, 2), (4, 1e-11)])
    assert read(saved(book, places=(rb' r="\w+"', b""))).rows() == [(1 / 3, 2), (4, 1e-11)]


def test_formulas_that_were_never_calculated_are_pointed_out(read, caplog):
    assert read(saved(book_of(data=[("a", "b"), (1, "=A2*2")])))["b"].to_list() == [None]
    assert "1 formula has no saved result" in caplog.text


def test_a_stray_cell_far_away_is_refused_but_mere_formatting_is_not(read):
    book = book_of(data=[("a", "b"), (1, 2)])
    book["data"]["XFD1048576"].number_format = "0%"
    assert read(saved(book)).shape == (1, 2)
    book["data"]["XFD1048576"] = 1
    with pytest.raises(ValueError, match="reach row 1,048,576 and column 16,384"):
        read(saved(book))


@pytest.mark.parametrize(("styled", "expected"), [("123", [50, 25, 75, 10]), ("1", None)])
def test_a_format_that_stops_short_leaves_one_scale(read, styled, expected):
    shares = [0.5, 0.25, 0.75, 0.1]
    book = book_of(data=[["x", "k"], *([share, "a"] for share in shares)])
    for row in styled:
        book.active[f"A{int(row) + 1}"].number_format = "0%"
    assert read(saved(book))["x"].to_list() == (expected or shares)
