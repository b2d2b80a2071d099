"""From the axes to PCA's components: how many, of what sign, and with what variance."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from plainfit._data.blocks import Rows
from plainfit._data.parameters import is_integer, refuse
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import single_threaded_blas
from plainfit.decomposition._axes import principal_axes
from plainfit.decomposition._evidence import likeliest_count
from plainfit.decomposition._spectrum import Axes, count_for_share

_SMALL_SIZES = range(1 << 11, 1 << 19)  # Below these, BLAS starts no threads.
_EPS = np.finfo(np.float64).eps


class Components(NamedTuple):
    """As `Axes`, with the squares along the axes left out. `divisor` makes squares variances."""

    directions: Floats
    squares: Floats
    left_out: float
    mean: Floats
    n_samples: int
    divisor: float


def find_components(X: Any, weights: Floats | None, wanted: Any) -> Components:
    """The components that PCA's `n_components` asks for."""
    find_axes = partial(principal_axes, Rows(X, weights=weights))
    # On little work, BLAS's threads spend longer waiting for each other than they save.
    with single_threaded_blas() if X.size in _SMALL_SIZES else nullcontext():
        return select_components(find_axes, X.shape, *_sample_size(weights, X.shape[0]), wanted)


def select_components(
    find_axes: Callable[[int, float | None], Axes],
    shape: tuple[int, int],
    n_samples: int,
    divisor: float,
    wanted: Any,
) -> Components:
    if n_samples < 2:
        raise ValueError("PCA needs two or more rows to find a variance, but has 1 sample.")
    n_rows, n_columns = shape
    count, share = _check_wanted(wanted, min(n_samples, n_columns), is_wide=n_samples < n_columns)
    directions, squares, total, mean = find_axes(count, share)

    has_all = len(squares) >= min(n_rows - 1, n_columns)
    rounding = (_EPS * (100 + n_columns)) ** 2 * total
    absent = np.zeros(max(0, count - len(squares)))
    squares = np.concatenate([np.where(squares > rounding, squares, 0), absent])
    if share is not None:
        count = count_for_share(squares, total, share) if total else 1
    elif isinstance(wanted, str):
        count = likeliest_count(squares, n_samples)
    # Beside a huge axis, the total less the kept would be all rounding.
    left_out = float(squares[count:].sum() if has_all else total - squares[:count].sum())
    directions = _completed(directions[: np.count_nonzero(squares[:count])], count)
    largest = directions[np.arange(count), abs(directions).argmax(axis=1)]
    directions = np.multiply(directions, np.sign(largest)[:, None], order="C")
    left_out = left_out if left_out > 0 and squares[:count].all() else 0.0
    return Components(directions, squares[:count], left_out, mean, n_samples, divisor)


def _sample_size(weights: Floats | None, n_rows: int) -> tuple[int, float]:
    if weights is None or not (weights % 1).any():
        n_samples = n_rows if weights is None else int(weights.sum())
        divisor = n_samples - 1.0
    else:  # These count no repeats, so only their ratios matter.
        n_samples, total = int(np.count_nonzero(weights)), weights.sum()
        divisor = float(weights @ (1 - weights / total))
    return n_samples, divisor


def _check_wanted(wanted: Any, most: int, is_wide: bool) -> tuple[int, float | None]:
    """The number of axes to find at most, and any share of the variance that would do."""
    is_estimated = isinstance(wanted, str) and wanted == "mle"
    if is_estimated and is_wide:
        raise ValueError(
            "n_components='mle' needs n_samples >= n_features. Give a number of "
            "components, or a share of the variance."
        )
    if wanted is None or is_estimated:
        return most, None
    if is_integer(wanted) and 0 <= wanted <= most:
        return int(wanted), None
    if isinstance(wanted, float | np.floating) and 0 < wanted < 1:
        return most, float(wanted)
    choices = f"between 0 and min(n_samples, n_features)={most}, a fraction, None or 'mle'"
    raise refuse("n_components", wanted, choices)


def _completed(directions: Floats, count: int) -> Floats:
    """Add directions of no variance. Any would do; these depend on the others' span alone."""
    if len(directions) == count:
        return directions
    extra = np.random.default_rng(0).normal(size=(count - len(directions), directions.shape[1]))
    for _ in range(2):
        extra = np.linalg.qr((extra - (extra @ directions.T) @ directions).T)[0].T
    return np.concatenate([directions, extra])
