"""Each way of writing a table gives the clean file's result, or a message that names the cause."""

import csv
import io
from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from plainfit import read_table
from plainfit.tables.decoding import as_utf8
from plainfit.tables.raw import RawTable, ReadOptions

CLEAN = "town,rain,days,since\nKöln,1.5,3,2024-01-31\nLyon,,4,2023-12-01\nKöln,1200.25,5,\n"
EXPECTED = pl.DataFrame(
    {
        "town": ["Köln", "Lyon", "Köln"],
        "rain": [1.5, None, 1200.25],
        "days": [3, 4, 5],
        "since": [date(2024, 1, 31), date(2023, 12, 1), None],
    }
)
SEMICOLONS = CLEAN.replace(",", ";")


SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "separate accent": CLEAN.replace("ö", "o\u0308", 1),
    "label in capitals": CLEAN.replace("Köln,1200", "köln,1200"),
    "label with a period": CLEAN.replace("Köln,1200", "Köln.,1200"),
    "padding": CLEAN.replace(",", " , "),
    "space before a quote": CLEAN.replace(",3,", ', "3",'),
    "empty rows": "\n" + CLEAN.replace("Lyon", "  \n,,,\nLyon") + "\n,,,\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "title": "Rainfall\nExported:,today\n\n" + CLEAN,
    "padded title": "Rainfall,,,\n" + CLEAN,
    "repeated header": CLEAN.replace("Lyon", "town,rain,days,since\nLyon"),
    "totals": CLEAN + "Total,1201.75,12,\n",
    "separator hint": "sep=;\n" + SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "currency": CLEAN.replace("1.5", "$1.5").replace("1200", "$1200"),
    "missing markers": CLEAN.replace(",,4", ",n/a,4").replace("5,\n", "5,-\n"),
    "day first": CLEAN.replace("2024-01-31", "31.1.2024").replace("2023-12-01", "01.12.2023"),
    "month first": CLEAN.replace("2024-01-31", "1/31/2024").replace("2023-12-01", "12/1/2023"),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_the_same_table_written_another_way(read, name):
    assert_frame_equal(read(SAME_TABLE[name]), EXPECTED)


