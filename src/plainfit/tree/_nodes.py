"""A tree spelled out, node by node: as it is grown, pruned and read."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.intrinsics import float_bits
from plainfit._runtime.kernels import inline

LEAF = -1  # A leaf's children.
UNDEFINED = -2  # A leaf's feature and threshold.

# A node's kind says how to read the 64 bits of its rule. A row goes left if its value is:
THRESHOLD = 0  # at most the rule, as a float64;
BIT_SET = 1  # a category whose bit is set in the rule;
MEMBER_LIST = 2  # a category in the sorted `members[start:stop]`, the rule being that pair.

BIT_SET_SIZE = 64

NODE = np.dtype(
    [
        ("rule", np.uint64),
        ("left", np.int32),
        ("right", np.int32),
        ("feature", np.int32),
        ("kind", np.int16),
        ("missing_left", np.int16),
    ],
    align=True,
)

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

type Node = Any  # One NODE record.


class TreeArrays(NamedTuple):
    """A tree's nodes and what is known of each. A child always comes after its parent."""

    nodes: NDArray[np.void]
    values: NDArray[np.float64]  # (n_nodes, n_outputs × most classes): class shares or predictions
    weights: NDArray[np.float64]
    impurities: NDArray[np.float64]
    n_samples: NDArray[np.int32]
    members: NDArray[np.uint32]


@inline
def make_leaf(node: Node) -> None:
    node.left, node.right, node.feature = LEAF, LEAF, UNDEFINED
    node.kind, node.rule, node.missing_left = THRESHOLD, 0, False


@inline
def hash_float(value: float, n_bits: int) -> Any:
    bits = float_bits(value)
    return ((bits ^ (bits >> np.uint64(32))) * _HASH_MULTIPLIER) >> np.uint64(64 - n_bits)


@inline
def pack(high: Any, low: Any) -> np.uint64:
    """Two 32-bit numbers as one, which sorts by the first."""
    return (np.uint64(high) << np.uint64(32)) | np.uint64(low)


@inline
def high_half(pair: Any) -> Any:
    return np.uint32(pair >> np.uint64(32))


@inline
def low_half(pair: Any) -> Any:
    return np.uint32(pair & np.uint64(0xFFFFFFFF))
