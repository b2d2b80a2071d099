"""What the models of counts share: additive smoothing, and how their priors are set."""

import warnings
from typing import Any

import numpy as np

from plainfit._data.parameters import check_flag, refuse
from plainfit._data.state import State
from plainfit._runtime.arrays import Floats
from plainfit.naive_bayes._bayes_rule import NaiveBayes, log_of_prior, stored_amounts

UNCOPIED_TYPES = (np.float64, np.float32, np.int64, np.int32, np.int8, np.uint8, np.bool_)
_LEAST_ALPHA = 1e-10


class SmoothedNB(NaiveBayes):
    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def _estimate(self) -> None:
        prior = self._prior("class_prior", self.class_prior)
        if not check_flag("fit_prior", self.fit_prior) and self.class_prior is None:
            prior = np.full(len(prior), 1 / len(prior))
        self._store(prior, self._check_alpha())

    def _check_alpha(self) -> Floats:
        """One alpha for each column."""
        alpha = np.asarray(self.alpha)
        is_shaped = alpha.dtype.kind in "fiu" and alpha.shape in ((), (self.n_features_in_,))
        if not (is_shaped and ((alpha >= 0) & (alpha < np.inf)).all()):
            raise refuse("alpha", self.alpha, "a number of at least 0, or one for each column")
        if not check_flag("force_alpha", self.force_alpha) and alpha.min() < _LEAST_ALPHA:
            message = (
                f"alpha is raised to {_LEAST_ALPHA:.1e}. Pass force_alpha=True to keep yours, "
                "which is safe here."
            )
            warnings.warn(message, UserWarning, stacklevel=5)
            alpha = np.maximum(alpha, _LEAST_ALPHA)
        return np.full(self.n_features_in_, alpha, np.float64)

    def _store(self, prior: Floats, alpha: Floats) -> None:
        self._class_prior, self._alpha = prior, alpha
        self.class_log_prior_ = self._log_prior = log_of_prior(prior)
        self._smooth(alpha)

    def _smooth(self, alpha: Floats) -> None:
        """Set `feature_log_prob_`."""
        raise NotImplementedError

    def _import_counts(self, state: State, n_classes: int) -> None:
        raise NotImplementedError

    def _export_state(self) -> State:
        return super()._export_state() | {"class_prior": self._class_prior, "alpha": self._alpha}

    def _import_state(self, state: State) -> None:
        prior = self._import_classes(state)
        self._import_counts(state, len(prior))
        self._store(prior, stored_amounts(state, "alpha", (self.n_features_in_,)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # On the checks' data, which is normal.
        return tags
