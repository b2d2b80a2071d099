"""Newton steps that move all of a dual's free coefficients at once.

Where the columns' units differ widely, the objective is a long and narrow valley, which steps of
two coefficients take millions of zigzags to follow.
"""

import numpy as np
from scipy.linalg.lapack import dposv

from plainfit._distance.terms import Array
from plainfit.svm._smo import Dual

_MOST_ROWS = 256


def move_free_rows(K: Array, dual: Dual) -> None:
    """Head for the optimum of the free rows. One that meets its bound stays, and the rest go on."""
    rows = np.flatnonzero((dual.lows < dual.coefs) & (dual.coefs < dual.highs))
    if len(rows) > _MOST_ROWS:
        return
    block, before = K[np.ix_(rows, rows)].astype(np.float64), dual.coefs[rows]
    free = Dual(*(each[rows] for each in dual))
    moving = np.arange(len(rows))
    with np.errstate(all="ignore"):
        while len(moving) > 1:
            direction = np.zeros(len(rows))
            direction[moving] = _direction(block[moving][:, moving], free.residuals[moving])
            if (stopped := _follow(block, free, direction)) is None:
                break
            moving = moving[moving != stopped]
    dual.coefs[rows] = free.coefs
    dual.residuals[:] -= (free.coefs - before) @ K[rows]


def _direction(K: Array, residuals: Array) -> Array:
    """The Newton step whose sum is 0, or zeros if the kernel is not positive semi-definite.

    A ridge the size of rounding makes the step long, not infinite, where the objective is flat.
    """
    curvature = K[1:, 1:] - K[1:, :1] - K[:1, 1:] + K[0, 0]  # The first row balances the others.
    curvature.flat[:: len(K)] += 4 * len(K) * np.spacing(K.diagonal().max())
    _, step, failed = dposv(curvature, residuals[1:] - residuals[0])
    return np.zeros(len(K)) if failed else np.append(-step.sum(), step)


def _follow(K: Array, dual: Dual, direction: Array) -> int | None:
    """Go as far as lowers the objective, and return the row whose bound came first, if any."""
    change = K @ direction
    slope, curvature = dual.residuals @ direction, change @ direction
    if not 0 < slope < np.inf:
        return None
    bounds = np.where(direction > 0, dual.highs, dual.lows)
    rooms = np.where(direction != 0, (bounds - dual.coefs) / direction, np.inf)
    first = int(rooms.argmin())
    length = min(rooms[first], slope / curvature if curvature > 0 else np.inf)
    dual.coefs[:] = (dual.coefs + length * direction).clip(dual.lows, dual.highs)
    dual.residuals[:] -= length * change
    if length < rooms[first]:
        return None
    dual.coefs[first] = bounds[first]
    return first
