"""The least-squares support vector machine, which `train` offers as part of its svm family."""

from typing import Any, Self

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from plainfit._base import Classifier, Regressor, check_classes
from plainfit._data.blocks import row_slices
from plainfit._data.features import check_features
from plainfit._data.parameters import check_flag, check_integer, draw_seed
from plainfit._data.state import State, require, stored_array
from plainfit._data.targets import check_numbers, check_weights
from plainfit._runtime.arrays import Floats
from plainfit._runtime.cores import count_threads, single_threaded_blas
from plainfit._runtime.threads import parallel_map
from plainfit.losses import softmax
from plainfit.metrics.pairwise import euclidean_distances
from plainfit.table_model.kernel_widths import Kernel, fit_widths

_OVERLAP = 2  # How many patches a row is in, on average.
_ROWS_AT_ONCE = 512
_ROWS_FOR_WIDTHS = 8000
_SHARPNESS = 4  # Turns fitted 0/1 targets into log odds of about the right size.


class KernelRidge(BaseEstimator):
    """Minimise Σ weight·(y − f(x))² + ridge·‖f‖², over the functions of a Matérn kernel.

    The ridge and the kernel's width along each column are fitted too, so that columns which do not
    matter fade out. Long tails are first drawn in by asinh. Only the ratios of weights matter.

    Parameters
    ----------
    smooth : bool, default=True
        Whether the kernel is (1 + r)·exp(−r), or the rougher exp(−r).
    patch_rows : int, default=1500
        More rows than this are covered by overlapping patches of this many, each solved exactly,
        so that time grows in proportion to the rows. A new row goes to the nearest patch.
    random_state : int or generator, optional
    """

    def __init__(
        self, *, smooth: bool = True, patch_rows: int = 1500, random_state: Any = None
    ) -> None:
        self.smooth = smooth
        self.patch_rows = patch_rows
        self.random_state = random_state

    def _fit(self, X: Floats, Y: Floats, sample_weight: Any) -> Self:
        kernel = Kernel(check_flag("smooth", self.smooth))
        size = check_integer("patch_rows", self.patch_rows, at_least=1)
        rng = np.random.default_rng(draw_seed(self.random_state))
        weights = check_weights(sample_weight, len(X))
        if weights is None:
            weights = np.ones(len(X))
        X, Y, weights = (each[weights > 0] for each in (X, Y, weights))
        weights /= weights.mean()  # The ridge is fitted for rows of weight 1.
        self.center_, self.spread_ = _middle_and_spread(X)
        self.intercept_ = np.average(Y, axis=0, weights=weights)
        X, Y = self._drawn_in(X), Y - self.intercept_

        with single_threaded_blas():
            some = rng.permutation(len(X))[:_ROWS_FOR_WIDTHS]
            unit = np.abs(Y).max() or 1.0
            self.scales_, ridge = fit_widths(kernel, X[some], Y[some] / unit, rng)
            self.points_ = X * self.scales_
            self.anchors_, self.patches_ = _cover(self.points_, size, rng)

            def solve(rows: NDArray[np.intp]) -> Floats:
                covariance = kernel.between(self.points_[rows], self.points_[rows])
                covariance[np.diag_indices(len(rows))] += ridge / weights[rows]
                factor = np.linalg.cholesky(covariance)
                return np.asarray(scipy.linalg.cho_solve((factor.T, False), Y[rows]))

            self.dual_coef_ = np.array(parallel_map(solve, list(self.patches_), count_threads()))
        return self

    def _drawn_in(self, X: Floats) -> Floats:
        return np.asarray(np.arcsinh((X - self.center_) / self.spread_))

    def _outputs(self, X: Any) -> Floats:
        X = check_features(self, X, reset=False, dtypes=[np.float64])
        Z, kernel = self._drawn_in(X) * self.scales_, Kernel(self.smooth)
        outputs = np.empty((len(Z), len(self.intercept_)))

        def fill(task: tuple[int, NDArray[np.intp]]) -> None:
            patch, rows = task
            similarities = kernel.between(Z[rows], self.points_[self.patches_[patch]])
            outputs[rows] = similarities @ self.dual_coef_[patch] + self.intercept_

        with single_threaded_blas():
            nearest = euclidean_distances(Z, self.anchors_).argmin(axis=1)
            routed = [np.flatnonzero(nearest == patch) for patch in range(len(self.anchors_))]
            tasks = [
                (patch, rows[part])
                for patch, rows in enumerate(routed)
                for part in row_slices(len(rows), _ROWS_AT_ONCE)
            ]
            parallel_map(fill, tasks, count_threads(work=Z.size * self.patches_.shape[1]))
        return outputs

    def _export_state(self) -> State:
        names = "center", "spread", "scales", "points", "anchors", "patches", "dual_coef"
        return {name: getattr(self, f"{name}_") for name in (*names, "intercept")}

    def _import_state(self, state: State) -> None:
        def stored(name: str, *shape: int | None) -> Floats:
            return stored_array(state, name, np.float64, shape)

        check_flag("smooth", self.smooth)
        width = self.n_features_in_
        self.center_, self.spread_ = stored("center", width), stored("spread", width)
        self.scales_, self.intercept_ = stored("scales", width), stored("intercept", None)
        self.points_, self.anchors_ = stored("points", None, width), stored("anchors", None, width)
        self.patches_ = stored_array(state, "patches", np.int64, (len(self.anchors_), None))
        self.dual_coef_ = stored("dual_coef", *self.patches_.shape, len(self.intercept_))
        require(self.dual_coef_.size and (self.spread_ > 0).all(), "its patches are empty")
        is_known = (self.patches_ >= 0) & (self.patches_ < len(self.points_))
        require(is_known.all(), "a patch names a row that is not there")


