"""`measure_drift`."""

from collections.abc import Collection
from typing import Any

from plainfit._runtime.progress import progress_bar
from plainfit.tables.account import how_read
from plainfit.tables.raw import Note, RawTable, ReadOptions, listed, log_notes
from plainfit.tables.sources import open_table
from plainfit.tables.spelling import as_names, words_of
from plainfit.workflow.call import Call
from plainfit.workflow.drift.columns import ColumnDrift, compare, gravity
from plainfit.workflow.drift.files import two_tables
from plainfit.workflow.drift.parts import Parts
from plainfit.workflow.drift.periods import by_period
from plainfit.workflow.drift.result import DriftResult, summarise
from plainfit.workflow.features import REASONS, left_out_notes, reason_to_leave_out
from plainfit.workflow.finding import table_arguments

_FEW_ROWS = 100
_ROWS_TO_TELL_AN_IDENTIFIER = 20
_REASONS = {
    "identifier": REASONS["identifier"],
    "row_number": REASONS["row_number"],
    "clock": "the dates only move on with time",
    "counter": "time alone brings new values (--features would keep it)",
}
_CALENDAR_WORDS = {"year", "quarter", "month", "week", "period", "fiscal", "calendar"}
_MANY_KEYS = 100


def measure_drift(
    reference: Any,
    current: Any = None,
    *,
    by: str | None = None,
    period: str | None = None,
    baseline: Any = None,
    features: Collection[str] = (),
    drop: Collection[str] = (),
    verbose: int = 0,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    categorical: Collection[str] = (),
) -> DriftResult:
    """The population stability index of each column, between two tables or from period to period.

    Parameters
    ----------
    reference, current : a path, a pandas, Polars or Arrow frame, or a dict of columns
        Give both, or the first and `by`.
    by : str, optional
        A column of dates or labels that cuts the one table into periods.
    period : "hour", "day", "week", "month", "quarter" or "year", optional
        For dates. By default months, unless they would be very few or many.
    baseline : optional
        The label of the period that the others are compared with; by default the first.
    features : list of str, optional
        Compare exactly these. By default, all but identifiers and dates that move on with time.
    drop : list of str, optional
    verbose : int, default=0
        1 shows progress.
    encoding, sheet, decimal, date_order, categorical
        As for `read_table`.

    Returns
    -------
    DriftResult

    Examples
    --------
    >>> result = measure_drift({"plan": ["a", "b"] * 200}, {"plan": ["a", "b", "c", "c"] * 100})
    >>> result.verdict, result.columns[0].new_labels
    ('significant', ['c'])
    """
    options = ReadOptions(encoding, decimal, date_order, as_names(categorical), sheet)
    check_comparison(current, by, period, baseline)
    tables = [open_table(each, options) for each in (reference, current) if each is not None]
    result = drift_of(tables, by, period, baseline, as_names(features), as_names(drop), verbose)
    log_notes(result.warnings)
    return result


def check_comparison(current: Any, by: str | None, period: str | None, baseline: Any) -> None:
    if (current is None) == (by is None):
        raise ValueError("Give either a second table, or --by and a column of dates or periods.")
    if by is None and (period is not None or baseline is not None):
        raise ValueError("--period and --baseline go with --by. Leave them out for two tables.")


def drift_of(
    tables: list[RawTable],
    by: str | None,
    period: str | None,
    baseline: Any,
    features: list[str],
    drop: list[str],
    verbose: int,
) -> DriftResult:
    named = dict(zip(("reference", "current"), tables, strict=False))
    settings = {"by": by, "period": period, "baseline": baseline}
    call = Call.of(
        measure_drift, **table_arguments(**named), **settings, features=features, drop=drop
    )
    if by is None:
        for role, table in named.items():
            table.name = f"the {role} table" if table.origin.format == "data frame" else table.name
        parts = two_tables(tables[0], tables[1], features, drop)
    else:
        parts = by_period(tables[0], str(by), period, baseline, features, drop)

    if len(parts.reference) < 2:
        raise tables[0].error("the reference has a single row, which shows no distribution.")
    notes = _about_absent_columns(parts)
    names = parts.reference.columns if features else _worth_comparing(tables[0], parts, notes)
    columns = _compare_all(parts, names, verbose)
    return DriftResult(
        columns=columns,
        reference=parts.reference_name,
        reference_rows=len(parts.reference),
        periods={label: len(part) for label, part in parts.compared.items()},
        by=parts.by,
        period=parts.period,
        gone=parts.gone,
        added=parts.added,
        summary=summarise(columns, parts),
        warnings=[*notes, *_about_small_parts(parts), *_reading_notes(tables)],
        accounts=list(map(how_read, tables)),
        call=call,
    )


