"""Cells and lines that look like numbers, dates, names or data, and are something else."""

from datetime import date, datetime

import polars as pl
import pytest

from plainfit import describe
from plainfit.tables.inference import read_columns
from plainfit.tables.options import ReadOptions
from plainfit.tables.readings import Reading, read_column
from plainfit.tables.sources import open_table

STAFF = "name,city\nBob,Paris\nAl,Rome\nCy,Oslo\n"
SHOPS = "shop,amount\nA,1\nB,2\nC,4\n"
TICKED = ["1,3", "2", "1,2", "3", "2,4"]


def new_cells(reading, *cells):
    return read_column(open_table({"x": list(cells)}, ReadOptions()), "x", reading).to_list()


def trained_on(**column):
    (reading,) = read_columns(open_table(column, ReadOptions()), list(column))[1].values()
    return Reading.from_state(reading._asdict())


@pytest.mark.parametrize("cells", [TICKED, TICKED * 40 + ["1,2,4"], ["2,7,11", "5"]])
def test_ticked_boxes_are_labels(column, cells):
    assert column(*cells) == cells


@pytest.mark.parametrize(
    "cells", [["1,5", "2,5", "3", "4,5"], ["1,3", "1,7", "2", "2,3"], ["1,2", "2,1", "3,4"]]
)
def test_halves_and_grades_are_numbers(column, cells):
    assert column(*cells) == [float(cell.replace(",", ".")) for cell in cells]


def test_the_flag_makes_pairs_numbers(column):
    assert column(*TICKED, decimal=",") == [1.3, 2, 1.2, 3, 2.4]


def test_ticked_boxes_prove_no_decimal_comma(read):
    assert read('q,w\n"1,3",1.500\n2,2.250\n"1,2",3.125\n')["w"].to_list() == [1.5, 2.25, 3.125]


def test_round_amounts_have_thousands(read):
    table = read('pay,name\n"52,000",a\n"61,500",b\n"110,000",c\n')
    assert table["pay"].to_list() == [52_000, 61_500, 110_000]


def test_one_column_with_decimal_commas(read):
    assert read("temp\r\n1,5\r\n2\r\n-3,75\r\n")["temp"].to_list() == [1.5, 2, -3.75]


@pytest.mark.parametrize(
    ("above", "table"),
    [
        ("Report:,Staff\n", STAFF),
        ("Exported by,Anna\n", STAFF),
        ("Report:,Staff\nDate:,2024-01-05\n\n", STAFF),
        ("Sales report, March 2024\n", SHOPS),
        ("Year,2024\nAs of,2024-03-01\n", SHOPS),
        ("Sales,May,draft\n", "shop,town,owner,amount\nA,x,p,1\nB,y,q,2\nC,z,r,4\n"),
    ],
)
def test_a_line_as_wide_as_the_table_is_not_its_header(read, above, table):
    assert read(above + table).equals(read(table))


@pytest.mark.parametrize("header", ["Name:,City:", "# name,city", "name, city"])
def test_a_header_that_looks_like_a_remark_stays(read, header):
    assert read(STAFF.replace("name,city", header)).rows() == read(STAFF).rows()


def test_a_repeated_header_in_one_column(read):
    assert read("x\n1\n2\nx\n3\n")["x"].to_list() == [1, 2, 3]


def test_a_first_row_of_data_is_not_a_detail(read):
    assert read("shop,amount\nA,1\nB,refused\nC,4\nD,5\n").columns == ["shop", "amount"]


def test_joined_files_with_byte_order_marks(read):
    part = '\ufeff"name","city"\n"{}","Rome"\n'
    assert read(part.format("Al") + part.format("Bo")).rows() == [("Al", "Rome"), ("Bo", "Rome")]


@pytest.mark.parametrize("total", ["All,11,7,,", "Overall,11,7,3,4", ",11,7,3,4"])
def test_totals_by_other_names(read, total):
    table = "shop,a,b,c,d\nA,1,2,3,5\nB,2,3,4,4\nC,7,1,2,3\nD,1,1,3,4\n"
    assert read(table + total).equals(read(table))


def test_all_can_be_a_label(read):
    assert len(read("ages,n\nAll,5\nAdults,3\nAll,4\nTeens,9\nAll,2\n")) == 5


@pytest.mark.parametrize(
    "cell",
    [
        "Tue Mar 05 2024 11:11:12 GMT+0100 (Central European Standard Time)",
        "Tue Mar 05 11:11:12 +0100 2024",
        "Tue Mar  5 10:11:12 2024",
        "05MAR24:10:11:12",
    ],
)
def test_moments_as_programs_print_them(column, cell):
    assert column(cell) == [datetime(2024, 3, 5, 10, 11, 12)]


def test_an_hour_is_not_a_year(column):
    assert column("Mar 05 10:11:12") == ["Mar 05 10:11:12"]


def test_births_lie_in_the_past():
    assert new_cells(trained_on(dob=["03/25/62"]), "03/04/49") == [date(1949, 3, 4)]
    assert new_cells(trained_on(due=["03/25/62"]), "03/04/49") == [date(2049, 3, 4)]


def test_an_amount_a_day_is_not_a_date(read):
    assert read("steps_day,k\n12000,a\n15000,b\n")["steps_day"].to_list() == [12_000, 15_000]


def test_a_share_is_not_taken_for_a_percentage():
    reading = trained_on(x=["58.1%", "0.5%"])
    assert new_cells(reading, "58.1", "0.5") == [58.1, 0.5]
    with pytest.raises(ValueError, match=r"0\.581 could be 0\.581% or 58\.1%"):
        new_cells(reading, "0.581")


def test_a_run_of_survey_codes_is_pointed_out():
    notes = describe(pl.DataFrame({"age": [*range(20, 60), 997, 998, 999]})).account.notes
    assert [note.kind for note in notes] == ["sentinel"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<html><table>\n<tr><td>a</td></tr>\n</table></html>\n", "it is HTML"),
        ('{"a":1,"b":2}\n{"a":3,"b":4}\n', "it is JSON"),
        ("a,b,c\nx,1,2,3\ny,4,5,7\nz,2,2,1\n", "the row's name"),
    ],
)
def test_other_formats_are_named(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)
