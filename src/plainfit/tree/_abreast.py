"""The quickest way down a tree that has only thresholds, for consecutive rows with no NaN.

A few rows step down side by side, with no branch, until none of them moves. Those that arrive early
mark time, which costs less than the convoy's bookkeeping.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import inline, subroutine
from plainfit._runtime.loops import keep_loop_plain, keep_own_registers
from plainfit.tree._descent import Places, is_above
from plainfit.tree._packed import ABOVE_THRESHOLD, TEST_BITS

ABREAST = 16


@subroutine
def descend_abreast(nodes: NDArray[Any], root: int, X: Floats, n_rows: int, leaves: Places) -> None:
    """Fill in the leaves of the first rows of X, which are at least ABREAST."""
    keep_own_registers()
    for start in range(0, n_rows, ABREAST):
        first = min(start, n_rows - ABREAST)
        rows, places = X[first:], leaves[first:]
        for lane in range(ABREAST):
            places[lane] = root
        while _step(nodes, rows, places):
            pass


@inline
def _step(nodes: NDArray[Any], rows: Floats, places: Places) -> Any:
    """Return whether any moved."""
    steps = np.uint32(0)
    for lane in range(ABREAST):
        keep_loop_plain()
        node = nodes[places[lane]]
        is_right = is_above(node.rule, rows[lane, np.uint32(node.test >> TEST_BITS)])
        steps |= node.step
        places[lane] += node.step + np.uint64(node.test & ABOVE_THRESHOLD & is_right)
    return steps
