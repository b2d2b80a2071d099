"""Drawing rows, each with a chance in proportion to its share."""

import numpy as np

from plainfit._data.blocks import read_only
from plainfit._distance.terms import Array
from plainfit._runtime.dot import dot
from plainfit._runtime.kernels import inline, kernel

_STRETCH = 256


def places(weights: Array, factors: Array | None, fractions: Array) -> tuple[Array, Array]:
    """Which share each fraction of their total falls in, and what fraction into that share.

    The shares, weights × factors, are laid end to end. One of 0 is never chosen.
    """
    factors = np.ones(len(weights)) if factors is None else factors
    found, within = np.empty(len(fractions), np.intp), fractions.copy()
    _find_places(read_only(weights), read_only(factors), found, within)
    return found, within


@kernel
def _find_places(weights: Array, factors: Array, found: Array, fractions: Array) -> None:
    """Whole stretches are skipped first, since their sums are quicker than a running one."""
    total = dot(weights, factors)
    for at in range(len(found)):
        first, rest = _skip(weights, factors, _STRETCH, fractions[at] * total)
        stretch = slice(first, first + _STRETCH)
        place, rest = _skip(weights[stretch], factors[stretch], 1, rest)
        found[at] = row = first + place
        fractions[at] = rest / (weights[row] * factors[row])


@inline
def _skip(weights: Array, factors: Array, step: int, amount: float) -> tuple[int, float]:
    """The start of the `step` shares in which `amount` runs out, and how much of it reaches them.

    If rounding has left some over, they are the last that are not all 0.
    """
    start, rest = 0, amount
    for first in range(0, len(weights), step):
        share = dot(weights[first : first + step], factors[first : first + step])
        if share > 0:
            start, rest = first, amount
        amount -= share
        if amount < 0:
            break
    return start, rest
