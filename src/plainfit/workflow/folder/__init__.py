"""`train` and `predict` on a folder of Parquet files, which a Dask cluster reads.

Only this file may be imported without the dask extra.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from plainfit._runtime.extras import require_extra
from plainfit.tables.options import ReadOptions
from plainfit.tables.raw import Note, RawTable
from plainfit.tables.sources import open_table

MODELS = ("linear", "forest")


@contextmanager
def opened_for_training(source: Any, reading: ReadOptions, asked: Any) -> Iterator[RawTable]:
    """The table; or with a scheduler a sample of it, whose `whole` fits models to all the rows.

    `asked` maps the names of `train`'s arguments to their values.
    """
    if asked["scheduler"] is None:
        yield open_table(source, reading)
        return
    if asked["model"] not in MODELS:
        raise ValueError("With --scheduler, choose --model linear or --model forest.")
    require_extra("dask", "--scheduler")
    from plainfit._dask.scheduler import connected
    from plainfit.workflow.folder.files import Folder
    from plainfit.workflow.folder.sample import draw_sample

    folder = Folder(source, reading)
    with connected(asked["scheduler"]):
        yield draw_sample(folder, asked)


def predict_folder(
    model: Any,
    source: Path,
    reading: ReadOptions,
    out: Path,
    scheduler: str,
    interval: float | None,
) -> tuple[int, list[str], list[Note]]:
    """Write every row with its prediction. Return their number, the new columns, and the notes."""
    require_extra("dask", "--scheduler")
    from plainfit.workflow.folder.files import Folder
    from plainfit.workflow.folder.predict import write_predictions

    folder = Folder(source, reading)
    return folder.n_rows, *write_predictions(model, folder, out, scheduler, interval)
