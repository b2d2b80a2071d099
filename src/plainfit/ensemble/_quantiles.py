"""Quantile regression forests (Meinshausen, Journal of Machine Learning Research 7, 2006).

Each tree shares one vote among the training rows in the leaf that a new row reaches. Those votes
are a distribution over the training targets, whose quantiles are the prediction.
"""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from plainfit._data.blocks import row_slices
from plainfit._data.state import State, require, stored_array
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import count_threads
from plainfit._runtime.kernels import kernel
from plainfit._runtime.threads import parallel_map
from plainfit.tree._descent import Indices
from plainfit.tree._nodes import LEAF
from plainfit.tree._trees import Trees

_VOTES_PER_BLOCK = 1 << 21
_ROUNDING = 1e-12


class KeptTargets:
    """The training rows that have weight.

    y : (n_outputs, n_rows); weights : (n_rows,); leaves : (n_trees, n_rows)
    """

    def __init__(self, y: Floats, weights: Floats, leaves: Indices, trees: Trees) -> None:
        self.y, self.weights, self.leaves = y, weights, leaves
        self.first_nodes = trees.node_starts

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_ballots"}

    def _membership(self, leaves: Indices) -> Any:
        """A sparse (n_rows, nodes of all trees) matrix with a 1 at each row's leaves."""
        n_trees, n_rows = leaves.shape
        columns = (leaves.T + self.first_nodes[:-1]).ravel()
        entries = np.ones(len(columns)), columns, n_trees * np.arange(n_rows + 1)
        return scipy.sparse.csr_array(entries, (n_rows, self.first_nodes[-1]))

    @cached_property
    def _ballots(self) -> list[tuple[Floats, Any]]:
        """For each output: its distinct targets in order, and each leaf's vote for each of them."""
        ballots = []
        members = self._membership(self.leaves).T
        for y in self.y:
            targets, ranks = np.unique(y, return_inverse=True)
            votes = scipy.sparse.csr_array((self.weights, ranks, np.arange(len(y) + 1)))
            votes = (members @ votes).tocsr()
            votes.data /= np.repeat(votes.sum(axis=1), np.diff(votes.indptr))
            ballots.append((targets, votes))
        return ballots

    def quantiles(self, leaves: Indices, levels: Floats, n_jobs: int | None) -> Floats:
        """The quantiles for rows that reach these leaves: (n_rows, n_outputs, n_levels)."""
        n_trees, n_rows = leaves.shape
        result, ballots = np.empty((len(self.y), n_rows, len(levels))), self._ballots
        largest_leaf = max(np.diff(votes.indptr).max() for _, votes in ballots)
        most_votes = int(min(n_trees * largest_leaf, self.y.shape[1]))

        def fill(rows: slice) -> None:
            reached = self._membership(leaves[:, rows])
            for (targets, votes), quantiles in zip(ballots, result, strict=True):
                cast = reached @ votes
                cast.sort_indices()
                starts = cast.indptr.astype(np.intp)
                _fill_quantiles(starts, targets[cast.indices], cast.data, levels, quantiles[rows])

        n_threads = count_threads(n_jobs, work=100 * n_rows * n_trees)
        block_rows = min(_VOTES_PER_BLOCK // max(most_votes, n_trees), -(-n_rows // n_threads))
        parallel_map(fill, row_slices(n_rows, block_rows), n_threads)
        return result.transpose(1, 0, 2)

    def export(self) -> State:
        return {"y": self.y, "weights": self.weights, "leaves": self.leaves}


def import_kept_targets(state: State, trees: Trees) -> KeptTargets:
    y = stored_array(state, "y", np.float64, (len(trees.n_classes), None))
    weights = stored_array(state, "weights", np.float64, y.shape[1:])
    leaves = stored_array(state, "leaves", np.uint32, (len(trees), y.shape[1]))
    require((weights > 0).all(), "a kept target has no weight")
    for tree, reached in zip(trees, leaves, strict=True):
        is_covered = np.array_equal(np.unique(reached), np.flatnonzero(tree.children_left == LEAF))
        require(is_covered, "the kept targets do not match the leaves")
    return KeptTargets(y, weights, leaves, trees)


@kernel
def _fill_quantiles(
    starts: NDArray[np.intp], targets: Floats, votes: Floats, levels: Floats, quantiles: Floats
) -> None:
    """For each row, the least target at which its votes reach each level."""
    for row in range(len(quantiles)):
        first, last = starts[row], starts[row + 1] - 1
        for entry in range(first, last):
            votes[entry + 1] += votes[entry]
        for j in range(len(levels)):
            entry, wanted = first, levels[j] * votes[last] * (1 - _ROUNDING)
            while entry < last and votes[entry] < wanted:
                entry += 1
            quantiles[row, j] = targets[entry]
