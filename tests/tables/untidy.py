"""Clean tables, and the ways in which people and programs save them. All is drawn from a seed."""

import csv
import gzip
import io
import random
from datetime import date, datetime, timedelta

import openpyxl
import polars as pl

TOWNS = ["Köln", "Lyon", "New York", "São Paulo", "Total Wine", "Stratford, Avon", 'The "Hub"']
MARKERS = ["", "NA", "n/a", "NULL", "#N/A", "?"]
GERMAN = "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez".split()  # noqa: SIM905
DAYS = {
    "iso": "%Y-%m-%d",
    "slashes": "%Y/%m/%d",
    "day first": "%d/%m/%Y",
    "month first": lambda day: f"{day.month}/{day.day}/{day.year}",
    "dots": "%d.%m.%Y",
    "short": "%d.%m.%y",
    "short, month first": "%m/%d/%y",
    "named": "%d %b %Y",
    "oracle": lambda day: day.strftime("%d-%b-%y").upper(),
    "long": "%A, %B %d, %Y",
    "german": lambda day: f"{day.day}. {GERMAN[day.month - 1]} {day.year}",
}
TIMES = [" %H:%M:%S", " %I:%M:%S %p", " %H:%M:%S UTC", ", %H:%M:%S"]
LOCALES = [("", "."), (",", "."), ("", ","), (".", ","), ("\xa0", ","), ("\u202f", ","), ("’", ".")]
NEGATIVES = ["-{}", "−{}", "({})", "{}-"]
MONEY = ["{}", "${}", "{} €", "CHF {}", "{}\xa0€", "£{}"]
TITLES = [
    [["Sales report"], []],
    [["Sales report"], ["Exported:", "2024-05-01"], ["By:", "Ana"], []],
    [["# Source: shop"], ["# Exported: 2024"]],
    [["Account", "DE12 3456"], ["Currency", "EUR"], []],
]
FOOTERS = [[[], ["Source: the shop's books"]], [["* Provisional figures"]], [[], ["(9 rows)"]]]


def clean_table(chance: random.Random) -> pl.DataFrame:
    n_rows = chance.choice([12, 25, 60, 130])

    def column(make, holes=True):
        share = chance.choice([0, 0.1]) if holes else 0
        return [None if row and chance.random() < share else make() for row in range(n_rows)]

    makers = {
        "town": lambda: chance.choice(TOWNS),
        "country": lambda: chance.choice(["NA", "DE", "FR"]),
        "zip": lambda: f"{chance.randrange(100, 9000):05}",
        "visits": lambda: chance.randrange(5000),
        "share": lambda: round(chance.uniform(1, 99), 1),
        "opened": lambda: date(2019, 1, 1) + timedelta(chance.randrange(2000)),
        "seen": lambda: datetime(2023, 1, 1) + timedelta(seconds=chance.randrange(4 * 10**7)),
    }
    names = chance.sample(list(makers), chance.randint(1, len(makers)))
    columns = {name: column(makers[name], holes=name != "country") for name in names}
    columns["amount"] = column(lambda: round(chance.gauss(900, 2000), 2), holes=False)
    return pl.DataFrame(columns)[chance.sample(list(columns), len(columns))]


