"""Which rows each tree learns from. A tree's seed gives its bag again, so bags are not kept."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.features import Matrix
from plainfit._data.parameters import check_integer, check_number, is_integer, refuse
from plainfit._data.state import State, require, stored_array
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import kernel
from plainfit._runtime.random import RandomStream, random_below, random_bits, random_stream

MAX_DRAWS = 2**53  # Counts stay exact in float64.

_BAG_STREAM = 1 << 40  # Keeps a tree's bag apart from the stream that draws its columns.
_CHECKED_CELLS = 1 << 14
_DRAWS_WORTH_A_MULTINOMIAL = 10  # For each row; from there on, drawing one by one is slower.


@dataclass(frozen=True)
class Bagging:
    """Draws `n_draws` rows with replacement, in proportion to their weights; with 0, takes all."""

    n_rows: int
    n_draws: int
    weights: Floats | None
    checksum: int  # To notice other rows than those of the fit.

    def weigh_rows(self, seeds: Sequence[int]) -> Floats:
        """The rows' weights in each seed's tree: with a bootstrap, how often they are drawn."""
        counts = np.zeros((len(seeds), self.n_rows))
        if not self.n_draws:
            counts[:] = 1 if self.weights is None else self.weights
        elif self.weights is None and self.n_draws < _DRAWS_WORTH_A_MULTINOMIAL * self.n_rows:
            _draw_evenly(np.array(seeds, np.uint64) + _BAG_STREAM, self.n_draws, counts)
        else:
            weights = np.ones(self.n_rows) if self.weights is None else self.weights
            rows = np.flatnonzero(weights)
            for seed, drawn in zip(seeds, counts, strict=True):
                # Unlike Generator, RandomState gives the same numbers in every NumPy release.
                generator = np.random.RandomState(np.random.PCG64(seed))
                drawn[rows] = generator.multinomial(self.n_draws, weights[rows] / weights.sum())
        return counts

    def left_out(self, seed: int) -> NDArray[np.uint32]:
        """The rows that have weight but were not drawn."""
        is_out = self.weigh_rows([seed])[0] == 0
        is_out &= True if self.weights is None else self.weights > 0
        return np.flatnonzero(is_out).astype(np.uint32)

    def is_same_as(self, other: "Bagging") -> bool:
        return all(
            np.array_equal(value, getattr(other, name)) for name, value in vars(self).items()
        )


def plan_bagging(
    X: Matrix, y: NDArray[Any], weights: Floats | None, bootstrap: bool, max_samples: Any
) -> Bagging:
    n_rows = y.shape[1]
    n_counted = n_rows if weights is None else int(np.count_nonzero(weights))
    total = n_rows if weights is None else weights.sum()
    n_draws = count_draws(n_counted, total, bootstrap, max_samples)
    if weights is not None:
        is_even = n_draws and weights.min() == weights.max()
        weights = None if is_even else weights.copy()
    return Bagging(n_rows, int(min(n_draws, MAX_DRAWS)), weights, checksum(X, y))


def count_draws(n_counted: int, total_weight: float, bootstrap: bool, max_samples: Any) -> int:
    """How many rows a tree draws, from the `n_counted` that have weight."""
    if not bootstrap:
        if max_samples is not None:
            raise refuse("max_samples", max_samples, "None when bootstrap is False")
        return 0
    if max_samples is None:
        return n_counted
    if is_integer(max_samples):
        return check_integer("max_samples", max_samples, at_least=1)
    # Weights that add up to less than their number are shares, not counts of rows.
    total = max(total_weight, n_counted)
    return max(1, int(check_number("max_samples", max_samples, above=0) * total))


def checksum(X: Matrix, y: NDArray[Any]) -> int:
    """Of all of y, and of some rows from all over X: reading the whole would slow the fit."""
    rows = X[:: 1 + X.shape[0] * X.shape[1] // _CHECKED_CELLS]
    cells = np.array(
        rows if isinstance(rows, np.ndarray) else rows.toarray(), np.float64, order="C"
    )
    cells[np.isnan(cells)] = np.inf  # NaN has many spellings, as zero has two.
    return zlib.crc32((cells + 0.0).data, zlib.crc32(y.data))


def import_bagging(state: State) -> Bagging:
    n_rows, n_draws = state["n_rows"], state["n_draws"]
    is_whole = all(type(each) is int for each in (n_rows, n_draws, state["checksum"]))
    require(is_whole and n_rows > 0 and 0 <= n_draws <= MAX_DRAWS, "the bootstrap is impossible")
    weights = state["weights"]
    if weights is not None:
        weights = stored_array(state, "weights", np.float64, (n_rows,))
        require(weights.min() >= 0 and weights.any(), "the rows' weights are impossible")
    return Bagging(n_rows, n_draws, weights, state["checksum"])


def tree_seeds(forest_seed: int, n_trees: int) -> list[int]:
    """The first seeds are the same for any `n_trees`, so a forest can grow in stages."""
    seeds = np.empty(n_trees, np.uint32)
    _fill_seeds(random_stream(forest_seed), seeds)
    return list(seeds.tolist())


@kernel
def _fill_seeds(stream: RandomStream, seeds: NDArray[np.uint32]) -> None:
    for tree in range(len(seeds)):
        seeds[tree] = random_bits(stream) >> np.uint64(32)


@kernel
def _draw_evenly(streams: NDArray[np.uint64], n_draws: int, counts: Floats) -> None:
    for tree in range(len(counts)):
        stream = streams[tree : tree + 1]
        for _ in range(n_draws):
            counts[tree, np.uint64(random_below(stream, counts.shape[1]))] += 1
