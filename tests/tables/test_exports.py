"""What banks, surveys and spreadsheets export, and rows of data that look like something else."""

from datetime import date, datetime

import polars as pl
import pytest

from plainfit import describe

ROWS = "Rome,5,1.5\nOslo,1,2.25\nLima,8,0.5\nBern,2,4\n"
TOWNS = "town,days,rain\n" + ROWS
TABLE = [("Rome", 5, 1.5), ("Oslo", 1, 2.25), ("Lima", 8, 0.5), ("Bern", 2, 4.0)]

AROUND_THE_TABLE = {
    "units in brackets": TOWNS.replace("rain\n", "rain\n,[d],(mm)\n"),
    "one unit": TOWNS.replace("rain\n", "rain\n-,-,mm\n"),
    "survey questions": TOWNS.replace("rain\n", "rain\nWhere?,How long?,How wet?\n{a},{b},{c}\n"),
    "groups above": "Place,Weather,Weather\n" + TOWNS,
    "merged groups above": "Place,Weather,\n" + TOWNS,
    "centred title": ",Weather,\n" + TOWNS,
    "title in the last column": ",,Weather\n" + TOWNS,
    "many titles": "Some words\n" * 9 + TOWNS,
    "comments with commas": "# a, b, c\n# d, e, f\n" + TOWNS,
    "details as wide as the table": "Account,12,EUR\nOwner,Ana,Lima\n\n" + TOWNS,
    "database output": TOWNS.replace("rain\n", "rain\n----,----,----\n") + "\n(4 rows affected)\n",
    "code fence": f"```csv\n{TOWNS}```\n",
    "Markdown": "|town|days|rain|\n|---|--:|--:|\n|"
    + ROWS.replace(",", "|").replace("\n", "|\n|")[:-1],
    "spaces": TOWNS.replace(",", "   "),
    "source with commas": TOWNS + "Source: Office, Weather, Desk\n",
    "sentence below": TOWNS + "All figures are rounded to cents,,\n",
    "details below": TOWNS + "\nExported:,2024-01-31\nBy:,Ana\n",
    "total and mean": TOWNS + "Total,16,8.25\nAverage,4,2.06\nMax,8,4\n",
    "total of one column": TOWNS + "Gesamt,,8.25\n",
    "total without a label": TOWNS + ",16,8.25\n",
    "total first": TOWNS.replace("Rome", "Total,16,8.25\nRome"),
    "subtotals": TOWNS.replace("Lima", "North total,6,3.75\nLima")
    + "South total,10,4.5\nTotal,16,8.25\n",
    "double spacing": TOWNS.replace("\n", "\n\n"),
    "end of file mark": TOWNS + "\x1a",
}


@pytest.mark.parametrize("name", AROUND_THE_TABLE)
def test_the_table_is_found(read, name, caplog):
    frame = read(AROUND_THE_TABLE[name])
    assert (frame.columns, frame.rows()) == (["town", "days", "rain"], TABLE)
    assert name == "spaces" or "Skipped line" in caplog.text


DATA_AFTER_ALL = {
    "a last row with only its name": TOWNS + "New York,,\n",
    "a first row with only its name": TOWNS.replace("Rome", "Nice,,\nRome"),
    "a first row of missing markers": TOWNS.replace("Rome", "Nice,n/a,-\nRome"),
    "a first row with the same word twice": TOWNS.replace("Rome", "Nice,shut,shut\nRome"),
    "a first row with words, of a town seen again": TOWNS.replace("Rome", "Oslo,few,wet\nRome"),
    "a firm called Total": TOWNS + "Total,3,9\n",
    "a firm without figures": TOWNS + "Total Energies,,\n",
    "a film in the middle": TOWNS.replace("Lima", "Total Recall,7,7\nLima"),
    "a rating of Average": "rating,n\nAverage,4\nGood,2\nPoor,6\nGood,4\nPoor,4\nAverage,4\n",
    "a census": "sex,year,n\nF,1,2\nM,1,3\nTotal,1,5\nF,2,4\nM,2,4\nTotal,2,8\n",
    "a last row without its name": TOWNS + ",3,9\n",
    "a last row with only its number": "id,days,rain\n1,2,3\n2,5,1\n3,,\n",
    "a message that starts like a note": "text,spam\nhello,0\nwin now,1\nNote: call me,0\n",
    "an unlabelled sentence": "text,label\nsee you at six,a\nyou won,b\nI am on my way,\n",
    "sparse rows": "a,b,c,d,e\nx,,,,\n,y,,,\n,,z,,\nx,,,,\n",
    "names that end in colons": "Name:,Age:\nAna,31\nBo,unwell\nCy,40\nDi,22\n",
    "a column called #": "#,name\n1,Ana\n2,Bo\n",
    "one year": "town,2020\nRome,5\nOslo,7\n",
    "days as names": "town,1/22/20,1/23/20\nRome,5,6\nOslo,7,9\n",
    "words only": "colour,size\nred,S\nblue,M\n",
}


