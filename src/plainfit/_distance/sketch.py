"""Rows as 16-bit integers, whose distances bound the true Euclidean ones.

A row is moved to the origin, pulled inside a ball, perhaps projected onto principal axes, scaled
and rounded. Neither pulling nor projecting can lengthen a distance, rounding moves a row by a known
amount at most, and integer arithmetic is exact. So for any two rows

    sketched distance ≤ scale × true distance + slack,

and where nothing was pulled or projected, the same holds with the two distances swapped. A poor
choice of ball or axes makes the bound loose, which costs time but never changes a result.
"""

import copy
import math
from typing import Any, NamedTuple

import numpy as np

from plainfit._data.blocks import read_only, row_slices
from plainfit._data.moments import rough_centre
from plainfit._distance.terms import Array, quick_squared_distance
from plainfit._runtime.kernels import compiled_methods, kernel

RADIUS = 30_000.0  # Half of a squared diameter still fits in an int32.
FARTHEST = 2**31 - 1
MAIN_AXES = 16

_FLOAT32_ROUNDOFF = 2.0**-24
_SMALLEST_BALL = 1e-140  # Below this, squares underflow.
_SAMPLE_ROWS = 1024
_CELLS_AT_ONCE = 1 << 17
_FEWEST_AXES, _MOST_AXES = 64, 192


@compiled_methods
class SketchBound(NamedTuple):
    scale: float
    slack: float

    def sketch_reach(self, squared: float) -> float:
        """The longest squared sketched distance of rows whose true one is `squared`."""
        return (math.sqrt(squared) * self.scale + self.slack) ** 2

    def sketch_bar(self, squared: float) -> int:
        """The same as a score, which is half of a squared sketched distance."""
        return int(min(self.sketch_reach(squared) / 2, FARTHEST))


class Sketch(NamedTuple):
    """The score of two rows is `halves[i] + halves[j] − coordinates[i] · coordinates[j]`."""

    coordinates: Array  # (n_rows, an even depth), int16
    halves: Array  # Half of each squared norm, rounded down.
    pulled: Array  # Whether each row lay outside the ball.

    def pairs(self, sign: int = 1) -> Array:
        """The coordinates, two to an int32. One side of a product is negated to give a score."""
        return read_only((self.coordinates if sign > 0 else -self.coordinates).view(np.int32))


class Frame:
    """The origin, ball and axes that suit a matrix, judged from a sample of its rows."""

    def __init__(self, X: Array, *, project: bool = False) -> None:
        self.origin = read_only(rough_centre(X)[None])
        sample = read_only(evenly_spaced(X, _SAMPLE_ROWS))
        lengths = np.empty(len(sample))
        _fill_lengths(sample, self.origin, lengths)
        lengths.sort()
        ball = 1.5 * lengths[-1 - len(lengths) // 128] or lengths[-1] or 1.0
        scale = RADIUS / max(float(ball), _SMALLEST_BALL)

        self.axes: Array | None = None
        if project:
            self.axes = _principal_axes(
                self._inside_ball(sample, scale, np.empty(len(sample), bool))
            )
        n_columns = X.shape[1]
        self.n_axes = n_columns if self.axes is None else self.axes.shape[1]
        # Each coordinate is rounded to an integer, after a float32 product of n_columns terms.
        products = 1 if self.axes is None else n_columns + 4
        row_error = math.sqrt(self.n_axes) * (0.5 + 2 * products * _FLOAT32_ROUNDOFF * RADIUS)
        self.bound = SketchBound(scale, 2 * row_error + 2)  # The 2 covers rounding the halves.

    @property
    def depth(self) -> int:
        return int(self.n_axes + self.n_axes % 2)

    def on_axes(self, chosen: Array) -> "Frame":
        """A frame that draws only the chosen coordinates."""
        narrow = copy.copy(self)
        narrow.n_axes = len(chosen)
        if self.axes is None:
            narrow.axes = np.equal.outer(np.arange(self.n_axes), chosen).astype(np.float32)
        else:
            narrow.axes = self.axes[:, chosen]
        return narrow

    def _inside_ball(self, X: Array, scale: float, pulled: Array) -> Array:
        inside = np.empty(X.shape, np.float32)
        _pull_inside(X, self.origin, scale, inside, pulled)
        return inside

    def blank(self, n_rows: int) -> Sketch:
        coordinates = np.zeros((n_rows, self.depth), np.int16)
        return Sketch(coordinates, np.empty(n_rows, np.int32), np.empty(n_rows, bool))

    def draw(self, X: Array, into: Sketch | None = None) -> Sketch:
        """Sketch the rows of X."""
        sketch = self.blank(len(X)) if into is None else into
        for rows in row_slices(len(X), max(64, _CELLS_AT_ONCE // X.shape[1])):
            inside = self._inside_ball(read_only(X[rows]), self.bound.scale, sketch.pulled[rows])
            projected = inside if self.axes is None else inside @ self.axes
            _round_rows(projected, sketch.coordinates[rows], sketch.halves[rows])
        return sketch


def evenly_spaced(X: Array, at_most: int) -> Array:
    return X[:: -(-X.shape[0] // at_most)]


def _principal_axes(sample: Array) -> Array | None:
    """Orthonormal axes, widest first; or None if fewer axes than columns would bound loosely."""
    sample = (sample - sample.mean(axis=0)) / np.float32(RADIUS)
    n_columns = sample.shape[1]
    n_axes = min(n_columns, max(_FEWEST_AXES, n_columns // 6), _MOST_AXES)
    basis = np.eye(n_axes)
    if n_axes < n_columns:  # One step of subspace iteration is far cheaper than a full `eigh`.
        guess = sample[np.arange(n_axes) % len(sample)].T
        basis = np.linalg.qr((sample.T @ (sample @ guess)).astype(np.float64))[0]
    projected = (sample @ basis.astype(np.float32)).astype(np.float64)
    variances, rotation = np.linalg.eigh(projected.T @ projected)
    # Neighbours agree on the main axes, so what sets them apart is the variance beyond those.
    lost = float(np.square(sample).sum(dtype=np.float64)) - variances.sum()
    if n_axes < n_columns and lost > variances[:-MAIN_AXES].sum():
        return None
    return np.ascontiguousarray(basis @ rotation[:, ::-1], np.float32)


@kernel
def _fill_lengths(X: Array, origin: Array, lengths: Array) -> None:
    for i in range(len(X)):
        lengths[i] = math.sqrt(quick_squared_distance(X, i, origin, 0))


@kernel
def _pull_inside(X: Array, origin: Array, scale: float, inside: Array, pulled: Array) -> None:
    for i in range(len(X)):
        length = math.sqrt(quick_squared_distance(X, i, origin, 0))
        pulled[i] = length * scale > RADIUS
        factor = RADIUS / length if pulled[i] else scale
        for j in range(X.shape[1]):
            inside[i, j] = (X[i, j] - origin[0, j]) * factor


@kernel
def _round_rows(values: Array, coordinates: Array, halves: Array) -> None:
    for i in range(len(values)):
        norm: Any = 0
        for j in range(values.shape[1]):
            whole = np.int32(np.rint(values[i, j]))
            coordinates[i, j] = whole
            norm += whole * whole
        halves[i] = norm >> 1
