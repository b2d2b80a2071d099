"""The settings that kernels need."""

from typing import Any, NamedTuple

from plainfit._runtime.kernels import inline


class Limits(NamedTuple):
    """A tree's parameters as plain numbers. Weights and losses are in the units of its own rows."""

    max_depth: int
    max_leaves: int
    max_features: int
    min_samples_split: int
    min_samples_leaf: int
    min_weight_leaf: float
    min_gain: float
    best_first: bool
    random_cuts: bool
    exact: bool  # Try every cut, rather than those between buckets.


@inline
def leaves_enough(left: Any, total: float, least: float) -> Any:
    """Whether a cut leaves at least `least` on both sides; for one cut, or a vector of them."""
    return (left >= least) & (total - left >= least)
