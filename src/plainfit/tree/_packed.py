"""How fitted trees lie in memory: small, and ready for prediction.

A node takes 16 bytes, and its two children lie side by side. What is known of a node's training
rows is its record. A single tree has a record for each node. A forest's tree has them for its
leaves alone, and leaves that are alike share one.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import row_slices
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import count_threads
from plainfit._runtime.kernels import inline
from plainfit._runtime.simd.vector import aligned_zeros
from plainfit._runtime.threads import parallel_map

# A row moves `step` nodes ahead, and one more if the node's test sends it right. A leaf has no step
# and no test, so a row that has arrived stays there. Its rule is pack(1 + sole class, record).
PACKED_NODE = np.dtype([("rule", np.uint64), ("step", np.uint32), ("test", np.uint32)], align=True)

# A test is a column's index, followed by a bit for each thing that sends a row right:
ABOVE_THRESHOLD, IS_MISSING, OUTSIDE_BIT_SET, OUTSIDE_LIST = 1, 2, 4, 8
TEST_BITS = 4
MAX_FEATURES = 1 << (32 - TEST_BITS)

# Rows of values longer than this are worth skipping when all that they hold is one class.
SHORT_VALUES = 2

# How a split's record follows from those of its children, if it does.
NOT_POOLED, POOLED_SQUARES, POOLED_ENTROPY = range(3)

_NODES_PER_BATCH = 1 << 16


class Packed(NamedTuple):
    """Tree after tree. Every index counts from the start of its own tree."""

    nodes: NDArray[np.void]
    numbers: NDArray[np.int32]  # Each node's index in `TreeArrays`.
    values: Floats  # This and the next three are the records.
    weights: Floats
    impurities: Floats
    n_samples: NDArray[np.int32]
    members: NDArray[np.uint32]
    poolings: NDArray[np.uint8]  # (n_trees,)
    starts: NDArray[np.int64]  # (n_trees + 1, 3), in nodes, records and members


NODES, RECORDS, MEMBERS = range(3)


@inline
def span(packed: Packed, tree: int, unit: int) -> slice:
    """Where a tree's NODES, RECORDS or MEMBERS lie."""
    return slice(packed.starts[tree, unit], packed.starts[tree + 1, unit])


@inline
def places_of(packed: Packed, tree: int) -> slice:
    """Where a tree lies in `nodes`. A gap before each root keeps siblings in one cache line."""
    return slice(packed.starts[tree, NODES] + tree + 1, packed.starts[tree + 1, NODES] + tree + 1)


def new_nodes(starts: NDArray[np.int64]) -> tuple[NDArray[np.void], NDArray[np.int32]]:
    """Empty `nodes` and `numbers`."""
    n_places = int(starts[-1, NODES]) + len(starts) - 1
    return aligned_zeros(n_places, PACKED_NODE), np.zeros(n_places, np.int32)


def new_packed(starts: NDArray[np.int64], n_values: int) -> Packed:
    _, n_records, n_members = starts[-1].tolist()
    return Packed(
        *new_nodes(starts),
        values=np.empty((n_records, n_values)),
        weights=np.empty(n_records),
        impurities=np.empty(n_records),
        n_samples=np.empty(n_records, np.int32),
        members=np.empty(n_members, np.uint32),
        poolings=np.empty(len(starts) - 1, np.uint8),
        starts=starts,
    )


def starts_of(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each tree starts and where the last ends, from a row of counts for each tree."""
    return np.concatenate([np.zeros_like(counts[:1]), counts.cumsum(axis=0)])


def some_trees(packed: Packed, first: int, stop: int) -> Packed:
    """A view of consecutive trees."""
    nodes, records, members = map(slice, packed.starts[first], packed.starts[stop])
    places = slice(nodes.start + first, nodes.stop + stop)
    return Packed(
        nodes=packed.nodes[places],
        numbers=packed.numbers[places],
        values=packed.values[records],
        weights=packed.weights[records],
        impurities=packed.impurities[records],
        n_samples=packed.n_samples[records],
        members=packed.members[members],
        poolings=packed.poolings[first:stop],
        starts=packed.starts[first : stop + 1] - packed.starts[first],
    )


def join(parts: Sequence[Packed], n_jobs: int | None = None) -> Packed:
    """The trees of all the parts, in order, in memory that is aligned."""
    if len(parts) == 1 and not parts[0].nodes.ctypes.data % (2 * PACKED_NODE.itemsize):
        return parts[0]
    counts = np.concatenate([part.starts[1:] - part.starts[:-1] for part in parts])
    joined = new_packed(starts_of(counts), parts[0].values.shape[1])
    bounds = list(pairwise(np.cumsum([0, *(len(part.poolings) for part in parts)])))

    def copy(index: int) -> None:
        targets: Any = some_trees(joined, *bounds[index])
        sources: Any = parts[index]
        for target, source in zip(targets[:-1], sources[:-1], strict=True):
            target.view(np.uint8)[...] = source.view(np.uint8)  # As records, it would hold the GIL.

    parallel_map(copy, range(len(parts)), count_threads(n_jobs, work=4 * len(joined.nodes)))
    return joined


def map_batches(task: Callable[[int, int, int], None], packed: Packed) -> None:
    """Call `task(first, stop, most_nodes)` for batches of trees that are each worth a call."""
    sizes = np.diff(packed.starts[:, NODES])
    batches = row_slices(len(sizes), _NODES_PER_BATCH * len(sizes) // len(packed.nodes))
    parallel_map(
        lambda batch: task(batch.start, batch.stop, sizes[batch].max()),
        batches,
        count_threads(work=10 * len(packed.nodes)),
    )