@pytest.mark.parametrize(
    "name",
    [
        "Windows-1252",
        "label in capitals",
        "empty rows",
        "title",
        "totals",
        "currency",
        "decimal commas",
    ],
)
def test_no_guess_is_silent(read, name, caplog):
    read(CLEAN)
    assert not caplog.messages
    read(SAME_TABLE[name])
    assert caplog.messages


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("a,b\n", "no rows of data"),
        (CLEAN + "Oslo,2\n", "line 5: it has 2 cells, but the header has 4"),
        (CLEAN + "Oslo,2,5,6,2024-01-01\n", "line 5: it has 5 cells"),
        ('a,b\n"x\ny",1\n2\n', "line 4: it has 1 cell,"),
        ('a,b\n1,"x\n2,y\n', "line 2: a cell opens with a quotation mark"),
        ("^a$,b\n1,2\n", "for a pattern"),
        ("5.1,3.5,setosa\n4.9,3,setosa\n", "line 1: .* where the column names should be"),
        ("0,1,x\n1,1,y\n", "line 1: .* where the column names should be"),
        ("1,2.5,7,90\n2,3,4,1\n", "line 1: .* where the column names should be"),
        (".5,1e-3,x\n.6,2e-3,y\n", "line 1: .* where the column names should be"),
        ("red,S\nblue,S\nred,M\nred,S\n", "line 1: .* where the column names should be"),
        ("a,b\n2024-01-01T25:00:00,x\n", "YYYY-MM-DD"),
        ("a,b\n" + "".join(f"{n}k,x\n" for n in range(30)) + "500,x\n", "line 32: .*with 'k'"),
        ("a,b\n" + "".join(f"{n}m,x\n" for n in range(30)) + "1m80,x\n", "line 32: '1m80'"),
        ("город,b\nМосква,1\n".encode("cp1251") * 9, "not UTF-8 text"),
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", "column 'a'.*--date-order"),
        ("a,b\n2024-02-28,x\n2024-02-30,y\n", "line 3: '2024-02-30' in column 'a'"),
        ("a;b\n1,234;x\n5,678;y\n", "column 'a'.*--decimal"),
        ("a,b\n" + "".join(f"{n},x\n" for n in range(30)) + "1O,x\n", "line 32: '1O'"),
        (b"PK\x03\x04....", "workbook is damaged"),
        (b"PAR1\0\0", "Parquet file is damaged"),
        (bytes(range(256)), "--encoding"),
        ("a,b\n" + "1,2\n" * 5000 + "," * 5000, "line 5002: .* far more"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_what_cannot_be_settled_is_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_options_settle_what_the_file_cannot(read, column):
    assert column("1,234", decimal=".") == [1234]
    assert column("1,234", decimal=",") == [1.234]
    assert column("01/02/2024", date_order="dmy") == [date(2024, 2, 1)]
    assert column("01/02/2024", date_order="mdy") == [date(2024, 1, 2)]
    assert column("1", "2", categorical="X") == ["1", "2"]
    assert read("a\nМосква\n".encode("cp1251"), encoding="cp1251").item() == "Москва"


def test_a_dot_is_a_decimal_point_unless_other_cells_say_otherwise(read):
    assert read("a;b\n1.234;7\n").row(0) == (1.234, 7)
    assert read("a;b\n1.234;7,5\n").row(0) == (1234, 7.5)
    assert read("a;b\n1,234;7.5\n").row(0) == (1234, 7.5)


@pytest.mark.parametrize(
    "cells",
    [
        ("02134", "10001"),
        ("12345678901234567890123", "12345678901234567890124"),
        ("NA", "DE", "FR"),
        ("None", "Some"),
        ("1", "2", "3+"),
        ("4G", "5G"),
        ("AA", "Aa", "aa"),
        ("1.2.3", "1.2.4"),
        ('5" nail', '6" nail'),
    ],
)
def test_labels_stay_as_written(column, cells):
    assert column(*cells) == list(cells)


@pytest.mark.parametrize("values", [range(20), [f"2024-01-{day}" for day in range(10, 30)]])
def test_values_among_many_words_are_pointed_out(column, values, caplog):
    assert column(*values, *["pending"] * 40)[-1] == "pending"
    assert "as categories: beside" in caplog.text


def test_numbers_and_missing_cells(column):
    assert column("9007199254740993", "-1") == [9007199254740993, -1]
    assert column("1e3", "+.5", "−2", "inf", "#DIV/0!") == [1000, 0.5, -2, None, None]
    assert column("NA", "male", "?") == [None, "male", None]
    assert column(*(f"{n}.5 kg" for n in range(12))) == [n + 0.5 for n in range(12)]


def test_times_keep_their_fractions_and_move_to_utc(column):
    assert column("2024-03-01T10:30:15.25", "2024-03-01 9:05", "2024-03-01T01:00:00+02:00") == [
        datetime(2024, 3, 1, 10, 30, 15, 250_000),
        datetime(2024, 3, 1, 9, 5),
        datetime(2024, 2, 29, 23),
    ]


def test_rows_that_only_look_like_furniture_are_kept(read, caplog):
    assert read("a\n1\n\n2\n")["a"].to_list() == [1, None, 2]
    assert len(read("loss,cost\nPartial,5\nNone,1\nTotal,90\n")) == 3
    assert len(read("town,rain\nRome,5\nOslo,1\nAverage,3\n")) == 3
    assert "Read line 4 as data" in caplog.messages[-1]
    assert read(",a\n0,x\n").columns == ["unnamed_1", "a"]
    assert read("town,2019,2020\nRome,1,2\n").columns == ["town", "2019", "2020"]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("town,2000,2005,2020", "Rome,1,2,3"),
        ("400.1,402,404.1", "3,1,2"),
        ("0,1", "5,7"),
        (",,count", "a,b,c"),
        ("tags,n", "x|y|z|w,1"),
    ],
)
def test_unusual_headers_lose_no_row(read, header, row):
    frame = read(f"{header}\n" + f"{row}\n" * 9)
    assert (len(frame), frame.columns[-1]) == (9, header.split(",")[-1])


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(min_codepoint=0x80, codec="utf-8"), min_size=1, max_size=8))
@example("6 ℃, 16 µm, 78 ㎡, № 22")
def test_utf8_is_never_taken_for_another_encoding(cell):
    text, table = f"a,coding=cp1252\nx{cell}x,1\n", RawTable("", ReadOptions())
    assert (as_utf8(table, text.encode()), table.notes) == (text.encode(), [])


@pytest.mark.parametrize("last", ["007", "1.5", "NaN", "inf", "NA", "1e30", "9" * 20, "1 000"])
def test_a_late_cell_counts_as_an_early_one(column, last):
    cells = [str(n) for n in range(1500)]
    assert repr(column(*cells, last)) == repr(column(last, *cells[::-1])[::-1])


def test_parquet_keeps_its_types(tmp_path):
    frame = EXPECTED.with_columns(code=pl.Series(["1", "2", "3"]), flag=True)
    frame.write_parquet(tmp_path / "t.parquet")
    assert_frame_equal(read_table(tmp_path / "t.parquet"), frame)


WORDS = st.text(' ,;|"\n\txé=', max_size=6).map(lambda middle: f"w{middle}w")


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.tuples(WORDS, st.floats(-1e300, 1e300), WORDS), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("a", "b", "c"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    frame = read_table(path, categorical=["a", "c"])
    assert frame["b"].to_list() == [row[1] for row in rows]
    assert [len(cell.split()) for cell in frame["c"]] == [len(row[2].split()) for row in rows]
