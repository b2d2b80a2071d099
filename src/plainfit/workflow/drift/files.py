"""Two tables, with their columns matched and read alike."""

from contextlib import suppress
from dataclasses import replace

import polars as pl

from plainfit.tables.inference import read_columns
from plainfit.tables.markers import MISSING_LABELS
from plainfit.tables.raw import RawTable, TableError, listed, quoted
from plainfit.tables.readings import Reading, read_column
from plainfit.tables.spelling import find_columns, match_labels, match_names
from plainfit.workflow.drift.parts import Parts

_LABELS = Reading("category", MISSING_LABELS)
_WORDS = ("category", "text")


def two_tables(
    reference: RawTable, current: RawTable, features: list[str], drop: list[str]
) -> Parts:
    twins = match_names(current, reference.cells.columns)
    current.cells = current.cells.rename({twin: name for name, twin in twins.items()})
    current.coded = [name for name, twin in twins.items() if twin in current.coded]
    added = [name for name in current.cells.columns if name not in twins]
    either = replace(reference, cells=pl.DataFrame(schema=[*reference.cells.columns, *added]))
    dropped = set(find_columns(either, drop, "to drop"))
    wanted = find_columns(reference, features, "to compare") or reference.cells.columns
    wanted = [name for name in wanted if name not in dropped]
    shared = [name for name in wanted if name in twins]
    if not shared:
        raise current.error(
            f"it has no column to compare with {reference.name}, whose columns are "
            f"{listed(wanted)}. Check that both have their header."
        )
    before, readings = read_columns(reference, shared)
    labelled = [
        name for name in shared if readings[name].kind == "category" and before[name].count()
    ]
    after, own_readings = _read_current(current, labelled, readings)
    pairs = [
        _read_alike(reference, current, before[name], after[name], readings, own_readings[name])
        for name in shared
    ]
    before, after = (pl.DataFrame(list(side)) for side in zip(*pairs, strict=True))
    parts = Parts(reference.name, before, {current.name: after}, before, readings)
    parts.gone = [name for name in wanted if name not in twins]
    parts.added = [] if features else [name for name in added if name not in dropped]
    return parts


def _read_current(
    table: RawTable, labelled: list[str], readings: dict[str, Reading]
) -> tuple[pl.DataFrame, dict[str, Reading]]:
    """It may have been saved another way, so it speaks for itself unless it leaves things open."""
    options, n_notes = table.options, len(table.notes)
    table.options = replace(options, categorical=labelled)
    try:
        return read_columns(table, list(readings))
    except TableError:
        del table.notes[n_notes:]
        columns = [read_column(table, name, reading) for name, reading in readings.items()]
        return pl.DataFrame(columns), dict(readings)
    finally:
        table.options = options


def _read_alike(
    reference: RawTable,
    current: RawTable,
    before: pl.Series,
    after: pl.Series,
    readings: dict[str, Reading],
    own: Reading,
) -> tuple[pl.Series, pl.Series]:
    """One column of each table in one kind, which is left in `readings`."""
    name, reading = before.name, readings[before.name]
    if not before.count():
        readings[name] = own
        return after.clear(len(before)), after
    if own != reading and (own.kind != reading.kind or own.kind in _WORDS):
        with suppress(TableError):
            after, own = read_column(replace(current, notes=[]), name, reading), reading
    if own.kind != reading.kind:
        message = (
            f"Column {quoted(name)} is a {reading.kind} column in {reference.name} but a "
            f"{own.kind} column here. Its cells were compared as they are written."
        )
        current.note("changed_kind", message, name)
        before, after = (read_column(each, name, _LABELS) for each in (reference, current))
        readings[name] = _LABELS
    if readings[name].kind == "category":
        known = before.drop_nulls().unique().to_list()
        after = match_labels(replace(current, notes=[]), after, known)
    return before, after