class KernelRidgeRegressor(KernelRidge, Regressor):
    """A `KernelRidge` for numbers."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X = check_features(self, X, reset=True, dtypes=[np.float64])
        return self._fit(X, check_numbers(y, len(X))[:, None], sample_weight)

    def predict(self, X: Any) -> Floats:
        return self._outputs(X)[:, 0]


class KernelRidgeClassifier(KernelRidge, Classifier):
    """A `KernelRidge` fitted to a 0/1 column for each class. Its probabilities need calibrating."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X = check_features(self, X, reset=True, dtypes=[np.float64])
        self.classes_, codes = check_classes(self, y, len(X))
        return self._fit(X, np.eye(len(self.classes_))[codes], sample_weight)

    def predict_proba(self, X: Any) -> Floats:
        return np.asarray(softmax(_SHARPNESS * self._outputs(X)))

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self._outputs(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _export_state(self) -> State:
        return super()._export_state() | {"classes": self.classes_}

    def _import_state(self, state: State) -> None:
        super()._import_state(state)
        self.classes_ = stored_array(state, "classes", None, self.intercept_.shape)


def _middle_and_spread(X: Floats) -> tuple[Floats, Floats]:
    """Measures that outliers do not move. A column that is mostly one value gets its range."""
    low, middle, high = np.quantile(X, [0.1, 0.5, 0.9], axis=0)
    spread = np.where(high > low, high - low, np.ptp(X, axis=0))
    return middle, np.where(spread > 0, spread, 1.0)


def _cover(points: Floats, size: int, rng: np.random.Generator) -> tuple[Floats, NDArray[np.int64]]:
    """The patches' centres, and for each the `size` rows that are nearest to it."""
    if len(points) <= size:
        return points[:1], np.arange(len(points), dtype=np.int64)[None]
    anchors = points[rng.permutation(len(points))[: -(-_OVERLAP * len(points) // size)]]
    for _ in range(5):  # Lloyd's steps even out the patches.
        nearest = euclidean_distances(points, anchors).argmin(axis=1)
        anchors = np.array([points[nearest == k].mean(axis=0) for k in np.unique(nearest)])
    order = np.argsort(euclidean_distances(anchors, points), axis=1, kind="stable")
    return anchors, order[:, :size].astype(np.int64)
