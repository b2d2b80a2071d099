"""The last step of `cluster`, `drift` and `abtest`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plainfit.cli.terminal import (
    reporting_bad_input,
    say,
    say_json,
    say_notes,
    say_paragraphs,
    say_table,
)

if TYPE_CHECKING:
    from plainfit.workflow.finding import Finding

# A table's rows, and which of its columns are flush left.
type Shown = tuple[list[list[str]], Sequence[int]]


def deliver(
    finding: "Finding", tables: Sequence[Shown], report: Path | None, json: bool, **more: Any
) -> None:
    """Write the report; then print the notes, and the summary with its tables or else the JSON."""
    if report:
        from plainfit.report import write_report

        with reporting_bad_input():
            write_report(finding, report)
    say_notes(note.message for note in finding.warnings)
    if json:
        say_json(finding.as_json() | more | {"report": report and str(report)})
        return
    say_paragraphs(finding.summary)
    for rows, left in tables:
        say()
        say_table(rows, left)
    if report or any(more.values()):
        say()
    if report:
        say(f"Wrote the report to {report}")
