"""The settings that kernels need."""

import math
import sys
from typing import Any, NamedTuple

from plainfit._runtime.kernels import compiled_methods, inline

ROUNDING = 1e-12  # Sums within this share of each other count as equal.

_LEAST_WEIGHT = sys.float_info.min


@compiled_methods
class Limits(NamedTuple):
    """A tree's parameters as plain numbers. `scaled_to` makes shares of its weight absolute."""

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
    all_buckets: bool  # Even in a small node, so that a weight acts exactly as repeated rows do.

    def scaled_to(self, weight: float, n_outputs: int) -> "Limits":
        return Limits(
            self.max_depth,
            self.max_leaves,
            self.max_features,
            self.min_samples_split,
            self.min_samples_leaf,
            max(self.min_weight_leaf * weight * (1 - ROUNDING), _LEAST_WEIGHT),
            self.min_gain * weight * n_outputs if self.min_gain else -math.inf,
            self.best_first,
            self.random_cuts,
            self.exact,
            self.all_buckets,
        )


@inline
def leaves_enough(left: Any, total: float, least: float) -> Any:
    """Whether a cut leaves at least `least` on both sides; for one cut, or a vector of them."""
    return (left >= least) & (total - left >= least)