@pytest.mark.parametrize("name", DATA_AFTER_ALL)
def test_no_row_of_data_is_lost(read, name):
    first, *rows = DATA_AFTER_ALL[name].splitlines()
    frame = read(DATA_AFTER_ALL[name])
    assert (frame.columns, len(frame)) == (first.split(","), len(rows))


def test_a_german_bank_statement(read):
    frame = read(
        '"Kontonummer:";"DE12 3456 / Girokonto";\r\n\r\n'
        '"Von:";"01.01.2024";\r\n"Bis:";"31.01.2024";\r\n'
        '"Kontostand vom 31.01.2024:";"1.234,56 EUR";\r\n\r\n'
        '"Buchung";"Wert";"Empfänger";"Betrag (€)";\r\n'
        '"02.01.24";"15.01.24";"Müller; Söhne";"-1.200";\r\n'
        '"03.01.24";"03.01.24";"Bäcker";"-3,5";\r\n'.encode("cp1252")
    )
    assert frame.rows() == [
        (date(2024, 1, 2), date(2024, 1, 15), "Müller; Söhne", -1200),
        (date(2024, 1, 3), date(2024, 1, 3), "Bäcker", -3.5),
    ]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("a,b,a,a_2", ["a", "b", "a_3", "a_2"]),
        (
            "id,Before,,After,\n,low,high,low,high",
            ["id", "Before low", "Before high", "After low", "After high"],
        ),
    ],
    ids=["twins", "groups"],
)
def test_every_column_gets_its_own_name(read, header, names):
    assert read(f"{header}\n" + (",".join("31415"[: len(names)]) + "\n") * 4).columns == names


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TOWNS + "town,rain,days\nNice,1.5,2\n", "line 6: another table starts"),
        (TOWNS * 2 + "\nshop,staff,size\nA,1,2\n", "line 12: another table starts"),
        ("name,note\nAnn,hi\nBob,a,b,c\nCy,d,e,f\n", "line 3: it has 4 cells"),
        (TOWNS + "Nice", "line 6: it has 1 cell"),
        ("2024-01-31,red\n2024-02-01,blue\n", "line 1: .* column names should be"),
        ("$5,red\n$6,blue\n", "line 1: .* column names should be"),
        ("a,b\n13/01/2024,x\n14/01/2024,x\n01/15/2024,x\n", "line 4: .*--date-order mdy"),
        ("a,b\n24-01-31,x\n24-02-15,x\n", "--date-order dmy or --date-order ymd"),
        ("a;b\n1,5;x\n2.5;x\n1,234;x\n", "'1,234' could mark thousands or decimals"),
        ("a;b;c\n1.234;2,5;3.5\n", "'1.234' could mark thousands or decimals"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_what_the_file_leaves_open_is_asked(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["(1,200.50)", "$ 3.00", "($4)", "$(5)", "-$6", "$ -"], [-1200.5, 3, -4, -5, -6, 0]),
        (["CHF 1'200.50", "CHF 12.–", "CHF 1’000"], [1200.5, 12, 1000]),
        (["1 200,5 €", "12,- €", "−3\xa0€"], [1200.5, 12, -3]),
        (["R$ 1.200,50", "R$ 7"], [1200.5, 7]),
        (["1.200,50-", "7,25"], [-1200.5, 7.25]),
        (["12,34,567.5", "１２"], [1234567.5, 12]),
        (["950", "12,500"], [950, 12500]),
        (["$1,234", "$5,678"], [1234, 5678]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1,5E-3", "2,0"], [0.0015, 2]),
        (["12.5", "13,5"], [12.5, 13.5]),
        (["1 year", "2 years", "3 years"], [1, 2, 3]),
        (["12,5 %", "7 %", "k.A."], [12.5, 7, None]),
        (["0012.50", "0100.00"], [12.5, 100]),
    ],
    ids=lambda value: ascii(value[0]),
)
def test_numbers_as_they_are_written(column, cells, numbers):
    assert column(*cells) == numbers


