"""How a table was read, in words: what `describe` and the reports show."""

from dataclasses import asdict, dataclass
from typing import Any

from plainfit.tables.date_order import ORDER_WORDS
from plainfit.tables.raw import Note, RawTable
from plainfit.tables.readings import Reading

_SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}


@dataclass(frozen=True)
class ColumnAccount:
    """A column's kind, how its cells were read ("" if plainly), and how many were missing."""

    name: str
    kind: str
    reading: str
    missing: int


@dataclass(frozen=True)
class SkippedRows:
    """Part of a file that is not data. `lines` is a phrase, such as "lines 1, 2"."""

    reason: str
    count: int
    lines: str


@dataclass(frozen=True)
class Account:
    """How a table was read. What does not apply to its format is None.

    columns : those that have been read, in the table's order.
    notes : everything said about the table so far, by the reader or by later steps.
    """

    file: str
    format: str
    encoding: str | None
    separator: str | None
    sheet: str | None
    header_line: int | None
    rows: int
    skipped: list[SkippedRows]
    columns: list[ColumnAccount]
    notes: list[Note]

    def facts(self) -> list[tuple[str, str]]:
        """A label and a phrase for each fact about the file as a whole."""
        facts = [
            ("File", self.file),
            ("Format", self.format),
            ("Encoding", self.encoding),
            ("Separator", _SEPARATOR_NAMES.get(self.separator or "", self.separator)),
            ("Sheet", self.sheet),
            (
                "Header",
                self.header_line and f"{'row' if self.sheet else 'line'} {self.header_line}",
            ),
            *(("Skipped", f"{each.lines}: {each.reason}") for each in self.skipped),
            ("Rows", f"{self.rows:,}"),
        ]
        return [(label, phrase) for label, phrase in facts if phrase]

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"notes": [note._asdict() for note in self.notes]}


def how_read(table: RawTable) -> Account:
    """Call it after the table's columns have been read."""
    columns = [
        ColumnAccount(name, found[0].kind, _in_words(found[0]), found[1])
        for name in table.cells.columns
        if (found := table.read_as.get(name))
    ]
    in_order = sorted(table.skipped.items(), key=lambda item: item[1][0])
    skipped = [SkippedRows(why, len(lines), table.places(lines)) for why, lines in in_order]
    return Account(
        file=table.name,
        **asdict(table.origin),
        rows=len(table.cells),
        skipped=skipped,
        columns=columns,
        notes=list(table.notes),
    )


def _in_words(reading: Reading) -> str:
    phrases = [
        "decimal comma" * (reading.decimal == ","),
        reading.unit and f"without {reading.unit}",
        ORDER_WORDS.get(reading.date_order),
    ]
    return ", ".join(filter(None, phrases))
