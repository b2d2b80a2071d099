"""`train` and `predict` on a folder of Parquet files, which a Dask cluster reads.

Only this file may be imported without the dask extra.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plainfit._runtime.extras import require_extra
from plainfit.tables.options import ReadOptions
from plainfit.tables.raw import Note, RawTable
from plainfit.tables.sources import open_table
from plainfit.workflow.training.request import Request

if TYPE_CHECKING:
    from plainfit.workflow.folder.fitting import Whole

MODELS = ("linear", "forest")


@contextmanager
def opened_for_training(
    source: Any, reading: ReadOptions, request: Request
) -> Iterator[tuple[RawTable, "Whole | None"]]:
    """The table; or with a scheduler a sample of it, and the whole to which models are fitted."""
    if request.scheduler is None:
        yield open_table(source, reading), None
        return
    if request.model not in MODELS:
        raise ValueError("With --scheduler, choose --model linear or --model forest.")
    require_extra("dask", "--scheduler")
    from plainfit._dask.scheduler import connected
    from plainfit.workflow.folder.files import Folder
    from plainfit.workflow.folder.sample import draw_sample

    folder = Folder(source, reading)
    with connected(request.scheduler):
        yield draw_sample(folder, request)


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