@pytest.mark.parametrize(
    "cells",
    [
        ("1-5", "6-10", "11-20"),
        ("2010-11", "2011-12", "2012-13"),
        ("18.00.00", "19.00.00"),
        ("10:30", "11:45"),
        ("192.168.1.20", "10.0.0.1"),
        ("555-1234", "555-9876"),
        ("$5", "€6", "£7"),
        ("1st", "2nd", "3rd"),
        ("250.01", "038", "401.9"),
        ("March", "May"),
        ("NA", "EMEA", "APAC"),
        ("a", "A", "b", "B"),
    ],
    ids=lambda cells: ascii(cells[0]),
)
def test_labels_with_digits_or_case_stay_labels(column, cells):
    assert column(*cells) == list(cells)


def test_short_labels_in_another_case_are_one(column):
    assert column("M", "M", "m", "F", "F", "f") == list("MMMFFF")
    assert column("US", "US", "us", "TRUE", "TRUE", "True") == ["US"] * 3 + ["TRUE"] * 3


@pytest.mark.parametrize(
    "cell",
    [
        "31 January 2024 15:04",
        "Jan 31st, 2024 at 3:04 PM",
        "Wed, 31 Jan 2024 16:04:00 +0100",
        "31JAN2024:15:04:00",
        "31 janv. 2024 15h04",
        "31 de enero de 2024 15:04",
        "31.01.2024, 15:04 Uhr",
        "2024/01/31 4:04:00 PM GMT+1",
        "1/31/24 10:04 AM EST",
        "1/31/2024 3:04\u202fpm",
        "2024-01-31 15:04:00.000000000+00",
        "2024-01-31T10:04:00-05:00",
        "2024年1月31日 15:04",
    ],
    ids=ascii,
)
def test_one_moment_in_many_spellings(column, cell):
    assert column(cell) == [datetime(2024, 1, 31, 15, 4)]
    assert column("2024-01-01", cell)[1] == datetime(2024, 1, 31, 15, 4)


def test_noon_midnight_months_and_centuries(column):
    assert [each.hour for each in column("1/31/24 12:00 AM", "1/31/24 12:00 PM")] == [0, 12]
    assert (
        column("2024-03", "2024-04")
        == column("Mar 2024", "April 2024")
        == [date(2024, 3, 1), date(2024, 4, 1)]
    )
    assert column("31/12/49", "30/12/50") == [date(2049, 12, 31), date(1950, 12, 30)]
    assert column("24-01-31", date_order="ymd") == [date(2024, 1, 31)]


def test_counts_of_days_are_dates_only_under_such_a_name(read, caplog):
    frame = read(
        "OrderDate,birth_date,Sales to date,shipped,n\n45322.5,19991231,45322,45322,45322\n"
    )
    assert frame.row(0) == (datetime(2024, 1, 31, 12), date(1999, 12, 31), 45322, 45322, 45322)
    assert "'shipped' as numbers, but they could be dates (45322 is 2024-01-31)" in caplog.text


def test_padded_months_are_numbers_but_padded_codes_are_not(read):
    assert read("month,region\n01,01\n12,75\n").row(0) == (1, "01")


def test_a_rare_slip_is_missing_and_named(column, caplog):
    assert column(*range(200), "about 5")[-2:] == [199, None]
    assert "'about 5' in column 'x' as missing: not a number (line 202)" in caplog.text


@pytest.mark.parametrize(
    ("values", "is_sentinel"),
    [
        ([*range(20, 60), -999], True),
        ([*range(20, 60), 99, 99, 99, 99], True),
        ([*range(5, 900), -1, -1], True),
        ([*range(-1, 40), -1], False),
        ([*range(100), 99], False),
        ([*range(-200, 300, 10), -200], False),
    ],
    ids=range(6),
)
def test_likely_sentinels_are_pointed_out(values, is_sentinel):
    notes = describe(pl.DataFrame({"x": values})).account.notes
    assert [note.kind for note in notes] == ["sentinel"] * is_sentinel
