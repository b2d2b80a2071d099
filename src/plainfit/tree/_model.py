"""What a single tree and a forest share: both are a list of trees whose values are averaged."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from plainfit._data.blocks import row_slices
from plainfit._data.features import Matrix, check_fitted
from plainfit._data.parameters import check_choice, check_number
from plainfit._data.state import State, require, stored_array
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map
from plainfit.tree._builder.grower import Grower
from plainfit.tree._builder.limits import Limits
from plainfit.tree._cells import Cells, cells_of
from plainfit.tree._features import read_features
from plainfit.tree._nodes import TreeArrays
from plainfit.tree._routing import Indices
from plainfit.tree._state import export_trees, import_trees
from plainfit.tree._structure import Tree

Floats = NDArray[np.float64]

_WORK_PER_DESCENT = 40
# A long block makes good use of each tree once it is in the cache, but must stay there itself.
_BLOCK_CELLS, _MIN_BLOCK_ROWS = 1 << 20, 256
_MAX_BLOCK_DESCENTS = 1 << 23  # A fraction of a second, for Ctrl-C.


class TreeModel(BaseEstimator):
    """A subclass fits `_trees`; `TreeClassifier` or `TreeRegressor` says what their values mean."""

    _criteria: ClassVar[tuple[str, ...]]
    _trees: list[Tree]
    criterion: str
    ccp_alpha: float
    n_features_in_: int
    n_outputs_: int
    categories_: list[NDArray[Any] | None]
    is_categorical_: NDArray[np.bool_] | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.multi_output = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_trees")

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the decrease in impurity, averaged over the trees."""
        shares = np.sum([tree.compute_feature_importances() for tree in self._fitted_trees()], 0)
        return shares / shares.sum() if shares.any() else shares

    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's `locals()` unchanged, as scikit-learn's protocol asks."""
        vars(self).update({name: value for name, value in arguments.items() if name != "self"})

    def _class_counts(self) -> NDArray[np.intp]:
        """The number of values that a node holds for each output."""
        return np.ones(self.n_outputs_, np.intp)

    def _count_values(self) -> int:
        return self.n_outputs_ * int(self._class_counts().max())

    def _fitted_trees(self) -> list[Tree]:
        check_fitted(self, "_trees")
        return self._trees

    def _forget_fit(self) -> None:
        """So that a fit that fails cannot leave old trees beside new columns."""
        for name in [name for name in vars(self) if name == "_trees" or name.endswith("_")]:
            delattr(self, name)

    def _new_grower(self, X: Matrix, y: NDArray[Any], limits: Limits, n_threads: int) -> Grower:
        is_categorical = np.array([each is not None for each in self.categories_])
        return Grower(
            X,
            is_categorical,
            y,
            self._count_values(),
            check_choice("criterion", self.criterion, self._criteria),
            limits,
            check_number("ccp_alpha", self.ccp_alpha, at_least=0),
            n_threads,
        )

    def _as_trees(self, grown: list[TreeArrays]) -> list[Tree]:
        n_classes = self._class_counts()
        return [Tree(arrays, self.n_features_in_, n_classes) for arrays in grown]

    def _read_new_features(self, X: Any) -> Matrix:
        self._fitted_trees()
        return read_features(self, X, reset=False)

    def _each_block(self, X: Matrix, task: Callable[[Cells, Indices], None]) -> None:
        """Call `task(cells, rows)` on blocks of rows, side by side."""
        n_rows, n_trees = X.shape[0], len(self._trees)
        work = n_rows * n_trees * _WORK_PER_DESCENT
        n_threads = count_threads(getattr(self, "n_jobs", None), work)
        longest = min(_BLOCK_CELLS * n_rows // max(X.size, 1), _MAX_BLOCK_DESCENTS // n_trees)
        n_blocks = n_threads * -(-n_rows // (n_threads * max(longest, _MIN_BLOCK_ROWS)))
        cells, rows = cells_of(X), np.arange(n_rows, dtype=np.uint32)
        blocks = row_slices(n_rows, -(-n_rows // n_blocks))
        parallel_map(lambda block: task(cells, rows[block]), blocks, n_threads)

    def _mean_values(self, X: Any) -> Floats:
        """The trees' mean values for each row. They add up in order, on any number of threads."""
        X = self._read_new_features(X)
        sums = np.zeros((X.shape[0], self._trees[0].arrays.values.shape[1]))
        leaves = np.empty(X.shape[0], np.uint32)

        def add_trees(cells: Cells, rows: Indices) -> None:
            for tree in self._trees:
                tree.find_leaves(cells, rows, leaves)
                tree.add_values(rows, leaves, sums)

        self._each_block(X, add_trees)
        sums /= len(self._trees)
        return sums

    def _leaves(self, X: Matrix) -> Indices:
        """The leaf of each row of a checked X in each tree: (n_trees, n_rows)."""
        leaves = np.empty((len(self._trees), X.shape[0]), np.uint32)

        def descend(cells: Cells, rows: Indices) -> None:
            for tree, found in zip(self._trees, leaves, strict=True):
                tree.find_leaves(cells, rows, found)

        self._each_block(X, descend)
        return leaves

    def _export_state(self) -> State:
        return {
            "trees": export_trees([tree.arrays for tree in self._fitted_trees()]),
            "categories": None if self.is_categorical_ is None else self.categories_,
            "n_outputs": self.n_outputs_,
        }

    def _import_state(self, state: State) -> None:
        """A classifier has set its classes before it calls this."""
        self.n_outputs_ = state["n_outputs"]
        values = stored_array(state["trees"], "values", np.float64, (None, None))
        is_count = type(self.n_outputs_) is int and 0 < self.n_outputs_ <= values.size
        require(is_count, "the number of outputs is impossible")
        trees = import_trees(state["trees"], self.n_features_in_, self._count_values())

        self.categories_ = state["categories"] or [None] * self.n_features_in_
        require(len(self.categories_) == self.n_features_in_, "the categories miss a column")
        for each in self.categories_:
            require(each is None or is_ascending(each), "a column's categories are out of order")
        mask = np.array([each is not None for each in self.categories_])
        self.is_categorical_ = mask if mask.any() else None
        self._trees = self._as_trees(trees)


def is_ascending(labels: Any) -> bool:
    """Whether something from a model file is a list of classes or categories."""
    is_list = isinstance(labels, np.ndarray) and labels.ndim == 1
    return is_list and bool((labels[1:] > labels[:-1]).all())