class Style:
    """One way to write a table's cells."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.thousands, self.decimal = chance.choice(LOCALES)
        self.negative, self.money = chance.choice(NEGATIVES), chance.choice(MONEY)
        self.percent = chance.choice(["{}", "{}%", "{} %"])
        self.day, self.time = DAYS[chance.choice(list(DAYS))], chance.choice(TIMES)
        self.marker, self.padding = chance.choice(MARKERS), chance.choice(["", "", " ", "\xa0"])

    def number(self, value, digits, unit="{}"):
        plain = f"{abs(value):,.{digits}f}"
        text = unit.format(plain.translate({44: self.thousands, 46: self.decimal}))
        return self.negative.format(text) if value < 0 else text

    def cell(self, name, value):
        if value is None:
            return self.marker
        if isinstance(value, date):
            text = self.day(value) if callable(self.day) else value.strftime(self.day)
            return text + (value.strftime(self.time) if isinstance(value, datetime) else "")
        if isinstance(value, str):
            return self.padding + value + self.padding
        if name == "visits":
            return self.number(value, 0)
        return (
            self.number(value, 2, self.money)
            if name == "amount"
            else self.number(value, 1, self.percent)
        )


def furnished(frame: pl.DataFrame, spell, chance: random.Random) -> list[list]:
    """The table's rows, among titles, units, repeated headers, empty rows, totals and footers."""

    def sometimes():
        return chance.random() < 0.3

    names = frame.columns
    header = [f" {name} " for name in names] if sometimes() else names
    rows = [[spell(name, value) for name, value in row.items()] for row in frame.to_dicts()]
    if sometimes():
        at = chance.randrange(2, len(rows))
        rows[at:at] = [
            *chance.choice([[], [[], ["Second half"]]]),
            chance.choice([header, [name.upper() for name in names]]),
        ]
    if sometimes():
        rows.insert(1, [])
    if sometimes():
        rows.insert(0, [{"amount": "[EUR]", "share": "%"}.get(name, "") for name in names])
    if sometimes():
        sums = {name: frame[name].sum() for name in names if name in ("amount", "visits")}
        total = [spell(name, round(sums[name], 2)) if name in sums else "" for name in names]
        if "" in total:
            total[total.index("")] = chance.choice(["Total", "Grand Total", "Summe", "TOTAL:"])
            rows.append(total)
    titles = chance.choice(TITLES) if sometimes() else []
    return [*titles, header, *rows, *(chance.choice(FOOTERS) if sometimes() else [])]


def as_text_file(frame: pl.DataFrame, chance: random.Random) -> bytes:
    rows, separator = furnished(frame, Style(chance).cell, chance), chance.choice(",;\t|")
    if chance.random() < 0.5:  # As a spreadsheet saves them.
        left, width = chance.choice([0, 0, 1]), max(map(len, rows)) + chance.choice([0, 0, 2])
        rows = [[""] * left + row + [""] * (width - len(row)) for row in rows]
    text, end = io.StringIO(), chance.choice(["\n", "\r\n", "\r"])
    text.write(f"sep={separator}{end}" * (chance.random() < 0.1))
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end).writerows(rows)
    is_western = not {"−", "\u202f"} & set(text.getvalue())
    content = text.getvalue().encode(
        chance.choice(["utf-8", "utf-8-sig", "utf-16", *["cp1252"] * is_western])
    )
    return gzip.compress(content) if chance.random() < 0.15 else content


def as_workbook(frame: pl.DataFrame, chance: random.Random) -> bytes:
    """With real numbers, dates and percentages, but for some columns or cells typed as text."""
    style, book = Style(chance), openpyxl.Workbook()
    typed = {name: chance.choice([0, 0, 0.3, 1]) for name in frame.columns}
    style.percent, formats = "{}%", {"share": "0.0%", "zip": "00000", "amount": '#,##0.00 "€"'}

    def spell(name, value):
        if value is None or chance.random() < typed[name]:
            return style.cell(name, value)
        return {"share": lambda: value / 100, "zip": lambda: int(value)}.get(name, lambda: value)()

    sheet = book.active
    if chance.random() < 0.3:
        sheet.append(["What the next sheet holds"])
        sheet.append(["amount", "in euros"])
        sheet = book.create_sheet("Données")
    top, left = chance.choice([1, 1, 3]), chance.choice([1, 1, 2])
    for line, row in enumerate(furnished(frame, spell, chance), top):
        for place, value in enumerate(row):
            cell = sheet.cell(line, left + place, None if value == "" else value)
            if isinstance(value, int | float):
                cell.number_format = formats.get(frame.columns[place], "General")
        if row == ["Sales report"]:
            sheet.merge_cells(None, line, left, line, left + frame.width - 1)
    book.save(file := io.BytesIO())
    return file.getvalue()
