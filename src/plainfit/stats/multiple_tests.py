"""Corrections that hold the chance of any false finding among several tests to alpha."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.parameters import check_number
from plainfit._runtime.arrays import Floats
from plainfit.stats._inputs import as_probabilities


class Corrected(NamedTuple):
    """For each test: whether it is significant, its adjusted p, and the level for its raw p."""

    significant: NDArray[np.bool_]
    adjusted: Floats
    level: Floats


def bonferroni(p_values: Any, alpha: float = 0.05) -> Corrected:
    """Test each of k p-values at the level alpha / k.

    Examples
    --------
    >>> bonferroni([0.01, 0.04]).significant
    array([ True, False])
    """
    p, alpha = _check(p_values, alpha)
    level = np.full(len(p), alpha / len(p))
    return Corrected(p <= level, np.minimum(p * len(p), 1), level)


def holm(p_values: Any, alpha: float = 0.05) -> Corrected:
    """Test the smallest p-value at alpha / k, the next at alpha / (k − 1), and on until one fails.

    It is as safe as `bonferroni`, and finds at least as much (Holm, 1979).

    Examples
    --------
    >>> holm([0.01, 0.04]).significant
    array([ True,  True])
    """
    p, alpha = _check(p_values, alpha)
    order, remaining = p.argsort(kind="stable"), np.arange(len(p), 0, -1)
    level = alpha / remaining
    significant = np.logical_and.accumulate(p[order] <= level)
    adjusted = np.minimum(np.maximum.accumulate(p[order] * remaining), 1)
    rank = order.argsort()
    return Corrected(significant[rank], adjusted[rank], level[rank])


def _check(p_values: Any, alpha: float) -> tuple[Floats, float]:
    return as_probabilities(p_values, "p_values"), check_number("alpha", alpha, above=0, below=1)
