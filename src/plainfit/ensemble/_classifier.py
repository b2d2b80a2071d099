"""The random forest for classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.ensemble._forest import Forest
from plainfit.ensemble._out_of_bag import RowErrors
from plainfit.metrics import accuracy_score
from plainfit.tree import DecisionTreeClassifier
from plainfit.tree._descent import Indices
from plainfit.tree._structure import Tree
from plainfit.tree._tasks import TreeClassifier
from plainfit.tree._trees import Trees


class RandomForestClassifier(Forest, TreeClassifier):
    """Average many trees, each grown on a resample of the rows and trying few columns a node.

    The parameters not listed here are those of `plainfit.tree.DecisionTreeClassifier`.

    Parameters
    ----------
    n_estimators : int, default=100
    max_features : int, float, "sqrt", "log2" or None, default="sqrt"
    bootstrap : bool, default=True
        Whether each tree draws its rows with replacement, or takes them all.
    max_samples : int or float, default=None
        How many rows a tree draws: a count, or a share of their total weight. By default, as many
        as have weight.
    oob_score : bool or callable, default=False
        Score each row by the trees that did not draw it: by accuracy, or by `oob_score(y, pred)`.
    class_weight : dict, list of dicts, "balanced" or "balanced_subsample", default=None
        The last balances each tree's own draw.
    warm_start : bool, default=False
        Keep the trees of the last fit, and add to them.
    n_jobs : int, default=None
        The number of threads; all cores by default. The forest is the same for any number.
    random_state : int or generator, default=None
    verbose : int, default=0
        Above 0, show a progress bar.

    Attributes
    ----------
    estimators_ : tuple of DecisionTreeClassifier
        They predict indices into `classes_`.
    oob_score_ : float
    oob_decision_function_ : ndarray of shape (n_rows, n_classes)
        NaN for a row that every tree drew. Such rows take no part in `oob_score_`.
    classes_, n_classes_, n_outputs_, feature_importances_, categories_, estimators_samples_

    References
    ----------
    Breiman, "Random forests", Machine Learning 45, 2001.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> RandomForestClassifier(oob_score=True, random_state=0).fit(X, y).oob_score_ > 0.95
    True
    """

    _tree_class = DecisionTreeClassifier
    _oob_attribute = "oob_decision_function_"
    _default_score = staticmethod(accuracy_score)

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "from_dtype",
    ) -> None:
        self._keep_parameters(locals())

    def _balances_each_bag(self) -> bool:
        return isinstance(self.class_weight, str) and self.class_weight == "balanced_subsample"

    def _weigh_rows(self, y: NDArray[Any], weights: Floats | None) -> Floats | None:
        if self._balances_each_bag():
            return weights
        return self._weigh_classes(self.class_weight, y, weights)

    def _weigh_bags(self, y: NDArray[Any], counts: Floats) -> Floats:
        if self._balances_each_bag():
            return np.array([self._weigh_classes("balanced", y, bag) for bag in counts])
        return counts

    def _shape_oob_values(self, values: Floats) -> Floats:
        shares = values.reshape(len(values), self.n_outputs_, -1).transpose(0, 2, 1)
        return shares[:, :, 0] if self.n_outputs_ == 1 else shares

    def _row_errors(self, y: NDArray[Any]) -> RowErrors:
        codes = self._codes(y).T

        def is_wrong(tree: Tree, rows: Indices, leaves: Indices) -> Floats:
            return (tree.value[leaves].argmax(axis=2) != codes[rows]).mean(axis=1)

        return is_wrong

    def _as_estimator(self, tree: Trees, seed: int) -> Any:
        estimator = super()._as_estimator(tree, seed)
        estimator._set_classes([np.arange(count, dtype=np.float64) for count in tree.n_classes])
        return estimator
