"""Principal component analysis."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from plainfit._dask import by_partition, is_dask
from plainfit._data.blocks import Block, Rows
from plainfit._data.compressed import shifted
from plainfit._data.dense import add_to_rows
from plainfit._data.features import check_features, check_fitted, check_matrix
from plainfit._data.moments import require_finite
from plainfit._data.parameters import check_choice, check_flag, check_integer, check_number
from plainfit._data.precision import are_float32, is_rounded, set_fitted, unrounded
from plainfit._data.sparse_products import sparse_product
from plainfit._data.state import State, require, stored_array
from plainfit._data.targets import check_weights
from plainfit._runtime.arrays import Floats
from plainfit.decomposition._components import Components, find_components
from plainfit.optimize.scores import FEW_OUTPUTS, by_output

# Up to this many standard deviations out, the mean can come off after the product.
_NEAR_THE_ORIGIN = 100
_CACHED_SCORES = 1 << 16  # A block of so many is still in the cache when it is shifted and checked.
_SHORT_ROW = 32
_UNCOPIED_TYPES = (np.float64, np.float32, np.uint8)


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Project rows onto the directions along which they vary most.

    Parameters
    ----------
    n_components : int, float or "mle", optional
        How many to keep; or the fewest that explain more than this share of the variance; or as
        many as stand out from the noise by Minka's rule. By default, all, or with
        `svd_solver="arpack"` all but one.
    whiten : bool, default=False
        Scale each output column to variance 1.
    copy, svd_solver, tol, iterated_power, n_oversamples, power_iteration_normalizer, random_state
        Accepted as in scikit-learn. X is never changed, and its shape picks the route to the one
        answer.

    Attributes
    ----------
    components_ : ndarray of shape (n_components_, n_features)
        Orthogonal unit rows, each with its largest entry positive.
    explained_variance_, explained_variance_ratio_, singular_values_ : ndarray (n_components_,)
    mean_ : ndarray of shape (n_features,)
    noise_variance_ : float
        The mean variance of the components left out.
    n_components_, n_samples_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> pca = PCA(n_components=0.9).fit([[0, 0], [3, 4], [6, 8]])
    >>> pca.components_, pca.explained_variance_
    (array([[0.6, 0.8]]), array([25.]))
    """

    def __init__(
        self,
        n_components: float | str | None = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the components of X, dense or sparse. Whole weights repeat their rows."""
        self._check_parameters()
        if is_dask(X):
            from plainfit.decomposition._dask import components_on_partitions

            self._store(components_on_partitions(self, X, sample_weight))
            return self
        X = check_features(
            self, X, reset=True, dtypes=_UNCOPIED_TYPES, sparse="csr", values="unchecked"
        )
        weights = check_weights(sample_weight, X.shape[0])
        self._store(find_components(X, weights, self._wanted(X.shape)), are_float32(X))
        return self

    @by_partition
    def transform(self, X: Any) -> NDArray[Any]:
        """Each row's score on each component. float32 stays float32."""
        X = self._check_new_data(X)
        return self._project(X, self._axes / self._scales()[:, None])

    @by_partition
    def inverse_transform(self, X: Any) -> NDArray[Any]:
        """The rows that have these scores, and nothing along the components left out."""
        check_fitted(self, "components_")
        scores = check_matrix(X)
        if scores.shape[1] != self.n_components_:
            raise ValueError(f"X has {scores.shape[1]} columns, not one for each component.")
        restored = scores @ (self._axes * self._scales()[:, None]).astype(scores.dtype)
        restored += self._mean
        return np.asarray(restored)

    def get_covariance(self) -> Floats:
        """The covariance of probabilistic PCA: the components, and equal noise across the rest."""
        return self._matrix_with(*self._variances())

    def get_precision(self) -> Floats:
        """The inverse of `get_covariance`."""
        variances, noise = self._positive_variances()
        return self._matrix_with(1 / variances, 1 / noise)

    @by_partition
    def score_samples(self, X: Any) -> Floats:
        """Each row's log density under the normal of `mean_` and `get_covariance`."""
        rows = Rows(check_features(self, X, reset=False))
        variances, noise = self._positive_variances()
        n_left_out = self.n_features_in_ - self.n_components_

        def distances_in(block: Block) -> Floats:
            centred = block.X - self._mean
            scores = centred @ self._axes.T
            distances: Floats = scores**2 @ (1 / variances)
            if n_left_out:
                centred -= scores @ self._axes
                distances += np.vecdot(centred, centred) / noise
            return distances

        distances = rows.stack(distances_in, cost=3 + self.n_components_ / 4)
        log_volume = np.log(2 * np.pi * variances).sum() + n_left_out * np.log(2 * np.pi * noise)
        return np.asarray(-(distances + log_volume) / 2)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def _check_parameters(self) -> None:
        check_flag("copy", self.copy)
        check_flag("whiten", self.whiten)
        solvers = ("auto", "full", "covariance_eigh", "arpack", "randomized")
        check_choice("svd_solver", self.svd_solver, solvers)
        check_number("tol", self.tol, at_least=0)
        if self.iterated_power != "auto":
            check_integer("iterated_power", self.iterated_power, at_least=0)
        check_integer("n_oversamples", self.n_oversamples, at_least=1)
        normalizers = ("auto", "QR", "LU", "none")
        check_choice("power_iteration_normalizer", self.power_iteration_normalizer, normalizers)

    def _wanted(self, shape: tuple[int, int]) -> Any:
        """ARPACK cannot find them all, so programs that name it expect one column fewer."""
        if self.n_components is None and self.svd_solver == "arpack":
            return min(shape) - 1
        return self.n_components

    def _check_new_data(self, X: Any) -> Any:
        check_fitted(self, "components_")
        return check_features(self, X, reset=False, sparse="csr", values="unchecked", ordered=False)

    def _store(self, found: Components, to_float32: bool = False) -> None:
        self._found, (directions, squares, left_out, mean, n_samples, divisor) = found, found
        set_fitted(
            self,
            to_float32,
            components_=directions,
            mean_=mean,
            singular_values_=np.sqrt(squares),
            explained_variance_=squares / divisor,
            explained_variance_ratio_=squares / (squares.sum() + left_out or 1),
        )
        self.n_samples_, self.n_components_ = n_samples, len(squares)
        n_left_out = min(n_samples, self.n_features_in_) - len(squares)
        self.noise_variance_ = left_out / divisor / n_left_out if n_left_out else 0.0

    @property
    def _axes(self) -> Any:
        return unrounded(self, "components_")

    @property
    def _mean(self) -> Any:
        return unrounded(self, "mean_")

    @property
    def _explained(self) -> Any:
        return unrounded(self, "explained_variance_")

    def _scales(self) -> Floats:
        deviations = np.sqrt(self._explained)
        return np.where((deviations > 0) & self.whiten, deviations, 1.0)

    def _project(self, X: Any, directions: Floats) -> NDArray[Any]:
        reach = _NEAR_THE_ORIGIN * np.sqrt(self._explained.min(initial=np.inf))
        centre = np.where(abs(self._mean) > reach, self._mean, 0).astype(X.dtype)
        offset = (directions @ (self._mean - centre)).astype(X.dtype)
        matrix = np.ascontiguousarray(directions.T, X.dtype)
        scores = np.empty((X.shape[0], len(offset)), X.dtype)
        rows, cost = Rows(X, scores), 0.5 + len(offset) / 16
        rows.block_rows = min(rows.block_rows, max(256, _CACHED_SCORES // max(1, len(offset))))
        if not rows.reduce(_fill_scores, centre, matrix, offset, combine=min, cost=cost):
            require_finite(scores, X)
        return scores

    def _variances(self) -> tuple[Floats, float]:
        check_fitted(self, "components_")
        return np.maximum(self._explained, self.noise_variance_), self.noise_variance_

    def _positive_variances(self) -> tuple[Floats, float]:
        variances, noise = self._variances()
        if self.n_components_ == self.n_features_in_:
            noise = variances[0]  # No direction is left to have it.
        if not (noise and variances.all()):
            raise ValueError(
                "Some direction has no variance, so no density. Keep fewer components."
            )
        return variances, noise

    def _matrix_with(self, along_components: Floats, elsewhere: float) -> Floats:
        excess = (self._axes.T * (along_components - elsewhere)) @ self._axes
        return np.asarray(excess + elsewhere * np.eye(self.n_features_in_))

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _export_state(self) -> State:
        return {
            "components": self._axes,
            "squares": self._found.squares,
            "left_out_squares": self._found.left_out,
            "mean": self._mean,
            "n_samples": self.n_samples_,
            "divisor": self._found.divisor,
            "is_rounded": is_rounded(self),
        }

    def _import_state(self, state: State) -> None:
        check_flag("whiten", self.whiten)
        width = self.n_features_in_
        directions = stored_array(state, "components", np.float64, (None, width))
        squares = stored_array(state, "squares", np.float64, (len(directions),))
        mean = stored_array(state, "mean", np.float64, (width,))
        left_out = check_number("left_out_squares", state["left_out_squares"], at_least=0)
        n_samples = check_integer("n_samples", state["n_samples"], at_least=len(squares))
        require(len(squares) <= width and (squares >= 0).all(), "its variances are invalid")
        divisor = check_number("divisor", state["divisor"], above=0)
        found = Components(directions, squares, left_out, mean, n_samples, divisor)
        self._store(found, state.get("is_rounded") is True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        return tags


def _multiply(X: Any, matrix: Any, out: Any) -> None:
    """BLAS would copy long rows first, which a few components do not repay."""
    if out.shape[1] <= FEW_OUTPUTS and len(matrix) > _SHORT_ROW and X.flags.c_contiguous:
        out[:] = by_output(X, matrix.T.astype(np.float64)).T
    else:
        np.matmul(X, matrix, out=out)


def _fill_scores(block: Block, centre: Any, matrix: Any, offset: Any) -> bool:
    """Write the scores into `block.y`, and say whether they are finite."""
    X, scores = block.X, block.y
    with np.errstate(invalid="ignore", over="ignore"):
        if not isinstance(X, np.ndarray):
            scores[:] = sparse_product(shifted(X, centre), matrix)
        else:
            _multiply(X - centre if centre.any() else X, matrix, scores)
        add_to_rows(scores, -offset)
    return bool(np.isfinite(scores).all())
