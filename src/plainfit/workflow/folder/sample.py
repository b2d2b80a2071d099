"""Rows from all over a folder. `train` reads the columns, tunes and scores on these."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from plainfit._dask.tasks import computed, later
from plainfit.tables.raw import RawTable
from plainfit.tables.spelling import find_columns
from plainfit.workflow.folder.files import Folder, Part, as_table
from plainfit.workflow.folder.fitting import Whole
from plainfit.workflow.training.request import Request
from plainfit.workflow.training.target import MOST_CLASSES

SAMPLE_ROWS, SAMPLE_CELLS = 250_000, 25_000_000
_PLACE = "plainfit's place of the row"


class _Drawn(NamedTuple):
    """What one part gives: random rows, and those with each class or with the least target."""

    rows: pl.DataFrame
    telling: pl.DataFrame
    n_labelled: int


def draw_sample(folder: Folder, request: Request) -> tuple[RawTable, Whole]:
    header = RawTable(folder.name, folder.options, pl.DataFrame(schema=folder.schema))
    (target,) = find_columns(header, [str(request.target)], "to predict")
    rate = min(SAMPLE_ROWS, SAMPLE_CELLS // len(folder.schema)) / folder.n_rows
    draw = partial(_draw, target, rate, request.seed)
    drawn = computed([later(partial(draw, part)) for part in folder.parts()])

    rows = pl.concat(each.rows for each in drawn)
    telling = _telling_rows(pl.concat(each.telling for each in drawn), target)
    lacking = telling.join(rows.select(target).unique(), target, "anti")
    rows = pl.concat([rows, lacking]).sort(_PLACE)
    name = folder.name if rate >= 1 else f"The sample of {folder.name}"
    whole = Whole(folder, rows[_PLACE].to_numpy(), sum(each.n_labelled for each in drawn))
    sample = as_table(rows.drop(_PLACE), name, folder.options)
    if rate < 1:
        sample.note(
            "sample",
            f"Settings and scores come from {len(rows):,} of the {folder.n_rows:,} rows, drawn at "
            "random from every file. Other notes count the rows of this sample.",
        )
        _close_row_numbers(sample, folder.n_rows, target, request)
    return sample, whole


def _draw(target: str, rate: float, seed: int, part: Part) -> _Drawn:
    cells = part.open().cells.with_columns(
        pl.int_range(part.start, part.start + pl.len(), dtype=pl.Int64).alias(_PLACE)
    )
    is_drawn = np.random.default_rng([seed, part.start]).random(len(cells)) < rate
    labelled = cells.drop_nulls(target)
    labelled = labelled.drop_nans(target) if cells[target].dtype.is_float() else labelled
    return _Drawn(cells.filter(is_drawn), _telling_rows(labelled, target), len(labelled))


def _telling_rows(rows: pl.DataFrame, target: str) -> pl.DataFrame:
    """A sample can miss a rare class, or the target of 0 that `--log-target` must allow for."""
    firsts = rows.unique(target, keep="first", maintain_order=True)
    return firsts if len(firsts) <= MOST_CLASSES else firsts.bottom_k(1, by=target)


def _close_row_numbers(sample: RawTable, n_rows: int, target: str, request: Request) -> None:
    """A sample of 1, 2, 3, … has gaps. Close them, so that `train` sees it and leaves it out.

    Of any other whole numbers in so narrow a range, a sample this large would repeat some.
    """
    named = [str(name) for name in request.roles.values() if name is not None]
    others = sample.cells.drop({target, *find_columns(sample, named, "to train with")})
    numbering = [
        column.rank("ordinal")
        for column in others
        if column.dtype.is_integer() and column.count() == column.n_unique() == len(column)
        if np.ptp(column.to_numpy()) < 2 * n_rows
    ]
    if not request.features and len(numbering) < others.width:
        sample.cells = sample.cells.with_columns(numbering)
