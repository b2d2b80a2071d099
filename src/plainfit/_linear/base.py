"""A fitted linear model: its scores, its predictions and its saved state."""

from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from plainfit._base import Classifier, Regressor
from plainfit._dask import by_partition
from plainfit._data.blocks import Rows
from plainfit._data.features import check_features, check_fitted
from plainfit._data.finite import check_finite
from plainfit._data.precision import is_rounded, set_fitted, unrounded
from plainfit._data.state import State, require, stored_array
from plainfit._data.vectors import mapped
from plainfit._linear.fitting import dense_coef
from plainfit._linear.probabilities import Finish, finished, for_each_class, from_scores
from plainfit._runtime.arrays import Floats
from plainfit.optimize.minimise import Fit
from plainfit.optimize.scores import all_scores, by_output

_SMALL_WORK = 1 << 16  # Stored cells × outputs.
_FEW_ROWS = 256
_UNCOPIED_TYPES = (np.float64, np.float32, np.int64)


class LinearModel(BaseEstimator):
    """scores = X @ coef_.T + intercept_"""

    coef_: Any
    intercept_: Any
    # Fitted attributes that describe the fit and that no prediction reads.
    _records: ClassVar[tuple[str, ...]] = ("n_iter_",)

    def _scores(self, X: Any) -> Floats:
        """Of shape (n_rows,) for a 1-D `coef_`, or else (n_rows, n_outputs)."""
        return self._checked_scores(self._check_new_rows(X))

    def _check_new_rows(self, X: Any) -> Any:
        check_fitted(self, "coef_")
        options: Any = {"sparse": "csr", "values": "unchecked", "ordered": False}
        return check_features(self, X, reset=False, dtypes=_UNCOPIED_TYPES, **options)

    def _checked_scores(self, X: Any) -> Floats:
        intercept = unrounded(self, "intercept_")
        if is_rounded(self) and not isinstance(X, np.ndarray) and X.nnz < X.shape[1]:
            # A few rows of text read few of the coefficients, so restore only those.
            coef = np.atleast_2d(unrounded(self, "coef_", np.s_[..., X.indices]))
            rows = type(X)((X.data, np.arange(X.nnz), X.indptr), (X.shape[0], X.nnz))
        else:
            coef, rows = dense_coef(self), X
        if X.size * len(coef) <= _SMALL_WORK:
            with np.errstate(invalid="ignore", over="ignore"):
                scores = rows @ coef.T + intercept
        else:
            theta = np.empty((len(coef), coef.shape[1] + 1))
            theta[:, :-1], theta[:, -1] = coef, intercept
            scores = all_scores(Rows(rows), theta)
        if not np.isfinite(scores[:, 0]).all():  # A bad cell spoils all of its row's scores.
            check_finite(X)
        return np.asarray(scores[:, 0] if np.ndim(self.coef_) == 1 else scores)

    def _export_state(self) -> State:
        check_fitted(self, "coef_")
        coef = dense_coef(self)
        state = {
            "coef": coef[0] if np.ndim(self.coef_) == 1 else coef,
            "intercept": np.asarray(unrounded(self, "intercept_"), np.float64)[()],
            "is_rounded": is_rounded(self),
        }
        return state | {
            each[:-1]: getattr(self, each) for each in self._records if hasattr(self, each)
        }

    def _import_state(self, state: State) -> None:
        outputs = (None,) * (np.ndim(state["coef"]) > 1)
        coef = stored_array(state, "coef", np.float64, (*outputs, self.n_features_in_))
        intercept = np.asarray(state["intercept"])
        n_outputs = len(np.atleast_2d(coef))
        require(n_outputs and intercept.shape in ((), (n_outputs,)), "intercept has another shape")
        require(
            intercept.dtype == np.float64 and np.isfinite(intercept).all(), "intercept is invalid"
        )
        set_fitted(self, state.get("is_rounded") is True, coef_=coef, intercept_=state["intercept"])
        for name in self._records:
            if name[:-1] in state:
                setattr(self, name, state[name[:-1]])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class LinearRegressor(Regressor, LinearModel):
    _flattens_one_column = True  # Whether a y of shape (n_samples, 1) gives a 1-D `coef_`.

    @by_partition
    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's expected target, of shape (n_samples,) or (n_samples, n_targets)."""
        X = self._check_new_rows(X)
        means = self._means(self._checked_scores(X))
        return means.astype(np.float32) if is_rounded(self) and X.dtype == np.float32 else means

    def _means(self, scores: Floats) -> Floats:
        return scores

    def _keep(self, fit: Fit, is_flat: bool = True, *, to_float32: bool = False) -> None:
        """With `is_flat`, y was a vector, so the intercept is a number."""
        is_vector = is_flat or (len(fit.coef) == 1 and self._flattens_one_column)
        coef = fit.coef[0] if is_vector else fit.coef
        intercept = fit.intercept[0] if is_flat or not self.fit_intercept else fit.intercept
        set_fitted(self, to_float32, coef_=coef, intercept_=intercept)


class SeveralOutputs(BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class Sparsifiable:
    coef_: Any

    def sparsify(self) -> Self:
        """Keep `coef_` as a sparse matrix, which saves memory when most of it is 0."""
        check_fitted(self, "coef_")
        self.coef_ = scipy.sparse.csr_array(self.coef_)
        return self

    def densify(self) -> Self:
        """Keep `coef_` as an array again."""
        check_fitted(self, "coef_")
        if scipy.sparse.issparse(self.coef_):
            self.coef_ = self.coef_.toarray()
        return self


class LinearClassifier(Sparsifiable, Classifier, LinearModel):
    classes_: NDArray[Any]

    @by_partition
    def decision_function(self, X: Any) -> Floats:
        """A score for each class, or for two classes one score that favours `classes_[1]`."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    @by_partition
    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest score. A tie goes to the first."""
        best = self._from_scores(X, None)
        return mapped(self.classes_.take, best, dtype=self.classes_.dtype)

    def _from_scores(self, X: Any, finish: Finish | None) -> NDArray[Any]:
        """As `from_scores`. A long X is taken a block at a time, so its scores are never held."""
        X = self._check_new_rows(X)
        n_outputs = np.shape(self.coef_)[0]
        if n_outputs == 1 and not finish:
            return (self._checked_scores(X)[:, 0] > 0).view(np.int8)
        if X.shape[0] <= _FEW_ROWS:
            scores = self._checked_scores(X)
            return finished(scores, finish) if finish else scores.argmax(axis=1)
        coef = dense_coef(self)
        coef = coef if isinstance(X, np.ndarray) else np.asfortranarray(coef)
        offsets = for_each_class(np.broadcast_to(unrounded(self, "intercept_"), n_outputs))
        answers, is_sound = from_scores(
            X, lambda part: for_each_class(by_output(part, coef)), offsets, finish, n_outputs / 8
        )
        if not is_sound:
            check_finite(X)
        return answers

    def _keep(self, fit: Fit, classes: NDArray[Any], *, to_float32: bool = False) -> None:
        set_fitted(self, to_float32, coef_=fit.coef, intercept_=fit.intercept)
        self.classes_ = classes

    def _export_state(self) -> State:
        return super()._export_state() | {"classes": self.classes_}

    def _import_state(self, state: State) -> None:
        super()._import_state(state)
        self.classes_ = stored_array(state, "classes", None, (None,))
        n_classes = len(self.classes_)
        shape = (1 if n_classes == 2 else n_classes, self.n_features_in_)
        require(n_classes > 1 and self.coef_.shape == shape, "coef does not fit the classes")
