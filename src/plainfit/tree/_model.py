"""What a single tree and a forest share: both are a list of trees whose values are averaged."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from plainfit._data.features import Matrix, check_fitted
from plainfit._data.parameters import check_choice, check_number
from plainfit._data.state import State, require, stored_array
from plainfit._runtime.arrays import Floats
from plainfit.tree._builder.grower import Grower
from plainfit.tree._builder.limits import Limits
from plainfit.tree._descent import Indices
from plainfit.tree._features import read_features
from plainfit.tree._packed import Packed
from plainfit.tree._parameters import read_signs
from plainfit.tree._state import export_trees, import_trees
from plainfit.tree._trees import Trees


class TreeModel(BaseEstimator):
    """A subclass fits `_trees`; `TreeClassifier` or `TreeRegressor` says what their values mean."""

    _criteria: ClassVar[tuple[str, ...]]
    _is_lean: ClassVar[bool] = False  # See `Grower`.
    _trees: Trees
    n_jobs: int | None = None
    criterion: str
    ccp_alpha: float
    n_features_in_: int
    n_outputs_: int
    _time_columns: list[int]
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
        shares = self._fitted_trees().importances
        return shares / (shares.sum() or 1)

    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's `locals()` unchanged, as scikit-learn's protocol asks."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _class_counts(self) -> NDArray[np.intp]:
        """The number of values that a node holds for each output."""
        return np.ones(self.n_outputs_, np.intp)

    def _count_values(self) -> int:
        return self.n_outputs_ * int(self._class_counts().max())

    def _fitted_trees(self) -> Trees:
        check_fitted(self, "_trees")
        return self._trees

    def _forget_fit(self) -> None:
        """So that a fit that fails cannot leave old trees beside new columns."""
        for name in [name for name in vars(self) if name == "_trees" or name.endswith("_")]:
            delattr(self, name)

    def _new_grower(
        self, X: Matrix, y: NDArray[Any], limits: Limits, n_trees: int, n_threads: int
    ) -> Grower:
        is_categorical = np.array([each is not None for each in self.categories_])
        return Grower(
            X,
            is_categorical,
            y,
            self._count_values(),
            check_choice("criterion", self.criterion, self._criteria),
            limits,
            read_signs(self, getattr(self, "n_classes_", None)),
            check_number("ccp_alpha", self.ccp_alpha, at_least=0),
            self._is_lean,
            n_trees,
            n_threads,
        )

    def _as_trees(self, packed: Packed) -> Trees:
        return Trees(packed, self.n_features_in_, self._class_counts())

    def _read_new_features(self, X: Any) -> Matrix:
        self._fitted_trees()
        return read_features(self, X, reset=False)

    def _mean_values(self, X: Any) -> Floats:
        return self._fitted_trees().mean_values(self._read_new_features(X), self.n_jobs)

    def _leaves(self, X: Any) -> Indices:
        return self._fitted_trees().leaves(self._read_new_features(X), self.n_jobs)

    def _export_state(self) -> State:
        return {
            "trees": export_trees(self._fitted_trees().packed),
            "categories": None if self.is_categorical_ is None else self.categories_,
            "time_columns": self._time_columns,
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
        self._time_columns = [int(j) for j in state["time_columns"]]
        self._trees = self._as_trees(trees)


def is_ascending(labels: Any) -> bool:
    """Whether something from a model file is a list of classes or categories."""
    is_list = isinstance(labels, np.ndarray) and labels.ndim == 1
    return is_list and bool((labels[1:] > labels[:-1]).all())
