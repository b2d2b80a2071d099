"""The coordinates that gradient descent works in, where one rate suits every coefficient."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Rows
from plainfit._data.compressed import compressed, scale_cells, shifted
from plainfit._data.moments import column_moments, nearly_full_columns, typical_rows
from plainfit._runtime.arrays import Floats
from plainfit.optimize.minimise import Model, Problem
from plainfit.optimize.sparse_rows import squared_lengths
from plainfit.penalties import Penalty

_SAMPLE_ROWS, _POWER_STEPS = 1000, 12
_SAMPLE_CELLS, _FEWEST_ROWS = 1 << 17, 50
_LARGE_CELL = 2
_FEWEST_WORDS = 1000
_COMMON_WORDS_SHARE = 0.25  # Of the stored cells.


class Standardisation(NamedTuple):
    """Z = (X − centre) / scale. `theta` is each output's coefficients on Z, then its intercept."""

    centre: Floats
    scale: Floats

    def apply(self, X: Any) -> Any:
        if isinstance(X, np.ndarray):
            return (X - self.centre) / self.scale
        Z = shifted(X, self.centre)
        if (self.scale == 1).all():
            return Z
        if Z is X:
            Z = type(X)((X.data.astype(np.float64), X.indices, X.indptr), shape=X.shape)
        scale_cells(Z, 1 / self.scale)
        return Z

    def to_theta(self, coef: Floats, intercept: Floats) -> Floats:
        return np.column_stack([coef * self.scale, intercept + coef @ self.centre])

    def to_model(self, theta: Floats) -> Model:
        coef = theta[:, :-1] / self.scale
        return coef, theta[:, -1] - coef @ self.centre

    def on_theta(self, penalty: Penalty) -> Penalty:
        """A penalty on the user's coefficients, as strengths for each column of `theta`."""
        inverse = np.append(1 / self.scale, 0.0)
        return Penalty(penalty.l1 and penalty.l1 * inverse, penalty.l2 * inverse**2)


def standardisation(problem: Problem, l2: float) -> Standardisation:
    """Centre each column, and scale it so that the squared loss plus L2 has curvature 1.

    A sparse column that is mostly 0 stays sparse. It is only scaled down, by the size of its stored
    cells: scaling up rare words would let them drown the common ones.
    """
    X, weights = problem.X, problem.weights
    is_full: Any = isinstance(X, np.ndarray) or _measured_columns(X, weights)
    if not np.any(is_full) and max(X.data.max(initial=0), -X.data.min(initial=0)) <= _LARGE_CELL:
        return Standardisation(np.zeros(X.shape[1]), np.ones(X.shape[1]))
    _, mean, variance = column_moments(Rows(X, weights=weights))
    centre = mean * is_full * problem.fit_intercept
    squares = variance + (mean - centre) ** 2
    # A column that is constant in the first batch of a stream may vary in later ones.
    scale = np.sqrt(np.where(squares > 0, squares + l2, np.maximum(mean**2, 1)))
    if not isinstance(X, np.ndarray):
        density = np.bincount(X.indices, minlength=X.shape[1]).clip(1) / X.shape[0]
        typical = np.sqrt(squares / density)
        scale = np.where(is_full, scale, np.where(typical > _LARGE_CELL, typical, 1))
    return Standardisation(centre, scale)


def _measured_columns(X: Any, weights: Floats | None) -> NDArray[np.bool_]:
    """The columns of a sparse X that may have units of their own: the nearly full ones.

    But in text those are only the commonest words, which would drown the rest if scaled up.
    """
    rows = typical_rows(X.shape[0], weights)
    is_full = nearly_full_columns(X, rows)
    if is_full.any() and _are_documents(X[rows], is_full):
        return np.zeros_like(is_full)
    return is_full


def _are_documents(sample: Any, is_full: NDArray[np.bool_]) -> bool:
    """Whether rows look like TF-IDF: of unit length, spread over many words of a vocabulary."""
    lengths, common = squared_lengths(compressed(sample)), sample[:, is_full].toarray()
    return bool(
        sample.shape[1] >= _FEWEST_WORDS
        and np.allclose(lengths[lengths > 0], 1)
        and common.size <= _COMMON_WORDS_SHARE * sample.size
        and np.square(common).mean(axis=0).max() < 0.5
    )


def batch_curvature(X: Any, standard: Standardisation, batch_size: int) -> float:
    """The inverse of a safe rate for the squared loss on batches of standardised rows.

    It is about the largest eigenvalue of a batch's ZᵀZ / batch_size. It grows with the steps that
    an epoch has for each column, since those allow a lower rate, which leaves less noise.
    """
    step = X.shape[0] // _SAMPLE_ROWS
    if batch_size == 1:  # Only the rows' mean length is needed, which a few long rows give.
        step = max(step, min(X.size // _SAMPLE_CELLS, X.shape[0] // _FEWEST_ROWS))
    Z = standard.apply(X[:: max(1, step)])
    largest = _largest_variance(Z) if batch_size > 1 else 0.0
    squares = np.square(Z if isinstance(Z, np.ndarray) else Z.data).sum() / Z.shape[0]
    curvature = max(largest, 1.0) + float(squares) / batch_size
    return curvature * max(1.0, np.sqrt(X.shape[0] / (batch_size * X.shape[1])))


def _largest_variance(Z: Any) -> float:
    """The largest eigenvalue of ZᵀZ / n_rows, by the power method."""
    direction = np.random.default_rng(0).uniform(0.5, 1, Z.shape[1])
    for _ in range(_POWER_STEPS):
        direction = Z.T @ (Z @ (direction / (np.linalg.norm(direction) or 1))) / Z.shape[0]
    return float(np.linalg.norm(direction))
