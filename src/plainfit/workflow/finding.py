"""What the results of `cluster`, `drift` and `abtest` have in common."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from plainfit.tables.account import Account
from plainfit.tables.raw import Note, RawTable
from plainfit.workflow.call import Call, Variable


@dataclass(kw_only=True, repr=False)
class Finding:
    """A result. Printing it shows its summary, and `plainfit.write_report` takes it.

    Attributes
    ----------
    summary : list of str
        Plain sentences, the answer first.
    warnings : list of Note
        All that was decided for you or should give you pause, each with a `kind` and a `message`.
    accounts : list of Account
        How each table was read.
    call : Call
        The Python that gives this result.
    """

    summary: list[str]
    warnings: list[Note]
    accounts: list[Account]
    call: Call

    def __repr__(self) -> str:
        return "\n".join(self.summary)

    def as_json(self) -> dict[str, Any]:
        """What the command prints for `--json`."""
        return {"summary": self.summary, "warnings": records(self.warnings)}


def records(rows: Iterable[Any]) -> list[dict[str, Any]]:
    """Named tuples as JSON objects."""
    return [row._asdict() for row in rows]


def table_arguments(**tables: RawTable) -> dict[str, Any]:
    """The arguments of a `Call` that open these tables again. They share their options."""
    sources = {
        name: Variable(name) if table.origin.format == "data frame" else table.name
        for name, table in tables.items()
    }
    return sources | asdict(next(iter(tables.values())).options)