def _compare_all(parts: Parts, names: list[str], verbose: int) -> list[ColumnDrift]:
    tests, columns = len(names) * len(parts.compared), []
    with progress_bar("Comparing columns", len(names), show=verbose) as advance:
        for name in names:
            compared = {label: part[name] for label, part in parts.compared.items()}
            kind = parts.readings[name].kind
            columns.append(compare(parts.reference[name], compared, kind, tests))
            advance()
    return sorted(columns, key=lambda each: gravity(each.psi), reverse=True)


def _worth_comparing(table: RawTable, parts: Parts, notes: list[Note]) -> list[str]:
    """Identifiers and time stamps always differ, and would raise an alarm every time."""
    reasons = {name: _reason_to_skip(parts, name) for name in parts.reference.columns}
    if None not in reasons.values():
        raise table.error(
            f"it has only identifiers and time stamps ({listed(reasons)}). To compare them all the "
            "same, name them in --features."
        )
    notes += left_out_notes(reasons, _REASONS)
    return [name for name, reason in reasons.items() if reason is None]


def _reason_to_skip(parts: Parts, name: str) -> str | None:
    column, reading = parts.sample[name], parts.readings[name]
    if reading.kind == "date":
        first, last = parts.reference[name].min(), parts.reference[name].max()
        others = (part[name].drop_nulls() for part in parts.compared.values())
        inside: Any = (each.is_between(first, last).mean() for each in others if len(each))
        return "clock" if first is not None and any(share < 0.5 for share in inside) else None
    reason = reason_to_leave_out(column, reading)
    if reason in _REASONS and len(column) >= _ROWS_TO_TELL_AN_IDENTIFIER:
        return reason
    return "counter" if _counts_on(parts, name) else None


def _counts_on(parts: Parts, name: str) -> bool:
    """Whether a column such as "year" or "invoice_id" has values that are mostly new."""
    words, known = words_of(name), parts.reference[name].drop_nulls().unique()
    is_calendar = bool(words) and _CALENDAR_WORDS.issuperset(words)
    is_key = words[-1:] == ["id"] and parts.sample[name].n_unique() > _MANY_KEYS
    if not (is_calendar or is_key) or known.is_empty():
        return False
    others = (part[name].drop_nulls() for part in parts.compared.values())
    return any(2 * each.is_in(known.implode()).sum() < len(each) for each in others)


def _about_absent_columns(parts: Parts) -> list[Note]:
    current = next(iter(parts.compared))
    absent = ("gone", parts.gone, parts.reference_name), ("added", parts.added, current)
    return [
        Note(kind, names, f"Could not compare {listed(names, 20)}, found only in {table}.")
        for kind, names, table in absent
        if names
    ]


def _about_small_parts(parts: Parts) -> list[Note]:
    frames = {parts.reference_name: parts.reference} | parts.compared
    if not (small := [name for name, frame in frames.items() if len(frame) < _FEW_ROWS]):
        return []
    message = (
        f"With under {_FEW_ROWS} rows in {listed(small)}, only a large change can be told from "
        "chance there."
    )
    return [Note("few_rows", [], message)]


def _reading_notes(tables: list[RawTable]) -> list[Note]:
    if len(tables) == 1:
        return tables[0].notes
    return [
        note._replace(message=f"{table.name}: {note.message}")
        for table in tables
        for note in table.notes
    ]
