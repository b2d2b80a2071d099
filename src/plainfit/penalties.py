"""Penalties on coefficients: their value, their gradient and their proximal step.

>>> elastic_net([3.0, 0.0, -1.0], alpha=2.0, l1_ratio=0.5)
PenaltyValue(value=9.0, gradient=array([ 4.,  0., -2.]))
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from plainfit._data.finite import check_finite
from plainfit._data.lazy import refuse_dask
from plainfit._data.parameters import check_number
from plainfit._runtime.arrays import Floats
from plainfit._runtime.kernels import inline

__all__ = ["Penalty", "PenaltyValue", "elastic_net", "l1", "l2", "soft_threshold"]


@inline
def soft_threshold(coef: Any, amount: Any) -> Any:
    """Move each coefficient `amount` toward 0, and stop there: the proximal step of L1."""
    return coef - np.minimum(np.maximum(coef, -amount), amount)


class Penalty(NamedTuple):
    """l1·Σ|coef| + l2·Σcoef² / 2. A strength is a number, or one for each column."""

    l1: Any = 0.0
    l2: Any = 0.0

    @classmethod
    def mixed(cls, strength: float, l1_ratio: float) -> "Penalty":
        return cls(strength * l1_ratio, strength * (1 - l1_ratio))

    def times(self, factor: float) -> "Penalty":
        return Penalty(self.l1 * factor, self.l2 * factor)

    def value(self, coef: Floats) -> float:
        has_l1 = isinstance(self.l1, np.ndarray) or self.l1
        of_l1 = (self.l1 * np.abs(coef)).sum() if has_l1 else 0
        return float(of_l1 + np.vdot(coef, self.l2 * coef) / 2)

    def gradient(self, coef: Floats) -> Floats:
        """The gradient, with the slope of |coef| taken as 0 at 0."""
        return np.asarray(self.l1 * np.sign(coef) + self.l2 * coef)


class PenaltyValue(NamedTuple):
    """A penalty, and its gradient, which has the shape of the coefficients."""

    value: float
    gradient: Floats


def elastic_net(coef: ArrayLike, alpha: float = 1.0, l1_ratio: float = 0.5) -> PenaltyValue:
    """alpha·(l1_ratio·Σ|coef| + (1 − l1_ratio)·Σcoef² / 2)"""
    refuse_dask(coef, "coef")
    values = np.atleast_1d(np.asarray(coef, np.float64))
    check_finite(values, "coef")
    penalty = Penalty.mixed(
        check_number("alpha", alpha, at_least=0),
        check_number("l1_ratio", l1_ratio, at_least=0, at_most=1),
    )
    return PenaltyValue(penalty.value(values), penalty.gradient(values))


def l1(coef: ArrayLike, alpha: float = 1.0) -> PenaltyValue:
    """alpha·Σ|coef|. Steps along its gradient never land on 0; `soft_threshold` does."""
    return elastic_net(coef, alpha, 1.0)


def l2(coef: ArrayLike, alpha: float = 1.0) -> PenaltyValue:
    """alpha·Σcoef² / 2"""
    return elastic_net(coef, alpha, 0.0)
