"""How every report ends: how its tables were read, and the Python that repeats it."""

from plainfit.report.page import Cell, Rows, Section, Table
from plainfit.tables.account import Account
from plainfit.tables.raw import Note
from plainfit.workflow.call import Call, Variable
from plainfit.workflow.wording import file_name, percent

# Notes of any other kind, new ones included, are warnings and head the page.
_ROUTINE = {
    *("category", "decimal", "encoding", "missing", "renamed", "sheet", "spelling", "unit"),
    *("century", "date_order", "empty_rows", "footer", "merged", "units"),
    *("baseline", "constant", "identifier", "partial_rows", "phrases", "row_number"),
    *("clock", "counter", "date", "text", "repeated_header", "repeats", "title"),
}


def is_routine(note: Note) -> bool:
    return note.kind in _ROUTINE


def reading_section(account: Account) -> Section:
    facts = Table([], [[label, phrase] for label, phrase in account.facts()], (1,), "facts")
    columns: Rows = [
        [
            each.name,
            Cell(each.kind, each.reading),
            f"{each.missing:,} ({percent(each.missing / account.rows, 2)})"
            if each.missing
            else "0",
        ]
        for each in account.columns
    ]
    table = Table(["Column", "Read as", "Missing"], columns, (1,), open_rows=12)
    return Section(f"How {file_name(account.file)} was read", [facts, table])


def code(call: Call, variable: str) -> str:
    needed = [name for name in call.arguments.values() if isinstance(name, Variable)]
    reminder = [f"# First set {' and '.join(needed)} to what was passed."] if needed else []
    return "\n".join(["import plainfit", "", *reminder, f"{variable} = {call}"])
