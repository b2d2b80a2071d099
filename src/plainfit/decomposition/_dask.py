"""PCA on Dask's partitions: from their scatter, as for any tall data."""

from typing import Any

import numpy as np

from plainfit._dask.inputs import check_inputs
from plainfit._data.blocks import Block
from plainfit.decomposition._components import Components, select_components
from plainfit.decomposition._tall import axes_of


def components_on_partitions(model: Any, X: Any, sample_weight: Any) -> Components:
    rows: Any = check_inputs(model, X, None, sample_weight).partitions()
    n_samples, divisor = rows.n_rows, rows.n_rows - 1.0
    if sample_weight is not None:
        total = rows.total_weight
        n_fractions, spread = rows.total(_weight_sums, total)
        n_samples, divisor = (n_samples, spread) if n_fractions else (int(total), total - 1)

    def find_axes(count: int, share: float | None) -> Any:
        return axes_of(rows.scatter(), rows, count, share)

    return select_components(find_axes, rows.shape, n_samples, divisor, model._wanted(rows.shape))


def _weight_sums(block: Block, total: float) -> tuple[int, float]:
    weights = block.weights
    return int(np.count_nonzero(weights % 1)), float(weights @ (1 - weights / total))
