"""What the two random forests share."""

import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from plainfit._dask import by_partition, is_dask
from plainfit._data.features import Matrix
from plainfit._data.finite import check_finite
from plainfit._data.parameters import check_flag, check_integer, draw_seed, refuse
from plainfit._data.state import State, stored_array
from plainfit._data.targets import check_weights
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import count_threads
from plainfit._runtime.progress import progress_bar
from plainfit.ensemble._bagging import Bagging, checksum, import_bagging, plan_bagging, tree_seeds
from plainfit.ensemble._out_of_bag import OutOfBag
from plainfit.tree._cells import cells_of
from plainfit.tree._estimators import DecisionTree
from plainfit.tree._features import read_features
from plainfit.tree._model import TreeModel
from plainfit.tree._packed import Packed, join
from plainfit.tree._parameters import read_limits
from plainfit.tree._trees import Trees

_WORK_PER_CELL = 20


class Forest(TreeModel):
    _tree_class: ClassVar[type[DecisionTree]]
    _oob_attribute: ClassVar[str]
    _is_lean = True
    _seeds: list[int]
    _bagging: Bagging | None  # None once `warm_start` has mixed trees from different data.
    _estimators: tuple[DecisionTree, ...]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
            It may have missing cells and categories.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        sample_weight : array-like of shape (n_rows,), default=None
            With `bootstrap`, a row is drawn in proportion to its weight.
        """
        if is_dask(X):
            from plainfit.ensemble._dask import grow_on_partitions

            grow_on_partitions(self, X, y, sample_weight)
            return self
        is_new = not (check_flag("warm_start", self.warm_start) and hasattr(self, "_trees"))
        if is_new:
            self._forget_fit()
        X = read_features(self, X, reset=is_new)
        if not is_new:
            check_finite(X, allow_nan=True)
        y = self._read_targets(y, X.shape[0], reset=is_new)
        weights = self._weigh_rows(y, check_weights(sample_weight, X.shape[0]))
        bagging = plan_bagging(
            X, y, weights, check_flag("bootstrap", self.bootstrap), self.max_samples
        )
        is_one_plan = is_new or (self._bagging is not None and bagging.is_same_as(self._bagging))
        self._check_requests(is_one_plan)
        old_seeds = [] if is_new else self._seeds
        old_trees = [self._trees.packed] if old_seeds else []
        seeds = self._new_seeds(len(old_seeds))

        new_trees = self._grow(X, y, bagging, seeds)

        self._trees = self._as_trees(join(old_trees + new_trees, self.n_jobs))
        self._seeds = old_seeds + seeds
        self._estimators = ()
        self._bagging = bagging if is_one_plan else None
        self._after_growing(X, y)
        return self

    def _weigh_rows(self, y: NDArray[Any], weights: Floats | None) -> Floats | None:
        return weights

    def _weigh_bags(self, y: NDArray[Any], counts: Floats) -> Floats:
        return counts

    def _check_requests(self, is_one_plan: bool) -> None:
        if callable(self.oob_score) or check_flag("oob_score", self.oob_score):
            if not self.bootstrap:
                raise ValueError("No row is out of bag unless bootstrap=True.")
            if not is_one_plan:
                raise mixed_data_error("oob_score")

    def _new_seeds(self, n_old: int) -> list[int]:
        n_trees = check_integer("n_estimators", self.n_estimators, at_least=1)
        if n_trees < n_old:
            raise refuse("n_estimators", n_trees, f"at least the {n_old} that warm_start keeps")
        if n_trees == n_old:
            message = "A warm start does not fit new trees unless n_estimators is raised."
            warnings.warn(message, stacklevel=3)
        return tree_seeds(draw_seed(self.random_state), n_trees)[n_old:]

    def _grow(self, X: Matrix, y: NDArray[Any], bagging: Bagging, seeds: list[int]) -> list[Packed]:
        n_rows = X.shape[0] if bagging.weights is None else int(np.count_nonzero(bagging.weights))
        limits = read_limits(self, n_rows, X.shape[1], is_forest=True, resamples=self.bootstrap)
        grower = self._new_grower(X, y, limits, len(seeds), self._count_threads(X, len(seeds)))

        def weigh_rows(some_seeds: Sequence[int]) -> Floats:
            return self._weigh_bags(y, bagging.weigh_rows(some_seeds))

        with progress_bar("Growing trees", len(seeds), show=self.verbose) as advance:
            return grower.grow_trees(seeds, weigh_rows, advance)

    def _count_threads(self, X: Matrix, n_trees: int) -> int:
        return count_threads(self.n_jobs, work=_WORK_PER_CELL * n_trees * X.size)

    def _after_growing(self, X: Matrix, y: NDArray[Any]) -> None:
        for name in ("oob_score_", self._oob_attribute):
            self.__dict__.pop(name, None)
        if not self.oob_score:
            return
        out_of_bag = self._out_of_bag(X, y)
        values = out_of_bag.mean_values()
        setattr(self, self._oob_attribute, self._shape_oob_values(values))
        rows = np.flatnonzero(~np.isnan(values[:, 0]))
        weights = out_of_bag.bagging.weights
        if n_unscored := (len(values) if weights is None else np.count_nonzero(weights)) - len(
            rows
        ):
            message = (
                f"Some inputs do not have OOB scores: every tree drew {n_unscored:,} of the rows, "
                "so oob_score_ leaves them out. Grow more trees."
            )
            warnings.warn(message, stacklevel=3)
        if not len(rows):
            self.oob_score_ = np.nan
            return
        truth, predictions = self._as_given(y[:, rows]), self._predictions(values[rows])
        if callable(self.oob_score):
            self.oob_score_ = self.oob_score(truth, predictions)
        else:
            self.oob_score_ = float(self._default_score(truth, predictions))

    def _out_of_bag(self, X: Matrix, y: NDArray[Any]) -> OutOfBag:
        bagging = self._known_bagging("out-of-bag rows")
        if not bagging.n_draws:
            raise ValueError("No row is out of bag unless bootstrap=True.")
        if (X.shape[0], checksum(X, y)) != (bagging.n_rows, bagging.checksum):
            raise ValueError("Pass the X and y that the forest was fitted on, in the same order.")
        n_threads = self._count_threads(X, len(self._trees))
        return OutOfBag(self._trees, self._seeds, bagging, cells_of(X), n_threads)

    def _known_bagging(self, purpose: str) -> Bagging:
        self._fitted_trees()
        if self._bagging is None:
            raise mixed_data_error(purpose)
        return self._bagging

    def oob_importances(self, X: Any, y: Any) -> Floats:
        """Breiman's permutation importances, on the data that the forest was fitted on.

        Each tree is scored on the rows that it never saw, before and after one column is shuffled
        among them. Unlike `feature_importances_`, this does not favour columns with many values.

        Returns
        -------
        ndarray of shape (n_features,)
            The fall in a tree's accuracy or R², averaged over the trees.
        """
        X = self._read_new_features(X)
        y = self._read_targets(y, X.shape[0], reset=False)
        out_of_bag = self._out_of_bag(X, y)
        with progress_bar("Shuffling columns", len(self._trees), show=self.verbose) as advance:
            return out_of_bag.importances(self._row_errors(y), advance)

    @by_partition
    def apply(self, X: Any) -> NDArray[np.intp]:
        """The leaf that each row reaches in each tree: (n_rows, n_estimators)."""
        return self._leaves(X).T.astype(np.intp)

    def decision_path(self, X: Any) -> tuple[Any, NDArray[np.intp]]:
        """The trees' `decision_path` side by side, and the column at which each tree's starts."""
        leaves = self._leaves(X)
        paths = [tree.paths_to(each) for tree, each in zip(self._trees, leaves, strict=True)]
        return scipy.sparse.hstack(paths, format="csr"), self._trees.node_starts

    @property
    def estimator_(self) -> DecisionTree:
        """An unfitted tree with the forest's parameters."""
        self._fitted_trees()
        template, ours = self._tree_class(), self.get_params()
        shared = template.get_params().keys() & ours.keys() - {"class_weight", "random_state"}
        return template.set_params(**{name: ours[name] for name in shared})

    @property
    def estimators_(self) -> tuple[DecisionTree, ...]:
        """The trees as estimators, made on first use. They share the forest's arrays."""
        trees = self._fitted_trees()
        if not self._estimators:
            self._estimators = tuple(
                self._as_estimator(trees.only(index), seed)
                for index, seed in enumerate(self._seeds)
            )
        return self._estimators

    @property
    def estimators_samples_(self) -> list[NDArray[np.int32]]:
        """The rows that each tree drew, as often as it drew them."""
        bagging = self._known_bagging("estimators_samples_")
        rows = np.arange(bagging.n_rows, dtype=np.int32)
        if not bagging.n_draws:
            return [rows.copy() for _ in self._seeds]
        return [rows.repeat(bagging.weigh_rows([seed])[0].astype(np.intp)) for seed in self._seeds]

    def _as_estimator(self, tree: Trees, seed: int) -> Any:
        estimator = self.estimator_
        estimator.random_state, estimator._trees = seed, tree
        for name in (
            "n_features_in_",
            "n_outputs_",
            "categories_",
            "is_categorical_",
            "_time_columns",
        ):
            setattr(estimator, name, getattr(self, name))
        # scikit-learn's take bare arrays, but categories come in data frames.
        if self.is_categorical_ is not None and hasattr(self, "feature_names_in_"):
            estimator.feature_names_in_ = self.feature_names_in_
        return estimator

    def __len__(self) -> int:
        return len(self._fitted_trees())

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def _export_state(self) -> State:
        return super()._export_state() | {
            "seeds": np.array(self._seeds, np.uint32),
            "bagging": self._bagging and dict(vars(self._bagging)),
            "oob_score": getattr(self, "oob_score_", None),
            "oob_values": getattr(self, self._oob_attribute, None),
        }

    def _import_state(self, state: State) -> None:
        super()._import_state(state)
        self._seeds = stored_array(state, "seeds", np.uint32, (len(self._trees),)).tolist()
        self._bagging = None if state["bagging"] is None else import_bagging(state["bagging"])
        self._estimators = ()
        if state["oob_values"] is not None:
            self.oob_score_ = state["oob_score"]
            setattr(self, self._oob_attribute, state["oob_values"])


def mixed_data_error(purpose: str) -> ValueError:
    return ValueError(
        f"For {purpose}, every tree must come from the same rows, weights and max_samples, but "
        "warm_start or Dask has mixed others in. Fit again in memory, with warm_start=False."
    )
