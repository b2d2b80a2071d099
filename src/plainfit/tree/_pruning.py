"""Minimal cost-complexity pruning: the subtree with the least risk + alpha × leaves."""

import heapq
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import kernel
from plainfit.tree._nodes import LEAF, TreeArrays, make_leaf

_ROUNDING = 1e-11  # So that an alpha taken from the path prunes the link that it came from.


def _risks(tree: TreeArrays) -> Floats:
    """What each node would add to the tree's impurity if it were a leaf."""
    return tree.impurities * (tree.weights / tree.weights[0])


def prune(tree: TreeArrays, alpha: float) -> TreeArrays:
    """Return the smallest subtree of least cost."""
    nodes, is_kept = tree.nodes.copy(), np.zeros(len(tree.nodes), np.bool_)
    _cut_costly_branches(nodes, _risks(tree), alpha, is_kept)
    nodes, new_index = nodes[is_kept], is_kept.cumsum() - 1
    for side in ("left", "right"):
        nodes[side] = np.where(nodes[side] == LEAF, LEAF, new_index[nodes[side]])
    return TreeArrays(
        nodes=nodes,
        values=tree.values[is_kept],
        weights=tree.weights[is_kept],
        impurities=tree.impurities[is_kept],
        n_samples=tree.n_samples[is_kept],
        members=tree.members,
    )


@kernel
def _cut_costly_branches(
    nodes: NDArray[Any], costs: Floats, alpha: float, is_kept: NDArray[np.bool_]
) -> None:
    """From the leaves up, turn each node's risk in `costs` into the least cost of its branch."""
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        costs[index] += alpha
        if node.left != LEAF:
            as_branch = costs[node.left] + costs[node.right]
            if as_branch < costs[index] * (1 - _ROUNDING):
                costs[index] = as_branch
            else:
                make_leaf(node)
    is_kept[0] = True
    for index in range(len(nodes)):
        if is_kept[index] and nodes[index].left != LEAF:
            is_kept[nodes[index].left] = is_kept[nodes[index].right] = True


def pruning_path(tree: TreeArrays) -> tuple[Floats, Floats]:
    """Cut the weakest link again and again; return each cut's alpha and the risk after it."""
    branches = _Branches(tree)
    alphas, risks = [0.0], [branches.risks[0]]
    links = [(branches.strength(node), node) for node in branches.splits]
    heapq.heapify(links)
    while links:
        strength, node = heapq.heappop(links)
        if not branches.is_standing(node):
            continue
        # A cut below a node only strengthens it, so it is enough to queue it again when it is met.
        if (now := branches.strength(node)) > strength:
            heapq.heappush(links, (now, node))
            continue
        branches.cut(node)
        alphas.append(max(strength, alphas[-1]))
        risks.append(branches.risks[0])
    return np.array(alphas), np.array(risks)


class _Branches:
    """The risk and the number of leaves of the branch under each node, as links are cut."""

    def __init__(self, tree: TreeArrays) -> None:
        lefts, rights = tree.nodes["left"].tolist(), tree.nodes["right"].tolist()
        self.splits = [node for node, left in enumerate(lefts) if left != LEAF]
        self.risks_as_leaf: list[float] = _risks(tree).tolist()
        self.risks, self.n_leaves = self.risks_as_leaf.copy(), [1] * len(lefts)
        self.parents = [0] * len(lefts)
        for node in reversed(self.splits):
            left, right = lefts[node], rights[node]
            self.parents[left] = self.parents[right] = node
            self.risks[node] = self.risks[left] + self.risks[right]
            self.n_leaves[node] = self.n_leaves[left] + self.n_leaves[right]

    def strength(self, node: int) -> float:
        """The risk that a branch saves for each leaf that it adds."""
        return (self.risks_as_leaf[node] - self.risks[node]) / (self.n_leaves[node] - 1)

    def is_standing(self, node: int) -> bool:
        while node and self.n_leaves[node] > 1:
            node = self.parents[node]
        return self.n_leaves[node] > 1

    def cut(self, node: int) -> None:
        added_risk = self.risks_as_leaf[node] - self.risks[node]
        lost_leaves = self.n_leaves[node] - 1
        while True:
            self.risks[node] += added_risk
            self.n_leaves[node] -= lost_leaves
            if node == 0:
                return
            node = self.parents[node]
