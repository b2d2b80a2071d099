"""What every naive Bayes model shares: learning batch by batch, priors, and Bayes' rule."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from plainfit._base import Classifier, check_classes, classes_of_stream
from plainfit._dask import by_partition, is_dask
from plainfit._data.features import check_fitted
from plainfit._data.limits import MAX_SEPARATE_CLASSES
from plainfit._data.state import State, require, stored_array
from plainfit._data.targets import check_weights
from plainfit._data.vectors import mapped, summed
from plainfit._linear.probabilities import (
    Finish,
    fill_log_probabilities,
    fill_probabilities,
    fill_unchanged,
    from_scores,
)
from plainfit._runtime.arrays import Floats

# Stands for a probability of 0, whose log would make NaN of a sum in which it counts 0 times.
_NEVER = np.finfo(np.float64).tiny


class NaiveBayes(Classifier):
    """A subclass keeps running totals for each class, and turns them into likelihoods."""

    _max_classes = MAX_SEPARATE_CLASSES
    classes_: NDArray[Any]
    class_count_: Floats
    _log_prior: Floats

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from these rows alone. A whole weight repeats its row."""
        return self._learn(X, y, None, sample_weight, reset=True)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch of rows. The first call needs every label, as `classes`."""
        is_first = not hasattr(self, "classes_")
        known = classes_of_stream(self, classes)
        return self._learn(X, y, known, sample_weight, reset=is_first)

    @by_partition
    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row; of equally likely ones, the first."""
        likeliest = self._from_joint(X, None)
        return mapped(self.classes_.take, likeliest, dtype=self.classes_.dtype)

    @by_partition
    def predict_proba(self, X: Any) -> Floats:
        """P(class | row), of shape (n_samples, n_classes)."""
        return self._from_joint(X, fill_probabilities)

    @by_partition
    def predict_log_proba(self, X: Any) -> Floats:
        """log P(class | row), which stays finite where the probability is too small to hold."""
        return self._from_joint(X, fill_log_probabilities)

    @by_partition
    def predict_joint_log_proba(self, X: Any) -> Floats:
        """log P(class) + log P(row | class)."""
        return self._from_joint(X, fill_unchanged)

    def _learn(self, X: Any, y: Any, classes: Any, sample_weight: Any, reset: bool) -> Self:
        before = vars(self).copy()
        try:
            if is_dask(X):
                from plainfit.naive_bayes._dask import learn_from_partitions

                learn_from_partitions(self, X, y, classes, sample_weight, reset)
            else:
                X = self._check_rows(X, reset)
                self.classes_, codes = check_classes(self, y, X.shape[0], classes)
                weights = check_weights(sample_weight, len(codes))
                count = partial(np.bincount, minlength=len(self.classes_))
                vectors = [codes] if weights is None else [codes, weights]
                counts = summed(count, *vectors).astype(np.float64)
                self.class_count_ = counts if reset else self.class_count_ + counts
                self._add_rows(X, codes, weights, reset)
            self._estimate()
        except BaseException:  # A refused batch must not spoil what earlier ones taught.
            self.__dict__ = before
            raise
        return self

    def _from_joint(self, X: Any, finish: Finish | None) -> Any:
        check_fitted(self, "classes_")
        X, priors = self._as_matrix(self._check_rows(X, reset=False)), self._log_prior
        answers, is_sound = from_scores(X, self._log_likelihoods, priors, finish, len(priors))
        if not is_sound:
            raise ValueError(
                "No class gives some row of X any probability. Are its values too large?"
            )
        return answers

    def _prior(self, name: str, given: Any) -> Floats:
        """The parameter of this name, checked; or if it is None, the classes' shares."""
        if given is None:
            return np.asarray(self.class_count_ / self.class_count_.sum())
        prior = np.array(given, np.float64)
        if prior.shape != self.classes_.shape:
            raise ValueError(
                f"Number of priors: {prior.size}. Give {len(self.classes_)}, one a class."
            )
        if not (prior >= 0).all():
            raise ValueError(f"Priors must be non-negative, but {name} is {given}.")
        if abs(prior.sum() - 1) > 1e-5:
            raise ValueError(f"In {name}, the sum of the priors is {prior.sum():g}. Make it 1.")
        return prior

    def _export_state(self) -> State:
        return {"classes": self.classes_, "class_count": self.class_count_}

    def _import_classes(self, state: State) -> Floats:
        """Set the classes and their counts, and return their priors."""
        self.classes_ = stored_array(state, "classes", None, (None,))
        self.class_count_ = stored_amounts(state, "class_count", self.classes_.shape)
        require(self.class_count_.any(), "it has seen no rows")
        return self._prior("class_prior", stored_amounts(state, "class_prior", self.classes_.shape))

    def _check_rows(self, X: Any, reset: bool) -> Any:
        raise NotImplementedError

    def _as_matrix(self, X: Any) -> Any:
        """What `_log_likelihoods` takes blocks of."""
        return X

    def _add_rows(self, X: Any, codes: Any, weights: Floats | None, reset: bool) -> None:
        """Replace the running totals, without writing into the old ones."""
        raise NotImplementedError

    def _estimate(self) -> None:
        """Set the fitted attributes and `_log_prior`, from the totals."""
        raise NotImplementedError

    def _log_likelihoods(self, X: Any) -> Floats:
        """log P(row | class), of shape (n_classes, n_samples)."""
        raise NotImplementedError


def stored_amounts(state: State, name: str, shape: tuple[int | None, ...]) -> Floats:
    """A stored array of finite numbers that are not negative."""
    amounts = stored_array(state, name, np.float64, shape)
    require((amounts >= 0).all(), f"{name} is negative")
    return amounts


def log_of_prior(prior: Floats, possible: Any = True) -> Floats:
    return np.asarray(np.log(prior, out=np.full(len(prior), -np.inf), where=(prior > 0) & possible))


def log_shares(parts: Floats, wholes: Floats) -> Floats:
    """log(parts / wholes), always finite."""
    shares = parts / np.where(wholes > 0, wholes, 1)
    return np.log(np.maximum(shares, _NEVER))
