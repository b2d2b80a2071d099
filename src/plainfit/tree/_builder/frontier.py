"""The splits whose children are still to be opened."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.kernels import inline, subroutine

NO_PARENT = -1

# A node to open: its rows are `rows[start:stop]`. Its seed comes from its parent's, so that it
# draws the same columns whenever it is opened, and on whichever thread.
TASK = np.dtype(
    [(name, np.int64) for name in ("parent", "is_left", "depth", "start", "stop", "seed")]
)

# A split that waits for its turn, in best-first growth.
OFFER = np.dtype(
    [("merit", np.float64)]
    + [(name, np.int64) for name in ("parent", "depth", "start", "middle", "stop", "seed")]
)

type Records = NDArray[Any]


@inline
def push_children(stack: Records, n_tasks: int, offer: Any) -> int:
    """Push both sides of a split, the left on top, and return the new number of tasks."""
    right, left = stack[n_tasks], stack[n_tasks + 1]
    left.parent = right.parent = offer.parent
    left.depth = right.depth = offer.depth
    left.is_left, left.start, left.stop = True, offer.start, offer.middle
    right.is_left, right.start, right.stop = False, offer.middle, offer.stop
    left.seed, right.seed = offer.seed, ~offer.seed
    return n_tasks + 2


# The offers are a binary heap in `heap[1:]`, the best on top. `heap[0]` is the one in hand.


@subroutine
def push_offer(heap: Records, n_offers: int) -> None:
    hole = n_offers + 1
    while hole > 1 and heap[hole >> 1].merit < heap[0].merit:
        heap[hole] = heap[hole >> 1]
        hole >>= 1
    heap[hole] = heap[0]


@subroutine
def pop_offer(heap: Records, n_offers: int) -> None:
    heap[0] = heap[1]
    hole = 1
    while 2 * hole < n_offers:
        child = 2 * hole
        child += child + 1 < n_offers and heap[child + 1].merit > heap[child].merit
        if heap[child].merit <= heap[n_offers].merit:
            break
        heap[hole], hole = heap[child], child
    heap[hole] = heap[n_offers]
