"""Which columns a model relies on."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from plainfit._runtime.progress import progress_bar
from plainfit.workflow.results import Importance
from plainfit.workflow.training import scores as scoring
from plainfit.workflow.training.assessment import outputs_for
from plainfit.workflow.training.rows import Indices, Rows

_PREDICTIONS = 150_000  # For all columns together.
_FEWEST_ROWS, _MOST_ROWS, _MOST_SHUFFLES = 100, 5000, 10


def permutation_importances(model: Any, rows: Rows, verbose: int) -> list[Importance]:
    """How much the log loss or RMSE of unseen rows rises when each column is shuffled."""
    n_each = int(np.clip(_PREDICTIONS // rows.columns.width, _FEWEST_ROWS, _MOST_ROWS))
    rows = rows.sample(n_each)
    n_shuffles = min(n_each // len(rows), _MOST_SHUFFLES)
    repeated, blocks = rows[np.tile(np.arange(len(rows)), n_shuffles)], rows.blocks()
    rng = np.random.default_rng(0)
    donors = np.concatenate([rng.permutation(len(rows)) for _ in range(n_shuffles)])
    outputs = outputs_for(model, rows)
    before = scoring.row_losses(rows.target, outputs)
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights

    def judge(column: pl.Series) -> Importance:
        shuffled = replace(repeated, columns=repeated.columns.with_columns(column[donors]))
        losses = scoring.row_losses(shuffled.target, outputs_for(model, shuffled))
        both = np.array([losses.reshape(n_shuffles, -1).mean(axis=0), before])

        def rise(some: Indices) -> float:
            means = np.average(both[:, some], axis=1, weights=weights[some])
            after, unshuffled = np.sqrt(means) if outputs.ndim == 1 else means
            return float(after - unshuffled)

        left_out, value = scoring.leave_each_block_out(rise, blocks), rise(np.arange(len(rows)))
        reach = scoring.quantile_95(left_out) * scoring.standard_error(left_out)
        return Importance(column.name, value, value - reach, value + reach)

    found = []
    with progress_bar("Shuffling columns", rows.columns.width, show=verbose) as advance:
        for column in rows.columns:
            found.append(judge(column))
            advance()
    return sorted(found, key=lambda each: -each.rise)
