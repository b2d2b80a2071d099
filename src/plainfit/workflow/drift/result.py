"""What `measure_drift` returns."""

from dataclasses import dataclass
from typing import Any

from plainfit.tables.raw import counted, listed, quoted
from plainfit.workflow.drift.columns import VERDICTS, ColumnDrift
from plainfit.workflow.drift.parts import Parts
from plainfit.workflow.finding import Finding
from plainfit.workflow.wording import joined, shortened

_NAMED = 3


@dataclass(kw_only=True, repr=False)
class DriftResult(Finding):
    """How far each column moved.

    Attributes
    ----------
    columns : list of ColumnDrift
        The one that moved most first, each with its `name`, `psi` and `verdict`.
    verdict : "stable", "moderate" or "significant"
        That of the first column.
    reference, reference_rows
        The table or period that the others were held against, and its size.
    periods : dict from each other table or period to its number of rows
    by, period : str or None
        The column that told the periods apart and, for dates, their length.
    gone, added : list of str
        The columns that only the reference has, and those that it lacks.
    """

    columns: list[ColumnDrift]
    reference: str
    reference_rows: int
    periods: dict[str, int]
    by: str | None
    period: str | None
    gone: list[str]
    added: list[str]

    @property
    def verdict(self) -> str:
        return self.columns[0].verdict

    def above(self, limit: float) -> list[str]:
        """The columns whose PSI is above the limit beyond chance, and those that are gone."""
        return [each.name for each in self.columns if each.exceeds(limit)] + self.gone

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "reference": self.reference,
            "reference_rows": self.reference_rows,
            "by": self.by,
            "period": self.period,
            "periods": [{"period": name, "rows": rows} for name, rows in self.periods.items()],
            "columns": list(map(_column_as_json, self.columns)),
            "gone": self.gone,
            "added": self.added,
        } | super().as_json()


def _column_as_json(column: ColumnDrift) -> dict[str, Any]:
    return {
        "name": column.name,
        "kind": column.kind,
        "psi": float(column.psi),
        "verdict": column.verdict,
        "noise_floor": column.psi.noise_floor,
        "change": column.change,
        "missing": column.missing,
        "new_labels": column.new_labels,
        "worst": column.worst,
        "periods": [
            {"period": name, "psi": float(drift), "verdict": drift.verdict}
            for name, drift in column.periods.items()
        ],
    }


def summarise(columns: list[ColumnDrift], parts: Parts) -> list[str]:
    moved = [each for each in columns if each.verdict != "stable"]
    of_all = counted(len(columns), "column")
    if moved:
        counts = {name: sum(each.verdict == name for each in moved) for name in VERDICTS[:0:-1]}
        degrees = joined([f"{count:,} {name}ly" for name, count in counts.items()])
        degrees = f": {degrees}" if all(counts.values()) else f" {moved[0].verdict}ly"
        answer = f"{len(moved):,} of {of_all} drifted{degrees}."
    else:
        answer = f"No drift was found in {of_all}."
    if parts.gone:
        answer += f" {listed(parts.gone)} {'is' if len(parts.gone) == 1 else 'are'} gone."
    largest = [_in_words(each, parts) for each in moved[:_NAMED]]
    return [answer, *[" ".join(largest)] * bool(largest), _what_was_compared(parts)]


def _in_words(column: ColumnDrift, parts: Parts) -> str:
    when = f" in {shortened(column.worst, 40)}" if parts.by else ""
    change = f" ({column.change})" if column.change else ""
    return f"{quoted(column.name)} reached a PSI of {column.psi:.2f}{when}{change}."


def _what_was_compared(parts: Parts) -> str:
    reference = f"{parts.reference_name} ({counted(len(parts.reference), 'row')})"
    if parts.by:
        each = f"Each {parts.period or 'value'} of {quoted(parts.by)}"
        return f"{each} was compared with {reference}."
    ((name, current),) = parts.compared.items()
    return f"The reference is {reference}, compared with {name} ({counted(len(current), 'row')})."
