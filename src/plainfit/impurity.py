"""How mixed a set of labels is. Trees, metrics and statistics share these formulas."""

import math

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.kernels import inline


@inline
def gini(counts: NDArray[np.float64], total: float) -> float:
    """Σ p(1 − p), where p = count / total: the chance that two drawn labels differ."""
    impurity = 0.0
    for count in counts:
        share = count / total
        impurity += share * (1 - share)
    return impurity


@inline
def entropy(counts: NDArray[np.float64], total: float) -> float:
    """−Σ p log₂ p, where p = count / total: the bits needed to tell a drawn label."""
    bits = 0.0
    for count in counts:
        if count > 0:
            share = count / total
            bits -= share * math.log2(share)
    return bits
