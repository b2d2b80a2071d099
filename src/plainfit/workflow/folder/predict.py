"""Predictions for a folder. Workers make them, and this process writes a few parts at a time."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from plainfit._dask.scheduler import connected
from plainfit._dask.tasks import computed, kept, later, shared
from plainfit.tables.raw import Note
from plainfit.workflow.folder.files import Folder, Part
from plainfit.workflow.output import write_parts
from plainfit.workflow.predict import predict_rows

_MOST_PARTS_AT_ONCE = 8


def write_predictions(
    model: Any, folder: Folder, out: Path, scheduler: str, interval: float | None
) -> tuple[list[str], list[Note]]:
    """Return the new columns' names, and the notes. Of notes alike, the first stands for all."""
    if out.resolve().is_relative_to(folder.path):
        raise ValueError(f"--out {out} would become a part of {folder.name}. Write it elsewhere.")
    parts = folder.parts(len(folder.schema) + len(getattr(model, "classes_", ())))
    added: list[str] = []
    notes: dict[Any, Note] = {}

    def frames(n_at_once: int) -> Iterator[pl.DataFrame]:
        (sent,) = kept([shared(model)])
        for first in range(0, len(parts), n_at_once):
            some = parts[first : first + n_at_once]
            results = computed([later(partial(_predict, part, interval), sent) for part in some])
            for rows, added[:], found in results:
                for note in found:
                    notes.setdefault((note.kind, *note.columns), note)
                yield rows

    with connected(scheduler) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # The model, which is sent once.
        write_parts(frames(min(sum(client.nthreads().values()), _MOST_PARTS_AT_ONCE)), out)
    return added, list(notes.values())


def _predict(part: Part, interval: float | None, model: Any) -> tuple[Any, list[str], list[Note]]:
    table = part.open()
    rows, added = predict_rows(model, table, interval)
    return (
        rows,
        added,
        [each._replace(message=f"{table.name}: {each.message}") for each in table.notes],
    )
