"""Prediction intervals from out-of-fold errors (split conformal prediction, in bands)."""

import math
from typing import NamedTuple, Self

import numpy as np

from plainfit._data.parameters import check_number
from plainfit._data.state import State, require, stored_array
from plainfit._runtime.arrays import Floats

_ROWS_A_BAND = 400
_MOST_BANDS = 10
_MOST_ERRORS_A_BAND = 2000


class ErrorBands(NamedTuple):
    """The errors, truth − prediction, in bands of the prediction: they often grow with it.

    edges : (n_bands − 1,) the predictions at which one band ends and the next starts.
    errors : (n_bands, n_errors), each band's in ascending order.
    """

    edges: Floats
    errors: Floats

    @classmethod
    def fit(cls, truth: Floats, predicted: Floats) -> Self:
        n_bands = int(np.clip(len(truth) // _ROWS_A_BAND, 1, _MOST_BANDS))
        edges = np.unique(np.quantile(predicted, np.arange(1, n_bands) / n_bands, method="lower"))
        while True:  # Tied predictions can leave a band nearly empty; it joins its neighbour.
            bands = np.searchsorted(edges, predicted)
            sizes = np.bincount(bands, minlength=len(edges) + 1)
            if not len(edges) or sizes.min() >= _ROWS_A_BAND / 2:
                break
            edges = np.delete(edges, min(int(sizes.argmin()), len(edges) - 1))
        count = min(int(sizes.min()), _MOST_ERRORS_A_BAND)
        levels = np.arange(1, count + 1) / (count + 1)
        errors = [(truth - predicted)[bands == band] for band in range(len(sizes))]
        return cls(edges, np.array([np.quantile(e, levels, method="weibull") for e in errors]))

    @classmethod
    def from_state(cls, state: State) -> Self:
        edges = stored_array(state, "edges", np.float64, (None,))
        errors = stored_array(state, "errors", np.float64, (len(edges) + 1, None))
        require((np.diff(edges) > 0).all(), "its bands are out of order")
        require((np.diff(errors) >= 0).all(), "its errors are out of order")
        return cls(edges, errors)

    def supports(self, level: float) -> bool:
        return self._rank(level) >= 1

    def around(self, predicted: Floats, level: float) -> Floats:
        """The lower and upper ends, shaped (n_rows, 2)."""
        check_number("level", level, above=0, below=1)
        if not self.supports(level):
            count = self.errors.shape[1]
            most = math.floor(1000 * (count - 1) / (count + 1)) / 1000
            raise ValueError(
                f"The model's {count:,} out-of-fold errors cannot back an interval of {level:g}. "
                f"Ask for at most {most:g}, or train on more rows."
            )
        rank = self._rank(level)
        ends = self.errors[:, [rank - 1, -rank]]
        return np.asarray(predicted[:, None] + ends[np.searchsorted(self.edges, predicted)])

    def _rank(self, level: float) -> int:
        """A new error is below the k-th least of n with the probability k / (n + 1)."""
        return math.floor((self.errors.shape[1] + 1) * (1 - level) / 2 + 1e-9)
