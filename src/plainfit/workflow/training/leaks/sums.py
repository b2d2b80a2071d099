"""A target that is some columns added up, such as a total beside its parts."""

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit.tables.raw import quoted

_MOST_COLUMNS, _ROWS_A_COLUMN = 200, 4
_ROUNDING = 0.002  # Of the target's spread.


def find_sum(columns: dict[str, Floats], target: Floats) -> tuple[list[str], str] | None:
    """The columns and their formula, if least squares finds whole signs that leave nothing over."""
    names = [name for name, values in columns.items() if np.isnan(values).mean() <= 0.05]
    if not 2 < len(names) <= _MOST_COLUMNS:
        return None
    X = np.column_stack([columns[name] for name in names])
    is_whole = ~np.isnan(X).any(axis=1)
    if is_whole.sum() < _ROWS_A_COLUMN * len(names):
        return None
    X, y = X[is_whole] - X[is_whole].mean(axis=0), target[is_whole] - target[is_whole].mean()
    scales = np.where(X.any(axis=0), np.abs(X).max(axis=0), 1)
    signs = np.round(np.linalg.lstsq(X / scales, y, rcond=None)[0] / scales).clip(-1, 1)
    parts = np.flatnonzero(signs)
    if len(parts) < 2 or np.abs(y - X @ signs).mean() > _ROUNDING * np.abs(y).mean():
        return None
    terms = [f"{'+' if signs[k] > 0 else '-'} {quoted(names[k])}" for k in parts]
    return [names[k] for k in parts], " ".join(terms).removeprefix("+ ")
