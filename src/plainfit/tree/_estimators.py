"""Single decision trees."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import Bunch

from plainfit._data.parameters import check_choice, draw_seed
from plainfit._data.state import State, require
from plainfit._data.targets import check_weights
from plainfit._runtime.cores import count_threads
from plainfit.tree._features import read_features
from plainfit.tree._model import TreeModel
from plainfit.tree._parameters import count_features, read_limits
from plainfit.tree._pruning import pruning_path
from plainfit.tree._structure import Tree
from plainfit.tree._tasks import TreeClassifier, TreeRegressor


class DecisionTree(TreeModel):
    splitter: str
    random_state: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
            It may have missing cells and categories.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        sample_weight : array-like of shape (n_rows,), default=None
            A whole number acts as so many copies of the row.
        """
        self._forget_fit()
        X = read_features(self, X, reset=True)
        n_rows, n_features = X.shape
        y = self._read_targets(y, n_rows, reset=True)
        weights = self._weigh_classes(self.class_weight, y, check_weights(sample_weight, n_rows))
        weights = np.ones(n_rows) if weights is None else weights
        random_cuts = check_choice("splitter", self.splitter, ("best", "random")) == "random"
        limits = read_limits(
            self, int(np.count_nonzero(weights)), n_features, random_cuts=random_cuts
        )

        grower = self._new_grower(X, y, limits, 1, count_threads(work=10 * X.size))
        (grown,) = grower.grow_trees([draw_seed(self.random_state)], lambda _: weights[None])

        self._trees = self._as_trees(grown)
        return self

    @property
    def tree_(self) -> Tree:
        """The nodes, as read-only arrays."""
        return self._fitted_trees().first

    @property
    def max_features_(self) -> int:
        """The number of columns that a node tries."""
        return count_features(self.max_features, self._fitted_trees().n_features)

    def get_depth(self) -> int:
        """The number of splits on the longest way from the root to a leaf."""
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self.tree_.n_leaves

    def apply(self, X: Any) -> NDArray[np.intp]:
        """The leaf that each row reaches: (n_rows,)."""
        return self._leaves(X)[0].astype(np.intp)

    def decision_path(self, X: Any) -> Any:
        """A sparse (n_rows, n_nodes) matrix with a 1 at each node that a row passes."""
        return self.tree_.paths_to(self.apply(X))

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """The `ccp_alphas` at which a branch goes, and the leaves' total `impurities` after it."""
        unpruned = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight)
        alphas, impurities = pruning_path(unpruned.tree_.arrays)
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def _import_state(self, state: State) -> None:
        super()._import_state(state)
        require(len(self._trees) == 1, "a decision tree holds several trees")


class DecisionTreeClassifier(DecisionTree, TreeClassifier):
    """Predict a class by a chain of yes-or-no questions, each the best for the rows that reach it.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss"}, default="gini"
        The impurity that a split lowers. The last two are the same.
    splitter : {"best", "random"}, default="best"
        Whether to try every cut of a column, or one at random among its ranks. Categories are
        then split into random halves.
    max_depth : int, default=None
    min_samples_split, min_samples_leaf : int or float, default=2 and 1
        The fewest rows to split, and to leave in a leaf: a count, or a share of all rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the whole weight to leave in a leaf.
    max_features : int, float, "sqrt" or "log2", default=None
        How many columns a node tries, drawn at random. It tries more if none of them can split.
    random_state : int or generator, default=None
        Sets the order in which columns are tried. Of tied splits, the first tried wins.
    max_leaf_nodes : int, default=None
        If given, the tree grows best split first until it has this many leaves.
    min_impurity_decrease : float, default=0.0
        What a split must take from the whole tree's weighted impurity.
    class_weight : dict, list of dicts or "balanced", default=None
    ccp_alpha : float, default=0.0
        The cost of a leaf in cost-complexity pruning.
    monotonic_cst : array-like of shape (n_features,), default=None
        For each column: 1 if the prediction may only rise with it, -1 if only fall, and else 0.
        With two classes, it holds for the probability of the second.
    categorical_features : "from_dtype", list or None, default="from_dtype"
        The columns to split by subsets of their values: a data frame's string and category
        columns, or those given by index, by name or by a boolean mask.

    Attributes
    ----------
    tree_ : Tree
    classes_ : ndarray of shape (n_classes,), or a list of them for several outputs
    feature_importances_ : ndarray of shape (n_features,)
    categories_ : list
        For each column, its sorted categories, or None if it is numeric.
    is_categorical_ : ndarray of shape (n_features,), or None if no column is
    n_classes_, n_outputs_, max_features_, n_features_in_, feature_names_in_

    References
    ----------
    Breiman, Friedman, Olshen and Stone, "Classification and Regression Trees", 1984.

    Examples
    --------
    >>> X = [[1.0], [2.0], [float("nan")], [8.0]]
    >>> model = DecisionTreeClassifier().fit(X, ["low", "low", "high", "high"])
    >>> model.predict([[3.0], [float("nan")]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = "from_dtype",
    ) -> None:
        self._keep_parameters(locals())


class DecisionTreeRegressor(DecisionTree, TreeRegressor):
    """Predict a number by a chain of yes-or-no questions, each the best for the rows that reach it.

    The other parameters and attributes are those of `DecisionTreeClassifier`, less the classes.

    Parameters
    ----------
    criterion : {"squared_error", "absolute_error", "poisson"}, default="squared_error"
        The impurity that a split lowers. With absolute error a leaf predicts its median, and
        otherwise its mean.

    Examples
    --------
    >>> model = DecisionTreeRegressor(max_depth=1).fit([[1], [2], [8], [9]], [10, 12, 30, 34])
    >>> model.predict([[0], [7]])
    array([11., 32.])
    """

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = "from_dtype",
    ) -> None:
        self._keep_parameters(locals())
