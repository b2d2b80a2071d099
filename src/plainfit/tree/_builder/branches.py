"""Growing one tree on several threads.

Once a node is split, its sides have no row in common, and each has a seed of its own. So they can
grow in any order, as trees of their own, and be grafted together to just the tree that one thread
would have grown.
"""

from collections.abc import Sequence
from queue import PriorityQueue
from typing import Any, NamedTuple

import numpy as np

from plainfit._runtime.threads import StopFlag, parallel_map
from plainfit.tree._builder.frontier import NO_PARENT, TASK
from plainfit.tree._builder.growth import Saplings
from plainfit.tree._builder.limits import Limits
from plainfit.tree._builder.workshop import Workshop
from plainfit.tree._nodes import LEAF, MEMBER_LIST, TreeArrays, pack

_BRANCHES_PER_THREAD, _FEWEST_ROWS = 8, 32
_LEAST_WORK = 25_000  # Rows × columns tried × values. A smaller branch is not worth Python's time.


class _Place(NamedTuple):
    """Where a node is in its tree. These sort as the nodes are numbered: depth first."""

    start: int
    depth: int


class _Branch(NamedTuple):
    """A whole branch; or one split, whose left side comes next and whose right is at `right`."""

    tree: TreeArrays
    right: _Place | None


def can_share(limits: Limits, n_rows: int, n_values: int) -> bool:
    """Best first, each split must wait for the one before."""
    return not limits.best_first and n_rows > 4 * _fewest_rows(limits, n_values)


def _fewest_rows(limits: Limits, n_values: int) -> int:
    return max(_LEAST_WORK // (limits.max_features * n_values), _FEWEST_ROWS)


def grow_together(
    team: Sequence[Workshop], sapling: Saplings, limits: Limits, stop: StopFlag
) -> TreeArrays | None:
    """Grow one tree, with a thread for each workshop, unless told to stop."""
    n_rows = int(sapling.roots["stop"][0])
    most_rows = max(
        n_rows // (_BRANCHES_PER_THREAD * len(team)), _fewest_rows(limits, team[0].n_values)
    )
    waiting: PriorityQueue[tuple[int, Any]] = PriorityQueue()  # The largest first
    unfinished: set[_Place] = set()
    branches: dict[_Place, _Branch] = {}

    def offer(task: np.void) -> _Place:
        unfinished.add(place := _place_of(task))
        waiting.put((int(task["start"] - task["stop"]), task.item()))
        return place

    def grow(workshop: Workshop, roots: np.ndarray) -> None:
        place, is_large = _place_of(roots[0]), roots["stop"][0] - roots["start"][0] > most_rows
        depth = min(place.depth + 1, limits.max_depth) if is_large else limits.max_depth
        tree, _ = workshop.grow(
            sapling._replace(roots=roots), limits._replace(max_depth=depth), stop
        )
        n_nodes, right = len(tree.nodes), None
        if n_nodes > 1 and depth < limits.max_depth:
            n_nodes = 1  # The root alone: each of its sides becomes a branch.
            right, _ = [offer(side) for side in _sides_of_last_split(workshop)]
        copies = [each[:n_nodes].copy() for each in tree[:-1]]
        branches[place] = _Branch(TreeArrays._make([*copies, tree.members.copy()]), right)
        unfinished.remove(place)

    def work(workshop: Workshop) -> None:
        try:
            while unfinished and not stop[0] and (task := waiting.get()[1]):
                grow(workshop, np.array([task], TASK))
        finally:
            waiting.put((-n_rows, ()))  # Whoever leaves sends the next one home.

    offer(sapling.roots[0])
    parallel_map(work, team, len(team))
    return None if stop[0] else _graft(dict(sorted(branches.items())))


def _place_of(task: np.void) -> _Place:
    return _Place(int(task["start"]), int(task["depth"]))


def _sides_of_last_split(workshop: Workshop) -> np.ndarray:
    """The right and the left, as roots."""
    sides = workshop.agenda.stack[:2].copy()  # Neither was split, so they still lie there.
    sides["parent"] = NO_PARENT
    return sides


def _graft(branches: dict[_Place, _Branch]) -> TreeArrays:
    """Lay the branches end to end, and make their indices count from the start of the whole."""
    firsts = np.cumsum([0, *(len(each.tree.nodes) for each in branches.values())]).tolist()
    first_at, n_members = dict(zip(branches, firsts, strict=False)), 0
    for place, (tree, right) in branches.items():
        nodes, first = tree.nodes, first_at[place]
        for children in (nodes["left"], nodes["right"]):
            children += (children != LEAF) * first
        if right is not None:
            nodes["right"] = first_at[right]
        if len(tree.members):
            nodes["rule"][nodes["kind"] == MEMBER_LIST] += pack(n_members, n_members)
            n_members += len(tree.members)
    trees = [each.tree for each in branches.values()]
    return TreeArrays._make(map(np.concatenate, zip(*trees, strict=True)))
