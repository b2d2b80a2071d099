"""The random forest for numbers."""

from typing import Any

import numpy as np

from plainfit._data.features import Matrix
from plainfit._data.parameters import check_flag
from plainfit._data.state import State
from plainfit._runtime.arrays import Floats
from plainfit.ensemble._forest import Forest, mixed_data_error
from plainfit.ensemble._out_of_bag import RowErrors
from plainfit.ensemble._quantiles import KeptTargets, import_kept_targets
from plainfit.metrics import r2_score
from plainfit.tree import DecisionTreeRegressor
from plainfit.tree._descent import Indices
from plainfit.tree._structure import Tree
from plainfit.tree._tasks import TreeRegressor


class RandomForestRegressor(Forest, TreeRegressor):
    """Average many regression trees, each grown on a resample of the rows.

    The parameters not listed here are those of `RandomForestClassifier`, less `class_weight`.

    Parameters
    ----------
    criterion : {"squared_error", "absolute_error", "poisson"}, default="squared_error"
    max_features : int, float, "sqrt", "log2" or None, default=1.0
    keep_targets : bool, default=False
        Keep the training targets and their leaves in the model, for `predict_quantiles`. That
        takes 4 bytes for each row and tree.

    Attributes
    ----------
    estimators_ : tuple of DecisionTreeRegressor
    oob_score_ : float
        R², unless `oob_score` is a function.
    oob_prediction_ : ndarray of shape (n_rows,) or (n_rows, n_outputs)
        NaN for a row that every tree drew. Such rows take no part in `oob_score_`.
    n_outputs_, feature_importances_, categories_, estimators_samples_

    Examples
    --------
    >>> X, y = [[0]] * 10 + [[1]] * 10, [*range(10), *range(100, 110)]
    >>> model = RandomForestRegressor(keep_targets=True, random_state=0).fit(X, y)
    >>> model.predict_quantiles([[0], [1]], [0.1, 0.9])
    array([[  0.,   8.],
           [100., 108.]])
    """

    _tree_class = DecisionTreeRegressor
    _oob_attribute = "oob_prediction_"
    _default_score = staticmethod(r2_score)
    _kept: KeptTargets | None

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "from_dtype",
        keep_targets: bool = False,
    ) -> None:
        self._keep_parameters(locals())

    def predict_quantiles(self, X: Any, q: Any) -> Floats:
        """Quantiles of the target for each row, from the training rows that share its leaves.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
        q : float or list of floats, from 0 to 1

        Returns
        -------
        ndarray
            Shaped as `predict`'s, with one more axis at the end if `q` is a list.
        """
        self._fitted_trees()
        if self._kept is None:
            raise ValueError("predict_quantiles needs a forest fitted with keep_targets=True.")
        levels = np.array(q, np.float64)
        if levels.ndim > 1 or not levels.size or not ((levels >= 0) & (levels <= 1)).all():
            raise ValueError(f"q must be a number from 0 to 1, or a list of them, but is {q!r}.")
        quantiles = self._kept.quantiles(self._leaves(X), levels.reshape(-1), self.n_jobs)
        return self._predictions(quantiles if levels.ndim else quantiles[:, :, 0])

    def _check_requests(self, is_one_plan: bool) -> None:
        super()._check_requests(is_one_plan)
        if check_flag("keep_targets", self.keep_targets) and not is_one_plan:
            raise mixed_data_error("keep_targets")

    def _after_growing(self, X: Matrix, y: Floats) -> None:
        self._kept = None
        if self.keep_targets:
            weights = self._known_bagging("keep_targets").weights
            weights = np.ones(X.shape[0]) if weights is None else weights
            rows = weights > 0
            self._kept = KeptTargets(
                y[:, rows], weights[rows], self._trees.leaves(X, self.n_jobs)[:, rows], self._trees
            )
        super()._after_growing(X, y)

    def _shape_oob_values(self, values: Floats) -> Floats:
        return self._predictions(values)

    def _row_errors(self, y: Floats) -> RowErrors:
        variances = y.var(axis=1)
        scales = np.divide(1 / len(y), variances, out=np.zeros(len(y)), where=variances > 0)

        def unexplained(tree: Tree, rows: Indices, leaves: Indices) -> Floats:
            return ((tree.arrays.values[leaves] - y.T[rows]) ** 2 * scales).sum(axis=1)

        return unexplained

    def _export_state(self) -> State:
        return super()._export_state() | {"kept_targets": self._kept and self._kept.export()}

    def _import_state(self, state: State) -> None:
        super()._import_state(state)
        kept = state["kept_targets"]
        self._kept = None if kept is None else import_kept_targets(kept, self._trees)
