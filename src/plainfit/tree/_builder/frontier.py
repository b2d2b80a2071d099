"""The splits whose children are still to be opened."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.kernels import inline, subroutine

# A node to open: its rows are `rows[start:stop]`.
TASK = np.dtype([(name, np.int64) for name in ("parent", "is_left", "depth", "start", "stop")])

# A split that waits for its turn, in best-first growth.
OFFER = np.dtype(
    [("merit", np.float64)]
    + [(name, np.int64) for name in ("parent", "depth", "start", "middle", "stop")]
)

Records = NDArray[Any]


@inline
def write_task(task: Any, parent: int, is_left: bool, depth: int, start: int, stop: int) -> None:
    task.parent = parent
    task.is_left = is_left
    task.depth = depth
    task.start = start
    task.stop = stop


@inline
def push_children(stack: Records, n_tasks: int, offer: Any) -> int:
    """Push both sides of a split, the left on top, and return the new number of tasks."""
    write_task(stack[n_tasks], offer.parent, False, offer.depth, offer.middle, offer.stop)
    write_task(stack[n_tasks + 1], offer.parent, True, offer.depth, offer.start, offer.middle)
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
